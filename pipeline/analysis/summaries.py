"""What MLflow shows of each study, as plain values. Nothing is drawn or written for them."""

import re
import textwrap
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import TypedDict

from pipeline.analysis.findings import how_far
from pipeline.analysis.notes import some
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.render.table_text import markdown_grid, markdown_notes
from pipeline.analysis.results import PublishedResults
from pipeline.analysis.stats.verdicts import NO_VERDICT, why_no_verdict, with_marks
from pipeline.analysis.studies import StudyReport, by_size
from pipeline.analysis.tables.contrasts import intervals_name
from pipeline.analysis.tables.table import Cell, Table, signed
from pipeline.config.project import Project
from pipeline.core.errors import UserError, warn

# In the report's folder: the list of the files that it last wrote, and its page.
INDEX, PAGE = ".generated", "report.html"
_MOST_ROWS, _LONGEST_WORDS = 10, 400  # a finding shares MLflow's description with the user's notes


class StudySummary(TypedDict):
    title: str
    files: list[str]  # from the report's folder, as it last wrote them
    page: str | None  # the one of them that is the report's page
    finding: str  # in Markdown
    f1_differences: dict[str, str]  # from the baseline, by model


def study_summaries(project: Project, published: PublishedResults) -> dict[str, StudySummary]:
    """By the study's name. A damaged record costs the differences, and nothing else."""
    folder, studies = project.layout.reports, project.reported_studies()
    index = folder / INDEX
    listed = index.read_text("utf-8").splitlines() if index.exists() else []
    written = [file for file in listed if (folder / file).is_file()]
    try:
        analysis = ProfileAnalysis(project, published)
        differences = {name: _f1_differences(analysis.report(name)) for name in studies}
        findings = {name: _finding(analysis.report(name)) for name in studies}
    except UserError as error:
        warn(f"MLflow shows no differences from a baseline, since {error}")
        differences, findings = {}, {}
    summaries = {}
    for name, study in studies.items():
        files = [file for file in written if _owner(file, studies) == name]
        page = PAGE if files and PAGE in written else None
        summaries[name] = StudySummary(
            title=study.title,
            files=[*files, page] if page else files,
            page=page,
            finding=findings.get(name, "It has no finding, since a record is damaged."),
            f1_differences=differences.get(name, {}),
        )
    return summaries


def _owner(file: str, studies: Collection[str]) -> str | None:
    """Of the studies `size` and `size-2`, the file `figures/size-2-errors.svg` is the second's."""
    path = PurePosixPath(file)
    if not path.parent.name:
        return None if file == PAGE else path.stem
    return max(
        (name for name in studies if path.stem.startswith(f"{name}-")), key=len, default=None
    )


def _finding(report: StudyReport) -> str:
    """What is established, what the study is, and a table of its own questions, largest first.

    MLflow shows only the first few lines until it is asked for more.
    """
    study, questions = report.study, sorted(report.questions, key=by_size)
    rows: list[list[Cell]] = []
    established = []
    for contrast in questions:
        verdict = report.verdicts[contrast]
        words = verdict.words.partition(":")[0] if verdict.ruling else verdict.words
        rows.append([contrast.name, verdict.estimate.interval, with_marks(words, verdict.marks)])
        if verdict.sign:
            figure = f"{signed(float(verdict.estimate.delta))} F1"
            established.append(with_marks(contrast.name, [figure, *verdict.marks]))
    sentences = [f"Established: {some(established, most=4) or 'nothing so far'}."]
    sentences += how_far(report)
    if stale := sum(bool(result.stale_in) for result in report.present):
        sentences.append(f"Stale: {stale} of {len(report.present)} models.")
    if study.description:
        sentences.append(textwrap.shorten(study.description, _LONGEST_WORDS))
    if len(rows) > _MOST_ROWS:
        sentences.append(f"The table has the {_MOST_ROWS} largest of {len(rows)} differences.")
    against = f"Against {report.label(study.baseline)}"
    what = {"grid": "Effect", "steps": "Step"}.get(study.kind, against)
    columns = [what, f"F1, with {intervals_name(report)}", "Verdict"]
    table = Table(study.title, columns, rows[:_MOST_ROWS], sentences)
    grid = re.sub(r"([ -])\1{3,}", r"\1\1\1", markdown_grid(table))  # without its padding
    return f"{markdown_notes(table)}\n\n{grid}".strip()


def _f1_differences(report: StudyReport) -> dict[str, str]:
    """As in the study's table of differences."""
    differences = {report.study.baseline: "baseline"}
    for model, contrast in report.differences.items():
        if f1 := contrast.estimate:
            differences[model] = "{:+z.2f} [{:+z.2f}, {:+z.2f}]".format(*f1.interval)
            # Such an interval leaves out noise, and must not look like the others.
            if why_no_verdict(f1):
                differences[model] += f", {NO_VERDICT}"
    return differences
