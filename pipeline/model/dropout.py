"""All of training's randomness, as a function of the seed and the step."""

import random
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_PERIOD = 1_048_573  # prime, so that no tensor's rows line up with it


class Noise:
    """On a CPU, drawing a dropout mask costs more than the layer it follows. So masks are slices,
    at a random offset, of a periodic pool that drops exactly the right share."""

    def __init__(self) -> None:
        self._pools: dict[tuple[float, torch.dtype], Tensor] = {}
        self._seed = 0
        self._random = random.Random(0)

    def start_step(self, seed: int, step: int) -> None:
        if seed != self._seed:
            self._seed, self._pools = seed, {}
        self._random.seed(f"{seed}/{step}")
        torch.manual_seed(self._random.getrandbits(63))

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def mask(self, like: Tensor, rate: float) -> Tensor:
        """Zeros at `rate` and otherwise 1 / (1 - rate), in the shape of `like`."""
        offset, size = self._random.randrange(_PERIOD), like.numel()
        return self._pool(rate, like.dtype, size)[offset : offset + size].view(like.shape)

    def _pool(self, rate: float, dtype: torch.dtype, size: int) -> Tensor:
        pool = self._pools.get((rate, dtype))
        if pool is None:
            generator = torch.Generator().manual_seed(self._seed)
            kept = torch.randperm(_PERIOD, generator=generator) >= round(rate * _PERIOD)
            pool = (kept / (1 - rate)).to(dtype)
        if len(pool) < _PERIOD + size:
            pool = self._pools[rate, dtype] = pool[:_PERIOD].repeat(2 + size // _PERIOD)
        return pool


class _ScaleInPlace(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, *factors: Tensor) -> Tensor:
        context.mark_dirty(values)
        context.factors = factors
        return reduce(Tensor.mul_, factors, values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return reduce(Tensor.mul_, context.factors, gradient), *[None] * len(context.factors)


class _AddMasked(torch.autograd.Function):
    """`addcmul`, whose own backward pass multiplies twice."""

    @staticmethod
    def forward(context: Any, total: Tensor, change: Tensor, mask: Tensor) -> Tensor:
        context.mask = mask
        return torch.addcmul(total, change, mask)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, gradient * context.mask, None


class Dropout(torch.nn.Module):
    """The two fused forms spare a CPU memory traffic. A GPU uses torch's own kernel."""

    def __init__(self, rate: float, noise: Noise) -> None:
        super().__init__()
        self.rate, self.noise = rate, noise

    def _pooled(self, values: Tensor) -> bool:
        return self.training and self.rate > 0 and values.is_cpu

    def forward(self, values: Tensor) -> Tensor:
        if self._pooled(values):
            return values * self.noise.mask(values, self.rate)
        return functional.dropout(values, self.rate, self.training)

    def in_place(self, values: Tensor, real: Tensor | None = None) -> Tensor:
        """Also zeroes the rows where `real` is 0. Overwrites `values` and, later, the result's
        gradient: so give the result to one layer, and never to a sum, which shares gradients."""
        if not self._pooled(values):
            return self(values if real is None else values * real)
        mask = self.noise.mask(values, self.rate)
        return _ScaleInPlace.apply(values, *([mask] if real is None else [mask, real]))

    def added_to(self, total: Tensor, change: Tensor) -> Tensor:
        if not self._pooled(change):
            return total + self(change)
        return _AddMasked.apply(total, change, self.noise.mask(change, self.rate))
