"""Which questions meet a slice's condition, published as ids so that a clone needs no data."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import regex
from pydantic import BaseModel

from pipeline.analysis.overlap import training_overlap
from pipeline.analysis.results import Result
from pipeline.config.params_file import ParamsFile
from pipeline.config.slices import SliceRule, ids_path
from pipeline.core.errors import UserError, warn
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned, write_json
from pipeline.data.id_lists import Ids, pick_questions
from pipeline.data.question_ids import check_ids
from pipeline.data.questions import Corpus, Question
from pipeline.records.scored_questions import unchanged_part

FORMAT = 1
_SEARCH_SECONDS = 3  # of CPU time for one pattern, and one more for each million characters

Key = Literal["question", "passage", "training_overlap", "ids"]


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
        self._found: dict[Condition, _Members] = {}

    def rows(self, condition: Condition) -> np.ndarray:
        """A mask over the result's rows. Raises `Unavailable`."""
        if condition not in self._found:
            self._found[condition] = self._members(condition)
        members = self._found[condition].ids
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
            members = self._found_in_the_data(condition)
        if members != published:
            self._write(self._read() | {condition: members})
        return members

    def _is_of_this_training(self, training_hash: str | None) -> bool:
        return not (training_hash and self._training_hash) or training_hash == self._training_hash

    def _listed(self, condition: Condition) -> _Members:
        members, unmatched = pick_questions(ids_path(str(condition.value)), self._rows)
        if unmatched:
            warn(
                f"{condition.value}: {len(unmatched):,} ids match none of these "
                f"{len(self._rows):,} questions or their passages, such as {unmatched[0]!r:.80}"
            )
        return _Members(**condition._asdict(), ids=_grouped(members))

    def _found_in_the_data(self, condition: Condition) -> _Members:
        key, value = condition
        questions, training_hash = self._scored.questions, None
        if key == "training_overlap":
            training = self._part("train")
            training_hash = training.identity()
            shares = training_overlap(_passages(questions), _passages(training.questions))
            chosen = [own for own in questions if shares[own.passage] > float(value)]
        else:
            texts = [own.text if key == "question" else own.passage for own in questions]
            matching = _matching(str(value), set(texts))
            chosen = [own for own, text in zip(questions, texts, strict=True) if text in matching]
        _check_ids_tell_apart(chosen, questions)
        ids = _grouped((own.passage_id, own.query_id) for own in chosen)
        return _Members(key=key, value=value, training_hash=training_hash, ids=ids)

    @cached_property
    def _scored(self) -> Corpus:
        return self._part("dev")

    def _part(self, part: Literal["train", "dev"]) -> Corpus:
        try:
            return unchanged_part(self._project, self._record, part)
        except UserError as error:
            raise Unavailable(f"nothing is published for this definition, and {error}") from None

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


def _check_ids_tell_apart(chosen: list[Question], questions: list[Question]) -> None:
    """A slice is stored as ids, so it would take in any other question that has a member's."""
    inside = {(own.passage_id, own.query_id) for own in chosen}
    shared = inside & {(own.passage_id, own.query_id) for own in set(questions) - set(chosen)}
    try:
        check_ids([own for own in questions if (own.passage_id, own.query_id) in shared])
    except UserError as error:
        raise Unavailable(f"inside and outside it, {str(error).removesuffix('.')}") from None


def _matching(pattern: str, texts: set[str]) -> set[str]:
    """The texts in which the pattern is found. Python's own `re` cannot be stopped."""
    search = regex.compile(pattern).search
    seconds = _SEARCH_SECONDS + sum(map(len, texts)) / 1e6
    end = time.process_time() + seconds
    try:
        # A negative timeout would be none.
        return {text for text in texts if search(text, timeout=max(end - time.process_time(), 0))}
    except (TimeoutError, MemoryError):
        raise UserError(
            f"the slice's pattern '{pattern}' takes too long, and was stopped after at most "
            f"{seconds:.0f} s. The usual cause is a repeat inside a repeat, as in (a+)+."
        ) from None


def _passages(questions: Collection[Question]) -> set[str]:
    return {question.passage for question in questions}
