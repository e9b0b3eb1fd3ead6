"""Gives each model and stage a file of what it is made from, so that an edit reaches only those."""

from pipeline.config.ineffective import ineffective_settings
from pipeline.core.errors import warn
from pipeline.core.storage import write_atomically
from pipeline.identity.model_store import store_model
from pipeline.identity.resolved_files import resolved_files
from pipeline.orchestration.watching import update_watch_file
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    # Such as those from `dvc pull`, before DVC deletes one to run its stage.
    for folder in stage.layout.data("models").glob("[!.]*"):
        store_model(folder)
    for path, text in resolved_files(stage.today, stage.catalogue).items():
        write_atomically(path, text)
    if not stage.under_run:
        update_watch_file(stage.today, stage.catalogue)
        for warning in ineffective_settings(stage.catalogue):
            warn(warning)


if __name__ == "__main__":
    launch(main)
