"""Scores a trained model on the held-out questions and on any further sets, and writes records."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import record_on
from pipeline.core.storage import digest, write_atomically, write_json
from pipeline.data.examples import Examples
from pipeline.data.labels import examples_of
from pipeline.data.leakage import count_trained_on
from pipeline.data.question_ids import check_ids
from pipeline.data.questions import Corpus, Question
from pipeline.data.reader import has_answers, read_drop
from pipeline.data.settings import NumberSettings
from pipeline.identity.code import Code
from pipeline.identity.provenance import Provenance
from pipeline.inference.predictor import Predictor, leaderboard, working
from pipeline.inference.saved_model import SavedModel, load_model
from pipeline.model.network import Prediction
from pipeline.records import passage_key, write_record
from pipeline.records.answers import GivenAnswer, write_answers
from pipeline.scoring.commonest import commonest_answer_f1
from pipeline.scoring.summary import by_group, score_all, summarize
from pipeline.training import seen_questions
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches, Labelled
from pipeline.training.hardware import prepare_device
from pipeline.training.job import load_question_set
from pipeline.training.share import share_of

_NO_TEST_SCORES: dict[str, Any] = {"test": None}
_Counter = Callable[[Corpus, str], int | None]


class _Answered(NamedTuple):
    examples: Examples
    has_label: np.ndarray  # [questions, heads]
    predictions: list[Prediction]


def evaluate(
    model_folder: Path,
    record: Path,
    outputs: Path,
    test: Path | None,
    further_sets: Mapping[str, Corpus] | None = None,
    on_answered: Callable[[int], None] = lambda questions: None,
) -> dict[str, Any]:
    """Writes the record, and returns its metrics. What holds the data's text goes to `outputs`.
    `on_answered` is told the size of each batch, of any set."""

    def follow(saved: SavedModel) -> None:
        saved.network.body.register_forward_hook(
            lambda body, inputs, reading: on_answered(len(reading.passage_mask))
        )

    model = load_model(model_folder, prepare_device())
    follow(model)
    held_out, count_seen = _answer_held_out(model), _counter_of_seen(model, model_folder)
    test_scores = _NO_TEST_SCORES
    if further_sets or test:
        predictor = Predictor(model_folder)
        follow(predictor.model)
        for name, corpus in (further_sets or {}).items():
            places = record_on(record, name), record_on(outputs, name)
            trained_on = count_seen(corpus, f"the set {name!r}")
            about = _NO_TEST_SCORES | {"evaluated_on": name, "trained_on": trained_on}
            _write(model, _answer_further(predictor, corpus), about, *places)
        if test:
            test_scores = _answer_test(predictor, test, count_seen, outputs)
    trained_on = count_seen(held_out.examples.corpus, "the dev part")
    return _write(model, held_out, test_scores | {"trained_on": trained_on}, record, outputs)


def _counter_of_seen(model: SavedModel, folder: Path) -> _Counter:
    """Gives, for some questions and their name, how many of them were trained on.

    Too many of the run's own training questions are refused. Those of its source are only counted.
    """
    settings = model.config.parameters.training
    examples = load_question_set(model.config, "train", model.vectors).examples
    own = share_of(examples, settings.share, model.training["seed"]).corpus

    def count(scored: Corpus, name: str) -> int | None:
        itself = count_trained_on(scored, own, name)
        seen = seen_questions.count_seen(folder, scored) if settings.start_from else itself
        if seen and seen > itself:
            warn(
                f"{model.config.model} starts from {settings.start_from}, which was trained on "
                f"{seen - itself:,} of the {len(scored.questions):,} questions of {name}"
            )
        return seen

    return count


def _answer_held_out(model: SavedModel) -> _Answered:
    question_set = load_question_set(model.config, "dev", model.vectors)
    batches = Batches(question_set, model.network, model.config.parameters.limits.of("dev"))
    return _Answered(question_set.examples, batches.has_label, predict_all(model.network, batches))


def _answer_further(predictor: Predictor, corpus: Corpus) -> _Answered:
    """No stage has prepared these questions, so that a new set changes no input of training."""
    parameters = predictor.parameters
    examples = examples_of(corpus, NumberSettings(**parameters.numbers))
    labelled = Labelled(examples, parameters.network, parameters.limits.of("dev"))
    return _Answered(examples, labelled.has_label, predictor.answer(corpus.questions))


def _made_by(model: SavedModel, scored: Corpus) -> dict[str, Any]:
    """How the run's training went, and its provenance."""
    config = model.config
    training = {k: value for k, value in model.training.items() if k != "history"}
    known: dict[str, Any] = {
        # An older model has it beside its configuration.
        "training_hash": config.data.training_hash or training["training_hash"],
        "questions_hash": scored.identity(),
        "answers_hash": scored.answers_identity(),
        "preparation_code": Code().of_preparation(config.parameters),
    }
    known |= {key: own for key, own in training.items() if key in Provenance.model_fields}
    provenance = Provenance(**dict(config.provenance(training["seed"])) | known)
    return {
        "profile": config.profile,
        "model": config.model,
        **training,
        **provenance.model_dump(),
    }


def _write(
    model: SavedModel, answered: _Answered, about: Mapping[str, Any], record: Path, outputs: Path
) -> dict[str, Any]:
    """Writes one record and its predictions. `about` has further keys for its metrics."""
    examples, has_label, predictions = answered
    corpus, questions = examples.corpus, examples.corpus.questions
    scores = score_all(questions, [prediction.answer.spans for prediction in predictions])
    metrics = {
        **summarize(questions, scores),
        "by_head": by_group(scores, [prediction.head for prediction in predictions]),
        "commonest_answer_f1": commonest_answer_f1(questions),
        **about,
        **_made_by(model, corpus),
    }
    heads = np.array(model.network.settings.heads)
    rows = [
        [
            question.passage_id,
            question.query_id,
            passage_key(question.passage),
            question.answers[0].kind,
            len(examples.numbers[corpus.passage_of[row]]),
            " ".join(heads[has_label[row]]),
            predictions[row].head,
            *scores[row].tolist(),
        ]
        for row, question in enumerate(questions)
    ]
    workings = [working(*pair) for pair in zip(questions, predictions, strict=True)]
    write_answers(record, questions, [GivenAnswer.from_working(each) for each in workings])
    write_record(record, metrics, model.training["history"], rows)
    _write_by_id(outputs / "dev.json", questions, predictions)
    write_atomically(outputs / "working.jsonl", "\n".join(map(json.dumps, workings)) + "\n")
    return metrics


def _write_by_id(path: Path, questions: list[Question], predictions: list[Prediction]) -> None:
    """Scores go by position and are right whatever the ids, so only this file is given up."""
    try:
        check_ids(questions)
    except UserError as error:
        warn(f"{path} is not written: {error}")
    else:
        write_json(path, leaderboard(questions, predictions))


def _answer_test(
    predictor: Predictor, test: Path, count_seen: _Counter, outputs: Path
) -> dict[str, Any]:
    """Writes the leaderboard file, and gives scores if the test file has answers."""
    corpus = read_drop(test, "test")
    questions = corpus.questions
    predictions = predictor.answer(questions)
    _write_by_id(outputs / "leaderboard.json", questions, predictions)
    if not has_answers(corpus):
        return _NO_TEST_SCORES
    summary = summarize(questions, score_all(questions, [p.answer.spans for p in predictions]))
    summary["trained_on"] = count_seen(corpus, "the test file")
    return {
        "test": {key: summary[key] for key in ("em", "f1", "questions", "trained_on")},
        "test_hash": digest([corpus.identity(), corpus.answers_identity()]),
    }
