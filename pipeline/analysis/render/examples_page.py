"""The questions that one model gets right and another wrong. The page holds the data's text."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.analysis.render.pages import render
from pipeline.analysis.results import Result
from pipeline.core.errors import UserError
from pipeline.core.layout import Layout
from pipeline.core.storage import write_atomically
from pipeline.data.questions import Corpus, Question
from pipeline.scoring.summary import score_all

_MOST_SHOWN = 300


def _pieces(text: str, marks: list[dict[str, Any]], side: str) -> list[tuple[str, str | None]]:
    """The text cut at its marks, each piece with its role."""
    pieces: list[tuple[str, str | None]] = []
    done = 0
    for mark in sorted((m for m in marks if m["in"] == side), key=lambda m: m["start"]):
        start, end = max(mark["start"], done), max(mark["end"], done)
        pieces += [(text[done:start], None), (text[start:end], mark["role"])]
        done = end
    return [*pieces, (text[done:], None)]


def _workings(layout: Layout, result: Result) -> list[dict[str, Any]]:
    record = result.records[0]
    path = layout.data("predictions", record.folder.name, "working.jsonl")
    if not (path.exists() and record.was_made_in(layout)):
        raise UserError(
            f"the answers of {result.model} are not here, only its record. "
            f"Get them with `cnaqanet run {result.model}` or `dvc pull`."
        )
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _exact_matches(corpus: Corpus, workings: list[dict[str, Any]]) -> np.ndarray:
    answers = (working["answer"] for working in workings)
    return score_all(corpus.questions, [[a] if isinstance(a, str) else a for a in answers])[:, 0]


def _side(model: str, right: bool, question: Question, working: dict[str, Any]) -> dict[str, Any]:
    answer = working["answer"]
    return {
        "model": model,
        "right": right,
        "head": working["head"],
        "answer": answer if isinstance(answer, str) else "; ".join(answer),
        "passage": _pieces(question.passage, working["marks"], "passage"),
        "question": _pieces(question.text, working["marks"], "question"),
    }


def write_examples(layout: Layout, a: Result, b: Result) -> Path:
    """For each model's first seed. It goes under data/, which git ignores."""
    workings = {result.model: _workings(layout, result) for result in (a, b)}
    corpus = Corpus.load(layout.data("corpus", "dev"))
    if corpus.identity() != a.summary.questions_hash:
        raise UserError("the profile's data has changed since these runs; run them again")
    exact = {model: _exact_matches(corpus, own) for model, own in workings.items()}
    groups = []
    for winner, loser in ((b, a), (a, b)):
        rows = np.flatnonzero(exact[winner.model] > exact[loser.model])
        cases = []
        for row in rows[:: max(1, -(-len(rows) // _MOST_SHOWN))]:
            question = corpus.questions[row]
            sides = [_side(r.model, r is winner, question, workings[r.model][row]) for r in (a, b)]
            cases.append({"question": question, "sides": sides})
        title = f"{winner.model} right, {loser.model} wrong"
        groups.append({"title": title, "total": len(rows), "cases": cases})
    notices = ["This page holds text of the data. Keep it out of version control."]
    path = layout.data("comparisons", a.model, f"{b.model}.html")
    title = f"{a.title} against {b.title}"
    write_atomically(path, render("examples.html", title=title, notices=notices, groups=groups))
    return path
