"""A body, its heads, and the net that picks which head answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pipeline.core.part import part_class
from pipeline.data.examples import Example
from pipeline.model.dropout import Dropout, Noise
from pipeline.model.interface import Body, Decoded, Head, Labels, Likelihoods, Reading
from pipeline.model.settings import NetworkSettings


class Prediction(NamedTuple):
    head: str
    answer: Decoded
    head_probability: float


def head_class(name: str) -> type[Head]:
    return part_class("heads", name, Head)


def body_class(name: str) -> type[Body]:
    return part_class("bodies", name, Body)


def _rows(value: Any, rows: Tensor) -> Any:
    return value[rows] if isinstance(value, Tensor) else tuple(part[rows] for part in value)


def _in_fp32(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return tuple(map(_in_fp32, value))
    return value.float() if value.dtype == torch.bfloat16 else value


class Network(nn.Module):
    def __init__(self, settings: NetworkSettings, data_shape: dict[str, Any]) -> None:
        super().__init__()
        self.settings, self.data_shape, self.noise = settings, data_shape, Noise()
        self.body = body_class(settings.body)(settings, data_shape, self.noise)
        self.heads: Any = nn.ModuleList(head_class(name)(settings) for name in settings.heads)
        dropout = Dropout(settings.dropout, self.noise)
        self.chooser = nn.Sequential(
            nn.Linear(2 * settings.hidden, settings.hidden),
            nn.ReLU(),
            dropout,
            nn.Linear(settings.hidden, len(settings.heads)),
            dropout,
        )

    def read(self, inputs: dict[str, Tensor]) -> Reading:
        given = {name: inputs[name] for name in ("number_values", "sentences")}
        return self.body(inputs)._replace(**given)

    def _choose(self, reading: Reading) -> Tensor:
        summary = torch.cat([reading.passage_vector, reading.question_vector], dim=-1)
        return self.chooser(summary).float().log_softmax(-1)

    def forward(self, inputs: dict[str, Tensor], labels: Sequence[Labels]) -> Likelihoods:
        reading = self.read(inputs)
        given = [head.for_loss(reading, own) for head, own in zip(self.heads, labels, strict=True)]
        return Likelihoods(self.settings.heads, self._choose(reading), given, labels, reading)

    def autocast(self, precision: str) -> torch.autocast:
        """A context in which the network computes in this precision."""
        device = "cuda" if next(self.parameters()).is_cuda else "cpu"
        return torch.autocast(device, torch.bfloat16, enabled=precision == "bf16")

    def predict(
        self, inputs: dict[str, Tensor], examples: Sequence[Example], precision: str = "fp32"
    ) -> list[Prediction]:
        """The likeliest head, then its best answer. `precision` is the body's; heads use fp32."""
        with self.autocast(precision):
            reading = Reading(*map(_in_fp32, self.read(inputs)))
        return self.decode(reading, examples)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Prediction]:
        """As `predict`, for a batch that has been read."""
        likeliest, chosen = self._choose(reading).max(-1)
        probabilities, predictions = likeliest.exp().tolist(), {}
        for index in chosen.unique().tolist():
            rows = (chosen == index).nonzero().squeeze(1)
            own = Reading(*(_rows(field, rows) for field in reading))
            asked = [examples[row].without_gold() for row in rows.tolist()]
            answers = self.heads[index].decode(own, asked)
            for row, answer in zip(rows.tolist(), answers, strict=True):
                predictions[row] = Prediction(
                    self.settings.heads[index], answer, probabilities[row]
                )
        return [predictions[row] for row in range(len(examples))]
