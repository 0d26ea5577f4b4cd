"""Where worlds go: to an engine, or to a folder."""

from __future__ import annotations

import abc
import time
from pathlib import Path
from typing import Any, NamedTuple

from .errors import CanvasError
from .shapes import Payload

# Rows of these kinds are large, and are read only when the playhead needs them.
BULKY = frozenset(["mesh", "points", "image", "depth", "occupancy", "valuemap", "classmap", "mask"])


class Thinning(NamedTuple):
    """What the user chose to give up."""

    jpeg: bool
    every: int
    poses_only: bool


class Sink(abc.ABC):
    """Takes entries in the form that docs/wire.md gives. Calls that write come one at a time."""

    # Seconds for which small rows may wait for company.
    interval = 0.05
    largest_row = 1 << 30

    @abc.abstractmethod
    def open(self, info: Payload, episode_id: str) -> int:
        """Starts a world, and returns its number."""

    @abc.abstractmethod
    def log(self, world: int, entries: list[Payload]) -> None: ...

    @abc.abstractmethod
    def spans(self, spans: list[Payload]) -> None:
        """Those that belong to no world."""

    @abc.abstractmethod
    def finish(self, world: int, error: str | None) -> None: ...

    @abc.abstractmethod
    def recording_path(self, world: int) -> Path | None: ...

    @abc.abstractmethod
    def flush(self, timeout: float | None) -> bool: ...

    @abc.abstractmethod
    def secure(self) -> None:
        """Leaves everything so that the process may die, and so that it may go on."""

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def disown(self) -> None:
        """In a forked child: lets go of what is the parent's."""

    def wait_for_room(self) -> None:  # noqa: B027
        """The back-pressure."""

    def settle(self) -> None:  # noqa: B027
        """Writes what was held back, before a flush."""

    def tick(self) -> None:  # noqa: B027
        """Called at each interval."""

    def call(self, tool: str, arguments: Payload) -> tuple[Any, list[bytes]]:
        raise CanvasError(f"{tool} needs an engine: use connect(), not record()")

    def next_command(self, timeout: float) -> Payload | None:
        time.sleep(timeout)
        return None

    def answer(self, command: Payload, error: str | None) -> None:  # noqa: B027
        """Says how a command went."""
