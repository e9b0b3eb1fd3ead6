"""Keeps each study's figures from one `run` to the next: drawing is most of a report's time."""

import io
import shutil
from collections.abc import Callable
from importlib.metadata import version
from zipfile import ZipFile

from pipeline.analysis.render.model_figures import Palette
from pipeline.analysis.studies import StudyReport
from pipeline.core.layout import state
from pipeline.core.storage import digest, write_atomically
from pipeline.identity.code import Code

Figures = dict[str, dict[str, bytes]]  # by kind, and then by format: svg and pdf


class FigureStore:
    def __init__(self, profile: str) -> None:
        self._folder = state("figures", profile)
        self._drawn_by = digest([Code().of_stage("report"), version("matplotlib")])

    def _key(self, report: StudyReport, palette: Palette) -> str:
        """A hash of all that a figure is drawn from. Lenders of seed noise widen its intervals."""
        records = [
            [result.model, result.stale_in, record.metrics, record.history.to_csv()]
            for result in (*report.present, *report.lenders)
            for record in result.records
        ]
        colours = [palette.get(model) for model in report.study.models]
        return digest([self._drawn_by, repr(report.study), colours, records])

    def figures(
        self, report: StudyReport, palette: Palette, draw: Callable[[], Figures]
    ) -> Figures:
        """The stored figures if they are current, and else those that `draw` gives."""
        path = self._folder / report.study.name / f"{self._key(report, palette)}.zip"
        if not path.exists():
            shutil.rmtree(path.parent, ignore_errors=True)
            write_atomically(path, _packed(draw()))
        figures: Figures = {}
        with ZipFile(path) as archive:
            for name in archive.namelist():
                kind, _, form = name.rpartition(".")
                figures.setdefault(kind, {})[form] = archive.read(name)
        return figures


def _packed(figures: Figures) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for kind, forms in figures.items():
            for form, figure in forms.items():
                archive.writestr(f"{kind}.{form}", figure)
    return content.getvalue()
