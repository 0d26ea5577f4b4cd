"""Rotations and polylines."""

from __future__ import annotations

import numpy as np

from agent_canvas.arrays import Array, ArrayLike


def rotation_matrix(xyzw: ArrayLike) -> Array:
    x, y, z, w = np.asarray(xyzw, float) / np.linalg.norm(xyzw)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def upright(up: ArrayLike, front: ArrayLike) -> Array:
    """The rotation that takes `up` to +Y and `front` to −Z."""
    up, front = (np.asarray(axis, float) / np.linalg.norm(axis) for axis in (up, front))
    return np.array([np.cross(front, up), up, -front])


def resampled(corners: ArrayLike, spacing: float) -> Array:
    """Even points along a polyline, with both its ends, at most `spacing` apart."""
    corners = np.asarray(corners, float).reshape(-1, 3)
    if len(corners) < 2:
        return corners
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))])
    stops = np.linspace(0, along[-1], int(np.ceil(along[-1] / spacing)) + 1)
    return np.stack([np.interp(stops, along, axis) for axis in corners.T], axis=1)
