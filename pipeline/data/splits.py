"""Gives a profile its training and held-out questions."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.data import files
from pipeline.data.generator import generate
from pipeline.data.questions import PARTS, Corpus
from pipeline.data.reader import from_passages, read_drop
from pipeline.data.settings import DataSettings


def _hash(passage: str) -> int:
    """By text and not by id, since DROP has some passages under two ids."""
    return int(hashlib.sha256(passage.encode()).hexdigest(), 16)


def is_held_out(passage: str) -> bool:
    return _hash(passage) % 4 == 0


def is_set_aside(passage: str) -> bool:
    """A fifth, by other digits of the hash than those that hold a passage out."""
    return _hash(passage) // 4 % 5 == 0


def split_by_passage(
    corpus: Corpus, is_scored: Callable[[str], bool] = is_held_out
) -> dict[str, Corpus]:
    parts = {
        part: Corpus([q for q in corpus.questions if is_scored(q.passage) == (part == "dev")])
        for part in PARTS
    }
    for part, found in parts.items():
        if not found.questions:
            raise UserError(f"too few passages to split: none falls in the {part} part")
    return parts


def load_parts(settings: DataSettings, path: Path | None) -> dict[str, Corpus]:
    """Reads `path`, or without one runs the generator."""
    parts = _whole_parts(settings, path)
    return split_by_passage(parts["train"], is_set_aside) if settings.aside else parts


def _whole_parts(settings: DataSettings, path: Path | None) -> dict[str, Corpus]:
    if path is None:
        assert settings.generator
        return split_by_passage(Corpus.of(from_passages(generate(settings.generator))))
    if settings.split == "by_passage":
        corpus = read_drop(path)
        with files.blaming(path):
            return split_by_passage(corpus)
    if path.is_file() and not files.is_collection(path):
        raise UserError(
            f"{path}: `split: official` needs a folder or zip with a train and a dev file. "
            "To split one file, set `split: by_passage`."
        )
    return {part: read_drop(path, part) for part in PARTS}
