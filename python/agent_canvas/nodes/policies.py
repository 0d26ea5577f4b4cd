"""A person's own agent, whichever of the usual shapes it has."""

from __future__ import annotations

import inspect
import math
from types import ModuleType
from typing import Any, Mapping, Optional

import numpy as np

from .declaring import Action, Depth, Image, Pose, node

METHODS = ("act", "predict_action")
SECONDS_TO_ACT = 600
# A node's annotations are evaluated, and Python 3.7 has no `|` for types.
_Goal = Optional[Pose]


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


def observations(rgb: Image, depth: Depth, pose: Pose, goal: Pose | None, instruction: str) -> dict[str, Any]:
    """As Habitat's sensors give them, but for `depth`, which is in metres. Poses are from the episode's start."""
    x, _, z = np.asarray(pose.position, float)
    _, sine, _, cosine = np.asarray(pose.orientation, float)
    heading = _wrapped(2 * math.atan2(sine, cosine))
    found: dict[str, Any] = {
        "rgb": np.array(rgb),
        "depth": np.array(depth, np.float32)[..., None],
        "gps": np.array([-z, x], np.float32),
        "compass": np.array([heading], np.float32),
    }
    if goal is not None:
        right, _, back = np.asarray(goal.position, float)
        found["pointgoal"] = _polar(right, back, 0)
        found["pointgoal_with_gps_compass"] = _polar(right - x, back - z, heading)
    if instruction:
        found["instruction"] = {"text": instruction}
    return found


def _wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


def _polar(right: float, back: float, heading: float) -> Any:
    return np.array([math.hypot(right, back), _wrapped(math.atan2(-right, -back) - heading)], np.float32)


def _find(module: ModuleType, name: str) -> Any:
    own = [key for key, one in vars(module).items() if inspect.isclass(one) and one.__module__ == module.__name__]
    fit = [key for key in own if any(hasattr(getattr(module, key), method) for method in METHODS)]
    if not hasattr(module, name) and (name or len(fit) != 1):
        listed = f"name one of {', '.join(fit)} after a colon" if fit else "no class has act() or predict_action()"
        raise LookupError(f"there is no {name}; {listed}" if name else listed)
    return getattr(module, name or fit[0])


def node_set(module: ModuleType, name: str) -> ModuleType:
    """The nodes of `eval FILE.py:NAME`. The name is a class's or an object's, or that of a function that makes one."""
    named, made = _find(module, name), []
    if not inspect.isfunction(named):
        method_of(named)

    def initialise() -> None:
        # Once for each worker, since that is where a model is loaded.
        made.append(Policy(named() if inspect.isfunction(named) else named))

    @node(title=name or named.__name__, time_limit=SECONDS_TO_ACT)
    class Navigate:
        """Gives the policy what an agent of Habitat's challenges gets."""

        def __init__(self, min_depth: float = 0.0, max_depth: float = 10.0, normalize_depth: bool = True) -> None:
            self._near, self._far, self._normalises = min_depth, max_depth, normalize_depth
            made[0].reset()

        def __call__(self, rgb: Image, depth: Depth, pose: Pose, instruction: str, goal: _Goal = None) -> Action:
            clipped = np.clip(depth, self._near, self._far)
            scaled = (clipped - self._near) / (self._far - self._near) if self._normalises else clipped
            return discrete(made[0].act(observations(rgb, scaled, pose, goal, instruction)))

    @node(title=name or named.__name__, time_limit=SECONDS_TO_ACT)
    class Control:
        """Gives the policy Gymnasium's observation."""

        def __init__(self) -> None:
            made[0].reset()

        def __call__(self, observation: Any) -> Any:
            return made[0].act(observation)

    nodes = ModuleType(__name__)
    vars(nodes).update(initialise=initialise, navigate=Navigate, control=Control)
    return nodes
