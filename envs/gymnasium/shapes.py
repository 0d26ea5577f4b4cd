"""Triangles for MuJoCo's primitive shapes, each in its own frame and by MuJoCo's half sizes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

SEGMENTS = 24
RINGS = 6  # from the equator to a pole


class Surface(NamedTuple):
    vertices: Any
    triangles: Any
    normals: Any = None
    uvs: Any = None


def _sheet(rows: int, columns: int) -> Any:
    """Triangles over a grid of vertices. They face +Z when columns go along +X and rows along +Y."""
    ids = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _turned(outline: Any, normals: Any) -> Surface:
    """Turns an outline of (radius, height), from the bottom up, about Z."""
    angles = np.linspace(0, 2 * np.pi, SEGMENTS + 1)

    def sweep(pairs: Any) -> Any:
        radius, height = np.asarray(pairs, float).T[:, :, None]
        return np.stack([radius * np.cos(angles), radius * np.sin(angles), height + 0 * angles], -1).reshape(-1, 3)

    return Surface(sweep(outline), _sheet(len(outline), SEGMENTS + 1), sweep(normals))


def capsule(radius: float, half_length: float) -> Surface:
    quarter = np.linspace(0, np.pi / 2, RINGS + 1)
    latitudes = np.concatenate([quarter - np.pi / 2, quarter])
    normals = np.stack([np.cos(latitudes), np.sin(latitudes)], axis=-1)
    centres = np.repeat([[0, -half_length], [0, half_length]], RINGS + 1, axis=0)
    return _turned(normals * radius + centres, normals)


def ellipsoid(radii: Any) -> Surface:
    ball = capsule(1, 0)
    normals = ball.normals / radii
    return Surface(ball.vertices * radii, ball.triangles, normals / np.linalg.norm(normals, axis=1, keepdims=True))


def cylinder(radius: float, half_length: float) -> Surface:
    outline = np.array([[0, -1], [1, -1], [1, -1], [1, 1], [1, 1], [0, 1]]) * [radius, half_length]
    return _turned(outline, [[0, -1], [0, -1], [1, 0], [1, 0], [0, 1], [0, 1]])


def box(half_sizes: Any) -> Surface:
    top = np.array([[-1, -1, 1], [1, -1, 1], [-1, 1, 1], [1, 1, 1]])
    faces = [np.roll(face, axis, axis=1) for axis in range(3) for face in (top, top * [-1, 1, -1])]
    triangles = np.concatenate([_sheet(2, 2) + 4 * face for face in range(6)])
    uvs = np.tile(top[:, :2] * [0.5, -0.5] + 0.5, (6, 1))
    return Surface(np.concatenate(faces) * half_sizes, triangles, uvs=uvs)


def terrain(low: Any, high: Any, heights: Any) -> Surface:
    """Heights over the rectangle from `low` to `high`, in rows along +Y."""
    rows, columns = heights.shape
    x, y = np.meshgrid(np.linspace(low[0], high[0], columns), np.linspace(low[1], high[1], rows))
    return Surface(np.stack([x, y, heights], axis=-1).reshape(-1, 3), _sheet(rows, columns))
