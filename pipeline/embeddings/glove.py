"""Streams a text file of word vectors and keeps the words that the data has.

A line is a word and its numbers, as in GloVe. The files of fastText and word2vec start with one
more line, which has the count of words and the width.
"""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pipeline.core.errors import UserError
from pipeline.data.files import blaming
from pipeline.embeddings.vectors import UNKNOWN, WordVectors, random_vector

WIDTH = 300  # GloVe 840B's
_LONGEST_LINE = 2**16
_HEADER = re.compile(rb"\d+ (?P<width>[1-9]\d{0,4})")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")


def read_glove(path: Path, vocabulary: Iterable[str]) -> WordVectors:
    """The vocabulary's vectors, from a text file, or a gzip, zip or folder that holds one.

    As in the file that the authors used, a word takes the vector of its lower-case form or, where
    it has none, of a capitalised form: the first, which in GloVe is the commonest.
    """
    wanted = {word.lower() for word in vocabulary}
    lower_case: dict[str, np.ndarray] = {}
    capitalised: dict[str, np.ndarray] = {}
    width = 0
    with blaming(path), _open(path) as file:
        _refuse_binary(file)
        for number, word, values in _entries(file):
            width = width or len(_vector(values, number))
            lowered = word.lower()
            found = lower_case if word == lowered else capitalised
            if lowered in wanted and lowered not in found:
                found[lowered] = _vector(values, number)
        if not width:
            raise UserError("holds no vectors")
    vectors = capitalised | lower_case | {UNKNOWN: random_vector(UNKNOWN, width)}
    return WordVectors(np.stack(list(vectors.values()), dtype=np.float32), list(vectors))


def check_coverage(vectors: WordVectors, counts: Counter[str]) -> str:
    """Says how many of the data's words have a vector, and refuses vectors that cannot serve.

    Good vectors may lack most distinct words, which are names and numbers, so the test is of the
    running text. But a few dozen words make up half of any text, so a small file needs more of it.
    """
    words: Counter[str] = Counter()
    for word, count in counts.items():
        words[word.lower()] += count
    known = words.keys() & vectors.words
    of_words, of_text = len(known) / len(words), sum(words[word] for word in known) / words.total()
    shares = (
        f"{len(known):,} of the data's {len(words):,} words ({of_words:.1%}), "
        f"which are {of_text:.1%} of its text"
    )
    if of_text < (3 / 4 if of_words < 1 / 10 else 1 / 3):
        raise UserError(
            f"has vectors for only {shares}. Name a fuller file in the data's language, "
            "or set the profile's `vectors.kind` to `encoder`."
        )
    return f"There are vectors for {shares}."


def _refuse_binary(file: io.BufferedReader) -> None:
    start = file.peek()[:4096].decode(errors="replace")
    if len(_NOT_TEXT.findall(start)) > len(start) / 10:  # real text files have a few broken words
        raise UserError(
            "is binary, like the .bin of word2vec and fastText, or else not UTF-8. Use the text "
            "form: a .vec file, or what gensim's `save_word2vec_format(binary=False)` writes."
        )


def _entries(file: io.BufferedReader) -> Iterator[tuple[int, str, bytes]]:
    """Each line's number, its word and its values. The first line sets the width."""
    width = 0
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
        line = line.removeprefix(codecs.BOM_UTF8).rstrip().replace(b"\t", b" ")
        if not line:
            continue
        if not width and (header := _HEADER.fullmatch(line)):
            width = int(header["width"])
            continue
        spaces = line.count(b" ")
        width = width or spaces
        if not width:
            raise UserError(f"line {number:,} holds no numbers after its word")
        if spaces < width:
            raise UserError(f"line {number:,} is cut short, or not a word and {width} numbers")
        if spaces == width:  # more mean a word with a space in it, which no token has
            word, _, values = line.partition(b" ")
            yield number, word.decode(errors="replace"), values


def _vector(values: bytes, line: int) -> np.ndarray:
    try:
        return np.asarray_chkfinite(np.array(values.split(b" "), dtype=np.float32))
    except ValueError:
        raise UserError(f"line {line:,} holds a value that is not a number") from None


def _file_of_vectors(names: Iterable[str]) -> str:
    """A .txt beside a .vec is a note. A .bin is picked only to be refused for what it is."""
    shown = sorted(name for name in names if not name.startswith((".", "__")))
    kinds = ([n for n in shown if n.lower().endswith(end)] for end in (".vec", ".txt", ".bin"))
    found = next(filter(None, kinds), [])
    if len(found) != 1:
        raise UserError(f"should hold one .vec or .txt file of vectors, and holds {len(found)}")
    return found[0]


@contextmanager
def _open(path: Path) -> Iterator[io.BufferedReader]:
    if path.is_dir():
        path /= _file_of_vectors(entry.name for entry in path.iterdir())
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                member = archive.open(_file_of_vectors(archive.namelist()))
                yield io.BufferedReader(member, 2**20)  # type: ignore[arg-type]
        elif suffix == ".gz":
            with gzip.open(path) as unpacked:
                yield io.BufferedReader(unpacked, 2**20)
        else:
            with path.open("rb") as file:
                yield file
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"not a whole, readable {suffix[1:]} file ({error})") from None
