"""From a trained model to its mistakes on further questions, and in a clone that has no model."""

from pathlib import Path

from pipeline.core.layout import record_on
from pipeline.data.generator import generate
from pipeline.data.reader import read_drop
from pipeline.data.settings import GeneratorSettings
from pipeline.data.splits import is_held_out
from pipeline.records import Record
from tests.answered import DATA, write_data
from tests.workspace import Workspace, ran, trained

MODEL, RUN = "simple_ne_bert", "simple_ne_bert-13"


def test_a_further_set_is_scored_without_retraining_and_a_clone_shows_errors(workspace, tmp_path):
    folder = workspace.record(RUN, "")
    scores = (folder / "scores.csv").read_bytes()
    source = write_data(workspace.root / "my set.json")
    with workspace.editing() as params:
        params["profiles"]["demo"]["evaluate_on"] = {"mine": {"source": source.name}}
    output = workspace.run("dvc", "repro", f"evaluate@{RUN}")
    assert f"evaluate@{RUN}" in ran(output) and not trained(output)
    made = record_on(workspace.root / "data/demo/records" / RUN, "mine")
    assert Record.load(made).summary.questions_hash == read_drop(source).identity()

    whole = generate(GeneratorSettings(seed=0, passages=45))
    write_data(source, whole)
    refusal = workspace.run("dvc", "repro", f"evaluate@{RUN}", status=255)
    assert "questions of the set 'mine'" in refusal and f"evaluate@{RUN}" not in ran(refusal)

    # The file now has the held-out questions among others, which must score as they did.
    held_out_passages = {key: own for key, own in whole.items() if is_held_out(own["passage"])}
    trained_id = min(whole.keys() - held_out_passages)
    one_question = {"qa_pairs": whole[trained_id]["qa_pairs"][:1]}
    write_data(source, DATA | held_out_passages | {trained_id: whole[trained_id] | one_question})
    (planned,) = workspace.json("cnaqanet", "plan", MODEL)["runs"]
    assert planned["state"] == "partial" and "evaluate_on.mine sha256" in planned["why"]
    output = workspace.run("cnaqanet", "run", MODEL)
    assert f"evaluate@{RUN}" in ran(output) and not trained(output)
    record, on_set = Record.load(folder), Record.load(record_on(folder, "mine"))
    assert (folder / "scores.csv").read_bytes() == scores
    held_out = on_set.scores[on_set.scores["query_id"].isin(record.scores["query_id"])]
    assert held_out.reset_index(drop=True).equals(record.scores)
    assert len(on_set.scores) > len(record.scores)
    assert (record.summary.trained_on, on_set.summary.trained_on) == (0, 1)

    workspace.run("git", "add", "params.yaml", source.name, "reports")
    workspace.run("git", "commit", "-m", "Score a further set")
    clone = Workspace(tmp_path / "clone")
    workspace.run("git", "clone", ".", clone.root)
    for scored, options in ((record, []), (on_set, ["--on", "mine"])):
        found = clone.json("cnaqanet", "errors", MODEL, *options)
        assert (found["errors"], found["disagreeing"]) == ((scored.scores["em"] < 1).sum(), 0)
        assert "Made-up data" in Path(found["page"]).read_text()
        assert clone.run("git", "check-ignore", found["page"])
    assert not (clone.root / "data/demo/models").exists()
