"""The paper's claims, each against our interval."""

from collections.abc import Mapping
from typing import NamedTuple

from pipeline.analysis.render.table import Cell, Table, signed
from pipeline.analysis.results import Result
from pipeline.analysis.stats import comparison
from pipeline.analysis.stats.bootstrap import Interval, percent_more
from pipeline.analysis.stats.paper import MORE_NUMBERS, paper_score

_FIRM_SEEDS = 3


class Claim(NamedTuple):
    section: str
    text: str
    baseline: str
    model: str
    slice_name: str
    metrics: tuple[str, ...] = ("em", "f1")
    sign: int = 1


_SIMPLE = "simple_baseline"
CLAIMS = (
    Claim(
        "2.1",
        "The modified extractor finds more numbers",
        _SIMPLE,
        "simple_ne",
        "full",
        ("numbers",),
    ),
    Claim("3.2", "It raises arithmetic scores", _SIMPLE, "simple_ne", "arithmetic"),
    Claim("3.2", "BERT raises span scores", _SIMPLE, "simple_bert", "span"),
    Claim("3.2", "Both together beat the Simple Baseline", _SIMPLE, "simple_ne_bert", "full"),
    Claim("3.2", "The BiLSTM counter does not help", _SIMPLE, "simple_bilstm", "full", sign=-1),
    Claim("3.2", "CNAQANet beats NAQANet on dev", "naqanet", "cnaqanet", "full"),
    Claim("3.2", "CNAQANet beats NAQANet on the hidden test set", "naqanet", "cnaqanet", "test"),
)


def verdict(interval: Interval, sign: int) -> str:
    if interval.low <= 0 <= interval.high:
        return "undecided"
    return "supported" if interval.low * sign > 0 else "contradicted"


def _papers(claim: Claim, metric: str) -> float:
    if metric == "numbers":
        return MORE_NUMBERS
    before, after = (
        paper_score(m, claim.slice_name, metric) for m in (claim.baseline, claim.model)
    )
    assert before and after
    return after - before


def _ours(claim: Claim, metric: str, baseline: Result, other: Result) -> Cell:
    if claim.slice_name == "test":
        before, after = baseline.mean(metric, "test"), other.mean(metric, "test")
        if before is None or after is None:
            return "hidden"
        return (
            signed(after - before)
            if comparison.same_test_set(baseline, other)
            else "other test sets"
        )
    if metric == "numbers":
        ours, theirs = (
            r.questions.groupby("passage")["numbers"].first() for r in (other, baseline)
        )
        return percent_more(ours.to_numpy(), theirs.to_numpy()) if theirs.any() else None
    return comparison.estimate(comparison.gain(baseline, other), metric, claim.slice_name)


def _judge(claim: Claim, metric: str, results: Mapping[str, Result], profile: str) -> list[Cell]:
    if problem := comparison.why_not_comparable(
        results.get(claim.baseline), results.get(claim.model)
    ):
        return [problem, None]
    pair = results[claim.baseline], results[claim.model]
    ours = _ours(claim, metric, *pair)
    if profile == "demo" or not isinstance(ours, Interval):
        return [ours, None]
    firm = profile == "paper" and all(len(result.records) >= _FIRM_SEEDS for result in pair)
    marks = []
    if not firm:
        marks.append("indicative")
    if any(result.stale_in for result in pair):
        marks.append("stale")
    return [ours, verdict(ours, claim.sign) + (f" ({', '.join(marks)})" if marks else "")]


def claims_table(results: Mapping[str, Result], profile: str) -> Table:
    rows: list[list[Cell]] = [
        [
            claim.section,
            claim.text,
            "% more" if metric == "numbers" else metric.upper(),
            signed(_papers(claim, metric)),
            *_judge(claim, metric, results, profile),
        ]
        for claim in CLAIMS
        for metric in claim.metrics
    ]
    rule = (
        "The demo gives no verdicts: its data is made up."
        if profile == "demo"
        else "A verdict is the sign of the 95% interval, not the size of the paper's figure. It is "
        f"indicative with under {_FIRM_SEEDS} seeds, or outside the paper profile."
    )
    counted = "The paper counts numbers on the training set; ours are in the held-out passages."
    involved = [r for m, r in results.items() if any(m in (c.baseline, c.model) for c in CLAIMS)]
    columns = ["Section", "Claim", "Measure", "Paper", "Ours", "Verdict"]
    return Table(
        "The paper's claims", columns, rows, [rule, counted, *comparison.caveats(*involved)]
    )
