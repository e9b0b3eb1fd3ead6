"""Scores over parts of a question set, in percent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.data.questions import Question
from pipeline.scoring import score_answer

SLICES = ("arithmetic", "span", "full")


def in_slice(kinds: Sequence[str], name: str) -> np.ndarray:
    """As in the paper, every question whose answer is not made of spans is "arithmetic"."""
    is_span = np.isin(kinds, ["span", "spans"])
    return {"arithmetic": ~is_span, "span": is_span, "full": np.ones_like(is_span)}[name]


def _means(scores: np.ndarray) -> dict[str, Any]:
    em, f1 = (100 * scores.mean(axis=0)).tolist() if len(scores) else (None, None)
    return {"em": em, "f1": f1, "questions": len(scores)}


def by_group(scores: np.ndarray, groups: Sequence[str]) -> dict[str, Any]:
    names = np.array(groups)
    return {group: _means(scores[names == group]) for group in sorted(set(groups))}


def score_all(
    questions: Sequence[Question], predictions: Sequence[Sequence[str] | None]
) -> np.ndarray:
    """[questions, (EM, F1)]. A missing prediction scores 0."""
    pairs = zip(questions, predictions, strict=True)
    return np.array([(0.0, 0.0) if p is None else score_answer(p, q.answers) for q, p in pairs])


def summarize(questions: Sequence[Question], scores: np.ndarray) -> dict[str, Any]:
    kinds = [question.answers[0].kind for question in questions]
    slices = {name: _means(scores[in_slice(kinds, name)]) for name in SLICES}
    return {**slices["full"], "slices": slices, "by_type": by_group(scores, kinds)}
