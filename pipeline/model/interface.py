"""What a body and a head are, and what passes between them."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.core.part import Part
from pipeline.data.examples import Example, Examples
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.vectors import WordVectors
from pipeline.model.dropout import Noise
from pipeline.model.settings import NetworkSettings

# Stands for log 0. Finite, so that a row without labels gives a zero gradient and not NaN.
IMPOSSIBLE = -1e30


@dataclass(frozen=True)
class QuestionSet:
    """Everything that a body can read about a set of questions."""

    examples: Examples
    vectors: WordVectors
    pieces: PieceCache | None = None


class Reading(NamedTuple):
    """A body's view of a batch: B questions, P passage tokens, Q question tokens, N numbers."""

    embedded: Tensor  # [B, P, hidden], before any context
    span_start: tuple[Tensor, Tensor]  # [B, P, hidden] each
    span_end: tuple[Tensor, Tensor]
    passage_mask: Tensor  # [B, P], true at real tokens
    numbers: Tensor  # [B, N, 2 * hidden]
    number_mask: Tensor  # [B, N]
    question: Tensor  # [B, Q, hidden]
    question_mask: Tensor  # [B, Q]
    passage_vector: Tensor  # [B, hidden]
    question_vector: Tensor  # [B, hidden]
    # The network adds these; a body leaves them out.
    number_values: Tensor | None = None  # [B, N], float64
    sentences: Tensor | None = None  # [B, S, P], true at a sentence's tokens


class Labels(NamedTuple):
    """One head's labels for a batch, up to K for each question."""

    values: Tensor  # [B, K, label_width], zeros where not real
    real: Tensor  # [B, K]
    rows: Tensor  # the questions that have any


class Mark(NamedTuple):
    """A stretch of text that an answer rests on."""

    role: str  # span, plus, minus or counted
    text: str  # "passage" or "question"
    start: int
    end: int


class Constant(NamedTuple):
    """An operand that is in neither text."""

    role: str
    value: str


class Decoded(NamedTuple):
    spans: list[str]
    marks: Sequence[Mark | Constant] = ()


class Likelihoods(NamedTuple):
    """What a loss is made from: the log-probabilities of a batch's labels under H heads."""

    heads: list[str]  # their names, in the order of all that follows
    choice: Tensor  # [B, H], of picking each head
    given_head: list[Tensor]  # [B, K] each, of a label once its head is picked; else `IMPOSSIBLE`
    labels: Sequence[Labels]
    reading: Reading

    def by_head(self) -> Tensor:
        """[B, H]: of picking a head, and then any of its labels."""
        return torch.stack([own.logsumexp(1) for own in self.given_head], dim=1) + self.choice

    def by_label(self) -> Tensor:
        """[B, all heads' K]: of picking a head, and then this label."""
        joint = [own + self.choice[:, at, None] for at, own in enumerate(self.given_head)]
        return torch.cat(joint, dim=1)


class Head(nn.Module, Part):
    """One way to answer. Its constructor takes the network's settings."""

    label_width: ClassVar[int] = 1
    # False spares the body that work in training, for questions with only this head's labels.
    reads_numbers: ClassVar[bool] = True
    # True takes the other heads' labels away from each question that this head has one for.
    exclusive: ClassVar[bool] = False

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()

    @classmethod
    @abstractmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> Sequence[Sequence[int]]:
        """Every way in which this head reaches the answer, each as `label_width` integers."""

    @abstractmethod
    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        """[B, K], for each label. What it gives for labels that are not real is ignored."""

    def marginal(self, reading: Reading, labels: Labels) -> Tensor:
        """[B]: the log of the summed probability of a question's labels."""
        return self._real_labels(reading, labels).logsumexp(1)

    def for_loss(self, reading: Reading, labels: Labels) -> Tensor:
        """[B, K]. A head that has a `marginal` of its own gives that, as a single label."""
        if type(self).marginal is not Head.marginal:
            return self.marginal(reading, labels)[:, None]
        return self._real_labels(reading, labels)

    def _real_labels(self, reading: Reading, labels: Labels) -> Tensor:
        return self.log_likelihood(reading, labels).masked_fill(~labels.real, IMPOSSIBLE)

    @abstractmethod
    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        """The best answer to each question. Its gold answers and derivations are blank."""


# From the rows of a batch, and whether its questions may share one encoding of a passage.
Collate = Callable[[np.ndarray, bool], dict[str, np.ndarray]]


class Body(nn.Module, Part):
    """Reads a passage and a question for the heads."""

    def __init__(self, settings: NetworkSettings, data_shape: dict[str, Any], noise: Noise) -> None:
        super().__init__()

    @classmethod
    @abstractmethod
    def measure_data(
        cls, settings: NetworkSettings, question_set: QuestionSet, limits: tuple[int, int]
    ) -> dict[str, Any]:
        """What the training data fixes about the body's shape, as JSON: its `data_shape`."""

    def load_pretrained(self) -> None:
        """Called before training, and not for a saved model, which has all its weights."""

    def pretrained_weights(self) -> list[nn.Parameter]:
        """Those that learn at `pretrained_learning_rate`."""
        return []

    @abstractmethod
    def collator(self, question_set: QuestionSet, limits: tuple[int, int]) -> Collate:
        """Prepares flat arrays once, and returns what cuts a batch's inputs from them."""

    @abstractmethod
    def forward(self, inputs: dict[str, Tensor]) -> Reading:
        """`inputs` has what the collator gave, and `number_tokens` and `number_mask` [B, N].

        If it has `number_rows`, only those questions' `Reading.numbers` matter.
        """
