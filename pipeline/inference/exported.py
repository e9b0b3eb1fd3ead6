"""A model as one folder that needs no workspace: its weights, its encoder and its own code."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.core.copies import use_code_in
from pipeline.core.errors import UserError
from pipeline.core.storage import file_digest, read_versioned, write_json

if TYPE_CHECKING:
    from pipeline.inference.predictor import Predictor

FORMAT = 1
_INDEX, _MODEL, _CODE = "export.json", "model", "code"
_ENTRY = "pipeline.inference.predictor"


def write_export(trained: "Predictor", target: Path) -> None:
    """`target` is new or empty. It is made apart and then moved, so it is never seen half-made."""
    from pipeline.inference.carried_code import copy_code, requirements_of

    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=target.parent) as scratch:
        draft = Path(scratch, "draft")
        # Without the files' modes: DVC may have made them read-only.
        shutil.copytree(trained.folder, draft / _MODEL, copy_function=shutil.copyfile)
        _copy_encoder(trained, draft / _MODEL)
        code = copy_code(_ENTRY, trained.parameters.network, draft / _CODE)
        (draft / "requirements.txt").write_text("\n".join(requirements_of(code)) + "\n")
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        index = {
            "format": FORMAT,
            "profile": trained.model.config.profile,
            "model": trained.model.config.model,
            "seed": trained.model.training["seed"],
            "run_id": trained.model.training["run_id"],
            "files": {path.relative_to(draft).as_posix(): file_digest(path) for path in files},
        }
        write_json(draft / _INDEX, index)
        draft.replace(target)


def _copy_encoder(trained: "Predictor", model_folder: Path) -> None:
    from pipeline.inference.predictor import ENCODER_COPY

    if trained.encoder:
        from transformers import AutoTokenizer

        copy = model_folder / ENCODER_COPY
        trained.encoder.model.save_pretrained(copy)
        AutoTokenizer.from_pretrained(trained.parameters.encoder).save_pretrained(copy)


class ExportedModel:
    """Opens an export, and hands this process over to its code for good."""

    def __init__(self, folder: Path) -> None:
        folder = folder.expanduser().resolve()
        _check(folder)
        use_code_in(folder / _CODE)
        os.chdir(folder / _CODE)  # a head may name a file by its path in the workspace
        self._its_user_error = import_module("pipeline.core.errors").UserError
        with self._with_our_errors():
            self._predictor = import_module(_ENTRY).Predictor(folder / _MODEL)

    def explain(self, texts: list[tuple[str, str]]) -> list[dict[str, Any]]:
        """As `Predictor.explain`."""
        with self._with_our_errors():
            return self._predictor.explain(texts)

    @contextmanager
    def _with_our_errors(self) -> Iterator[None]:
        try:
            yield
        except self._its_user_error as error:
            raise UserError(str(error)) from None
        except ModuleNotFoundError as error:
            raise UserError(
                f"the model's code imports {error.name}, which is not installed. "
                "Its requirements.txt lists what it needs."
            ) from None


def _check(folder: Path) -> None:
    """A copy that was cut short would otherwise fail obscurely, or use the installed code."""
    if not (folder / _INDEX).is_file():
        raise UserError(f"{folder} is no exported model; `cnaqanet export --model M DIR` makes one")
    files = read_versioned(folder / _INDEX, FORMAT).get("files")
    if not isinstance(files, dict):
        raise UserError(f"{folder} is damaged: {_INDEX} does not list its `files`")
    for name, exported_digest in files.items():
        if not (folder / name).is_file():
            raise UserError(f"{folder} is damaged: {name} is missing")
        is_binary = name.endswith((".safetensors", ".npy"))  # git may change a text's line ends
        if is_binary and file_digest(folder / name) != exported_digest:
            raise UserError(f"{folder} is damaged: {name} is not as it was exported")
