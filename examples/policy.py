"""A PointNav agent in the shape that Habitat's challenges ask for. It heads for the goal, and veers from what is near.

agent-canvas eval examples/policy.py:Seeker --seeds 20 --out runs/seeker
"""

import math
from typing import Any

import numpy as np

STOP, MOVE_FORWARD, TURN_LEFT, TURN_RIGHT = range(4)
# Depth comes from 0 to 1, of this many metres.
FARTHEST = 10.0


class Seeker:
    def __init__(self, margin: float = 0.45) -> None:
        """Made once for each worker: load a model here."""
        self.margin = margin
        self.reset()

    def reset(self) -> None:
        """Called before each episode."""
        self.veer: int | None = None
        self.detour = 0

    def act(self, observations: dict[str, Any]) -> int:
        distance, bearing = observations["pointgoal_with_gps_compass"]
        if distance < 0.2:
            return STOP
        if not self.detour and abs(bearing) > math.radians(10):
            return TURN_LEFT if bearing > 0 else TURN_RIGHT

        depth = observations["depth"][..., 0] * FARTHEST
        rows = depth[len(depth) // 2 :]
        left, ahead, right = (third.min() for third in np.array_split(np.where(rows > 0, rows, FARTHEST), 3, axis=1))
        if ahead < min(self.margin, distance):
            self.veer, self.detour = self.veer or (TURN_LEFT if left > right else TURN_RIGHT), 4
            return self.veer
        self.detour = max(self.detour - 1, 0)
        return MOVE_FORWARD
