"""Turns the state of any torch optimizer into named tensors and back, exactly and with no pickle.

A tensor that the optimizer keeps for a weight is named `<its key>/<the weight's name>`, and that is
all that Adam needs. Anything else is described in JSON, whose bytes are the tensor `optimizer`.
Torch's own `load_state_dict` would not do: it casts tensors to the weights' type, and knows nothing
of attributes such as a count of steps.
"""

import json
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from pipeline.core.errors import UserError

_REST = "optimizer"
_TAKEN_KEYS = ("weights", "average", "best", _REST)  # a checkpoint's other tensors start with these
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set}


class _UnstorableError(Exception):
    """Its argument is the type of the value."""


class OptimizerState:
    def __init__(self, optimizer: Optimizer, weights: Mapping[str, Tensor]) -> None:
        self._weights, self._device = weights, next(iter(weights.values())).device
        self._names = {id(weight): name for name, weight in weights.items()}
        # One may wrap another, as Lookahead does.
        inner = (own for own in vars(optimizer).values() if isinstance(own, Optimizer))
        self._optimizers = [optimizer, *inner]
        tensors, rest = self._describe()
        self._rest_when_new = None if tensors else rest

    def tensors(self) -> dict[str, Tensor]:
        tensors, rest = self._describe()
        if rest != self._rest_when_new:
            tensors[_REST] = torch.frombuffer(bytearray(rest.encode()), dtype=torch.uint8)
        return tensors

    def _describe(self) -> tuple[dict[str, Tensor], str]:
        """The tensors by name, and the JSON for all that their names do not tell."""
        found: dict[int, tuple[str, Tensor]] = {}  # by id, so that a shared tensor stays shared
        states: list[dict[Any, Any]] = [dict(own.state) for own in self._optimizers]
        for name, weight in self._weights.items():
            others = {}
            for key, value in states[0].pop(weight, {}).items():
                is_plain = isinstance(key, str) and key.isidentifier() and key not in _TAKEN_KEYS
                is_beside = isinstance(value, Tensor) and value.device == self._device
                if is_plain and is_beside and id(value) not in found:
                    found[id(value)] = f"{key}/{name}", value
                else:
                    others[key] = value
            if others:
                states[0][weight] = others
        rest = []
        for optimizer, state in zip(self._optimizers, states, strict=True):
            # The schedule sets each rate anew at every step.
            groups = [
                {key: value for key, value in group.items() if key not in ("params", "lr")}
                for group in optimizer.param_groups
            ]
            try:
                packed = [self._pack(state, found), self._pack(groups, found)]
            except _UnstorableError as error:
                raise UserError(
                    f"the state of {type(optimizer).__name__} holds a {error}. A checkpoint takes "
                    "tensors, arrays, numbers, text and None, and collections of them."
                ) from None
            rest.append([*packed, self._attributes(optimizer, found)])
        return dict(found.values()), json.dumps(rest)

    def _attributes(self, optimizer: Optimizer, found: dict[int, tuple[str, Tensor]]) -> Any:
        """Those that its class adds. One that is no data, such as a function, is taken as fixed."""
        packed = {}
        for name, value in vars(optimizer).items():
            if name not in _torchs_attributes() and not name.startswith("_warned"):
                try:
                    packed[name] = self._pack(value, found)
                except _UnstorableError:
                    continue
        return packed

    def _pack(self, value: Any, found: dict[int, tuple[str, Tensor]]) -> Any:
        """A JSON scalar as itself, and anything else as a list that starts with its kind."""
        if isinstance(value, np.ndarray | np.generic):
            kind = "array" if isinstance(value, np.ndarray) else "scalar"
            return [kind, value.tolist(), value.dtype.str]
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self._names:
            return ["weight", self._names[id(value)]]
        if isinstance(value, Tensor):
            name, _ = found.setdefault(id(value), (f"{_REST}/{len(found)}", value))
            return ["tensor", name, value.device == self._device]
        if isinstance(value, torch.Generator):
            return ["generator", value.get_state().tolist(), value.device.type]
        if type(value) in _COLLECTIONS.values():
            return [type(value).__name__, [self._pack(item, found) for item in value]]
        if isinstance(value, deque):
            return ["deque", self._pack(list(value), found), value.maxlen]
        if isinstance(value, dict):
            return ["dict", self._pack(list(value.items()), found)]
        raise _UnstorableError(type(value).__name__)

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Gives a new optimizer the state that is among a checkpoint's tensors."""

        @cache
        def tensor(name: str, beside_weights: bool) -> Tensor:
            return tensors[name].to(self._device if beside_weights else "cpu", copy=True)

        def unpack(packed: Any) -> Any:
            match packed:
                case ["weight", name]:
                    return self._weights[name]
                case ["tensor", name, beside_weights]:
                    return tensor(name, beside_weights)
                case ["array", values, dtype]:
                    return np.array(values, dtype)
                case ["scalar", value, dtype]:
                    return np.dtype(dtype).type(value)
                case ["generator", state, device]:
                    return torch.Generator(device).set_state(torch.tensor(state, dtype=torch.uint8))
                case ["deque", items, longest]:
                    return deque(unpack(items), longest)
                case ["dict", items]:
                    return dict(unpack(items))
                case [kind, items]:
                    return _COLLECTIONS[kind](map(unpack, items))
            return packed

        if _REST in tensors:
            rest = json.loads(tensors[_REST].numpy().tobytes())
            for optimizer, (state, groups, attributes) in zip(self._optimizers, rest, strict=True):
                optimizer.state.update(unpack(state))
                for group, stored in zip(optimizer.param_groups, unpack(groups), strict=True):
                    group.update(stored)
                for name, packed in attributes.items():
                    value, new = unpack(packed), getattr(optimizer, name, None)
                    if isinstance(new, defaultdict):
                        value = defaultdict(new.default_factory, value)
                    setattr(optimizer, name, value)
        for name in tensors:
            key, _, weight = name.partition("/")
            if key not in _TAKEN_KEYS and weight in self._weights:
                self._optimizers[0].state[self._weights[weight]][key] = tensor(name, True)


@cache
def _torchs_attributes() -> frozenset[str]:
    return frozenset(vars(Optimizer([torch.zeros(())], {})))
