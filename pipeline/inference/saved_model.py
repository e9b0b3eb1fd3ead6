"""A trained model as a folder that needs nothing else but its encoder."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch

from pipeline.core.errors import UserError
from pipeline.core.storage import read_versioned, write_atomically, write_json
from pipeline.embeddings.vectors import WordVectors
from pipeline.identity.model_store import FORMAT
from pipeline.identity.run_config import RunConfig
from pipeline.model.network import Network
from pipeline.training.checkpoints import Checkpoint
from pipeline.training.loop import BEST


class SavedModel(NamedTuple):
    config: RunConfig
    training: dict[str, Any]  # seed, history, hardware and the like
    network: Network
    vectors: WordVectors


def save_model(
    folder: Path, config: RunConfig, seed: int, finished: Checkpoint, made_by: dict[str, Any]
) -> None:
    """`made_by` is what its record is to say beyond the configuration, such as the commit."""
    weights = {k.removeprefix(BEST): v for k, v in finished.tensors.items() if k.startswith(BEST)}
    write_atomically(folder / "weights.safetensors", safetensors.torch.save(weights))
    shutil.copytree(config.path_of("vectors"), folder / "vectors", dirs_exist_ok=True)
    kept = {key: finished.state[key] for key in ("best_epoch", "resumed_from_steps", "history")}
    training = {"seed": seed, "run_id": config.run_id(seed), **finished.state["about"], **kept}
    training |= made_by
    write_json(folder / "model.json", {"format": FORMAT, "config": config.model_dump(), **training})


def load_model(folder: Path, device: torch.device) -> SavedModel:
    training = read_versioned(folder / "model.json", FORMAT)
    config = RunConfig.model_validate(training.pop("config"))
    network = Network(config.parameters.network, training.pop("facts"))
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
    except (RuntimeError, safetensors.SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{folder} is damaged, or its layers were edited since: {cause}") from None
    return SavedModel(config, training, network.to(device), WordVectors.load(folder / "vectors"))
