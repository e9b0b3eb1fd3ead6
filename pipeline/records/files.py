"""Writes a record's files."""

import csv
import io
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipeline.core.layout import record_on
from pipeline.core.storage import digest, write_atomically, write_json
from pipeline.records.answers import ANSWERS_FILE
from pipeline.records.summary import FORMAT

_REQUIRED_FILES = ("scores.csv", "history.csv", "metrics.json")
SCORE_COLUMNS = (
    "passage_id", "query_id", "passage", "type", "numbers", "labelled_heads", "head", "em", "f1",
)  # fmt: skip


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Rows as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


@lru_cache(maxsize=64)  # a passage's questions come together
def passage_key(text: str) -> str:
    """A hash of a passage. It groups its questions, even where the passage has two ids."""
    return digest(text)[:12]


def write_record(
    folder: Path, metrics: dict[str, Any], history: list[dict[str, Any]], scores: list[list[Any]]
) -> None:
    write_atomically(folder / "scores.csv", csv_text([SCORE_COLUMNS, *scores]))
    curve = [list(history[0]), *(list(row.values()) for row in history)]
    write_atomically(folder / "history.csv", csv_text(curve))
    write_json(folder / "metrics.json", {"format": FORMAT, **metrics})


def _copy_files(source: Path, target: Path) -> None:
    """Copies one record. metrics.json goes last, so that a half-made copy is never read."""
    every_name = (ANSWERS_FILE, *_REQUIRED_FILES)
    names = every_name if (source / ANSWERS_FILE).exists() else _REQUIRED_FILES
    contents = {name: (source / name).read_bytes() for name in names}
    copies = (target / name for name in every_name)
    if contents == {copy.name: copy.read_bytes() for copy in copies if copy.exists()}:
        return
    for name in ("metrics.json", ANSWERS_FILE):
        (target / name).unlink(missing_ok=True)
    for name, content in contents.items():
        write_atomically(target / name, content)


def sets_of(record: Path) -> list[str]:
    """The further sets of questions that a run has a record on."""
    return sorted(path.parent.name for path in record_on(record, "").glob("*/metrics.json"))


def publish(source: Path, target: Path) -> None:
    """Copies a record with its records on further sets, and removes those that it has no more."""
    sets = sets_of(source)
    for name in set(sets_of(target)) - set(sets):
        shutil.rmtree(record_on(target, name))
    for name in sets:
        _copy_files(record_on(source, name), record_on(target, name))
    if not sets:
        with suppress(OSError):  # it was never there, or a user keeps something in it
            record_on(target, "").rmdir()
    _copy_files(source, target)
