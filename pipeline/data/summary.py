"""Hashes and sizes of a profile's questions, for whatever must know them without loading them."""

from collections import Counter
from typing import Any

from pipeline.data.questions import Corpus

_TOKENS_PER_WORD = 1.2  # punctuation and hyphens make tokens of their own
_LENGTH_STEP = 20


def summarize_parts(parts: dict[str, Corpus]) -> dict[str, Any]:
    return {
        "training_hash": parts["train"].identity(),
        "training_answers_hash": parts["train"].answers_identity(),
        "questions_hash": parts["dev"].identity(),
        "answers_hash": parts["dev"].answers_identity(),
        "characters": sum(len(text) for corpus in parts.values() for text in corpus.texts),
        "lengths": {part: _lengths(corpus) for part, corpus in parts.items()},
    }


def _lengths(corpus: Corpus) -> list[tuple[int, int]]:
    """Passages' rough lengths in tokens, each with the number of questions that have it."""
    questions = Counter[int]()
    for passage, count in Counter(question.passage for question in corpus.questions).items():
        steps = round(_TOKENS_PER_WORD * len(passage.split()) / _LENGTH_STEP)
        questions[max(steps, 1) * _LENGTH_STEP] += count
    return sorted(questions.items())
