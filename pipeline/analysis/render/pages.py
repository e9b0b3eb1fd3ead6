"""Fills the HTML templates, escaping everything."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.analysis.render.table import Beside, show, signed
from pipeline.analysis.stats.bootstrap import Interval


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        show=show, signed=signed, base64=lambda b: base64.b64encode(b).decode()
    )
    environment.tests.update(
        interval=lambda cell: isinstance(cell, Interval),
        beside=lambda cell: isinstance(cell, Beside),
    )
    return environment.get_template(template).render(values) + "\n"
