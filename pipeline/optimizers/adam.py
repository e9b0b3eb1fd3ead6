"""Adam, with an L2 penalty in the gradient."""

from typing import Any

import torch

from pipeline.training.interface import Optimizer


class Adam(Optimizer):
    reads = ("betas", "epsilon", "l2")
    depends_on_length = False

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.Adam(
            groups,
            betas=self.settings.betas,
            eps=self.settings.epsilon,
            weight_decay=2 * self.settings.l2,  # the gradient of l2 times the sum of squares
            fused=True,
        )
