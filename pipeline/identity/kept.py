"""Models of the first release that `upgrade` has put aside, so that they are not trained again.

Their code is unknown, so DVC would retrain them all. `upgrade` checks that each was current, and
notes the code that it now stands for. An edit of that code retrains it like any other model.
"""

from pathlib import Path

from pipeline.core.layout import run_name, state
from pipeline.core.storage import read_versioned
from pipeline.identity.code import Digests
from pipeline.identity.provenance import Provenance
from pipeline.identity.run_config import RunConfig

STANDS_FOR = "stands_for_code"  # its key in model.json


def kept_folder(profile: str, run: str) -> Path:
    return state("kept", profile, run)


def trained_provenance(folder: Path) -> Provenance | None:
    """What the model in this folder counts as made by, or None if there is none."""
    if not (folder / "model.json").exists():
        return None
    stored = read_versioned(folder / "model.json", 1)
    provenance = RunConfig.model_validate(stored["config"]).provenance(stored["seed"])
    code: Digests | None = provenance.code or stored.get(STANDS_FOR)
    return provenance.model_copy(update={"code": code})


def stored_run_id(folder: Path) -> str:
    """The id under which the model in this folder was trained, and which its record has."""
    return read_versioned(folder / "model.json", 1)["run_id"]


def kept_model(config: RunConfig, seed: int) -> Path | None:
    """The folder of a kept model that is this very run."""
    folder = kept_folder(config.profile, run_name(config.model, seed))
    kept = trained_provenance(folder)
    return folder if kept and kept.training_id() == config.run_id(seed) else None
