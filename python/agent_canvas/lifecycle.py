"""Keeps canvases safe through exit, SIGTERM and fork."""

from __future__ import annotations

import atexit
import multiprocessing.util
import os
import signal
import sys
import threading
import time
from types import FrameType
from typing import TYPE_CHECKING, Any

from .errors import describe

if TYPE_CHECKING:
    from .canvas import Canvas

TERMINATED = "ended by SIGTERM"
# For this long after SIGTERM, a SIGKILL is to be expected.
HURRY_SECONDS = 5.0

canvases: list[Canvas] = []


class _Process:
    """What is true of this process alone, and starts afresh in a forked child."""

    def __init__(self) -> None:
        self.main_thread = threading.main_thread().ident
        self.locks_held = 0
        self.put_off: Any = None
        self.hurries_until = 0.0
        self.closes_at_exit = False


_process = _Process()


def is_put_off() -> bool:
    """Whether SIGTERM waits for a lock to be released."""
    return _process.put_off is not None


def is_hurried() -> bool:
    """Whether data must go to disk before any thread waits for an engine."""
    return is_put_off() or time.monotonic() < _process.hurries_until


class Lock:
    """A reentrant lock that puts off our SIGTERM handler, which would otherwise run in the middle of a write."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()
        if threading.get_ident() == _process.main_thread:
            _process.locks_held += 1

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        if threading.get_ident() == _process.main_thread:
            _process.locks_held -= 1
            if _process.put_off and not _process.locks_held:
                handler, _process.put_off = _process.put_off, None
                handler(signal.SIGTERM, None)


class _Handler:
    def __init__(self, previous: Any) -> None:
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        _process.hurries_until = time.monotonic() + HURRY_SECONDS
        if _process.locks_held:
            _process.put_off = self
        elif self.previous == signal.SIG_DFL and signal.getsignal(number) is self:
            try:
                # Closing one canvas can wait for its engine.
                _secure_all()
                _close_all(TERMINATED)
            finally:
                signal.signal(number, signal.SIG_DFL)
                os.kill(os.getpid(), number)
        else:
            # The user's handler may end the process at once, or let it go on logging.
            _secure_all()
            if callable(self.previous):
                self.previous(number, frame)


def watch(canvas: Canvas) -> None:
    if canvas not in canvases:
        canvases.append(canvas)
    if not _process.closes_at_exit:
        _process.closes_at_exit = True
        # A child of multiprocessing runs these, and not atexit's.
        multiprocessing.util.Finalize(None, _at_exit, exitpriority=0)
    previous = signal.getsignal(signal.SIGTERM)
    is_ours_to_take = previous not in (None, signal.SIG_IGN) and not isinstance(previous, _Handler)
    if is_ours_to_take and threading.get_ident() == _process.main_thread:
        signal.signal(signal.SIGTERM, _Handler(previous))


def call_users_handler(handler: Any) -> None:
    handler = handler.previous if isinstance(handler, _Handler) else handler
    if callable(handler):
        handler(signal.SIGTERM, None)


def _at_exit() -> None:
    # At a prompt, the last exception is not what ended the process.
    _close_all(None if hasattr(sys, "ps1") else describe(getattr(sys, "last_value", None)))


def _secure_all() -> None:
    for canvas in canvases.copy():
        canvas._secure()


def _close_all(error: str | None) -> None:
    for canvas in canvases.copy():
        canvas.close(error)


def _after_fork() -> None:
    global _process
    _process = _Process()
    _process.main_thread = threading.get_ident()
    for canvas in canvases:
        canvas._after_fork()


atexit.register(_at_exit)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
