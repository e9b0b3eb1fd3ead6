"""`report --docs`: rewrites the tables that the README and the docs quote. See docs/report.md."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import PositiveInt, model_validator

from pipeline.analysis.pair import compare_pair
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render.table_text import markdown_grid, markdown_notes
from pipeline.analysis.tables.overview import overview_table, pairs_table
from pipeline.analysis.tables.table import Table
from pipeline.core.errors import UserError, unknown, warn
from pipeline.core.schema import Settings, validate
from pipeline.core.storage import write_atomically
from pipeline.core.yaml_text import parse_yaml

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
    pairs: list[tuple[str, str]] = []
    columns: list[str] = []
    rows: PositiveInt | None = None
    notes: bool = False

    @model_validator(mode="after")
    def _asks_for_one_table(self) -> "_Request":
        if sum(map(bool, [self.table, self.overview, self.pairs])) != 1:
            raise ValueError("needs one of `table`, `overview` and `pairs`")
        return self


@dataclass(frozen=True)
class QuotedTables:
    """A profile's tables, for the Markdown pages that quote them."""

    analysis: ProfileAnalysis
    tables: Mapping[str, Table]  # by their files' names

    def _whole_table(self, request: _Request) -> Table:
        if request.table:
            if request.table not in self.tables:
                raise unknown("table", request.table, self.tables)
            return self.tables[request.table]
        if request.pairs:
            results = (map(self.analysis.published.require, pair) for pair in request.pairs)
            return pairs_table([compare_pair(self.analysis, a, b) for a, b in results])
        for study in request.overview:
            if study not in self.analysis.studies:
                raise unknown("study", study, self.analysis.studies)
        return overview_table(list(map(self.analysis.report, request.overview)))

    def _table(self, request: _Request) -> Table:
        table = self._whole_table(request)
        if not table.rows:
            raise UserError("none of its models has been run")
        for column in request.columns:
            if column not in table.columns:
                raise unknown("column", column, table.columns)
        table = replace(table, rows=table.rows[: request.rows])
        return table.only(*request.columns) if request.columns else table

    def _filled(self, block: re.Match[str]) -> str:
        try:
            stated = parse_yaml(block["request"], "the mark")
        except UserError:
            raise UserError(
                "the mark should hold YAML, as in {profile: small, table: table1}"
            ) from None
        request = validate(_Request, stated)
        if request.profile != self.analysis.project.profile:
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
