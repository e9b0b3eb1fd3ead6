"""Regular fractions of a grid of two-level factors.

The first factors, A, B, C and so on, take every combination. Each further one follows from a
generator: "ABC" puts it at its second level when an odd number of A, B and C are at theirs.
"""

from itertools import combinations, product
from string import ascii_uppercase

# The usual generators of the textbooks (Box, Hunter and Hunter; Montgomery), by the number of
# models and of factors. They are given where they beat the rule in `_generators`.
_TEXTBOOK = {
    (16, 9): "ABC BCD ACD ABD ABCD",
    (16, 10): "ABC BCD ACD ABD ABCD AB",
    (32, 7): "ABCD ABDE",
    (32, 8): "ABC ABD BCDE",
    (32, 9): "BCDE ACDE ABDE ABCE",
    (32, 10): "ABCD ABCE ABDE ACDE BCDE",
    (64, 8): "ABCD ABEF",
    (64, 9): "ABCD ACEF CDEF",
    (128, 9): "ACDFG BCEFG",
    (128, 10): "ABCG BCDE ACDF",
    (128, 11): "ABCG BCDE ACDF ABCDEFG",
}


def fewest_models(factors: int) -> int:
    """The size of the smallest fraction in which no two main effects are aliased."""
    return 2 ** factors.bit_length()


def _generators(free: int, factors: int) -> list[str]:
    letters = ascii_uppercase[:free]
    if factors == free + 1:
        return [letters]
    if (2**free, factors) in _TEXTBOOK:
        return _TEXTBOOK[2**free, factors].split()
    # Words of odd length come first: they alias no main effect with a two-way interaction.
    lengths = sorted(range(2, free + 1), key=lambda length: (length % 2 == 0, -length))
    words = ["".join(word) for length in lengths for word in combinations(letters, length)]
    return words[: factors - free]


def fraction(factors: int, models: int) -> list[tuple[int, ...]]:
    """Each model's levels, 0 or 1. `models` is a power of two, and the first has only zeros."""
    free = models.bit_length() - 1
    words = [[ascii_uppercase.index(letter) for letter in w] for w in _generators(free, factors)]
    return [
        (*levels, *(sum(levels[factor] for factor in word) % 2 for word in words))
        for levels in product((0, 1), repeat=free)
    ]
