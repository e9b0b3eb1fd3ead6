"""A frozen encoder's output for each word piece of each text. It serves every tokenization."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.data.tokens import Tokens

VECTORS, FIRST, STARTS = "vectors.f16", "first.npy", "starts.npy"


@dataclass(frozen=True)
class PieceCache:
    """Text i has the pieces from `first[i]` up to `first[i + 1]`, and at least one."""

    first: np.ndarray  # [texts + 1]
    starts: np.ndarray  # [pieces], in characters
    vectors: np.ndarray  # [pieces, width], float16

    @classmethod
    def load(cls, folder: Path) -> "PieceCache":
        starts = np.load(folder / STARTS)
        vectors = np.memmap(folder / VECTORS, dtype="<f2", mode="r").reshape(len(starts), -1)
        return cls(np.load(folder / FIRST), starts, vectors)

    def last_pieces(self, tokens: Tokens) -> np.ndarray:
        """For each token, the row of the last piece that starts before the token ends."""
        rows = []
        for text, (first, stop) in enumerate(zip(self.first, self.first[1:], strict=False)):
            before = np.searchsorted(self.starts[first:stop], tokens.offsets_of(text)[:, 1])
            rows.append(first + np.maximum(before - 1, 0))
        return np.concatenate(rows)
