"""Made-up run records with known scores."""

import numpy as np

from pipeline.records import write_record
from pipeline.scoring.summary import by_group, summarize
from tests.support import asked

KINDS = ["number", "number", "date", "span"] * 50


def fake_record(project, model, right, seed=13, **changes):
    """`right` says which of 200 questions, in 20 passages, were answered correctly."""
    scores = np.repeat(np.array(right, dtype=float)[:, None], 2, axis=1)
    parameters = project.parameters(model)
    numbers = 12 if parameters.numbers["extractor"] == "paper" else 10
    heads = ["count" if row % 5 == 1 else "arithmetic" for row in range(200)]
    rows = [
        [
            "=p",
            "NA",
            f"{row // 10}",
            KINDS[row],
            numbers,
            "arithmetic" * (row % 5 > 0),
            heads[row],
            *pair,
        ]
        for row, pair in enumerate(scores.tolist())
    ]
    metrics = summarize([asked("", kind, "1") for kind in KINDS], scores) | {
        "by_head": by_group(scores, heads),
        "commonest_answer_f1": 5.0,
        "test": None,
        "profile": project.profile,
        "model": model,
        "seed": seed,
        "run_id": f"id-{model}",
        "parameters": parameters.model_dump(),
        "questions_hash": "same",
        "training_hash": "same",
        "best_epoch": 2,
        "hardware": {"threads": 1},
        "commit": None,
    }
    history = [
        {"epoch": epoch, "loss": 1 / epoch, "em": metrics["em"], "f1": metrics["f1"], "seconds": 1}
        for epoch in (1, 2)
    ]
    folder = project.layout.published(f"{model}-{seed}")
    write_record(folder, metrics | changes, history, rows)
    return folder


def first(count):
    """`count` questions right in each passage of ten."""
    return [row % 10 < count for row in range(200)]
