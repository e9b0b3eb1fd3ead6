"""What a trial takes for rounding, and what for a change."""

import pytest

from pipeline.keeping.trial import difference

OLD = {
    "labels": ["abc"],
    "shapes": {"layer": [200]},
    "losses": [3.0, 2.0],
    "weights": [0.1] * 200,
    "answers": ["7"],
    "scores": "q,1,1",
}


def test_rounding_is_no_difference():
    assert difference(OLD, OLD | {"losses": [3.000001, 2.0], "weights": [0.1 + 1e-8] * 200}) is None


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"labels": ["abd"]}, "labels"),
        ({"shapes": {"renamed": [200]}}, "layers"),
        ({"losses": [3.0, 2.001]}, "losses"),
        ({"losses": [3.0]}, "losses"),
        ({"losses": [3.0, float("nan")]}, "losses"),
        ({"weights": [0.10001] * 200}, "weights"),
        ({"answers": ["8"]}, "answers"),
        ({"scores": "q,0,0"}, "scores"),
        ({"error": "no such head"}, "the new code fails: no such head"),
    ],
)
def test_any_other_difference_is_named(change, named):
    assert named in difference(OLD, OLD | change)
