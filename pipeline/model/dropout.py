"""All of training's randomness, as a function of the seed and the step."""

import random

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
        if not like.is_cpu:
            return functional.dropout(torch.ones_like(like), rate)
        offset, size = self._random.randrange(_PERIOD), like.numel()
        return self._pool(rate, like.dtype, size)[offset : offset + size].view(like.shape)

    def drop(self, values: Tensor, rate: float) -> Tensor:
        if not rate:
            return values
        return (
            values * self.mask(values, rate) if values.is_cpu else functional.dropout(values, rate)
        )

    def _pool(self, rate: float, dtype: torch.dtype, size: int) -> Tensor:
        pool = self._pools.get((rate, dtype))
        if pool is None:
            generator = torch.Generator().manual_seed(self._seed)
            kept = torch.randperm(_PERIOD, generator=generator) >= round(rate * _PERIOD)
            pool = (kept / (1 - rate)).to(dtype)
        if len(pool) < _PERIOD + size:
            pool = self._pools[rate, dtype] = pool[:_PERIOD].repeat(2 + size // _PERIOD)
        return pool


class Dropout(torch.nn.Module):
    def __init__(self, rate: float, noise: Noise) -> None:
        super().__init__()
        self.rate, self.noise = rate, noise

    def forward(self, values: Tensor) -> Tensor:
        return self.noise.drop(values, self.rate) if self.training else values
