"""Publishes the run records, and writes the tables, figures and report page from them."""

from collections.abc import Callable

from pipeline.config.catalogue import ROOT, Catalogue, Run
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.orchestration.reporting import update_report
from pipeline.records import publish
from stages._stage import Stage, launch


def report(stage: Stage, runs_in: Callable[[Catalogue], list[Run]]) -> None:
    project = Project.of(load_params(), stage.layout.profile)
    runs = runs_in(project.catalogue)
    for run in runs:
        publish(run.record, stage.layout.published(run.name))
    update_report(project, runs)
    if not stage.under_run:
        print(stage.layout.report_notice)


def main(stage: Stage) -> None:
    report(stage, lambda catalogue: catalogue.runs_in(ROOT))


if __name__ == "__main__":
    launch(main)
