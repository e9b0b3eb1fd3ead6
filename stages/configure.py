"""Fixes all that a model's training depends on: its parameters, its inputs and its code."""

from pipeline.identity.code import Code
from pipeline.identity.run_config import RunConfig
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    model = stage.item
    config = RunConfig.make(stage.layout, model, stage.resolved(model).require(), Code())
    config.save(stage.layout.config(model))


if __name__ == "__main__":
    launch(main)
