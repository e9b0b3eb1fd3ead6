"""Tokens, extractors and labels."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.core.errors import UserError
from pipeline.data.examples import Examples, exact_sum
from pipeline.data.extractors import extractor_of
from pipeline.data.labels import MOST_LABELS, count_labels, examples_of, find_numbers
from pipeline.data.questions import Corpus
from pipeline.data.reader import read_drop
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.evaluation.coverage import measure_coverage
from pipeline.scoring import match
from tests.support import NAQANET, PAPER, asked, generated, params, resolve, spelled


def words(name, text):
    return [text[start:end] for start, end in TOKENIZERS[name](text)]


def found(settings, text):
    return find_numbers(text, TOKENIZERS[settings.tokens](text), extractor_of(settings))


def derive(passage, kind, *texts, settings=PAPER, **named):
    return examples_of(Corpus([asked(passage, kind, *texts, **named)]), settings)


def test_the_two_tokenizations():
    text = "forty-two  6-yard 9–4 ~5"
    assert words("split", text) == "forty - two 6 - yard 9 – 4 ~ 5".split()  # noqa: SIM905
    assert words("kept", text) == ["forty-two", "6-yard", "9", "–", "4", "~5"]


@pytest.mark.parametrize(
    ("text", "naqanet", "paper"),
    [
        ("a 27-yard kick", [27], [27]),
        ("sixty-four mules", [4], [64]),
        ("Eleven forts and forty guns", [], [11, 40]),
        ("rose 2.4% or .3 points", [], ["2.4", ".3"]),
        ("lost 31-7 in 1812–1815", [31, 7, 1812, 1815], [31, 7, 1812, 1815]),
        ("45,000 sheep", [45000], [45000]),
        ("a two-point play, the point of it", [2], [2]),
        ("6.2 billion, a hundred", [], ["6.2"]),
        ("NaN, inf and 1e5", [], []),
        ("a fifty-fifty chance", [], [50, 50]),
        ("a one-two punch", [1, 2], [1, 2]),
        ("a twenty-five-yard line", [5], [25]),
        ("two-hundred-and-six men", [2, 6], [206]),
        ("someone often", [], []),
    ],
)
def test_extractors(text, naqanet, paper):
    for settings, expected in ((NAQANET, naqanet), (PAPER, paper)):
        assert [number.value for number in found(settings, text)] == list(map(Decimal, expected))


@pytest.mark.parametrize(
    "scale", {"": 1, "-thousand": 10**3, "-million": 10**6, "-billion": 10**9}.items()
)
def test_word2number_is_right_on_every_form_that_it_is_given(scale):
    for value in range(1, 1000):
        assert [n.value for n in extractor_of(PAPER)(spelled(value) + scale[0])] == [
            value * scale[1]
        ]


bits = [
    "one",
    "Twenty",
    "hundred",
    "point",
    "7",
    "0",
    "1,2",
    ".",
    "-",
    "–",
    "~",
    " ",
    "\n",
    "x",
    "🙂",
    "٣",
    "ſix",
]
texts = st.one_of(st.text(max_size=40), st.lists(st.sampled_from(bits), max_size=12).map("".join))


@given(texts, st.sampled_from(list(TOKENIZERS)))
def test_tokens_cover_the_text_in_order(text, name):
    edges = [edge for token in TOKENIZERS[name](text) for edge in token]
    assert edges == sorted(edges) and all(words(name, text))
    assert "".join(words(name, text)) == "".join(text.split())


@given(texts, st.sampled_from([NAQANET, PAPER]))
def test_each_number_has_a_token_to_itself_and_reads_the_same_alone(text, settings):
    numbers = found(settings, text)
    assert len({number.token for number in numbers}) == len(numbers)
    for number in numbers:
        (alone,) = extractor_of(settings)(text[number.start : number.end])
        assert alone.value == number.value and alone.value.is_finite()


@given(st.lists(st.integers(0, 40), max_size=8), st.integers(0, 60), st.sampled_from([1, 10]))
def test_expressions_are_exactly_those_that_give_the_answer(values, target, divisor):
    passage = " and ".join(str(Decimal(value) / divisor) for value in values)
    answer = str(Decimal(target) / divisor)
    example = derive(passage, "number", answer).cut(0, 100, 100)
    for terms in example.derivations.expressions:
        signed = [
            (term // abs(term), example.numbers[abs(term) - 1].value) for term in terms if term
        ]
        assert exact_sum(signed) == answer
    pairs = [(a, b) for index, a in enumerate([*values, 0]) for b in values[:index]]
    expected = sum(s * a + t * b == target for a, b in pairs for s in (1, -1) for t in (1, -1))
    assert len(example.derivations.expressions) == expected


@given(st.lists(st.sampled_from(["the", "Red", "fox", "ran", "red"]), min_size=1), st.data())
def test_every_span_decodes_to_its_answer(passage, data):
    first = data.draw(st.integers(0, len(passage) - 1))
    last = data.draw(st.integers(first, len(passage) - 1))
    answer = " ".join(passage[first : last + 1])
    spans = derive(" ".join(passage), "span", answer).derivations[0].passage_spans
    assert [first, last] in spans
    assert all(match([" ".join(passage[a : b + 1])], [answer]) == (1, 1) for a, b in spans)


def test_sums_are_exact():
    assert derive("0.1 and 0.2", "number", "0.3").derivations[0].expressions == [[1, 2]]
    assert exact_sum([(1, Decimal("1" * 40)), (-1, Decimal("0.50"))]) == "1" * 39 + "0.5"
    assert exact_sum([(1, Decimal(1000))]) == "1000"
    assert exact_sum([(-1, Decimal(0))]) == exact_sum([]) == "0"


def test_each_part_of_a_date_is_an_answer_and_no_count():
    derivations = derive("On 3 May, 7 ships", "date", "3", "May").derivations[0]
    assert derivations == ([[1, 1], [2, 2]], [], [[0, 1], [0, 1]], None)


def test_a_limit_cuts_numbers_and_labels():
    example = derive("9 and 5 and 4", "number", "4").cut(0, 3, 10)
    assert [number.value for number in example.numbers] == [9, 5]
    assert example.derivations == ([], [], [[1, -2]], 4)


def test_degenerate_passages_are_bounded():
    assert len(derive("5 " * 1000, "number", "0").derivations[0].expressions) == MOST_LABELS
    with pytest.raises(UserError, match="1,000 numbers"):
        derive("five " * 1001, "number", "0")


def test_labels_survive_storage(tmp_path):
    examples = examples_of(generated(), PAPER)
    examples.corpus.save(tmp_path / "c")
    examples.tokens.save(tmp_path / "t")
    examples.save_labels(tmp_path / "l")
    loaded = Examples.load(tmp_path / "c", tmp_path / "t", tmp_path / "l")
    assert (loaded.numbers, loaded.derivations) == (examples.numbers, examples.derivations)
    assert loaded.parts == examples.parts and any(part.mentions for part in loaded.parts)
    assert loaded.tokens.words_of(3) == examples.tokens.words_of(3)


def test_the_demo_needs_every_head_and_the_paper_extractor():
    examples = examples_of(generated(30), PAPER)
    has = [(*map(bool, d[:3]), d.whole_number in range(10)) for d in examples.derivations]
    assert {row.index(True) for row in has if sum(row) == 1} == {0, 1, 2, 3}
    assert count_labels(examples)["derivable"] == len(has)
    assert count_labels(examples_of(generated(30), NAQANET))["derivable"] < 0.9 * len(has)


def test_coverage_of_real_drop(drop_dev):
    corpus = read_drop(drop_dev)
    baseline = measure_coverage(corpus, resolve(params(), "simple_baseline", "paper"))
    assert (baseline["derivable"], baseline["derivable_ids"]) == (7_655, 7_654)
    modified = measure_coverage(corpus, resolve(params(), "simple_ne", "paper"))
    assert modified["derivable"] / modified["questions"] > 0.84
    best = measure_coverage(corpus, resolve(params(), "best", "paper"))
    assert best["derivable"] / best["questions"] >= 0.95
