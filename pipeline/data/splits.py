"""Gives a profile its training and held-out questions."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.data import files, sources
from pipeline.data.downloads import download
from pipeline.data.generator import generate
from pipeline.data.leakage import count_trained_on
from pipeline.data.passage_list import PassageList
from pipeline.data.questions import ASIDE, PARTS, Corpus
from pipeline.data.reader import from_passages, read_drop
from pipeline.data.settings import DataSettings


def _hash(passage: str) -> int:
    """The number that decides a passage's part. It is of the text, as some have two ids in DROP."""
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


def fetch_parts(settings: DataSettings) -> dict[str, Corpus]:
    """A profile's parts, from its source, its generator or else the official download."""
    path = sources.local_path(settings, home())
    if path is None and settings.generator is None:
        path = download(sources.DROP, state("downloads"))
    return load_parts(settings, path)


def load_parts(settings: DataSettings, path: Path | None) -> dict[str, Corpus]:
    """A profile's parts by name, from `path` or, without one, from the generator.

    A held-out part is refused if too much of it is trained on.
    """
    parts = _whole_parts(settings, path)
    if listed := PassageList.of(settings):
        parts["train"] = listed.pick_training(parts)
    if settings.aside or settings.choose_on == "aside":
        train, aside = split_by_passage(parts["train"], is_set_aside).values()
        count_trained_on(aside, train, "the passages set aside")
        if settings.aside:
            return {"train": train, "dev": aside}
        parts |= {"train": train, ASIDE: aside}
    count_trained_on(parts["dev"], parts["train"], "the dev part")
    return parts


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
