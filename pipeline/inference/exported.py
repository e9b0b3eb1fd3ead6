"""A trained model as one folder that needs no workspace. `export` and MLflow both store this.

    export.json        the run that it came from, and a hash of each file
    model/             the saved model
    code/              the modules that it needs in order to answer
    requirements.txt   the packages that those import

`export` adds the frozen encoder as model/encoder/, and MLflow adds its own files beside these.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.core.errors import UserError
from pipeline.core.storage import file_digest, read_versioned, write_json

if TYPE_CHECKING:
    from pipeline.inference.predictor import Predictor
    from pipeline.model.settings import NetworkSettings

FORMAT = 1
INDEX, MODEL, CODE, REQUIREMENTS = "export.json", "model", "code", "requirements.txt"


def pack_model(
    saved: Path,
    network: "NetworkSettings",
    target: Path,
    entry: str = "pipeline.inference.predictor",
    copy: Callable[[str, str], object] = shutil.copyfile,  # not the modes, which may be read-only
) -> None:
    """Fills `target` from a saved model's folder, with all the code that the module `entry` needs.

    `copy` brings each of the saved model's files over. Nothing here loads torch.
    """
    from pipeline.inference.carried_code import copy_code, requirements_of

    shutil.copytree(saved.resolve(), target / MODEL, copy_function=copy, dirs_exist_ok=True)
    code = copy_code(entry, network, target / CODE)
    (target / REQUIREMENTS).write_text("\n".join(requirements_of(code)) + "\n")
    training = json.loads((saved / "model.json").read_bytes())
    files = sorted(path for path in target.rglob("*") if path.is_file())
    index = {
        "format": FORMAT,
        "profile": training["config"]["profile"],
        "model": training["config"]["model"],
        "seed": training["seed"],
        "run_id": training["run_id"],
        "files": {path.relative_to(target).as_posix(): file_digest(path) for path in files},
    }
    write_json(target / INDEX, index)


def write_export(trained: "Predictor", target: Path) -> None:
    """Packs a model with its frozen encoder. `target` is new or empty, and never seen half-made."""
    from pipeline.inference.predictor import ENCODER_COPY

    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=target.parent) as scratch:
        draft = Path(scratch, "draft")
        if trained.encoder:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(trained.encoder.model.name_or_path)
            for part in (trained.encoder.model, tokenizer):
                part.save_pretrained(draft / MODEL / ENCODER_COPY)
        pack_model(trained.folder, trained.parameters.network, draft)
        draft.replace(target)


def answering_command(folder: Path) -> list[str]:
    """Checks an export, and returns the command line of a process that answers with its code."""
    folder = folder.expanduser().resolve()
    _check(folder)
    return [sys.executable, "-P", str(Path(__file__).with_name("export_process.py")), str(folder)]


def explain_with_export(folder: Path, texts: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    """What `Predictor.explain` gives in the export's own code."""
    request = json.dumps(texts).encode()
    done = subprocess.run(answering_command(folder), input=request, stdout=subprocess.PIPE)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    if replies and "error" in replies[-1]:
        raise UserError(replies[-1]["error"])
    if len(replies) < 2:  # the first says only that the model is loaded
        raise UserError(f"the code in {folder} ended with status {done.returncode}")
    return replies[-1]["answers"]


def _check(folder: Path) -> None:
    """A copy that was cut short would otherwise fail obscurely, or use the installed code."""
    if not (folder / INDEX).is_file():
        raise UserError(f"{folder} is no exported model; `cnaqanet export --model M DIR` makes one")
    files = read_versioned(folder / INDEX, FORMAT).get("files")
    if not isinstance(files, dict):
        raise UserError(f"{folder} is damaged: {INDEX} does not list its `files`")
    for name, exported_digest in files.items():
        if not (folder / name).is_file():
            raise UserError(f"{folder} is damaged: {name} is missing")
        is_binary = name.endswith((".safetensors", ".npy"))  # git may change a text's line ends
        if is_binary and file_digest(folder / name) != exported_digest:
            raise UserError(f"{folder} is damaged: {name} is not as it was exported")
