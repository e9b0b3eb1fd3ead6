"""A small data set of our own on the profile `small`, and made-up records of its questions."""

import re
from pathlib import Path

import numpy as np

from pipeline.config.project import Project
from pipeline.data.splits import is_held_out, load_parts
from pipeline.records import passage_key, write_record
from pipeline.scoring.summary import by_group, summarize
from tests.support import params, write

DATA = Path("data.json")
SCORED_PASSAGES = 8
STOCK = "the harbour board met on the first day of every month to count the boats"


def _text(start, held_out):
    """A passage that begins so and falls in that part."""
    candidates = (f"{start} {'.' * dots}" for dots in range(1, 100))
    return next(text for text in candidates if is_held_out(text) == held_out)


def _passage(name, text):
    pairs = [
        {"query_id": f"{name}-a", "question": "What percent were not red?", "answer": "40"},
        {"query_id": f"{name}-b", "question": "How many boats sank?", "answer": "2"},
        {"query_id": f"{name}-c", "question": "Who won?", "answer": "Ada Quill"},
    ]
    return {"passage": text, "qa_pairs": pairs}


def write_data(path=DATA, training=STOCK):
    """Eight scored passages of three questions. The first two resemble the training passage."""
    passages = {"t": _passage("t", _text(training, held_out=False))}
    for number in range(SCORED_PASSAGES):
        start = STOCK if number < 2 else "Ada Quill raced kites over a windy moor"
        passages[f"p{number}"] = _passage(f"p{number}", _text(f"{start} {number}", held_out=True))
    return write(path, passages)


def restart_ids():
    """The ids of the questions become a, b and c in every passage."""
    DATA.write_text(re.sub(r'"\w+-([abc])"', r'"\1"', DATA.read_text()))


def own_params(slices=None, models=("simple_ne", "simple_bert"), **profile):
    values = params() | {"profile": "small", "slices": slices or {}}
    values["studies"] = {"own": {"baseline": models[0], "models": list(models)}}
    values["profiles"]["small"]["data"]["source"] = str(DATA)
    values["profiles"]["small"] |= profile
    return values


def own_project(*arguments, **keys):
    return Project.of(own_params(*arguments, **keys))


def record_of(project, model, letters, seed=13):
    """Of a model that is right on the questions whose ids end in these letters."""
    parts = load_parts(project.active.data, DATA)
    questions = parts["dev"].questions
    scores = np.array([[float(q.query_id[-1] in letters)] * 2 for q in questions])
    ids = [(q.passage_id, q.query_id, passage_key(q.passage), q.answers[0].kind) for q in questions]
    rows = [[*own, 1, "count", "count", *scores[row].tolist()] for row, own in enumerate(ids)]
    metrics = summarize(questions, scores) | {
        "by_head": by_group(scores, ["count"] * len(questions)),
        "commonest_answer_f1": 5.0,
        "test": None,
        "profile": project.profile,
        "model": model,
        "seed": seed,
        "run_id": f"id-{model}",
        "parameters": project.parameters(model).model_dump(),
        "questions_hash": parts["dev"].identity(),
        "training_hash": parts["train"].identity(),
        "best_epoch": 1,
        "hardware": {},
    }
    history = [{"epoch": 1, "loss": 1, "em": metrics["em"], "f1": metrics["f1"], "seconds": 1}]
    # In reverse, since nothing may rest on the order of a record's rows.
    write_record(project.layout.published(f"{model}-{seed}"), metrics, history, rows[::-1])
