"""How trouble reaches the user."""

import sys
import warnings


class CanvasError(RuntimeError):
    """The engine refused a connection or a call, or could not be reached for one."""


class CanvasWarning(RuntimeWarning):
    """Data was refused, delayed or left out, and the job goes on."""


def warn(text: str) -> None:
    try:
        warnings.warn(f"Agent Canvas: {text}", CanvasWarning, stacklevel=2)
    except CanvasWarning as raised:
        # Under `-W error` this would end the thread that keeps the data safe.
        print(raised, file=sys.stderr)
