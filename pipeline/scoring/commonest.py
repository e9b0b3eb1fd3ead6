"""The score of a model that has learnt nothing but which answer is the commonest."""

from collections import Counter
from collections.abc import Sequence

from pipeline.data.questions import Question
from pipeline.scoring.summary import score_all


def commonest_answer_f1(questions: Sequence[Question]) -> float:
    ((commonest, _),) = Counter(q.answers[0].scored_texts for q in questions).most_common(1)
    return 100 * float(score_all(questions, [commonest] * len(questions))[:, 1].mean())
