"""Publishes the run records, and writes the tables, figures and report page from them."""

from pipeline.analysis.report import write_report
from pipeline.config.project import Project
from pipeline.records import Record, publish
from pipeline.tracking.sync import sync_records
from stages._stage import Stage, launch


def main(stage: Stage, further: bool = False) -> None:
    project = Project.of(stage.params)
    runs = project.runs(project.further.models if further else project.models)
    for run in runs:
        publish(stage.layout.record(run, further), stage.layout.published(run))
    write_report(project)
    print(f"Tables, figures and report.html are in {stage.layout.reports}")
    sync_records([Record.load(stage.layout.published(run)) for run in runs])


if __name__ == "__main__":
    launch(main)
