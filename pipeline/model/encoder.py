"""QANet's encoder block: positions, convolutions, self-attention and a feed-forward net."""

import math

import torch
from torch import Tensor, nn

from pipeline.model.attention import attend
from pipeline.model.dropout import Dropout, Noise
from pipeline.model.layers import at_tokens
from pipeline.model.settings import NetworkSettings


def sinusoids(length: int, width: int, device: torch.device) -> Tensor:
    half = width // 2
    rates = torch.exp(torch.arange(half, device=device) * (-math.log(1e4) / (half - 1)))
    angles = torch.arange(length, device=device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class Convolution(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        # As a height-by-1 image: the one shape for which channels-last stays fast backwards.
        self.depthwise = nn.Conv2d(
            width, width, (kernel, 1), padding=(kernel // 2, 0), groups=width
        )
        self.pointwise = nn.Linear(width, width)

    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None) -> Tensor:
        image = (values * mask.unsqueeze(-1)).unsqueeze(2).permute(0, 3, 1, 2)
        return self.pointwise(self.depthwise(image).permute(0, 2, 3, 1).squeeze(2)).relu()


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None) -> Tensor:
        queries, keys, contents = self.project(values).chunk(3, dim=-1)
        if only_at is not None:
            queries = at_tokens(queries, only_at)
        parts = [part.unflatten(-1, (self.heads, -1)) for part in (queries, keys, contents)]
        return self.output(attend(*parts, mask).flatten(2))


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.dropout = dropout

    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None) -> Tensor:
        return self.dropout(self.output(self.dropout(self.hidden(values).relu())))


class Block(nn.Module):
    def __init__(self, settings: NetworkSettings, convolutions: int, kernel: int, noise: Noise):
        super().__init__()
        width = settings.hidden
        self.noise, self.layer_dropout = noise, settings.layer_dropout
        self.dropout = Dropout(settings.dropout, noise)
        layers: list[nn.Module] = [Convolution(width, kernel) for _ in range(convolutions)]
        layers += [SelfAttention(width, settings.attention_heads), FeedForward(width, self.dropout)]
        self.layers = nn.ModuleList(layers)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in layers)

    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None = None) -> Tensor:
        values = values + sinusoids(values.shape[1], values.shape[2], values.device)
        for index, (norm, layer) in enumerate(zip(self.norms, self.layers, strict=True), start=1):
            skip_rate = self.layer_dropout * index / len(self.layers)
            source = values
            if only_at is not None and isinstance(layer, SelfAttention):
                values = at_tokens(values, only_at)
            if self.training and self.noise.chance(skip_rate):
                continue
            change = self.dropout(layer(self.dropout(norm(source)), mask, only_at))
            values = values.add(change, alpha=1 if self.training else 1 - skip_rate)
        return values


class Encoder(nn.ModuleList):
    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None = None) -> Tensor:
        """With `only_at` [B, N], gives just those tokens, which spares most of the last block."""
        for index, block in enumerate(self, start=1):
            values = block(values, mask, only_at if index == len(self) else None)
        return values
