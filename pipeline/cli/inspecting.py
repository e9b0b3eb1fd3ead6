"""Commands that try a part of the pipeline on a text or a file, with or without a workspace."""

from typing import Annotated

import typer

from pipeline.cli.common import AsJson, DropFile, ModelName, emit, paper_project
from pipeline.core.errors import unknown


def numbers(
    text: str,
    extractor: Annotated[str, typer.Option(help="An entry of `numbers`.")] = "paper",
    as_json: AsJson = False,
) -> None:
    """The numbers that an extractor finds in a text."""
    from pipeline.config.parts import checked_numbers
    from pipeline.data import limits
    from pipeline.data.extractors import extractor_of
    from pipeline.data.labels import find_numbers
    from pipeline.data.tokenizers import TOKENIZERS

    entries = paper_project().numbers
    if extractor not in entries:
        raise unknown("extractor", extractor, entries)
    limits.check_passage(text, "the text")
    settings = checked_numbers(extractor, entries[extractor])
    offsets = TOKENIZERS[settings.tokens](text)
    found = find_numbers(text, offsets, extractor_of(settings), settings.unscaled)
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


COMMANDS = (numbers, coverage, bench)
