"""The worked examples of docs/concepts.md are what the code gives."""

import re

from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.scoring import match
from tests.support import NAQANET, ROOT, asked

PAGE = (ROOT / "docs/concepts.md").read_text("utf-8")


def test_the_worked_question_has_the_three_labels():
    passage, question, answer = re.search(r"> (.+)\n>\n> \*(.+)\* \*\*(.+)\*\*", PAGE).groups()
    examples = examples_of(Corpus([asked(passage, "number", answer, question=question)]), NAQANET)
    assert [number.value for number in examples.numbers[0]] == [12, 9, 7, 4]
    assert examples.derivations == [([], [], [[1, -2], [3, -4]], 3)]


def test_the_table_of_scores():
    rows = re.findall(r"^\| (.+) \| (.+) \| (\d+) \| (\d+) \|$", PAGE, re.M)
    assert len(rows) == 3
    for right, predicted, *scores in rows:
        assert [f"{100 * score:.0f}" for score in match([predicted], [right])] == scores
