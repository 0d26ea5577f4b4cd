"""A worker that walks around a pillar in a small room, with an RGB-D camera. `unattended.py` runs two of them."""

from __future__ import annotations

import math
import os

import numpy as np
from numpy.typing import NDArray

import agent_canvas as ac

WIDTH, HEIGHT, EYE = 64, 48, 0.9
ROOM = np.array([(-4.0, 0.0, -4.0), (4.0, 2.5, 4.0)])
PILLAR = np.array([(-0.8, 0.0, -0.8), (0.8, 2.5, 0.8)])
# Of the faces that look along x, y and z.
COLOURS = np.array([(196, 160, 128), (110, 122, 140), (214, 206, 190)], np.uint8)


def observe(eye: NDArray[np.float64], yaw: float) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Colour and depth, with a field of view of 90 degrees."""
    right, up = np.meshgrid(np.arange(WIDTH) - (WIDTH - 1) / 2, (HEIGHT - 1) / 2 - np.arange(HEIGHT))
    right, up, sin, cos = right / (WIDTH / 2), up / (WIDTH / 2), math.sin(yaw), math.cos(yaw)
    rays = np.stack([right * cos - sin, up, -right * sin - cos], axis=-1) + 1e-9
    walls = np.maximum(*((corner - eye) / rays for corner in ROOM))
    low, high = ((corner - eye) / rays for corner in PILLAR)
    entries = np.minimum(low, high)
    near = entries.max(-1)
    hits = (near > 0) & (near < np.maximum(low, high).min(-1))
    faces = np.where(hits, entries.argmax(-1), walls.argmin(-1))
    return COLOURS[faces], np.where(hits, near, walls.min(-1)).astype(np.float32)


class Wanderer(ac.Worker):
    def __init__(self, name: str, steps: int) -> None:
        self.name, self.steps, self.random = name, steps, np.random.default_rng()
        self.taken, self.angle = 0, 0.0

    def reset(self, canvas: ac.Canvas, *args: object, **options: object) -> ac.World:
        self.world = canvas.world(self.name, bounds=ROOM, step_seconds=0.25)
        self.world.camera("agent/camera", hfov=90, size=(WIDTH, HEIGHT))
        self.world.pose("agent/camera", (0, EYE, 0), static=True)
        self.taken, self.angle = 0, self.random.uniform(0, math.tau)
        self.step(0.0)
        return self.world

    def act(self) -> float:
        return 0.07

    def step(self, action: float) -> None:
        world, self.angle = self.world, self.angle + action
        radius = 2.4 + 0.7 * math.sin(2.5 * self.angle)
        position = np.array([radius * math.cos(self.angle), 0, -radius * math.sin(self.angle)])
        rgb, depth = observe(position + (0, EYE, 0), self.angle)
        world.set_time(step=self.taken)
        world.pose("agent", position, (0, math.sin(self.angle / 2), 0, math.cos(self.angle / 2)))
        world.trajectory("trail", position, accumulate=True)
        world.image("agent/camera/rgb", rgb)
        world.depth("agent/camera/depth", depth)
        world.scalar("clear_ahead", float(depth[HEIGHT // 2, WIDTH // 2]), unit="m")
        if self.random.random() < 0.02:
            world.text("log", f"A wheel slipped at step {self.taken}", level="warning", accumulate=True)
        self.taken += 1
        self.done = self.taken >= self.steps


if __name__ == "__main__":
    ac.serve(Wanderer(os.environ.get("AGENT_CANVAS_WORKER", "wanderer"), ac.settings().get("steps", 160)), rate=4)
