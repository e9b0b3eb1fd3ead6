"""The generated stage files hold the runs asked for, as the root's dvc.yaml defines them."""

import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pipeline.config.catalogue import FURTHER, StageFile
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.orchestration.stage_files import StageFiles
from tests.support import ROOT, params


@pytest.fixture(autouse=True)
def root_file(in_tmp):
    return Path(shutil.copy(ROOT / "dvc.yaml", in_tmp))


def ask(*models, study=None, values=None, profile=None):
    project = Project.of(values or params(), profile)
    files = StageFiles(project)
    files.ask(project.choose(models, study), study)
    files.write()
    return {
        path.as_posix(): YAML(typ="safe").load(path)["stages"]
        for path in Path("studies").rglob("dvc.yaml")
    }


def test_only_what_was_asked_for_has_stages_and_it_keeps_them():
    assert ask() == {}
    assert list(ask("best")[FURTHER.path]["train"]["foreach"]) == ["best-13"]
    written = ask("modernbert", study="needs")
    assert sorted(written) == [FURTHER.path, "studies/needs/dvc.yaml"]
    further = written[FURTHER.path]
    assert list(further) == ["embed", "configure", "train", "evaluate", "report_further"]
    assert further["configure"]["foreach"] == {
        "best": {"numbers": "extended", "encoder": "none"},
        "modernbert": {"numbers": "paper", "encoder": "modernbert"},
    }


def test_a_listed_study_has_stages_for_the_seeds_that_the_root_lacks():
    (stages,) = ask(study="table1", profile="fifth").values()
    assert {name.rpartition("-")[2] for name in stages["train"]["foreach"]} == {"14", "15"}
    records = [dep for dep in stages["report_study"]["do"]["deps"] if "/records/" in dep]
    assert len(records) == 15


def test_an_edit_of_a_definition_reaches_the_generated_stages(root_file):
    ask("best")
    root_file.write_text(root_file.read_text().replace("python -m stages.train", "nice mine"))
    with pytest.raises(UserError, match="--stages-only"):
        StageFiles(Project.of(params())).check(FURTHER)
    assert ask()[FURTHER.path]["train"]["do"]["cmd"] == "nice mine"


def test_a_removed_study_loses_its_file_and_a_users_file_is_never_touched():
    ask(study="needs")
    values = params()
    del values["studies"]["needs"]
    assert ask(values=values) == {}
    mine = Path(StageFile.of_study("needs").path)
    mine.parent.mkdir(parents=True)
    mine.write_text("stages: {}")
    with pytest.raises(UserError, match="was not generated"):
        ask(study="needs")
    assert mine.read_text() == "stages: {}"
