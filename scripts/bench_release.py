"""Times an earlier commit and the checkout back to back, on what a user waits for.

    python -m scripts.bench_release FOLDER demo neighbour
    python -m scripts.bench_release FOLDER table1 best_fp32 best_bf16 --dev drop_dataset_dev.json

Run it on an idle machine. On 2 cores `demo` takes a quarter of an hour, `table1` and
`best_bf16` a little over an hour each, and `best_fp32` about two.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from scripts._workspaces import REPOSITORY, editing, timed

Figures = dict[str, float]
RUN = ("cnaqanet", "run")
_INIT = "from pipeline.cli.launch import main; main()"


def fresh_workspace(code: Path, folder: Path) -> Path:
    """A workspace always runs its own copy of the code, whichever release is installed."""
    subprocess.run([sys.executable, "-c", _INIT, "init", folder], cwd=code, check=True)
    return folder


def _record(workspace: Path, profile: str, model: str) -> Path:
    return workspace / "reports" / profile / "runs" / f"{model}-13"


def _seconds_of_steps(workspace: Path, profile: str, model: str) -> float:
    return pd.read_csv(_record(workspace, profile, model) / "history.csv")["seconds"].sum()


def demo(workspace: Path, dev: Path | None) -> Figures:
    figures = {
        "A fresh demo, s": timed(workspace, *RUN).seconds,
        "run with nothing to do, s": timed(workspace, *RUN).seconds,
        "dvc status, s": timed(workspace, "dvc", "status").seconds,
    }
    with editing(workspace) as params:
        variant = {"base": "simple_ne", "numbers": "paper", "encoder": "none"}
        params["models"]["variant"] = variant | {"network": {"dropout": 0.2}}
    seconds = timed(workspace, *RUN, "variant").seconds
    training = _seconds_of_steps(workspace, "demo", "variant")
    return figures | {"A new variant beyond its training steps, s": seconds - training}


def table1(workspace: Path, dev: Path | None) -> Figures:
    """The data stages are run first, and are not counted."""
    with editing(workspace) as params:
        params["profile"] = "small"
        params["profiles"]["small"]["data"]["source"] = str(dev)
        params["profiles"]["small"]["overrides"]["training"]["epochs"] = 2
    timed(workspace, "dvc", "repro", "--glob", "configure@simple*")
    seconds = timed(workspace, *RUN, "--study", "table1").seconds
    return {"Table 1 on small with 2 epochs, runs an hour": 5 * 3_600 / seconds}


def best(precision: str, workspace: Path, dev: Path | None) -> Figures:
    """On `tuning`, so that its F1 is that of the passages set aside."""
    with editing(workspace) as params:
        params["profile"] = "tuning"
        params["defaults"]["training"]["precision"] = precision
        tuning = params["profiles"]["tuning"]
        tuning["data"]["source"] = str(dev)
        tuning["overrides"]["models"]["finetuned"]["training"]["epochs"] = 1
    timed(workspace, "dvc", "repro", "studies/dvc.yaml:configure@best")
    seconds = timed(workspace, "dvc", "repro", "studies/dvc.yaml:train@best-13").seconds
    timed(workspace, *RUN, "best")
    metrics = json.loads((_record(workspace, "tuning", "best") / "metrics.json").read_bytes())
    return {
        "The stage that trains one epoch of best, s": seconds,
        "Its training steps alone, s": _seconds_of_steps(workspace, "tuning", "best"),
        "Its F1": metrics["f1"],
    }


def neighbour(workspace: Path, dev: Path | None) -> Figures:
    """The pace of two threads, alone and beside one busy process."""

    def pace() -> float:
        command = ("cnaqanet", "bench", dev, "--model", "simple_baseline", "--steps", 20, "--json")
        timed(workspace, *command, OMP_NUM_THREADS="2")
        last_line = workspace.with_suffix(".log").read_text().splitlines()[-1]
        return json.loads(last_line)["questions_per_second"]

    with editing(workspace) as params:
        params["defaults"]["training"]["precision"] = "fp32"
    alone = pace()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = pace()
        finally:
            busy.kill()
    return {"Alone, questions a second": alone, "Beside a busy process, %": 100 * beside / alone}


WORK: dict[str, Callable[[Path, Path | None], Figures]] = {
    "demo": demo,
    "table1": table1,
    "best_fp32": partial(best, "fp32"),
    "best_bf16": partial(best, "bf16"),
    "neighbour": neighbour,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="A new folder for the workspaces and logs.")
    parser.add_argument("work", nargs="+", choices=WORK)
    parser.add_argument("--dev", type=Path, help="DROP's dev file, for all but `demo`.")
    parser.add_argument("--against", default="554cf89", metavar="COMMIT")
    options = parser.parse_args()
    if not options.dev and set(options.work) != {"demo"}:
        parser.error("all but `demo` need --dev")
    folder, dev = options.folder.resolve(), options.dev and options.dev.resolve()
    folder.mkdir(parents=True)
    archive = folder / "earlier.zip"
    git_archive = ["git", "archive", "--output", archive, options.against]
    subprocess.run(git_archive, cwd=REPOSITORY, check=True)
    shutil.unpack_archive(archive, folder / "earlier")
    for name in options.work:
        then, now = (
            WORK[name](fresh_workspace(code, folder / f"{name}-{when}"), dev)
            for when, code in (("then", folder / "earlier"), ("now", REPOSITORY))
        )
        rows = [[title, then[title], now[title], now[title] / then[title]] for title in then]
        print(tabulate(rows, [name, options.against, "Now", "Ratio"], "pipe", ".2f"), flush=True)


if __name__ == "__main__":
    main()
