"""Runs the paper profile's stages at full size on stand-in data, and prints what each one costs.

    python scripts/rehearse.py DEV_FILE NEW_FOLDER [--copies 10]

The training file is that many copies of dev, each with distinct passages and questions. The
vector file has 220,000 lines for each copy. The encoder is the tiny one.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from pipeline.config.edits import edited_params
from pipeline.orchestration.workspace import create_workspace

MODEL, STEPS = "simple_ne_bert", 300
STAGES = [
    "resolve",
    "download",
    "tokenize@split",
    "tokenize@kept",
    "numbers@naqanet",
    "numbers@paper",
]
STAGES += ["vectors", "embed@bert", f"configure@{MODEL}"]


def renamed(value: Any, copy: int) -> Any:
    """Capitalised words get an ending of the copy's own, so that the vocabulary grows too."""
    ending = chr(ord("a") + copy % 26)
    if isinstance(value, str):
        return re.sub(r"\b[A-Z][a-z]{2,}\b", rf"\g<0>{ending}", value)
    if isinstance(value, list):
        return [renamed(item, copy) for item in value]
    return {key: renamed(item, copy) for key, item in value.items()}


def write_inputs(dev_path: Path, folder: Path, copies: int) -> None:
    dev = json.loads(dev_path.read_bytes())
    train = {f"{key}-{copy}": renamed(dev[key], copy) for copy in range(copies) for key in dev}
    (folder / "drop").mkdir()
    (folder / "drop" / "dev.json").write_text(json.dumps(dev))
    (folder / "drop" / "train.json").write_text(json.dumps(train, indent=2))
    words = sorted(
        {w for entry in train.values() for w in re.findall(r"\w+", entry["passage"].lower())}
    )
    rng = random.Random(0)
    rows = [" ".join(f"{rng.gauss(0, 0.38):.5f}" for _ in range(300)) for _ in range(1_000)]
    with (folder / "glove.txt").open("w") as file:
        for line in range(220_000 * copies):
            file.write(
                f"{words[line] if line < len(words) else f'word{line}'} {rng.choice(rows)}\n"
            )


def steps_done() -> int:
    from safetensors import safe_open

    for path in sorted(Path(".state").glob("checkpoints/*/[0-9]*.safetensors"))[-1:]:
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["cnaqanet"])["state"]["step"]
    return 0


def measure(stage: str) -> None:
    """The stage's own process, without DVC's hashing and copying. Training is cut short."""
    start = time.perf_counter()
    command = [sys.executable, "-m", f"stages.{stage.partition('@')[0]}"]
    process = subprocess.Popen(command, env=os.environ | {"DVC_STAGE": stage}, stdout=sys.stderr)
    while stage.startswith("train@") and steps_done() < STEPS:
        if psutil.Process(process.pid).status() == psutil.STATUS_ZOMBIE:
            break
        time.sleep(1)
    if steps := steps_done():
        process.terminate()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not steps:
        sys.exit(f"{stage} failed")
    name = f"{stage}, {steps} steps" if steps else stage
    print(
        f"{name:40}{time.perf_counter() - start:6.0f} s{usage.ru_maxrss // 1024:7} MB", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    folder = options.folder.resolve()
    create_workspace(folder)
    # In another process: a child's peak memory starts from its parent's.
    writer = multiprocessing.Process(
        target=write_inputs, args=(options.dev, folder, options.copies)
    )
    writer.start()
    writer.join()
    os.chdir(folder)
    settings = [
        "profiles.paper.vectors.source=glove.txt",
        "profiles.paper.encoders.bert=google/bert_uncased_L-2_H-128_A-2",
        "defaults.training.checkpoint_seconds=10",
    ]
    edited_params("paper", folder / "drop", settings).save()
    for stage in [*STAGES, f"train@{MODEL}-13"]:
        measure(stage)


if __name__ == "__main__":
    main()
