"""Scores one run, writes its record and logs it to MLflow."""

from pipeline.config.further_sets import read_sets
from pipeline.core.layout import home, record_on
from pipeline.core.storage import write_json
from pipeline.data.sources import local_path
from pipeline.evaluation.evaluate import evaluate
from pipeline.identity.resolved_files import GROUPS, read_resolved
from pipeline.identity.steps import Step, scoring_step
from pipeline.orchestration.answer_count import AnswerCount
from pipeline.records import Record
from pipeline.tracking.sync import sync_records
from stages._stage import Stage, launch


def main(stage: Stage) -> Step | None:
    layout, run = stage.layout, stage.item
    test, record = local_path(stage.params.active.test, home()), layout.record(run)
    model, _ = stage.model_and_seed
    sets = read_sets(stage.params.active)
    outputs, answered = layout.data("predictions", run), AnswerCount(run)
    answered.clear()
    metrics = evaluate(layout.model(run), record, outputs, test, sets, answered.add)
    headline = {"em": metrics["em"], "f1": metrics["f1"]}
    by_slice = {f"{name}_f1": metrics["slices"][name]["f1"] for name in ("arithmetic", "span")}
    write_json(layout.data("metrics", f"{run}.json"), headline | by_slice)
    print(f"{run}: EM {metrics['em']:.2f}  F1 {metrics['f1']:.2f}")
    for name in sets:
        on_set = Record.load(record_on(record, name)).summary
        print(f"{run} on {name}: EM {on_set.em:.2f}  F1 {on_set.f1:.2f}")
    sync_records([Record.load(record)])
    if stage.by_hand:
        return None
    settings = read_resolved(layout, f"stages/evaluate@{model}")
    return scoring_step(layout, run, read_resolved(layout, GROUPS)[run], settings)


if __name__ == "__main__":
    launch(main)
