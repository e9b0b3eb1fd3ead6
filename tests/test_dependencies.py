"""What each stage and layer imports."""

import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pipeline.identity.imports import import_closure
from pipeline.identity.run_config import training_code
from tests.support import ROOT, recipe

ROOT_STAGES, FURTHER_STAGES = (
    YAML(typ="safe").load(ROOT / name)["stages"] for name in ("dvc.yaml", "studies/dvc.yaml")
)
STAGES = FURTHER_STAGES | ROOT_STAGES


def listed_code(name):
    stage = STAGES[name].get("do", STAGES[name])
    assert stage["cmd"] == f"python -m stages.{name}"  # and so holds no name of a user's
    return [Path(dep) for dep in stage["deps"] if not dep.startswith("data/")]


def uncovered(files, listed):
    return [str(file) for file in files if not any(file.is_relative_to(dep) for dep in listed)]


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_lists_what_it_imports_and_no_more(name):
    needed = import_closure([f"stages.{name}"], ROOT)
    if name == "configure":  # it hashes the training code
        needed += training_code(recipe().network) + training_code(recipe("best").network)
    assert uncovered(needed, listed_code(name)) == []
    unused = [dep for dep in listed_code(name) if not any(f.is_relative_to(dep) for f in needed)]
    assert unused == []


@pytest.mark.parametrize("name", sorted(FURTHER_STAGES.keys() & ROOT_STAGES.keys()))
def test_a_further_stage_reads_what_its_twin_reads(name):
    further, twin = (stages[name].get("do", stages[name]) for stages in (FURTHER_STAGES, STAGES))
    assert (further["cmd"], further["deps"]) == (twin["cmd"], twin["deps"])
    assert name == "embed" or set(further.get("params", ())) >= set(twin.get("params", ()))
    assert not any("/records/" in out for out in further["outs"])


def test_training_depends_on_no_report_tracking_or_unused_head():
    files = {path.as_posix() for path in [*training_code(recipe().network), *listed_code("train")]}
    assert {"pipeline/heads/_span.py", "pipeline/model/encoder.py"} <= files
    unwanted = ("analysis", "bilstm", "finetuned", "hints", "sync", "reader", "extractors", "cli")
    assert [file for file in files if any(word in file for word in unwanted)] == []


def test_imports_inside_functions_and_relative_ones_count(tmp_path):
    (tmp_path / "a").mkdir()
    for name, text in {"__init__": "", "b": "def f():\n from . import c", "c": "", "d": ""}.items():
        (tmp_path / "a" / f"{name}.py").write_text(text)
    assert [path.stem for path in import_closure(["a.b"], tmp_path)] == ["__init__", "b", "c"]


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("pipeline.analysis.report, pipeline.analysis.render.examples_page", "torch"),
        ("pipeline.training.job", "dvc mlflow"),
    ],
)
def test_layers_keep_apart(modules, absent):
    program = f"import sys, {modules}; print(*sys.modules.keys() & {absent.split()})"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).strip() == b""
