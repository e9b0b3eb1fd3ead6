"""Whether a query id stands for one question, as it must wherever answers go by id alone."""

import re
from collections.abc import Sequence

from pipeline.core.errors import UserError
from pipeline.data.questions import Question

ID_NAMES = ("query_id", "question_id", "qid", "id")  # in a user's file, in order of preference


def check_ids(questions: Sequence[Question]) -> None:
    """Refuses questions of which several have one id.

    DROP's dev set has a question twice under one id, once with a slip of punctuation, and one
    answer serves for both. So that an official file always passes, a thousandth of the questions
    may also be reworded, on the same passage.
    """
    first: dict[str, Question] = {}
    clashing = [own for own in questions if not _is_same(first.setdefault(own.query_id, own), own)]
    spans_passages = any(own.passage != first[own.query_id].passage for own in clashing)
    if spans_passages or len(clashing) > len(questions) // 1000:
        raise UserError(
            f"{len(questions):,} questions have only {len(first):,} different ids "
            f"({clashing[0].query_id!r} repeats), so an id does not say which is meant. "
            "Give each question a query_id of its own, such as its passage's id and its number."
        )


def _is_same(one: Question, other: Question) -> bool:
    return one is other or (one.passage, _words(one)) == (other.passage, _words(other))


def _words(question: Question) -> list[str]:
    return re.findall(r"\w+", question.text.lower())
