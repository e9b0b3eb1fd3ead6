"""Differences between models, with their intervals and their causes."""

from collections.abc import Sequence

from pipeline.analysis.results import Result
from pipeline.analysis.stats.bootstrap import Interval, contrast
from pipeline.config.parameters import Differences, describe_change
from pipeline.core.errors import UserError
from pipeline.records.agreement import OTHER_QUESTIONS, confounds, why_unpaired

Terms = Sequence[tuple[float, Result]]

NOT_RUN = "not run"
ONE_SEED = "With one seed, an interval covers the choice of passages and leaves out training noise."


def why_not_comparable(*results: Result | None) -> str | None:
    """What a table shows in place of a figure, if these models cannot be compared."""
    present = [result for result in results if result]
    if len(present) < len(results):
        return NOT_RUN
    # Against a record that knows its answers, if any does: an unknown hash differs from none.
    first = max((r.records[0] for r in present), key=lambda r: bool(r.summary.answers_hash))
    return next(filter(None, (why_unpaired(first, r.records[0]) for r in present)), None)


def require_comparable(*results: Result) -> None:
    if reason := why_not_comparable(*results):
        names = " and ".join(result.model for result in results)
        scored = "different questions" if reason == OTHER_QUESTIONS else "against different answers"
        raise UserError(f"{names} scored {scored}, so they cannot be compared; run both again")


def same_test_set(*results: Result) -> bool:
    """False if their test scores are known to come from different files."""
    sizes = {test.questions for result in results for test in result.tests if test.questions}
    return len(sizes) <= 1 and len({own for r in results for own in r.test_hashes}) <= 1


def estimate(terms: Terms, metric: str = "f1", slice_name: str = "full") -> Interval | None:
    """None where the slice has no questions."""
    require_comparable(*(result for _, result in terms))
    first = terms[0][1]
    passages = first.questions["passage"].to_numpy()[first.rows_in(slice_name)]
    if not len(passages):
        return None
    return contrast([(w, result.scores(metric, slice_name)) for w, result in terms], passages)


def gain(baseline: Result, other: Result) -> Terms:
    return [(-1, baseline), (1, other)]


def two_by_two(neither: Result, first: Result, second: Result, both: Result) -> list[Terms]:
    """Each factor's effect, averaged over the other's two levels; then their interaction."""
    results = (neither, first, second, both)
    weights = ((-0.5, 0.5, -0.5, 0.5), (-0.5, -0.5, 0.5, 0.5), (1, -1, -1, 1))
    return [list(zip(row, results, strict=True)) for row in weights]


def what_differs(a: Result, b: Result) -> Differences:
    """The parameters, training data and code that differ between two models' runs."""
    differs: Differences = {}
    for before in a.records:
        for after in b.records:
            found = before.summary.against(after.summary)
            differs |= found.parameters
            differs |= {
                name: (old[:8], new[:8]) for name, (old, new) in found.training_data.items()
            }
            if found.code:
                differs["code"] = (None, ", ".join(found.code))
    return differs


def describe(differs: Differences) -> list[str]:
    return [
        f"code: {new}" if key == "code" else f"{key}: {describe_change(old, new)}"
        for key, (old, new) in differs.items()
    ]


def caveats(*results: Result) -> list[str]:
    """What a reader should know before they trust a comparison of these models."""
    notes = []
    for result in results:
        if result.stale_in:
            changed = ", ".join(result.stale_in)
            notes.append(f"{result.model} is stale: since its run, {changed} changed.")
        for run, reason in result.left_out.items():
            notes.append(f"{run} is left out: it has {reason} than the model's other seeds.")
    notes += confounds([record for result in results for record in result.records])
    if any(len(result.records) == 1 for result in results):
        notes.append(ONE_SEED)
    return notes
