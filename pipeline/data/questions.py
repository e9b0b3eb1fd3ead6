"""Questions and their answers, and the stored form of a set of them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from json.encoder import encode_basestring_ascii as _json_string
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.core.storage import digest

PARTS = ("train", "dev")  # every profile has these
ASIDE = "aside"  # and one with `choose_on: aside` has this too
PRACTICE = "cnaqanet-practice"  # starts a practice question's id


def parts_in(folder: Path) -> list[str]:
    """The names of the parts in a data stage's output."""
    return [part for part in (*PARTS, ASIDE) if (folder / part).is_dir()]


class Answer(NamedTuple):
    kind: str  # number, span, spans, date, or none for an empty answer
    texts: tuple[str, ...]  # a date has its day, month and year, as far as given

    @property
    def scored_texts(self) -> tuple[str, ...]:
        return (" ".join(self.texts),) if self.kind == "date" else self.texts


NO_ANSWER = Answer("none", ())


class Question(NamedTuple):
    passage_id: str
    query_id: str
    passage: str
    text: str
    answers: tuple[Answer, ...] = (NO_ANSWER,)  # the main answer, then the validated ones

    @property
    def is_practice(self) -> bool:
        return self.query_id.startswith(f"{PRACTICE}/")


@dataclass(frozen=True)
class Corpus:
    """Questions in sorted order. Tokens and encodings are stored once for each of `texts`."""

    questions: list[Question]
    whole: "Corpus | None" = None  # for a part of a corpus, the one whose `texts` it shares

    @classmethod
    def of(cls, questions: Iterable[Question]) -> "Corpus":
        return cls(sorted(questions))

    def only(self, rows: Iterable[int]) -> "Corpus":
        """Some of the questions, for which the whole's tokens and encodings still serve."""
        return Corpus([self.questions[row] for row in rows], whole=self)

    @cached_property
    def _text_index(self) -> dict[str, int]:
        if self.whole:
            return self.whole._text_index
        texts = [q.passage for q in self.questions] + [q.text for q in self.questions]
        return {text: index for index, text in enumerate(dict.fromkeys(texts))}

    @cached_property
    def texts(self) -> list[str]:
        """Every distinct passage, then every distinct question."""
        return list(self._text_index)

    @cached_property
    def passage_of(self) -> np.ndarray:
        return np.array([self._text_index[q.passage] for q in self.questions], dtype=np.int64)

    @cached_property
    def query_of(self) -> np.ndarray:
        return np.array([self._text_index[q.text] for q in self.questions], dtype=np.int64)

    def identity(self) -> str:
        """A hash of the questions, which is the same whatever file they came from."""
        return self._identity

    def answers_identity(self) -> str:
        """A hash of every accepted answer."""
        return self._answers_identity

    @cached_property
    def _identity(self) -> str:
        """The `digest` of a list of these rows, whose JSON is too large to be held at once."""
        found, passage_json = hashlib.sha256(b"["), lru_cache(1)(_json_string)
        for place, q in enumerate(self.questions):
            ids = f"{_json_string(q.passage_id)}, {_json_string(q.query_id)}"
            row = f"[{ids}, {passage_json(q.passage)}, {_json_string(q.text)}]"
            found.update((f", {row}" if place else row).encode())
        found.update(b"]")
        return found.hexdigest()

    @cached_property
    def _answers_identity(self) -> str:
        return digest([question.answers for question in self.questions])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"text": self.texts}), folder / "texts.parquet")
        columns = {
            "passage_id": [q.passage_id for q in self.questions],
            "query_id": [q.query_id for q in self.questions],
            "passage": self.passage_of,
            "question": self.query_of,
            "answers": [json.dumps(q.answers) for q in self.questions],
        }
        pq.write_table(pa.table(columns), folder / "questions.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        (texts,) = read_columns(folder / "texts.parquet")
        rows = zip(*read_columns(folder / "questions.parquet"), strict=True)
        return cls(
            [
                Question(passage_id, query_id, texts[passage], texts[text], _answers(answers))
                for passage_id, query_id, passage, text, answers in rows
            ]
        )


def read_columns(path: Path) -> list[list]:
    return [column.to_pylist() for column in pq.ParquetFile(path).read().columns]


def _answers(stored: str) -> tuple[Answer, ...]:
    return tuple(Answer(kind, tuple(texts)) for kind, texts in json.loads(stored))
