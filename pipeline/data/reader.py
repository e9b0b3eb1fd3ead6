"""Reads DROP questions: the official JSON, or one row a question as on the Hugging Face Hub."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from pipeline.core.errors import UserError, warn
from pipeline.core.schema import validate
from pipeline.data import files, limits
from pipeline.data.questions import NO_ANSWER, Answer, Corpus, Question

# The constraint makes pydantic decode each string, and so refuse half an emoji.
Text = Annotated[str, StringConstraints(min_length=0)]
_NUMBER = re.compile(r"-?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)")


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_missing(cls, value: Any) -> Any:
        if isinstance(value, dict) and None in value.values():
            return {key: field for key, field in value.items() if field is not None}
        return value


class _Date(_Record):
    day: Text = ""
    month: Text = ""
    year: Text = ""


class _Answer(_Record):
    number: Text = ""
    spans: list[Text] = []
    date: _Date = _Date()

    @model_validator(mode="before")
    @classmethod
    def _from_bare_value(cls, value: Any) -> Any:
        """An answer may be given as its text, or as the list of its spans."""
        if isinstance(value, dict):
            return value
        if isinstance(value, list):
            return {"spans": value}
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            text = str(value).strip()
            return {"number": text} if _NUMBER.fullmatch(text) or not text else {"spans": [text]}
        return value

    def plain(self) -> Answer:
        """The official scorer's order of preference."""
        if self.number:
            return Answer("number", (self.number,))
        if self.spans:
            return _span_answer(self.spans)
        parts = tuple(part for part in (self.date.day, self.date.month, self.date.year) if part)
        return Answer("date", parts) if parts else NO_ANSWER


class _Pair(_Record):
    query_id: Text
    question: Text
    answer: _Answer = _Answer()
    validated_answers: list[_Answer] = []

    # Other data sets' layout: each entry is one right answer, and the first is the main one.
    alternatives: list[_Answer] = Field([], alias="answers")

    @model_validator(mode="before")
    @classmethod
    def _only_usable_alternatives(cls, pair: Any) -> Any:
        """Beside DROP's own keys, `answers` is a further key. SQuAD's rows keep it under `text`."""
        if not isinstance(pair, dict) or "answers" not in pair:
            return pair
        listed = pair["answers"]
        if listed is None or pair.get("answer") or pair.get("answers_spans"):
            listed = []
        elif isinstance(listed, dict):
            listed = listed.get("text", listed)
        return pair | {"answers": listed}

    def answers(self) -> list[Answer]:
        given = self.alternatives or [self.answer]
        return [answer.plain() for answer in (*given, *self.validated_answers)]


class _Passage(_Record):
    id: Text
    passage: Text
    qa_pairs: list[_Pair]


class _FlatAnswers(_Record):
    spans: list[Text] = []
    types: list[Text] = []

    @model_validator(mode="after")
    def _one_type_a_span(self) -> "_FlatAnswers":
        if len(self.spans) != len(self.types):
            raise ValueError("spans and types differ in length")
        return self

    def answers(self) -> list[Answer]:
        """This layout does not mark where an answer ends: a span that repeats starts the next."""
        answers: list[Answer] = []
        for text, kind in zip(self.spans, self.types, strict=True):
            if kind in ("number", "date"):
                answers.append(Answer(kind, tuple(text.split()) if kind == "date" else (text,)))
            elif answers and _continues(answers[-1], text):
                answers[-1] = _span_answer([*answers[-1].texts, text])
            else:
                answers.append(_span_answer([text]))
        return answers or [NO_ANSWER]


class _Row(_Pair):
    section_id: Text
    passage: Text
    answers_spans: _FlatAnswers | None = None

    @model_validator(mode="before")
    @classmethod
    def _columns_to_rows(cls, row: Any) -> Any:
        """The Hub stores a list of records as a record of lists."""
        columns = row.get("validated_answers") if isinstance(row, dict) else None
        if isinstance(columns, dict) and all(isinstance(c, list) for c in columns.values()):
            cells = zip(*columns.values(), strict=True)
            return row | {"validated_answers": [dict(zip(columns, c, strict=True)) for c in cells]}
        return row

    def answers(self) -> list[Answer]:
        return self.answers_spans.answers() if self.answers_spans else super().answers()


def _span_answer(spans: list[str]) -> Answer:
    return Answer("span" if len(spans) == 1 else "spans", tuple(spans))


def _continues(answer: Answer, span: str) -> bool:
    """Whether `span` is a further span of `answer`, and not another wording of one it has."""
    words = set(span.lower().split())
    earlier = [set(text.lower().split()) for text in answer.texts]
    return answer.kind.startswith("span") and not any(e <= words or words <= e for e in earlier)


def read_drop(path: Path, part: str = "dev") -> Corpus:
    """Reads a file, or the file for `part` in a folder or zip."""
    with files.blaming(path):
        return _parse(path, part, hashlib.sha256(files.read_part(path, part)).digest())


@lru_cache(maxsize=2)
def _parse(path: Path, part: str, content_hash: bytes) -> Corpus:
    """One command may need the training and the scored questions several times over."""
    content = files.read_part(path, part)
    if content.startswith(b"PAR1"):
        questions = list(_from_rows(files.parse_parquet(content), path))
    else:
        text = files.decode(content)
        del content  # each form of a large file takes hundreds of megabytes
        values = files.parse_json(text)
        del text
        questions = list(_from_json(values, path))
    if not questions:
        raise UserError("holds no questions")
    limits.refuse_past(limits.QUESTIONS, len(questions), "the file", "questions")
    return Corpus.of(questions)


def has_answers(corpus: Corpus) -> bool:
    return any(answer.texts for question in corpus.questions for answer in question.answers)


def _from_json(values: list[Any], path: Path) -> Iterator[Question]:
    """Tells the official layout from rows, by the file's top-level values."""
    first = values[0]
    if isinstance(first, list) and len(values) == 1:
        return _from_rows(first, path)
    if not isinstance(first, dict):
        raise UserError("not in DROP's format, an object that maps ids to passages")
    if isinstance(first.get("data"), list):
        raise UserError("this is SQuAD's format; DROP's maps ids to a passage and its qa_pairs")
    if len(values) > 1 or "question" in first:
        return _from_rows(values, path)
    return from_passages(first)


def from_passages(passages: dict[str, Any]) -> Iterator[Question]:
    for passage_id, value in passages.items():
        name = f"passage {passage_id!r}"
        record = validate(
            _Passage, value | {"id": passage_id} if isinstance(value, dict) else value, name
        )
        limits.check_passage(record.passage, name)
        for pair in record.qa_pairs:
            yield _question(passage_id, record.passage, pair)


def _from_rows(rows: Iterable[Any], path: Path) -> Iterator[Question]:
    checked: set[str] = set()
    guessed = 0
    for number, value in enumerate(rows, start=1):
        row = validate(_Row, value, f"row {number}")
        passage = sys.intern(row.passage)
        if passage not in checked:
            limits.check_passage(passage, f"passage {row.section_id!r}")
            checked.add(passage)
        question = _question(row.section_id, passage, row)
        if row.answers_spans:
            spans = {t for a in question.answers if a.kind.startswith("span") for t in a.texts}
            guessed += len(spans) > 1
        yield question
    if guessed:
        warn(
            f"{path}: {guessed:,} questions list several spans, and `answers_spans` does not say "
            "where one answer ends. A span that repeats an earlier one was taken to start the "
            "next answer. Use the official JSON for exact scores."
        )


def _question(passage_id: str, passage: str, pair: _Pair) -> Question:
    name = f"question {pair.query_id!r}"
    limits.check_text(pair.question, name)
    answers, an_answer = pair.answers(), f"an answer to {name}"
    for answer in dict.fromkeys(answers):
        limits.refuse_past(limits.ANSWER_SPANS, len(answer.texts), an_answer, "spans")
        for text in answer.texts:
            limits.check_text(text, an_answer)
    return Question(passage_id, pair.query_id, passage, pair.question.strip(), tuple(answers))
