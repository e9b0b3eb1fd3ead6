"""Reads a system's answers to some questions, from JSON, JSON Lines or a table."""

import json
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.core.errors import UserError, warn
from pipeline.data import answer_fields, files, limits
from pipeline.data.literals import from_text
from pipeline.data.question_ids import ID_NAMES
from pipeline.data.questions import Question
from pipeline.data.tables import find_name, is_named, read_table
from pipeline.scoring import score_answer

_Entry = tuple[str, Any]  # an id, and its answer or the rest of its row
_EMPTY_CELLS = ("", "nan", "NaN", "<NA>")
# Gold answers that were written out as plain text still match about this well.
_GOLD_F1 = 0.8
_DEPTH = 20


class Predictions(NamedTuple):
    answers: dict[str, list[str]]  # each query id's spans; a null answer counts as missing
    column: str | None  # the field that held them, if the file has fields
    left_out: list[str]  # its other fields


def describe_fields(column: str | None, left_out: list[str]) -> list[str]:
    """The line, if any, that tells a user what was read of the file."""
    others = f" Left out: {', '.join(left_out)}." if left_out else ""
    return [f"The predictions are those under `{column}`.{others}"] if column else []


class _JsonObject(dict):
    """Keeps every pair, since a file may repeat an id."""

    def __init__(self, pairs: list[_Entry]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def read_predictions(
    path: Path, questions: Sequence[Question], column: str | None = None
) -> Predictions:
    """The `questions` must have passed `check_ids`. They tell gold answers from predicted ones."""
    by_id = {question.query_id: question for question in questions}
    with files.blaming(path):
        entries = _entries(files.decode(files.read_part(path, "dev")), by_id, column)
        ids = [query_id for query_id, _ in entries]
        match_gold = partial(_match_gold, [by_id.get(query_id) for query_id in ids])
        chosen = answer_fields.choose([_read(own) for _, own in entries], column, match_gold)
        answers: dict[str, list[str]] = {}
        contested = []
        for query_id, answer in zip(ids, chosen.answers, strict=True):
            if (spans := _spans(answer, f"the answer to {query_id!r}")) is not None:
                if answers.get(query_id, spans) != spans:
                    contested.append(query_id)
                answers[query_id] = spans
        if any(map(answer_fields.is_ranking, chosen.left_out)):
            asked = Counter(question.query_id for question in questions)
            if ranked := [query_id for query_id in contested if asked[query_id] == 1]:
                raise UserError(f"has several ranked rows for {ranked[0]!r}; keep only the best")
    # DROP's own dev set repeats an id, so this is no reason to refuse a file.
    if contested:
        warn(
            f"{path}: {len(contested):,} answers replace an earlier one with the same id, "
            f"such as {contested[0]!r}"
        )
    return Predictions(answers, chosen.column, chosen.left_out)


def check_replaceable(path: Path) -> None:
    """Refuses a path that holds anything but predictions as `predict` writes them, or nothing."""
    if not path.exists():
        return
    if path.is_file() and path.stat().st_size <= limits.FILE_BYTES:
        with suppress(ValueError, RecursionError):
            held = json.loads(path.read_bytes().strip() or "{}")
            if isinstance(held, dict) and all(map(_is_text_or_texts, held.values())):
                return
    raise UserError(f"--out {path} exists and is not a JSON file of predictions; name a new file")


def _is_text_or_texts(value: Any) -> bool:
    return all(isinstance(own, str) for own in (value if isinstance(value, list) else [value]))


def _entries(text: str, known: Container[str], column: str | None) -> list[_Entry]:
    if text.lstrip()[:1] not in ("{", "[", "<", ""):
        return list(_from_table(text, known, column))
    values = files.parse_json(text, make_object=_JsonObject)
    if len(values) == 1 and isinstance(values[0], _JsonObject):
        return _from_object(values[0], known)
    return _from_rows(values[0] if len(values) == 1 else values)


def _from_object(whole: _JsonObject, known: Container[str]) -> list[_Entry]:
    """An object of id to answer, or else one row, or a table as pandas or a wrapper holds it."""
    if all(map(_is_row_of_a_question, whole.values())):
        return _from_rows(list(whole.values()))
    if any(key in known for key in whole):
        return whole.pairs
    if (id_name := find_name(whole, ID_NAMES)) and len(whole) > 1:
        is_row = not isinstance(whole[id_name], list | dict)
        return _from_rows([whole] if is_row else list(_transposed(whole).values()))
    by_id = {k: v for k, v in whole.items() if isinstance(v, dict) and any(q in known for q in v)}
    if by_id:
        return list(_transposed(by_id).items())
    match whole:
        case {"columns": list(names), "data": list(rows)} if all(type(r) is list for r in rows):
            return _from_rows([dict(zip(map(str, names), row, strict=False)) for row in rows])
    match [own for own in whole.values() if isinstance(own, list) and own and _id_name(own[0])]:
        case [rows]:
            return _from_rows(rows)
    return whole.pairs


def _id_name(row: Any) -> str | None:
    return find_name(row, ID_NAMES) if isinstance(row, dict) else None


def _is_row_of_a_question(value: Any) -> bool:
    """A plain `id` inside an answer may be anything's."""
    return (_id_name(value) or "id").lower() != "id"


def _transposed(columns: dict[str, Any]) -> dict[Any, dict[str, Any]]:
    rows: dict[Any, dict[str, Any]] = {}
    for name, cells in columns.items():
        if isinstance(cells, list | dict):
            for key, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
                rows.setdefault(key, {})[name] = cell
    return rows


def _from_rows(rows: list[Any]) -> list[_Entry]:
    entries = []
    for number, row in enumerate(rows, start=1):
        id_name = _id_name(row)
        if not id_name or not isinstance(row[id_name], str):
            raise UserError(f"row {number:,} has no id under any of: {', '.join(ID_NAMES)}")
        entries.append((row[id_name], {k: v for k, v in row.items() if k != id_name}))
    return entries


def _from_table(text: str, known: Container[str], column: str | None) -> Iterator[_Entry]:
    """Two columns, or any number under a header that names the id."""

    def is_header(names: list[str]) -> bool:
        """An answer may be "ID" too, so of two names the other must be an answer's."""
        if len(names) == 2 and not find_name(names[:1], ID_NAMES):
            return bool(find_name(names, ID_NAMES)) and answer_fields.is_answer(names[0])
        return len(names) > 1 and bool(find_name(names, ID_NAMES))

    header, rows = read_table(text, is_header)
    if not header and rows:  # of two columns the first is the id, whatever a header calls it
        line, first = next(iter(rows.items()))
        is_gold = answer_fields.is_gold(first[-1])
        is_name = is_gold or (column and is_named(first[-1], column))
        if len(first) == 2 and is_name and first[0].strip() not in known:
            header = ["id", rows.pop(line)[1]]
    # Only the first column may lack a name and mean nothing, as pandas' index does.
    for place in range(1, len(header)):
        if not header[place] and any(any(row[place : place + 1]) for row in rows.values()):
            header[place] = f"column {place + 1}"
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UserError(f"has several columns named {twice[0]!r}")
    id_name, width = find_name(header, ID_NAMES), len(header) or 2
    for line, row in rows.items():
        if len(row) != width:
            raise UserError(
                f"line {line:,} has {len(row)} columns, not {width}. A CSV file needs an `id` and "
                "an `answer`, and quotes around an answer that holds the separator"
            )
        cells = [None if cell in _EMPTY_CELLS else cell for cell in row]
        if id_name:
            fields = {k: cell for k, cell in zip(header, cells, strict=True) if k != id_name}
            yield row[header.index(id_name)].strip(), fields
        else:
            yield row[0].strip(), cells[1]


def _read(value: Any, depth: int = 0) -> Any:
    """With each list that was written as text a list again, and DROP's form of answer as spans."""
    limits.refuse_past(_DEPTH, depth, "an answer", "levels of nesting")
    if isinstance(value, str):
        value = from_text(value)
    if not isinstance(value, dict):
        return value
    if value.keys() & {"number", "date"} and value.keys() <= {"number", "spans", "date"}:
        return _in_drops_form(value)
    return {name: _read(own, depth + 1) for name, own in value.items()}


def _in_drops_form(answer: dict[str, Any]) -> Any:
    """The official scorer's order of preference."""
    date = answer.get("date")
    if isinstance(date, dict):
        date = " ".join(str(date[part]) for part in ("day", "month", "year") if date.get(part))
    return answer.get("number") or answer.get("spans") or date or None


def _match_gold(questions: list[Question | None], answers: answer_fields.Answers) -> bool:
    scores = [
        score_answer([own] if isinstance(own, str) else own, question.answers)[1]
        for question, own in zip(questions, answers, strict=True)
        if question and _is_text_or_texts(own)
    ]
    return bool(scores) and sum(scores) >= _GOLD_F1 * len(scores)


def _spans(answer: Any, name: str) -> list[str] | None:
    given = answer if isinstance(answer, list) else [answer]
    spans = [span for span in given if span is not None]
    if not _is_text_or_texts(spans):
        raise UserError(f"{name} should be a string, a number or a list of them")
    limits.refuse_past(limits.ANSWER_SPANS, len(spans), name, "spans")
    return spans if spans or not given else None
