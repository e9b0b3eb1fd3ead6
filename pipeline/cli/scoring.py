"""The command that scores a file of predictions against a DROP file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.common import AsJson, DropFile, emit
from pipeline.core.errors import UserError, warn

if TYPE_CHECKING:
    from pipeline.data.questions import Question


def score(
    gold: DropFile,
    predictions: Annotated[
        Path, typer.Argument(help="Ids and answers, as JSON, JSON Lines or CSV.")
    ],
    as_json: AsJson = False,
) -> None:
    """Official EM and F1, in percent."""
    from tabulate import tabulate

    from pipeline.data.predictions import read_predictions
    from pipeline.data.reader import read_drop
    from pipeline.scoring.summary import score_all, summarize

    questions, answers = read_drop(gold).questions, read_predictions(predictions)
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
    emit(as_json, summary | counts, [grid])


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
