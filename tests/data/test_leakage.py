"""Scored questions that were also trained on."""

import shutil

import pytest

from pipeline.cli import running
from pipeline.config.edits import edited_params
from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.data.leakage import count_trained_on
from pipeline.data.questions import Corpus, Question
from pipeline.data.settings import DataSettings
from pipeline.data.splits import is_held_out, is_set_aside, load_parts
from pipeline.data.writer import write_parts
from pipeline.keeping.trial import _samples
from pipeline.orchestration.plan import Planner
from tests.support import ROOT, drop_json, params, write

PASSAGES = drop_json(30)


def numbered(passages, prefix=""):
    return Corpus.of(
        Question(f"{prefix}p{row}", f"{prefix}q{row}", f"There were {n} geese.", "How many?")
        for row, n in enumerate(passages)
    )


def test_a_twentieth_is_counted_and_more_is_refused():
    training = numbered(range(100))
    assert count_trained_on(numbered(range(98, 138)), training, "dev") == 2
    with pytest.raises(UserError, match=r"3 of the 40 questions of dev \(7.5%\)"):
        count_trained_on(numbered(range(97, 137)), training, "dev")


def test_a_question_is_known_by_its_words_and_not_by_its_ids():
    training = numbered(range(20))
    assert count_trained_on(numbered(range(20, 40)), training, "dev") == 0
    other_questions = [q._replace(text="Which birds?") for q in training.questions]
    assert count_trained_on(Corpus(other_questions), training, "dev") == 0
    copies = [
        q._replace(passage=q.passage.replace(" ", "\n ") + " ", text=q.text.lower())
        for q in numbered(range(20), "new").questions
    ]
    with pytest.raises(UserError, match="20 of the 20"):
        count_trained_on(Corpus(copies), training, "dev")


def official(folder, train, dev, **settings):
    write(folder / "train.json", train)
    write(folder / "dev.json", dev)
    return load_parts(DataSettings(split="official", **settings), folder)


@pytest.mark.parametrize("choose_on", ["scored", "aside"])
def test_one_file_as_train_and_dev_is_refused(tmp_path, choose_on):
    with pytest.raises(UserError, match=r"of the dev part .* also trained on"):
        official(tmp_path, PASSAGES, PASSAGES, choose_on=choose_on)


def test_only_what_is_trained_on_counts(in_tmp):
    aside = {key: own for key, own in PASSAGES.items() if is_set_aside(own["passage"])}
    official(in_tmp, PASSAGES, aside, choose_on="aside")
    official(in_tmp, PASSAGES, PASSAGES, aside=True)  # which scores nothing of dev
    (in_tmp / "mine.txt").write_text("\n".join(PASSAGES.keys() - aside))
    official(in_tmp, PASSAGES, aside, passages="mine.txt")


def test_passages_set_aside_may_not_be_copies_of_trained_ones(tmp_path):
    spaced = {f"{k}+": own | {"passage": own["passage"] + " "} for k, own in PASSAGES.items()}
    other = {"x": {"passage": "Two geese.", "qa_pairs": [{"query_id": "q", "question": "Who?"}]}}
    with pytest.raises(UserError, match="of the passages set aside"):
        official(tmp_path, PASSAGES | spaced, other, choose_on="aside")


@pytest.mark.parametrize(("key", "name"), [("evaluate_on.mine", "set 'mine'"), ("test", "test")])
def test_no_run_is_planned_with_a_set_that_is_trained_on(in_tmp, key, name):
    shutil.copy(ROOT / "params.yaml", in_tmp)
    source = write(in_tmp / "all.json", PASSAGES)

    def plan_with(passages):
        write(in_tmp / "set.json", passages)
        draft = edited_params("small", source, [f"profiles.small.{key}.source=set.json"])
        project, runs = running._settle(draft, ["simple_ne"], None)
        return Planner(project).plan(runs)

    assert plan_with({k: own for k, own in PASSAGES.items() if is_held_out(own["passage"])}).due
    with pytest.raises(UserError, match=f"{name}.* also trained on"):
        plan_with(PASSAGES)
    if key == "test":  # without answers, nothing is scored
        pair = {"query_id": "q", "question": "Who led the fleet?"}
        assert plan_with({k: own | {"qa_pairs": [pair]} for k, own in PASSAGES.items()}).due


def test_the_trial_of_keep_scores_nothing_that_it_trains_on(in_tmp):
    values = params()
    values["profiles"]["demo"]["data"]["generator"]["passages"] = 45
    for name, parts in _samples(ParamsFile.parse(values, "demo")).items():
        write_parts(parts, in_tmp / name)
        load_parts(DataSettings(split="official"), in_tmp / name)
