"""What a run's summary keeps of the rows of one world."""

from __future__ import annotations

import json
from array import array
from typing import Any

import numpy as np

from .shapes import Payload


class Gist:
    def __init__(self, agent: str | None) -> None:
        self._agent = agent
        self._positions = array("d")
        self._actions: list[Any] = []
        self._action_parts: dict[str, list[float]] = {}
        self._goals: dict[str, list[float]] = {}
        self._metrics: dict[str, float] = {}
        self._facts: Payload = {}

    def row(self, path: str, kind: str, payload: Payload) -> None:
        if kind == "pose" and path == self._agent:
            self._positions.extend(payload["position"])
        elif kind == "text" and path == "action":
            try:
                self._actions.append(json.loads(payload["text"]))
            except (ValueError, RecursionError):
                self._actions.append(payload["text"])
        elif kind == "text" and path == "instruction":
            self._facts["instruction"] = payload["text"]
        elif kind == "text" and path.split("/")[0] == "goal" and payload["position"]:
            self._goals[path] = payload["position"]

    def scalars(self, path: str, values: list[float]) -> None:
        if path.startswith("metrics/"):
            self._metrics[path[len("metrics/") :]] = values[-1]
        elif path == "goal/radius":
            self._facts["success_distance"] = values[-1]
        elif path.split("/")[0] == "action":
            self._action_parts.setdefault(path, []).extend(values)

    def note(self) -> Payload:
        # Gymnasium's action is the scalar `action`, or one under it for each number.
        steps = zip(
            *(self._action_parts[path] for path in sorted(self._action_parts, key=lambda path: (len(path), path)))
        )
        numeric = [int(step[0]) if len(step) == 1 and step[0].is_integer() else list(step) for step in steps]
        return {
            "positions": np.array(self._positions).reshape(-1, 3).tolist(),
            "actions": self._actions or numeric,
            "goals": list(self._goals.values()),
            "metrics": self._metrics,
            **self._facts,
        }
