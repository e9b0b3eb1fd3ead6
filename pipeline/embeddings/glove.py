"""Streams a vector file in GloVe's text form and keeps the words that the data has."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from pipeline.core.errors import UserError
from pipeline.data.files import blaming
from pipeline.embeddings.vectors import WordVectors

WIDTH = 300
_LONGEST_LINE = 2**16


def read_glove(path: Path, vocabulary: Iterable[str]) -> WordVectors:
    """`path` is the text file, or a zip or folder that holds one."""
    wanted = {word.lower().encode() for word in vocabulary}
    found: dict[str, np.ndarray] = {}
    with blaming(path), _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
            line = line.removeprefix(codecs.BOM_UTF8).rstrip()
            spaces = line.count(b" ")
            if line and spaces < WIDTH:
                raise UserError(f"line {number:,} is cut short, or not a word and {WIDTH} numbers")
            word, _, values = line.partition(b" ")
            # More spaces mean a word with a space in it, which no token has.
            if spaces == WIDTH and word in wanted:
                found.setdefault(word.decode(), _vector(values, number))
        if not found:
            raise UserError(f"holds no {WIDTH}-wide vector for any word of the data")
    return WordVectors(np.stack(list(found.values())), list(found))


def _vector(values: bytes, line: int) -> np.ndarray:
    try:
        return np.asarray_chkfinite(np.array(values.split(), dtype=np.float32))
    except ValueError:
        raise UserError(f"line {line:,} holds a value that is not a number") from None


def _only_text_file(names: Iterable[str]) -> str:
    texts = [name for name in names if name.endswith(".txt") and not name.startswith((".", "__"))]
    if len(texts) != 1:
        raise UserError(f"should hold one .txt file of vectors, and holds {len(texts)}")
    return texts[0]


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    if path.is_dir():
        path /= _only_text_file(entry.name for entry in path.iterdir())
    if path.suffix.lower() != ".zip":
        with path.open("rb") as file:
            yield file
        return
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.open(_only_text_file(archive.namelist()))
            yield io.BufferedReader(member, 2**20)  # type: ignore[type-var]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"not a whole, readable zip file ({error})") from None
