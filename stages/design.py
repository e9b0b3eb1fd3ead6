"""Stops a study's generated dvc.yaml from running once the study has changed."""

from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.storage import write_json
from pipeline.orchestration.study_files import check_study_file
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    project = Project.of(load_params(), stage.layout.profile)
    check_study_file(project, stage.item)
    project.choose(study=stage.item)  # refuses an entry that changes nothing
    # Always the same, so that the stages which wait for this one are not run again by it.
    write_json(stage.layout.data("designs", f"{stage.item}.json"), {"study": stage.item})


if __name__ == "__main__":
    launch(main)
