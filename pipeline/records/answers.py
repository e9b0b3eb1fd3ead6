"""A record's answers.json: what a system answered, as offsets and values and never as text.

docs/development.md describes the file.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, StringConstraints

from pipeline.core.errors import UserError
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned, write_atomically
from pipeline.data.questions import Question

ANSWERS_FILE = "answers.json"
ANSWERS_FORMAT = 1

_ROLES = ("span", "plus", "minus", "counted")
_SIDES = {"p": "passage", "q": "question"}
_STRETCH = re.compile(r"([pq])([0-9]{1,9}):([0-9]{1,9})")
# All that is stored as it stands. A head of a user's may answer with any string, and any other
# string could be the data's text.
_VALUE = re.compile(r"[-+]?[0-9,]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?|[Yy]es|[Nn]o|")
_STARTS, _ENDS = re.compile(r"(?<!\w)"), re.compile(r"(?!\w)")
_PIECE = f"(?:{_STRETCH.pattern}|{_VALUE.pattern})"


class Evidence(NamedTuple):
    """A stretch of text, or a constant, that an answer rests on."""

    role: str  # span, plus, minus or counted
    side: str  # passage, question or constants
    start: int
    end: int
    text: str


class GivenAnswer(NamedTuple):
    """A system's answer to one question. With no spans, it gave none."""

    spans: Sequence[str | None]  # None where a record could not hold the text
    evidence: Sequence[Evidence] = ()

    @classmethod
    def from_working(cls, working: Mapping[str, Any]) -> "GivenAnswer":
        """From an answer as `predict --json` and working.jsonl give it."""
        answer = working["answer"]
        evidence = [
            Evidence(mark["role"], mark["in"], mark["start"], mark["end"], mark["text"])
            for mark in working["marks"]
        ]
        return cls([answer] if isinstance(answer, str) else answer, evidence)

    @property
    def texts(self) -> list[str] | None:
        """Its spans, or None unless all of them are known."""
        known = [span for span in self.spans if span is not None]
        return known if len(known) == len(self.spans) else None


class _File(BaseModel):
    answers: list[
        tuple[
            list[Annotated[str, StringConstraints(pattern=f"^{_PIECE}(?: {_PIECE})*$")] | None],
            list[Annotated[str, StringConstraints(pattern=f"^(?:{'|'.join(_ROLES)}) {_PIECE}$")]],
        ]
    ]


def _text_of(question: Question, side: str) -> str:
    return question.passage if side == "passage" else question.text


def _as_words(text: str, within: str) -> int:
    """Where it first stands with no letter or digit on either side, or -1."""
    start = within.find(text)
    while start >= 0 and not (
        _STARTS.match(within, start) and _ENDS.match(within, start + len(text))
    ):
        start = within.find(text, start + 1)
    return start


def _find(text: str, question: Question) -> str | None:
    """Its first place in the passage or the question: as whole words and in its own case, if so."""
    for letter, side in _SIDES.items():  # the usual case, with no pattern to compile
        if (start := _as_words(text, _text_of(question, side))) >= 0:
            return f"{letter}{start}:{start + len(text)}"
    literal = re.escape(text)
    for pattern in (rf"(?i)(?<!\w){literal}(?!\w)", literal):
        for letter, side in _SIDES.items():
            found = re.search(pattern, _text_of(question, side))
            if found and found[0].lower() == text.lower():  # the scorer's idea of case
                return f"{letter}{found.start()}:{found.end()}"
    return None


def _piece(text: str, question: Question) -> str | None:
    return text if _VALUE.fullmatch(text) else _find(text, question)


def without_text(span: str, question: Question) -> str | None:
    """One span of an answer as a number or as offsets, whole or word by word. None if it is
    neither. What is rebuilt from it scores the same, though its case may be the data's."""
    if (whole := _piece(span, question)) is not None:
        return whole
    pieces = []
    for word in span.split(" "):
        if (piece := _piece(word, question)) is None:
            return None
        pieces.append(piece)
    return " ".join(pieces)


def _stored_evidence(evidence: Evidence, question: Question) -> str | None:
    if evidence.side == "constants":
        return evidence.text if _VALUE.fullmatch(evidence.text) else None
    length = len(_text_of(question, evidence.side))
    start, end, _ = slice(evidence.start, evidence.end).indices(length)
    return f"{'p' if evidence.side == 'passage' else 'q'}{start}:{end}"


def _stored(answer: GivenAnswer, question: Question) -> list[list[Any]]:
    marks = [
        (each.role if each.role in _ROLES else "span", piece, each.text)
        for each in answer.evidence
        if (piece := _stored_evidence(each, question))
    ]
    # A text may occur many times, and only the head knows which one it meant.
    marked = {text: piece for role, piece, text in marks if role == "span"}
    spans = [
        None if span is None else marked.get(span) or without_text(span, question)
        for span in answer.spans
    ]
    further = [
        f"{role} {piece}" for role, piece, _ in marks if role != "span" or piece not in spans
    ]
    return [spans, further]


def write_answers(
    folder: Path, questions: Sequence[Question], answers: Sequence[GivenAnswer]
) -> None:
    """Adds the answers to a record. For an answer that is only text, pass `GivenAnswer([text])`."""
    pairs = sorted(zip(questions, answers, strict=True), key=lambda pair: pair[0])
    encode = json.JSONEncoder(separators=(",", ":")).encode
    rows = ",\n".join(encode(_stored(answer, question)) for question, answer in pairs)
    text = f'{{"format": {ANSWERS_FORMAT}, "answers": [\n{rows}\n]}}\n'
    write_atomically(folder / ANSWERS_FILE, text)


def _evidence(role: str, piece: str, question: Question) -> Evidence:
    stretch = _STRETCH.fullmatch(piece)
    if stretch is None:
        return Evidence(role, "constants", 0, 0, piece)
    side, start, end = _SIDES[stretch[1]], int(stretch[2]), int(stretch[3])
    return Evidence(role, side, start, end, _text_of(question, side)[start:end])


def _rebuilt(spans: list[str | None], marks: list[str], question: Question) -> GivenAnswer:
    texts: list[str | None] = []
    evidence = []
    for span in spans:
        if span is None or ":" not in span:  # with no offsets in it, it stands for itself
            texts.append(span)
            continue
        pieces = [_evidence("span", piece, question) for piece in span.split(" ")]
        texts.append(" ".join(piece.text for piece in pieces))
        evidence += [piece for piece in pieces if piece.side != "constants"]
    for mark in marks:
        role, piece = mark.split(" ")
        evidence.append(_evidence(role, piece, question))
    return GivenAnswer(texts, evidence)


def read_answers(folder: Path, questions: Sequence[Question]) -> list[GivenAnswer] | None:
    """A record's answers to its questions, which are in a corpus's order. None if it has none."""
    path = folder / ANSWERS_FILE
    if not path.exists():
        return None
    rows = validate(_File, read_versioned(path, ANSWERS_FORMAT), f"{path} is damaged").answers
    if len(rows) != len(questions):
        raise UserError(
            f"{path} is damaged: it has {len(rows):,} answers for {len(questions):,} questions"
        )
    return [_rebuilt(*row, question) for row, question in zip(rows, questions, strict=True)]
