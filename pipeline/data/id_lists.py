"""Reads a file of ids: one a line, a JSON list, or a CSV file with a column of them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.data import files

# In order of preference.
_ID_COLUMNS = ("query_id", "question_id", "qid", "id", "passage_id")
PASSAGE_COLUMNS = ("passage_id", "section_id", "id")


def read_ids(path: Path, columns: Sequence[str] = _ID_COLUMNS) -> set[str]:
    with files.blaming(path):
        if files.is_collection(path):
            raise UserError("should be one file of ids")
        text = files.decode(files.read_part(path, "dev")).strip()
        return _from_json(text) if text.startswith(("[", "{")) else _from_lines(text, columns)


def _from_json(text: str) -> set[str]:
    listed, *more = files.parse_json(text)
    if more or not isinstance(listed, list) or not all(isinstance(own, str) for own in listed):
        raise UserError("should be a list of ids, or have one on each line")
    return set(listed)


def _from_lines(text: str, columns: Sequence[str]) -> set[str]:
    separator = next((mark for mark in text.partition("\n")[0] if mark in ",;\t"), ",")
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    except csv.Error as error:
        raise UserError(f"is not valid CSV ({error})") from None
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    if named := [header.index(name) for name in columns if name in header]:
        rows = [row[named[0] : named[0] + 1] for row in rows[1:]]
    # A record's scores.csv has an apostrophe before what a spreadsheet would take for a formula.
    return {re.sub(r"^'(?=[=+@-])", "", cell.strip()) for row in rows for cell in row}
