"""Gives each model a file of its parameters, so that an edit reaches only the models it changes."""

from pipeline.config.catalogue import Catalogue
from pipeline.config.further_sets import set_hashes
from pipeline.config.ineffective import ineffective_settings
from pipeline.config.resolved_files import resolved_files
from pipeline.core.errors import warn
from pipeline.core.storage import write_atomically, write_json
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    catalogue = Catalogue(stage.params)
    for name, text in resolved_files(catalogue).items():
        write_atomically(stage.layout.data("resolved", name), text)
    sets = dict(sorted(set_hashes(stage.params.active).items()))
    write_json(stage.layout.data("evaluate_on.json"), sets)
    if not stage.under_run:
        for warning in ineffective_settings(catalogue):
            warn(warning)


if __name__ == "__main__":
    launch(main)
