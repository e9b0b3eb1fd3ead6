"""The tokens of a corpus, in flat arrays."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.data.questions import read_columns


@dataclass(frozen=True)
class Tokens:
    """Text i has the tokens from `first[i]` up to `first[i + 1]`."""

    first: np.ndarray  # [texts + 1]
    offsets: np.ndarray  # [tokens, (start, end)], in characters
    word_ids: np.ndarray  # [tokens], into `words`
    words: list[str]

    @classmethod
    def of(cls, texts: Iterable[str], tokenize: Callable[[str], list[tuple[int, int]]]) -> "Tokens":
        words: dict[str, int] = {}
        rows = []
        for text in texts:
            # An empty text gets one empty token, so that every softmax has something to pick.
            offsets = tokenize(text) or [(0, 0)]
            row = [(s, e, words.setdefault(text[s:e], len(words))) for s, e in offsets]
            rows.append(np.array(row, dtype=np.int32))
        first = np.cumsum([0, *map(len, rows)])
        flat = np.concatenate(rows)
        return cls(first, flat[:, :2].copy(), flat[:, 2].copy(), list(words))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.first)

    def offsets_of(self, text: int) -> np.ndarray:
        return self.offsets[self.first[text] : self.first[text + 1]]

    def words_of(self, text: int) -> list[str]:
        ids = self.word_ids[self.first[text] : self.first[text + 1]]
        return [self.words[index] for index in ids.tolist()]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("first", "offsets", "word_ids"):
            np.save(folder / f"{name}.npy", getattr(self, name))
        pq.write_table(pa.table({"word": self.words}), folder / "words.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Tokens":
        first, offsets, ids = (
            np.load(folder / f"{n}.npy") for n in ("first", "offsets", "word_ids")
        )
        return cls(first, offsets, ids, read_columns(folder / "words.parquet")[0])
