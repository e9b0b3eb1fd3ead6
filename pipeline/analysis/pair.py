"""One model against another, as `cnaqanet compare` gives it."""

from typing import NamedTuple

from pipeline.analysis import causes, notes
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.results import PublishedResults, Result, Slice
from pipeline.analysis.slices import require_slice
from pipeline.analysis.stats.comparison import require_comparable
from pipeline.analysis.stats.contrast import Part
from pipeline.analysis.stats.intervals import Interval, NoiseSource
from pipeline.analysis.tables.table import show
from pipeline.config.parameters import Differences
from pipeline.config.project import Project
from pipeline.core.errors import UserError


class Pair(NamedTuple):
    """`second` minus `first`."""

    first: Result
    second: Result
    f1: Interval
    em: Interval
    seed_noise: NoiseSource
    verdict: str  # on F1
    differs: Differences
    notes: list[str]
    slice: Slice | None = None  # the questions that it is about, if not all

    @property
    def questions(self) -> int:
        return int(self.slice.rows.sum()) if self.slice else len(self.first.questions)

    @property
    def name(self) -> str:
        name = f"{self.second.model} minus {self.first.model}"
        if self.first.on:
            name += f" on {self.first.on}"
        if self.slice:
            name += f" in {self.slice.name}"
        return name

    def as_json(self) -> dict[str, object]:
        return {
            "f1": self.f1._asdict(),
            "em": self.em._asdict(),
            "seed_noise": self.seed_noise,
            "verdict": self.verdict,
            "differs": list(self.differs),
            "notes": self.notes,
            "questions": self.questions,
            "slice": self.slice.name if self.slice else None,
            "on": self.first.on,
        }

    def lines(self) -> list[str]:
        over = " over passages only" if self.seed_noise == "unknown" else ""
        is_usual = not (self.slice or self.first.on)
        size = "" if is_usual else f" ({notes.counted(self.questions, 'question')})"
        lines = [f"{self.name}{size}, with 95% intervals{over}"]
        for metric, interval in (("f1", self.f1), ("em", self.em)):
            means = (own.mean(metric, self.slice or "full") for own in (self.first, self.second))
            scores = " → ".join(map(show, means))
            lines.append(f"  {metric.upper()}  {show(interval)}  ({scores})")
        lines += [f"  On F1, {self.verdict}", "What differs"]
        lines += [f"  {line}" for line in causes.describe(self.differs) or ["nothing"]]
        return lines + self.notes


def compare_pair(
    analysis: ProfileAnalysis, first: Result, second: Result, within: Slice | None = None
) -> Pair:
    require_comparable(first, second)
    part: Part = within or "full"
    if within and within.name not in analysis.project.slices:
        part = within.name  # the paper's own slices go by their names, as in its claims
    both, estimator = list(dict.fromkeys([first, second])), analysis.estimator
    contrast = estimator.difference(second.model, first, second).on("f1", part)
    f1, em = contrast.estimate, contrast.on("em", part).estimate
    if not (f1 and em):
        place = f" in the slice {within.name!r}" if within else ""
        raise UserError(
            f"there is no question{place} to compare {first.model} and {second.model} on"
        )
    differs = causes.what_differs(first, second)
    every_note = notes.caveats(both) + notes.interval_notes(both, estimator, [part])
    if not causes.is_ablation(differs):
        every_note.insert(0, causes.no_ablation_warning(second.model, first.model, differs))
    every_note += notes.data_notices(both) + notes.epoch_notes(both)
    verdict = analysis.verdict_on(contrast).text
    return Pair(
        first, second, f1.interval, em.interval, f1.seed_noise, verdict, differs, every_note, within
    )


def compare_models(
    project: Project, a: str, b: str, slice_name: str | None = None, on: str | None = None
) -> Pair:
    """`b` minus `a`: on the scored questions or a set of `evaluate_on`, whole or in one slice."""
    published = PublishedResults(project, on)
    first, second = published.require(a), published.require(b)
    # A slice may be about the training passages, and an added system's are unknown.
    standard = second if first.added else first
    within = None if slice_name is None else require_slice(project, standard, slice_name)
    return compare_pair(ProfileAnalysis(project, published), first, second, within)
