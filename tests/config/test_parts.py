"""What parts declare, and which runs they belong to. Each case runs in a workspace of a user's."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from pipeline.config.parts import KINDS, OPTIONAL, NamedPart, _Importer, as_read, available
from pipeline.identity.code import Code
from pipeline.orchestration.workspace import copy_release
from tests.support import ROOT, manuals_parts, recipe

pytestmark = pytest.mark.slow

MANUALS_HEAD = manuals_parts()["pipeline/heads/yes_no.py"]
HEADS = {
    "yes_no": MANUALS_HEAD,
    "my_expression": "from .expression import Expression as B\nclass M(B):\n    reads = ()\n",
    "undeclared": "from pipeline.heads.count import Count\n\nclass Mine(Count): ...\n",
    "misdeclared": "from pipeline.heads.count import Count\nclass M(Count): reads = ('hint',)\n",
    "broken": "class (",
    "failing": "from pipeline.heads.count import Count\n\nimport no_such_package\n",
    "exiting": "import sys\nsys.exit('no\\nmore')\n",
    "crashing": "import os\nos._exit(3)\n",
    "empty": "",
    "unfinished": "from pipeline.model.interface import Head\nclass Mine(Head): ...\n",
    "misspelt": "from .count import Count\nclass M(Count):\n    def decode(self, reading): ...\n",
    "schemaless": "from .count import Count\nclass M(Count):\n    class Options: ...\n",
    "chatty": "import os\nprint('hello')\nos.write(1, b'{')\n" + MANUALS_HEAD,
    "computed": (
        "from . import count\n\nclass M(count.Count):\n    pass\n\nM.reads = ('operands',)\n"
    ),
    "helped": "from helper import READS\nfrom .count import Count\nclass M(Count): reads = READS\n",
}
PROGRAM = """
import json, sys
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.errors import plain_failures

started = []
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and started.append(event))
values, edits = load_params(), json.loads(sys.argv[1])
values["further"]["models"] |= edits["models"]
values["studies"] |= edits["studies"]
with plain_failures():
    network = Project.of(values).parameters("mine").network
print(json.dumps(network.model_dump() | {"processes": len(started)}))
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    copy_release(folder)
    for name, code in HEADS.items():
        (folder / f"pipeline/heads/{name}.py").write_text(code)
    return folder


@pytest.fixture
def resolved(folder):
    def model(head, **settings):
        return {"base": "simple_ne", "network": {"heads": ["passage_span", head], **settings}}

    def network(head, beside=(), grid=None, **settings):
        models = {other: model(other) for other in beside} | {"mine": model(head, **settings)}
        studies = {"own": {"baseline": "mine", "grid": grid}} if grid else {}
        given = json.dumps({"models": models, "studies": studies})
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


def test_a_declaration_may_be_any_python(resolved):
    found = resolved("computed", operands=3, constants=[1])
    assert (found["operands"], found["constants"]) == (3, [])


def test_one_process_answers_for_every_part_and_option_and_then_none_is_needed(resolved, folder):
    shutil.rmtree(folder / ".state", ignore_errors=True)
    grid = {"network.options.yes_no.width": [1, 2, 3]}
    assert [resolved("yes_no", grid=grid)["processes"] for _ in range(2)] == [1, 0]


def test_an_edit_of_a_helper_outside_the_package_is_seen(resolved, folder):
    for reads, operands in {"()": 2, "('operands',)": 3}.items():
        (folder / "helper.py").write_text(f"READS = {reads}\n")
        assert resolved("helped", operands=3)["operands"] == operands


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("misdeclared", "Did you mean 'hints'"),
        ("broken", "pipeline/heads/broken.py, line 1"),
        ("failing", "pipeline/heads/failing.py, line 3: ModuleNotFoundError: No module named"),
        ("exiting", "pipeline/heads/exiting.py, line 2"),
        ("crashing", "pipeline/heads/crashing.py: importing it ended Python with status 3"),
        ("schemaless", "pipeline/heads/schemaless.py: AttributeError"),
        ("empty", "pipeline.heads.empty must define exactly one Head class"),
        ("unfinished", "Mine needs the method decode(self, reading, examples)"),
        ("misspelt", "decode(self, reading, examples), and has it with other arguments"),
    ],
)
def test_a_mistake_in_a_part_is_named_in_one_line(resolved, head, message):
    (line,) = resolved(head).splitlines()
    assert line.startswith("error: ") and message in line


def test_a_part_that_prints_or_is_broken_stops_no_other(resolved):
    found = resolved("chatty", beside=["failing", "crashing"], options={"chatty": {"width": 8}})
    assert found["options"] == {"chatty": {"width": 8}}


def test_a_process_that_ended_while_idle_is_started_again():
    importer, request = _Importer(), json.dumps(["heads", "expression", None])
    first = importer.ask("pipeline.heads.expression", request)
    importer._process.send_signal(signal.SIGALRM)
    importer._process.wait()
    assert importer.ask("pipeline.heads.expression", request) == first


def test_a_record_opens_when_its_head_is_gone():
    parameters = recipe().with_values({"network.heads": ["gone"], "network.operands": 3})
    assert as_read(parameters) == parameters


def test_outside_a_workspace_no_process_is_started_and_nothing_is_written(tmp_path):
    program = (
        "from tests.support import recipe; "
        "from pipeline.config import parts; parts._Importer.ask = None; recipe('best')"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "part",
    [NamedPart(package, name) for package in KINDS for name in available(package)],
    ids=lambda part: part.name,
)
def test_a_shipped_part_declares_just_the_settings_that_its_code_reads(part):
    files = [path for path in Code().files_to_run(part.module) if part.package in path.parts]
    used = {
        f"{part.group}.{name}"
        for path in files
        for name in re.findall(r"settings\.(\w+)", (ROOT / path).read_text())
    }
    declared = {key for key in part.reads if key.startswith(f"{part.group}.")}
    # The labelling reads `unscaled`, and an extractor only says that it finds such numbers.
    assert declared - {"numbers.unscaled"} == used & {*OPTIONAL[part.group]}


IDENTITIES = """
import json, torch  # with torch loaded, the parts are imported in this process
from pathlib import Path
from pipeline.config.params_file import load_params
from pipeline.config.parts import available
from pipeline.config.project import Project
from pipeline.identity.resolved_files import resolved_files
from pipeline.identity.today import Today

def state(values):
    available.cache_clear()
    project = Project.of(values, "demo")
    today = Today(project)
    files = resolved_files(today, project.catalogue)
    found = {str(path).partition("resolved/")[2]: text for path, text in files.items()}
    found |= {f"_code/{name}": own for name, own in today.code.digest_files().items()}
    for name in values["models"]:
        found[name] = today.provenance(project.parameters(name)).model_dump()
    return found

def changed(before, after):
    return sorted(name for name in before if before[name] != after[name])

values, (examples, added) = load_params(), json.loads(input())
values["studies"] = {"table2": values["studies"]["table2"]}
before = state(values)
for path, code in examples.items():
    Path(path).write_text(code)
for sections in added:
    for section, entries in sections.items():
        values[section] |= entries
now = state(values)
changes = {"added": changed(before, now)}
for path, code in examples.items():
    Path(path).write_text(code + "EDITED = True")
    before, now = now, state(values)
    changes[path.split("/")[1]] = changed(before, now)
print(json.dumps(changes))
"""


def test_adding_or_editing_a_part_changes_only_the_runs_and_stages_that_use_it(tmp_path):
    copy_release(tmp_path)
    blocks = re.findall(r"```yaml(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    given = json.dumps([manuals_parts(), [YAML(typ="safe").load(block) for block in blocks]])
    line = [sys.executable, "-c", IDENTITIES]
    changes = json.loads(subprocess.check_output(line, cwd=tmp_path, input=given, text=True))
    # Only the cheap stage `resolve` depends on parts.json. It writes the other JSON files.
    assert changes.pop("added") == ["_code/parts.json", "runs/groups.json"]
    # Its model trains again only if the labels that come out of `numbers` differ.
    stages = ["stages/evaluate@with_dozens.json", "stages/numbers@dozens.json"]
    assert changes.pop("extractors") == ["_code/parts.json", *stages, "with_dozens"]
    users = {
        "heads": "with_yes_no",
        "bodies": "with_gru",
        "losses": "with_guidance",
        "optimizers": "with_sgd",
        "schedules": "with_decay",
    }
    assert changes == {kind: ["_code/parts.json", m, f"{m}.json"] for kind, m in users.items()}
