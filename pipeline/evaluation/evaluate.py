"""Scores a trained model on the held-out questions and writes its run record."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.core.storage import digest, write_atomically, write_json
from pipeline.data.questions import Question
from pipeline.data.reader import read_drop
from pipeline.identity.code import Code
from pipeline.identity.commit import Commit
from pipeline.identity.kept import STANDS_FOR
from pipeline.inference.predictor import Predictor, leaderboard, working
from pipeline.inference.saved_model import load_model
from pipeline.records import passage_key, write_record
from pipeline.scoring.summary import by_group, score_all, summarize
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from pipeline.training.hardware import prepare_device
from pipeline.training.job import load_question_set

_NO_TEST_SCORES = {"test": None}


def evaluate(model_folder: Path, record: Path, outputs: Path, test: Path | None) -> dict[str, Any]:
    """Writes the record, and returns its metrics. What holds the data's text goes to `outputs`."""
    config, training, network, vectors = load_model(model_folder, prepare_device())
    question_set = load_question_set(config, "dev", vectors)
    corpus = question_set.examples.corpus
    batches = Batches(question_set, network, config.parameters.limits.of("dev"))
    predictions = predict_all(network, batches)
    scores = score_all(corpus.questions, [prediction.answer.spans for prediction in predictions])
    history = training.pop("history")
    training.pop(STANDS_FOR, None)
    known = {
        # A model of the first release has only the first of these, and not in its configuration.
        "training_hash": config.data.training_hash or training["training_hash"],
        "questions_hash": corpus.identity(),
        "answers_hash": corpus.answers_identity(),
        "preparation_code": Code().of_preparation(),
        **Commit.model_validate(training).model_dump(),
    }
    metrics = {
        **summarize(corpus.questions, scores),
        "by_head": by_group(scores, [prediction.head for prediction in predictions]),
        "commonest_answer_f1": _commonest_answer_f1(corpus.questions),
        **(_answer_test(model_folder, test, outputs) if test else _NO_TEST_SCORES),
        "profile": config.profile,
        "model": config.model,
        **training,
        **config.provenance(training["seed"]).model_copy(update=known).model_dump(),
    }
    heads = np.array(network.settings.heads)
    rows = [
        [
            question.passage_id,
            question.query_id,
            passage_key(question.passage),
            question.answers[0].kind,
            len(question_set.examples.numbers[corpus.passage_of[row]]),
            " ".join(heads[batches.has_label[row]]),
            predictions[row].head,
            *scores[row].tolist(),
        ]
        for row, question in enumerate(corpus.questions)
    ]
    write_record(record, metrics, history, rows)
    write_json(outputs / "dev.json", leaderboard(corpus.questions, predictions))
    lines = (json.dumps(working(*pair)) for pair in zip(corpus.questions, predictions, strict=True))
    write_atomically(outputs / "working.jsonl", "\n".join(lines) + "\n")
    return metrics


def _commonest_answer_f1(questions: list[Question]) -> float:
    ((commonest, _),) = Counter(q.answers[0].scored_texts for q in questions).most_common(1)
    return 100 * float(score_all(questions, [commonest] * len(questions))[:, 1].mean())


def _answer_test(model_folder: Path, test: Path, outputs: Path) -> dict[str, Any]:
    """Writes the leaderboard file, and gives scores if the test file has answers."""
    corpus = read_drop(test, "test")
    questions = corpus.questions
    predictions = Predictor(model_folder).answer(questions)
    write_json(outputs / "leaderboard.json", leaderboard(questions, predictions))
    if not any(answer.texts for question in questions for answer in question.answers):
        return _NO_TEST_SCORES
    summary = summarize(questions, score_all(questions, [p.answer.spans for p in predictions]))
    return {
        "test": {key: summary[key] for key in ("em", "f1", "questions")},
        "test_hash": digest([corpus.identity(), corpus.answers_identity()]),
    }
