"""Says which weights a checkpoint's name stands for, since they can change under one name.

A checkpoint is a folder, a name on the Hugging Face Hub, or `name@revision`. A folder is known by
the hash of its files, and a Hub model by its commit. A branch stands for the commit that this
machine last fetched, so that nothing moves in the middle of a study.
"""

import re
from contextlib import suppress
from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.core.memo import remembered_digest
from pipeline.core.schema import Settings
from pipeline.core.storage import digest

# What the bare names in the shipped params.yaml stand for. A record that names no revision is
# taken to be of these, so never change one: write `name@revision` in params.yaml.
PINNED = {
    "answerdotai/ModernBERT-base": "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google/bert_uncased_L-2_H-128_A-2": "30b0a37ccaaa32f332884b96992754e246e48c5f",
}
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")  # transformers prefers the first
_OTHER_FILES = ("config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "*.index.json")
_SECONDS_FOR_THE_HUB = 15


class Weights(Settings):
    """What is known of an encoder's files, or of a file of word vectors."""

    revision: str | None = None  # a commit on the Hub
    sha256: str | None = None

    @property
    def version(self) -> str | None:
        return self.revision or self.sha256

    def same_as(self, other: "Weights") -> bool | None:
        """None where too little is known."""
        pairs = ((self.revision, other.revision), (self.sha256, other.sha256))
        known = [first == second for first, second in pairs if first and second]
        return any(known) if known else None


def sent_copy(checkpoint: str) -> Path:
    """Where a Ray worker has a folder of the driver's machine."""
    return state("encoders", digest(checkpoint)[:16])


def local_folder(checkpoint: str) -> Path | None:
    """None for a name on the Hub. A relative path starts at the workspace."""
    folders = (sent_copy(checkpoint), home() / Path(checkpoint).expanduser())
    return next((folder for folder in folders if folder.is_dir()), None)


def files_in(folder: Path) -> list[Path]:
    """Those from which an encoder is loaded."""
    weights = next(filter(None, (list(folder.glob(name)) for name in _WEIGHT_FILES)), [])
    return sorted({*weights, *(path for name in _OTHER_FILES for path in folder.glob(name))})


def _folder_digest(folder: Path) -> str:
    return digest([(path.name, remembered_digest(path)) for path in files_in(folder)])


def name_and_revision(checkpoint: str) -> tuple[str, str]:
    name, _, revision = checkpoint.partition("@")
    return name, revision or PINNED.get(name, "main")


def pinned_commit(checkpoint: str) -> str | None:
    """The commit that the name itself fixes. None for a branch or a folder."""
    _, revision = name_and_revision(checkpoint)
    return revision if re.fullmatch("[0-9a-f]{40}", revision) else None


def require_hub(checkpoint: str) -> None:
    """Call it before a download: `huggingface_hub` waits for ever on a host that never answers."""
    from huggingface_hub import constants, get_session

    session = get_session()
    session.timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT  # for the later requests that set none
    try:
        session.head(constants.ENDPOINT, timeout=_SECONDS_FOR_THE_HUB, follow_redirects=False)
    except Exception as error:  # whose class depends on the library's release
        name, revision = name_and_revision(checkpoint)
        raise UserError(
            f"the encoder {checkpoint!r} is no folder and not wholly in this machine's cache, and "
            f"the Hub cannot be reached ({type(error).__name__}). Where it can be, run "
            f"`hf download {name} --revision {revision}`, and share or copy that cache (HF_HOME)."
        ) from None


def snapshot(checkpoint: str, fetch: bool = False) -> Path | None:
    """A Hub model's folder in this machine's cache, whose name is its commit.

    With `fetch`, a model that is not there gets its small config.json, which fixes the commit.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name, revision = name_and_revision(checkpoint)
    with suppress(Exception):  # loading the encoder gives the cause, to the models that need it
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if fetch and not isinstance(config, str):
            require_hub(checkpoint)
            config = hf_hub_download(name, "config.json", revision=revision)
        return Path(config).parent if isinstance(config, str) else None
    return None


def weights_of(checkpoint: str, fetch: bool = False) -> Weights:
    """Quick to find: a Hub model's files are not read. See `snapshot` for `fetch`."""
    if folder := local_folder(checkpoint):
        return Weights(sha256=_folder_digest(folder))
    if commit := pinned_commit(checkpoint):
        return Weights(revision=commit)
    folder = snapshot(checkpoint, fetch)
    return Weights(revision=folder.name if folder else None)


def with_hash(checkpoint: str, weights: Weights) -> Weights:
    """For a record: a Hub model's revision with the hash of its files, if they are here."""
    folder = snapshot(exact_checkpoint(checkpoint, weights)) if weights.revision else None
    if not (folder and any(path for name in _WEIGHT_FILES for path in folder.glob(name))):
        return weights
    return Weights(revision=weights.revision, sha256=_folder_digest(folder))


def exact_checkpoint(checkpoint: str, weights: Weights) -> str:
    """A name that loads these very weights. A folder that has changed since is refused."""
    if weights.revision:
        return f"{name_and_revision(checkpoint)[0]}@{weights.revision}"
    if weights.sha256 and weights_of(checkpoint) != weights:
        fault = "has changed" if local_folder(checkpoint) else "is gone"
        raise UserError(
            f"the encoder in {checkpoint} {fault} since this model's training began. Put the "
            "earlier files back, or have `cnaqanet run` train the model on the new ones."
        )
    return checkpoint
