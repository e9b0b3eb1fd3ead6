"""Whether models can be paired question by question."""

from pipeline.analysis.results import Result
from pipeline.core.errors import UserError
from pipeline.records.agreement import OTHER_QUESTIONS, why_unpaired

NOT_RUN = "not run"


def why_not_comparable(*results: Result | None) -> str | None:
    """What a table shows in place of a figure, if these models cannot be compared."""
    present = [result for result in results if result]
    if len(present) < len(results):
        return NOT_RUN
    distinct = {result.pairing_key: result.representative for result in present}
    if len(distinct) <= 1:
        return None
    # Against a record that knows its answers, if any does: an unknown hash differs from none.
    first = max(distinct.values(), key=lambda record: bool(record.summary.answers_hash))
    return next(filter(None, (why_unpaired(first, other) for other in distinct.values())), None)


def require_comparable(*results: Result) -> None:
    if reason := why_not_comparable(*results):
        names = " and ".join(result.model for result in results)
        scored = "different questions" if reason == OTHER_QUESTIONS else "against different answers"
        raise UserError(f"{names} scored {scored}, so they cannot be compared; run both again")


def same_test_set(*results: Result) -> bool:
    """False if their test scores are known to come from different files."""
    sizes = {test.questions for result in results for test in result.tests if test.questions}
    return len(sizes) <= 1 and len({own for r in results for own in r.test_hashes}) <= 1
