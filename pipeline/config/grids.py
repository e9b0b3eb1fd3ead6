"""The design `grid`: every combination of its factors' levels, or a regular fraction of them."""

import math
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

from pydantic import RootModel

from pipeline.config.fractions import fewest_models, fraction
from pipeline.config.layers import OPTIONS, Change, nested
from pipeline.config.parameters import DEFAULTS, plain
from pipeline.config.resolution import LocatedLayer, mistakes_in
from pipeline.config.studies import Entries, StatedFactor, Study
from pipeline.config.variants import Baseline, Variant
from pipeline.core.errors import UserError, unknown
from pipeline.core.schema import validate

_KEYS = [*DEFAULTS, "numbers"]
_LONGEST_LABEL = 44  # what a figure's axis or legend can show
_OFF, _ON = (
    {"without", "false", "off", "no", "none", "0", "0.0", "[]"},
    {"with", "true", "on", "yes"},
)


class Factor(NamedTuple):
    """One axis of a grid."""

    name: str
    levels: list[str]  # their titles
    reference: int = 0  # the baseline's level, or the first where the baseline has none of them
    values: list[float] | None = None  # where the levels are numbers
    origin: int = 0  # the level that its effects are measured from
    is_tuned: bool = False
    title: str | None = None
    description: str | None = None

    @property
    def label(self) -> str:
        """What the reader sees."""
        return self.title or self.name


class _Level(NamedTuple):
    name: str
    title: str
    change: LocatedLayer


def _levels(study: str, factor: str, worded: StatedFactor) -> list[_Level]:
    path, stated = f"studies.{study}.grid.{factor}", worded.levels
    if not stated or not isinstance(stated, dict | list):
        raise UserError("should be a list of values, or a mapping of named levels to changes")
    if isinstance(stated, dict):
        named = validate(RootModel[Entries], stated).root
        return [_Level(n, c.title or n, LocatedLayer(f"{path}.{n}", c)) for n, c in named.items()]
    if factor not in _KEYS and not factor.startswith(OPTIONS):
        raise unknown("setting", factor, _KEYS)
    changes = [validate(Change, nested({factor: value})) for value in stated]
    return [
        _Level(plain(value), plain(title), LocatedLayer(f"studies.{study}.grid", change))
        for value, title, change in zip(stated, worded.titles or stated, changes, strict=True)
    ]


def _origin(levels: Sequence[str], reference: int) -> int:
    """The level that lacks the part, so that an effect is what having it gains.

    Where the names do not tell, it is the first of two levels, and the baseline's of more.
    """
    if off := [at for at, level in enumerate(levels) if level in _OFF]:
        return off[0]
    return int(levels[0] in _ON) if len(levels) == 2 else reference


def size_of(study: Study) -> int:
    """How many models a grid has, found without making them."""
    stated = [factor.levels for factor in study.stated_factors.values()]
    sizes = [len(levels) if isinstance(levels, dict | list) else 1 for levels in stated]
    whole = math.prod(sizes)
    if study.max_models is None or whole <= study.max_models:
        return whole
    for factor, size in zip(study.grid, sizes, strict=True):
        if size != 2:
            raise UserError(f"`max_models` needs two levels a factor, and {factor!r} has {size}")
    if study.max_models < (fewest := fewest_models(len(sizes))):
        raise UserError(f"`max_models` must be at least {fewest} for {len(sizes)} factors")
    return 2 ** (study.max_models.bit_length() - 1)


class Grid:
    """A study's factors, and a variant for each combination of their levels that is run.

    A variant's title lists its levels. Where that is too long to read, the variants are
    numbered, as in `why.7`, and commands take that label as they take a name.
    """

    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._study = baseline, baseline.file.studies[baseline.study]
        self._stated = self._study.stated_factors
        self._levels: dict[str, list[_Level]] = {}
        for factor, stated in self._stated.items():
            with mistakes_in(f"study {baseline.study!r}, {factor!r}"):
                self._levels[factor] = _levels(baseline.study, factor, stated)
        with mistakes_in(f"study {baseline.study!r}"):
            self._check_no_shared_keys()
        self._baseline_levels = {factor: self._baseline_level(factor) for factor in self._levels}
        self.factors = [self._factor(name) for name in self._levels]
        self.variants = [self._variant(cell) for cell in self._cells()]
        if any(len(variant.title) > _LONGEST_LABEL for variant in self.variants):
            self.variants = [
                variant._replace(title=(label := f"{baseline.study}.{number}"), entry=label)
                for number, variant in enumerate(self.variants, 1)
            ]

    def _check_no_shared_keys(self) -> None:
        def keys(factor: str) -> set[str]:
            values = [level.change.layer.values() for level in self._levels[factor]]
            # Several factors may each add or drop their own heads.
            return {k for own in values for k, v in own.items() if not isinstance(v, dict)}

        for first, second in combinations(self._levels, 2):
            if shared := ", ".join(sorted(keys(first) & keys(second))):
                raise UserError(f"the factors {first!r} and {second!r} both set {shared}")

    def _baseline_level(self, factor: str) -> int | None:
        """The level that leaves the baseline as it is."""
        unchanged = self._baseline.unchanged().signature
        for index, level in enumerate(self._levels[factor]):
            try:
                if self._baseline.changed([level.change], factor).signature == unchanged:
                    return index
            except UserError:  # it may be valid only beside another factor; its cells will tell
                continue
        return None

    def _factor(self, name: str) -> Factor:
        stated, title, description, _ = self._stated[name]
        numeric = isinstance(stated, list) and all(type(value) in (int, float) for value in stated)
        titles = [level.title for level in self._levels[name]]
        reference = self._baseline_levels[name] or 0
        origin = _origin([level.name.lower() for level in self._levels[name]], reference)
        values, is_tuned = stated if numeric else None, name in self._study.tuned
        return Factor(name, titles, reference, values, origin, is_tuned, title, description)

    def _cells(self) -> list[tuple[int, ...]]:
        sizes, models = [len(factor.levels) for factor in self.factors], size_of(self._study)
        if models == math.prod(sizes):
            return list(product(*map(range, sizes)))
        # By name, so that reordering the factors picks the same models.
        columns = [sorted(self._levels).index(factor.name) for factor in self.factors]
        return [
            tuple(
                row[c] ^ factor.reference for c, factor in zip(columns, self.factors, strict=True)
            )
            for row in fraction(len(sizes), models)
        ]

    def _variant(self, cell: Sequence[int]) -> Variant:
        indices = dict(zip(self._levels, cell, strict=True))
        levels = {factor: self._levels[factor][index] for factor, index in indices.items()}
        title = ", ".join(
            f"{self._stated[factor].title or _short(factor)} {level.title}"
            for factor, level in levels.items()
        )
        # A name gives only what differs from the baseline, and so outlasts a new factor.
        changed = sorted(
            factor for factor in levels if indices[factor] != self._baseline_levels[factor]
        )
        entry = "-".join(f"{_short(factor)}_{levels[factor].name}" for factor in changed)
        changes = [levels[factor].change for factor in sorted(levels)]
        variant = self._baseline.changed(changes, entry or "baseline", title)
        return variant._replace(levels=tuple(cell))

    def idle_levels(self) -> list[str]:
        """A complaint for each factor that has two levels between which no model differs."""
        complaints = []
        for place, factor in enumerate(self.factors):
            # For each level, the models that it gives beside the other factors' levels so far.
            models: list[tuple[str, ...]] = [()] * len(factor.levels)
            for before, after in {(v.levels[:place], v.levels[place + 1 :]) for v in self.variants}:
                if len(set(models)) == len(models):
                    break
                cells = [(*before, level, *after) for level in range(len(models))]
                models = [
                    (*own, self._variant(cell).signature)
                    for own, cell in zip(models, cells, strict=True)
                ]
            alike = [factor.levels[i] for i, own in enumerate(models) if models.count(own) > 1]
            if alike:
                complaints.append(
                    f"{factor.name!r}: the levels {' and '.join(alike[:4])} change nothing, "
                    "or only what nothing reads"
                )
        return complaints


def _short(factor: str) -> str:
    """`dropout` for `network.dropout`, and `yes_no_width` for an option of the head `yes_no`."""
    if factor.startswith(OPTIONS):
        return factor.partition(".options.")[2].replace(".", "_")
    return factor.rpartition(".")[2]
