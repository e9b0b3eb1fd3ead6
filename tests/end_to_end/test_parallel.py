"""`--jobs` and `--ray`."""

import secrets
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.encoders import save_encoder
from tests.support import free_port, wait_for
from tests.workspace import Workspace, trained

TOKEN = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
}


def add_doomed_model(workspace):
    with workspace.editing() as params:
        params["models"]["doomed"] = {"numbers": "naqanet", "encoder": "none"}
        params["models"]["doomed"]["training"] = {"l2": 1e39}


def assert_recorded(workspace, output):
    assert "NaN" in output and "not finished: doomed-13" in output
    assert trained(output) - {"doomed-13"} == {"long-13"}
    assert output.count("long-13: epoch 12") == 1 and "(log: " in output
    assert "up to date" in workspace.run("dvc", "status", "--with-deps", "evaluate@long-13")


def test_jobs(with_long, assert_as_unbroken):
    add_doomed_model(with_long)
    output = with_long.run("cnaqanet", "run", "doomed", "naqanet", "long", "--jobs", 2, status=1)
    assert "naqanet-13: epoch" not in output
    assert_recorded(with_long, output)
    assert_as_unbroken(with_long)


@pytest.fixture
def cluster():
    """Two nodes on loopback, each with one CPU and a folder of its own."""
    pytest.importorskip("ray")
    home = Path(tempfile.mkdtemp(prefix="ray"))  # short, for Ray's sockets
    # Without this file a head node asks cloud providers' metadata services where it is.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    variables = {
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        **TOKEN,
    }
    port = free_port()
    address = f"127.0.0.2:{port}"  # Ray would swap 127.0.0.1 for the address of the network card
    common = ["--block", "--num-cpus=1", "--disable-usage-stats"]
    common += ["--object-store-memory=200000000", "--min-worker-port=0", "--max-worker-port=0"]
    roles = [["--head", f"--port={port}", "--include-dashboard=false"], [f"--address={address}"]]
    with ExitStack() as nodes:
        nodes.callback(shutil.rmtree, home, ignore_errors=True)
        started = []
        for index, role in enumerate(roles):
            node = Workspace(home / f"node{index}")
            node.root.mkdir()
            role.append(f"--node-ip-address=127.0.0.{index + 2}")
            process = nodes.enter_context(node.started("ray", "start", *role, *common, **variables))
            wait_for(lambda p=process: "runtime started" in Workspace.output(p), "a Ray node", 60)
            started.append(psutil.Process(process.pid))
        yield address, started


def test_ray_with_a_worker_killed(with_long, assert_as_unbroken, cluster):
    address, nodes = cluster
    add_doomed_model(with_long)
    command = ("cnaqanet", "run", "long", "doomed", "--ray", address)
    with with_long.started(*command, **TOKEN) as process:
        wait_for(lambda: with_long.checkpoints("long-13") or process.poll(), "a checkpoint")
        everyone = [child for node in nodes for child in node.children(recursive=True)]
        (trainer,) = [
            p for p in everyone if p.is_running() and "data/demo/configs/long.json" in p.cmdline()
        ]
        assert not Path(trainer.cwd()).is_relative_to(with_long.root)
        trainer.parent().kill()
        assert process.wait() == 1
    assert "long-13 lost its worker" in with_long.output(process)
    assert_recorded(with_long, with_long.output(process))
    assert_as_unbroken(with_long)
    assert len(with_long.metrics("long-13")["resumed_from_steps"]) == 1


def test_ray_sends_a_local_encoder_an_ending_and_a_source(workspace, cluster):
    network = {"body": "finetuned", "pretrained": "my encoder"}
    save_encoder(workspace.root / "my encoder", "bert")
    with workspace.editing() as params:
        params["models"]["mine"] = {"numbers": "paper", "encoder": "none", "network": network}
        params["models"]["mine"]["training"] = {"epochs": 1}
        params["models"]["longer"] = params["models"]["mine"] | {"training": {"epochs": 2}}
        adapted = {"training": {"epochs": 1, "start_from": "mine"}}
        params["models"]["adapted"] = params["models"]["mine"] | adapted
    command = ("cnaqanet", "run", "longer", "adapted", "--ray", cluster[0])
    output = workspace.run(*command, **TOKEN)
    assert "longer-13: epoch 2" in output and "longer-13: epoch 1" not in output
    assert "Starting from the weights of mine" in output
    assert workspace.metrics("mine-13")["weights"]["network.pretrained"]["sha256"]


def test_a_cluster_that_is_not_there(workspace):
    pytest.importorskip("ray")
    output = workspace.run("cnaqanet", "run", "--ray", f"127.0.0.1:{free_port()}", status=1)
    assert "no Ray cluster answers" in output
