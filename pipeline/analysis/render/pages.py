"""Fills the HTML templates, escaping everything."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.analysis.render.page_tables import breakable, for_a_page, for_a_sheet, header
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.tables.table import NAME, Established, Score, show, signed


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        show=show, signed=signed, base64=lambda content: base64.b64encode(content).decode()
    )
    environment.filters.update(
        breakable=breakable, header=header, for_a_page=for_a_page, for_a_sheet=for_a_sheet
    )
    environment.globals.update(NAME=NAME)
    environment.tests.update(
        interval=lambda cell: isinstance(cell, Interval),
        established=lambda cell: isinstance(cell, Established),
        score=lambda cell: isinstance(cell, Score),
    )
    return environment.get_template(template).render(values) + "\n"
