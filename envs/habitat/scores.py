"""Habitat's metrics as plain numbers, and those that it lacks."""

from __future__ import annotations

import itertools
import math
import numbers
from typing import Any, Mapping

import numpy as np

from agent_canvas.arrays import ArrayLike

MEASURE = "agent_canvas"
# VLN-CE's success distance, which also scales its nDTW.
DTW_METRES = 3.0
RENAMED = {"softspl": "soft_spl", "collisions/count": "collisions"}
NOT_METRICS = (MEASURE, "top_down_map", "top_down_map_vlnce", "collisions/is_collision", "habitat_perf")


def flatten(metrics: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    """Every number, with a path for its name if it is nested."""
    found = {}
    for key, value in metrics.items():
        name = f"{prefix}{key}"
        if name in NOT_METRICS:
            continue
        if isinstance(value, Mapping):
            found.update(flatten(value, f"{name}/"))
            continue
        if getattr(value, "shape", None) in ((), (1,)):
            value = value.item()
        if isinstance(value, numbers.Real):
            found[RENAMED.get(name, name)] = float(value)
    return found


class Warp:
    """Exact dynamic time warping against a reference, one row of its table for each position."""

    def __init__(self, reference: ArrayLike) -> None:
        self._reference = np.asarray(reference, float)
        self._row: list[float] = []

    def add(self, position: ArrayLike) -> None:
        costs = np.linalg.norm(self._reference - position, axis=1).tolist()
        if not self._row:
            self._row = list(itertools.accumulate(costs))
            return
        row, left = [], math.inf
        for cost, above, diagonal in zip(costs, self._row, [math.inf, *self._row]):
            left = cost + min(left, above, diagonal)
            row.append(left)
        self._row = row

    @property
    def ndtw(self) -> float:
        return math.exp(-self._row[-1] / (DTW_METRES * len(self._row)))


class Scores:
    """Follows one episode. Where the environment has a metric of the same name, that one stands."""

    def __init__(self, reference: ArrayLike, success_distance: float | None) -> None:
        self.positions: list[list[float]] = []
        self.latest: dict[str, float] = {}
        self._warp = Warp(reference) if len(reference) else None
        self.success_distance = success_distance
        self._length, self._collisions, self._nearest = 0.0, 0, math.inf

    def add(self, position: list[float], collided: bool, own: Mapping[str, float]) -> dict[str, float]:
        previous = self.positions[-1] if self.positions else None
        self._length += float(np.linalg.norm(np.subtract(position, previous or position)))
        self._collisions += collided
        added = {"path_length": self._length, "collisions": self._collisions, "steps": len(self.positions)}
        self.positions.append(position)
        if self.success_distance is not None and "distance_to_goal" in own:
            self._nearest = min(self._nearest, own["distance_to_goal"])
            added["oracle_success"] = float(self._nearest < self.success_distance)
        if self._warp:
            # As in VLN-CE, turning on the spot adds no point.
            if position != previous:
                self._warp.add(position)
            added["ndtw"] = own.get("ndtw", self._warp.ndtw)
            if "success" in own:
                added["sdtw"] = own["success"] * added["ndtw"]
        self.latest = {**added, **own}
        return self.latest
