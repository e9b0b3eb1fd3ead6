"""Groups questions into batches and puts them on the device."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pipeline.data.examples import Example, Examples
from pipeline.model.interface import Labels, QuestionSet
from pipeline.model.network import Network, head_class
from pipeline.model.ragged import Ragged
from pipeline.model.settings import NetworkSettings
from pipeline.training.sentences import Sentences

_LENGTH_NOISE = 0.1  # AllenNLP's; it also keeps one passage's questions from filling a batch
_PREFETCHED = 4


class Batch(NamedTuple):
    rows: np.ndarray
    inputs: dict[str, Tensor]
    labels: list[Labels]


class Labelled:
    """Questions cut to a model's limits, with each head's labels in flat arrays."""

    def __init__(
        self, examples: Examples, settings: NetworkSettings, limits: tuple[int, int]
    ) -> None:
        self.examples: list[Example] = [
            examples.cut(row, *limits) for row in range(len(examples.corpus.questions))
        ]
        heads = [head_class(name) for name in settings.heads]
        self.labels = [
            Ragged.of((head.labels(e, settings) for e in self.examples), head.label_width)
            for head in heads
        ]
        for head, own in zip(heads, self.labels, strict=True):
            for other in self.labels:
                if head.exclusive and other is not own:
                    other.lengths[own.lengths > 0] = 0
        self.has_label = np.stack([own.lengths > 0 for own in self.labels], axis=1)  # [rows, heads]
        is_practice = np.array([example.question.is_practice for example in self.examples], bool)
        self.derivable = np.flatnonzero(self.has_label.any(axis=1) & ~is_practice)
        self.practice = np.flatnonzero(self.has_label.any(axis=1) & is_practice)


class Batches(Labelled):
    def __init__(
        self, question_set: QuestionSet, network: Network, limits: tuple[int, int], epochs: int = 1
    ) -> None:
        super().__init__(question_set.examples, network.settings, limits)
        self._epochs = epochs
        self.device = next(network.parameters()).device
        self.passage_of = question_set.examples.corpus.passage_of
        self.lengths = np.array([len(example.passage_offsets) for example in self.examples])
        self._numbers = Ragged.of(([(n.token,) for n in e.numbers] for e in self.examples), 1)
        self._values = np.array([0, *(float(n.value) for e in self.examples for n in e.numbers)])
        self._sentences = Sentences(question_set.examples.tokens)
        readers = [head.reads_numbers for head in network.heads]
        self._number_labels = self.has_label[:, readers].sum(axis=1)
        self._collate = network.body.collator(question_set, limits)

    def shuffled(self, size: int, seed: int, epoch: int) -> list[np.ndarray]:
        """The questions that have a label, bucketed by length. Each epoch has an equal part of
        the practice questions, so that a run sees each of them once."""
        practice = np.random.default_rng(seed).permutation(self.practice)
        each = len(practice) // self._epochs
        rows = np.concatenate([self.derivable, practice[(epoch - 1) * each : epoch * each]])
        random = np.random.default_rng([seed, epoch])
        noise = random.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(rows))
        rows = rows[np.argsort(self.lengths[rows] * noise, kind="stable")]
        return [rows[i : i + size] for i in random.permutation(range(0, len(rows), size))]

    def by_passage(self) -> list[np.ndarray]:
        """Every question; a passage's questions stay together, so that it is encoded once."""
        tokens_at_once = 3_000 if self.device.type == "cpu" else 50_000
        rows = np.lexsort((self.passage_of, self.lengths))
        plan: list[np.ndarray] = []
        for group in np.split(rows, np.flatnonzero(np.diff(self.passage_of[rows])) + 1):
            length = self.lengths[group[0]]
            if plan and (len(plan[-1]) + len(group)) * length <= tokens_at_once:
                plan[-1] = np.concatenate([plan[-1], group])
            else:
                parts = -(-len(group) * length // (16 * tokens_at_once))  # only to bound memory
                plan += np.array_split(group, min(parts, len(group)))
        return plan

    def load(self, plan: Sequence[np.ndarray], to_answer: bool = False) -> Iterator[Batch]:
        """Batches for the loss or, with `to_answer`, for predictions."""
        if self.device.type == "cpu":  # a second thread would only take a core from the step
            yield from (self._build(rows, to_answer) for rows in plan)
            return
        with ThreadPoolExecutor(max_workers=1) as builder:
            ahead: deque[Future[Batch]] = deque()
            for rows in plan:
                ahead.append(builder.submit(self._build, rows, to_answer))
                if len(ahead) > _PREFETCHED:
                    yield ahead.popleft().result()
            yield from (batch.result() for batch in ahead)

    def _build(self, rows: np.ndarray, to_answer: bool) -> Batch:
        tokens, real = self._numbers.pad(rows)
        inputs = self._collate(rows, to_answer)
        inputs |= {
            "number_tokens": tokens[..., 0],
            "number_mask": real,
            "number_values": self._values[self._numbers.places(rows)[0]],
            "sentences": self._sentences.members(self.passage_of[rows], self.lengths[rows]),
        }
        if not to_answer:
            inputs["number_rows"] = np.flatnonzero(self._number_labels[rows])
        labels = [
            Labels(*map(self._send, (*own.pad(rows), np.flatnonzero(own.lengths[rows]))))
            for own in self.labels
        ]
        return Batch(rows, {name: self._send(array) for name, array in inputs.items()}, labels)

    def _send(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)
