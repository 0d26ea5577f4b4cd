"""A `habitat.Env` of our own, which plays the episodes that it is handed."""

from __future__ import annotations

import argparse
import numbers
import os
from typing import Any

import numpy as np

from agent_canvas import arrays

from .configuration import ACTIONS, Setup, configure
from .episode_log import Moment, Progress
from .episodes import Episode
from .settings import BENCHMARKS
from .versions import load, triple

# A state may be this far across from the navmesh, and is moved onto it.
SNAP_METRES = 0.5


def action_index(action: Any) -> int:
    if isinstance(action, str) and action.lower() in ACTIONS:
        return ACTIONS.index(action.lower())
    if isinstance(action, numbers.Integral) and not isinstance(action, bool) and int(action) in range(len(ACTIONS)):
        return int(action)
    raise ValueError(f"{action!r} is no action; use 0 to {len(ACTIONS) - 1}, or {', '.join(ACTIONS)}")


class Player:
    def __init__(self, settings: argparse.Namespace, step_limit: int, with_cameras: bool = True) -> None:
        self._settings, self._step_limit = settings, step_limit
        cameras = ("rgb", "depth", "semantic") if settings.semantics else ("rgb", "depth")
        self._sensors = cameras if with_cameras else ()
        self._built_for: tuple[Setup, str] | None = None
        self.env: Any = None
        for name in "MAGNUM_LOG", "HABITAT_SIM_LOG":
            os.environ.setdefault(name, "quiet")

    def prepare(self, episode: Episode) -> Any:
        """Has an environment that suits the episode, and returns the episode in Habitat's own class."""
        settings, habitat = self._settings, load("habitat")
        benchmark = BENCHMARKS[settings.task or episode.task]
        self.benchmark = benchmark._replace(size=settings.size or benchmark.size)
        distance_to = None if not episode.goals else "VIEW_POINTS" if episode.task == "objectnav" else "POINT"
        setup = Setup(self.benchmark, self._sensors, distance_to, self._step_limit, settings.gpu, settings.seed)
        required = ("episode_id", "scene_id", "start_position", "start_rotation", "goals")
        own = load("habitat.tasks.nav.nav").NavigationEpisode(**{name: getattr(episode, name) for name in required})
        vars(own).update(vars(episode))
        # An Env reads its dataset config once, from its first episode.
        if self._built_for != (setup, episode.scene_dataset_config):
            self.close()
            dataset = habitat.Dataset()
            dataset.episodes = [own]
            self.env, self._built_for = habitat.Env(configure(setup), dataset), (setup, episode.scene_dataset_config)
        return own

    def reset(self, episode: Episode) -> Progress:
        own = self.prepare(episode)
        self.env.episode_iterator = iter([own])
        try:
            observations = self.env.reset()
        except ZeroDivisionError:
            raise ValueError(f"episode {episode.key!r} starts on its goal, and Habitat cannot score that") from None
        if not self.env.sim.pathfinder.is_loaded:
            raise ValueError(f"{episode.scene_id}: Habitat has no navmesh for it")
        self.progress = Progress(self.env.sim, self.env.task, own, observations, episode.truth)
        return self.progress

    def step(self, action: int) -> Moment:
        return self.progress.advance(self.env.step(action))

    def move(self, state: dict[str, Any]) -> Moment:
        """Habitat's measures count it as they do its own teleport: as a walk in a straight line."""
        if not state or set(state) - {"position", "rotation"}:
            raise ValueError(f"a state has a position, a rotation or both, not {sorted(state)}")
        sim, task = self.env.sim, self.env.task
        now = sim.get_agent_state()
        wanted = arrays.vector("position", state.get("position", triple(now.position)), 3)
        rotation = arrays.vector("rotation", state.get("rotation", [getattr(now.rotation, part) for part in "xyzw"]), 4)
        if not np.linalg.norm(rotation) > 0:
            raise ValueError("rotation is zero")
        position = triple(sim.pathfinder.snap_point(np.array(wanted, "f4")))
        if not np.linalg.norm(np.subtract(position, wanted)[::2]) <= SNAP_METRES:
            raise ValueError(f"the agent cannot stand within {SNAP_METRES} m of {wanted}")
        sim.set_agent_state(position, np.divide(rotation, np.linalg.norm(rotation)).tolist(), reset_sensors=False)
        observations, episode = sim.get_observations_at(), self.progress.episode
        task.measurements.update_measures(episode=episode, action={}, task=task, observations=observations)
        return self.progress.advance(observations)

    def close(self) -> None:
        if self.env is not None:
            self.env.close()
            self.env = self._built_for = None
