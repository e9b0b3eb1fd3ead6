"""DROP's official exact match and F1, quirks included."""

import re
import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pipeline.data.questions import Answer

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:an?|the)\b")


def _as_number(word: str) -> str | None:
    try:
        return str(float(word))
    except ValueError:
        return None


@lru_cache(maxsize=2**16)
def _normalize(span: str) -> tuple[str, ...]:
    words: list[str] = []
    # Only spaces and hyphens separate here, so "12\nNext" holds no number.
    for piece in span.lower().replace("-", " ").split(" "):
        bare = piece.translate(_NO_PUNCTUATION)
        words += _ARTICLE.sub(" ", _as_number(piece) or _as_number(bare) or bare).split()
    return tuple(words)


def _overlap(predicted: set[str], gold: set[str]) -> float:
    if predicted and predicted.isdisjoint(gold):
        return 0.0
    gold_numbers = {word for word in gold if _as_number(word)}
    if gold_numbers and gold_numbers.isdisjoint(predicted):
        return 0.0
    shared = len(predicted & gold)
    precision = shared / len(predicted) if predicted else 1.0
    recall = shared / len(gold) if gold else 1.0
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def match(predicted: Sequence[str], gold: Sequence[str]) -> tuple[float, float]:
    """EM and F1, from 0 to 1, of predicted spans against one gold answer."""
    ours, theirs = [_normalize(span) for span in predicted], [_normalize(span) for span in gold]
    exact = len(ours) == len(theirs) and set(ours) == set(theirs)
    overlaps = [[_overlap(set(o), set(t)) for o in ours] for t in theirs]
    if min(len(ours), len(theirs)) == 1:  # the one span takes its best partner
        f1 = max(map(max, overlaps)) / max(len(ours), len(theirs))
    else:
        f1 = _best_pairing(np.array(overlaps), max(len(ours), len(theirs)))
    # NumPy's rounding, as in the official scorer: `round(f1, 2)` differs on some halves.
    return float(exact), round(100 * f1, 0) / 100


def _best_pairing(overlaps: np.ndarray, spans: int) -> float:
    credit = np.zeros(spans)
    if overlaps.size:
        from scipy.optimize import linear_sum_assignment  # slow to import, and rarely needed

        rows, columns = linear_sum_assignment(-overlaps)
        credit[rows] = overlaps[rows, columns]
    return float(credit.mean())


def score_answer(predicted: Sequence[str], answers: Sequence[Answer]) -> tuple[float, float]:
    """The best EM and the best F1 over a question's answers. Blank answers match nothing."""
    golds = {gold for own in answers if (gold := own.scored_texts) and gold[0].strip()}
    if tuple(predicted) in golds:
        return 1.0, 1.0
    scores = [match(predicted, gold) for gold in golds]
    em, f1 = map(max, zip(*scores, strict=True)) if scores else (0.0, 0.0)
    return em, f1
