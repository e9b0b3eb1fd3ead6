"""Adds practice questions to a training set, and labels them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random

from pipeline.core.errors import warn
from pipeline.data.examples import AnswerParts, Derivations, Examples
from pipeline.data.labels import examples_of
from pipeline.data.practice import events, football, quantities
from pipeline.data.questions import PRACTICE, Corpus, Question
from pipeline.data.settings import NumberSettings

_WRITERS = (football.write_sheet, quantities.write_sheet, events.write_sheet)
_QUESTIONS_A_SHEET = 3
_COUNT = "count"


def practice_questions(corpus: Corpus, seed: int) -> Iterator[Question]:
    """Goes round the passages until a round finds no new question."""
    random = Random(seed)
    passages = sorted({(question.passage_id, question.passage) for question in corpus.questions})
    tasks = [(*passage, write) for passage in passages for write in _WRITERS]
    seen: set[tuple[str, str]] = set()
    while True:
        so_far = len(seen)
        for passage_id, original, write in random.sample(tasks, len(tasks)):
            passage, drafts = write(original, random)
            for draft in random.sample(drafts, min(len(drafts), _QUESTIONS_A_SHEET)):
                if (passage, draft.text) not in seen:
                    seen.add((passage, draft.text))
                    query_id = f"{PRACTICE}/{len(seen):09}/{_COUNT if draft.is_count else 'other'}"
                    yield Question(passage_id, query_id, passage, draft.text, (draft.answer,))
        if len(seen) == so_far:
            return


def with_practice(corpus: Corpus, settings: NumberSettings, count: int, seed: int) -> Examples:
    """The corpus and up to `count` practice questions, tokenized and labelled."""
    practice = list(islice(practice_questions(corpus, seed), count))
    if len(practice) < count:
        warn(
            f"the training passages give only {len(practice):,} of {count:,} practice questions. "
            "These need scoring plays, lists of quantities or dated events."
        )
    examples = examples_of(Corpus.of(corpus.questions + practice), settings)
    derivations, parts = list(examples.derivations), list(examples.parts)
    for row, question in enumerate(examples.corpus.questions):
        # The rule knows whether it counted, so the other way would reach the answer by chance.
        if question.is_practice and question.query_id.endswith(_COUNT):
            derivations[row] = Derivations([], [], [], derivations[row].whole_number)
            parts[row] = AnswerParts([], [])
        elif question.is_practice:
            derivations[row] = derivations[row]._replace(whole_number=None)
    return replace(examples, derivations=derivations, parts=parts)
