"""Reads a system's answers: a JSON object of id to answer, rows of JSON, or a CSV file."""

import ast
import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pipeline.core.errors import UserError, warn
from pipeline.data import files, limits

# In order of preference: a row with both a `prediction` and an `answer` has the gold one there.
_ID_KEYS = ("query_id", "question_id", "qid", "id")
_ANSWER_KEYS = ("predicted_answer", "prediction", "best_span_str", "answer")

_Entry = tuple[str, Any]  # an id, and its answer as the file has it


class _JsonObject(dict):
    """Keeps every pair, since a file may repeat an id."""

    def __init__(self, pairs: list[_Entry]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def read_predictions(path: Path) -> dict[str, list[str]]:
    """Each query id's answer as a list of spans. A null answer counts as missing."""
    predictions: dict[str, list[str]] = {}
    contested = []
    with files.blaming(path):
        for query_id, answer in _entries(files.decode(files.read_part(path, "dev"))):
            if answer is None:
                continue
            spans = _spans(answer, f"the answer to {query_id!r}")
            if predictions.get(query_id, spans) != spans:
                contested.append(query_id)
            predictions[query_id] = spans
    # DROP's own dev set repeats an id, so this is no reason to refuse a file.
    if contested:
        warn(
            f"{path}: {len(contested):,} answers replace an earlier one with the same id, "
            f"such as {contested[0]!r}"
        )
    return predictions


def _entries(text: str) -> Iterable[_Entry]:
    if text.lstrip()[:1] not in ("{", "[", "<", ""):
        return _from_csv(text)
    values = files.parse_json(text, make_object=_JsonObject)
    first = values[0]
    if len(values) > 1:
        return _from_rows(values)
    if isinstance(first, list):
        return _from_rows(first)
    is_one_row = _key_in(first, _ID_KEYS) and _key_in(first, _ANSWER_KEYS)
    return _from_rows(values) if is_one_row else first.pairs


def _key_in(names: Iterable[str], wanted: tuple[str, ...]) -> str | None:
    return next((key for key in wanted if key in names), None)


def _from_rows(rows: list[Any]) -> Iterator[_Entry]:
    for number, row in enumerate(rows, start=1):
        names = row if isinstance(row, dict) else ()
        id_key, answer_key = _key_in(names, _ID_KEYS), _key_in(names, _ANSWER_KEYS)
        if not id_key or not isinstance(row[id_key], str):
            raise UserError(f"row {number:,} has no id under any of: {', '.join(_ID_KEYS)}")
        if not answer_key:
            raise UserError(f"row {number:,} has no answer under any of: {', '.join(_ANSWER_KEYS)}")
        yield row[id_key], row[answer_key]


def _from_csv(text: str) -> Iterator[_Entry]:
    """Two columns, or any number under a header that names the id and the answer."""
    text = text.lstrip()
    first_line = text.partition("\n")[0]
    # An id holds none of these and an answer may hold any, so the first one is the separator.
    separator = next((character for character in first_line if character in ",;\t"), ",")
    lines = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows = (row for row in lines if any(row))
    width, id_column, answer_column = 2, 0, 1
    try:
        for number, row in enumerate(rows):
            limits.refuse_past(limits.QUESTIONS, number, "the file", "rows")
            if number == 0 and (columns := _named_columns(row)):
                width, (id_column, answer_column) = len(row), columns
            elif len(row) == width:
                yield row[id_column].strip(), _from_cell(row[answer_column])
            else:
                raise UserError(
                    f"line {lines.line_num:,} has {len(row)} columns, not {width}. A CSV file "
                    "needs an `id` and an `answer`, and quotes around an answer that holds "
                    f"{separator!r}"
                )
    except csv.Error as error:
        raise UserError(f"line {lines.line_num:,} is not valid CSV ({error})") from None


def _named_columns(header: list[str]) -> tuple[int, int] | None:
    names = [name.strip().lower().replace(" ", "_") for name in header]
    id_key, answer_key = _key_in(names, _ID_KEYS), _key_in(names, _ANSWER_KEYS)
    return (names.index(id_key), names.index(answer_key)) if id_key and answer_key else None


def _from_cell(cell: str) -> str | list[str] | None:
    """Several spans are a list, written as JSON or as pandas writes one."""
    if not (cell.startswith(('["', "['")) and len(cell) <= limits.PASSAGE_CHARACTERS):
        return cell or None
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _spans(answer: Any, name: str) -> list[str]:
    if isinstance(answer, dict):  # AllenNLP's NAQANet gives the answer with how it was reached
        answer = answer.get("value", answer.get("count"))
    spans = answer if isinstance(answer, list) else [answer]
    if not all(isinstance(span, str) for span in spans):
        raise UserError(f"{name} should be a string, a number or a list of them")
    limits.refuse_past(limits.ANSWER_SPANS, len(spans), name, "spans")
    return spans
