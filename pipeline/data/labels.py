"""Finds each passage's numbers and every way to reach each main answer."""

import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from pipeline.data import limits
from pipeline.data.examples import MOST_LABELS, AnswerParts, Derivations, Examples, Number
from pipeline.data.extractors import Extractor, extractor_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from pipeline.data.tokenizers import TOKENIZERS, Offsets
from pipeline.data.tokens import Tokens

_LARGEST_COUNT = 10**6
_OUTER = string.punctuation + "‘’´"
_ARTICLES = frozenset({"a", "an", "the"})


def find_numbers(
    text: str, offsets: Offsets, extract: Extractor, unscaled: bool = False
) -> list[Number]:
    """A text's numbers, in order. With `unscaled`, "6.2 million" gives 6.2 and then 6,200,000."""
    if not extract.across_tokens:
        return [
            Number(found.value, token, start + found.start, start + found.end)
            for token, (start, end) in enumerate(offsets)
            for found in extract.checked(text[start:end])
        ]
    ends = [end for _, end in offsets]
    numbers = []
    for value, start, end, bare in extract.checked(text):
        token = bisect_right(ends, start)
        if unscaled and bare:
            numbers.append(Number(bare.value, token, bare.start, bare.end))
            # A head sees a number through its token, so the full value moves to the scale word.
            token = bisect_right(ends, end - 1)
        numbers.append(Number(value, token, start, end))
    return numbers


class _SpanSearch:
    """Matches answers in one text, ignoring case, outer punctuation and the text's articles."""

    def __init__(self, words: list[str]) -> None:
        self.words = [word.lower().strip(_OUTER) for word in words]
        self.places = defaultdict(list)
        for place, word in enumerate(self.words):
            self.places[word].append(place)

    def find(self, answers: list[list[str]]) -> list[list[int]]:
        spans = (span for answer in answers if answer for span in self._matches(answer))
        return list(islice(spans, MOST_LABELS))

    def _matches(self, answer: list[str]) -> Iterator[list[int]]:
        # As in AllenNLP the first word keeps its punctuation, so "St. Louis" matches nothing.
        rest = [word.strip(_OUTER) for word in answer[1:]]
        for first in self.places.get(answer[0], ()):
            last, matched = first, 0
            while matched < len(rest) and last + 1 < len(self.words):
                last += 1
                if self.words[last] == rest[matched]:
                    matched += 1
                elif self.words[last] not in _ARTICLES:
                    break
            if matched == len(rest):
                yield [first, last]


def _exact(value: Decimal) -> int | Fraction:
    fraction = Fraction(value)
    return fraction.numerator if fraction.denominator == 1 else fraction  # integers are faster


class _SumSearch:
    """Finds signed pairs with a given sum, by one look-up for each signed number."""

    def __init__(self, numbers: list[Number]) -> None:
        values = [_exact(number.value) for number in numbers]
        self.terms = [(s * k, s * v) for k, v in enumerate(values, start=1) for s in (1, -1)]
        # NAQANet's constant 0 lets one number stand alone; x + 0 and x - 0 are two labels.
        self.terms_worth: dict[int | Fraction, list[int]] = defaultdict(list, {0: [0, 0]})
        for term, worth in self.terms:
            self.terms_worth[worth].append(term)

    def find(self, targets: list[Decimal]) -> list[list[int]]:
        exact_targets = [_exact(target) for target in dict.fromkeys(targets)]
        pairs = (
            [earlier, term]
            for term, worth in self.terms
            for target in exact_targets
            for earlier in self.terms_worth.get(target - worth, ())
            if abs(earlier) < abs(term)
        )
        return list(islice(pairs, MOST_LABELS))


def _answer_words(text: str, tokenize: Callable[[str], Offsets]) -> list[str]:
    return " ".join(text[start:end] for start, end in tokenize(text)).lower().strip(_OUTER).split()


def label(corpus: Corpus, tokens: Tokens, settings: NumberSettings) -> Examples:
    """Finds each passage's numbers, and for each question the ways to reach its main answer."""
    tokenize, extract = TOKENIZERS[settings.tokens], extractor_of(settings)
    numbers: dict[int, list[Number]] = {}
    derivations, parts = [], []
    current = -1
    for question, passage, query in zip(
        corpus.questions, corpus.passage_of.tolist(), corpus.query_of.tolist(), strict=True
    ):
        if passage != current:
            current = passage
            offsets = tokens.offsets_of(passage).tolist()
            found = find_numbers(question.passage, offsets, extract, settings.unscaled)
            name = f"passage {question.passage_id!r}"
            limits.refuse_past(limits.PASSAGE_NUMBERS, len(found), name, "numbers")
            numbers[passage] = found
            spans, sums = _SpanSearch(tokens.words_of(passage)), _SumSearch(found)
        answer = question.answers[0]
        words = [_answer_words(text, tokenize) for text in answer.texts]
        readings = [extract.checked(text.strip()) for text in answer.texts]
        targets = [reading[0].value for reading in readings if len(reading) == 1]
        targets = targets if answer.kind in ("number", "date") else []
        derivations.append(
            Derivations(
                spans.find(words),
                _SpanSearch(tokens.words_of(query)).find(words),
                sums.find(targets),
                _count(targets) if answer.kind == "number" else None,
            )
        )
        mentions = [spans.find([own]) for own in words] if answer.kind == "spans" else []
        parts.append(AnswerParts([str(target) for target in targets], mentions))
    return Examples(corpus, tokens, list(numbers.values()), derivations, parts)


def _count(targets: list[Decimal]) -> int | None:
    """The first target that could be a count."""
    whole = (int(t) for t in targets if 0 <= t <= _LARGEST_COUNT and t == int(t))
    return next(whole, None)


def examples_of(corpus: Corpus, settings: NumberSettings) -> Examples:
    """The `tokenize` and `numbers` stages in one, for text that DVC does not hold."""
    return label(corpus, Tokens.of(corpus.texts, TOKENIZERS[settings.tokens]), settings)


def count_labels(examples: Examples) -> dict[str, int]:
    """How many questions the paper's four heads have a label for, and how many numbers were
    found. Passages count whole and once each."""
    derivable = [
        bool(found.passage_spans or found.question_spans or found.expressions)
        or found.whole_number in range(10)
        for found in examples.derivations
    ]
    return {
        "questions": len(derivable),
        "derivable": sum(derivable),
        "numbers": sum(map(len, examples.numbers)),
    }
