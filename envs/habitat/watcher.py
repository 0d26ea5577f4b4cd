"""Logs an environment that somebody else steps. Nothing that goes wrong here reaches their loop."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import os
from typing import Any, Callable, Iterator

from agent_canvas import Canvas, World
from agent_canvas.errors import describe, warn
from agent_canvas.run import Run

from . import goals
from .episode_log import EpisodeLog, Progress, action_name

_numbers = itertools.count(1)


def world_name(canvas: Canvas, name: str | None) -> str | None:
    """A run names each world for its episode. On a canvas, one world for each environment keeps a long loop tidy."""
    if name or isinstance(canvas._sink(), Run):
        return name
    name, number = os.environ.get("AGENT_CANVAS_WORKER") or "Habitat", next(_numbers)
    if multiprocessing.current_process().name != "MainProcess":
        name += f" {os.getpid()}"
    return name if number == 1 else f"{name} ({number})"


def after(owner: Any, method: str, then: Callable[..., None]) -> None:
    """Has a method of this one object go on to call `then` with its result and its arguments."""
    original = getattr(owner, method)

    def both(*positional: Any, **keywords: Any) -> Any:
        result = original(*positional, **keywords)
        then(result, *positional, **keywords)
        return result

    setattr(owner, method, both)


class Watcher:
    def __init__(self, open_canvas: Callable[[], Canvas], name: str | None, with_mesh: bool) -> None:
        self._open_canvas, self._name, self._with_mesh = open_canvas, name, with_mesh
        self._log: EpisodeLog | None = None
        self._progress: Progress | None = None
        self._has_begun = False
        self._faults: set[str] = set()

    @property
    def world(self) -> World | None:
        return self._log.world if self._log else None

    @property
    def is_logging(self) -> bool:
        return self._progress is not None

    def reset(self, sim: Any, task: Any, episode: Any, observations: Any) -> None:
        self.end()
        with self._guard():
            self._progress, self._has_begun = Progress(sim, task, episode, observations), False

    def begin(self) -> None:
        """Opens the episode's world, if its first step has not."""
        with self._guard():
            if self._progress and not self._has_begun:
                if self._log is None:
                    canvas = self._open_canvas()
                    self._log = EpisodeLog(canvas, world_name(canvas, self._name), self._with_mesh)
                self._has_begun, episode = True, self._progress.episode
                # Only VLN's ids are unique across scenes, and a process may see just one scene.
                is_unique = hasattr(episode, "instruction")
                self._log.begin(self._progress, str(episode.episode_id) if is_unique else goals.qualified_id(episode))

    def step(self, action: Any, observations: Any, is_last: bool) -> None:
        self.begin()
        with self._guard():
            if self._progress and self._log:
                self._log.step(action_name(self._progress.task, action), self._progress.advance(observations))
        if is_last:
            self.end()

    def end(self) -> None:
        with self._guard():
            self._progress = None
            if self._log:
                self._log.end()

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self._progress, cause = None, str(describe(error))
            with contextlib.suppress(Exception):
                if self._log:
                    self._log.end(cause)
            with contextlib.suppress(Exception):
                if cause not in self._faults:
                    self._faults.add(cause)
                    warn(f"the rest of this Habitat episode is not logged, and the job goes on: {cause}")
