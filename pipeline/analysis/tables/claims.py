"""The table of the paper's claims, each against our interval."""

from collections.abc import Iterable, Mapping

from pipeline.analysis import drop_parts, notes
from pipeline.analysis.results import Result
from pipeline.analysis.stats.claims import CLAIMS, Claim
from pipeline.analysis.stats.comparison import (
    NOT_RUN,
    Estimator,
    same_test_set,
    why_not_comparable,
)
from pipeline.analysis.stats.intervals import Estimate
from pipeline.analysis.stats.verdicts import NO_VERDICT, Verdict, judge
from pipeline.analysis.tables.table import Cell, Established, Table, signed

_FIRM_SEEDS = 3
_RULE = (
    "A verdict is about the sign of a difference, not the size of the paper's figure, and is "
    "corrected for the number of verdicts (Holm). It is indicative with under "
    f"{_FIRM_SEEDS} seeds, or on less than DROP's whole train and dev sets."
)
_NOT_DROP = "The paper is judged only on DROP's own questions, so these get no verdict."
_COUNTED = "The paper counts numbers on the training set; ours are in the held-out passages."


def _test_difference(metric: str, baseline: Result, other: Result) -> str:
    before, after = baseline.mean(metric, "test"), other.mean(metric, "test")
    if before is None or after is None:
        return "hidden"
    return signed(after - before) if same_test_set(baseline, other) else "other test sets"


def _ours(
    claim: Claim, metric: str, pair: list[Result], estimator: Estimator
) -> Estimate | str | None:
    baseline, other = pair
    if problem := why_not_comparable(baseline, other):
        return problem
    if claim.slice_name == "test":
        return _test_difference(metric, baseline, other)
    return claim.estimate(metric, baseline, other, estimator)


def _is_drop(result: Result) -> bool:
    return not drop_parts.is_made_up(result) and drop_parts.scored_part(result) is not None


def _wording(claim: Claim, verdict: Verdict, pair: list[Result]) -> str:
    if verdict.text.startswith(NO_VERDICT):
        return verdict.text
    text = verdict.text
    if verdict.sign:
        text = "supported" if verdict.sign == claim.sign else "contradicted"
    marks = []
    if not all(drop_parts.has_papers_data(r) and len(r.records) >= _FIRM_SEEDS for r in pair):
        marks.append("indicative")
    if any(result.stale_in for result in pair):
        marks.append("stale")
    return f"{text} ({', '.join(marks)})" if marks else text


def claims_table(results: Mapping[str, Result], lenders: Iterable[Result] = ()) -> Table:
    estimator = Estimator([*results.values(), *lenders])
    pairs = {
        claim: [results[claim.baseline], results[claim.model]]
        for claim in CLAIMS
        if claim.baseline in results and claim.model in results
    }
    figures = {
        (claim, metric): _ours(claim, metric, pair, estimator)
        for claim, pair in pairs.items()
        for metric in claim.metrics
    }
    on_drop = {claim for claim, pair in pairs.items() if all(map(_is_drop, pair))}
    verdicts = judge(
        {
            key: own
            for key, own in figures.items()
            if isinstance(own, Estimate) and key[0] in on_drop
        }
    )

    rows: list[list[Cell]] = []
    for (claim, metric), figure in figures.items():
        verdict = verdicts.get((claim, metric))
        ours = figure.interval if isinstance(figure, Estimate) else figure
        if isinstance(ours, tuple) and verdict and verdict.sign:
            ours = Established(*ours)
        measure = "% more" if metric == "numbers" else metric.upper()
        paper = signed(claim.papers_figure(metric))
        wording = verdict and _wording(claim, verdict, pairs[claim])
        rows.append([claim.text, claim.section, measure, paper, ours, wording])

    involved = list({result.model: result for pair in pairs.values() for result in pair}.values())
    every_note = []
    if on_drop:
        every_note += [_RULE, _COUNTED]
    if len(on_drop) < len(pairs):
        every_note.append(_NOT_DROP)
    every_note += notes.interval_notes(involved, estimator) + notes.caveats(involved)
    if missing := dict.fromkeys(
        m for c in CLAIMS for m in (c.baseline, c.model) if m not in results
    ):
        every_note.append(f"Claims that need these models are {NOT_RUN}: {', '.join(missing)}.")
    columns = ["Claim", "Section", "Measure", "Paper", "Ours", "Verdict"]
    return Table("The paper's claims", columns, rows, every_note)
