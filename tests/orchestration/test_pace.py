"""Times are a run's questions at the pace of the last run like it."""

import pytest

from pipeline.orchestration import pace
from tests.support import recipe

pytestmark = pytest.mark.usefixtures("in_tmp")
SIZES = {"train": 1_000, "dev": 400, "aside": 400}


def seconds(model="simple_ne", **groups):
    return pace.seconds_of_run(recipe(model, **groups), SIZES, share_left=1, threads=1)


def test_a_run_is_timed_by_one_like_it_and_grows_with_its_epochs():
    assert seconds() is None
    pace.note_run(recipe(), questions=100, seconds=1, threads=1)
    one, two = (seconds(training={"epochs": epochs}) for epochs in (1, 2))
    assert two - one == pytest.approx((1_000 + 400 / 4) / 100)
    with_sets = pace.seconds_of_run(recipe(), SIZES | {pace.FURTHER: 800}, share_left=1, threads=1)
    assert with_sets - seconds() == pytest.approx(800 / 4 / 100)
    assert seconds("simple_bilstm") == seconds() and seconds("naqanet") is None


def test_a_damaged_note_is_no_estimate(in_tmp):
    pace.note_run(recipe(), questions=100, seconds=1, threads=1)
    for path in in_tmp.glob(".state/pace/*"):
        path.write_text('{"seconds')
    assert seconds() is None
