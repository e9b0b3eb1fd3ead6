"""Where a workspace's files are."""

import os
from dataclasses import dataclass
from pathlib import Path

PARAMS = Path("params.yaml")
CODE_ROOT = Path(__file__).parents[2]  # the folder that holds the running copy of `pipeline`
CODE_DIGESTS = Path("data", "_code")  # no profile's name starts with an underscore
# `cnaqanet run` sets this for its stages, which then keep to that profile whatever is edited.
PROFILE_VARIABLE = "CNAQANET_RUN_PROFILE"
# Beside a run's checkpoints: its epochs so far, and the share of its steps that are done.
PROGRESS, POSITION = "progress.json", "position.json"
# A checkpoint's name is its number and its hash. Number 0 is the ending of a shorter run.
CHECKPOINTS, INHERITED = "[0-9]*-*.safetensors", "00000000"
MODEL_FORMAT = 1  # of a saved model's folder
EXPORTED_MODEL = "model"  # that folder, inside an export


def run_name(model: str, seed: int) -> str:
    return f"{model}-{seed}"


def home() -> Path:
    """The workspace itself, even when DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def state(*parts: str) -> Path:
    """For what must outlive a stage and is no output of it: checkpoints, downloads, locks."""
    return home().joinpath(".state", *parts)


@dataclass(frozen=True)
class Layout:
    """Paths from the workspace's root, as in dvc.yaml."""

    profile: str

    def data(self, *parts: str) -> Path:
        return Path("data", self.profile, *parts)

    def resolved(self, name: str) -> Path:
        return self.data("resolved", f"{name}.json")

    def config(self, model: str) -> Path:
        return self.data("configs", f"{model}.json")

    def model(self, run: str) -> Path:
        return self.data("models", run)

    def record(self, run: str) -> Path:
        """Where `evaluate` writes it. `published` has the copy that reports are made from."""
        return self.data("records", run)

    def receipt(self, stage: str) -> Path:
        return self.data("receipts", f"{stage}.json")

    @property
    def corpus_summary(self) -> Path:
        return self.data("corpus.json")

    @property
    def reports(self) -> Path:
        return Path("reports", self.profile)

    @property
    def report_notice(self) -> str:
        """The line that tells a user where the report is."""
        return f"Tables, figures and report.html are in {self.reports}"

    def command(self, words: str) -> str:
        """A command to suggest. It names the profile, which may not be that of params.yaml."""
        return f"cnaqanet {words} --profile {self.profile}"

    def published(self, run: str) -> Path:
        return self.reports / "runs" / run


def record_on(record: Path, question_set: str) -> Path:
    """Inside a run's record, its record on one of the profile's `evaluate_on` sets."""
    return record / "on" / question_set
