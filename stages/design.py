"""Stops a study's generated dvc.yaml from running once the study has changed."""

from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.storage import write_json
from pipeline.orchestration.study_files import check_study_file
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    check_study_file(Project.of(load_params(), stage.layout.profile), stage.item)
    # Always the same, so that the stages which wait for this one are not run again by it.
    write_json(stage.layout.data("designs", f"{stage.item}.json"), {"study": stage.item})


if __name__ == "__main__":
    launch(main)
