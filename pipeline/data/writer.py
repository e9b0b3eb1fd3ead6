"""Writes questions in DROP's official JSON layout, from which `read_drop` gives them back."""

import json
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from pipeline.core.errors import UserError
from pipeline.core.storage import write_atomically
from pipeline.data.questions import Answer, Corpus

_DATE_FIELDS = ("day", "month", "year")


def _likeliest_field(text: str) -> str:
    if not text[:1].isdigit():
        return "month"
    return "day" if sum(map(str.isdigit, text)) <= 2 else "year"


def _date(texts: tuple[str, ...]) -> dict[str, str]:
    """A stored date has its parts in order but not their names, which no score depends on."""
    if len(texts) > len(_DATE_FIELDS):
        texts = (*texts[:2], " ".join(texts[2:]))
    choices = [dict(zip(own, texts, strict=True)) for own in combinations(_DATE_FIELDS, len(texts))]
    return max(choices, key=lambda date: sum(_likeliest_field(date[key]) == key for key in date))


def _answer(answer: Answer) -> dict[str, Any]:
    date = _date(answer.texts) if answer.kind == "date" else {}
    return {
        "number": answer.texts[0] if answer.kind == "number" else "",
        "date": dict.fromkeys(_DATE_FIELDS, "") | date,
        "spans": list(answer.texts) if answer.kind in ("span", "spans") else [],
    }


def as_passages(corpus: Corpus) -> dict[str, Any]:
    passages: dict[str, Any] = {}
    key_of: dict[tuple[str, str], str] = {}
    for question in corpus.questions:
        passage = question.passage_id, question.passage
        if passage not in key_of:
            # A file of rows may give two passages one id, and this layout cannot.
            is_taken = question.passage_id in passages
            key_of[passage] = question.passage_id + (f"#{len(passages)}" if is_taken else "")
            passages[key_of[passage]] = {"passage": question.passage, "qa_pairs": []}
        main, *validated = map(_answer, question.answers)
        pair = {"question": question.text, "query_id": question.query_id, "answer": main}
        passages[key_of[passage]]["qa_pairs"].append(pair | {"validated_answers": validated})
    return passages


def write_parts(parts: Mapping[str, Corpus], folder: Path) -> dict[str, Path]:
    """A file for each part, named as in DROP's own zip. It replaces no file that differs."""
    paths = {part: folder / f"drop_dataset_{part}.json" for part in parts}
    contents = {
        paths[part]: (json.dumps(as_passages(corpus), indent=1) + "\n").encode()
        for part, corpus in parts.items()
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError(f"{path} exists and holds something else; name another folder")
    for path, content in contents.items():
        write_atomically(path, content)
    return paths
