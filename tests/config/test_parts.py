"""What heads and bodies declare. Each case runs in a workspace with heads of a user's."""

import json
import re
import subprocess
import sys

import pytest

from pipeline.config.parts import Part, available
from pipeline.identity.code import Code
from pipeline.model.settings import NetworkSettings
from pipeline.orchestration.workspace import copy_release
from tests.support import ROOT

(MANUALS_HEAD,) = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/adding-a-head.md").read_text(), re.S
)
HEADS = {
    "yes_no": MANUALS_HEAD,
    "my_expression": "from .expression import Expression as B\nclass M(B):\n    reads = ()\n",
    "undeclared": "from pipeline.heads.count import Count\n\nclass Mine(Count): ...\n",
    "misdeclared": "from pipeline.heads.count import Count\nclass M(Count): reads = ('hint',)\n",
    "broken": "class (",
}
PROGRAM = """
import json, sys
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.errors import plain_failures

values = load_params()
values["models"]["simple_ne"]["network"] = json.loads(sys.argv[1])
with plain_failures():
    print(Project.of(values).parameters("simple_ne").network.model_dump_json())
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def resolved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    copy_release(folder)
    for name, code in HEADS.items():
        (folder / f"pipeline/heads/{name}.py").write_text(code)

    def network(head, **settings):
        given = json.dumps({"heads": ["passage_span", head], **settings})
        line = [sys.executable, "-c", PROGRAM, given]
        result = subprocess.run(line, cwd=folder, capture_output=True, text=True)
        return result.stderr if result.returncode else json.loads(result.stdout)

    return network


def test_a_subclass_reads_what_its_base_reads_and_an_undeclared_head_everything(resolved):
    found = resolved("my_expression", constants=[1], max_count=5)
    assert (found["constants"], found["max_count"]) == ([1], 9)
    assert resolved("undeclared", constants=[1])["constants"] == [1]


def test_options_are_checked_by_the_parts_own_schema(resolved):
    def options(head, **given):
        found = resolved(head, options={"yes_no": given})
        return found if isinstance(found, str) else found["options"]

    assert options("yes_no", width=8) == {"yes_no": {"width": 8}}
    assert options("yes_no", width=64) == options("count", width=8) == {}
    assert "network.options.yes_no: width: Input should be greater" in options("yes_no", width=0)
    assert "unknown parameter 'widht'" in options("yes_no", widht=8)


def test_a_mistake_in_a_part_is_named(resolved):
    assert "Did you mean 'hints'" in resolved("misdeclared")
    assert resolved("broken").startswith("error: ") and "broken.py, line 1" in resolved("broken")


@pytest.mark.parametrize(
    "part",
    [Part(package, name) for package in ("heads", "bodies") for name in available(package)],
    ids=lambda part: part.name,
)
def test_a_shipped_part_declares_just_the_settings_that_its_code_reads(part):
    files = [path for path in Code().files_to_run(part.module) if part.package in path.parts]
    used = {
        name for path in files for name in re.findall(r"settings\.(\w+)", (ROOT / path).read_text())
    }
    declared = {key.removeprefix("network.") for key in part.reads if key.startswith("network.")}
    assert declared == (used & NetworkSettings.model_fields.keys()) - {"hidden", "dropout"}
