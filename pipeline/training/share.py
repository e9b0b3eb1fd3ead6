"""Picks the share of the training passages that a run learns from."""

import math
from dataclasses import replace

from pipeline.core.storage import digest
from pipeline.data.examples import Examples


def share_of(examples: Examples, share: float, seed: int) -> Examples:
    """The seed orders the passages, and a share takes the first of them. So shares are nested,
    and the same for every model of a seed."""
    if share == 1:
        return examples
    questions = examples.corpus.questions
    real = [question for question in questions if not question.is_practice]
    passages = sorted({q.passage for q in real}, key=lambda passage: digest([seed, passage]))
    # Rounded first, or 0.07 of 100 passages would be 8.
    kept = set(passages[: max(1, math.ceil(round(share * len(passages), 6)))])
    # A practice question's passage has other numbers than its original, but the same id.
    kept_ids = {question.passage_id for question in real if question.passage in kept}
    rows = [
        row
        for row, question in enumerate(questions)
        if (question.passage_id in kept_ids if question.is_practice else question.passage in kept)
    ]
    return replace(
        examples,
        corpus=examples.corpus.only(rows),
        derivations=[examples.derivations[row] for row in rows],
        parts=[examples.parts[row] for row in rows],
    )
