"""What an edit of the code or of the parameters does, before, during and after a run."""

import re
import signal
import sys

from tests.support import manuals_parts, wait_for
from tests.workspace import ran, replace, trained

RUN = ("cnaqanet", "run")
HEAD = """\
from helpers.scales import OUTSIDE
from pipeline.heads.count import Count
from pipeline.my_utils import INSIDE


class Mine(Count):
    scale = INSIDE * OUTSIDE
"""


def due(workspace):
    runs = workspace.json("cnaqanet", "plan")["runs"]
    return {run["model"]: run["why"] for run in runs if run["state"] != "done"}


def test_edits_that_change_no_weight_retrain_nothing(workspace):
    code = workspace.root / "pipeline"
    replace(code / "model/layers.py", "import torch\n", "import torch  # a comment\n")
    replace(code / "training/learner.py", "One training step", "Another docstring")
    replace(code / "bodies/finetuned/hints.py", "\nimport", "\nUNUSED = 1\nimport")
    replace(code / "analysis/notes.py", "Made-up data", "Reworded data")
    workspace.run("ruff", "format", "--line-length", 60, "pipeline", "stages")
    assert due(workspace) == {}
    output = workspace.run(*RUN)
    assert "Reworded data" in output
    assert {name.partition("@")[0] for name in ran(output)} <= {
        "code",
        "resolve",
        "configure",
        "report",
    }


def test_a_helper_retrains_just_the_models_whose_head_imports_it(workspace):
    root = workspace.root
    (root / "helpers").mkdir()
    (root / "helpers/scales.py").write_text("OUTSIDE = 1\n")
    (root / "pipeline/my_utils.py").write_text("INSIDE = 1\n")
    (root / "pipeline/heads/mine.py").write_text(HEAD)
    with workspace.editing() as params:
        heads = {"heads": {"drop": ["count"], "add": ["mine"]}}
        params["models"]["mine"] = params["models"]["simple_baseline"] | {"network": heads}
    assert trained(workspace.run(*RUN)) == {"mine-13"}
    assert workspace.metrics("mine-13")["dirty"]

    (root / "pipeline/my_utils.py").write_text("INSIDE = 2\n")
    assert due(workspace) == {"mine": "code: my_utils"}
    assert trained(workspace.run("dvc", "repro", "--glob", "evaluate@*")) == {"mine-13"}
    (root / "helpers/scales.py").write_text("OUTSIDE = 2\n")
    assert due(workspace) == {"mine": "code: helpers/scales"}
    assert trained(workspace.run("dvc", "repro", "--glob", "evaluate@*")) == {"mine-13"}

    replace(root / "pipeline/bodies/qanet/encoder.py", "\nimport", "\nEDITED = True\nimport")
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "-m", "Edit the encoder")
    workspace.run(*RUN, "mine")
    assert workspace.metrics("mine-13")["dirty"] is False
    compared = workspace.run("cnaqanet", "compare", "simple_baseline", "mine")
    assert "differ in code (bodies/qanet/encoder)" in compared


def test_parameters_edited_during_a_run(with_long, assert_as_unbroken):
    with with_long.started(*RUN, "long") as process:
        wait_for(lambda: with_long.checkpoints("long-13"), "a checkpoint")
        process.send_signal(signal.SIGINT)
        process.wait()
    often = "profiles.demo.overrides.training.checkpoint_seconds=0.3"
    with with_long.started(*RUN, "long", "--set", often, OMP_NUM_THREADS="2") as process:
        wait_for(lambda: "resumed from step" in with_long.output(process), "the run to go on")
        with with_long.editing() as params:
            params["models"]["long"]["training"]["l2"] = 0.5
        assert process.wait() == 0
    assert_as_unbroken(with_long)
    assert with_long.metrics("long-13")["hardware"]["threads"] == 1  # as it began
    assert re.search(r"stale.*training\.l2", with_long.output(process), re.DOTALL | re.IGNORECASE)


def test_the_manuals_head_trains_by_hand(workspace):
    (workspace.root / "pipeline/heads/yes_no.py").write_text(
        manuals_parts()["pipeline/heads/yes_no.py"]
    )
    with workspace.editing() as params:
        network = {"heads": {"add": ["yes_no"]}, "options": {"yes_no": {"width": 5}}}
        params["models"]["mine"] = params["models"]["simple_baseline"] | {"network": network}
    assert "mine-13: epoch 3" in workspace.run(sys.executable, "-m", "stages.train", "mine-13")
    assert "mine-13: EM" in workspace.run(sys.executable, "-m", "stages.evaluate", "mine-13")
    assert "as in simple_ne-13" in workspace.run(
        sys.executable, "-m", "stages.train", "mine", status=1
    )
