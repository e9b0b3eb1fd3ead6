"""One model against another, as `cnaqanet compare` gives it."""

from collections.abc import Iterable
from typing import NamedTuple

from pipeline.analysis import causes, notes
from pipeline.analysis.results import Result
from pipeline.analysis.stats.comparison import Estimator, gain
from pipeline.analysis.stats.intervals import Interval, NoiseSource
from pipeline.analysis.stats.verdicts import judge
from pipeline.analysis.tables.table import show
from pipeline.config.parameters import Differences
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

    def as_json(self) -> dict[str, object]:
        return {
            "f1": self.f1._asdict(),
            "em": self.em._asdict(),
            "seed_noise": self.seed_noise,
            "verdict": self.verdict,
            "differs": list(self.differs),
            "notes": self.notes,
        }

    def lines(self) -> list[str]:
        over = " over passages only" if self.seed_noise == "unknown" else ""
        lines = [f"{self.second.model} minus {self.first.model}, with 95% intervals{over}"]
        for metric, interval in (("f1", self.f1), ("em", self.em)):
            scores = f"{show(self.first.mean(metric))} → {show(self.second.mean(metric))}"
            lines.append(f"  {metric.upper()}  {show(interval)}  ({scores})")
        lines += [f"  On F1, {self.verdict}", "What differs"]
        lines += [f"  {line}" for line in causes.describe(self.differs) or ["nothing"]]
        return lines + self.notes


def compare_pair(first: Result, second: Result, lenders: Iterable[Result] = ()) -> Pair:
    both = list({result.model: result for result in (first, second)}.values())
    estimator = Estimator([*both, *lenders])
    f1, em = (estimator.estimate(gain(first, second), metric) for metric in ("f1", "em"))
    if not (f1 and em):
        raise UserError(f"there is no question to compare {first.model} and {second.model} on")
    differs = causes.what_differs(first, second)
    every_note = notes.caveats(both) + notes.interval_notes(both, estimator)
    if not causes.is_ablation(differs):
        every_note.insert(0, causes.no_ablation_warning(second.model, first.model, differs))
    every_note += notes.data_notices(both) + notes.epoch_notes(both)
    verdict = judge({"f1": f1})["f1"].text
    return Pair(
        first, second, f1.interval, em.interval, f1.seed_noise, verdict, differs, every_note
    )
