"""Every model and run of a profile, listed or generated, and where DVC has each of them."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pipeline.config.added import AddedSystem, added_systems
from pipeline.config.designs import Design, expand
from pipeline.config.grids import Factor
from pipeline.config.parameters import Parameters
from pipeline.config.params_file import ParamsFile
from pipeline.config.resolution import LocatedLayer, Resolved, layers_of, resolve_listed
from pipeline.config.starts import source_name
from pipeline.config.variants import Variant, signature
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import PARAMS, Layout, run_name


class StageFile(NamedTuple):
    """A dvc.yaml. All but the root's are generated."""

    path: str
    group: str  # names its receipts and its plot
    report: str  # its stage that publishes and reports

    @classmethod
    def of_study(cls, study: str) -> "StageFile":
        return cls(f"studies/{study}/dvc.yaml", f"study-{study}", f"report_study@{study}")

    def target(self, stage: str) -> str:
        """The stage's name on DVC's command line."""
        return stage if self == ROOT else f"{self.path}:{stage}"


ROOT = StageFile("dvc.yaml", "models", "report")
FURTHER = StageFile("studies/dvc.yaml", "further", "report_further")


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    title: str
    stage_file: StageFile  # the one with its `configure` stage
    _file: ParamsFile = field(repr=False)
    _variant: Variant | None = field(default=None, repr=False)

    @property
    def is_listed(self) -> bool:
        return self._variant is None

    @property
    def alias(self) -> str | None:
        """The label of a grid's numbered model, which commands take as they take its name."""
        return self.title if self._variant and self._variant.is_numbered else None

    @property
    def layers(self) -> list[LocatedLayer]:
        if self._variant:
            return self._variant.layers
        return layers_of(self._file, self.name, self._file.profile)

    @cached_property
    def resolved(self) -> Resolved:
        """Found only when asked for, so that a broken model is in the way of no other."""
        if self._variant:
            return self._variant.resolved
        return resolve_listed(self._file, self.name, self._file.profile)

    @property
    def parameters(self) -> Parameters:
        return self.resolved.parameters

    @property
    def is_valid(self) -> bool:
        try:
            return bool(self.resolved)
        except UserError:
            return False

    @property
    def source(self) -> str | None:
        """The model whose weights it starts from. One with a mistake has none."""
        return source_name(self.parameters) if self.is_valid else None


class Run(NamedTuple):
    model: Model
    seed: int
    stage_file: StageFile  # the one with its `train` and `evaluate` stages

    @property
    def name(self) -> str:
        return run_name(self.model.name, self.seed)

    def target(self, stage: str) -> str:
        return self.stage_file.target(f"{stage}@{self.name}")

    def is_among(self, generated: Container[str]) -> bool:
        """Whether it has stages, given the names of the runs in the generated files."""
        return self.stage_file == ROOT or self.name in generated


@dataclass(frozen=True)
class StudyModels:
    """A study with its models worked out."""

    name: str
    title: str
    kind: str  # list, vary, steps or grid
    baseline: str  # of a grid that does not hold its baseline, the first model
    seeds: list[int]  # those that it trains
    labels: dict[str, str]  # what the study calls each of its models, in order
    # Its tables count only these. Without them, they count every seed that a model has.
    own_seeds: list[int] | None = None
    test_column: bool = False
    within: float = 1  # the smallest difference in F1 that matters
    steps: list[tuple[str, str]] = field(default_factory=list)  # label and model, baseline first
    # A grid's factors, and the model at each combination of their levels that is run. A list
    # with `factors` and `both` has them too.
    factors: list[Factor] = field(default_factory=list)
    cells: dict[tuple[int, ...], str] = field(default_factory=dict)
    idle: list[str] = field(default_factory=list)  # why it cannot be run on this profile
    description: str | None = None
    is_numbered: bool = False  # a grid whose labels are numbers, as in `why.7`

    @property
    def models(self) -> list[str]:
        return list(self.labels)

    @property
    def is_tuned(self) -> bool:
        return any(factor.is_tuned for factor in self.factors)

    def levels_of(self, model: str) -> dict[str, str]:
        """The title of a model's level of each factor, by the factor's name.

        Levels that give the same model are joined by "or". A model outside the grid has none.
        """
        cells = [cell for cell, own in self.cells.items() if own == model]
        return {
            factor.name: " or ".join(factor.levels[level] for level in sorted(set(levels)))
            for factor, levels in zip(self.factors, zip(*cells, strict=True), strict=False)
        }


class Catalogue:
    def __init__(self, file: ParamsFile) -> None:
        self._file, self.numbers = file, file.numbers
        self.models = {
            name: Model(name, entry.title or name, ROOT if name in file.models else FURTHER, file)
            for name, entry in file.listed_models.items()
        }
        self._aliases: dict[str, set[str]] = defaultdict(set)
        designs = {name: expand(file, name) for name, s in file.studies.items() if not s.models}
        # In reverse, so that the first of two listed models with the same parameters wins.
        self._by_signature = {signature(m.parameters): m.name for m in self.valid_models()[::-1]}
        self._add_generated(designs)
        # They are not among `models`, so that nothing comes to train them.
        self.added = self._added_systems()
        self.studies = {
            name: self._designed(name, designs[name]) if name in designs else self._listed(name)
            for name in file.studies
        }
        self._runs: dict[str, dict[int, Run]] = defaultdict(dict)
        for name, model in self.models.items():
            if model.is_listed:
                self._add_runs([name], file.seeds, model.stage_file)
        # By name, so that reordering the studies moves no stage to another file.
        for name, study in sorted(self.studies.items()):
            self._add_runs(self.models.keys() & study.models, study.seeds, StageFile.of_study(name))
        for run in self.every_run():
            self._add_sources(run)

    def valid_models(self) -> list[Model]:
        """Those whose parameters have no mistake."""
        return [model for model in self.models.values() if model.is_valid]

    def _add_generated(self, designs: dict[str, Design]) -> None:
        """Variants with the same parameters become one model. It keeps a name under which it
        has been run, so that a new study never has it trained again under another."""
        runs = self._file.layout.published("").glob("*-*")
        published = {folder.name.rpartition("-")[0] for folder in runs}
        variants = [(study, v) for study, design in designs.items() for v in design.variants]
        variants.sort(key=lambda pair: (pair[1].name not in published, pair[0], pair[1].name))
        for study, variant in variants:
            if variant.signature not in self._by_signature:
                if variant.name in self.models:
                    raise UserError(
                        f"{PARAMS}, study {study!r}: {variant.title!r} would be named "
                        f"{variant.name!r}, as another model is. Rename one of them."
                    )
                self._by_signature[variant.signature] = variant.name
                self.models[variant.name] = Model(
                    variant.name, variant.title, StageFile.of_study(study), self._file, variant
                )
            for alias in filter(None, [variant.name, variant.entry]):
                self._aliases[alias].add(self._by_signature[variant.signature])

    def _added_systems(self) -> dict[str, AddedSystem]:
        """Studies serve every profile, so one that was added on another is known, with no runs."""
        systems = {}
        for profile in self._file.profiles:
            for name, system in added_systems(Layout(profile)).items():
                if profile == self._file.profile:
                    systems[name] = system
                elif not self.is_trained_here(name):
                    systems.setdefault(name, system._replace(runs=[]))
        if clashing := sorted(systems.keys() & self.models):
            records = (self._file.layout.published(systems[name].runs[0]) for name in clashing)
            raise UserError(
                f"{PARAMS}: the model {', '.join(map(repr, clashing))} has the name of a system "
                f"that was added. Rename the model, or remove {', '.join(map(str, records))}."
            )
        return systems

    def is_trained_here(self, name: str) -> bool:
        """Whether it is the name of a listed model, or any name of a generated one."""
        return name in self.models or name in self._aliases

    def title(self, name: str) -> str:
        """Of a model or an added system. Any other name stands for itself."""
        known = self.models.get(name) or self.added.get(name)
        return known.title if known else name

    def _designed(self, name: str, design: Design) -> StudyModels:
        study = self._file.studies[name]
        baseline = self.models[study.baseline]
        # Several listed models may have the baseline's parameters.
        own = {signature(baseline.parameters): baseline.name}
        models = [own.get(v.signature) or self._by_signature[v.signature] for v in design.variants]
        titles = [variant.title for variant in design.variants]
        if design.kind != "grid":
            titles[0] = baseline.title
        labels: dict[str, str] = {}
        for model, title in zip(models, titles, strict=True):
            labels.setdefault(model, title)
        cells = {v.levels: model for v, model in zip(design.variants, models, strict=True)}
        return StudyModels(
            name=name,
            title=study.title or name,
            kind=design.kind,
            baseline=baseline.name if baseline.name in models else models[0],
            seeds=self._file.seeds_of(name),
            labels=labels,
            own_seeds=study.own_seeds(self._file.profile),
            test_column=study.test_column,
            within=study.within,
            steps=list(zip(titles, models, strict=True)) if design.kind == "steps" else [],
            factors=design.factors,
            cells=cells if design.kind == "grid" else {},
            idle=design.idle,
            is_numbered=design.variants[0].is_numbered,
            description=study.description,
        )

    def _listed(self, name: str) -> StudyModels:
        """A name that no model has is kept, and refused by `Project`."""
        study = self._file.studies[name]
        models = [self._own_name(model) for model in study.models]
        return StudyModels(
            name=name,
            title=study.title or name,
            kind="list",
            baseline=self._own_name(study.baseline),
            seeds=self._file.seeds_of(name),
            labels={model: self.title(model) for model in models},
            own_seeds=study.own_seeds(self._file.profile),
            test_column=study.test_column,
            within=study.within,
            factors=[Factor(factor, ["without", "with"]) for factor in study.factors],
            cells={cell: self._own_name(model) for cell, model in study.cells.items()},
            description=study.description,
        )

    def _add_runs(self, models: Iterable[str], seeds: list[int], stage_file: StageFile) -> None:
        for name in models:
            for seed in seeds:
                self._runs[name].setdefault(seed, Run(self.models[name], seed, stage_file))

    def _add_sources(self, run: Run) -> None:
        """A study's seed may be one that nothing else gives the run's source."""
        if name := run.model.source:
            self._add_runs([name], [run.seed], run.stage_file)
            self._add_sources(self._runs[name][run.seed])

    def _own_name(self, name: str) -> str:
        if name in self.models or name in self.added:
            return name
        meanings = self._aliases.get(name, set())
        return next(iter(meanings)) if len(meanings) == 1 else name

    def model(self, name: str) -> Model:
        """Also finds a variant by its entry's name alone, and one that is another model."""
        if model := self.models.get(self._own_name(name)):
            return model
        if name in self.added:
            raise UserError(
                f"{name} was trained elsewhere: `cnaqanet add` made its record, and there is no "
                "model to train or to load here"
            )
        if meanings := self._aliases.get(name):
            raise UserError(f"{name!r} could be {' or '.join(sorted(meanings))}")
        raise unknown("model", name, [*self.models, *self.added])

    def study(self, name: str) -> StudyModels:
        if name not in self.studies:
            raise unknown("study", name, self.studies)
        return self.studies[name]

    def runs(self, model: str, seeds: Iterable[int] | None = None) -> list[Run]:
        """The model's runs with these seeds, or with every seed that anything gives it."""
        own = self._runs[self.model(model).name]
        return list(own.values()) if seeds is None else [own[seed] for seed in seeds]

    def run_names(self, model: str, seeds: Iterable[int] | None = None) -> list[str]:
        """As `runs`, and without `seeds` also the published runs of any other seed. An added
        system's seeds are not ours, and all count."""
        if model in self.added:
            return self.added[model].runs
        names = [run.name for run in self.runs(model, seeds)]
        published = self.published_runs(self.model(model).name) if seeds is None else []
        return list(dict.fromkeys([*names, *published]))

    def published_runs(self, model: str) -> list[str]:
        """The names of the model's records, by seed, whichever seeds params.yaml has today."""
        layout = self._file.layout
        found = (path.parent.name for path in layout.published("").glob(f"{model}-*/metrics.json"))
        seeds = (name.removeprefix(f"{model}-") for name in found)
        return [f"{model}-{seed}" for seed in sorted(filter(str.isdecimal, seeds), key=int)]

    def runs_of_study(self, study: StudyModels) -> list[Run]:
        """Seed by seed and the baseline first, so that a study that stops early is balanced."""
        models = [m for m in dict.fromkeys([study.baseline, *study.models]) if m not in self.added]
        return [run for seed in study.seeds for model in models for run in self.runs(model, [seed])]

    def source_of(self, run: Run) -> Run | None:
        """The run whose weights this one starts from, which has the same seed."""
        return self._runs[name][run.seed] if (name := run.model.source) else None

    def with_sources(self, runs: Iterable[Run]) -> list[Run]:
        """The runs, each after those that it starts from."""
        found: list[Run] = []
        for run in runs:
            source = self.source_of(run)
            found += [*self.with_sources([source] if source else []), run]
        return list(dict.fromkeys(found))

    def every_run(self) -> list[Run]:
        return [run for model in self.models for run in self.runs(model)]
