"""QANet's encoder block: positions, convolutions, self-attention and a feed-forward net.

Inside a block, tokens are rows: [B * length, width]. A linear layer's output is then no view,
and can be changed in place at no cost to the backward pass.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.model.dropout import Dropout, Noise
from pipeline.model.layers import at_tokens
from pipeline.model.settings import NetworkSettings


class Frame(NamedTuple):
    """What every block needs to know of a batch."""

    mask: Tensor  # [B, length]
    positions: Tensor  # [length, width]
    real: Tensor | None  # [B * length, 1], or None if there is no padding
    only_at: Tensor | None = None  # [B, N], the only tokens wanted from this block

    @classmethod
    def of(cls, mask: Tensor, width: int) -> "Frame":
        half = width // 2
        rates = torch.exp(torch.arange(half, device=mask.device) * (-math.log(1e4) / (half - 1)))
        angles = torch.arange(mask.shape[1], device=mask.device)[:, None] * rates
        unpadded = mask.is_cpu and bool(mask.all())  # on a GPU, asking would wait for it
        real = None if unpadded else mask.reshape(-1, 1).float()
        return cls(mask, torch.cat([angles.sin(), angles.cos()], dim=1), real)

    def batched(self, rows: Tensor) -> Tensor:
        return rows.unflatten(0, (len(self.mask), -1))


class Convolution(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        # As a height-by-1 image: the one shape for which channels-last stays fast backwards.
        self.depthwise = nn.Conv2d(
            width, width, (kernel, 1), padding=(kernel // 2, 0), groups=width
        )
        self.pointwise = nn.Linear(width, width)

    def forward(self, rows: Tensor, frame: Frame) -> Tensor:
        image = frame.batched(rows).unsqueeze(2).permute(0, 3, 1, 2)
        return self.pointwise(self.depthwise(image).permute(0, 2, 3, 1).flatten(0, 2)).relu_()


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, rows: Tensor, frame: Frame) -> Tensor:
        packed = frame.batched(self.project(rows))
        # Even with native bf16, a CPU runs attention's backward pass faster in fp32.
        queries, keys, values = (packed.float() if packed.is_cpu else packed).chunk(3, dim=-1)
        if frame.only_at is not None:
            queries = at_tokens(queries, frame.only_at)
        q, k, v = (
            x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in (queries, keys, values)
        )
        mask = None if frame.real is None else frame.mask[:, None, None]
        with torch.autocast("cpu", enabled=False):
            attended = functional.scaled_dot_product_attention(q, k, v, mask)
        return self.output(attended.transpose(1, 2).reshape(-1, rows.shape[1]))


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.dropout = dropout

    def forward(self, rows: Tensor, frame: Frame) -> Tensor:
        # Dropout and ReLU commute, and this order keeps one tensor less for the backward pass.
        return self.output(self.dropout.in_place(self.hidden(rows)).relu_())


class Block(nn.Module):
    def __init__(
        self, settings: NetworkSettings, convolutions: int, kernel: int, noise: Noise
    ) -> None:
        super().__init__()
        width = settings.hidden
        self.noise, self.layer_dropout = noise, settings.layer_dropout
        self.dropout = Dropout(settings.dropout, noise)
        # The feed-forward net ends in a dropout, and so does every sublayer: one mask does both.
        self.double_dropout = Dropout(1 - (1 - settings.dropout) ** 2, noise)
        layers: list[nn.Module] = [Convolution(width, kernel) for _ in range(convolutions)]
        layers += [SelfAttention(width, settings.attention_heads), FeedForward(width, self.dropout)]
        self.layers = nn.ModuleList(layers)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in layers)

    def forward(self, values: Tensor, frame: Frame) -> Tensor:
        rows = (values + frame.positions).flatten(0, 1)
        for index, (norm, layer) in enumerate(zip(self.norms, self.layers, strict=True), start=1):
            skip_rate = self.layer_dropout * index / len(self.layers)
            source = rows
            if frame.only_at is not None and isinstance(layer, SelfAttention):
                rows = at_tokens(frame.batched(rows), frame.only_at).flatten(0, 1)
            if self.training and self.noise.chance(skip_rate):
                continue
            real = frame.real if isinstance(layer, Convolution) else None  # padding must not leak
            change = layer(self.dropout.in_place(norm(source), real), frame)
            if self.training:
                dropout = self.double_dropout if isinstance(layer, FeedForward) else self.dropout
                rows = dropout.added_to(rows, change)
            else:
                rows = rows.add(change, alpha=1 - skip_rate)
        return frame.batched(rows)


class Encoder(nn.ModuleList):
    def forward(self, values: Tensor, mask: Tensor, only_at: Tensor | None = None) -> Tensor:
        """With `only_at` [B, N], gives just those tokens, which spares most of the last block."""
        frame = Frame.of(mask, values.shape[-1])
        *blocks, last = self
        for block in blocks:
            values = block(values, frame)
        return last(values, frame._replace(only_at=only_at))
