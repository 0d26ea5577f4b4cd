"""How trouble reaches the user."""

from __future__ import annotations

import sys
import warnings

from .values import text_of


class CanvasError(RuntimeError):
    """The engine refused a connection or a call, or could not be reached for one."""


class CanvasWarning(RuntimeWarning):
    """Data was refused, delayed or left out, and the job goes on."""


def warn(text: str) -> None:
    try:
        # Most come from a background thread, where no line of the user's is to blame.
        warnings.warn_explicit(text, CanvasWarning, "<agent_canvas>", 1, module="agent_canvas")
    except CanvasWarning as raised:
        # Under `-W error` this would end the thread that keeps the data safe.
        print(f"CanvasWarning: {raised}", file=sys.stderr)


def describe(error: BaseException | None) -> str | None:
    """Why a recording is cut short, if it is."""
    if error is None or isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
        return None
    return ": ".join([type(error).__name__, *text_of(error).splitlines()[:1]])
