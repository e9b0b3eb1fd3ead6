"""How likely a network finds its own answers: P(head) * P(answer | head).

A head needs no method for this. Its answer is labelled as a gold answer would be, and the head
gives those labels their probability as it does in training.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import torch

from pipeline.core.errors import warn
from pipeline.data.examples import Example
from pipeline.data.labels import examples_of
from pipeline.data.questions import Answer, Corpus
from pipeline.data.settings import NumberSettings
from pipeline.model.interface import Decoded, Head, Labels, Mark, Reading
from pipeline.model.network import Network, Prediction
from pipeline.model.ragged import Ragged
from pipeline.training.batches import Batches

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SIGNS = {"plus": 1, "minus": -1}
_ROUNDING = 1e-3  # how far above 0 a log probability may come out


@torch.no_grad()
def predict_with_probabilities(
    network: Network, batches: Batches, numbers: NumberSettings
) -> list[tuple[Prediction, float | None]]:
    """What `predict_all` gives, each with its probability. None where its head can give none."""
    network.eval()
    found: dict[int, tuple[Prediction, float | None]] = {}
    for batch in batches.load(batches.by_passage(), to_answer=True):
        rows = batch.rows.tolist()
        examples, reading = [batches.examples[row] for row in rows], network.read(batch.inputs)
        predictions = network.decode(reading, examples)
        answers = [own.answer for own in predictions]
        answered = _labelled(examples, answers, numbers)
        probabilities: dict[int, float] = {}
        for name, head in zip(network.settings.heads, network.heads, strict=True):
            chosen = [place for place, own in enumerate(predictions) if own.head == name]
            try:
                marked = {at: _with_marked_way(answered[at], answers[at]) for at in chosen}
                labels = {at: head.labels(own, network.settings) for at, own in marked.items()}
                probabilities |= _summed_probabilities(head, reading, labels)
            except Exception as error:  # a user's head may be written for gold answers alone
                warn(f"the head {name} gives its answers no probability: {error!r:.200}")
        for place, (row, own) in enumerate(zip(rows, predictions, strict=True)):
            of_answer = probabilities.get(place)
            found[row] = own, None if of_answer is None else own.head_probability * of_answer
    return [found[row] for row in range(len(found))]


def _summed_probabilities(
    head: Head, reading: Reading, labels: dict[int, Sequence[Sequence[int]]]
) -> dict[int, float]:
    """By place in the batch. It leaves out a question with no label, and a sum above 1."""
    # Once each: training counts a number that stands alone twice, as x + 0 and x - 0.
    distinct = {at: sorted(set(map(tuple, own))) for at, own in labels.items() if len(own)}
    if not distinct:
        return {}
    width = max(len(label) for own in distinct.values() for label in own)  # a sum may be long
    rows = np.arange(len(reading.passage_mask))
    padded = (
        [(*label, *[0] * (width - len(label))) for label in distinct.get(at, [])]
        for at in rows.tolist()
    )
    arrays = (*Ragged.of(padded, width).pad(rows), list(distinct))
    given = Labels(*(torch.as_tensor(own, device=reading.passage_mask.device) for own in arrays))
    logs = head.marginal(reading, given).tolist()
    return {at: float(np.exp(min(logs[at], 0))) for at in distinct if logs[at] < _ROUNDING}


def _labelled(
    examples: Sequence[Example], answers: Sequence[Decoded], numbers: NumberSettings
) -> list[Example]:
    """The same questions, as if these were their gold answers."""
    pairs = zip(examples, answers, strict=True)
    questions = [own.question._replace(answers=(_as_gold(answer),)) for own, answer in pairs]
    found = examples_of(Corpus(questions), numbers)
    cut = (
        found.cut(row, len(own.passage_offsets), len(own.question_offsets))
        for row, own in enumerate(examples)
    )
    return list(map(_with_exact_target, cut))


def _as_gold(answer: Decoded) -> Answer:
    texts = tuple(map(str, answer.spans))
    if len(texts) != 1:
        return Answer("spans", texts)
    return Answer("number" if _NUMBER.fullmatch(texts[0]) else "span", texts)


def _with_exact_target(example: Example) -> Example:
    """An extractor may misread a computed number, as NAQANet's reads -3 as 3."""
    kind, texts = example.question.answers[0]
    if kind != "number" or list(map(Decimal, example.parts.targets)) == [Decimal(texts[0])]:
        return example
    derivations = example.derivations._replace(expressions=[], whole_number=None)
    return replace(example, derivations=derivations, parts=example.parts._replace(targets=texts))


def _with_marked_way(example: Example, answer: Decoded) -> Example:
    """Adds the way that the head took. The search misses some, such as a sum of three numbers."""
    found, parts = example.derivations, example.parts
    marks = [mark for mark in answer.marks if isinstance(mark, Mark)]
    places = {("passage", n.start, n.end): k for k, n in enumerate(example.numbers, start=1)}
    terms = [_SIGNS.get(mark.role, 0) * places.get(mark[1:], 0) for mark in marks]
    is_sum = all(terms) and len(terms) == len(answer.marks)
    if is_sum and (terms or answer.spans == ["0"]):  # of no numbers, the sum is 0
        expression = [0] * (2 - len(terms)) + sorted(terms, key=abs)  # in the search's form
        found = found._replace(expressions=[expression, *found.expressions])
    elif len(marks) == len(answer.spans) == 1:
        field = f"{marks[0].text}_spans"
        found = found._replace(**{field: _tokens_of(marks[0], example) + getattr(found, field)})
    elif len(marks) == len(parts.mentions) and all(mark.text == "passage" for mark in marks):
        pairs = zip(marks, parts.mentions, strict=True)
        parts = parts._replace(mentions=[_tokens_of(mark, example) + own for mark, own in pairs])
    return replace(example, derivations=found, parts=parts)


def _tokens_of(mark: Mark, example: Example) -> list[list[int]]:
    """The mark's first and last token, or nothing if it is no span of whole tokens."""
    offsets = example.passage_offsets if mark.text == "passage" else example.question_offsets
    first, last = (np.flatnonzero(edges).tolist() for edges in (offsets == mark[2:]).T)
    return [[first[0], last[0]]] if mark.role == "span" and first and last else []
