"""A person's own agent, whichever of the usual shapes it has."""

from __future__ import annotations

import inspect
from typing import Any, Mapping

METHODS = ("act", "predict_action")


class Policy:
    """Has `act(observations)` or `predict_action(observations)`, and perhaps `reset()`. A class is made an object of."""

    def __init__(self, agent: Any) -> None:
        self.method = method_of(agent)
        self.agent = agent() if inspect.isclass(agent) else agent

    def reset(self) -> None:
        getattr(self.agent, "reset", lambda: None)()

    def act(self, observations: Any) -> Any:
        action = getattr(self.agent, self.method)(observations)
        if action is None:
            raise ValueError(f"{type(self.agent).__name__}.{self.method} returned None, and no action")
        return action


def method_of(agent: Any) -> str:
    method = next((name for name in METHODS if callable(getattr(agent, name, None))), None)
    if method is None:
        name = getattr(agent, "__name__", type(agent).__name__)
        raise TypeError(f"{name} has no method act(observations) or predict_action(observations)")
    return method


def discrete(action: Any) -> int | str:
    """From a number, a name, an enum, an array or tensor of one number, or Habitat's `{"action": …}`."""
    given = action
    while isinstance(action, Mapping) and "action" in action and not action.get("action_args"):
        action = action["action"]
    action = getattr(action, "value", action)
    if hasattr(action, "reshape") and len(action.reshape(-1)) == 1:
        action = action.item()
    if isinstance(action, str):
        return action.lower()
    if isinstance(action, int) and not isinstance(action, bool):
        return int(action)
    raise ValueError(f"an action is a number from 0 to 5, or a name such as 'move_forward', and not {given!r:.80}")
