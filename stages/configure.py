"""Fixes all that a model's training depends on: its parameters, its inputs and its code."""

from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.stage_files import StageFiles
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    name = stage.item
    if not (stage.under_run or stage.by_hand or name in stage.params.models):
        StageFiles(stage.project).check(stage.project.catalogue.model(name).stage_file)
    RunConfig.make(stage.layout, name, stage.resolved(name)).save(stage.layout.config(name))


if __name__ == "__main__":
    launch(main)
