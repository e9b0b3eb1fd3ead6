"""Finds the questions that a record was scored on, in whatever copy of the data is at hand."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.core.storage import MANIFEST
from pipeline.data import files, sources
from pipeline.data.generator import generate
from pipeline.data.questions import Corpus
from pipeline.data.reader import from_passages, read_drop
from pipeline.data.settings import GeneratorSettings
from pipeline.records.files import passage_key
from pipeline.records.record import Record


def _parts_of(path: Path) -> Iterator[Corpus]:
    yield read_drop(path)
    if files.is_collection(path):  # a profile may score passages that it sets aside from training
        with suppress(UserError):
            yield read_drop(path, "train")


def _copies_at_hand(params: ParamsFile, record: Record) -> Iterator[Corpus]:
    """The quickest to read come first. Nothing is downloaded."""
    profile, layout = params.active, params.layout
    if name := record.summary.evaluated_on:
        settings = profile.evaluate_on.get(name)
        paths = [sources.local_path(settings, home()) if settings else None]
    else:
        if layout.data("corpus", MANIFEST).exists():
            yield Corpus.load(layout.data("corpus", "dev"))
        if generator := record.summary.parameters.data.get("generator"):
            yield Corpus.of(from_passages(generate(GeneratorSettings(**generator))))
        paths = [sources.local_path(profile.data, home()), state("downloads", sources.DROP.name)]
    for path in paths:
        if path and path.exists():
            yield from _parts_of(path)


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
    copies = _parts_of(source) if source else _copies_at_hand(params, record)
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
