"""Commands that work on a file or a text."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.common import (
    AsJson,
    DropFile,
    ModelName,
    ProfileName,
    emit,
    open_project,
    paper_project,
)
from pipeline.core.errors import UserError, unknown, warn


def predict(
    model: ModelName,
    data: Annotated[Path | None, typer.Argument(help="A DROP file to answer.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where its leaderboard file goes.")] = None,
    passage: Annotated[str | None, typer.Option()] = None,
    question: Annotated[str | None, typer.Option()] = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Answer a file, or one question with how the answer was reached."""
    given = [value is not None for value in (data, out, passage, question)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise UserError("give either DATA and --out, or --passage and --question")
    from pipeline.config.parts import as_read
    from pipeline.core.storage import write_json
    from pipeline.data.reader import read_drop
    from pipeline.inference import predictor

    if data and out:
        out = out.resolve()
        if out == data.resolve() or out.is_dir():
            raise UserError(f"--out {out} is the data itself or a folder; name a new file")
        questions = read_drop(data).questions
    else:
        questions = [predictor.typed_question(passage or "", question or "")]
    project = open_project(profile)
    folder = project.layout.model(project.catalogue.runs(model)[0].name)
    if not (folder / "model.json").exists():
        raise UserError(
            f"{model} is not trained on {project.profile}; `cnaqanet run {model}` does that"
        )
    trained = predictor.Predictor(folder)
    if as_read(trained.parameters).deciding() != project.parameters(model).deciding():
        warn(f"{model}'s parameters have changed since it was trained")
    predictions = trained.answer(questions)
    if out:
        write_json(out, predictor.leaderboard(questions, predictions))
        summary = {"questions": len(questions), "out": str(out)}
        emit(as_json, summary, [f"Answered {len(questions):,} questions in {out}"])
        return
    found = predictor.working(questions[0], predictions[0])
    lines = ["; ".join(predictions[0].answer.spans), f"  head: {found['head']}"]
    for mark in found["marks"]:
        place = f"{mark['in']}, characters {mark['start']} to {mark['end']}"
        place = "a constant" if mark["in"] == "constants" else place
        lines.append(f"  {mark['role']}: {mark['text']} ({place})")
    emit(as_json, found, lines)


def score(
    gold: DropFile,
    predictions: Annotated[Path, typer.Argument(help="A JSON file of {query_id: answer}.")],
    as_json: AsJson = False,
) -> None:
    """Official EM and F1, in percent."""
    from pipeline.data.predictions import read_predictions
    from pipeline.data.reader import read_drop
    from pipeline.scoring.summary import score_all, summarize

    questions, answers = read_drop(gold).questions, read_predictions(predictions)
    given = [answers.get(question.query_id) for question in questions]
    summary = summarize(questions, score_all(questions, given))
    missing = given.count(None)
    strangers = len(answers.keys() - {question.query_id for question in questions})
    if missing or strangers:
        warn(f"{missing:,} missing predictions score 0; {strangers:,} unknown ids are ignored")
    groups = summary["slices"] | {f"type {kind}": v for kind, v in summary["by_type"].items()}
    lines = [f"{'':14}{'EM':>8}{'F1':>8}{'Questions':>11}"] + [
        f"{name:14}{group['em']:8.2f}{group['f1']:8.2f}{group['questions']:11,}"
        for name, group in groups.items()
        if group["questions"]
    ]
    emit(as_json, summary | {"missing": missing, "unknown": strangers}, lines)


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
    found = find_numbers(text, TOKENIZERS[settings.tokens](text), EXTRACTORS[settings.extractor])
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
