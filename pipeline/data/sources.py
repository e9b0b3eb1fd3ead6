"""Where the data comes from: a checked download, or a local stand-in."""

from pathlib import Path

from pipeline.core.layout import home, state
from pipeline.core.memo import remembered_digest
from pipeline.core.storage import digest
from pipeline.data import files
from pipeline.data.downloads import Remote
from pipeline.data.settings import DataSettings, Source

_DROP_SHA256 = "39d2278a29fd729de301b111a45f434c24834f40df8f4ff116d864589e3249d6"
DROP = Remote(
    "drop_dataset.zip",
    {
        "https://ai2-public-datasets.s3.amazonaws.com/drop/drop_dataset.zip": _DROP_SHA256,
        "https://s3-us-west-2.amazonaws.com/allennlp/datasets/drop/drop_dataset.zip": _DROP_SHA256,
    },
)
_GLOVE_ON_THE_HUB = (
    "https://huggingface.co/stanfordnlp/glove/resolve/1db2080b2d94def6e5b0386a523102f9d8849e9d"
)
GLOVE = Remote(
    "glove.840B.300d.zip",
    {
        "https://nlp.stanford.edu/data/glove.840B.300d.zip": (
            "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f"
        ),
        f"{_GLOVE_ON_THE_HUB}/glove.840B.300d.zip": (
            "f47355dd5b267bd10f08671e513790690233c76a9ffd73aa915d78f894a8912e"
        ),
    },
)


def source_digest(path: Path) -> str:
    """The hash of a file, or of those files in a folder that could hold questions or vectors."""
    if not path.is_dir():
        return remembered_digest(path)
    suffixes = (*files.SUFFIXES, ".txt", ".vec")
    data = sorted(p for p in path.rglob("*") if p.is_file() and files.suffix_of(p) in suffixes)
    return digest([(p.relative_to(path).as_posix(), remembered_digest(p)) for p in data])


def local_path(settings: Source, workspace: Path) -> Path | None:
    """The stand-in, if there is one. A relative path starts at the workspace."""
    return workspace / Path(settings.source).expanduser() if settings.source else None


def source_hash(settings: Source) -> str | None:
    """The stand-in's hash. Where the file is missing, as in a clone, that in params.yaml serves."""
    path = local_path(settings, home())
    if path is None:
        return None
    return source_digest(path) if path.exists() else settings.sha256


def questions_path(settings: DataSettings) -> Path | None:
    """Where a profile's questions are, or will be downloaded to. None if they are generated."""
    if settings.generator and not settings.source:
        return None
    return local_path(settings, home()) or state("downloads", DROP.name)
