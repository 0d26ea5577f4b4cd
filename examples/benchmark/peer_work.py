"""The data that `peer.py` gives both viewers, and what a viewer must be able to do with it. Y is up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

Array = Any
Place = tuple[float, float, float]

SIZE = (1920, 1080)
FRAME = (640, 480)
# Metres. All that is drawn lies within this of the origin.
RADIUS = 5.0


class Viewer(Protocol):
    """One program's Python API. All but `frame` and `scalar` return once the viewer has the data."""

    def points(self, positions: Array, colors: Array) -> None: ...
    def trajectories(self, lines: Array, colors: Array) -> None: ...
    def poses(self, step: int, positions: Array, rotations: Array) -> None: ...
    def scalar(self, step: int, value: float) -> None: ...
    def frame(self, step: int, rgb: Array, depth: Array) -> None: ...
    def flush(self) -> None: ...

    def aim(self, turn: int) -> None:
        """Moves the camera. For a viewer that does so apart from its screenshot, this is not timed."""

    def screenshot(self) -> bytes: ...

    def record(self, frames: Iterator[tuple[Array, Array]]) -> Path:
        """Writes a file, with no viewer."""

    def launch(self, recording: Path | None = None) -> None: ...
    def close(self) -> None: ...


def eye(turn: int, spread: float) -> Place:
    """Where a camera sees all, if its view is `spread` high at a distance of one."""
    angle, distance = 0.6 + 0.8 * turn, 2.2 * RADIUS / spread
    return 0.9 * distance * math.sin(angle), 0.44 * distance, 0.9 * distance * math.cos(angle)


def spheres(count: int) -> tuple[Array, Array]:
    """Two nested spheres, the outer one with windows, coloured by direction."""
    random, positions = np.random.default_rng(0), np.empty((count, 3), np.float32)
    colors = np.empty((count, 3), np.uint8)
    # In parts, or the working arrays would be most of the memory that is measured.
    for start in range(0, count, 100_000):
        part = random.standard_normal((min(100_000, count - start), 3), np.float32)
        part /= np.linalg.norm(part, axis=1, keepdims=True)
        is_inner = np.sin(6 * part).prod(axis=1, keepdims=True) > 0.1
        positions[start : start + len(part)] = part * np.where(is_inner, 0.6, 1.0) * RADIUS
        colors[start : start + len(part)] = 140 + part * np.where(is_inner, -110, 110)
    return positions, colors


def walks(count: int, length: int) -> tuple[Array, Array]:
    """Winding walks of about 5 m over a field, each at a height and in a colour of its own."""
    random = np.random.default_rng(0)
    heading = random.uniform(0, 2 * math.pi, (count, 1)) + random.normal(0, 0.12, (count, length)).cumsum(axis=1)
    steps = np.stack([np.cos(heading), np.zeros_like(heading), np.sin(heading)], axis=2) * (5 / length)
    starts = random.uniform((-0.7, 0, -0.7), (0.7, 0.2, 0.7), (count, 1, 3)) * RADIUS
    return (starts + steps.cumsum(axis=1)).astype(np.float32), random.integers(70, 256, (count, 3), np.uint8)


def swarm(count: int, step: int) -> tuple[Array, Array]:
    """Positions and quaternions of bodies that each circle a point of their own, at a rate of their own."""
    random = np.random.default_rng(0)
    centers = random.uniform((-1, 0, -1), (1, 0.2, 1), (count, 3)) * RADIUS
    angle, zero = random.uniform(0, 2 * math.pi, count) + step * random.uniform(0.1, 0.4, count), np.zeros(count)
    positions = centers + 0.3 * np.stack([np.cos(angle), zero, -np.sin(angle)], axis=1)
    return positions, np.stack([zero, np.sin(angle / 2), zero, np.cos(angle / 2)], axis=1)


def frames(count: int) -> Iterator[tuple[Array, Array]]:
    """A tiled, wavy wall, with a sensor's noise. Neither side compresses one frame against another, so ten take turns."""
    random, made = np.random.default_rng(0), []
    rows, columns = np.mgrid[: FRAME[1], : FRAME[0]].astype(np.float32)
    for shift in range(0, 80, 8):
        is_dark = ((columns + shift) // 80 + rows // 80) % 2
        light = np.stack([200 - 110 * is_dark, 60 + rows / 3, 60 + columns / 4], axis=2)
        rgb = (light + random.normal(0, 6, light.shape)).clip(0, 255).astype(np.uint8)
        depth = 4 + 0.3 * np.sin((columns + shift) / 50) * np.cos(rows / 70) + random.normal(0, 0.01, rows.shape)
        made.append((rgb, depth.astype(np.float32)))
    return (made[step % len(made)] for step in range(count))
