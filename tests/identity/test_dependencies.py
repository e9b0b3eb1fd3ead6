"""What each stage depends on, and which way imports run."""

import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from pipeline.config.parameters import Parameters
from pipeline.core.imports import Closures
from pipeline.identity.code import Code
from tests.support import ROOT, recipe

DEFINED = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]


@pytest.mark.parametrize("name", DEFINED)
def test_a_stage_depends_on_its_digest_and_on_no_source_file(name):
    stage = DEFINED[name].get("do", DEFINED[name])
    assert stage["cmd"] == f"python -m stages.{name}"  # and so holds no name of a user's
    if name not in ("code", "resolve"):
        # The configuration holds the digests of a model's own training code.
        assert (f"data/_code/{name}.json" in stage["deps"]) == (name != "train")
        assert all(dep.startswith("data/") or dep.endswith(".yaml") for dep in stage["deps"])
    # With one of these, its entry in dvc.lock would hold every model.
    assert all(isinstance(key, str) for key in stage.get("params", []))
    assert not {"models", "further", "further.models", "studies"} & set(stage.get("params", []))


def test_training_asks_the_parameters_for_values_alone():
    """Their class is outside the digest, so a rule that it held could change a result unseen."""
    rules = {name for name in vars(Parameters) if not name.startswith(("_", "model_"))}
    text = "".join((ROOT / path).read_text() for path in Code().of_training(recipe()))
    assert set(re.findall(r"parameters\.(\w+)", text)) & rules == {"with_values"}


def test_training_depends_on_no_report_message_tracking_or_unused_part():
    files = Code().of_training(recipe())
    needed = (
        "heads/_span.py",
        "bodies/qanet/encoder.py",
        "training/loop.py",
        "scoring/__init__.py",
    )
    assert {f"pipeline/{name}" for name in needed} <= files.keys()
    unwanted = (
        "analysis bilstm finetuned hints tracking reader extractors cli errors progress config "
        "practice"
    )
    assert [file for file in files if any(word in file for word in unwanted.split())] == []
    assert "pipeline/bodies/finetuned/hints.py" in Code().of_training(recipe("best"))
    assert "pipeline/data/practice/plays.py" in Code().of_training(recipe(training={"practice": 1}))


def test_the_report_depends_on_its_templates_and_a_record_on_its_extractor():
    assert any(path.endswith("templates/report.html") for path in Code().of_stage("report"))
    assert "pipeline/extractors/paper.py" in Code().of_preparation(recipe())


@pytest.mark.parametrize(
    ("package", "above"),
    [
        ("core", "data config identity model training records"),
        ("data", "config identity model training"),
        ("model", "config identity training"),
        ("config", "identity records analysis tracking orchestration cli"),
        ("identity", "records analysis tracking keeping orchestration cli"),
        ("records", "analysis tracking orchestration cli"),
        ("training", "records analysis tracking orchestration cli"),
        ("analysis", "tracking orchestration cli"),
        ("tracking", "orchestration cli"),
        ("orchestration", "cli"),
    ],
)
def test_imports_run_one_way(package, above):
    paths = (path.relative_to(ROOT) for path in (ROOT / "pipeline" / package).rglob("*.py"))
    needed = Closures(ROOT).of(".".join(path.with_suffix("").parts) for path in paths)
    assert [path for path in needed if path.split("/")[1] in above.split()] == []


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("pipeline.analysis.report, pipeline.analysis.render.examples_page", "torch"),
        ("pipeline.training.job", "dvc mlflow"),
        ("pipeline.orchestration.plan_text, pipeline.config.edits", "torch dvc mlflow"),
        ("pipeline.orchestration.study", "torch mlflow"),
        ("cnaqanet, cnaqanet._launch", "torch dvc mlflow pipeline"),
    ],
)
@pytest.mark.slow
def test_layers_keep_apart(modules, absent):
    program = f"import sys, {modules}; print(*sys.modules.keys() & {absent.split()})"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).strip() == b""
