"""Commands that use a trained model: `predict` answers with it, and `export` packs it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli.common import AsJson, ModelName, ProfileName, emit
from pipeline.cli.trained import open_trained
from pipeline.core.errors import UserError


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
    trust_code: Annotated[
        bool,
        typer.Option("--trust-code", help="Run an export's code that is not this release's."),
    ] = False,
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
    from pipeline.data.files import blaming
    from pipeline.data.predictions import check_replaceable
    from pipeline.data.question_ids import check_ids
    from pipeline.data.reader import read_drop
    from pipeline.inference.exported import explain_with_export

    if data and out:
        out = out.resolve()
        check_replaceable(out)
        questions = read_drop(data).questions
        with blaming(data):
            check_ids(questions)
        texts = [(each.passage, each.text) for each in questions]
    else:
        texts = [(passage or "", question or "")]
    if exported:
        explained = explain_with_export(exported, texts, trust_code)
    else:
        explained = open_trained(model or "", profile).explain(texts)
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
    if found.get("probability") is not None:  # an earlier release's export has no such key
        lines.append(f"  probability: {found['probability']:.3g}")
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


COMMANDS = (predict, export)
