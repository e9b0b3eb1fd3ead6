"""DVC's own commands are short and quiet, and `dvc repro` sees all that `cnaqanet run` does."""

import json
import re
import shlex

from tests.support import ROOT, drop_json, write
from tests.workspace import MODELS, Workspace, ran, trained

UP_TO_DATE = "Data and pipelines are up to date.\n"


def charts(workspace):
    """The models in each chart."""
    shown = json.loads(workspace.run("dvc", "plots", "show", "--json"))
    assert "errors" not in shown
    tables = (chart["content"]["data"]["values"] for (chart,) in shown["data"].values())
    return sorted(sorted({row["model"] for row in table}) for table in tables)


def assert_quiet(workspace):
    assert workspace.run("dvc", "status") == UP_TO_DATE
    assert workspace.run("dvc", "checkout") == ""
    metrics = workspace.run("dvc", "metrics", "show")
    assert "simple_baseline-13" in metrics and "failed" not in metrics


def test_dvc_is_quiet_after_the_demo_after_a_study_and_in_a_clone(workspace, tmp_path):
    assert not list(workspace.root.glob("studies/**/dvc.yaml"))
    assert_quiet(workspace)
    assert charts(workspace) == [sorted(MODELS)]

    with workspace.editing() as params:
        for name, epochs in (("mine", 1), ("unasked", 2)):
            changes = {"short": {"training": {"epochs": epochs}}}
            params["studies"][name] = {"baseline": "simple_baseline", "vary": changes}
    assert trained(workspace.run("cnaqanet", "run", "--study", "mine")) == {"mine-short-13"}
    assert [path.name for path in (workspace.root / "studies").iterdir()] == ["mine"]
    assert_quiet(workspace)

    workspace.run("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "-m", "Run a study")
    workspace.run("dvc", "push", "--run-cache")
    workspace.run("git", "clone", ".", tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    assert not re.search("WARNING|ERROR", clone.run("dvc", "pull", "--run-cache"))
    assert_quiet(clone)
    assert charts(clone) == [["mine-short", "simple_baseline"], sorted(MODELS)]
    assert not ran(clone.run("dvc", "repro", "--all-pipelines"))
    table = "reports/demo/table1.md"
    assert (clone.root / table).read_bytes() == (workspace.root / table).read_bytes()


def test_the_manuals_forms_of_dag_and_exp_show_fit_a_screen(workspace):
    output = workspace.run("dvc", "exp", "run", "-S", "models.naqanet.training.epochs=1")
    assert trained(output) == {"naqanet-13"} and "WARNING" not in output
    page = (ROOT / "docs/running.md").read_text()
    dag, experiments = re.findall(r"(?m)^dvc (?:dag|exp show) .*$", page)
    shown = [workspace.run(*shlex.split(command)).splitlines() for command in (dag, experiments)]
    assert all(len(lines) <= 50 and max(map(len, lines)) <= 120 for lines in shown)
    assert "train" in "".join(shown[0])
    assert f"{workspace.metrics('naqanet-13')['f1']:.5g}" in "".join(shown[1])


def test_dvc_sees_an_edited_source_list_of_passages_and_further_set(workspace, tmp_path):
    source, further = write(tmp_path / "mine.json", drop_json(24)), tmp_path / "further.json"
    unseen = list(drop_json(48).items())[45:]
    write(further, dict(unseen[:2]))
    listed = workspace.root / "passages/mine.txt"
    listed.write_text("\n".join(drop_json(21)))
    with workspace.editing() as params:
        params["defaults"]["training"]["epochs"] = 1
        params["profiles"]["demo"]["data"]["passages"] = "passages/mine.txt"
        params["profiles"]["demo"]["evaluate_on"] = {"more": {"source": str(further)}}
    workspace.run("cnaqanet", "run", "simple_baseline", "--source", source)

    write(further, dict(unseen))
    assert not trained(workspace.run("dvc", "repro", "evaluate@simple_baseline-13"))
    scores = workspace.root / "data/demo/records/simple_baseline-13/on/more/metrics.json"
    assert json.loads(scores.read_text())["questions"] == 19

    def questions_after_repro():
        workspace.run("dvc", "repro", "download")
        return json.loads((workspace.root / "data/demo/corpus.json").read_text())["questions"]

    before = questions_after_repro()
    listed.write_text("\n".join(drop_json(12)))
    assert questions_after_repro()["train"] < before["train"]
    write(source, drop_json(45))
    compared = workspace.run("cnaqanet", "compare", "simple_baseline", "simple_baseline")
    assert re.search("simple_baseline is stale: .*the scored questions", compared)
    assert questions_after_repro()["dev"] > before["dev"]
