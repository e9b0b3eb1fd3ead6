"""Publishes a stage file's records, and writes the tables, figures and report page."""

from pipeline.config.catalogue import FURTHER, ROOT, StageFile
from pipeline.orchestration.curves import write_curves
from pipeline.orchestration.reporting import update_report
from pipeline.orchestration.stage_files import StageFiles
from pipeline.records import publish
from pipeline.records.published import PublishedFolders
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    project, layout, files = stage.project, stage.layout, StageFiles(stage.project)
    file = FURTHER if stage.name == FURTHER.report else ROOT
    file = StageFile.of_study(stage.given_item) if stage.given_item else file
    if not stage.under_run:
        files.check(file)
    runs = files.runs_reported_by(file)
    PublishedFolders(project).rename()
    for run in runs:
        publish(layout.record(run.name), layout.published(run.name))
    write_curves(layout, file, runs)
    text = update_report(project, runs, stage.given_item or None)
    if not stage.under_run:
        print(text)


if __name__ == "__main__":
    launch(main)
