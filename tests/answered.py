"""Made-up records with answers, for questions of a test's own."""

import json

from pipeline.data.reader import read_drop
from pipeline.records import passage_key, write_record
from pipeline.records.answers import Evidence, GivenAnswer, write_answers
from pipeline.scoring.summary import by_group, score_all, summarize
from tests.records import CODE

HARBOUR = "🚢 The harbour had 12 boats in May and 30 in June. Ana Reyes and Bo Lind ran it in May."
ORCHARD = "The orchard </script><b>grew</b> 7 pears. It opened on 3 March 1990 in Oakley."
DATA = {
    "harbour": {
        "passage": HARBOUR,
        "qa_pairs": [
            {"query_id": "more", "question": "How many more in June?", "answer": "18"},
            {
                "query_id": "who",
                "question": "Who ran it?",
                "answer": ["Ana Reyes", "Bo Lind"],
                "validated_answers": [["Reyes", "Lind"], ["Ana Reyes", "Bo Lind"], "the owners"],
            },
            {"query_id": "month", "question": "Were there fewer in May or June?", "answer": "May"},
        ],
    },
    "orchard": {
        "passage": ORCHARD,
        "qa_pairs": [
            {"query_id": "pears", "question": "How many <i>pears</i> grew?", "answer": "7"},
            {
                "query_id": "when",
                "question": "When did it open?",
                "answer": {"date": {"day": "3", "month": "March", "year": "1990"}},
            },
        ],
    },
}


def at(role, text, within, side="passage"):
    start = within.index(text)
    return Evidence(role, side, start, start + len(text), text)


# By query id: the head chosen, the heads with a label, and the answer. Only `pears` is right.
ANSWERS = {
    "more": (
        "arithmetic",
        "arithmetic",
        GivenAnswer(["42"], [at("plus", "12", HARBOUR), at("plus", "30", HARBOUR)]),
    ),
    "who": (
        "passage_span",
        "passage_span",
        GivenAnswer(["Reyes and"], [at("span", "Reyes and", HARBOUR)]),
    ),
    "month": (
        "question_span",
        "passage_span",
        GivenAnswer(["June"], [at("span", "June", "Were there fewer in May or June?", "question")]),
    ),
    "pears": ("count", "count", GivenAnswer(["7"])),
    "when": ("count", "", GivenAnswer(["2"])),
}


def write_data(path, data=DATA):
    path.write_text(json.dumps(data))
    return path


def answered_record(project, model, source, answers=ANSWERS, seed=13, folder=None, **changes):
    """A published record of these answers to the questions in `source`."""
    corpus = read_drop(source)
    questions = corpus.questions
    heads, labelled, given = zip(*(answers[q.query_id] for q in questions), strict=True)
    scores = score_all(questions, [answer.spans for answer in given])
    rows = [
        [q.passage_id, q.query_id, passage_key(q.passage), q.answers[0].kind, 2, own, head, *pair]
        for q, own, head, pair in zip(questions, labelled, heads, scores.tolist(), strict=True)
    ]
    metrics = summarize(questions, scores) | {
        "by_head": by_group(scores, heads),
        "commonest_answer_f1": 5.0,
        "test": None,
        "profile": project.profile,
        "model": model,
        "seed": seed,
        "run_id": f"id-{model}",
        "parameters": project.parameters(model).model_dump(),
        "questions_hash": corpus.identity(),
        "answers_hash": corpus.answers_identity(),
        "training_hash": "same",
        "code": CODE.of_training(project.parameters(model)),
        "best_epoch": 1,
        "hardware": {},
    }
    history = [{"epoch": 1, "loss": 1, "em": metrics["em"], "f1": metrics["f1"], "seconds": 1}]
    folder = folder or project.layout.published(f"{model}-{seed}")
    write_record(folder, metrics | changes, history, rows)
    write_answers(folder, questions, given)
    return folder
