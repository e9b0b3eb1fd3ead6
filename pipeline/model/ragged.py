"""Cutting padded batches from flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


def padded_places(first: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices into a flat array, and which are real; both [rows, longest]. Padding points at 0."""
    steps = np.arange(max(lengths.max(), 1))
    real = steps < lengths[:, None]
    return (first[:, None] + steps) * real, real


@dataclass(frozen=True)
class Ragged:
    """A list of integer tuples for each question."""

    values: np.ndarray  # [items + 1, width]; item 0 is the padding
    first: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, lists: Iterable[Sequence[Sequence[int]]], width: int) -> "Ragged":
        items: list[Sequence[int]] = [(0,) * width]
        ends = [1]
        for entries in lists:
            items += entries
            ends.append(len(items))
        return cls(np.array(items, dtype=np.int64), np.array(ends[:-1]), np.diff(ends))

    def places(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return padded_places(self.first[rows], self.lengths[rows])

    def pad(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places, real = self.places(rows)
        return self.values[places], real
