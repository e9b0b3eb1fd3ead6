"""Takes the hashes of a user's own data, encoders and helpers, so that DVC sees their edits."""

from pipeline.orchestration.watching import take_hashes
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    take_hashes(stage.today, stage.catalogue)


if __name__ == "__main__":
    launch(main)
