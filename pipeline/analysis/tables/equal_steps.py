"""Our scores beside those that the authors had after as many steps of training."""

from collections.abc import Sequence

from pipeline.analysis import authors, drop_parts, notes
from pipeline.analysis.results import Result
from pipeline.analysis.tables.table import Cell, Table
from pipeline.paper.logs import BATCH_SIZE, LOGS


def _what_differs(results: Sequence[Result]) -> list[str]:
    found = []
    if short := [result for result in results if not drop_parts.has_papers_data(result)]:
        ours = short[0].records[0].metrics.get("training_questions")
        theirs = LOGS[short[0].model].questions
        counts = f" ({ours:,} against {theirs:,} for {short[0].title})" if ours else ""
        found.append(f"we pass over fewer questions more often{counts}")
    if (scored := drop_parts.scored_part(results[0])) != drop_parts.WHOLE_DEV:
        found.append(f"we score {scored}")
    if any(result.summary.deciding["vectors.from"] != "glove" for result in results):
        found.append("our word vectors are not GloVe")
    if any(result.model in ("simple_bert", "simple_ne_bert") for result in results):
        found.append("their two BERT rows of Table 1 have two modelling blocks, and not one")
    return [f"What differs: {'; '.join(found)}."] if found else []


def _beyond_the_logs(results: Sequence[Result]) -> list[str]:
    """Why a figure is missing. Nothing is extrapolated."""
    lacking = {r: LOGS[r.model] for r in results if authors.score_at_our_steps(r) is None}
    early = {r: log for r, log in lacking.items() if authors.steps_made(r) < log.steps_an_epoch}
    found = [
        f"The authors' log of {result.title} ends after {max(log.curve()):,} steps, with "
        f"{log.curve()[max(log.curve())]:.2f} F1."
        for result, log in lacking.items()
        if result not in early
    ]
    if early:
        steps = min(log.steps_an_epoch for log in early.values())
        scores = notes.some(f"{log.f1[0]:.2f}" for log in early.values())
        found.append(
            f"The authors' logs begin after their first epoch, of {steps:,} steps or more. For the "
            f"models that have made fewer, they then had {scores} F1."
        )
    return found


def equal_steps_table(results: Sequence[Result]) -> Table:
    """`results` are those that have a log of the authors'."""
    rows: list[list[Cell]] = [
        [own.label, authors.steps_made(own), own.mean("f1"), authors.score_at_our_steps(own)]
        for own in results
    ]
    method = (
        f"A step is a batch of {BATCH_SIZE} questions. The authors' F1 is on all of dev. It is "
        "from their public logs (tohlsen/OsCar), interpolated in the logarithm of the steps."
    )
    return Table(
        "Our F1 and the authors' after as many steps",
        ["Model", "Steps", "Our F1", "Authors' F1"],
        rows,
        [method, *_what_differs(results), *_beyond_the_logs(results), *notes.caveats(results)],
    )
