"""A scene's storeys, seen from above. `crates/runs/src/plans.rs` makes them in the same way."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import numpy as np

from .arrays import Array
from .shapes import Payload

CELL_METRES = 0.05
# Cells grow to keep within these.
MOST_CELLS_ACROSS, MOST_SAMPLES = 1024, 2e7
SAMPLES_AT_ONCE = 1 << 18
MOST_STOREYS, HEIGHT_STEP, STOREY_GAP = 12, 0.2, 1.5
# Of the largest storey's area.
SMALLEST_STOREY = 0.05
# Metres above a mesh's floor: what is lower is floor too, and what is higher is walked under.
LOW, HIGH = 0.3, 1.2
# In cells.
SMALLEST_RING, STRAIGHTNESS = 16, 1.0
UPRIGHT = {"y": np.eye(3), "z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), "-y": np.diag([1, -1, -1])}


def of_scene(meshes: list[tuple[str, Payload]], up: str) -> list[Payload]:
    """From the mesh at the path `navmesh`, or else from the floors of all, less what stands on them."""
    walkable = [mesh for path, mesh in meshes if path == "navmesh"]
    triangles = np.concatenate([_triangles(mesh) for mesh in walkable or [mesh for _, mesh in meshes]]) @ UPRIGHT[up]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_floor = np.full(len(normals), True) if walkable else normals[:, 1] > 0.8 * np.linalg.norm(normals, axis=1)
    levels = triangles[..., 1]
    heights = _storeys(np.abs(normals[is_floor, 1]), levels[is_floor].mean(axis=1))

    def plan(height: float) -> Payload:
        grid, lowest, highest = _Grid(triangles), levels.min(axis=1) - height, levels.max(axis=1) - height
        if walkable:
            grid.paint(triangles, True, lambda y: np.abs(y - height) <= np.abs(y[:, None] - heights).min(axis=1))
        else:
            floors, things = is_floor & (highest >= -LOW) & (lowest <= LOW), (highest >= LOW) & (lowest <= HIGH)
            grid.paint(triangles[floors], True, lambda y: np.abs(y - height) <= LOW)
            grid.paint(triangles[things], False, lambda y: (y - height >= LOW) & (y - height <= HIGH))
        return {"height": round(height, 3), "outlines": list(grid.outlines())}

    return [found for found in map(plan, heights) if found["outlines"]]


def _triangles(mesh: Payload) -> Array:
    (part,) = mesh["parts"]
    vertices: Array = np.frombuffer(part["positions"], "<f4").reshape(-1, 3) + np.array(mesh["origin"])
    return vertices[np.frombuffer(part["triangles"], "<u4").reshape(-1, 3)]


def _storeys(areas: Array, heights: Array) -> list[float]:
    """The heights with the most floor."""
    _, level = np.unique(np.rint(heights / HEIGHT_STEP), return_inverse=True)
    totals, moments = np.bincount(level, areas), np.bincount(level, areas * heights)
    found: list[float] = []
    for index in np.argsort(-totals, kind="stable"):
        if len(found) == MOST_STOREYS or not totals[index] > 0 or totals[index] < SMALLEST_STOREY * totals.max():
            break
        height = float(moments[index] / totals[index])
        if all(abs(height - other) >= STOREY_GAP for other in found):
            found.append(height)
    return sorted(found)


def _sides(triangles: Array) -> tuple[Array, Array]:
    """A corner and the two sides from it, of which one is the shortest, so that a sliver takes few samples."""
    lengths = np.linalg.norm(np.roll(triangles, -1, axis=1) - triangles, axis=2)
    is_opposite = lengths[:, 1] < np.minimum(lengths[:, 0], lengths[:, 2])
    turned = np.where(is_opposite[:, None, None], np.roll(triangles, -1, axis=1), triangles)
    return turned[:, 0], turned[:, 1:] - turned[:, :1]


class _Grid:
    def __init__(self, triangles: Array) -> None:
        low, size = triangles.min(axis=(0, 1)), np.ptp(triangles, axis=(0, 1))
        spanned = np.linalg.norm(_sides(triangles)[1], axis=2).prod(axis=1).sum()
        self._cell = max(CELL_METRES, size.max() / MOST_CELLS_ACROSS, 2 * (spanned / MOST_SAMPLES) ** 0.5)
        # An empty cell all round closes every ring.
        self._corner = low[::2] - 1.5 * self._cell
        self._is_free = np.zeros((size[::2] / self._cell).astype(int) + 4, bool)

    def paint(self, triangles: Array, is_free: bool, counts: Callable[[Array], Any]) -> None:
        """Sets the cells under the parts of triangles whose height counts."""
        origins, sides = _sides(triangles)
        steps = np.maximum(np.ceil(2 * np.linalg.norm(sides, axis=2) / self._cell), 1).astype(int)
        starts = np.concatenate([[0], np.cumsum((steps + 1).prod(axis=1))])
        for first in range(0, starts[-1], SAMPLES_AT_ONCE):
            samples = np.arange(first, min(first + SAMPLES_AT_ONCE, starts[-1]))
            owners = np.searchsorted(starts, samples, side="right") - 1
            along, across = np.divmod(samples - starts[owners], steps[owners, 1] + 1)
            u = along / steps[owners, 0]
            v = np.minimum(across / steps[owners, 1], 1 - u)
            points = origins[owners] + sides[owners, 0] * u[:, None] + sides[owners, 1] * v[:, None]
            cells = ((points[counts(points[:, 1]), ::2] - self._corner) / self._cell).astype(int)
            self._is_free[tuple(np.clip(cells, 1, np.array(self._is_free.shape) - 2).T)] = is_free

    def outlines(self) -> Iterator[list[list[float]]]:
        # Each side between a free cell and another, as complex numbers, with the free one on its left.
        edges: dict[complex, list[complex]] = {}
        for start, way in (0, 1 + 0j), (1, 1j), (1 + 1j, -1 + 0j), (1j, -1j):
            beside = np.roll(self._is_free, (-int(way.imag), int(way.real)), (0, 1))
            for x, z in np.argwhere(self._is_free & ~beside).tolist():
                edges.setdefault(complex(x, z) + start, []).append(way)
        for first in sorted(edges, key=lambda at: (at.real, at.imag)):
            while edges[first]:
                ring, way = [first], 0j
                while len(ring) == 1 or ring[-1] != first:
                    # Where two cells touch at a corner, turning left keeps their rings apart.
                    ways = edges[ring[-1]]
                    way = ways.pop(ways.index(way * 1j) if way * 1j in ways else 0)
                    ring.append(ring[-1] + way)
                points = np.array(ring)
                if abs((points[:-1].conj() * points[1:]).imag.sum()) >= 2 * SMALLEST_RING:
                    corners = _straightened(points)
                    if len(corners) >= 3:
                        yield np.round(self._corner + np.c_[corners.real, corners.imag] * self._cell, 3).tolist()


def _straightened(ring: Array) -> Array:
    """Douglas and Peucker's simplification. The last point, which repeats the first, is left off."""
    kept, spans = [], [(0, len(ring) - 1)]
    while spans:
        first, last = spans.pop()
        offsets, chord = ring[first:last] - ring[first], ring[last] - ring[first]
        gaps = np.abs(offsets - chord * np.clip((offsets * np.conj(chord)).real / max(abs(chord) ** 2, 1), 0, 1))
        if gaps.max() > STRAIGHTNESS:
            spans += [(first + int(gaps.argmax()), last), (first, first + int(gaps.argmax()))]
        else:
            kept.append(first)
    return ring[kept]
