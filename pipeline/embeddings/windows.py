"""Cuts a text that is too long for an encoder into overlapping windows."""

from typing import Any, NamedTuple

_OVERLAP = 128


class Window(NamedTuple):
    """Pieces `start` to `stop` are encoded together, and `keep_from` to `keep_to` are kept."""

    start: int
    stop: int
    keep_from: int
    keep_to: int


def windows(pieces: int, size: int) -> list[Window]:
    """Overlapping windows; a piece is taken from the one where it is further from an edge."""
    overlap = min(_OVERLAP, size // 2)
    starts = range(0, max(pieces - overlap, 1), size - overlap)
    edges = [0, *(start + overlap // 2 for start in starts[1:]), pieces]
    return [
        Window(start, min(start + size, pieces), edges[index], edges[index + 1])
        for index, start in enumerate(starts)
    ]


def positions(config: Any) -> int:
    """An encoder's positions, down to a multiple of 8. RoBERTa's 514 positions give 512."""
    return config.max_position_embeddings // 8 * 8


def first_position(encoder: Any) -> int:
    """RoBERTa and its kin number their pieces from just after the position of padding."""
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def longest_sequence(encoder: Any) -> int:
    """How many pieces an encoder reads at once, its special ones included."""
    available = encoder.config.max_position_embeddings - first_position(encoder)
    return min(positions(encoder.config), available)
