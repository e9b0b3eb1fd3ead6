"""Hashes and sizes of a profile's questions, for whatever must know them without loading them."""

from typing import Any

from pipeline.data.questions import Corpus


def summarize_parts(parts: dict[str, Corpus]) -> dict[str, Any]:
    return {
        "training_hash": parts["train"].identity(),
        "training_answers_hash": parts["train"].answers_identity(),
        "questions_hash": parts["dev"].identity(),
        "answers_hash": parts["dev"].answers_identity(),
        "questions": {part: len(corpus.questions) for part, corpus in parts.items()},
    }
