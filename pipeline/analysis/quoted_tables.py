"""Keeps the tables that the README and the docs quote up to date. See docs/report.md."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import model_validator
from ruamel.yaml import YAML, YAMLError

from pipeline.analysis.render.table_text import markdown_grid, markdown_notes
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.overview import overview_table
from pipeline.analysis.tables.table import Table
from pipeline.core.errors import UserError, unknown, warn
from pipeline.core.schema import Settings, validate
from pipeline.core.storage import write_atomically

_END = "<!-- end of report -->"
# Between the marks there may be only what `report` writes, so that a lost end mark costs no prose.
# A mark in a fenced example is matched as part of the fence, and left alone.
_BLOCK = re.compile(
    rf"""
    ^(?P<fence>`{{3,}}|~{{3,}}) (?s:.*?) ^(?P=fence)
    | (?: ^ | (?<=\A\ufeff) ) (?P<mark> <!--\ report\ (?P<request>\{{.*) --> )
      [ \t]* (?P<newline>\r?\n)
      (?: (?: (?: \|.* | -\ .* | [ \t\r]* ) \n )* (?P<end>{re.escape(_END)}) )?
    """,
    re.MULTILINE | re.VERBOSE,
)


class _Request(Settings):
    """What a mark asks for."""

    profile: str
    table: str | None = None
    overview: list[str] = []
    columns: list[str] = []
    notes: bool = False

    @model_validator(mode="after")
    def _asks_for_one_table(self) -> "_Request":
        if bool(self.table) == bool(self.overview):
            raise ValueError("needs either `table` or `overview`")
        return self


class QuotedTables:
    """A profile's tables, by their files' names, for the Markdown pages that quote them."""

    def __init__(
        self, profile: str, tables: Mapping[str, Table], reports: Mapping[str, StudyReport]
    ) -> None:
        self._profile, self._tables, self._reports = profile, tables, reports

    def _table(self, request: _Request) -> Table:
        for study in request.overview:
            if study not in self._reports:
                raise unknown("study", study, self._reports)
        if request.table is None:
            table = overview_table([self._reports[study] for study in request.overview])
        elif request.table in self._tables:
            table = self._tables[request.table]
        else:
            raise unknown("table", request.table, self._tables)
        if not table.rows:
            raise UserError("none of its models has been run")
        for column in request.columns:
            if column not in table.columns:
                raise unknown("column", column, table.columns)
        return table.only(*request.columns) if request.columns else table

    def _filled(self, block: re.Match[str]) -> str:
        try:
            stated = YAML(typ="safe").load(block["request"])
        except YAMLError:
            raise UserError(
                "the mark should hold YAML, as in {profile: small, table: table1}"
            ) from None
        request = validate(_Request, stated)
        if request.profile != self._profile:
            return block[0]
        if not block["end"]:
            raise UserError(f"the mark should be followed by its table and then by {_END}")
        table = self._table(request)
        notes = markdown_notes(table) if request.notes else ""
        parts = filter(None, [block["mark"], markdown_grid(table), notes, _END])
        return "\n\n".join(parts).replace("\n", block["newline"])

    def refresh(self, page: Path) -> None:
        """A mistake in a mark is only a warning, since the report itself is whole."""
        text = page.read_bytes().decode(errors="surrogateescape")

        def replacement(block: re.Match[str]) -> str:
            try:
                return block[0] if block["fence"] else self._filled(block)
            except UserError as error:
                line = text.count("\n", 0, block.start()) + 1
                warn(f"{page}, line {line}: {error} (the table is left as it was)")
                return block[0]

        if (current := _BLOCK.sub(replacement, text)) != text:
            write_atomically(page.resolve(), current.encode(errors="surrogateescape"))

    def refresh_pages(self) -> None:
        for page in sorted([*Path().glob("*.md"), *Path("docs").rglob("*.md")]):
            if page.is_file():
                self.refresh(page)
