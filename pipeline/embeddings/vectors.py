"""Frozen word vectors, looked up in lower case."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from pipeline.core.storage import write_json

SPREAD = 0.38  # the standard deviation of GloVe 840B's values
# The row that all words without a vector share. In capitals, so that it is no word's own.
UNKNOWN = "<UNKNOWN>"


def random_vector(word: str, width: int) -> np.ndarray:
    """Straight from a hash, so that a saved model does not rest on a generator's version."""
    bits = np.frombuffer(hashlib.shake_256(word.encode()).digest(2 * width), dtype="<i2")
    return bits * (SPREAD * 3**0.5 / 2**15)


@dataclass(frozen=True)
class WordVectors:
    """`table` has a row for each of `words` or, given a tokenizer, for each word piece."""

    table: np.ndarray
    words: Sequence[str] = ()
    tokenizer: Tokenizer | None = None

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        """[words, width]. A word without a vector gets the row `UNKNOWN` or, from a table that
        has none, a random vector that depends on the word alone."""
        lowered = [word.lower() for word in words]
        if self.tokenizer:
            rows = [self.tokenizer.encode(word, add_special_tokens=False).ids for word in lowered]
        else:
            row_of = {word: [row] for row, word in enumerate(self.words)}
            unknown = row_of.get(UNKNOWN, [])
            rows = [row_of.get(word, unknown) for word in lowered]
        found = np.empty((len(words), self.width), dtype=np.float32)
        for index, (word, row) in enumerate(zip(lowered, rows, strict=True)):
            if row:
                found[index] = self.table[row].mean(0, dtype=np.float32)
            else:
                found[index] = random_vector(word, self.width)
        return found

    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.words)
        np.save(folder / "table.npy", self.table)
        if self.tokenizer:
            self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        pieces = folder / "tokenizer.json"
        return cls(
            np.load(folder / "table.npy"),
            json.loads((folder / "words.json").read_bytes()),
            Tokenizer.from_file(str(pieces)) if pieces.exists() else None,
        )
