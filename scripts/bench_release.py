"""Times an earlier commit and the checkout back to back, on what a user waits for.

    python -m scripts.bench_release FOLDER demo published
    python -m scripts.bench_release FOLDER table1 best answers --dev drop_dataset_dev.json

Run it on an idle machine. On 2 cores, `table1` and `best` take an hour or more each, and the others
minutes.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from scripts._workspaces import REPOSITORY, editing, timed

Figures = dict[str, float]
RUN = ("cnaqanet", "run")
_CNAQANET = "from pipeline.cli.app import run_app; run_app()"  # of the code in the current folder


def fresh_workspace(code: Path, folder: Path) -> Path:
    """Makes a workspace of this code, which it then runs whichever release is installed."""
    subprocess.run([sys.executable, "-c", _CNAQANET, "init", folder], cwd=code, check=True)
    return folder


def _record(workspace: Path, profile: str, model: str) -> Path:
    return workspace / "reports" / profile / "runs" / f"{model}-13"


def _seconds_of_steps(workspace: Path, profile: str, model: str) -> float:
    return pd.read_csv(_record(workspace, profile, model) / "history.csv")["seconds"].sum()


def demo(workspace: Path, code: Path, dev: Path | None) -> Figures:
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
    question = ("--passage", "He ran 12 yards.", "--question", "How far did he run?")
    return figures | {
        "A new variant beyond its training steps, s": seconds - training,
        "numbers for a sentence, s": timed(workspace, "cnaqanet", "numbers", question[1]).seconds,
        "predict for a question, s": timed(
            workspace, "cnaqanet", "predict", "--model", "simple_ne", *question
        ).seconds,
    }


def published(workspace: Path, code: Path, dev: Path | None) -> Figures:
    """The report and the DataFrames of `fifth`, from the records that this code came with."""
    for part in ("runs", "slices", "numbers"):
        if (records := code / "reports/fifth" / part).exists():
            shutil.copytree(records, workspace / "reports/fifth" / part)
    if (code / "kept.json").exists():
        shutil.copy(code / "kept.json", workspace)
    timed(workspace, "cnaqanet", "plan")  # a workspace's first command also compiles its code
    report = ("cnaqanet", "report", "--profile", "fifth")
    figures = {
        "report, s": timed(workspace, *report).seconds,
        "The same again, s": timed(workspace, *report).seconds,
    }
    for call in ("runs()", "table('table1')"):
        program = f"import cnaqanet; cnaqanet.Workspace('.', profile='fifth').{call}"
        used = timed(workspace, sys.executable, "-c", program, PYTHONPATH=str(code))
        figures[f"Workspace.{call}, s"] = used.seconds
    return figures


def table1(workspace: Path, code: Path, dev: Path | None) -> Figures:
    """Table 1 on `small`. The data stages are run first, and are not counted."""
    with editing(workspace) as params:
        params["profile"] = "small"
        params["profiles"]["small"]["data"]["source"] = str(dev)
        params["profiles"]["small"]["overrides"]["training"]["epochs"] = 2
    timed(workspace, "dvc", "repro", "--glob", "configure@simple*")
    seconds = timed(workspace, *RUN, "--study", "table1").seconds
    return {"Table 1 on small with 2 epochs, runs an hour": 5 * 3_600 / seconds}


def best(workspace: Path, code: Path, dev: Path | None) -> Figures:
    """One epoch of `best` on `tuning`, so that its F1 is that of the passages set aside."""
    with editing(workspace) as params:
        params["profile"] = "tuning"
        tuning = params["profiles"]["tuning"]
        tuning["data"]["source"] = str(dev)
        own = tuning["overrides"].setdefault("models", {}).setdefault("best", {})
        own["training"] = {"epochs": 1}
    if not (workspace / "studies/dvc.yaml").exists():  # e734464 comes with these stages
        timed(workspace, *RUN, "--stages-only", "best")
    timed(workspace, "dvc", "repro", "studies/dvc.yaml:configure@best")
    seconds = timed(workspace, "dvc", "repro", "studies/dvc.yaml:train@best-13").seconds
    timed(workspace, *RUN, "best")
    metrics = json.loads((_record(workspace, "tuning", "best") / "metrics.json").read_bytes())
    return {
        "The stage that trains one epoch of best, s": seconds,
        "Its training steps alone, s": _seconds_of_steps(workspace, "tuning", "best"),
        "Its F1": metrics["f1"],
    }


def _write_ten_times(dev: Path, folder: Path) -> None:
    """Ten copies of dev that share no passage or id, and answers of which about half are right."""
    passages, answers = {}, {}
    for copy, (name, own) in product(range(10), json.loads(dev.read_bytes()).items()):
        pairs = [pair | {"query_id": f"{pair['query_id']}-{copy}"} for pair in own["qa_pairs"]]
        passages[f"{name}-{copy}"] = {"passage": f"{own['passage']} ({copy})", "qa_pairs": pairs}
        for place, pair in enumerate(pairs):
            right = pair["answer"]["number"] or pair["answer"]["spans"] or "2"
            wrong = " ".join(own["passage"].split()[place + copy :][:3])
            answers[pair["query_id"]] = wrong if place % 2 else right
    training = {"passage": "One.", "qa_pairs": [{"query_id": "q", "question": "?", "answer": 1}]}
    files = {"drop_dataset_dev": passages, "drop_dataset_train": {"p": training}}
    (folder / "questions").mkdir()
    for name, content in files.items():
        (folder / "questions" / f"{name}.json").write_text(json.dumps(content))
    (folder / "answers.json").write_text(json.dumps(answers))


def answers(workspace: Path, code: Path, dev: Path | None) -> Figures:
    """`add` and then `errors`, on ten times dev."""
    # In a process of its own, since a command's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_write_ten_times, dev, workspace).result()  # type: ignore[arg-type]
    timed(workspace, "cnaqanet", "plan")  # a workspace's first command also compiles its code
    with editing(workspace) as params:
        params["profile"] = "paper"
        params["profiles"]["paper"]["data"]["source"] = "questions"
    figures: Figures = {}
    for words in (("add", "mine", "answers.json"), ("errors", "mine")):
        used = timed(workspace, "cnaqanet", *words)
        figures |= {f"{words[0]}, s of CPU": used.cpu_seconds, f"{words[0]}, MB": used.megabytes}
    return figures


WORK: dict[str, Callable[[Path, Path, Path | None], Figures]] = {
    "demo": demo,
    "published": published,
    "table1": table1,
    "best": best,
    "answers": answers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="A new folder for the workspaces and logs.")
    parser.add_argument("work", nargs="+", choices=WORK)
    parser.add_argument("--dev", type=Path, help="DROP's dev file, for real questions.")
    parser.add_argument("--against", default="e734464", metavar="COMMIT")
    options = parser.parse_args()
    if not options.dev and set(options.work) - {"demo", "published"}:
        parser.error("all but `demo` and `published` need --dev")
    folder, dev = options.folder.resolve(), options.dev and options.dev.resolve()
    folder.mkdir(parents=True)
    archive = folder / "earlier.zip"
    git_archive = ["git", "archive", "--output", archive, options.against]
    subprocess.run(git_archive, cwd=REPOSITORY, check=True)
    shutil.unpack_archive(archive, folder / "earlier")
    for name in options.work:
        then, now = (
            WORK[name](fresh_workspace(code, folder / f"{name}-{when}"), code, dev)
            for when, code in (("then", folder / "earlier"), ("now", REPOSITORY))
        )
        rows = [[title, then[title], now[title], now[title] / then[title]] for title in then]
        print(tabulate(rows, [name, options.against, "Now", "Ratio"], "pipe", ".2f"), flush=True)


if __name__ == "__main__":
    main()
