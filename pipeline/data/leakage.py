"""Finds scored questions that were also trained on, whose scores measure memory and not reading."""

from collections.abc import Iterator
from hashlib import sha256

import numpy as np

from pipeline.core.errors import UserError
from pipeline.data.questions import Corpus


def _wordings(corpus: Corpus) -> Iterator[tuple[str, str]]:
    """Each question's passage and text. Files reuse ids, and a copy may have new ones."""
    plain = {text: " ".join(text.casefold().split()) for text in corpus.texts}
    return ((plain[question.passage], plain[question.text]) for question in corpus.questions)


def question_hashes(corpus: Corpus) -> np.ndarray:
    """64 bits for each question. A model carries these in place of the text that it has seen."""
    wordings = ("\n".join(wording).encode(errors="replace") for wording in _wordings(corpus))
    return np.frombuffer(b"".join(sha256(own).digest()[:8] for own in wordings), "<u8")


def count_trained_on(scored: Corpus, training: Corpus, name: str) -> int:
    """Refuses more than a twentieth. Real data sets repeat a few questions across their parts."""
    seen = set(_wordings(training))
    count, total = sum(wording in seen for wording in _wordings(scored)), len(scored.questions)
    if 20 * count > total:
        raise UserError(
            f"{count:,} of the {total:,} questions of {name} ({count / total:.1%}) are also "
            "trained on, so the scores would be too high. At most a twentieth may be: "
            "take them out of the scored questions, or out of the training ones."
        )
    return count
