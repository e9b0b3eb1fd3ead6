"""Pages of single questions: one model's errors, or where one of two models is right.

They hold the data's text, so they go under data/, which git ignores.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.analysis import notes
from pipeline.analysis.render.pages import render
from pipeline.analysis.results import Result
from pipeline.analysis.slices import find_slices, require_slice
from pipeline.config.project import Project
from pipeline.core.errors import UserError, warn
from pipeline.core.storage import write_atomically
from pipeline.records import Record
from pipeline.records.rescoring import Rescored, rescore

_KEEP_PRIVATE = "This page holds text of the data. Keep it out of version control."
_PAPERS_SLICES = ("arithmetic", "span")
_MOST_KINDS = 20  # of passage
_PARTLY_RIGHT = "Partly right (F1 above 0)"


class Page(NamedTuple):
    path: Path
    shown: int  # questions
    questions: int  # all that were scored
    disagreeing: int  # answers that score otherwise than scores.csv says


class _Filter(NamedTuple):
    label: str
    options: dict[str, np.ndarray]  # for each, a mask over all the scored questions
    chosen: str | None = None


class _Side(NamedTuple):
    """One run's part of a page."""

    result: Result
    found: Rescored
    right: np.ndarray  # [questions]
    kinds: np.ndarray  # [questions]: of error, or empty where the answer is right


def _kind_of_error(head: str, labelled_heads: str) -> str:
    """In the words of the report's table of errors."""
    if not labelled_heads:
        return "No label"
    return "Right head, wrong answer" if head in labelled_heads.split() else "Wrong head"


def _record_to_show(project: Project, result: Result, seed: int | None) -> Record:
    if seed is None:
        place = {run: at for at, run in enumerate(project.catalogue.run_names(result.model))}
        return min(
            result.records,
            key=lambda own: (not own.has_answers, place.get(own.run_name, len(place))),
        )
    by_seed = {record.summary.seed: record for record in result.records}
    if seed not in by_seed:
        seeds = ", ".join(map(str, by_seed))
        raise UserError(f"{result.model} has no record with seed {seed}. Choose from: {seeds}.")
    return by_seed[seed]


def _side(project: Project, result: Result, source: Path | None, seed: int | None = None) -> _Side:
    found = rescore(project, _record_to_show(project, result, seed), source)
    heads, labelled = found.scores["head"].tolist(), found.scores["labelled_heads"].tolist()
    right = found.scores["em"].to_numpy() == 1
    # A system that was trained elsewhere has no labels to tell its errors apart by.
    kinds = list(map(_kind_of_error, heads, labelled)) if any(labelled) else "Wrong answer"
    return _Side(result, found, right, np.where(right, "", kinds))


def _by_value(columns: Iterable[Any]) -> dict[str, np.ndarray]:
    """For each value, the questions for which one of the columns has it."""
    table = np.array([list(column) for column in columns])
    return {value: (table == value).any(axis=0) for value in np.unique(table).tolist() if value}


def _kinds_of_passage(passage_ids: list[str]) -> dict[str, np.ndarray]:
    """By the start of an id, such as `nfl` in nfl_12. None where the ids do not tell kinds."""
    kind_of = {own: re.split(r"[\W\d_]", own)[0] or "other" for own in set(passage_ids)}
    if not 1 < len(set(kind_of.values())) <= _MOST_KINDS:
        return {}
    return _by_value([map(kind_of.get, passage_ids)])


def _filters(
    project: Project, sides: Sequence[_Side], slice_name: str | None
) -> tuple[list[_Filter], list[str]]:
    """With a notice for each slice that cannot be offered."""
    result, scores = sides[0].result, [side.found.scores for side in sides]
    slices = find_slices(project, result)
    names = filter(None, (*_PAPERS_SLICES, slice_name))
    offered = [*slices.known, *(require_slice(project, result, name) for name in names)]
    kinds = _by_value(side.kinds for side in sides)
    partly = [~side.right & (side.found.scores["f1"].to_numpy() > 0) for side in sides]
    filters = [
        _Filter("Type", _by_value([scores[0]["type"]])),
        _Filter("Passage", _kinds_of_passage(scores[0]["passage_id"].tolist())),
        _Filter("Head", _by_value(own["head"] for own in scores)),
        _Filter("Slice", {own.name: own.rows for own in offered}, slice_name),
        _Filter("Kind of error", kinds | {_PARTLY_RIGHT: np.any(partly, axis=0)}),
    ]
    missing = [
        f"The slice {name} is not offered: {why}." for name, why in slices.unavailable.items()
    ]
    return [each for each in filters if each.options], missing


def _answers_at(side: _Side, rows: list[int]) -> list[dict[str, Any]]:
    heads, f1 = side.found.scores["head"].tolist(), side.found.scores["f1"].tolist()
    disagreeing = set(side.found.disagreeing)
    return [
        {
            "spans": side.found.answers[row].spans,
            "evidence": side.found.answers[row].evidence,
            "head": heads[row],
            "f1": f1[row],
            "error": side.kinds[row],
            "disagrees": row in disagreeing,
        }
        for row in rows
    ]


def _content(sides: Sequence[_Side], filters: list[_Filter], shown: np.ndarray) -> dict[str, Any]:
    """What examples.js reads. A passage is there once, however many questions it has."""
    rows = np.flatnonzero(shown).tolist()
    questions = [sides[0].found.questions[row] for row in rows]
    passages = {
        text: place for place, text in enumerate(dict.fromkeys(q.passage for q in questions))
    }
    return {
        "largestCount": max(s.found.record.summary.parameters.network.max_count for s in sides),
        "passages": list(passages),
        "questions": [
            {
                "id": question.query_id,
                "passageId": question.passage_id,
                "passage": passages[question.passage],
                "text": question.text,
                "accepted": list(dict.fromkeys(question.answers)),
            }
            for question in questions
        ],
        "models": [{"name": s.result.model, "answers": _answers_at(s, rows)} for s in sides],
        "filters": [
            {
                "label": label,
                "chosen": chosen,
                "options": [
                    {"name": name, "rows": np.flatnonzero(mask[shown]).tolist()}
                    for name, mask in options.items()
                ],
            }
            for label, options, chosen in filters
        ],
    }


def _write(
    project: Project,
    sides: Sequence[_Side],
    shown: np.ndarray,
    path: Path,
    title: str,
    summary: str,
    own_filters: Sequence[_Filter] = (),
    slice_name: str | None = None,
) -> Page:
    filters, about_slices = _filters(project, sides, slice_name)
    warnings = list(dict.fromkeys(text for side in sides for text in side.found.warnings))
    for warning in warnings:
        warn(warning)
    if further_set := sides[0].result.on:
        path, title = path.with_suffix(f".{further_set}.html"), f"{title}, on {further_set}"
    text = render(
        "examples.html",
        title=title,
        notices=[*notes.notices(side.result for side in sides), *warnings],
        summary=summary,
        footnotes=[*about_slices, _KEEP_PRIVATE],
        content=_content(sides, [*own_filters, *filters], shown),
    )
    write_atomically(path, text)
    disagreeing = sum(len(side.found.disagreeing) for side in sides)
    return Page(path, int(shown.sum()), len(shown), disagreeing)


def write_errors(
    project: Project, result: Result, source: Path | None = None, seed: int | None = None
) -> Page:
    """The answers of one seed, by default the first, that are no exact match."""
    side = _side(project, result, source, seed)
    run, wrong = side.found.record.run_name, ~side.right
    em, f1 = 100 * side.found.scores[["em", "f1"]].mean()
    summary = (
        f"The run {run} is wrong on {wrong.sum():,} of {notes.counted(len(wrong), 'question')} "
        f"(EM {em:.2f}, F1 {f1:.2f})."
    )
    path = project.layout.data("errors", f"{run}.html")
    return _write(project, [side], wrong, path, f"Errors of {result.title}", summary)


def write_examples(
    project: Project,
    first: Result,
    second: Result,
    source: Path | None = None,
    slice_name: str | None = None,
) -> Path:
    """The questions that just one of two paired models gets right, for each one's first seed.
    The page opens on `slice_name`."""
    a, b = _side(project, first, source), _side(project, second, source)
    wins = {
        f"{winner.result.model} right, {loser.result.model} wrong": winner.right & ~loser.right
        for winner, loser in ((b, a), (a, b))
    }
    summary = (
        f"Of {notes.counted(len(a.right), 'question')}, only the run {b.found.record.run_name} is "
        f"right on {(b.right & ~a.right).sum():,}, and only {a.found.record.run_name} on "
        f"{(a.right & ~b.right).sum():,}."
    )
    path = project.layout.data("comparisons", first.model, f"{second.model}.html")
    title, outcome = f"{first.title} against {second.title}", _Filter("Outcome", wins)
    page = _write(project, [a, b], a.right != b.right, path, title, summary, [outcome], slice_name)
    return page.path
