"""A study with its results: the differences that its design asks about, and their verdicts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pipeline.analysis.results import Result
from pipeline.analysis.slices import SliceFinder, Slices
from pipeline.analysis.stats.comparison import NOT_RUN, Estimator, Terms, why_not_comparable
from pipeline.analysis.stats.effects import Effect, effects
from pipeline.analysis.stats.intervals import Estimate
from pipeline.analysis.stats.verdicts import Verdict, judge
from pipeline.config.catalogue import StudyModels

# A column's name, with its metric and slice. Verdicts are about the first.
MEASURES = {
    "F1": ("f1", "full"),
    "EM": ("em", "full"),
    "Arithmetic F1": ("f1", "arithmetic"),
    "Span F1": ("f1", "span"),
}


@dataclass(frozen=True, eq=False)
class Contrast:
    """A weighted sum of models' scores: a model less the baseline, a step, or an effect."""

    name: str
    estimates: dict[str, Estimate | None]  # by the names in `MEASURES`
    problem: str | None = None  # why its models cannot be compared, and it has no estimates
    terms: Terms = ()

    @property
    def f1(self) -> Estimate | None:
        return self.estimates.get("F1")


class StepGain(NamedTuple):
    before: str
    after: str
    gain: Contrast


def by_size(contrast: Contrast) -> float:
    """A key that sorts the largest difference in F1 first."""
    return -abs(float(contrast.f1.delta)) if contrast.f1 else 1.0


class StudyReport:
    """`results` has the models that have been run. Beside those, `lenders` may lend their seed
    noise, and must hold the same rows.

    On a set of `evaluate_on`, `unscored` names the study's runs that have no record there.
    """

    def __init__(
        self,
        study: StudyModels,
        results: Mapping[str, Result],
        lenders: Iterable[Result] = (),
        slice_finder: SliceFinder | None = None,
        on: str | None = None,
        unscored: Iterable[str] = (),
    ) -> None:
        self.study, self.on, self.unscored = study, on, list(unscored)
        self._slice_finder = slice_finder
        self.on_sets: dict[str, StudyReport] = {}  # the same study on each set of `evaluate_on`
        self.results = {model: results[model] for model in study.models if model in results}
        self.present = list(self.results.values())
        self.lenders = list(lenders)
        self.estimator = Estimator([*self.present, *self.lenders])
        # The result whose questions the tables are about, and those that can be set beside it.
        self.reference = self.results.get(study.baseline) or next(iter(self.present), None)
        self.shown = [r for r in self.present if not why_not_comparable(self.reference, r)]
        self.trained_here = [r for r in self.shown if not r.added]  # they have heads and epochs
        self._times_used = Counter(study.labels.values())

    @cached_property
    def slices(self) -> Slices:
        """Those of params.yaml, over the rows of every result that is shown."""
        if not (self._slice_finder and self.reference):
            return Slices([], {})
        # A slice may be about the training passages, and an added system's are unknown.
        ordered = sorted([self.reference, *self.shown], key=lambda result: bool(result.added))
        return self._slice_finder.of(ordered[0])

    def label(self, model: str) -> str:
        """The model's title, with its name where another model has the same."""
        label = self.study.labels[model]
        if self._times_used[label] > 1:
            label += f" ({model})"
        if model in self.results and self.results[model].stale_in:
            label += " (stale)"
        return label

    def _contrast(self, name: str, weights: list[tuple[float, str]]) -> Contrast:
        problem = why_not_comparable(*(self.results.get(model) for _, model in weights))
        if problem or not weights:
            return Contrast(name, {}, problem or NOT_RUN)
        terms = [(weight, self.results[model]) for weight, model in weights]
        estimates = {key: self.estimator.estimate(terms, *own) for key, own in MEASURES.items()}
        return Contrast(name, estimates, terms=terms)

    @cached_property
    def differences(self) -> dict[str, Contrast]:
        """Each model less the baseline. A `vary` study has the largest first."""
        baseline = self.study.baseline
        found = {
            model: self._contrast(self.label(model), [(-1, baseline), (1, model)])
            for model in self.study.models
            if model != baseline
        }
        if self.study.kind == "vary":
            return dict(sorted(found.items(), key=lambda item: by_size(item[1])))
        return found

    @cached_property
    def steps(self) -> list[StepGain]:
        return [
            StepGain(before, after, self._contrast(name, [(-1, before), (1, after)]))
            for (_, before), (name, after) in pairwise(self.study.steps)
        ]

    @cached_property
    def effects(self) -> list[tuple[Effect, Contrast]]:
        cells = self.study.cells
        if not cells:
            return []
        # Part of a listed two-by-two would only repeat a row of its differences.
        may_be_partial = self.study.kind == "grid"
        usable = {c for c, model in cells.items() if model in self.results or not may_be_partial}
        found = []
        for effect in effects(self.study.factors, cells, usable):
            weights = [(weight, cells[cell]) for cell, weight in effect.weights.items()]
            found.append((effect, self._contrast(effect.name, weights)))
        return found

    @cached_property
    def asked(self) -> list[Contrast]:
        """What the design asks about, as far as it has been run."""
        contrasts = [step.gain for step in self.steps] + [own for _, own in self.effects]
        if self.study.kind in ("list", "vary"):
            contrasts = [*self.differences.values(), *contrasts]
        return [contrast for contrast in contrasts if contrast.f1]

    @cached_property
    def verdicts(self) -> dict[Contrast, Verdict]:
        """On the F1 of all that is asked, corrected for their number."""
        return judge({contrast: contrast.f1 for contrast in self.asked if contrast.f1})
