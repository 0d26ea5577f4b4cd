"""A world's clock, and its rows on their way to a sink."""

from __future__ import annotations

import operator
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping

import numpy as np

from . import arrays, style
from .errors import warn
from .shapes import Payload
from .sink import BULKY, Sink

if TYPE_CHECKING:
    from .canvas import Canvas

FRAMES = frozenset(["image", "depth", "mask", "detections"])
# A scalar takes three items of its column.
LONGEST_COLUMN = 3 * 8192
MOST_ENTRIES = 512
LARGE_ROW = 1 << 16
POSE_BYTES = 7 * 9


def weight(value: Any) -> int:
    """About the bytes that it packs to."""
    if isinstance(value, (bytes, str)):
        return len(value)
    if isinstance(value, dict):
        return sum(map(weight, value.values()))
    return sum(map(weight, value)) if isinstance(value, list) else 9


class Journal:
    def __init__(self, canvas: Canvas, info: Payload, episode_id: str, step_nanos: int) -> None:
        self.name: str = info["name"]
        self.closed = False
        self._canvas, self._info, self._episode_id, self._step_nanos = canvas, info, episode_id, step_nanos
        self._conventions: dict[str, str] = {}
        self._began = time.monotonic_ns()
        self._time: tuple[int, int] | None = None
        self._warned: set[str] = set()
        self._declared: dict[tuple[str, str], Payload] = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._opened: tuple[Sink, int] | None = None
        self._entries: list[Payload] = [{"declare": spec} for spec in self._declared.values()]
        self._columns: dict[str, list[float]] = {}
        self._frames: dict[tuple[str, str], int] = {}
        self._cameras: dict[str, Payload] = {}

    def set_time(self, step: int | None = None, seconds: float | None = None) -> None:
        """Sets the time of the rows that follow.

        Steps alone get an even clock, and seconds alone count their own steps. With neither, the time is now: the
        seconds since the world was opened. Until the first call, each row takes the moment at which it is logged.
        """
        if step is None:
            count = self._time[0] + 1 if self._time else 0
        else:
            try:
                count = operator.index(step)
            except TypeError:
                raise ValueError(f"step must be an integer, not {step!r}") from None
            if not 0 <= count < 2**32:
                raise ValueError(f"step must be from 0 to 2³² − 1, not {count}")
        if seconds is not None:
            seconds = seconds if type(seconds) is float else arrays.number("seconds", seconds)
            if not 0 <= seconds < 9.2e9:
                raise ValueError(f"seconds must be from 0 to 9.2e9, not {seconds}")
            self._time = count, round(seconds * 1e9)
        else:
            self._time = count, self._now()[1] if step is None else min(count * self._step_nanos, 2**63 - 1)

    @property
    def recording_path(self) -> Path | None:
        """The recording, on the engine's machine. None while the engine is away and has not yet named it."""
        return self._opened[0].recording_path(self._opened[1]) if self._opened else None

    def close(self, error: str | None = None, *, metrics: Mapping[str, float] | None = None) -> None:
        """Finishes the recording; with `error`, as cut short.

        A run's summary holds the last value of each scalar under `metrics/`. `metrics` logs more of those.
        """
        if self.closed:
            return
        for name, value in (metrics or {}).items():
            self._scalar(f"metrics/{name}", value, {})
        with self._canvas._lock:
            if not self.closed:
                self._canvas._tracer.cut_off(self, error)
                self._drain()
                self.closed = True
                self._columns = {}
                self._canvas._worlds.pop(self.name, None)
                if self._opened:
                    self._opened[0].finish(self._opened[1], None if error is None else arrays.printable(error))

    def _now(self) -> tuple[int, int]:
        return 0, time.monotonic_ns() - self._began

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            warn(f"world {self.name!r}: {text}")

    def _skips(self, path: str, kind: str, options: Mapping[str, Any]) -> bool:
        """Asked before a row is converted, so that one that is left out costs nothing."""
        thinning, key = self._canvas._thinning, (path, kind)
        if options.get("static") or self._declared.get(key, {}).get("mode") == "static":
            return False
        if thinning.poses_only:
            return True
        self._frames[key] = seen = self._frames.get(key, -1) + 1
        return kind in FRAMES and seen % thinning.every != 0

    def _declare(self, path: str, kind: str, mode: str, options: Mapping[str, Any]) -> str | None:
        """Returns the layer's mode, or None if the world takes no more rows. The lock is held."""
        if self.closed:
            self._warn_once("it is closed, so what is logged to it is left out")
            return None
        self._open()
        known = self._declared.get((path, kind))
        if known is None:
            known = self._declared[path, kind] = style.declaration(path, kind, mode, options)
            self._entries.append({"declare": known})
        elif options:
            asked = style.declaration(path, kind, known["mode"], options)
            if asked["mode"] != known["mode"] or {**known["style"], **asked["style"]} != known["style"]:
                self._warn_once(f"layer {path!r} keeps the mode and style of its first row")
        return str(known["mode"])

    def _row(
        self,
        path: str,
        kind: str,
        payload: Any,
        options: Mapping[str, Any],
        mode: str = "latest",
        moment: tuple[int, int] | None = None,
    ) -> None:
        size = POSE_BYTES if kind == "pose" else weight(payload)
        with self._canvas._lock:
            most = self._open()[0].largest_row if not self.closed else size
            if size > most:
                raise ValueError(f"this {kind} row has {size >> 20} MB, and the limit is {most >> 20}: log it in parts")
            actual = self._declare(path, kind, mode, options)
            if actual is None:
                return
            step, nanos = (0, 0) if actual == "static" else moment or self._time or self._now()
            self._entries.append({"path": path, "step": step, "nanos": nanos, "data": {kind: payload}})
            if size > LARGE_ROW or len(self._entries) >= (MOST_ENTRIES // 8 if kind in BULKY else MOST_ENTRIES):
                self._drain()

    def _scalar(self, path: str, value: Any, options: Mapping[str, Any]) -> None:
        value = arrays.number("value", value)
        with self._canvas._lock:
            if self._declare(path, "scalar", "latest", options):
                column = self._columns.setdefault(path, [])
                column.extend((*(self._time or self._now()), value))
                if len(column) >= LONGEST_COLUMN:
                    self._drain()

    def _open(self) -> tuple[Sink, int]:
        if self._opened is None:
            sink = self._canvas._sink()
            self._opened = sink, sink.open(self._info, self._episode_id)
        return self._opened

    def _drain(self) -> None:
        with self._canvas._lock:
            if self._opened is None:
                return
            for path, column in self._columns.items():
                # Other threads add to a column without the lock, but only at its end.
                items = column[:]
                if items:
                    fields = enumerate((("steps", "<u4"), ("times", "<u8"), ("values", "<f8")))
                    packed = {name: np.array(items[at::3], dtype).tobytes() for at, (name, dtype) in fields}
                    self._entries.append({"path": path, **packed})
                    del column[: len(items)]
            if self._entries:
                # The wait for room comes first, so that Ctrl+C during it loses nothing.
                self._opened[0].wait_for_room()
                entries, self._entries = self._entries, []
                self._opened[0].log(self._opened[1], entries)
