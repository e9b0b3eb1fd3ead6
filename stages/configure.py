"""Fixes all that a model's training depends on: its parameters, its inputs and its code."""

from pipeline.config.further_sets import refuse_trained_sets
from pipeline.data.questions import Corpus
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.stage_files import StageFiles
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    name = stage.item
    if not (stage.under_run or stage.by_hand or name in stage.params.models):
        StageFiles(stage.project).check(stage.project.catalogue.model(name).stage_file)
    # Here, because `evaluate` would refuse them only once the training is paid for.
    refuse_trained_sets(stage.params.active, Corpus.load(stage.layout.data("corpus", "train")))
    RunConfig.make(stage.layout, name, stage.resolved(name)).save(stage.layout.config(name))


if __name__ == "__main__":
    launch(main)
