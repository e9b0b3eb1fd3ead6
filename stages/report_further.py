"""The `report` stage, for the models under `further`."""

from pipeline.config.catalogue import FURTHER
from stages._stage import Stage, launch
from stages.report import report


def main(stage: Stage) -> None:
    report(stage, lambda catalogue: catalogue.runs_in(FURTHER))


if __name__ == "__main__":
    launch(main)
