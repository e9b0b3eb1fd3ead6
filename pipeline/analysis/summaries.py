"""What MLflow shows of each study, as plain values. Nothing is drawn or written for them."""

from collections.abc import Collection
from pathlib import PurePosixPath
from typing import TypedDict

from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.results import PublishedResults
from pipeline.analysis.stats.verdicts import NO_VERDICT, why_no_verdict
from pipeline.analysis.studies import StudyReport
from pipeline.config.project import Project
from pipeline.core.errors import UserError, warn

# In the report's folder: the list of the files that it last wrote, and its page.
INDEX, PAGE = ".generated", "report.html"


class StudySummary(TypedDict):
    title: str
    files: list[str]  # from the report's folder, as it last wrote them
    tables: str  # its differences and its scores, in Markdown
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
    except UserError as error:
        warn(f"MLflow shows no differences from a baseline, since {error}")
        differences = {}
    summaries = {}
    for name, study in studies.items():
        files = [file for file in written if _owner(file, studies) == name]
        main = [file for file in (f"analysis/{name}-differences.md", f"{name}.md") if file in files]
        summaries[name] = StudySummary(
            title=study.title,
            files=[*files, PAGE] if files and PAGE in written else files,
            tables="\n\n".join((folder / file).read_text("utf-8-sig").strip() for file in main),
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
