"""Streams a vector file in GloVe's text form and keeps the words that the data has."""

import codecs
import gzip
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
from pipeline.embeddings.vectors import UNKNOWN, WordVectors, random_vector

WIDTH = 300
_LONGEST_LINE = 2**16


def read_glove(path: Path, vocabulary: Iterable[str]) -> WordVectors:
    """The vocabulary's vectors, from a text file, or a gzip, zip or folder that holds one.

    As in the file that the authors used, a word takes the vector of its lower-case form or, where
    it has none, of a capitalised form: the first, which in GloVe is the commonest.
    """
    wanted = {word.lower() for word in vocabulary}
    lower_case: dict[str, np.ndarray] = {}
    capitalised: dict[str, np.ndarray] = {}
    with blaming(path), _open(path) as file:
        for number, word, values in _entries(file):
            lowered = word.lower()
            found = lower_case if word == lowered else capitalised
            if lowered in wanted and lowered not in found:
                found[lowered] = _vector(values, number)
        if not lower_case and not capitalised:
            raise UserError(f"holds no {WIDTH}-wide vector for any word of the data")
    vectors = capitalised | lower_case | {UNKNOWN: random_vector(UNKNOWN, WIDTH)}
    return WordVectors(np.stack(list(vectors.values()), dtype=np.float32), list(vectors))


def _entries(file: IO[bytes]) -> Iterator[tuple[int, str, bytes]]:
    """Each line's number, its word and its values."""
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
        line = line.removeprefix(codecs.BOM_UTF8).rstrip()
        spaces = line.count(b" ")
        if line and spaces < WIDTH:
            raise UserError(f"line {number:,} is cut short, or not a word and {WIDTH} numbers")
        if spaces == WIDTH:  # more mean a word with a space in it, which no token has
            word, _, values = line.partition(b" ")
            yield number, word.decode(errors="replace"), values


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
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                member = archive.open(_only_text_file(archive.namelist()))
                yield io.BufferedReader(member, 2**20)  # type: ignore[type-var]
        elif suffix == ".gz":
            with gzip.open(path) as unpacked:
                yield io.BufferedReader(unpacked, 2**20)
        else:
            with path.open("rb") as file:
                yield file
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"not a whole, readable {suffix[1:]} file ({error})") from None
