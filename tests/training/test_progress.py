"""What a run on `paper` says of the authors' runs, on stand-ins for its data."""

import pytest

from pipeline.config.project import Project
from pipeline.identity.run_config import RunConfig
from pipeline.training.loop import State
from pipeline.training.progress import Watcher
from tests.support import params

pytestmark = pytest.mark.usefixtures("in_tmp")


def lines_of(capsys, profile, model, epochs):
    parameters = Project.of(params(), profile).parameters(model)
    config = RunConfig(profile=profile, model=model, parameters=parameters, inputs={})
    state = State({"training_questions": 1_234})
    with Watcher(config, 13) as watcher:
        watcher(state)
        for epoch in range(1, epochs + 1):
            state.history.append({"epoch": epoch, "loss": 1, "em": 2, "f1": 3, "seconds": 4})
            watcher(state)
    return capsys.readouterr().err.splitlines()


def test_the_authors_questions_and_scores_stand_beside_ours(capsys):
    start, first, second = lines_of(capsys, "paper", "simple_baseline", 2)
    assert start == "simple_baseline-13: 1,234 training questions (the authors had 65,652)"
    assert first.endswith("F1 3.00 (the authors had 21.28), 4 s") and "had 26.91)" in second
    assert "had 27.14, low after a restart" in lines_of(capsys, "paper", "cnaqanet", 10)[-1]
    assert "log has ended" in lines_of(capsys, "paper", "naqanet", 11)[-1]


@pytest.mark.parametrize(
    ("profile", "model"), [("demo", "naqanet"), ("fifth", "naqanet"), ("paper", "simple_bilstm")]
)
def test_they_stand_beside_no_other_data_or_model(capsys, profile, model):
    (line,) = lines_of(capsys, profile, model, 1)
    assert "authors" not in line
