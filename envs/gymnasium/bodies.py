"""A MuJoCo simulation in a world: geometry once, and poses at each step."""

from __future__ import annotations

import itertools
from typing import Any

import mujoco
import numpy as np

from agent_canvas import World

from . import geoms
from .values import segment

CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
# The viewer dims a translucent mesh and does not see through it, so one fainter than this starts hidden.
FAINT = 0.25
Joint, Object = mujoco.mjtJoint, mujoco.mjtObj


class Bodies:
    def __init__(self, model: Any, data: Any, groups: tuple[int, ...]) -> None:
        self.model, self.data, self._groups = model, data, groups
        # After a step, MuJoCo's poses are a substep behind its joints. Updating them in place could change the run.
        self._posed = mujoco.MjData(model)
        self._geoms = self._visible(model.geom_group, model.geom_rgba, model.geom_matid, groups)
        self._sites = self._visible(model.site_group, model.site_rgba, model.site_matid, (0, 1, 2))
        self._root = int(model.jnt_bodyid[0]) if model.njnt else 0
        kinds = set(model.jnt_type[model.jnt_bodyid == self._root].tolist())
        self._travels = bool(kinds & {int(Joint.mjJNT_FREE), int(Joint.mjJNT_SLIDE)})
        self._taken: set[str] = set()
        ids = sorted({self._root, *model.geom_bodyid[self._geoms].tolist()})
        self._paths = {body: self._path("bodies", Object.mjOBJ_BODY, body) for body in ids}
        self._site_paths = {site: self._path("sites", Object.mjOBJ_SITE, site) for site in self._sites}
        self._logged: dict[str, bytes] = {}
        self.agent = self._paths[self._root]
        self.bounds = self._stage()

    def _visible(self, group: Any, rgba: Any, material: Any, groups: tuple[int, ...], alpha: float = 0) -> list[int]:
        ids: list[int] = np.flatnonzero(np.isin(group, groups)).tolist()
        return [one for one in ids if geoms.rgba_of(self.model, rgba[one], material[one])[3] > alpha]

    def _path(self, parent: str, kind: Any, number: int) -> str:
        path = f"{parent}/{segment(mujoco.mj_id2name(self.model, kind, number) or number)}"
        while path in self._taken:
            path += "'"
        self._taken.add(path)
        return path

    def _update(self) -> None:
        for field in "qpos", "mocap_pos", "mocap_quat":
            getattr(self._posed, field)[:] = getattr(self.data, field)
        mujoco.mj_kinematics(self.model, self._posed)

    def _box(self, ids: list[int]) -> Any:
        """The least and greatest corner of these geoms."""
        if not ids:
            return np.array([[-0.5, -0.5, 0], [0.5, 0.5, 1]])
        local = self.model.geom_aabb[ids, None, :3] + CORNERS * self.model.geom_aabb[ids, None, 3:]
        turns = self._posed.geom_xmat[ids].reshape(-1, 3, 3)
        corners = np.einsum("gij,gcj->gci", turns, local) + self._posed.geom_xpos[ids, None]
        return np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])

    def _stage(self) -> Any:
        """Bounds from the model's rest pose where that will do, so that episodes have the same floor, and share it."""
        model, outwards = self.model, np.array([[-1, -1, 0], [1, 1, 0]])
        planes = [geom for geom in self._geoms if model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_PLANE)]
        shown = self._visible(model.geom_group, model.geom_rgba, model.geom_matid, self._groups, FAINT)
        solids = [geom for geom in shown if geom not in planes]
        mujoco.mj_kinematics(model, self._posed)
        whole = self._box(solids)
        corners = [*(whole + outwards * 0.1 * np.ptp(whole, axis=0).max())]
        if self._travels:
            tree = model.body_rootid[model.geom_bodyid] == model.body_rootid[self._root]
            robot = self._box([geom for geom in solids if tree[geom]])
            corners += [*(robot + outwards * np.ptp(robot, axis=0).max())]
        self._update()
        corners += [*self._box(solids)]
        bounds = np.array([np.min(corners, axis=0), np.max(corners, axis=0)])
        floors = [self._posed.geom_xpos[geom, 2] for geom in planes if self._posed.geom_xmat[geom, 8] > 0.99]
        bounds[0, 2] = min(floors, default=bounds[0, 2])
        bounds[1, 2] = max(bounds[:, 2])
        return bounds

    def log_geometry(self, world: World) -> None:
        model = self.model
        stage = np.where(CORNERS < 0, *self.bounds)
        for geom in self._geoms:
            path = self._path(self._paths[model.geom_bodyid[geom]], Object.mjOBJ_GEOM, geom)
            _log_part(world, path, geoms.geom_part(model, self._posed, geom, stage))
        for site, path in self._site_paths.items():
            surface = geoms.primitive(int(model.site_type[site]), model.site_size[site])._replace(uvs=None)
            rgba = geoms.rgba_of(model, model.site_rgba[site], model.site_matid[site])
            _log_part(world, path, geoms.Part(surface, rgba))

    def undrawn(self) -> list[str]:
        counts = {"flexes": getattr(self.model, "nflex", 0), "skins": self.model.nskin}
        return [name for name, count in counts.items() if count]

    def log_poses(self, world: World) -> None:
        self._update()
        model, posed = self.model, self._posed
        for body, path in self._paths.items():
            self._log_pose(world, path, body, posed.xpos[body], posed.xquat[body])
        for site, path in self._site_paths.items():
            rotation = np.empty(4)
            mujoco.mju_mat2Quat(rotation, posed.site_xmat[site])
            self._log_pose(world, path, model.site_bodyid[site], posed.site_xpos[site], rotation)
        if self._travels:
            world.trajectory("trail", posed.xpos[self._root][None], accumulate=True, size=3)

    def _log_pose(self, world: World, path: str, body: int, position: Any, wxyz: Any) -> None:
        # What has joints is logged even at rest, or the viewer would blend across the gap.
        pose = position.tobytes() + wxyz.tobytes()
        if self.model.body_weldid[body] or self._logged.get(path) != pose:
            self._logged[path] = pose
            world.pose(path, position, wxyz[[1, 2, 3, 0]], hidden=True)


def _log_part(world: World, path: str, part: geoms.Part) -> None:
    surface, (*rgb, alpha) = part.surface, np.clip(part.rgba, 0, 1)
    world.mesh(
        path,
        surface.vertices,
        surface.triangles,
        normals=surface.normals,
        uvs=surface.uvs,
        texture=part.texture,
        # MuJoCo's colours go to the screen as they are, so they are sRGB.
        tint=[value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in rgb],
        opacity=float(alpha),
        hidden=bool(alpha < FAINT),
    )


def set_state(model: Any, data: Any, state: dict[str, Any]) -> None:
    """Takes `qpos` and `qvel`, or the `position` and `rotation` of a free first body. It changes all or nothing."""
    qpos, qvel = data.qpos.copy(), data.qvel.copy()
    fields = {"qpos": qpos, "qvel": qvel}
    if model.njnt and model.jnt_type[0] == int(Joint.mjJNT_FREE):
        fields.update(position=qpos[:3], rotation=qpos[3:7])
    for name, plain in state.items():
        if name not in fields:
            raise ValueError(f"the state has no {name!r}; it takes {', '.join(fields)}")
        values = np.array(plain, float)
        if values.shape != fields[name].shape or not np.isfinite(values).all():
            raise ValueError(f"{name} must be {len(fields[name])} finite numbers")
        if name == "rotation" and not values.any():
            raise ValueError("rotation must not be zero; no rotation is (0, 0, 0, 1)")
        fields[name][:] = np.roll(values, 1) / np.linalg.norm(values) if name == "rotation" else values
    data.qpos[:], data.qvel[:] = qpos, qvel
    mujoco.mj_forward(model, data)
