"""The score of a model that has learnt nothing but which answer is the commonest."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from pipeline.data.questions import Question
from pipeline.scoring import score_answer


def commonest_answer_f1(questions: Sequence[Question]) -> float:
    ((commonest, _),) = Counter(q.answers[0].scored_texts for q in questions).most_common(1)
    f1_against = cache(lambda answer: score_answer(commonest, [answer])[1])  # answers recur
    return 100 * float(np.mean([max(map(f1_against, q.answers)) for q in questions]))
