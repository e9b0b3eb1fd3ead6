import re
from decimal import Decimal
from itertools import islice
from random import Random

import numpy as np
import pytest
import torch

from pipeline.core.errors import UserError
from pipeline.data.practice import events, football, quantities
from pipeline.data.practice.plays import find_plays
from pipeline.data.practice.writing import practice_questions, with_practice
from pipeline.data.questions import Corpus
from pipeline.embeddings.vectors import WordVectors
from pipeline.model.interface import QuestionSet
from pipeline.training.job import start_learning
from pipeline.training.share import share_of
from tests.support import EXTENDED, asked, params, recipe, resolve

CPU = torch.device("cpu")
GAME = (
    "In the first quarter, kicker Arlo Quill made a 31-yard field goal. The Otters answered with "
    "QB Bram Rook throwing a 12-yard TD pass to WR Cato Sable. After a scoreless second quarter, "
    "RB Gil Thorn got a 4-yard TD run, followed by a 48-yard field goal by kicker Ivo Vane. In the "
    "fourth quarter, Quill hit a 22-yard field goal."
)
CENSUS = "Of the town, 61.5% were Aldish, 30% Brinish and 8.25% Corvish."
WAR = "The fleet left port on 28 April 1702. On 3 May 1702, the army took Elsby."
CORPUS = Corpus.of(
    asked(passage, "number", "1")._replace(passage_id=name)
    for name, passage in {"game": GAME, "census": CENSUS, "war": WAR}.items()
)


def answers(writer, passage, question):
    """Each rewritten passage on which a question of this form was asked, with match and answer."""
    sheets = [writer.write_sheet(passage, Random(seed)) for seed in range(150)]
    found = [
        (sheet.passage, match, draft.answer.texts)
        for sheet in sheets
        for draft in sheet.drafts
        if (match := re.fullmatch(question, draft.text))
    ]
    assert found
    return found


def kicks(passage):
    return [int(yards) for yards in re.findall(r"(\d+)-yard field", passage)]


def test_plays_are_read_with_their_players_and_quarters():
    assert [(p.kind, p.yards, p.scorer, p.thrower, p.quarter) for p in find_plays(GAME)] == [
        ("field goal", 31, "Arlo Quill", None, 1),
        ("pass", 12, "Cato Sable", "Bram Rook", 1),
        ("run", 4, "Gil Thorn", None, 3),
        ("field goal", 48, "Ivo Vane", None, 3),
        ("field goal", 22, "Arlo Quill", None, 4),
    ]


@pytest.mark.parametrize(
    "more",
    [
        "Vane missed a 50-yard field goal.",
        "Vane added field goals of 20 and 30 yards.",
        "Vane added a 20 and a 30-yard field goal.",
    ],
)
def test_field_goals_are_left_out_where_one_could_not_be_read(more):
    assert [play.kind for play in find_plays(f"{GAME} {more}")] == ["pass", "run"]


def test_football_answers_follow_the_new_yards():
    longest = answers(football, GAME, r"How many yards was the longest field goal\?")
    assert all(answer == (str(max(kicks(text))),) for text, _, answer in longest)
    assert len({answer for *_, answer in longest}) > 5
    for text, match, answer in answers(football, GAME, r".* goals over (\d+) yards were \w+\?"):
        assert answer == (str(sum(yards > int(match[1]) for yards in kicks(text))),)
    for text, _, answer in answers(football, GAME, r"Who kicked the shortest field goal\?"):
        assert answer == ("Ivo Vane" if np.argmin(kicks(text)) == 1 else "Arlo Quill",)
    for *_, answer in answers(football, GAME, r"How many field goals did (Arlo )?Quill \w+\?"):
        assert answer == ("2",)
    for *_, answer in answers(football, GAME, r"How many touchdowns were \w+ in the first half\?"):
        assert answer == ("1",)


def test_answers_on_shares_follow_the_shuffled_numbers():
    def share(text, name):
        return Decimal(re.search(rf"([\d.]+)% (were )?{name}", text)[1])

    for text, match, (answer,) in answers(quantities, CENSUS, r"How many .* not (\w+)\?"):
        assert Decimal(answer) == 100 - share(text, match[1])
    for text, match, (answer,) in answers(quantities, CENSUS, r".* is smaller: (\w+) or (\w+)\?"):
        assert answer == min(match.groups(), key=lambda name: share(text, name))


def test_events_are_ordered_and_timed():
    assert {answer for *_, answer in answers(events, WAR, r"How many days .*")} == {("5",)}
    first = answers(events, WAR, r".* happened (first|earlier).*")
    assert {answer for *_, answer in first} == {("The fleet left port",)}


def test_a_seed_fixes_the_questions_and_none_comes_twice():
    questions = list(islice(practice_questions(CORPUS, 0), 200))
    assert questions == list(islice(practice_questions(CORPUS, 0), 200))
    assert questions != list(islice(practice_questions(CORPUS, 1), 200))
    assert len({(question.passage, question.text) for question in questions}) == 200
    assert {question.passage_id for question in questions} == {"game", "census", "war"}


def practised(count=60):
    return with_practice(CORPUS, EXTENDED, count, seed=0)


def test_only_a_question_that_counts_is_labelled_as_a_count():
    examples = practised()
    rows = zip(examples.corpus.questions, examples.derivations, examples.parts, strict=True)
    counted = 0
    for question, found, parts in rows:
        if question.is_practice and found.whole_number is not None:
            counted += 1
            assert not re.match("How many (total )?(yards|days|percent)", question.text)
            assert not (found.passage_spans or found.expressions or parts.targets)
    assert counted


def test_passages_that_give_too_few_questions_get_a_warning(capsys):
    plain = Corpus([asked("Nothing happened.", "number", "1")])
    examples = with_practice(plain, EXTENDED, 5, seed=0)
    assert examples.corpus.questions == plain.questions
    assert "only 0 of 5 practice questions" in capsys.readouterr().err


def test_a_run_sees_each_practice_question_once_and_each_real_one_in_every_epoch():
    question_set = QuestionSet(practised(), WordVectors(np.empty((0, 24))))
    learner, batches = start_learning(recipe(training={"epochs": 3}), question_set, 0, CPU)
    plans = [batches.shuffled(16, 0, epoch) for epoch in (1, 2, 3)]
    seen = np.bincount(np.concatenate([rows for plan in plans for rows in plan]))
    assert len(batches.derivable) == 3
    assert set(seen[batches.derivable]) == {3}
    assert seen.sum() - 9 == np.count_nonzero(seen) - 3 == len(batches.practice) // 3 * 3 > 30
    assert learner.settings.epochs * learner.steps_an_epoch == sum(map(len, plans))


def test_a_share_of_the_passages_has_practice_on_those_alone():
    questions = share_of(practised(), 0.3, seed=0).corpus.questions
    assert len({question.passage_id for question in questions}) == 1
    assert sum(not question.is_practice for question in questions) == 1 < len(questions)


def test_a_frozen_encoder_is_refused():
    values = params()
    values["models"]["simple_ne_bert"]["training"] = {"practice": 10}
    with pytest.raises(UserError, match="practice needs `encoder: none`"):
        resolve(values, "simple_ne_bert", "demo")
