"""Writes a profile's tables, figures and report page from its published records alone."""

from collections.abc import Iterable
from pathlib import Path

from pipeline.analysis.render.figures import draw
from pipeline.analysis.render.pages import render
from pipeline.analysis.render.table import Table
from pipeline.analysis.results import Result, load_result
from pipeline.analysis.stats.claims import claims_table
from pipeline.analysis.studies import StudyReport, profile_note
from pipeline.config.project import Project
from pipeline.core.storage import write_atomically


def _in_every_form(stem: str, table: Table) -> dict[str, bytes | str]:
    return {
        f"{stem}.md": table.markdown(),
        f"{stem}.tex": table.latex(),
        f"{stem}.csv": table.csv(),
    }


def _results(
    project: Project, models: Iterable[str], seeds: list[int] | None = None
) -> dict[str, Result]:
    """Of those of the models that have been run."""
    return {model: result for model in models if (result := load_result(project, model, seeds))}


def write_report(project: Project) -> str:
    """Returns the studies' F1 scores, narrow enough for a terminal."""
    claims = claims_table(_results(project, project.listed_models), project.profile)
    files = _in_every_form("analysis/claims", claims)
    pages, printed = [], []
    for name, study in project.reported_studies().items():
        report = StudyReport(study, project, _results(project, study.models, study.seeds))
        scores, gains = report.scores(), report.gains()
        tables = {
            "differences": gains,
            "effects": report.effects(),
            "types": report.by_type(),
            "errors": report.errors(),
        }
        further = {kind: table for kind, table in tables.items() if table and table.rows}
        figures = draw(report, gains)
        files |= _in_every_form(name, scores)
        for kind, table in further.items():
            files |= _in_every_form(f"analysis/{name}-{kind}", table)
        for kind, forms in figures.items():
            files |= {f"figures/{name}-{kind}.{form}": content for form, content in forms.items()}
        pages.append({"name": name, "scores": scores, "further": further, "figures": figures})
        printed.append(scores.only("Model", "Arithmetic F1", "Span F1", "Full F1").markdown())
    title, notices = f"cnaqanet: {project.profile}", profile_note(project.profile)
    files["report.html"] = render(
        "report.html", title=title, notices=notices, studies=pages, claims=claims
    )
    folder = project.layout.reports
    _replace_files(folder, files)
    return "\n".join([*printed, f"Tables, figures and report.html are in {folder}"])


def _replace_files(folder: Path, files: dict[str, bytes | str]) -> None:
    """Also removes what the last report wrote and this one does not: it would show old numbers."""
    index = folder / ".generated"
    earlier = set(index.read_text().splitlines()) if index.exists() else set()
    for path in list(folder.rglob("*")):
        if path.relative_to(folder).as_posix() in earlier.difference(files):
            path.unlink()
    write_atomically(index, "\n".join(sorted(files)) + "\n")
    for name, content in files.items():
        write_atomically(folder / name, content)
