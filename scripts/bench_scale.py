"""Times the orchestration of a study of many tiny runs.

    python -m scripts.bench_scale FOLDER --runs 300 [--ray ADDRESS]

The study is run first, which takes some seconds a run. A second call only times the commands.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from scripts._workspaces import editing, timed

_SEEDS = [13, 14, 15]


def make_workspace(folder: Path, runs: int) -> None:
    subprocess.run([Path(sys.executable).with_name("cnaqanet"), "init", folder], check=True)
    with editing(folder) as params:
        demo = params["profiles"]["demo"]
        demo["data"]["generator"]["passages"] = 24
        demo["overrides"]["network"]["hidden"] = 8
        demo["overrides"]["training"]["epochs"] = 1
        dropouts = [round(0.02 * step, 2) for step in range(10)]
        rates = [round(0.002 * (step + 1), 3) for step in range(runs // len(_SEEDS) // 10)]
        grid = {"network.dropout": dropouts}
        if len(rates) > 1:
            grid["training.learning_rate"] = rates
        params["studies"]["many"] = {"baseline": "simple_baseline", "seeds": _SEEDS, "grid": grid}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, choices=range(30, 1_000, 30), default=30, metavar="N")
    parser.add_argument("--ray", metavar="ADDRESS")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not folder.exists():
        make_workspace(folder, options.runs)
    study = ("--study", "many")
    cluster = ("--ray", options.ray) if options.ray else ()
    for title, command in {
        "The study, or what is left of it": ("run", *study, *cluster),
        "plan": ("plan", *study),
        "run, with nothing to do": ("run", *study),
        "run of one finished model": ("run", "many-dropout_0_02"),
        "report": ("report",),
    }.items():
        print(f"{title}: {timed(folder, 'cnaqanet', *command)}", flush=True)
    print(f"dvc status: {timed(folder, 'dvc', 'status')}")


if __name__ == "__main__":
    main()
