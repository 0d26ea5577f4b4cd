"""The payloads of level maps."""

from __future__ import annotations

import math

import numpy as np

from . import arrays, shapes
from .arrays import Array, ArrayLike
from .errors import warn
from .shapes import Payload

UNKNOWN, FREE, OCCUPIED = 0, 1, 2
# The turn about X that takes a grid's own +Y to each up axis.
TILTS = {"y": 0.0, "z": math.pi / 2, "-y": math.pi}


def lay(grid: Array, up: str, resolution: float, origin: ArrayLike, yaw: float) -> tuple[Array, Payload]:
    """The cells in a recording's order, and the fields that place them."""
    resolution, yaw = arrays.positive("resolution", resolution), arrays.vector("yaw", [yaw], 1)[0]
    origin = arrays.numbers("origin", (0, 0, 0) if origin is None else origin)
    if origin.shape == (2,):
        origin = np.insert(origin, 2 if up == "z" else 1, 0)
    corner, (rows, columns), tilt = arrays.vector("origin", origin, 3), grid.shape, TILTS[up]
    if up != "y":
        # Face up, a recording's rows run against this world's axis, so they start from the far side.
        grid, length = grid[::-1], rows * resolution
        corner[0] -= length * math.sin(yaw)
        corner[1 if up == "z" else 2] += length * math.cos(yaw)
    tilted = (math.sin(tilt / 2), 0, 0, math.cos(tilt / 2))
    rotation = shapes.multiply(tilted, (0, math.sin(yaw / 2), 0, math.cos(yaw / 2)))
    pose = {"position": corner, "rotation": rotation}
    return grid, {"corner": pose, "resolution": resolution, "columns": columns, "rows": rows}


def occupancy(grid: ArrayLike, convention: str | None, before: str | None) -> tuple[Array, str]:
    """The cells, and the convention that they were read in. `before` is that of the layer's last grid."""
    array = arrays.plane("grid", grid)
    arrays.choice("convention", convention, (None, "cells", "ros", "probability"))
    known = array[~np.isnan(array)] if array.dtype.kind == "f" else array
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    if convention is None:
        if array.dtype == np.int8 or low < 0 or high > 2:
            convention = "ros"
        elif high > 1 or (before == "cells" and array.dtype.kind in "iu"):
            convention = "cells"
        else:
            convention = "probability"
            if before is None and array.dtype.kind in "iu":
                warn(
                    'a grid of only 0 and 1 is drawn with 1 as occupied; convention="probability" or "cells" says which'
                )
    least, most = {"cells": (0, 2), "ros": (-1, 100), "probability": (0, 1)}[convention]
    if low < least or high > most:
        raise ValueError(f"grid must be from {least} to {most} in the {convention!r} convention, not {low} to {high}")
    if convention == "cells":
        return arrays.whole("grid", np.nan_to_num(array)), convention
    with np.errstate(invalid="ignore"):
        sides = [array > most / 2, (array >= 0) & (array < most / 2)]
    return np.select(sides, [OCCUPIED, FREE], UNKNOWN), convention


def value_range(span: ArrayLike) -> list[float] | None:
    if span is None:
        return None
    low, high = arrays.vector("range", span, 2)
    if not np.float32(low) < np.float32(high):
        raise ValueError(f"range must rise, not go from {low} to {high}")
    return [low, high]
