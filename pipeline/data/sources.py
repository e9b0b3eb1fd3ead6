"""Where the data comes from: a checked download, or a local stand-in."""

import time
from pathlib import Path
from typing import NamedTuple

from pipeline.core.errors import UserError, warn
from pipeline.core.storage import digest, file_digest
from pipeline.data import files
from pipeline.data.settings import Source


class Remote(NamedTuple):
    name: str
    urls: tuple[str, ...]
    sha256: str


DROP = Remote(
    "drop_dataset.zip",
    (
        "https://ai2-public-datasets.s3.amazonaws.com/drop/drop_dataset.zip",
        "https://s3-us-west-2.amazonaws.com/allennlp/datasets/drop/drop_dataset.zip",
    ),
    "39d2278a29fd729de301b111a45f434c24834f40df8f4ff116d864589e3249d6",
)
GLOVE = Remote(
    "glove.840B.300d.zip",
    (
        "https://nlp.stanford.edu/data/glove.840B.300d.zip",
        "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.840B.300d.zip",
    ),
    "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
)


def download(remote: Remote, folder: Path, pauses: tuple[float, ...] = (0, 2, 8)) -> Path:
    """Tries every address after each pause. The file gets its name only once its hash is right."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=60)
    for pause in pauses:
        time.sleep(pause)
        for url in remote.urls:
            try:
                known = f"sha256:{remote.sha256}"
                return Path(pooch.retrieve(url, known, remote.name, folder, downloader=downloader))
            except ValueError:
                cause = "the checksum is wrong"
            except OSError as error:
                if error.errno:  # the disk's fault; those of `requests` have no number
                    raise
                cause = str(error)[:200]
            warn(f"{url}: {cause}")
    raise UserError(
        f"could not download {remote.name}: {cause}. "
        "A local copy can stand in: see `source` in params.yaml, or `cnaqanet run --source`."
    )


def source_digest(path: Path) -> str:
    if not path.is_dir():
        return file_digest(path)
    data = sorted(
        p for p in path.rglob("*") if p.is_file() and p.suffix.lower() in (*files.SUFFIXES, ".txt")
    )
    return digest([(p.relative_to(path).as_posix(), file_digest(p)) for p in data])


def local_path(settings: Source, workspace: Path) -> Path | None:
    """The stand-in, if there is one. A relative path starts at the workspace."""
    return workspace / Path(settings.source).expanduser() if settings.source else None


def checked_path(settings: Source, workspace: Path) -> Path | None:
    path = local_path(settings, workspace)
    if path and settings.sha256 and source_digest(path) != settings.sha256:
        raise UserError(
            f"{path} does not have the sha256 that params.yaml gives it. "
            "`cnaqanet run` records the new one; or set it to null."
        )
    return path
