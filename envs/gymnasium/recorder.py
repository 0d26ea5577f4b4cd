"""An environment's episodes, recorded so that no fault of ours reaches the user's loop."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import os
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import agent_canvas as ac
from agent_canvas.errors import warn
from agent_canvas.world import describe

from .episode import Detail, Episode, Step
from .source import Source

# Two open worlds with one name would finish each other.
_names: weakref.WeakValueDictionary[str, Recorder] = weakref.WeakValueDictionary()


class Destination:
    """A canvas, or the means to get one. That waits for the first episode, which may be in another process."""

    def __init__(self, given: ac.Canvas | str | os.PathLike[str] | None) -> None:
        self._given = given
        self._own: ac.Canvas | None = None
        self.is_off = False

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy of an environment, such as a planner's, records nothing.
        return Destination, (None,), {"is_off": True}

    def canvas(self) -> ac.Canvas:
        if isinstance(self._given, ac.Canvas):
            return self._given
        if self._own is None:
            self.is_off = True  # It stays so if this fails, or each episode would wait for the same failure.
            self._own = ac.connect() if self._given is None else ac.record(self._given)
            self.is_off = False
        return self._own

    def close(self) -> None:
        own, self._own = self._own, None
        try:
            if own:
                own.close()
        except Exception as error:  # noqa: BLE001
            warn(f"the canvas did not close: {describe(error)}")


class Recorder:
    def __init__(
        self, to: Destination, source: Source, name: str, episodes: Callable[[int], bool] | int, detail: Detail
    ) -> None:
        self.to, self.source, self.name, self.episodes, self.detail = to, source, name, episodes, detail
        self.episode: Episode | None = None
        self._count, self._has_name, self._has_warned = 0, False, False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "episode": None, "episodes": 1}

    def begin(self, observation: Any, info: Any, seed: object = None) -> None:
        self.end()
        number, self._count = self._count, self._count + 1
        is_wanted = self.episodes(number) if callable(self.episodes) else number % self.episodes == 0
        if is_wanted and not self.to.is_off:
            with self.guard():
                self._claim_name()
                self.episode = Episode(self.to.canvas(), self.source, self.name, number, self.detail)
                self.episode.begin(observation, info, seed)

    def step(self, action: Any, step: tuple[Any, ...], is_current: bool = True) -> None:
        if self.episode:
            with self.guard():
                self.episode.step(action, Step(*step), is_current)

    def end(self, error: BaseException | None = None) -> None:
        if self.episode:
            with self.guard():
                self.episode.close(describe(error))
            self.episode = None

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """A fault ends this episode's recording. The next episode is tried afresh."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            episode, self.episode = self.episode, None
            if episode:
                with contextlib.suppress(Exception):
                    episode.world.close(describe(error))
            if not self._has_warned:
                self._has_warned = True
                warn(f"{self.name} goes on, but episode {self._count - 1} is not recorded in full: {describe(error)}")

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The environment's own error goes into the recording, and on to the user."""
        try:
            yield
        except Exception as error:
            if self.episode:
                with self.guard():
                    self.episode.remark(str(describe(error)), "error")
            raise

    def _claim_name(self) -> None:
        if not self._has_name:
            is_child = multiprocessing.current_process().name != "MainProcess"
            stem = f"{self.name} (process {os.getpid()})" if is_child else self.name
            names = itertools.chain([stem], (f"{stem} ({count})" for count in itertools.count(2)))
            self.name, self._has_name = next(name for name in names if name not in _names), True
            _names[self.name] = self

    def close(self) -> None:
        self.end()
        if self._has_name:
            self._has_name = False
            _names.pop(self.name, None)
