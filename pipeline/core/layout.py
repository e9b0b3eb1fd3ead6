"""Where a profile's files are."""

import os
from dataclasses import dataclass
from pathlib import Path


def run_name(model: str, seed: int) -> str:
    return f"{model}-{seed}"


def home() -> Path:
    """The workspace itself, even when DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def state(*parts: str) -> Path:
    """For what must outlive a stage and is no output of it: checkpoints, downloads, locks."""
    return home().joinpath(".state", *parts)


def checkpoint_folder(run: str, run_id: str) -> Path:
    return state("checkpoints", f"{run}-{run_id}")


@dataclass(frozen=True)
class Layout:
    """Paths from the workspace's root, as in dvc.yaml."""

    profile: str

    def data(self, *parts: str) -> Path:
        return Path("data", self.profile, *parts)

    def config(self, model: str) -> Path:
        return self.data("configs", f"{model}.json")

    def record(self, run: str, further: bool) -> Path:
        """The `report` stage depends on all of `records`, and would run whatever writes there."""
        return self.data("further-records" if further else "records", run)

    @property
    def reports(self) -> Path:
        return Path("reports", self.profile)

    def published(self, run: str) -> Path:
        return self.reports / "runs" / run
