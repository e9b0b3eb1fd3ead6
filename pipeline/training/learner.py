"""One training step: the loss, clipping, the optimizer, and the moving average of the weights."""

import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real

import torch
from torch import Tensor

from pipeline.core.errors import UserError
from pipeline.core.part import part_class
from pipeline.model.network import Network
from pipeline.training.batches import Batch
from pipeline.training.interface import Loss, Optimizer, Progress, Schedule
from pipeline.training.optimizer_state import OptimizerState
from pipeline.training.settings import TrainingSettings


class Learner:
    def __init__(
        self,
        network: Network,
        settings: TrainingSettings,
        seed: int,
        precision: str,
        steps_an_epoch: int = sys.maxsize,
    ) -> None:
        self.network, self.settings, self.seed, self.precision = network, settings, seed, precision
        self.steps_an_epoch = steps_an_epoch
        self.named = {name: w for name, w in network.named_parameters() if w.requires_grad}
        self.weights: list[Tensor] = list(self.named.values())
        self.average = [weight.detach().clone() for weight in self.weights]
        for weight in self.weights:
            # A skipped sublayer still takes its step, as it does under AllenNLP's penalty.
            weight.grad = torch.zeros_like(weight)
        self._loss: Loss = part_class("losses", settings.loss, Loss)(settings)
        self._decay: Schedule = part_class("schedules", settings.decay, Schedule)(settings)
        self.optimizer = self._new_optimizer()
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._optimizer_state = OptimizerState(self.optimizer, self.named)

    def _new_optimizer(self) -> torch.optim.Optimizer:
        settings, pretrained = self.settings, set(self.network.body.pretrained_weights())
        rate = settings.learning_rate
        groups = [
            {"params": [w for w in self.weights if w not in pretrained], "lr": rate},
            {
                "params": [w for w in self.weights if w in pretrained],
                "lr": settings.pretrained_learning_rate or rate,
            },
        ]
        part = part_class("optimizers", settings.optimizer, Optimizer)(settings)
        optimizer = part.build([group for group in groups if group["params"]])
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise UserError(f"`build` of {part.__module__} must return a torch.optim.Optimizer")
        return optimizer

    def _progress(self, step: int) -> Progress:
        last_step = self.settings.epochs * self.steps_an_epoch
        step = min(step, last_step)  # a timing may take more steps than the run has
        return Progress(step, (step - 1) // self.steps_an_epoch + 1, last_step)

    def loss(self, batch: Batch, step: int) -> Tensor:
        self.network.noise.start_step(self.seed, step)
        with self.network.autocast(self.precision):
            losses = self._loss(self.network(batch.inputs, batch.labels), self._progress(step))
            if not isinstance(losses, Tensor) or losses.shape not in [(), (len(batch.rows),)]:
                given = getattr(losses, "shape", type(losses).__name__)
                raise UserError(
                    f"{self._loss.__module__} must return a tensor with a loss for each of the "
                    f"{len(batch.rows)} questions, and returned {given}"
                )
            return losses.mean()

    def rate_share(self, step: int) -> float:
        """The share of the learning rates that a step takes."""
        progress, warmup = self._progress(step), self.settings.warmup_steps
        share = progress.step / warmup if progress.step <= warmup else self._decay(progress)
        if not (isinstance(share, Real) and 0 <= float(share) < math.inf):
            raise UserError(
                f"{self._decay.__module__} must return a number of at least 0, and returned "
                f"{share!r} at step {step}"
            )
        return float(share)

    def step(self, batch: Batch, step: int) -> Tensor:
        """`step` counts from 1. Nothing here waits for the device, so the loss stays on it."""
        loss = self.loss(batch, step)
        self.optimizer.zero_grad(set_to_none=False)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, self.settings.clip_norm, foreach=True)
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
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

    def _weights_and_averages(self) -> dict[str, Tensor]:
        weights = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
        return weights | {f"average/{n}": v for n, v in zip(self.named, self.average, strict=True)}

    def tensors(self) -> dict[str, Tensor]:
        """All state, for a checkpoint."""
        return self._weights_and_averages() | self._optimizer_state.tensors()

    @torch.no_grad()
    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, tensor in self._weights_and_averages().items():
            tensor.copy_(tensors[name])
        self._optimizer_state.restore(tensors)
