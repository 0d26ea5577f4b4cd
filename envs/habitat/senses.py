"""The agent's pose, and what its cameras see."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

import numpy as np

from agent_canvas import World, arrays
from agent_canvas.arrays import Array, ArrayLike

from .geometry import rotation_matrix
from .versions import option, triple

KINDS = {"COLOR": "rgb", "DEPTH": "depth", "SEMANTIC": "semantic"}


class Frame(NamedTuple):
    sensor: str
    kind: str
    pixels: Array
    # None unless it is a pinhole.
    hfov: float | None
    # In the agent's frame.
    position: Array
    rotation: Array


class Sensed(NamedTuple):
    position: list[float]
    rotation: list[float]
    frames: list[Frame]
    collided: bool


def metres(observed: ArrayLike, near: float, far: float, normalised: bool, raw: ArrayLike = None) -> Array:
    """Undoes habitat-lab's clipping and scaling, with the simulator's `raw` frame if that is of the same view.

    Without it, a hole cannot be told from a surface nearer than `near`, nor `far` from beyond: all become holes.
    """
    seen = arrays.plane("depth", observed).astype("f4")
    low, high = (0.0, 1.0) if normalised else (near, far)
    decoded = near + seen * (far - near) if normalised else seen
    if raw is not None:
        raw = arrays.plane("depth", raw)
        if raw.shape == seen.shape and np.allclose(raw[::8, ::8].clip(near, far), decoded[::8, ::8], atol=1e-3):
            return raw
    return np.where((seen > low + 1e-6) & (seen < high - 1e-6), decoded, 0)


def sense(sim: Any, observations: Mapping[str, Any]) -> Sensed:
    state, raw = sim.get_agent_state(), getattr(sim, "_prev_sim_obs", None) or {}
    position, rotation = triple(state.position), _xyzw(state.rotation)
    to_agent, frames = rotation_matrix(rotation).T, []
    for uuid, sensor in sim.sensor_suite.sensors.items():
        kind, config, pose = KINDS.get(sensor.sensor_type.name), sensor.config, state.sensor_states.get(uuid)
        if kind is None or pose is None or uuid not in observations:
            continue
        pixels = observations[uuid]
        if kind == "depth":
            near, far = option(config, "min_depth", 0), option(config, "max_depth", np.inf)
            pixels = metres(pixels, near, far, option(config, "normalize_depth", False), raw.get(uuid))
        is_curved = any(lens in type(sensor).__name__ for lens in ("Equirect", "Fisheye"))
        is_pinhole = not is_curved and option(config, "sensor_subtype", "PINHOLE") == "PINHOLE"
        mount = (
            to_agent @ np.subtract(triple(pose.position), position),
            to_agent @ rotation_matrix(_xyzw(pose.rotation)),
        )
        frames.append(Frame(uuid, kind, pixels, option(config, "hfov") if is_pinhole else None, *mount))
    return Sensed(position, rotation, frames, bool(raw.get("collided")))


def _xyzw(rotation: Any) -> list[float]:
    return [float(getattr(rotation, part)) for part in "xyzw"]


def _share_a_camera(one: Frame, other: Frame) -> bool:
    (height, width), (other_height, other_width) = one.pixels.shape[:2], other.pixels.shape[:2]
    same_lens = one.hfov == other.hfov and height * other_width == width * other_height
    same_place = np.allclose(one.position, other.position, atol=1e-4)
    return bool(same_lens and same_place and np.allclose(one.rotation, other.rotation, atol=1e-4))


class Rig:
    """Sensors that see the same view share a camera, so that its colours paint its depth."""

    def __init__(self, frames: list[Frame]) -> None:
        self.paths: dict[str, str] = {}
        self._cameras: dict[str, Frame] = {}
        for frame in frames:
            camera = next((path for path, first in self._cameras.items() if _share_a_camera(first, frame)), None)
            if camera is None:
                camera = f"agent/{frame.sensor}_camera" if self._cameras else "agent/camera"
                self._cameras[camera] = frame
            self.paths[frame.sensor] = f"{camera}/{frame.sensor}"

    def log(self, world: World, frames: list[Frame], classes: Mapping[int, str]) -> None:
        for frame in frames:
            path = self.paths[frame.sensor]
            camera = path[: -len(frame.sensor) - 1]
            if self._cameras[camera].sensor == frame.sensor:
                world.pose(camera, frame.position, frame.rotation)
                if frame.hfov:
                    world.camera(camera, frame.hfov, (frame.pixels.shape[1], frame.pixels.shape[0]))
            if frame.kind == "rgb":
                world.image(path, frame.pixels)
            elif frame.kind == "depth":
                # Only a pinhole's depth can be unprojected.
                world.depth(path, frame.pixels, accumulate=bool(frame.hfov), hidden=not frame.hfov)
            else:
                ids = arrays.plane("semantic", frame.pixels)
                world.mask(path, ids, {key: classes[key] for key in np.unique(ids).tolist() if key in classes})
