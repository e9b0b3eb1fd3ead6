"""No finished model is lost, and none answers with other weights than it was trained on."""

import os
import shutil
import signal

from safetensors.numpy import load_file, save_file

from tests.encoders import save_encoder
from tests.support import wait_for
from tests.workspace import ran, states, trained

RUN = ("cnaqanet", "run")
ASKED = ("--passage", "Ann has 3 cats.", "--question", "How many cats?")


def has_trained(output):
    return ": epoch 1," in output


def test_a_lost_cache_trains_nothing(workspace):
    shutil.rmtree(workspace.root / ".dvc/cache")
    assert not ran(workspace.run(*RUN, "simple_baseline"))
    weights = workspace.root / "data/demo/models/naqanet-13/weights.safetensors"
    before = weights.read_bytes()
    shutil.rmtree(workspace.root / ".dvc/cache")
    output = workspace.run("dvc", "repro", "train@naqanet-13")
    assert not has_trained(output) and weights.read_bytes() == before


def test_the_last_model_answers_after_its_retraining_is_killed(workspace):
    answer = workspace.json("cnaqanet", "predict", "--model", "naqanet", *ASKED)
    with workspace.editing() as params:
        params["models"]["naqanet"]["training"] = {"epochs": 100_000, "patience": 100_000}
    with workspace.started("dvc", "repro", "train@naqanet-13") as process:
        wait_for(lambda: workspace.checkpoints("naqanet-13"), "a checkpoint")
        os.killpg(process.pid, signal.SIGKILL)
    assert workspace.json("cnaqanet", "predict", "--model", "naqanet", *ASKED) == answer


def test_a_renamed_model_or_study_is_not_trained_again(workspace):
    study = {"baseline": "simple_baseline", "vary": {"short": {"training": {"epochs": 1}}}}
    with workspace.editing() as params:
        params["studies"] = {"old": study}
    assert trained(workspace.run(*RUN, "--study", "old")) == {"old-short-13"}
    before = [workspace.metrics(run) for run in ("old-short-13", "naqanet-13")]
    with workspace.editing() as params:
        params["studies"] = {"new": study}
        params["models"]["deep"] = params["models"].pop("naqanet")
    assert workspace.json("cnaqanet", "compare", "short", "deep")["f1"]["delta"]
    assert not trained(workspace.run(*RUN, "deep", "--study", "new"))
    after = [workspace.metrics(run) for run in ("new-short-13", "deep-13")]
    assert after == [before[0] | {"model": "new-short"}, before[1] | {"model": "deep"}]
    assert set(states(workspace, "deep", "--study", "new").values()) == {"done"}
    assert not (workspace.root / "studies/old").exists()
    assert "up to date" in workspace.run("dvc", "status")


def test_an_encoder_that_changes_under_its_name_is_seen(workspace):
    folder = workspace.root / "my encoder"
    save_encoder(folder, "bert")
    with workspace.editing() as params:
        params["defaults"]["training"]["epochs"] = 1
        params["further"] = {"encoders": {"mine": folder.name}}
        params["further"]["models"] = {"frozen": {"numbers": "paper", "encoder": "mine"}}
    workspace.run(*RUN, "frozen")
    recorded = workspace.metrics("frozen-13")["weights"]
    assert recorded["encoder"]["sha256"] and all(recorded["vectors.from"].values())

    tensors = load_file(folder / "model.safetensors")
    save_file({name: own + 0.01 for name, own in tensors.items()}, folder / "model.safetensors")
    (planned,) = workspace.json("cnaqanet", "plan", "frozen")["runs"]
    assert (planned["state"], planned["why"]) == ("stale", "other weights of my encoder")
    refusal = workspace.run("cnaqanet", "predict", "--model", "frozen", *ASKED, status=1)
    assert "the encoder in my encoder has changed" in refusal
    assert has_trained(workspace.run("dvc", "repro", "studies/dvc.yaml"))
    assert workspace.metrics("frozen-13")["weights"]["encoder"] != recorded["encoder"]
