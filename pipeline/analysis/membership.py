"""Which questions meet a slice's condition, published as ids so that a clone needs no data."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from pipeline.analysis.overlap import training_overlap
from pipeline.analysis.results import Result
from pipeline.config.params_file import ParamsFile
from pipeline.config.slices import SliceRule, ids_path
from pipeline.core.errors import UserError
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned, write_json
from pipeline.data.id_lists import read_ids
from pipeline.data.questions import Corpus, Question
from pipeline.records.scored_questions import unchanged_part

FORMAT = 1

Key = Literal["question", "passage", "training_overlap", "ids"]
Ids = tuple[str, str]  # a question's passage id and query id


class Condition(NamedTuple):
    """A key of a slice, with its value, that a record's rows alone cannot decide."""

    key: Key
    value: str | float


def conditions_of(rule: SliceRule) -> list[Condition]:
    every = [
        Condition(key, getattr(rule, key))
        for key in ("question", "passage", "training_overlap", "ids")
    ]
    return [condition for condition in every if condition.value is not None]


class Unavailable(UserError):
    """A condition is not published, and what would decide it is not here."""


class _Members(BaseModel):
    key: Key
    value: str | float
    training_hash: str | None = None  # where the condition is about the training passages
    ids: dict[str, list[str]]  # query ids, by passage id


class _MembershipFile(BaseModel):
    format: int = FORMAT
    questions_hash: str
    conditions: list[_Members]


def _grouped(members: Iterable[Ids]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for passage_id, query_id in sorted(set(members)):
        grouped[passage_id].append(query_id)
    return dict(grouped)


class Membership:
    """For the questions of one result. What is not published yet is found in the data, if that is
    at hand, and then published."""

    def __init__(self, project: ParamsFile, result: Result) -> None:
        self._project, self._record = project, result.records[0]
        self._questions_hash = result.summary.questions_hash
        self._training_hash = result.summary.training_hash  # empty where it is unknown
        rows = result.questions
        self._rows = list(zip(rows["passage_id"].tolist(), rows["query_id"].tolist(), strict=True))
        self._path = project.layout.reports / "slices" / f"{self._questions_hash[:12]}.json"

    def rows(self, condition: Condition) -> np.ndarray:
        """A mask over the result's rows. Raises `Unavailable`."""
        members = self._members(condition).ids
        chosen = {(passage, query) for passage, queries in members.items() for query in queries}
        return np.array([ids in chosen for ids in self._rows], dtype=bool)

    def _members(self, condition: Condition) -> _Members:
        key, value = condition
        published = self._read().get(condition)
        if key == "ids" and ids_path(str(value)).exists():
            members = self._listed(condition)
        elif published and self._is_of_this_training(published.training_hash):
            return published
        elif key == "ids":
            raise Unavailable(f"its file {value} is missing")
        else:
            try:
                members = self._found_in_the_data(condition)
            except UserError as error:
                raise Unavailable(
                    f"nothing is published for this definition, and {error}"
                ) from None
        if members != published:
            self._write(self._read() | {condition: members})
        return members

    def _is_of_this_training(self, training_hash: str | None) -> bool:
        return not (training_hash and self._training_hash) or training_hash == self._training_hash

    def _listed(self, condition: Condition) -> _Members:
        listed = read_ids(ids_path(str(condition.value)))
        passages = listed.difference(query for _, query in self._rows)
        members = [ids for ids in self._rows if ids[0] in passages or ids[1] in listed]
        return _Members(**condition._asdict(), ids=_grouped(members))

    def _found_in_the_data(self, condition: Condition) -> _Members:
        key, value = condition
        questions, training_hash = self._scored.questions, None
        if key == "training_overlap":
            training = unchanged_part(self._project, self._record, "train")
            training_hash = training.identity()
            shares = training_overlap(_passages(questions), _passages(training.questions))
            chosen = [own for own in questions if shares[own.passage] > float(value)]
        else:
            texts = [own.text if key == "question" else own.passage for own in questions]
            matching = set(filter(re.compile(str(value)).search, set(texts)))
            chosen = [own for own, text in zip(questions, texts, strict=True) if text in matching]
        ids = _grouped((own.passage_id, own.query_id) for own in chosen)
        return _Members(key=key, value=value, training_hash=training_hash, ids=ids)

    @cached_property
    def _scored(self) -> Corpus:
        return unchanged_part(self._project, self._record, "dev")

    def _read(self) -> dict[Condition, _Members]:
        if not self._path.exists():
            return {}
        stored = read_versioned(self._path, FORMAT)
        file = validate(_MembershipFile, stored, f"{self._path} is damaged")
        if file.questions_hash != self._questions_hash:
            return {}
        return {Condition(own.key, own.value): own for own in file.conditions}

    def _write(self, found: dict[Condition, _Members]) -> None:
        """Keeps only the conditions that some slice still has."""
        used = (own for rule in self._project.slices.values() for own in conditions_of(rule))
        kept = [found[condition] for condition in dict.fromkeys(used) if condition in found]
        file = _MembershipFile(questions_hash=self._questions_hash, conditions=kept)
        write_json(self._path, file.model_dump(exclude_none=True))


def _passages(questions: Collection[Question]) -> set[str]:
    return {question.passage for question in questions}
