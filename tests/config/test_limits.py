"""Parameters that would exhaust the stack, the time or the memory."""

import json
import os
import re
import subprocess
import sys

import pytest

from pipeline.config.params_file import load_params
from pipeline.core.errors import UserError
from tests.support import ROOT

SHIPPED = (ROOT / "params.yaml").read_text()
_CAPPED = """
import json, resource, sys
from pathlib import Path
from pipeline.config.edits import edited_params
from pipeline.core.errors import UserError

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for text, assignments in json.load(sys.stdin):
    Path("params.yaml").write_text(text)
    try:
        edited_params(None, None, assignments)
        print("accepted")
    except UserError as error:
        print(error)
"""


def bomb(entry):
    """Twelve levels, each of which names the one before nine times."""
    levels = (f"a{n}: &a{n} " + entry % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 12))
    return "{a0: &a0 {x: 1}, " + ", ".join(levels) + "}"


DEEP, LARGE = "is nested more than 32 deep", "is past the limit of 500,000 characters"
VALUES = [
    ("[" * 3_000 + "]" * 3_000, DEEP),
    ("{a: " * 40 + "}" * 40, DEEP),
    ("&self [*self]", DEEP),
    (bomb("[%s]"), LARGE),
    (bomb("{<<: [%s]}"), LARGE),
    (f"[&long {'x' * 10_000}{', *long' * 100}]", LARGE),
    ("[" + "1, " * 200_000 + "]", LARGE),
]
ASSIGNMENTS = [
    ("defaults" + ".a" * 3_000 + "=1", DEEP),
    ("profiles.demo.data.generator.passages=1000000000", "generator.passages: .* 100000"),
    ("profiles.paper.data.generator={seed: 0, passages: 100001}", "generator.passages"),
    (f"studies.table1.seeds_on.demo={list(range(1_001))}", "seeds is past the limit of 1,000"),
    ("defaults.training.practice=1000000000", "training.practice: .* limit of 200,000"),
]


@pytest.mark.slow
def test_each_is_refused_in_one_line_under_a_cap_on_time_and_memory(tmp_path):
    cases = [((f"{SHIPPED}\nmore: {value}\n", []), f"params.yaml {why}") for value, why in VALUES]
    cases += [((SHIPPED, [f"seeds={value}"]), f"value of seeds {why}") for value, why in VALUES]
    cases += [((SHIPPED, [assignment]), why) for assignment, why in ASSIGNMENTS]
    said = subprocess.check_output(
        [sys.executable, "-c", _CAPPED],
        input=json.dumps([given for given, _ in cases]),
        text=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        timeout=60,
    )
    for line, (_, why) in zip(said.splitlines(), cases, strict=True):
        assert re.search(why, line) and len(line) < 200


@pytest.mark.parametrize("value", ["2020-13-45", "1" * 5_000, "{[{a: 1}]: 1}", "[1"])
def test_a_value_that_cannot_be_read_is_no_traceback(tmp_path, value):
    (tmp_path / "params.yaml").write_text(f"format: 1\nmore: {value}\n")
    with pytest.raises(UserError, match=r"params\.yaml is not valid YAML") as refusal:
        load_params(tmp_path / "params.yaml")
    assert "\n" not in str(refusal.value)


def test_aliases_and_merges_of_a_usual_size_are_read(tmp_path):
    (tmp_path / "params.yaml").write_text("format: 1\na: &a {x: 1e-07}\nb: {<<: *a, y: *a}\n")
    assert load_params(tmp_path / "params.yaml")["b"] == {"x": 1e-7, "y": {"x": 1e-7}}
