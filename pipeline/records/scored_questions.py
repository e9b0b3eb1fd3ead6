"""Finds the text behind a record, in whatever copy of the data is at hand. Nothing is downloaded.

A record holds ids and hashes but no text, and the data may have changed since its run. So each
copy is checked against the record before it is used.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.data import files, sources
from pipeline.data.generator import generate
from pipeline.data.questions import Corpus
from pipeline.data.reader import from_passages, read_drop
from pipeline.data.settings import GeneratorSettings
from pipeline.data.splits import load_parts
from pipeline.records.files import passage_key
from pipeline.records.record import Record


def _parts_of(path: Path) -> Iterator[Corpus]:
    yield read_drop(path)
    if files.is_collection(path):  # a profile may score passages that it sets aside from training
        with suppress(UserError):
            yield read_drop(path, "train")


def _scored_copies(params: ParamsFile, record: Record) -> Iterator[Corpus]:
    """All that may hold the record's scored questions, the quickest to read first."""
    on = record.summary.evaluated_on
    if on:
        further = params.active.evaluate_on.get(on)
        paths = [sources.local_path(further, home()) if further else None]
    else:
        yield from _stored(params, "dev")
        if generator := record.summary.parameters.data.get("generator"):
            yield Corpus.of(from_passages(generate(GeneratorSettings(**generator))))
        paths = [sources.questions_path(params.active.data), state("downloads", sources.DROP.name)]
    for path in dict.fromkeys(paths):
        if path and path.exists():
            yield from _parts_of(path)


def _training_copies(params: ParamsFile) -> Iterator[Corpus]:
    yield from _stored(params, "train")
    path = sources.questions_path(params.active.data)
    if not path or path.exists():
        yield load_parts(params.active.data, path)["train"]


def _stored(params: ParamsFile, part: str) -> Iterator[Corpus]:
    """The part as the `download` stage last wrote it."""
    with suppress(FileNotFoundError):
        yield Corpus.load(params.layout.data("corpus", part))


def _pick_scored(corpus: Corpus, record: Record) -> Corpus | None:
    """The record's questions, if the corpus has every one of them with its very passage."""
    if corpus.identity() == record.summary.questions_hash:
        return corpus
    columns = (record.scores[name].tolist() for name in ("passage_id", "query_id", "passage"))
    wanted, key_of = Counter(zip(*columns, strict=True)), cache(passage_key)
    keys = [(q.passage_id, q.query_id, key_of(q.passage)) for q in corpus.questions]
    if Counter(key for key in keys if key in wanted) != wanted:
        return None
    return Corpus([q for q, key in zip(corpus.questions, keys, strict=True) if key in wanted])


def scored_questions(params: ParamsFile, record: Record, source: Path | None = None) -> Corpus:
    """From `source`, or else from the workspace. A copy may hold further questions too."""
    copies = _parts_of(source) if source else _scored_copies(params, record)
    for corpus in copies:
        if scored := _pick_scored(corpus, record):
            return scored
    questions = f"the {record.summary.questions:,} questions that {record.run_name} was scored on"
    if source:
        raise UserError(f"{source} does not hold {questions}, with the same ids and passages")
    raise UserError(
        f"{questions} are not in this workspace, and a record holds none of their text. "
        "Name the file that has them, such as DROP's dev file, with `--source`."
    )


def unchanged_part(params: ParamsFile, record: Record, part: Literal["train", "dev"]) -> Corpus:
    """The questions that the run was trained or scored on, word for word.

    Any training questions will do for an added system, whose own are unknown.
    """
    summary, fault = record.summary, "the data is not here"
    copies: Iterable[Corpus | None]
    if part == "train":
        wanted, copies = summary.training_hash, _training_copies(params)
    else:
        wanted = summary.questions_hash
        copies = (_pick_scored(corpus, record) for corpus in _scored_copies(params, record))
    for corpus in copies:
        if corpus and wanted in ("", corpus.identity()):
            return corpus
        fault = "the data here is not that of the records"
    on = summary.evaluated_on
    key = f"evaluate_on.{on}" if on and part == "dev" else "data"
    raise UserError(f"{fault} (name it in profiles.{params.profile}.{key}.source)")
