import json
import subprocess
import sys

import pytest

from tests.support import ROOT, drop_json, write
from tests.workspace import CNAQANET


def command(*arguments, cwd=ROOT):
    return subprocess.run([CNAQANET, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)


@pytest.fixture
def gold(tmp_path):
    return write(tmp_path / "gold file.json", drop_json(3))


def test_score_counts_missing_and_unknown_ids(gold):
    count = drop_json(3)["football_0"]["qa_pairs"][3]["answer"]["number"]
    answers = {"football_0_3": int(count), "football_0_6": ["Win"], "census_1_0": "no", "x": "1"}
    result = command("score", gold, write(gold.with_name("p.json"), answers), "--json")
    scores = json.loads(result.stdout)
    assert scores["em"] == scores["f1"] == pytest.approx(200 / 19)
    assert (scores["questions"], scores["missing"], scores["unknown"]) == (19, 16, 1)
    assert set(scores["slices"]) == {"full", "arithmetic", "span"}
    assert "16 missing" in result.stderr and "1 unknown" in result.stderr


@pytest.mark.parametrize("name", ["--help", "score", "numbers"])
def test_quick_commands_do_not_import_torch(gold, name):
    arguments = [gold, write(gold.with_name("p.json"), {})] if name == "score" else []
    arguments += ["twenty-one"] if name == "numbers" else []
    line = [sys.executable, "-X", "importtime", CNAQANET, name, *arguments]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "typer" in result.stderr and " torch." not in result.stderr


def test_numbers_coverage_and_bench_work_outside_a_workspace(gold):
    def value(*arguments):
        return json.loads(command(*arguments, "--json", cwd=gold.parent).stdout)

    assert value("numbers", "forty-one by 2.5", "--extractor", "paper") == [
        {"value": 41, "start": 0, "end": 9},
        {"value": 2.5, "start": 13, "end": 16},
    ]
    coverage = value("coverage", gold, "--model", "simple_baseline")
    assert (coverage["questions"], coverage["derivable"]) == (19, 16)
    speed = value("bench", gold, "--model", "simple_ne", "--steps", 2)
    assert speed["questions_per_second"] > 0 and speed["peak_mb"] > 0
    assert speed["settings"]["network"]["hidden"] == 128


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "simple_basline", "--profile", "small"], "Did you mean 'simple_baseline'"),
        (["run", "--set", "defaults.training.epocs=1"], "unknown parameter"),
        (["run", "--source", "nowhere.json"], "nowhere.json: No such file"),
        (["run", "--source", "dvc.yaml"], "dvc.yaml: not valid JSON"),
        (["run", "--study", "table3"], "unknown study"),
        (["compare", "naqanet", "cnaqanet"], "has no record"),
        (["predict", "--model", "naqanet"], "give either"),
        (["predict", "--model", "naqanet", "--passage", "a", "--question", "b"], "not trained"),
        (["predict", "--passage", "a", "--question", "b"], "either --model"),
        (["predict", "--from", ".", "--passage", "a", "--question", "b"], "no exported model"),
        (["export", "--model", "naqanet", "new"], "not trained"),
        (["export", "--model", "naqanet", "stages"], "not an empty folder"),
        (["numbers", "1", "--extractor", "magic"], "unknown extractor"),
        (["numbers", "caf\udce9"], "not valid Unicode"),
        (["init", "."], "not an empty folder"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(untouched, arguments, message):
    before = (untouched / "params.yaml").read_bytes()
    result = command(*arguments, cwd=untouched)
    assert result.returncode == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert (untouched / "params.yaml").read_bytes() == before
    assert not (untouched / "data").exists()


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untouched")
    assert command("init", folder).returncode == 0
    return folder


def test_outside_a_workspace_the_way_in_is_named(tmp_path):
    assert "cnaqanet init" in command("report", cwd=tmp_path).stderr
