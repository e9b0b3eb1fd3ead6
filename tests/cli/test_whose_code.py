"""The command and the Python interface run a workspace's own code, or say why they cannot."""

import shutil
import signal
import subprocess
import sys
import threading

import psutil
import pytest

import cnaqanet
from tests.support import ROOT, wait_for
from tests.workspace import CNAQANET, environment, has_ended

# Stands in for a release's commands. `run` waits for a signal.
APP = """\
import json, os, pathlib, sys, time

def run_app():
    if sys.argv[1] == "run":
        try:
            pathlib.Path("pid.partial").write_text(str(os.getpid()))
            os.rename("pid.partial", "pid")
            time.sleep(100)
        except KeyboardInterrupt:
            time.sleep(0.3)
            pathlib.Path("checkpoint").touch()
            sys.exit(130)
    assert "bug" not in sys.argv, "a bug of mine"
    print("a head of mine prints this")
    print(json.dumps({"pid": os.getpid()}))
"""


@pytest.fixture
def workspace(tmp_path):
    marks = ("params.yaml", "dvc.yaml", "stages/configure.py")
    for name in (
        *marks,
        "pipeline/__init__.py",
        "pipeline/analysis/frames.py",
        "pipeline/cli/app.py",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(APP if name.endswith("app.py") else "")
    return tmp_path


def start(folder, *arguments):
    """With the current folder on Python's path, as a stray colon in PYTHONPATH puts it there."""
    (folder / "pipeline.py").write_text("raise SystemExit('the wrong pipeline')")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    variables = environment(PYTHONPATH=f":{ROOT}")
    return subprocess.Popen([CNAQANET, *arguments], cwd=folder, env=variables, **pipes)


def test_the_command_runs_the_workspaces_code_in_its_own_process(workspace):
    command = start(workspace / "stages", "plan")
    assert command.communicate()[0].endswith(f'{{"pid": {command.pid}}}\n')


@pytest.mark.parametrize("name", ["init", "upgrade"])
def test_init_and_upgrade_are_the_installed_releases(workspace, name):
    (workspace / "pipeline/analysis/frames.py").unlink()
    assert f"Usage: cnaqanet {name}" in start(workspace / "stages", name, "--help").communicate()[0]


def test_an_export_is_checked_by_the_installed_release(workspace):
    output, _ = start(workspace, "predict", "--from=.", "--passage=a", "--question=b").communicate()
    assert "no exported model" in output


@pytest.mark.parametrize("lacking", ["pipeline/__init__.py", "pipeline/analysis/frames.py"])
def test_a_workspace_of_the_first_release_or_without_code_is_told_to_upgrade(workspace, lacking):
    (workspace / lacking).unlink()
    command = start(workspace / "stages", "plan")
    (line,) = command.communicate()[0].splitlines()
    assert command.returncode == 1 and "run `cnaqanet upgrade`" in line
    with pytest.raises(cnaqanet.UserError, match="cnaqanet upgrade"):
        cnaqanet.Workspace(workspace)


def test_a_bug_reaches_python_with_its_traceback(workspace):
    study = cnaqanet.Workspace(workspace)
    assert list(study.plan()) == ["pid"]
    with pytest.raises(RuntimeError, match=r"(?s)app\.py.*a bug of mine"):
        study.plan("bug")


def test_an_interrupted_call_waits_for_the_runs_checkpoint(workspace):
    def interrupt():
        wait_for((workspace / "pid").exists, "the run")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        cnaqanet.Workspace(workspace).run()
    signal.signal(signal.SIGINT, before)
    assert (workspace / "checkpoint").exists()


def test_a_run_ends_with_a_killed_caller(workspace):
    program = f"import cnaqanet; cnaqanet.Workspace({str(workspace)!r}).run()"
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) as caller:
        wait_for((workspace / "pid").exists, "the run")
        run = psutil.Process(int((workspace / "pid").read_text()))
        caller.kill()
    wait_for(lambda: has_ended(run), "the end of the run", seconds=10)


def test_a_workspace_of_e734464_runs_its_own_code(tmp_path):
    archive, root = tmp_path / "release.zip", tmp_path / "study"
    paths = ("pipeline", "stages", "studies", "params.yaml", "dvc.yaml", ".dvc", "reports/small")
    if subprocess.call(["git", "archive", "--output", archive, "e734464", *paths], cwd=ROOT):
        pytest.skip("this copy has no commit e734464")
    shutil.unpack_archive(archive, root)
    with (root / "pipeline/cli/app.py").open("a") as file:
        file.write("app.info.help = 'My own copy.'\n")
    assert "My own copy." in start(root / "reports", "--help").communicate()[0]
    study = cnaqanet.Workspace(root, "small")
    assert study.compare("simple_baseline", "simple_ne").differs
    with pytest.raises(cnaqanet.UserError, match="run `cnaqanet upgrade`"):
        study.runs()
