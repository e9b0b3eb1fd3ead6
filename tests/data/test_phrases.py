"""The `extended` extractor."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.data.extractors import extended_numbers
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from tests.support import EXTENDED, asked, spelled


def values(text):
    return [number.value for number in extended_numbers(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 27-yard kick, lost 31-7 in 1812–1815", "27 31 7 1812 1815"),
        ("rose 2.4% or .3 points to 45,000 in 1990.", "2.4 .3 45000 1990"),
        ("Forty two mules and sixty-four carts", "42 64"),
        ("a hundred and six oars, a thousand and two sails", "106 1002"),
        ("seven million seven thousand", "7007000"),
        ("two thousand, four hundred men", "2400"),
        ("two thousand, four of them ill", "2000 4"),
        ("nineteen hundred and five", "1905"),
        ("between two hundred and three hundred", "200 300"),
        ("two hundred and three thousand", "203000"),
        ("between five thousand and two million", "5000 2000000"),
        ("6.2 billion, 3 thousand and 4 more", "6200000000 3000 4"),
        ("half a million, two and a half million", "500000 2500000"),
        ("a dozen eggs, two dozen hens, half a dozen geese, dozens more", "12 24 6"),
        ("the 1st, 22nd, 103rd and 4th", "1 22 103 4"),
        ("the Twelfth, twenty-first and ninetieth", "12 21 90"),
        ("the one hundredth time, a second hundred", "100 2"),
        ("$5, £1,200, US$3.5bn, €4m and $2 million", "5 1200 3500000000 4000000 2000000"),
        ("4m wide, 12km long, in the 1970s", "4 12 1970"),
        ("from −7 to -2.5 (-$3)", "-7 -2.5 -3"),
        ("won 20 -10, 5%-9% and the B-52", "20 10 5 9 52"),
        ("rooms 1,2,3 at 4:15 in 1998/99", "1 2 3 4 15 1998 99"),
        ("twenty. One left; fifty-fifty; one two", "20 1 50 50 1 2"),
        ("someone often, a point, several hundred, NaN, H2O", ""),
    ],
)
def test_each_kind(text, expected):
    assert values(text) == [Decimal(value) for value in expected.split()]


@given(st.lists(st.integers(0, 999), min_size=4, max_size=4), st.sampled_from(["", "and "]))
def test_any_number_in_words(groups, link):
    scales = [" billion", " million", " thousand", ""]
    words = [spelled(g).replace("-", " ") + s for g, s in zip(groups, scales, strict=True) if g]
    text = " ".join(words).replace("hundred t", f"hundred {link}t").replace("and thous", "thous")
    total = sum(group * 1000**power for power, group in enumerate(reversed(groups)))
    assert values(f"Some {text} came.") == [total] * bool(total)


BITS = ["a", "half", "and", "one", "forty", "hundred", "million", "dozen", "third", "7", ".5"]
BITS += [",", "-", "−", "$", "m", "th", "٣", "İ", "\n", " ", " ", " "]


@given(st.one_of(st.text(max_size=30), st.lists(st.sampled_from(BITS), max_size=14).map("".join)))
def test_numbers_are_in_order_and_start_in_their_token(text):
    examples = examples_of(Corpus([asked(text, "number", "1")]), EXTENDED)
    edges = [edge for number in examples.numbers[0] for edge in (number.start, number.end)]
    assert edges == sorted(edges)
    for number in examples.numbers[0]:
        start, end = examples.tokens.offsets_of(0)[number.token]
        assert start <= number.start < end and number.value.is_finite()


def test_a_number_covers_all_its_words_and_stays_exact():
    text = "It cost $1.5 million on the 3rd."
    assert [text[n.start : n.end] for n in extended_numbers(text)] == ["$1.5 million", "3rd"]
    assert values("1" * 40 + " thousand") == [Decimal("1" * 40 + "000")]
