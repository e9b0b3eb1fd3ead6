"""The `extended` extractor."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.parts import checked_numbers
from pipeline.core.errors import UserError
from pipeline.data.extractors import extractor_of
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from tests.support import EXTENDED, asked, spelled

BOTH_READINGS = NumberSettings(tokens="kept", extractor="extended", unscaled=True)
extended_numbers = extractor_of(EXTENDED)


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
        # HTML references
        ("7.5&#160;billion for 30&#160;km", "7500000000 30"),
        ("2&nbsp;million, 9&#xA0;t, 8&amp;#160;m, caf&#233; R&D; 6", "2000000 9 8 6"),
        ("1914&#8211;18 at &#8722;5&#176;C for 2&#189; days", "1914 18 -5 2.5"),
        # Thousands set apart by spaces
        ("some 68 000 sheep and 1 204 350 goats", "68000 1204350"),
        ("7\u202f250.5 t, 3&#160;100 t, 10 500-12 500 t", "7250.5 3100 10500 12500"),
        ("by 1871 300 mills; on June 4 250 men; 3 100-yard runs", "1871 300 4 250 3 100"),
        ("won 21-14 500 fans; on May 2 150 000; in May 12 000", "21 14 500 2 150000 12000"),
        # Fractions
        ("two million and a half, a dozen and a half", "2500000 18"),
        ("a quarter of a million, three-quarters of a billion", "250000 750000000"),
        ("a quarter million, a half-million, half of a thousand", "250000 500000 500"),
        ("a third of a million, two fifths of a million", "333000 400000"),
        ("six and one-half, one and three quarters, 4 and a half", "6.5 1.75 4.5"),
        ("1½ million, ¾ inch, 5 1/2 sacks, on 3 1/2/2004", "1500000 .75 5.5 3 1 2 2004"),
        ("one-half of it, three-quarters full, after three quarters", ".5 .75 3"),
        ("one-fifth rode, two-thirds walked; two third-down plays", ".2 .667 2 3"),
        ("aged 18 and a quarter of them; in 1990 and a half", "18 1990"),
        # Fractions in figures, and the pairs that only look like them
        ("1/4 million sheep, $3/4 billion, 1/2 a million", "250000 750000000 500000"),
        ("1/3 of a million, 2/5 of the crew, 1/2 of 4%", "333000 .4 .5 4"),
        ("took 2/3rds, or 1/40th of a ton; ⅓ left, 5⁄8 stayed", ".667 .025 .333 .625"),
        ("a 1/4-mile track, a 3/16 inch bolt, 1/2 an hour", ".25 .1875 .5"),
        ("2 1/3 million, 1-1/2 miles, 33 1/3 percent", "2333000 1.5 33.333"),
        ("1/4 to 1/2 of it; 1/2 to 2 million", ".25 .5 500000 2000000"),
        ("spent on 1/2 million seeds, on 2/3 of the land, 1/2 dozen", "500000 .667 6"),
        ("in 1840 1/2 of the town burnt", "1840 .5"),
        ("hit 2/3 passes, went 1/2 on kicks and 4/9 for 50 yards", "2 3 1 2 4 9 50"),
        ("completed 3/4 of his passes, and 17/30 of them", "3 4 17 30"),
        ("on 3/4 of that year; after 9/11 of course; 1/2/2004", "3 4 9 11 1 2 2004"),
        ("the 2/5th Rifles, 5/4 of it, 1/0 of it, 4/8 of them", "2 5 5 4 1 0 4 8"),
        # Other scale words, and short ones
        ("7 lakh, Rs. 2.5 crore, three lakhs, 4-5 crores", "700000 25000000 300000 4e7 5e7"),
        ("a lakh, two lakh fifty thousand, 2 lakh crore; lakhs more", "100000 250000 2e12"),
        ("£2 bn, €7 mn, $5 M, $1.5 tn, USD 6m, Rs 3 cr", "2e9 7e6 5e6 1.5e12 6e6 3e7"),
        ("2.5 bn litres, 8mn people, between $1 and $2 bn", "2.5e9 8e6 1e9 2e9"),
        ("$5 m-$6 m", "5e6 6e6"),
        ("2 Bn marched 9 m; 6 tn of coal; a $5 B-side; $4 more", "2 9 6 5 4"),
        # A scale word as an ordinal
        ("his thousandth game, the Millionth car, its hundredth year", "1000 1000000 100"),
        ("the hundred thousandth, the hundred and first", "100000 101"),
        ("by a hundredth of a second, or three thousandths; the one-hundredth", ".01 .003 100"),
        ("the Hundred Days, several hundred third parties, hundredths", "3"),
        # Spoken decimals
        ("seven point two five, zero point oh one, two point one million", "7.25 .01 2100000"),
        ("at one point two men left; a six point first half", "1 2 6 1"),
        # Signs
        ("minus forty, negative 1.5%, negative-3, minus $2 million", "-40 -1.5 -3 -2000000"),
        ("$-8, -US$4m, −£3, -2 and a half", "-8 -4000000 -3 -2.5"),
        ("nine minus two, plus or minus 3, $5-$9", "9 2 3 5 9"),
        # A scale that a range shares
        ("between 5 and 6 billion, 2-3 thousand", "5000000000 6000000000 2000 3000"),
        ("$1.5–2m, from 7 to 4 million", "1500000 2000000 7000000 4000000"),
        ("two or three hundred thousand", "200000 300000"),
        ("from 500 to 2 million, ten to two hundred", "500 2000000 10 200"),
        ("5 and 6 million; 2% to 3 million", "5 6000000 2 3000000"),
        ("in 2009 to 3000 million; on May 3 to 4 million", "2009 3000000000 3 4000000"),
        ("in 1907/08 to 9 million; lot 2 - £5 million", "1907 8 9000000 2 5000000"),
        # "Second"
        ("a forty-second wait, the forty-second queen, his forty-second year", "40 42 42"),
        ("the twenty-second clock, a 10-second lead, one second, 5 m per second", "20 10 1 5"),
        ("half a second, a second later, a second goal", "2"),
        ("twenty second-half points, thirty first downs", "20 2 30 1"),
        ("twenty-first-century art, the twenty second of May", "21 22"),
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
BITS += ["&#160;", "&#8722;", "&#1;", "½", "000", "minus", "point", "second", "to", "of", "between"]
BITS += [",", "-", "−", "$", "m", "th", "٣", "İ", "\n", " ", " ", " "]
BITS += ["1/2", "/", "⁄", "0", "bn", "lakh", "hundredth"]


@given(st.one_of(st.text(max_size=30), st.lists(st.sampled_from(BITS), max_size=14).map("".join)))
def test_numbers_are_in_order_and_start_in_their_token(text):
    examples = examples_of(Corpus([asked(text, "number", "1")]), EXTENDED)
    edges = [edge for number in examples.numbers[0] for edge in (number.start, number.end)]
    assert edges == sorted(edges)
    for number in examples.numbers[0]:
        start, end = examples.tokens.offsets_of(0)[number.token]
        assert start <= number.start < end and number.value.is_finite()


@given(st.lists(st.sampled_from(BITS), max_size=10), st.sampled_from(["", " "]))
def test_both_readings_keep_the_numbers_in_the_order_of_their_tokens(bits, space):
    examples = examples_of(Corpus([asked(space.join(bits), "number", "1")]), BOTH_READINGS)
    tokens = [number.token for number in examples.numbers[0]]
    assert tokens == sorted(tokens) and all(t < examples.tokens.lengths[0] for t in tokens)


def test_offsets_are_those_of_the_raw_text():
    text = "Caf&#233; sales: 3.1&#160;million, or minus 12&#160;500&#160;kg."
    covered = [text[n.start : n.end] for n in extended_numbers(text)]
    assert covered == ["3.1&#160;million", "minus 12&#160;500"]


def test_unscaled_lets_an_expression_use_either_reading():
    text = "Sales rose from 4.5 million to $6.2bn in 2001."
    corpus = Corpus([asked(text, "number", answer) for answer in ("1.7", "6195500000")])
    off, on = (examples_of(corpus, settings) for settings in (EXTENDED, BOTH_READINGS))
    assert [bool(found.expressions) for found in off.derivations] == [False, True]
    assert [found.expressions for found in on.derivations] == [[[-1, 3]], [[-2, 4]]]
    covered = [text[number.start : number.end] for number in on.numbers[0]]
    assert covered == ["4.5", "4.5 million", "$6.2", "$6.2bn", "2001"]
    assert [on.tokens.words_of(0)[n.token] for n in on.numbers[0][:2]] == ["4.5", "million"]


def test_unscaled_is_stored_only_where_it_is_on_and_needs_scale_words():
    assert EXTENDED.model_dump() == {"tokens": "kept", "extractor": "extended"}
    assert NumberSettings(**BOTH_READINGS.model_dump()).unscaled
    with pytest.raises(UserError, match="setting of the extractor `extended`"):
        checked_numbers("mine", NumberSettings(tokens="kept", extractor="paper", unscaled=True))


def test_a_number_covers_all_its_words_and_stays_exact():
    text = "It cost $1.5 million on the 3rd."
    assert [text[n.start : n.end] for n in extended_numbers(text)] == ["$1.5 million", "3rd"]
    assert values("1" * 40 + " thousand") == [Decimal("1" * 40 + "000")]
