"""Commands that work on a file, a text or a trained model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.cli.common import (
    AsJson,
    DropFile,
    ModelName,
    ProfileName,
    emit,
    paper_project,
)
from pipeline.cli.trained import open_trained
from pipeline.core.errors import UserError, unknown, warn

if TYPE_CHECKING:
    from pipeline.data.questions import Question


def predict(
    model: Annotated[str | None, typer.Option(help="A model of params.yaml.")] = None,
    data: Annotated[Path | None, typer.Argument(help="A DROP file to answer.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where its leaderboard file goes.")] = None,
    passage: Annotated[str | None, typer.Option()] = None,
    question: Annotated[str | None, typer.Option()] = None,
    exported: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="An exported model, in place of --model."),
    ] = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Answer a file, or one question with how the answer was reached."""
    file_options, text_options = (data, out), (passage, question)
    from_file = None not in file_options and text_options == (None, None)
    one_question = None not in text_options and file_options == (None, None)
    if not (from_file or one_question):
        raise UserError("give either DATA and --out, or --passage and --question")
    if not (model or exported) or (exported and (model or profile)):
        raise UserError("give either --model, with a --profile if need be, or --from")
    from pipeline.core.storage import write_json
    from pipeline.data.reader import read_drop
    from pipeline.inference.exported import ExportedModel
    from pipeline.inference.predictor import typed_question

    if data and out:
        out = out.resolve()
        if out == data.resolve() or out.is_dir():
            raise UserError(f"--out {out} is the data itself or a folder; name a new file")
        questions = read_drop(data).questions
    else:
        questions = [typed_question(passage or "", question or "")]
    trained = ExportedModel(exported) if exported else open_trained(model or "", profile)
    explained = trained.explain([(each.passage, each.text) for each in questions])
    if out:
        answers: dict[str, Any] = {}
        for each, found in zip(questions, explained, strict=True):
            answers.setdefault(each.query_id, found["answer"])
        write_json(out, answers)
        truncated = sum(found["truncated"] for found in explained)
        summary = {"questions": len(questions), "truncated": truncated, "out": str(out)}
        emit(as_json, summary, [f"Answered {len(questions):,} questions in {out}"])
        return
    (found,) = explained
    answer = found["answer"] if isinstance(found["answer"], str) else "; ".join(found["answer"])
    lines = [answer, f"  head: {found['head']}", *map(_describe_mark, found["marks"])]
    emit(as_json, found, lines)


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    model: ModelName,
    profile: ProfileName = None,
) -> None:
    """Write a trained model as one folder that needs no workspace."""
    folder = folder.expanduser().resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")
    from pipeline.inference.exported import write_export

    write_export(open_trained(model, profile), folder)
    print(f"Exported {model} to {folder}. `cnaqanet predict --from` answers with it.")


def _describe_mark(mark: dict[str, Any]) -> str:
    if mark["in"] == "constants":
        place = "a constant"
    else:
        place = f"{mark['in']}, characters {mark['start']} to {mark['end']}"
    return f"  {mark['role']}: {mark['text']} ({place})"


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


def numbers(
    text: str,
    extractor: Annotated[str, typer.Option(help="An entry of `numbers`.")] = "paper",
    as_json: AsJson = False,
) -> None:
    """The numbers that an extractor finds in a text."""
    from pipeline.data import limits
    from pipeline.data.extractors import EXTRACTORS
    from pipeline.data.labels import find_numbers
    from pipeline.data.tokenizers import TOKENIZERS

    entries = paper_project().numbers
    if extractor not in entries:
        raise unknown("extractor", extractor, entries)
    limits.check_passage(text, "the text")
    settings = entries[extractor]
    offsets = TOKENIZERS[settings.tokens](text)
    found = find_numbers(text, offsets, EXTRACTORS[settings.extractor], settings.unscaled)
    value = [
        {"value": int(v) if v == int(v) else float(v), "start": start, "end": end}
        for v, _, start, end in found
    ]
    lines = [f"{n.value:f}\t{text[n.start : n.end]} ({n.start} to {n.end})" for n in found]
    emit(as_json, value, lines or ["No numbers."])


def coverage(data: DropFile, model: ModelName, as_json: AsJson = False) -> None:
    """How many questions have a label, at the model's dev limits in the paper profile."""
    from pipeline.data.reader import read_drop

    parameters = paper_project().parameters(model)
    corpus = read_drop(data)
    from pipeline.evaluation.coverage import measure_coverage  # imports torch, so after the checks

    found = measure_coverage(corpus, parameters)
    share = found["derivable"] / found["questions"]
    lines = [
        f"{found['derivable']:,} of {found['questions']:,} questions have a label ({share:.1%}), "
        f"under {found['derivable_ids']:,} distinct ids.",
        *(f"  {head}: {count:,}" for head, count in found["by_head"].items()),
        f"{found['numbers']:,} numbers were found in the passages.",
    ]
    emit(as_json, found, lines)


def bench(
    data: DropFile,
    model: ModelName,
    steps: Annotated[int, typer.Option(min=1, help="Timed steps, after a warm-up.")] = 40,
    as_json: AsJson = False,
) -> None:
    """Training speed of the real loop, at the sizes of the paper profile."""
    from pipeline.data.reader import read_drop

    parameters = paper_project().parameters(model)
    corpus = read_drop(data)
    from pipeline.evaluation.bench import measure_speed

    found = measure_speed(corpus, parameters, steps)
    hardware = ", ".join(f"{key} {value}" for key, value in found["settings"]["hardware"].items())
    speed = f"{found['questions_per_second']:.1f} questions a second, peak {found['peak_mb']:,} MB"
    emit(as_json, found, [speed, hardware])


COMMANDS = (predict, export, score, numbers, coverage, bench)
