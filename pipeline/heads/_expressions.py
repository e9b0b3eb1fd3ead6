"""Finds the expressions that reach an answer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import MAX_PREC, Decimal, localcontext
from itertools import islice

import numpy as np

from pipeline.data.examples import MOST_LABELS

# A label is a form and its operands' places. In THREE, 2k adds operand k and 2k + 1 subtracts it.
ONE, SUM, DIFFERENCE, THREE = range(4)
_PRIME, _ROWS_AT_ONCE = 1_000_003, 128
_Search = Callable[[Sequence[Decimal], Decimal], Iterator[list[int]]]


def find_expressions(
    values: Sequence[Decimal], targets: Sequence[Decimal], operands: int
) -> list[list[int]]:
    """The labels of every valid expression of up to `operands` values that reaches a target.

    Three operands count only where fewer fail: most such sums hit an answer by chance.
    """
    targets = [target for target in dict.fromkeys(targets) if target >= 0]

    def labels_from(search: _Search) -> list[list[int]]:
        labels = (label for target in targets for label in search(values, target))
        return list(islice(labels, MOST_LABELS))

    with localcontext(prec=MAX_PREC):
        found = labels_from(_up_to_two)
        if not found and operands == 3:
            found = labels_from(_three)
    return found


def _places(values: Sequence[Decimal]) -> dict[Decimal, list[int]]:
    places = defaultdict(list)
    for place, value in enumerate(values):
        places[value].append(place)
    return places


def _up_to_two(values: Sequence[Decimal], target: Decimal) -> Iterator[list[int]]:
    places = _places(values)
    yield from ([ONE, a, 0, 0] for a in places.get(target, ()))
    for a, value in enumerate(values):
        yield from ([SUM, a, b, 0] for b in places.get(target - value, ()) if a < b)
        yield from ([DIFFERENCE, a, b, 0] for b in places.get(value - target, ()) if a != b)


def _three(values: Sequence[Decimal], target: Decimal) -> Iterator[list[int]]:
    """Signed triples with this sum, by one look-up for each signed pair.

    Pairs are first sifted all at once by their remainders, which an exact sum must share.
    """
    terms = [signed for value in values for signed in (value, -value)]
    places = _places(terms)
    ratios = (number.as_integer_ratio() for number in (*terms, target))
    *own, wanted = (top * pow(bottom, -1, _PRIME) % _PRIME for top, bottom in ratios)
    remainders, is_a_term = np.array(own, dtype=np.int32), np.zeros(_PRIME, dtype=bool)
    is_a_term[remainders] = True
    for start in range(0, len(terms), _ROWS_AT_ONCE):
        firsts = remainders[start : start + _ROWS_AT_ONCE, None]
        may_fit = np.triu(is_a_term[(wanted - firsts - remainders[start:]) % _PRIME], 1)
        for a, b in (np.argwhere(may_fit) + start).tolist():
            for c in places.get(target - terms[a] - terms[b], ()):
                if a // 2 < b // 2 < c // 2:
                    yield [THREE, a, b, c]
