"""The training loop. Batches and noise follow from the seed and the step, so a resume is exact."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypedDict

import torch
from torch import Tensor

from pipeline.core.errors import UserError
from pipeline.scoring.summary import score_all
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from pipeline.training.checkpoints import Checkpoint, Checkpoints
from pipeline.training.learner import Learner
from pipeline.training.settings import TrainingSettings

BEST = "best/"
_STEPS_BETWEEN_CHECKS = 50  # reading the loss waits for the device


class Epoch(TypedDict):
    """One row of a run's history."""

    epoch: int
    step: int
    loss: float
    em: float
    f1: float
    seconds: float


@dataclass
class State:
    """How far training has come. With the tensors, it is all that a checkpoint holds."""

    about: dict[str, Any]  # what the saved model says of itself
    step: int = 0
    batches_done: int = 0  # in this epoch, as are the seconds
    seconds: float = 0.0
    history: list[Epoch] = field(default_factory=list)
    best_epoch: int = 0
    resumed_from_steps: list[int] = field(default_factory=list)
    finished: bool = False


# Is told of the start, of each step and of each epoch. It answers True to stop at a checkpoint.
Observer = Callable[[State], bool | None]


def has_ended(history: list[Epoch], settings: TrainingSettings) -> bool:
    """By this run's settings: the checkpoint that it goes on from may be a shorter run's last."""
    return settings.ends_after([row["f1"] for row in history])


class Loop:
    def __init__(
        self, learner: Learner, checkpoints: Checkpoints, name: str, about: dict[str, Any]
    ) -> None:
        self.learner, self.checkpoints, self.name = learner, checkpoints, name
        self.state = State(about)
        self.best = {k: v.clone() for k, v in learner.network.state_dict().items()}
        self.loss_sum = learner.weights[0].new_zeros(())

    def _own_tensors(self) -> dict[str, Tensor]:
        best = {BEST + name: value for name, value in self.best.items()}
        return best | {"loss_sum": self.loss_sum}

    def resume(self, checkpoint: Checkpoint) -> None:
        self.learner.restore(checkpoint.tensors)
        for name, tensor in self._own_tensors().items():
            tensor.copy_(checkpoint.tensors[name])
        self.state = replace(State(**checkpoint.state), about=self.state.about)
        self.state.resumed_from_steps.append(self.state.step)
        self.state.finished = has_ended(checkpoint.state["history"], self.learner.settings)

    def run(self, train: Batches, choosing: Batches, observe: Observer) -> None:
        """Trains to the end, and keeps the weights of the epoch that does best on `choosing`.

        Raises KeyboardInterrupt once the observer has stopped it.
        """
        settings, state = self.learner.settings, self.state
        observe(state)
        while not state.finished:
            epoch = len(state.history) + 1
            self._train_epoch(train, epoch, observe)
            self._close_epoch(choosing, epoch)
            state.finished = has_ended(state.history, settings)
            self._save()
            if observe(state) and not state.finished:
                raise KeyboardInterrupt

    def _train_epoch(self, train: Batches, epoch: int, observe: Observer) -> None:
        settings, state = self.learner.settings, self.state
        plan = train.shuffled(settings.batch_size, self.learner.seed, epoch)
        self.learner.network.train()
        saved_at = time.monotonic()
        began = saved_at - state.seconds
        for batch in train.load(plan[state.batches_done :]):
            state.step += 1
            state.batches_done += 1
            self.loss_sum += self.learner.step(batch, state.step)
            state.seconds = time.monotonic() - began
            if observe(state):
                self._save()
                raise KeyboardInterrupt
            if time.monotonic() - saved_at >= settings.checkpoint_seconds:
                self._save()
                saved_at = time.monotonic()
            elif state.step % _STEPS_BETWEEN_CHECKS == 0:
                self._check_finite()

    def _close_epoch(self, choosing: Batches, epoch: int) -> None:
        self._check_finite()
        state, network = self.state, self.learner.network
        with self.learner.averaged():
            # These scores only pick the epoch. A record's are computed anew, in fp32.
            predictions = predict_all(network, choosing, self.learner.precision)
            answers = [prediction.answer.spans for prediction in predictions]
            scores = score_all([example.question for example in choosing.examples], answers)
            em, f1 = (100 * scores.mean(axis=0)).tolist()
            if f1 > max((row["f1"] for row in state.history), default=-1):
                state.best_epoch = epoch
                self.best = {k: v.clone() for k, v in network.state_dict().items()}
        loss, seconds = self.loss_sum.item() / state.batches_done, round(state.seconds, 2)
        state.history.append(
            Epoch(epoch=epoch, step=state.step, loss=loss, em=em, f1=f1, seconds=seconds)
        )
        state.batches_done, state.seconds = 0, 0.0
        self.loss_sum.zero_()

    def _check_finite(self) -> None:
        # The last step's weights can be spoilt while its loss was still finite.
        if not math.isfinite(self.loss_sum + torch.nn.utils.get_total_norm(self.learner.weights)):
            raise UserError(
                f"{self.name}: the loss turned NaN or infinite by step {self.state.step}. Try a "
                "lower training.learning_rate, or precision fp32. Either starts the run afresh."
            )

    def _save(self) -> None:
        self._check_finite()
        tensors = self.learner.tensors() | self._own_tensors()
        self.checkpoints.save(Checkpoint(tensors, asdict(self.state)))
