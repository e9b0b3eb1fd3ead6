"""Turns the state of any torch optimizer into named tensors and back, exactly and with no pickle.

The state is described in JSON, whose bytes are the tensor `optimizer`, and which names the others.
Torch's own `load_state_dict` would not do: it casts tensors to the weights' type, and knows nothing
of attributes such as a count of steps.
"""

import inspect
import json
from collections import deque
from collections.abc import Container, Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from pipeline.core.errors import UserError
from pipeline.core.schema import Settings

_JSON = "optimizer"
_ADAMS_KEYS = ("step", "exp_avg", "exp_avg_sq")  # stored as `<key>/<the weight's name>`


def _changeable(values: Mapping[str, Any], leaving_out: Container[str]) -> dict[str, Any]:
    """Without functions and settings, which stay as they were made."""
    fixed = (type, Settings, torch.dtype, torch.device)
    return {
        name: value
        for name, value in values.items()
        if not (name in leaving_out or inspect.isroutine(value) or isinstance(value, fixed))
    }


class OptimizerState:
    def __init__(self, optimizer: Optimizer, weights: Mapping[str, Tensor]) -> None:
        self._optimizer, self._weights = optimizer, weights
        self._device = next(iter(weights.values())).device
        # One may wrap another, as Lookahead does.
        optimizers = [optimizer, *(v for v in vars(optimizer).values() if isinstance(v, Optimizer))]
        groups = [group for own in optimizers for group in own.param_groups]
        # A new optimizer has these too, so they are stored by their place in this list.
        self._given: list[Any] = [*weights.values(), *optimizers, *groups]
        self._optimizers, self._groups = optimizers, groups

    def tensors(self) -> dict[str, Tensor]:
        """Raises for a value that could not be given back as it is."""
        places = {id(value): place for place, value in enumerate(self._given)}
        names = {
            id(value): f"{key}/{name}"
            for name, weight in self._weights.items()
            for key, value in self._optimizer.state.get(weight, {}).items()
            if key in _ADAMS_KEYS
        }
        found: dict[str, Tensor] = {}
        owners = {_memory(weight): weight for weight in self._weights.values()}

        def pack(value: Any) -> Any:
            """A JSON scalar as itself, and anything else as a list that starts with its kind."""
            if value is None or type(value) in (bool, int, float, str):
                return value
            if id(value) in places:
                return ["given", places[id(value)]]
            if isinstance(value, Tensor):
                if owners.setdefault(_memory(value), value) is not value and value.numel():
                    raise self._refusal("a view of another tensor, where a clone would do")
                name = names.setdefault(id(value), f"{_JSON}/{len(found)}")
                found[name] = value
                return ["tensor", name, value.device == self._device]
            if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
                return ["numpy", value.tolist(), value.dtype.str]
            if type(value) in (list, tuple, deque):
                return [type(value).__name__, [*map(pack, value)], getattr(value, "maxlen", None)]
            if type(value) is dict:
                return ["dict", pack(list(value.items()))]
            raise self._refusal(f"a value of type {type(value).__name__}")

        states = [dict(own.state) for own in self._optimizers]
        torchs_own = vars(Optimizer([torch.zeros(())], {}))
        attributes = [_changeable(vars(own), torchs_own) for own in self._optimizers]
        groups = [_changeable(group, ["params"]) for group in self._groups]
        text = json.dumps(pack([states, attributes, groups]))
        return found | {_JSON: torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)}

    def _refusal(self, what: str) -> UserError:
        return UserError(
            f"a checkpoint cannot hold the optimizer {type(self._optimizer).__name__}, which keeps "
            f"{what}. docs/extending.md lists what an optimizer may keep."
        )

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Gives a new optimizer the state that is among a checkpoint's tensors."""

        @cache  # so that a tensor which was kept in two places is one again
        def tensor(name: str, beside_weights: bool = True) -> Tensor:
            return tensors[name].to(self._device if beside_weights else "cpu", copy=True)

        def unpack(packed: Any) -> Any:
            match packed:
                case ["given", place]:
                    return self._given[place]
                case ["tensor", name, beside_weights]:
                    return tensor(name, beside_weights)
                case ["numpy", values, dtype]:
                    return np.array(values, dtype)[()]
                case ["dict", items]:
                    return dict(unpack(items))
                case ["deque", items, longest]:
                    return deque(map(unpack, items), longest)
                case [kind, items, _]:
                    return {"list": list, "tuple": tuple}[kind](map(unpack, items))
            return packed

        if _JSON not in tensors:  # earlier releases had only Adam, and stored only its tensors
            for name, weight in self._weights.items():
                self._optimizer.state[weight] = {k: tensor(f"{k}/{name}") for k in _ADAMS_KEYS}
            return
        states, attributes, groups = unpack(json.loads(tensors[_JSON].numpy().tobytes()))
        for optimizer, state, own in zip(self._optimizers, states, attributes, strict=True):
            optimizer.state.update(state)
            vars(optimizer).update(own)
        for group, stored in zip(self._groups, groups, strict=True):
            group.update(stored)


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
