"""Small layers that bodies and heads share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.model.interface import IMPOSSIBLE


def masked_softmax(logits: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    return logits.float().masked_fill(~mask, IMPOSSIBLE).softmax(dim)


def masked_log_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.float().masked_fill(~mask, IMPOSSIBLE).log_softmax(-1)


def at_tokens(values: Tensor, tokens: Tensor) -> Tensor:
    """[B, P, D] at [B, N] gives [B, N, D]."""
    return values.gather(1, tokens.unsqueeze(-1).expand(-1, -1, values.shape[-1]))


def joined_linear(layer: nn.Linear, parts: Sequence[Tensor]) -> Tensor:
    """`layer(cat(parts))` without the copy, for parts that broadcast but for their last axis.

    A [B, 1, D] part is projected once, not for each token, and a frozen part costs no gradient.
    """
    weights = layer.weight.split([part.shape[-1] for part in parts], dim=1)
    total = functional.linear(parts[0].flatten(0, -2), weights[0], layer.bias)
    shape = parts[0].shape[:-1]
    for part, weight in zip(parts[1:], weights[1:], strict=True):
        if part.shape[:-1] == shape:
            total.addmm_(part.flatten(0, -2).to(total.dtype), weight.T.to(total.dtype))
        else:
            joined = total.unflatten(0, shape) + functional.linear(part, weight)
            total, shape = joined.flatten(0, -2), joined.shape[:-1]
    return total.unflatten(0, shape)


class Scorer(nn.Module):
    """A two-layer ReLU net over the concatenation of its inputs."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)

    def forward(self, *parts: Tensor) -> Tensor:
        return self.output(joined_linear(self.hidden, parts).relu()).float()


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(width, 1)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        weights = masked_softmax(self.weigh(values).squeeze(-1), mask)
        return torch.bmm(weights.unsqueeze(1), values).squeeze(1)


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = nn.Linear(width, 2 * width)
        nn.init.ones_(self.layer.bias[width:])  # start by carrying the input through

    def forward(self, values: Tensor) -> Tensor:
        changed, carry = self.layer(values).chunk(2, dim=-1)
        return torch.lerp(changed.relu(), values, carry.sigmoid())
