"""Reads a file of ids: one a line, a JSON list, or a table with a column of them."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pipeline.core.errors import UserError
from pipeline.data import files
from pipeline.data.question_ids import ID_NAMES
from pipeline.data.tables import find_name, read_table

Ids = tuple[str, str]  # a question's passage id and query id

_PASSAGE_NAMES = ("passage_id", "section_id")  # in order of preference


class _Listing(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def column(self, names: tuple[str, ...]) -> list[str] | None:
        if (name := find_name(self.header, names)) is None:
            return None
        place = self.header.index(name)
        return ["".join(row[place : place + 1]) for row in self.rows]

    def cells(self) -> list[str]:
        return [cell for row in self.rows for cell in row]


class Picked(NamedTuple):
    questions: set[Ids]
    unmatched: list[str]  # the listed ids that are no question's and no passage's


def read_passage_ids(path: Path) -> set[str]:
    with files.blaming(path):
        listing = _read(path)
    return set(listing.column((*_PASSAGE_NAMES, "id")) or listing.cells()) - {""}


def pick_questions(path: Path, questions: Collection[Ids]) -> Picked:
    """Those that the file lists, by their own id or their passage's."""
    of_query, of_passage = defaultdict(set), defaultdict(set)
    for ids in questions:
        of_passage[ids[0]].add(ids)
        of_query[ids[1]].add(ids)
    picked, unmatched = set[Ids](), set[str]()
    with files.blaming(path):
        for passage, own in _listed(_read(path), set(questions)):
            found = of_query[own] if own else of_passage[passage]
            if own and len(found) > 1:
                if not passage:
                    raise UserError(
                        f"{len(found):,} passages have a question with the id {own!r}. Say which "
                        "is meant, in a table with the columns passage_id and query_id."
                    )
                found = found & {(passage, own)}
            elif not (found or passage):
                found = of_passage[own]
            picked |= found
            unmatched |= set() if found else {own or passage}
    return Picked(picked, sorted(unmatched - {""}))


def _listed(listing: _Listing, questions: set[Ids]) -> list[Ids]:
    """Each entry's passage id and its own id, of which one may be empty."""
    passages, own = listing.column(_PASSAGE_NAMES), listing.column(ID_NAMES)
    if own is not None:
        pairs = zip(passages or [""] * len(own), own, strict=True)
        return [pair for pair in pairs if pair[1]]
    if passages is None:
        listed = [("", cell) for cell in listing.cells()]
        is_unclear = sum(len(set(row) - {""}) > 1 for row in listing.rows) > 1
    else:
        listed = [(passage, "") for passage in passages]
        # A row that also has a question's id means that question, and not its whole passage.
        rows = zip(passages, listing.rows, strict=True)
        is_unclear = any((p, cell) in questions for p, row in rows for cell in set(row) - {p})
    if is_unclear:
        raise UserError("has several columns; head the one with the questions' ids `query_id`")
    return listed


def _read(path: Path) -> _Listing:
    if files.is_collection(path):
        raise UserError("should be one file of ids")
    text = files.decode(files.read_part(path, "dev"))
    if text.lstrip().startswith(("[", "{")):
        listed, *more = files.parse_json(text)
        if more or not isinstance(listed, list) or not all(isinstance(own, str) for own in listed):
            raise UserError("should be a list of ids, or have one on each line")
        return _Listing([], [[own] for own in listed])
    header, rows = read_table(text, lambda row: bool(find_name(row, ID_NAMES + _PASSAGE_NAMES)))
    # A record's scores.csv has an apostrophe before what a spreadsheet would take for a formula.
    cells = [[re.sub(r"^'(?=[=+@-])", "", cell.strip()) for cell in row] for row in rows.values()]
    return _Listing(header, cells)
