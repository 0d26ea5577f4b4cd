"""What stays the same through a scene's episodes: its mesh, navmesh, maps and objects."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from agent_canvas import World
from agent_canvas.arrays import Array
from agent_canvas.errors import warn

from . import glb
from .geometry import upright
from .versions import load, option, triple

CELL_METRES = 0.05
# The map is cut again when the agent has climbed this far from it.
STOREY_METRES = 0.5
UNKNOWN, FREE, OCCUPIED = range(3)


def outlined(navigable: Array) -> Array:
    """Free where the agent can stand, occupied along the edge of that, and unknown beyond. It is a cell larger all round."""
    free = np.pad(np.asarray(navigable, bool), 1, "constant")
    near = np.any([np.roll(free, (down, right), (0, 1)) for down in (-1, 0, 1) for right in (-1, 0, 1)], axis=0)
    return np.where(free, FREE, np.where(near, OCCUPIED, UNKNOWN)).astype("u1")


def shortest_path(sim: Any, start: Any, ends: Any) -> list[list[float]]:
    """The corners of the way to the nearest end; none if there is no way."""
    if not len(ends) or not sim.pathfinder.is_loaded:
        return []
    path = load("habitat_sim").MultiGoalShortestPath()
    path.requested_start, path.requested_ends = np.array(start, "f4"), np.array(ends, "f4")
    return [triple(point) for point in path.points] if sim.pathfinder.find_path(path) else []


def scene_id(sim: Any) -> str:
    return str(option(sim.habitat_config, "scene"))


class Scene:
    def __init__(self, sim: Any, with_mesh: bool) -> None:
        self.id = scene_id(sim)
        self.mesh = _stage(sim) if with_mesh else None
        self.navmesh = np.zeros((0, 3))
        if sim.pathfinder.is_loaded and hasattr(sim.pathfinder, "build_navmesh_vertices"):
            self.navmesh = np.array([triple(corner) for corner in sim.pathfinder.build_navmesh_vertices()])
        self.classes: dict[int, str] = {}
        self.boxes: list[tuple[list[float], list[float], str]] = []
        for index, thing in enumerate(getattr(sim.semantic_scene, "objects", [])):
            if thing is not None and thing.category is not None:
                # Where objects have no id of their own, pixels hold their place in the list.
                name = self.classes[getattr(thing, "semantic_id", index)] = thing.category.name()
                size = triple(thing.aabb.sizes if hasattr(thing.aabb, "sizes") else thing.aabb.size)
                if all(0 < side < np.inf for side in size):
                    self.boxes.append((triple(thing.aabb.center), size, name))
        self.bounds = [triple(corner) for corner in sim.pathfinder.get_bounds()] if sim.pathfinder.is_loaded else None
        if self.mesh:
            self.bounds = [triple(self.mesh.vertices.min(axis=0)), triple(self.mesh.vertices.max(axis=0))]
        self._maps: dict[float, Array] = {}

    def log(self, world: World) -> None:
        if self.mesh:
            # The true scene is dimmed, so that what the agent has seen of it stands out.
            world.mesh("scene", self.mesh.vertices, self.mesh.triangles, colors=self.mesh.colors, opacity=0.45)
        if len(self.navmesh):
            world.mesh("navmesh", self.navmesh, tint=(0.17, 0.39, 1), unlit=True, opacity=0.5, hidden=bool(self.mesh))
        if self.boxes:
            centers, sizes, labels = zip(*self.boxes)
            world.boxes("scene/objects", centers, sizes, labels=labels, static=True, hidden=True)

    def log_map(
        self, world: World, sim: Any, height: float, shown: float | None, is_hidden: bool = False
    ) -> float | None:
        """Logs the top-down map at about `height`, unless the one that is `shown` will do. Returns its height."""
        if not sim.pathfinder.is_loaded or (shown is not None and abs(height - shown) < STOREY_METRES):
            return shown
        level = next((level for level in self._maps if abs(level - height) < STOREY_METRES / 2), height)
        if level not in self._maps:
            self._maps[level] = outlined(sim.pathfinder.get_topdown_view(CELL_METRES, level))
        # Habitat samples its first cell at the navmesh's corner, which is so that cell's centre.
        x, _, z = np.array(triple(sim.pathfinder.get_bounds()[0])) - 1.5 * CELL_METRES
        path = "navmesh/map" if is_hidden else "map"
        world.occupancy(
            path, self._maps[level], CELL_METRES, origin=(x, level, z), convention="cells", hidden=is_hidden
        )
        return level


def _stage(sim: Any) -> glb.Mesh | None:
    """Habitat says which file it chose, and how it turned it."""
    stage = sim.get_stage_initialization_template() if hasattr(sim, "get_stage_initialization_template") else None
    file = getattr(stage, "render_asset_fullpath", None) or getattr(stage, "render_asset_handle", None) or scene_id(sim)
    try:
        mesh = glb.read(Path(file))
    except (OSError, ValueError) as error:
        warn(f"the scene's mesh is left out: {error}")
        return None
    if mesh.lacks_textures:
        warn(f"{file}: its textures are not PNG or JPEG, so its mesh is grey; frames and the fused cloud have colour")
    turn = upright(triple(getattr(stage, "orient_up", (0, 0, 1))), triple(getattr(stage, "orient_front", (0, 1, 0))))
    return mesh._replace(vertices=(mesh.vertices @ turn.T).astype("f4"))
