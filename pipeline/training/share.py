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
    passages = sorted({q.passage for q in questions}, key=lambda passage: digest([seed, passage]))
    # Rounded first, or 0.07 of 100 passages would be 8.
    kept = set(passages[: max(1, math.ceil(round(share * len(passages), 6)))])
    rows = [row for row, question in enumerate(questions) if question.passage in kept]
    return replace(
        examples,
        corpus=examples.corpus.only(rows),
        derivations=[examples.derivations[row] for row in rows],
        parts=[examples.parts[row] for row in rows],
    )
