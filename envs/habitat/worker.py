"""Habitat as a worker that the canvas steers."""

from __future__ import annotations

import argparse
from typing import Any

from agent_canvas import Canvas, Worker, World, arrays
from agent_canvas.worker import is_in_graph

from . import goals, playlist
from .configuration import ACTIONS
from .episode_log import EpisodeLog, Moment
from .episodes import Episode
from .follower import Follower
from .player import Player, action_index
from .scene import shortest_path
from .watcher import world_name

BLUE = (116, 167, 255)
STRIDE_METRES = 0.25


class Habitat(Worker):
    def __init__(self, settings: argparse.Namespace) -> None:
        if bool(settings.scene) == bool(settings.episodes):
            raise ValueError("give either `scene` or `episodes`")
        self._settings, self._next = settings, 0
        self._listed = playlist.listed(settings, settings.only) if settings.episodes else None
        self._player = Player(settings, settings.step_limit)
        self._log: EpisodeLog | None = None
        # A graph's agent draws its own map and plan.
        self._is_in_graph = is_in_graph()

    def reset(self, canvas: Canvas, *args: Any, **options: Any) -> World:
        if set(options) - {"episode_id"}:
            raise ValueError(f"reset takes only `episode_id`, not {sorted(options)}")
        number = self._number(str(options["episode_id"])) if options else self._next
        episode = self._episode(number)
        if self._log is None:
            name = self._settings.name if self._is_in_graph else world_name(canvas, self._settings.name)
            self._log = EpisodeLog(canvas, name, not self._settings.no_mesh, hides_map=self._is_in_graph)
        # If the next one cannot start, the last cannot go on either.
        self._log.end()
        self._next, self.done = number + 1, True
        progress = self._player.reset(episode)
        self._follower, self.done = Follower(progress, self._player.benchmark.success_distance), False
        self._sensed = progress.first.sensed
        self.world = self._log.begin(progress, episode.key)
        self._show_plan()
        return self.world

    def _number(self, key: str) -> int:
        keys = [episode.key for episode in self._listed or []]
        if key in keys or (self._listed is None and key.isdecimal()):
            return keys.index(key) if keys else int(key)
        raise ValueError(f"there is no episode {key!r}")

    def _episode(self, number: int) -> Episode:
        if self._listed is None:
            return playlist.drawn(self._settings, self._player, number)
        if number == len(self._listed):
            raise StopIteration
        return self._listed[number]

    def act(self) -> int:
        return self._follower.act()

    def step(self, action: Any) -> None:
        index = action_index(action)
        self._show(ACTIONS[index], self._player.step(index))

    def set_state(self, state: dict[str, Any]) -> None:
        self._show("set_state", self._player.move(state))

    def sense(self) -> dict[str, Any]:
        sensed, episode, benchmark = self._sensed, self._player.progress.episode, self._player.benchmark
        frames = {frame.kind: frame for frame in sensed.frames}
        eye = frames["depth"]
        return {
            "rgb": frames["rgb"].pixels[..., :3],
            "depth": eye.pixels,
            "pose": (sensed.position, sensed.rotation),
            # In the other tasks, the goal's place is ground truth.
            "goal": goals.destinations(episode)[:1] if (self._settings.task or episode.task) == "pointnav" else None,
            "instruction": goals.instruction(episode),
            "hfov": eye.hfov,
            "camera": (eye.position, eye.rotation),
            "stride": STRIDE_METRES,
            "turn": benchmark.turn,
        }

    def truth(self, wanted: list[str]) -> dict[str, Any]:
        progress, scene, known = self._player.progress, self._log and self._log.scene, {}
        if "shortest_path" in wanted:
            ends = goals.destinations(progress.episode)
            known["shortest_path"] = shortest_path(progress.sim, self._sensed.position, ends)
        if scene:
            ids = next((frame.pixels for frame in self._sensed.frames if frame.kind == "semantic"), None)
            labels = None if ids is None else {"ids": arrays.plane("semantic", ids), "classes": scene.classes}
            fixed = {"objects": scene.boxes, "navmesh": scene.navmesh, "labels": labels}
            return {**known, **{name: value for name, value in fixed.items() if name in wanted}}
        return known

    def close(self) -> None:
        self._player.close()

    def _show(self, action: str, moment: Moment) -> None:
        self.done, self._sensed = self._player.env.episode_over, moment.sensed
        if self._log:
            self._log.step(action, moment)
            self._show_plan()
            if self.done:
                self._log.end()

    def _show_plan(self) -> None:
        if not self._is_in_graph:
            self.world.trajectory("plan", [] if self.done else self._follower.plan(), color=BLUE, size=2)
