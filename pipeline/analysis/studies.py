"""A study with its results: the contrasts that its design asks about."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from pipeline.analysis import notes
from pipeline.analysis.over_epochs import curve_of
from pipeline.analysis.results import Result
from pipeline.analysis.slices import Slices
from pipeline.analysis.stats.comparison import why_not_comparable
from pipeline.analysis.stats.contrast import Contrast, Estimator
from pipeline.analysis.stats.effects import Effect, effects
from pipeline.analysis.stats.verdicts import Family, Verdict
from pipeline.analysis.tuning import Tuning
from pipeline.config.catalogue import StudyModels

# A column's name, with its metric and slice. A study's verdicts are about the first.
MEASURES = {
    "F1": ("f1", "full"),
    "EM": ("em", "full"),
    "Arithmetic F1": ("f1", "arithmetic"),
    "Span F1": ("f1", "span"),
}


class StepGain(NamedTuple):
    before: str
    after: str
    gain: Contrast


def by_size(contrast: Contrast) -> float:
    """A key that sorts the largest difference first."""
    return -abs(float(contrast.estimate.delta)) if contrast.estimate else 1.0


class StudyReport:
    """`results` has the models that have been run. The next three arguments are the profile's,
    since a figure must be the same in every study that has it.

    On a set of `evaluate_on`, `unscored` names the study's runs that have no record there.
    """

    def __init__(
        self,
        study: StudyModels,
        results: Mapping[str, Result],
        estimator: Estimator,
        verdict_on: Callable[[Contrast], Verdict],
        slices_of: Callable[[Result], Slices],
        on: str | None = None,
        unscored: Iterable[str] = (),
    ) -> None:
        self.tuning = Tuning(study, results) if study.is_tuned else None
        if self.tuning:
            study, results = self.tuning.study, {m: results[m] for m in self.tuning.chosen_models}
        self.study, self.on, self.unscored = study, on, list(unscored)
        self.estimator, self.verdict_on, self._slices_of = estimator, verdict_on, slices_of
        self.on_sets: dict[str, StudyReport] = {}  # the same study on each set of `evaluate_on`
        self.results = {model: results[model] for model in study.models if model in results}
        self.present = list(self.results.values())
        # The result whose questions the tables are about, and those that can be set beside it.
        self.reference = self.results.get(study.baseline) or next(iter(self.present), None)
        self.shown = [r for r in self.present if not why_not_comparable(self.reference, r)]
        self.trained_here = [r for r in self.shown if not r.added]  # they have heads and epochs
        self._times_used = Counter(study.labels.values())
        self._marks_the_stale = not notes.share_earlier_code(self.present)

    @cached_property
    def slices(self) -> Slices:
        """Those of params.yaml, over the rows of every result that is shown."""
        if not self.reference:
            return Slices([], {})
        # A slice may be about the training passages, and an added system's are unknown.
        return self._slices_of(min(self.reference, *self.shown, key=lambda own: bool(own.added)))

    def label(self, model: str) -> str:
        """The model's title, with its name where another model has the same."""
        label = self.study.labels[model]
        if self._times_used[label] > 1:
            label += f" ({model})"
        if self._marks_the_stale and model in self.results and self.results[model].stale_in:
            label += " (stale)"
        return label

    def _difference(self, name: str, before: str, after: str) -> Contrast:
        return self.estimator.difference(name, self.results.get(before), self.results.get(after))

    @cached_property
    def differences(self) -> dict[str, Contrast]:
        """Each model less the baseline. A `vary` study has the largest first."""
        baseline = self.study.baseline
        found = {
            model: self._difference(self.label(model), baseline, model)
            for model in self.study.models
            if model != baseline
        }
        if self.study.kind == "vary":
            return dict(sorted(found.items(), key=lambda item: by_size(item[1])))
        return found

    @cached_property
    def steps(self) -> list[StepGain]:
        return [
            StepGain(before, after, self._difference(name, before, after))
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
            terms = [(own, self.results.get(cells[cell])) for cell, own in effect.weights.items()]
            found.append((effect, self.estimator.contrast(effect.name, terms)))
        return found

    @cached_property
    def questions(self) -> list[Contrast]:
        """The study's own, as far as they have been run."""
        if self.study.kind == "grid":
            contrasts = [own for effect, own in self.effects if len(effect.moves) == 1]
        elif self.study.kind == "steps":
            contrasts = [step.gain for step in self.steps]
        else:
            contrasts = list(self.differences.values())
        return [contrast for contrast in contrasts if contrast.estimate]

    @cached_property
    def asked(self) -> list[Contrast]:
        """Its own questions, and then the further effects that its design allows."""
        further = [own for _, own in self.effects if own not in self.questions and own.estimate]
        return self.questions + further

    @cached_property
    def curves(self) -> dict[Contrast, pd.Series]:
        """Its own questions after each epoch. A further set is scored only once."""
        found = {} if self.on else {own: curve_of(own) for own in self.questions}
        return {contrast: curve for contrast, curve in found.items() if curve is not None}

    @cached_property
    def family(self) -> Family:
        return Family(f"the study {self.study.name}", self.questions, self.study.within)

    @cached_property
    def exploratory_family(self) -> Family:
        in_slices = [own.on(part=part) for part in self.slices.known for own in self.asked]
        further = self.asked[len(self.questions) :]
        name = f"the study {self.study.name}"
        return Family(name, further + in_slices, self.study.within, is_exploratory=True)

    @cached_property
    def verdicts(self) -> dict[Contrast, Verdict]:
        """On the F1 of all that is asked."""
        return {contrast: self.verdict_on(contrast) for contrast in self.asked}
