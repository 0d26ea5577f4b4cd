"""An RGB-D camera that wanders through a hall, with a noisy sensor. Each picture says which frame it is."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

import agent_canvas as ac

SIDE, RATE = 256, 10
CORNERS = np.array([[-12, 0, -8], [12, 3, 8]], np.float32)
# Across the top of a picture: magenta, a black or white stripe for each bit of the frame's number, and magenta.
BITS, BAND = 16, 40
STRIPES = np.arange(SIDE) * (BITS + 2) // SIDE
MARK = (255, 0, 255)
ACROSS = (np.arange(SIDE, dtype=np.float32) + 0.5) / (SIDE / 2) - 1
# A row of the screen, and the column of each bit there.
Band = tuple[int, NDArray[np.intp]]


class Hall:
    def __init__(self, canvas: ac.Canvas) -> None:
        self.world = canvas.world("hall", bounds=CORNERS)
        self.world.camera("agent/camera", 90, (SIDE, SIDE))
        self._noise = np.random.default_rng(1).normal(1, 0.002, (4 * SIDE, SIDE)).astype(np.float32)

    def log(self, frame: int) -> None:
        seconds = frame / RATE
        x, z, yaw = 10 * math.sin(seconds / 17), 6 * math.sin(seconds / 11.3), seconds / 3
        # For each column, how far the ray goes along X and Z for each metre of depth.
        ray_x, ray_z = ACROSS * math.cos(yaw) - math.sin(yaw), -ACROSS * math.sin(yaw) - math.cos(yaw)
        to_wall = np.minimum((np.copysign(12, ray_x) - x) / ray_x, (np.copysign(8, ray_z) - z) / ray_z)
        depth = np.minimum(np.abs(to_wall), 1.5 / np.abs(ACROSS)[:, None])
        tiles = (np.floor(x + ray_x * depth + 0.5) + np.floor(z + ray_z * depth + 0.5)).astype(np.int8) & 1
        rgb = np.array([[150, 120, 90], [90, 130, 150]], np.uint8)[tiles]
        rgb[:BAND] = np.array([MARK, *([255 * (frame >> bit & 1)] * 3 for bit in range(BITS)), MARK], np.uint8)[STRIPES]
        depth[:BAND] = 0
        first = frame * 37 % (3 * SIDE)
        self.world.set_time(frame, seconds)
        self.world.pose("agent", [x, 1.5, z], [0, math.sin(yaw / 2), 0, math.cos(yaw / 2)])
        self.world.image("agent/camera/rgb", rgb)
        self.world.depth("agent/camera/depth", np.round(depth * self._noise[first : first + SIDE] * 256) / 256)


def find_band(pixels: NDArray[np.uint8]) -> Band | None:
    """The widest that is on the screen."""
    is_mark = (pixels[..., 0] > 220) & (pixels[..., 1] < 60) & (pixels[..., 2] > 220)
    bands = [(int(np.ptp(np.flatnonzero(is_mark[y]))), int(y)) for y in np.flatnonzero(is_mark.any(axis=1))]
    # The picture in the scene, at the camera, may lie beside the card.
    bands = [(width, y) for width, y in bands if abs(is_mark[y].sum() - 2 * width / (BITS + 2)) < 4]
    width = max((width for width, _ in bands), default=0)
    if width < 4 * BITS:
        return None
    rows = [y for each, y in bands if each >= width - 1]
    y = rows[len(rows) // 2]
    return y, (is_mark[y].argmax() + (np.arange(BITS) + 1.5) * width / (BITS + 2)).astype(np.intp)


def frame_shown(pixels: NDArray[np.uint8], band: Band) -> int:
    return sum(1 << bit for bit, green in enumerate(pixels[band[0], band[1], 1]) if green > 127)
