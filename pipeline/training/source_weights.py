"""Gives a new network the weights of the model in `training.start_from`."""

import sys
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from pipeline.core.errors import UserError
from pipeline.core.storage import read_versioned
from pipeline.identity.model_store import FORMAT
from pipeline.model.network import Network

_CHOICE = "chooser.3."  # its last layer, which has a row for each head


class SourceWeights:
    """A saved model's folder, read as data: none of an export's code is run."""

    def __init__(self, folder: Path) -> None:
        description = read_versioned(folder / "model.json", FORMAT)
        # The characters or the tokenizer, which the rows of the body's tables stand for.
        self.data_shape: dict[str, Any] = description["facts"]
        self._name = description["config"]["model"]
        self._heads: list[str] = description["config"]["parameters"]["network"]["heads"]
        self._weights = safetensors.torch.load_file(folder / "weights.safetensors")

    def _under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self._weights.items() if k.startswith(prefix)}

    def _load(self, module: nn.Module, prefix: str) -> bool:
        """All of the module's weights, or none if their names or shapes differ."""
        given, own = self._under(prefix), module.state_dict()
        fits = {k: v.shape for k, v in given.items()} == {k: v.shape for k, v in own.items()}
        if fits:
            module.load_state_dict(given)
        return fits

    @torch.no_grad()
    def copy_into(self, network: Network) -> None:
        """Heads go by their names. One that the source lacks, or has otherwise, stays as it is."""
        if not self._load(network.body, "body."):
            raise UserError(f"the body's layers were edited since {self._name} was trained")
        self._load(network.chooser[0], "chooser.0.")
        choice, fresh = network.chooser[3].state_dict(), []
        for row, (name, head) in enumerate(zip(network.settings.heads, network.heads, strict=True)):
            if name not in self._heads:
                fresh.append(name)
                continue
            theirs = self._heads.index(name)
            for key, rows in self._under(_CHOICE).items():
                choice[key][row] = rows[theirs]
            if not self._load(head, f"heads.{theirs}."):
                fresh.append(f"{name} (of another shape there)")
        heads = f"; heads that start fresh: {', '.join(fresh)}" if fresh else ""
        print(f"Starting from the weights of {self._name}{heads}", file=sys.stderr)
