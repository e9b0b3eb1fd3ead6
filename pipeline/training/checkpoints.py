"""Checkpoints: safetensors files that carry their own checksum in their name."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
from torch import Tensor

from pipeline.core.errors import warn
from pipeline.core.layout import CHECKPOINTS, INHERITED
from pipeline.core.storage import check_format, file_digest, write_atomically

FORMAT = 1
_KEPT = 2  # the one before stands in for a torn one


class Checkpoint(NamedTuple):
    tensors: dict[str, Tensor]
    state: dict[str, Any]


class Checkpoints:
    def __init__(self, folder: Path, run_id: str) -> None:
        self.folder, self.run_id = folder, run_id

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(CHECKPOINTS))

    def save(self, checkpoint: Checkpoint) -> None:
        header = {"format": FORMAT, "run_id": self.run_id, "state": checkpoint.state}
        tensors = {name: value.detach().contiguous() for name, value in checkpoint.tensors.items()}
        content = safetensors.torch.save(tensors, {"cnaqanet": json.dumps(header)})
        earlier = self._files()
        number = int(earlier[-1].name.partition("-")[0]) + 1 if earlier else 1
        name = f"{number:08}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
        for leftover in self.folder.glob(".*.safetensors.partial"):
            leftover.unlink()
        write_atomically(self.folder / name, content)
        for path in self._files()[:-_KEPT]:
            path.unlink()

    def latest(self) -> Checkpoint | None:
        for path in reversed(self._files()):
            if not file_digest(path).startswith(path.stem.partition("-")[2]):
                warn(f"{path} is torn, so the checkpoint before it is used")
                path.unlink()
                continue
            with safetensors.safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["cnaqanet"])
            check_format(header["format"], FORMAT, path)
            if header["run_id"] == self.run_id or path.name.startswith(INHERITED):
                return Checkpoint(safetensors.torch.load(path.read_bytes()), header["state"])
            warn(f"{path} belongs to another run, and is not used")
        return None
