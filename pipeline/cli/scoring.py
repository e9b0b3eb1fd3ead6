"""The command that scores a file of predictions against a DROP file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.common import AsJson, DropFile, emit
from pipeline.core.errors import UserError, warn

if TYPE_CHECKING:
    from pipeline.data.questions import Question

PredictionsFile = Annotated[
    Path, typer.Argument(help="Ids and answers, as JSON, JSON Lines or CSV.")
]
Column = Annotated[
    str | None, typer.Option(metavar="NAME", help="The key or column that holds the predictions.")
]


def score(
    gold: DropFile,
    predictions: PredictionsFile,
    column: Column = None,
    as_json: AsJson = False,
) -> None:
    """Official EM and F1, in percent."""
    from tabulate import tabulate

    from pipeline.data.files import blaming
    from pipeline.data.predictions import describe_fields, read_predictions
    from pipeline.data.question_ids import check_ids
    from pipeline.data.reader import read_drop
    from pipeline.scoring.summary import score_all, summarize

    questions = read_drop(gold).questions
    with blaming(gold):
        check_ids(questions)
    if not column and predictions.samefile(gold):
        raise UserError(f"{gold} is given as the predictions too; name those with --column")
    answers, column, left_out = read_predictions(predictions, questions, column)
    unanswered = _count_unanswered(questions, gold)
    given = [answers.get(question.query_id) for question in questions]
    summary = summarize(questions, score_all(questions, given))
    missing = given.count(None)
    unknown_ids = len(answers.keys() - {question.query_id for question in questions})
    if missing or unknown_ids:
        warn(f"{missing:,} missing predictions score 0; {unknown_ids:,} unknown ids are ignored")
    groups = summary["slices"] | {f"type {kind}": v for kind, v in summary["by_type"].items()}
    rows = [
        [name, group["em"], group["f1"], group["questions"]]
        for name, group in groups.items()
        if group["questions"]
    ]
    grid = tabulate(rows, ["", "EM", "F1", "Questions"], "plain", floatfmt=".2f", intfmt=",")
    counts = {"missing": missing, "unknown": unknown_ids, "unanswered": unanswered}
    fields = {"column": column, "left_out": left_out}
    emit(as_json, summary | counts | fields, [grid, *describe_fields(column, left_out)])


def _count_unanswered(questions: list["Question"], gold: Path) -> int:
    """Warns of questions without a gold answer, and refuses a file that has no other kind."""
    ids = [
        question.query_id
        for question in questions
        if not any(text.strip() for answer in question.answers for text in answer.texts)
    ]
    if len(ids) == len(questions):
        raise UserError(
            f"{gold}: no question has an answer to score against. Give each an `answer` "
            "(a number, spans or a date) or a list of `answers`."
        )
    if ids:
        warn(f"{gold}: {len(ids):,} questions have no answer and score 0, such as {ids[0]!r}")
    return len(ids)


COMMANDS = (score,)
