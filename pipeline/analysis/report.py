"""Writes a profile's tables, figures and report page from its published records alone."""

from pathlib import Path

from pipeline.analysis import findings
from pipeline.analysis.next_steps import next_steps
from pipeline.analysis.notes import notices
from pipeline.analysis.outputs import (
    Drawer,
    figure_cache,
    profile_figures,
    profile_tables,
    study_output,
)
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.quoted_tables import QuotedTables
from pipeline.analysis.render import table_text
from pipeline.analysis.render.latex import latex
from pipeline.analysis.render.pages import render
from pipeline.analysis.summaries import INDEX, PAGE
from pipeline.analysis.tables.claims import claims_in_short
from pipeline.analysis.tables.table import Table
from pipeline.analysis.terminal import results_text
from pipeline.config.project import Project
from pipeline.core.storage import write_atomically

_BIBLIOGRAPHY = Path(__file__).parent / "render" / "templates" / "references.bib"


def write_report(project: Project, docs: bool = False) -> str:
    """Writes every file, and with `docs` also fills the tables that Markdown pages quote.
    Returns the text for a terminal."""
    analysis = ProfileAnalysis(project)
    tables = write_files(analysis, figure_cache())
    if docs:
        QuotedTables(analysis, tables).refresh_pages()
    studies = [report.study.name for report in analysis.reports_with_own_runs]
    models = list(project.catalogue.models)
    return f"{results_text(analysis, studies)}\n{next_steps(project, studies, models)}"


def write_files(analysis: ProfileAnalysis, cache: Drawer | None = None) -> dict[str, Table]:
    """Writes only in the profile's folder of reports. Returns the tables, by their files' names."""
    project = analysis.project
    reports = analysis.reports_with_own_runs
    outputs = {own.study.name: study_output(own, analysis.reports, cache) for own in reports}
    overall, overall_figures = profile_tables(analysis), profile_figures(analysis, cache)

    tables = {f"analysis/{name}": table for name, table in overall.items()}
    figures = dict(overall_figures)
    for name, output in outputs.items():
        for kind, table in output.tables.items():
            tables[name if kind == "scores" else f"analysis/{name}-{kind}"] = table
        figures |= {f"{name}-{kind}": forms for kind, forms in output.figures.items()}
    files: dict[str, bytes | str] = {"references.bib": _BIBLIOGRAPHY.read_bytes()}
    for name, forms in figures.items():
        files |= {f"figures/{name}.{form}": content for form, content in forms.items()}
    for stem, table in tables.items():
        files[f"{stem}.md"] = table_text.markdown(table)
        files[f"{stem}.tex"] = latex(table, Path(stem).name)
        files[f"{stem}.csv"] = table_text.csv(table)
    files[PAGE] = render(
        "report.html",
        title=f"cnaqanet: {project.profile}",
        notices=notices(result for report in reports for result in report.present),
        what_was_run=findings.what_was_run(reports),
        studies=outputs,
        overall=overall,
        figures=overall_figures,
        summary=findings.summary_of(reports),
        claims_in_short=claims_in_short(overall["claims"]),
    )
    _replace_files(project.layout.reports, files)
    return tables


def _replace_files(folder: Path, files: dict[str, bytes | str]) -> None:
    """Also removes what the last report wrote and this one does not: it would show old numbers."""
    index = folder / INDEX
    earlier = set(index.read_text().splitlines()) if index.exists() else set()
    outdated = earlier.difference(files)
    for path in list(folder.rglob("*")):
        if path.relative_to(folder).as_posix() in outdated:
            path.unlink()
    write_atomically(index, "\n".join(sorted(files)) + "\n")
    for name, content in files.items():
        path, data = folder / name, content.encode() if isinstance(content, str) else content
        if not path.is_file() or path.read_bytes() != data:
            write_atomically(path, data)
