"""A node set: copy it to the home's node-sets folder, and its nodes appear. See docs/node-sets.md."""

from typing import NamedTuple

import numpy as np

from agent_canvas.nodes import Action, Depth, Image


class Clearance(NamedTuple):
    """How far it is to the nearest thing in each third of the view, in metres."""

    left: float
    ahead: float
    right: float


def clearance(depth: Depth, *, far: float = 10.0) -> Clearance:
    """Measures the free space at eye level.

    far: What counts as the distance where nothing was hit.
    """
    rows = depth[len(depth) * 2 // 5 : len(depth) * 3 // 5 + 1]
    thirds = np.array_split(np.where(rows > 0, rows, far), 3, axis=1)
    return Clearance(*(float(third.min()) for third in thirds))


class Wander:
    """Walks on until something is in the way, and then turns towards the freer side until the way is clear."""

    def __init__(self, margin: float = 0.6) -> None:
        """margin: How near it comes to a wall, in metres."""
        self.margin = margin
        self.turn: str | None = None

    def __call__(self, left: float, ahead: float, right: float) -> Action:
        if ahead > self.margin:
            self.turn = None
        elif self.turn is None:
            self.turn = "turn_left" if left > right else "turn_right"
        return self.turn or "move_forward"


def tint_near(rgb: Image, depth: Depth, *, metres: float = 1.0) -> Image:
    """Tints what is near red."""
    tinted = rgb.copy()
    tinted[(depth > 0) & (depth < metres), 0] = 255
    return tinted
