"""A trained model as one folder that needs no workspace. `export` and MLflow both store this.

    export.json        the run that it came from, and a hash of each file
    model/             the saved model
    code/              the modules that it needs in order to answer
    requirements.txt   the packages that those import

`export` adds the frozen encoder as model/encoder/, and MLflow adds its own files beside these.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.core.errors import UserError
from pipeline.core.layout import CODE_ROOT, EXPORTED_MODEL
from pipeline.core.storage import file_digest, read_versioned, write_json

if TYPE_CHECKING:
    from pipeline.inference.predictor import Predictor
    from pipeline.model.settings import NetworkSettings

FORMAT = 1
INDEX, MODEL, CODE, REQUIREMENTS = "export.json", EXPORTED_MODEL, "code", "requirements.txt"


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

    # Not `copytree`, which goes on after a fault and then hides its cause in a list.
    for file in filter(Path.is_file, saved.resolve().rglob("*")):
        place = target / MODEL / file.relative_to(saved.resolve())
        place.parent.mkdir(parents=True, exist_ok=True)
        copy(str(file), str(place))
    training = json.loads((saved / "model.json").read_bytes())
    code = copy_code(entry, network, training["config"]["parameters"]["numbers"], target / CODE)
    (target / REQUIREMENTS).write_text("\n".join(requirements_of(code)) + "\n")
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
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=target.parent) as scratch:
        draft = Path(scratch, "draft")
        if trained.encoder:
            _save_encoder(trained.encoder.model, draft / MODEL)
        pack_model(trained.folder, trained.parameters.network, draft)
        draft.replace(target)


def _save_encoder(model: Any, folder: Path) -> None:
    from transformers import AutoTokenizer

    from pipeline.inference.predictor import ENCODER_COPY

    tokenizer = AutoTokenizer.from_pretrained(model.name_or_path)
    try:
        for part in (model, tokenizer):
            part.save_pretrained(folder / ENCODER_COPY)
    except Exception as error:
        # Both are written by Rust, which gives a full disk only in the text of its exception.
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from None
        raise


def answering_command(folder: Path, trust_code: bool = False) -> list[str]:
    """Checks an export, and returns the command line of a process that answers with it."""
    folder = folder.expanduser().resolve()
    check_export(folder)
    foreign = _foreign_code(folder)
    if foreign and not trust_code:
        raise UserError(
            f"{folder} brings code that is not the installed release's: {_some(foreign)}. It can "
            "do whatever you can. If you trust it, give --trust-code, or trust_code=True in Python."
        )
    # Our own copy of equal code, so that nothing hidden in the folder runs, such as bytecode.
    code = folder / CODE if foreign else CODE_ROOT
    script = Path(__file__).with_name("export_process.py")
    return [sys.executable, "-P", str(script), str(folder / MODEL), str(code)]


def explain_with_export(
    folder: Path, texts: Sequence[tuple[str, str]], trust_code: bool = False
) -> list[dict[str, Any]]:
    """What `Predictor.explain` gives for an export."""
    request = json.dumps(texts).encode()
    command = answering_command(folder, trust_code)
    done = subprocess.run(command, input=request, stdout=subprocess.PIPE)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    if replies and "error" in replies[-1]:
        raise UserError(replies[-1]["error"])
    if len(replies) < 2:  # the first says only that the model is loaded
        raise UserError(f"the code in {folder} ended with status {done.returncode}")
    return replies[-1]["answers"]


def check_export(folder: Path) -> None:
    """Refuses an export that is not as it was written, since it would answer otherwise."""
    if not (folder / INDEX).is_file():
        raise UserError(f"{folder} is no exported model; `cnaqanet export --model M DIR` makes one")
    files = read_versioned(folder / INDEX, FORMAT).get("files")
    if not isinstance(files, dict):
        raise UserError(f"{folder} is damaged: {INDEX} does not list its `files`")
    faults = {
        "missing": [name for name in files if not (folder / name).is_file()],
        "not as it was exported": [
            name
            for name, digest in files.items()
            if (folder / name).is_file() and not _has_digest(folder / name, digest)
        ],
        f"not listed in {INDEX}": [name for name in _files_in(folder, MODEL) if name not in files],
    }
    if named := [f"{name} is {fault}" for fault, names in faults.items() for name in names]:
        raise UserError(f"{folder} is damaged: {_some(named)}")


def _has_digest(path: Path, digest: str) -> bool:
    if file_digest(path) == digest:
        return True
    is_text = path.suffix not in (".safetensors", ".npy")
    return is_text and hashlib.sha256(_text(path)).hexdigest() == digest


def _text(path: Path) -> bytes:
    """Without what git may have done to its line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def _files_in(folder: Path, part: str) -> list[str]:
    """Less those that Python and file managers leave behind."""
    paths = (path.relative_to(folder) for path in (folder / part).rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in paths
        if not any(step.startswith((".", "__pycache__")) for step in path.parts)
    )


def _foreign_code(folder: Path) -> list[str]:
    """The files that the running release lacks, or has otherwise. An index proves nothing here,
    as whoever edits a file can edit its hash."""
    ours = {name: CODE_ROOT / name.removeprefix(f"{CODE}/") for name in _files_in(folder, CODE)}
    return [
        name
        for name, own in ours.items()
        if not own.is_file() or _text(own) != _text(folder / name)
    ]


def _some(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
