"""Writes a record's files."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pipeline.core.storage import digest, write_atomically, write_json
from pipeline.records.summary import FORMAT

FILES = ("scores.csv", "history.csv", "metrics.json")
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


def passage_key(text: str) -> str:
    """Groups a passage's questions, even where it has two ids."""
    return digest(text)[:12]


def write_record(
    folder: Path, metrics: dict[str, Any], history: list[dict[str, Any]], scores: list[list[Any]]
) -> None:
    write_atomically(folder / "scores.csv", csv_text([SCORE_COLUMNS, *scores]))
    curve = [list(history[0]), *(list(row.values()) for row in history)]
    write_atomically(folder / "history.csv", csv_text(curve))
    write_json(folder / "metrics.json", {"format": FORMAT, **metrics})


def publish(source: Path, target: Path) -> None:
    """Copies a record. Its metrics.json goes last, so that a half-made copy is never read."""
    contents = {name: (source / name).read_bytes() for name in FILES}
    copies = {name: target / name for name in FILES}
    if all(copy.exists() and copy.read_bytes() == contents[name] for name, copy in copies.items()):
        return
    copies["metrics.json"].unlink(missing_ok=True)
    for name, copy in copies.items():
        write_atomically(copy, contents[name])
