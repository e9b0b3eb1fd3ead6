"""`cnaqanet keep` carries runs through an edit that changes no result, and through no other."""

import json

from tests.workspace import MODELS, ran, replace, states

KEEP = ("cnaqanet", "keep", "--why", "A tidier file")


def published(workspace):
    return {path: path.read_bytes() for path in workspace.root.glob("reports/demo/runs/*/*")}


def test_a_new_setting_that_is_off_keeps_every_run_for_dvc_too(workspace):
    code, before = workspace.root / "pipeline", published(workspace)
    replace(code / "training/settings.py", "    share:", "    noise: float = 0.0\n    share:")
    replace(code / "data/labels.py", "_LARGEST_COUNT = 10**6", "_LARGEST_COUNT = 1_000_000")
    replace(
        code / "model/layers.py", "masked_fill(~mask, IMPOSSIBLE).softmax(dim)", SAME_TO_ROUNDING
    )
    workspace.run("git", "commit", "-am", "Edit")
    assert set(states(workspace).values()) == {"stale"}
    assert "--since names an earlier commit" in workspace.run(*KEEP)

    assert workspace.json(*KEEP, "--since", "HEAD~") == {"kept": MODELS, "changed": []}
    assert "A tidier file" in (workspace.root / "kept.json").read_text()
    assert set(states(workspace).values()) == {"done"}
    stages = {name.partition("@")[0] for name in ran(workspace.run("dvc", "repro"))}
    assert not stages & {"train", "evaluate"} and published(workspace) == before

    workspace.run("cnaqanet", "run", "simple_baseline", "--set", "seeds=[13, 14]")
    compared = workspace.json("cnaqanet", "compare", "simple_baseline", "naqanet")
    assert compared["seed_noise"] == "borrowed"  # so both seeds count
    assert not [note for note in compared["notes"] if "stale" in note or "differ in" in note]


SAME_TO_ROUNDING = "masked_fill(~mask, IMPOSSIBLE).log_softmax(dim).exp()"


def test_a_model_that_the_edit_changes_stays_stale_and_is_named(workspace):
    # Only naqanet has two blocks, and training never calls `decode`.
    code = workspace.root / "pipeline"
    replace(
        code / "heads/count.py",
        "        self.classify =",
        "        self.off = settings.modelling_blocks - 1\n        self.classify =",
    )
    replace(code / "heads/count.py", "str(count)", "str(count + self.off)")
    output = workspace.run(*KEEP, "--json", status=1)
    (printed,) = (line for line in output.splitlines() if line.startswith("{"))
    assert json.loads(printed) == {"kept": MODELS[:2], "changed": ["naqanet"]}
    assert list(states(workspace).values()) == ["done", "done", "stale"]
    notes = workspace.json("cnaqanet", "compare", "simple_baseline", "naqanet")["notes"]
    assert "For naqanet a new run may score otherwise, since the code (heads/count)" in notes[0]
