"""A person's keys, and plain JSON, as actions of an environment's space."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gymnasium import spaces

KEYS = ("turn_left", "look_down", "turn_right", "move_forward", "look_up")


def parse(space: Any, plain: Any) -> Any:
    """The action that JSON describes. Raises ValueError if it is not in `space`."""
    try:
        action = _typed(space, plain)
        if space.contains(action):
            return action
    except (TypeError, ValueError, KeyError, OverflowError):
        pass
    raise ValueError(f"the action {plain!r} is not in {space}")


def _typed(space: Any, plain: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _typed(space[key], item) for key, item in dict(plain).items()}
    if isinstance(space, spaces.Tuple) and len(plain) == len(space):
        return tuple(_typed(inner, item) for inner, item in zip(space, plain))
    if isinstance(space, (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
        return np.array(plain, space.dtype).reshape(space.shape)
    return plain


class Keyboard:
    """With discrete actions a key is an action. With a vector, keys choose one of its axes and push on that."""

    def __init__(self, space: Any, chosen: Mapping[str, Any]) -> None:
        self.space, self.axis = space, 0
        self.bound: dict[str, Any] = {}
        if isinstance(space, spaces.Discrete):
            few = {2: ("turn_left", "turn_right"), 3: ("turn_left", "move_forward", "turn_right")}
            order = few.get(int(space.n), KEYS[: int(space.n)])
            self.bound = {key: int(space.start) + index for index, key in enumerate(order)}
        for key, plain in chosen.items():
            if key not in KEYS:
                raise ValueError(f"keys: {key!r} is not one of {', '.join(KEYS)}")
            self.bound[key] = parse(space, plain)

    def press(self, key: str) -> Any:
        """The key's action, or None if it only chose an axis."""
        if key in self.bound:
            return self.bound[key]
        if key not in KEYS or not isinstance(self.space, spaces.Box):
            raise ValueError(f"the key {key!r} has no action in {self.space}; the setting `keys` gives it one")
        low, high = self.space.low.ravel(), self.space.high.ravel()
        if key in ("look_up", "look_down"):
            self.axis = (self.axis + (1 if key == "look_up" else -1)) % len(low)
            return None
        action = np.clip(np.zeros_like(low), low, high)
        if key != "move_forward":
            limit, unit = (low[self.axis], -1) if key == "turn_left" else (high[self.axis], 1)
            action[self.axis] = limit if np.isfinite(limit) else action[self.axis] + unit
        return action.reshape(self.space.shape)
