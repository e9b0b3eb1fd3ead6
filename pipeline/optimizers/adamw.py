"""AdamW: each step shrinks all weights by the rate times `weight_decay`, gradient apart."""

from typing import Any

import torch
from pydantic import NonNegativeFloat

from pipeline.core.schema import Settings
from pipeline.training.interface import Optimizer


class AdamW(Optimizer):
    reads = ("betas", "epsilon")
    depends_on_length = False

    class Options(Settings):
        weight_decay: NonNegativeFloat = 0.01

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            groups,
            betas=self.settings.betas,
            eps=self.settings.epsilon,
            weight_decay=self.options.weight_decay,
            fused=True,
        )
