"""The payloads of things in space."""

from __future__ import annotations

import math
from typing import Any, Dict, Sequence

import numpy as np

from . import arrays
from .arrays import Array, ArrayLike, packed
from .errors import warn

Payload = Dict[str, Any]

IDENTITY = (0.0, 0.0, 0.0, 1.0)
# From a frame that looks along −Z with +Y up, to each convention's.
AXES = {"opengl": IDENTITY, "opencv": (1.0, 0.0, 0.0, 0.0), "ros": (0.5, -0.5, -0.5, 0.5)}
# Within this, an f32 holds a tenth of a millimetre.
NEAR = 1000.0


def multiply(first: Sequence[float], second: Sequence[float]) -> list[float]:
    (x, y, z, w), (a, b, c, d) = first, second
    return [
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    ]


def quaternion(name: str, rotation: ArrayLike) -> list[float]:
    if rotation is None:
        return list(IDENTITY)
    if not arrays.is_plain(rotation, 4):
        if all(hasattr(rotation, part) for part in "xyzw"):
            rotation = [rotation.x, rotation.y, rotation.z, rotation.w]
        elif hasattr(rotation, "as_quat"):
            rotation = rotation.as_quat()
        rotation = arrays.numbers(name, rotation)
        if rotation.shape == (3, 3):
            return _from_matrix(name, rotation.astype(float))
    x, y, z, w = parts = arrays.vector(name, rotation, 4)
    if x * x + y * y + z * z + w * w <= 1e-12:
        raise ValueError(f"{name} must not be zero; no rotation is (0, 0, 0, 1)")
    return parts


def _from_matrix(name: str, matrix: Array) -> list[float]:
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02) or np.linalg.det(matrix) < 0:
        raise ValueError(f"{name} must be a rotation matrix, with no scale or mirror")
    # This is 4qqᵀ, so each row is a multiple of q; the longest is the most exact.
    trace, skew = np.trace(matrix), matrix - matrix.T
    outer = np.empty((4, 4))
    outer[:3, :3] = matrix + matrix.T + (1 - trace) * np.eye(3)
    outer[3] = outer[:, 3] = skew[2, 1], skew[0, 2], skew[1, 0], 1 + trace
    row = outer[outer.diagonal().argmax()]
    return [float(part) for part in row / np.linalg.norm(row)]


def pose(position: ArrayLike, rotation: ArrayLike, axes: str) -> Payload:
    arrays.choice("axes", axes, AXES)
    position = arrays.numbers("position", position)
    if position.shape == (4, 4) and rotation is None:
        position, rotation = position[:3, 3], position[:3, :3]
    turn = quaternion("rotation", rotation)
    turn = turn if axes == "opengl" else multiply(turn, AXES[axes])
    return {"position": arrays.vector("position", position, 3), "rotation": turn}


def _usable(positions: Array) -> Any:
    """Selects the rows that are finite and within reach."""
    if positions.size == 0 or -arrays.FARTHEST <= float(positions.min()) <= float(positions.max()) <= arrays.FARTHEST:
        return slice(None)
    with np.errstate(invalid="ignore"):
        return (np.abs(positions.astype(float)) <= arrays.FARTHEST).all(axis=1)


def _anchored(positions: Array, origin: ArrayLike) -> tuple[list[float], bytes]:
    """An f64 origin, and f32 offsets from it."""
    base = [0.0] * 3 if origin is None else arrays.vector("origin", origin, 3)
    if positions.size and max(-float(positions.min()), float(positions.max())) > NEAR:
        # The median, so that one stray point does not cost the others their precision.
        middle = np.round(np.median(positions[:: len(positions) // 1000 + 1].astype(float), axis=0))
        base, positions = (middle + base).tolist(), positions - middle
    return base, packed(positions, "<f4")


def points(positions: ArrayLike, colors: ArrayLike, intensities: ArrayLike, origin: ArrayLike) -> Payload:
    positions = arrays.table("positions", positions, (3,))
    count, kept = len(positions), _usable(positions)
    base, offsets = _anchored(positions[kept], origin)
    payload = {"origin": base, "positions": offsets, "colors": b"", "intensities": b""}
    if colors is not None:
        payload["colors"] = packed(arrays.colors("colors", colors, count)[kept], "u1")
    if intensities is not None:
        payload["intensities"] = packed(arrays.column("intensities", intensities, count)[kept], "<f4")
    return payload


def split_points(cloud: Payload, most: int = 1 << 20) -> list[Payload]:
    sizes = {"positions": 12 * most, "colors": 3 * most, "intensities": 4 * most}
    pieces = range(max(1, math.ceil(len(cloud["positions"]) / sizes["positions"])))
    return [{**cloud, **{key: cloud[key][n * size : (n + 1) * size] for key, size in sizes.items()}} for n in pieces]


def trajectory(positions: ArrayLike, seconds: ArrayLike) -> Payload:
    positions = arrays.table("positions", positions, (3,))
    kept, times = _usable(positions), b""
    if seconds is not None:
        seconds = arrays.column("seconds", seconds, len(positions)).astype(float)
        if not ((seconds >= 0) & (seconds < 9.2e9)).all() or (np.diff(seconds) < 0).any():
            raise ValueError("seconds must be from 0 to 9.2e9, and in order")
        times = packed(np.rint(seconds[kept] * 1e9), "<u8")
    return {"positions": packed(positions[kept], "<f8"), "times": times}


def mesh(vertices: ArrayLike, triangles: ArrayLike, origin: ArrayLike, each: Payload, look: Payload) -> Payload:
    """`each` has the vertices' colors, normals and uvs; `look` has the texture, tint, alpha_cutoff and unlit."""
    vertices = arrays.table("vertices", vertices, (3,))
    count = len(vertices)
    if len(vertices[_usable(vertices)]) < count:
        raise ValueError("vertices must be finite")
    indices = arrays.numbers("triangles", np.arange(count) if triangles is None else triangles)
    indices = indices.reshape(-1, 3) if indices.ndim == 1 and indices.size % 3 == 0 else indices
    indices = arrays.whole("triangles", arrays.table("triangles", indices, (3,)))
    if indices.size and indices.max() >= count:
        raise ValueError(f"triangles name vertex {indices.max()}, but there are {count} vertices")
    texture, cutoff = look["texture"], look["alpha_cutoff"]
    if texture is not None and each["uvs"] is None:
        raise ValueError("texture needs uvs")
    base, offsets = _anchored(vertices, origin)
    part = {
        "positions": offsets,
        "triangles": packed(indices, "<u4"),
        "colors": b"" if each["colors"] is None else packed(arrays.colors("colors", each["colors"], count), "u1"),
        "texture": None if texture is None else 0,
        "alpha_cutoff": None if cutoff is None else arrays.number("alpha_cutoff", cutoff),
        "tint": arrays.vector("tint", look["tint"], 3),
        "unlit": bool(look["unlit"]),
    }
    for name, width in ("normals", 3), ("uvs", 2):
        part[name] = b"" if each[name] is None else packed(arrays.table(name, each[name], (width,), count), "<f4")
    return {"origin": base, "parts": [part], "textures": [] if texture is None else [texture]}


def boxes(centers: ArrayLike, sizes: ArrayLike, rotations: ArrayLike, labels: Any) -> list[Payload]:
    centers = arrays.table("centers", centers, (3,))
    count = len(centers)
    sizes = arrays.numbers("sizes", sizes)
    sizes = [sizes] * count if sizes.shape == (3,) else arrays.table("sizes", sizes, (3,), count)
    rotations = [None] * count if rotations is None else arrays.table("rotations", rotations, (4,), count)
    return [
        {
            "center": {"position": arrays.vector("centers", center, 3), "rotation": quaternion("rotations", rotation)},
            "size": arrays.vector("sizes", size, 3),
            "label": label,
        }
        for center, size, rotation, label in zip(centers, sizes, rotations, arrays.labels("labels", labels, count))
    ]


def camera(size: ArrayLike, hfov: float | None, intrinsics: ArrayLike) -> Payload:
    width, height = (int(side) for side in arrays.vector("size", size, 2))
    arrays.check_sides("size", width, height)
    if (hfov is None) == (intrinsics is None):
        raise ValueError("give either hfov or intrinsics")
    if intrinsics is None:
        degrees = arrays.number("hfov", hfov)
        if not 0.001 < degrees < 180:
            raise ValueError(f"hfov must be between 0 and 180 degrees, not {degrees}")
        if degrees < math.pi:
            warn(f"hfov is in degrees, and {degrees:.3g} looks like radians")
        fx = fy = width / (2 * math.tan(math.radians(degrees) / 2))
        cx, cy = width / 2, height / 2
    else:
        matrix = arrays.numbers("intrinsics", intrinsics)
        fx, fy, cx, cy = arrays.vector("intrinsics", matrix.ravel()[[0, 4, 2, 5]] if matrix.size == 9 else matrix, 4)
        arrays.positive("the focal lengths in intrinsics", min(fx, fy))
        # OpenCV puts the first pixel's centre at 0, and a recording at 0.5.
        cx, cy = cx + 0.5, cy + 0.5
    return {"width": width, "height": height, "fx": fx, "fy": fy, "cx": cx, "cy": cy}
