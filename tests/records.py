"""Made-up run records with known scores."""

import numpy as np

from pipeline.core.layout import record_on
from pipeline.identity.code import Code
from pipeline.records import write_record
from pipeline.scoring.summary import by_group, summarize
from tests.support import asked

KINDS = ["number", "number", "date", "span"] * 50
# Twenty passages, alternately of 8 and of 12 questions.
PASSAGES = np.repeat(np.arange(20), [8, 12] * 10)
CODE = Code()
NEAR_MISS = 0.5  # the F1 of a wrong answer to a span question, so that EM and F1 differ


def fake_record(project, model, right, seed=13, on=None, curve=None, steps=10, **changes):
    """`right` says which of the 200 questions were answered exactly. `on` is a further set.

    `curve` is F1 after each epoch, and `steps` are those of an epoch.
    """
    em = np.array(right, dtype=float)
    scores = np.stack([em, np.maximum(em, NEAR_MISS * (np.array(KINDS) == "span"))], axis=1)
    parameters = project.parameters(model)
    numbers = 12 if parameters.numbers["extractor"] == "paper" else 10
    heads = ["count" if row % 5 == 1 else "arithmetic" for row in range(200)]
    rows = [
        [
            f"=p{PASSAGES[row]:02}",
            f"q{row:03}" if row else "NA",
            f"{PASSAGES[row]:02}",
            KINDS[row],
            numbers,
            "arithmetic" if row % 5 else "",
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
        "code": CODE.of_training(parameters),
        "best_epoch": 2,
        "hardware": {"threads": 1},
        "commit": None,
    }
    history = [
        {"epoch": at, "step": at * steps, "loss": 1 / at, "em": f1, "f1": f1, "seconds": 1_800}
        for at, f1 in enumerate(curve or [metrics["f1"]] * 2, start=1)
    ]
    folder = project.layout.published(f"{model}-{seed}")
    if on:
        folder = record_on(folder, on)
        metrics |= {"questions_hash": on, "evaluated_on": on}
    write_record(folder, metrics | changes, history, rows)
    return folder


def first(count):
    """`count` of every ten questions right. Passages are of other sizes, so they score unalike."""
    return [row % 10 < count for row in range(200)]


def scattered(count, seed=0):
    """`count` of the 200 questions right. With one seed, a higher count only adds to them."""
    return np.random.default_rng(seed).permutation(200) < count
