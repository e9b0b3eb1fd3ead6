"""What a fine-tuned encoder is told about each word piece, and could not learn from little data."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from pipeline.data.examples import Number

SHARED, MAGNITUDE = 3, 6  # how many hints `shared` and `magnitudes` give
_UNIT = re.compile(r"[\s-]*(%|[^\W\d]{0,4})")


def stems(tokenizer: Tokenizer) -> np.ndarray:
    """For each piece, a code that ignores case, a leading space and a plural s."""
    codes: dict[str, int] = {}
    pieces = (tokenizer.id_to_token(index) or "" for index in range(tokenizer.get_vocab_size()))
    bare = (piece.lstrip("Ġ▁").lower().removesuffix("s") for piece in pieces)
    return np.array([codes.setdefault(stem, len(codes)) for stem in bare])


def shared(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[own, SHARED] from two texts' stems: whether the other has it, how rare it is in the two,
    and whether the other has it beside the same neighbour."""
    same = own[:, None] == other
    found = same.any(1)
    rarity = found / (np.bincount(own)[own] * same.sum(1)).clip(min=1)
    pairs = (same[:-1, :-1] & same[1:, 1:]).any(1)
    in_pair = np.zeros_like(found)
    in_pair[:-1] |= pairs
    in_pair[1:] |= pairs
    return np.stack([found, rarity, in_pair], axis=1, dtype=np.float32)


def _kind(text: str, number: Number) -> str:
    """What a number is compared with: years, or numbers whose next word starts the same way."""
    written = text[number.start : number.end]
    if len(written) == 4 and written.isdigit() and 1000 <= number.value <= 2100:
        return "a year"
    unit = _UNIT.match(text, number.end)
    return unit[1].lower() if unit else ""


def magnitudes(text: str, numbers: Sequence[Number]) -> np.ndarray:
    """[numbers, MAGNITUDE]: that it is a number, its size, and among numbers of its kind its rank,
    whether it is the largest or the smallest, and its size against their mean."""
    found = np.zeros((len(numbers), MAGNITUDE), dtype=np.float32)
    values = np.array([float(number.value) for number in numbers]).clip(-1e20, 1e20)
    sizes = np.sign(values) * np.log1p(np.abs(values))
    found[:, 0], found[:, 1] = 1, sizes / 4 - 1
    kinds = defaultdict(list)
    for index, number in enumerate(numbers):
        kinds[_kind(text, number)].append(index)
    for rows in kinds.values():
        distinct, ranks = np.unique(sizes[rows], return_inverse=True)
        if len(distinct) > 1:
            top = len(distinct) - 1
            standard = (sizes[rows] - distinct.mean()) / distinct.std()
            found[rows, 2:] = np.stack([2 * ranks / top - 1, ranks == top, ranks == 0, standard], 1)
    return found
