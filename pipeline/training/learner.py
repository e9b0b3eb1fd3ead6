"""One training step: Adam with L2 and clipping, and the moving average of the weights."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from pipeline.model.network import Network
from pipeline.training.batches import Batch
from pipeline.training.settings import TrainingSettings


class Learner:
    def __init__(
        self,
        network: Network,
        settings: TrainingSettings,
        seed: int,
        precision: str,
        last_step: int = sys.maxsize,
    ) -> None:
        self.network, self.settings, self.seed, self.precision = network, settings, seed, precision
        self.last_step = last_step
        self.named = {name: w for name, w in network.named_parameters() if w.requires_grad}
        self.weights: list[Tensor] = list(self.named.values())
        pretrained = set(network.body.pretrained_weights())
        self.rates = (
            settings.learning_rate,
            settings.pretrained_learning_rate or settings.learning_rate,
        )
        self.average = [weight.detach().clone() for weight in self.weights]
        self.optimizer = torch.optim.Adam(
            [
                {"params": [weight for weight in self.weights if weight not in pretrained]},
                {"params": [weight for weight in self.weights if weight in pretrained]},
            ],
            betas=settings.betas,
            eps=settings.epsilon,
            weight_decay=2 * settings.l2,  # the gradient of l2 times the sum of squares
            fused=True,
        )
        for weight in self.weights:
            # A skipped sublayer still takes its Adam step, as it does under AllenNLP's penalty.
            weight.grad = torch.zeros_like(weight)
            self.optimizer.state[weight] = {
                "step": weight.new_zeros(()),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }

    def loss(self, batch: Batch, step: int) -> Tensor:
        self.network.noise.start_step(self.seed, step)
        with self.network.autocast(self.precision):
            return self.network(batch.inputs, batch.labels).mean()

    def rate_share(self, step: int) -> float:
        """The share of the learning rates that a step takes."""
        warmup = self.settings.warmup_steps
        if step <= warmup:
            return step / warmup
        if self.settings.decay == "none":
            return 1.0
        return max(self.last_step + 1 - step, 0) / max(self.last_step - warmup, 1)

    def step(self, batch: Batch, step: int) -> Tensor:
        """`step` counts from 1. Nothing here waits for the device, so the loss stays on it."""
        loss = self.loss(batch, step)
        self.optimizer.zero_grad(set_to_none=False)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True)
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * self.rate_share(step)
        self.optimizer.step()
        decay = min(self.settings.average_decay, (1 + step) / (10 + step))
        with torch.no_grad():
            torch._foreach_lerp_(self.average, self.weights, 1 - decay)
        return loss.detach()

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Puts the moving average in the network for a while."""
        with torch.no_grad():
            kept = [weight.clone() for weight in self.weights]
            torch._foreach_copy_(self.weights, self.average)
            try:
                yield
            finally:
                torch._foreach_copy_(self.weights, kept)

    def tensors(self) -> dict[str, Tensor]:
        """All state, live: copying into these restores it."""
        state = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
        for (name, weight), average in zip(self.named.items(), self.average, strict=True):
            state[f"average/{name}"] = average
            state |= {f"{key}/{name}": value for key, value in self.optimizer.state[weight].items()}
        return state
