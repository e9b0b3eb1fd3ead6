"""A record's answers with their questions, scored again and checked against its scores.csv."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout, record_on
from pipeline.data.questions import Corpus, Question
from pipeline.records.answers import GivenAnswer, read_answers
from pipeline.records.files import passage_key
from pipeline.records.record import Record
from pipeline.records.scored_questions import scored_questions
from pipeline.scoring import score_answer


class Rescored(NamedTuple):
    """Row i of each field is row i of `record.scores`."""

    record: Record
    questions: list[Question]
    answers: list[GivenAnswer]
    scores: pd.DataFrame  # the record's, with `em` and `f1` as the answers score now
    disagreeing: list[int]  # the rows where that is not what scores.csv says
    warnings: list[str]


def _predictions_here(layout: Layout, record: Record) -> list[GivenAnswer] | None:
    """The answers in full, if this workspace made the record and still has them."""
    folder = layout.data("predictions", record.run_name)
    if name := record.summary.evaluated_on:
        folder = record_on(folder, name)
    path = folder / "working.jsonl"
    if not (path.exists() and record.was_made_in(layout)):
        return None
    return [GivenAnswer.from_working(json.loads(line)) for line in path.read_bytes().splitlines()]


def _answers(layout: Layout, record: Record, corpus: Corpus) -> list[GivenAnswer]:
    stored = read_answers(record.folder, corpus.questions)
    if stored and all(answer.texts is not None for answer in stored):
        return stored
    if answers := _predictions_here(layout, record) or stored:
        return answers
    raise _no_answers(record)


def _no_answers(record: Record) -> UserError:
    command = Layout(record.summary.profile).command(f"run {record.summary.model}")
    return UserError(
        f"the record of {record.run_name} holds its scores but not its answers, and its "
        f"predictions are not here. `{command}` makes both, and trains "
        "the model first unless this workspace has it."
    )


def in_order_of_scores(questions: list[Question]) -> list[int]:
    """The rows of a corpus, sorted as `Record.load` sorts those of scores.csv."""
    keys = [
        (q.passage_id, q.query_id, passage_key(q.passage), q.answers[0].kind) for q in questions
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _disagreeing(stated: pd.DataFrame, found: pd.DataFrame) -> list[int]:
    """Questions that share an id may come in either order, so each side's are sorted."""
    if np.isclose(stated[["em", "f1"]], found[["em", "f1"]]).all():
        return []
    order = ["passage_id", "query_id", "em", "f1"]
    stated, found = stated.sort_values(order), found.sort_values(order)
    agrees = np.isclose(stated[["em", "f1"]], found[["em", "f1"]]).all(axis=1)
    return sorted(found.index[~agrees].tolist())


def _warnings(record: Record, corpus: Corpus, found: Rescored) -> list[str]:
    run, summary, warnings = record.run_name, record.summary, []
    if corpus.identity() != summary.questions_hash:
        warnings.append(f"This copy of the data words some question otherwise than {run} saw it.")
    if summary.answers_hash not in (None, corpus.answers_identity()):
        warnings.append(f"This copy of the data lists other answers than {run} was scored against.")
    if found.disagreeing:
        em, f1 = 100 * found.scores[["em", "f1"]].mean()
        warnings.append(
            f"Scored again, the answers of {run} disagree with its scores.csv on "
            f"{len(found.disagreeing):,} of {summary.questions:,} questions, such as "
            f"{found.questions[found.disagreeing[0]].query_id}. They get EM {em:.2f} and "
            f"F1 {f1:.2f}, where the record says {summary.em:.2f} and {summary.f1:.2f}."
        )
    if unknown := sum(answer.texts is None for answer in found.answers):
        warnings.append(
            f"The record of {run} leaves out {unknown:,} of its answers, which are neither numbers "
            "nor words of their passage or question. Those keep their scores from scores.csv."
        )
    return warnings


def rescore(params: ParamsFile, record: Record, source: Path | None = None) -> Rescored:
    """`source` is a copy of the data, for a workspace that has none."""
    if not (record.has_answers or record.was_made_in(params.layout)):
        raise _no_answers(record)  # before the user is sent to find the data
    corpus = scored_questions(params, record, source)
    given, order = _answers(params.layout, record, corpus), in_order_of_scores(corpus.questions)
    questions, answers = [corpus.questions[row] for row in order], [given[row] for row in order]
    values = record.scores[["em", "f1"]].to_numpy(copy=True)
    for row, (question, answer) in enumerate(zip(questions, answers, strict=True)):
        if (texts := answer.texts) is not None:
            values[row] = score_answer(texts, question.answers)
    scores = record.scores.assign(em=values[:, 0], f1=values[:, 1])
    found = Rescored(record, questions, answers, scores, _disagreeing(record.scores, scores), [])
    return found._replace(warnings=_warnings(record, corpus, found))
