"""Scores the answers of a system that was trained elsewhere, and publishes them as a record."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from pipeline.config.added import Added, added_systems
from pipeline.config.catalogue import Catalogue
from pipeline.config.further_sets import read_set
from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError, warn
from pipeline.core.layout import PARAMS, Layout, home, record_on, run_name
from pipeline.core.schema import LONGEST_NAME, Name
from pipeline.core.storage import digest, write_atomically, write_json
from pipeline.data import files, sources
from pipeline.data.predictions import read_predictions
from pipeline.data.question_ids import check_ids
from pipeline.data.questions import Corpus
from pipeline.data.splits import fetch_parts
from pipeline.records import FORMAT, SCORE_COLUMNS, Summary, csv_text, passage_key
from pipeline.records.answers import GivenAnswer, write_answers
from pipeline.scoring.commonest import commonest_answer_f1
from pipeline.scoring.summary import score_all, summarize

_NO_HISTORY = "epoch,step,loss,em,f1,seconds\n"


class Addition(NamedTuple):
    record: Path
    em: float
    f1: float
    questions: int
    missing: int  # questions without an answer, which score 0
    ignored: int  # answers to questions that are not scored
    column: str | None  # the file's field that held the answers
    left_out: list[str]  # its other fields, of which the record keeps nothing


def _check_name(layout: Layout, catalogue: Catalogue, name: str) -> None:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise UserError(
            f"the name {name!r} becomes a folder, so it takes up to {LONGEST_NAME} letters, "
            "digits, _ and -. --title takes any text."
        ) from None
    if catalogue.is_trained_here(name):
        raise UserError(f"{name!r} is a model of {PARAMS}; give the system another name")
    for folder in layout.published("").glob(f"{name}-*"):
        is_namesake = folder.name.rpartition("-")[0] == name
        if is_namesake and Summary.find(folder) and not Added.find(folder):
            raise UserError(f"{folder} is a model's record; give the system another name")


def _scored_questions(project: ParamsFile, on: str | None) -> Corpus:
    if on is None:
        return fetch_parts(project.active.data)["dev"]
    path = sources.local_path(project.active.evaluate_on[on], home())
    if path is None:
        raise UserError(f"{PARAMS}: the set {on!r} has no `source`")
    return read_set(on, path)


def _metrics(
    project: ParamsFile, catalogue: Catalogue, corpus: Corpus, scores: np.ndarray
) -> dict[str, Any]:
    """Those of any record, with nothing where a trained run has its parameters and training."""
    questions = corpus.questions
    parameters: dict[str, Any] = {
        **{group: {} for group in ("limits", "network", "training", "vectors", "numbers")},
        "encoder": None,
        "data": next(iter(catalogue.models.values())).parameters.data,  # the same in every model
    }
    return {
        "format": FORMAT,
        **summarize(questions, scores),
        "by_head": {},
        "commonest_answer_f1": commonest_answer_f1(questions),
        "test": None,
        "profile": project.profile,
        "parameters": parameters,
        "questions_hash": corpus.identity(),
        "answers_hash": corpus.answers_identity(),
        "training_hash": "",
        "best_epoch": 0,
        "hardware": {},
    }


def _write(
    folder: Path,
    added: Added,
    metrics: dict[str, Any],
    corpus: Corpus,
    given: list[list[str] | None],
    scores: np.ndarray,
) -> None:
    """metrics.json goes last, so that a half-made record is never read."""
    rows = [
        [q.passage_id, q.query_id, passage_key(q.passage), q.answers[0].kind, 0, "", "", *own]
        for q, own in zip(corpus.questions, scores.tolist(), strict=True)
    ]
    (folder / "metrics.json").unlink(missing_ok=True)
    added.save(folder)
    write_answers(folder, corpus.questions, [GivenAnswer(spans or []) for spans in given])
    write_atomically(folder / "scores.csv", csv_text([SCORE_COLUMNS, *rows]))
    write_atomically(folder / "history.csv", _NO_HISTORY)
    write_json(folder / "metrics.json", metrics)


def add_system(
    project: ParamsFile,
    name: str,
    predictions: Path,
    *,
    column: str | None = None,
    seed: int | None = None,
    title: str | None = None,
    on: str | None = None,
    replace: bool = False,
) -> Addition:
    """Publishes one seed's record, on the scored questions or on a set of `evaluate_on`."""
    catalogue = Catalogue(project)
    _check_name(project.layout, catalogue, name)
    seed = project.seeds[0] if seed is None else seed
    folder = project.layout.published(run_name(name, seed))
    if on is not None:
        project.check_set(on)
        if not Summary.find(folder):
            raise UserError(
                f"first add {name} with seed {seed} on the scored questions, without --on"
            )
        folder = record_on(folder, on)

    corpus = _scored_questions(project, on)
    with files.blaming(f"the set {on!r}" if on else "the scored questions"):
        check_ids(corpus.questions)
    answers, column, left_out = read_predictions(predictions, corpus.questions, column)
    given = [answers.get(question.query_id) for question in corpus.questions]
    missing = given.count(None)
    if missing == len(given):
        raise UserError(
            f"{predictions} answers none of the {len(given):,} scored questions, whose ids are "
            f"like {corpus.questions[0].query_id!r}. "
            f"`{project.layout.command('questions DIR')}` writes them."
        )
    run_id = digest([corpus.identity(), given])[:16]
    if (earlier := Summary.find(folder)) and earlier.run_id != run_id and not replace:
        raise UserError(
            f"{folder} holds other answers of {name}. Give --seed to add a further run of it, "
            "or --replace."
        )

    scores = score_all(corpus.questions, given)
    run: dict[str, Any] = {"model": name, "seed": seed, "run_id": run_id, "evaluated_on": on}
    metrics = _metrics(project, catalogue, corpus, scores) | run
    added = Added(title=title or catalogue.title(name), missing=missing)
    _write(folder, added, metrics, corpus, given, scores)
    if title:
        _retitle(project.layout, name, title)
    if missing:
        example = corpus.questions[given.index(None)].query_id
        warn(
            f"questions with no answer score 0: {missing:,} of {len(given):,}, such as {example!r}"
        )
    ignored = len(answers.keys() - {question.query_id for question in corpus.questions})
    em, f1 = metrics["em"], metrics["f1"]
    return Addition(folder, em, f1, len(given), missing, ignored, column, left_out)


def _retitle(layout: Layout, name: str, title: str) -> None:
    """All the seeds of a system have one title."""
    for folder in map(layout.published, added_systems(layout)[name].runs):
        if added := Added.find(folder):
            added.model_copy(update={"title": title}).save(folder)
