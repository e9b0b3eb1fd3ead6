"""Scores one run, writes its record and logs it to MLflow."""

import shutil

from pipeline.config.further_sets import read_sets
from pipeline.core.errors import UserError
from pipeline.core.layout import checkpoint_folder, home, record_on
from pipeline.core.storage import write_json
from pipeline.data.sources import checked_path
from pipeline.evaluation.evaluate import evaluate
from pipeline.orchestration.steps import Step
from pipeline.records import Record
from pipeline.tracking.sync import sync_records
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    layout, run = stage.layout, stage.item
    test = checked_path(stage.params.active.test, home())
    model, seed = stage.model_and_seed
    record = stage.resolved(model).records.get(seed)
    if record is None:
        raise UserError(f"params.yaml gives {model} no seed {seed}")
    sets = read_sets(stage.params.active)
    metrics = evaluate(layout.model(run), record, layout.data("predictions", run), test, sets)
    headline = {"em": metrics["em"], "f1": metrics["f1"]}
    by_slice = {f"{name}_f1": metrics["slices"][name]["f1"] for name in ("arithmetic", "span")}
    write_json(layout.data("metrics", f"{run}.json"), headline | by_slice)
    print(f"{run}: EM {metrics['em']:.2f}  F1 {metrics['f1']:.2f}")
    for name in sets:
        on_set = Record.load(record_on(record, name)).summary
        print(f"{run} on {name}: EM {on_set.em:.2f}  F1 {on_set.f1:.2f}")
    # Only now is it certain that DVC has the model.
    shutil.rmtree(checkpoint_folder(run, metrics["run_id"]), ignore_errors=True)
    sync_records([Record.load(record)])
    return stage.steps.evaluate(run, record)


if __name__ == "__main__":
    launch(main)
