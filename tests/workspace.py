"""Drives a real workspace through its commands, as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from tests.support import wait_for

BIN = Path(sys.executable).parent
CNAQANET = str(BIN / "cnaqanet")
MODELS = ["simple_baseline", "simple_ne_bert", "naqanet"]


def environment(**more):
    author = {
        f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    no_gpu = {"CUDA_VISIBLE_DEVICES": "-1"}  # only a CPU gives a rerun the same bytes
    return os.environ | author | path | no_gpu | more


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        for member in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def family_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def trainer_among(family):
    """It is the parent of the process that copies its curves to MLflow."""
    living = (member for member in family if not has_ended(member))
    (follower,) = (member for member in living if "pipeline.tracking.live" in member.cmdline())
    return follower.parent()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def fetch(url, body=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=120) as response:
        return response.read()


def answers(url):
    with suppress(OSError):
        return fetch(url) is not None


def ran(output):
    """The stages that DVC ran, not those that it skipped or took from its cache."""
    return set(re.findall(r"Running stage '(.+?)'", output))


def trained(output):
    return {name.partition("train@")[2] for name in ran(output) if "train@" in name}


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def states(workspace, *options):
    runs = workspace.json("cnaqanet", "plan", *options)["runs"]
    return {f"{run['model']}-{run['seed']}": run["state"] for run in runs}


@dataclass
class Workspace:
    root: Path

    def run(self, *command, status=0, **variables):
        with self.started(*command, **variables) as process:
            process.wait(timeout=600)
        assert process.returncode == status, self.output(process)
        assert "Traceback" not in self.output(process), self.output(process)
        return self.output(process)

    def json(self, *command):
        return json.loads(self.run(*command, "--json").splitlines()[-1])

    @contextmanager
    def started(self, *command, **variables):
        log = self.root.parent / f"log-{len(list(self.root.parent.glob('log-*')))}"
        with log.open("w") as file:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.root,
                env=environment(**variables),
                stdout=file,
                stderr=file,
                start_new_session=True,
                # A shell's background job ignores Ctrl-C, and its children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.log = log
        try:
            yield process
        finally:
            kill_tree(process)

    @staticmethod
    def output(process):
        return process.log.read_text()

    @contextmanager
    def serving(self, url, *command, **variables):
        with self.started(*command, **variables) as process:
            wait_for(lambda: process.poll() is not None or answers(url), url)
            assert process.poll() is None, self.output(process)
            yield process

    @contextmanager
    def editing(self):
        yaml = YAML(typ="safe")
        yaml.sort_base_mapping_type_on_output = False
        params = yaml.load(self.root / "params.yaml")
        yield params
        yaml.dump(params, self.root / "params.yaml")

    def shrink(self):
        with self.editing() as params:
            params["models"] = {name: params["models"][name] for name in MODELS}
            params["models"]["naqanet"]["network"] = {"modelling_blocks": 2}
            params["studies"] = {"table1": {"baseline": MODELS[0], "models": list(MODELS)}}
            params["models"]["naqanet"]["training"] = {"epochs": 4}
            params["defaults"]["training"] |= {"epochs": 3, "precision": "fp32"}
            del params["further"], params["numbers"]["hyphens"], params["numbers"]["extended"]
            for profile in params["profiles"].values():
                profile["overrides"].pop("models", None)
            demo = params["profiles"]["demo"]
            demo["data"]["generator"]["passages"] = 45
            demo["overrides"]["network"]["hidden"] = 16
            demo["overrides"]["training"] = {"learning_rate": 0.01, "checkpoint_seconds": 0.2}

    def record(self, run, name):
        return self.root / "reports" / "demo" / "runs" / run / name

    def metrics(self, run):
        return json.loads(self.record(run, "metrics.json").read_text())

    def checkpoints(self, run):
        return sorted(self.root.glob(f".state/checkpoints/{run}-*/[0-9]*.safetensors"))

    def mlflow_runs(self, uri=None):
        import mlflow

        client = mlflow.MlflowClient(uri or f"sqlite:///{self.root}/mlflow.db")
        experiment = client.get_experiment_by_name("cnaqanet-demo")
        return client, client.search_runs([experiment.experiment_id]) if experiment else []
