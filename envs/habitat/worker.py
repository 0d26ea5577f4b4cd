"""Habitat as a worker that the canvas steers."""

from __future__ import annotations

import argparse
from typing import Any

from agent_canvas import Canvas, Worker, World

from . import playlist
from .configuration import ACTIONS
from .episode_log import EpisodeLog, Moment
from .episodes import Episode
from .follower import Follower
from .player import Player, action_index
from .watcher import world_name

BLUE = (116, 167, 255)


class Habitat(Worker):
    def __init__(self, settings: argparse.Namespace) -> None:
        if bool(settings.scene) == bool(settings.episodes):
            raise ValueError("give either `scene` or `episodes`")
        self._settings, self._next = settings, 0
        self._listed = playlist.listed(settings, settings.only) if settings.episodes else None
        self._player = Player(settings, settings.step_limit)
        self._log: EpisodeLog | None = None

    def reset(self, canvas: Canvas, *args: Any, **options: Any) -> World:
        if set(options) - {"episode_id"}:
            raise ValueError(f"reset takes only `episode_id`, not {sorted(options)}")
        number = self._number(str(options["episode_id"])) if options else self._next
        episode = self._episode(number)
        if self._log is None:
            self._log = EpisodeLog(canvas, world_name(canvas, self._settings.name), not self._settings.no_mesh)
        # If the next one cannot start, the last cannot go on either.
        self._log.end()
        self._next, self.done = number + 1, True
        progress = self._player.reset(episode)
        self._follower, self.done = Follower(progress, self._player.benchmark.success_distance), False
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

    def close(self) -> None:
        self._player.close()

    def _show(self, action: str, moment: Moment) -> None:
        self.done = self._player.env.episode_over
        if self._log:
            self._log.step(action, moment)
            self._show_plan()
            if self.done:
                self._log.end()

    def _show_plan(self) -> None:
        self.world.trajectory("plan", [] if self.done else self._follower.plan(), color=BLUE, size=2)
