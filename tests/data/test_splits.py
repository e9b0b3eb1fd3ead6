import pytest

from pipeline.core.errors import UserError
from pipeline.core.schema import validate
from pipeline.data.settings import DataSettings
from pipeline.data.splits import load_parts

DEMO = {"split": "by_passage", "generator": {"seed": 0, "passages": 60}}


def passages(**settings):
    parts = load_parts(DataSettings(**DEMO, **settings), None)
    return {name: {q.passage for q in corpus.questions} for name, corpus in parts.items()}


def test_choosing_aside_takes_passages_from_training_and_leaves_the_scored_ones():
    usual, chosen = passages(), passages(choose_on="aside")
    assert list(usual) == ["train", "dev"] and chosen["dev"] == usual["dev"]
    assert chosen["aside"] and chosen["train"] == usual["train"] - chosen["aside"]
    assert chosen["aside"] == passages(aside=True)["dev"] < usual["train"]


def test_the_part_set_aside_cannot_be_both_scored_and_chosen_on():
    with pytest.raises(UserError, match="already scores the passages set aside"):
        validate(DataSettings, DEMO | {"aside": True, "choose_on": "aside"}, "data")
