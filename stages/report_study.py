"""The `report` stage, for a study with a generated dvc.yaml."""

from stages._stage import Stage, launch
from stages.report import report


def main(stage: Stage) -> None:
    report(stage, lambda catalogue: catalogue.runs_of_study(catalogue.study(stage.item)))


if __name__ == "__main__":
    launch(main)
