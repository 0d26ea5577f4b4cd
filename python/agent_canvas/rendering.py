"""Pictures of files, with no engine."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence

from . import arrays, home
from .arrays import ArrayLike
from .errors import CanvasError, warn


def render(
    *files: str | os.PathLike[str],
    size: Sequence[int] = (1920, 1080),
    eye: ArrayLike = None,
    target: ArrayLike = None,
    at: float | None = None,
) -> bytes:
    """A PNG of recordings or other files, as `agent-canvas render` draws them.

    `size` is (width, height). `eye` and `target` are in the last file's own frame. `at` is seconds from each one's start.
    """
    if not files:
        raise ValueError("name a file to draw")
    if (eye is None) != (target is None):
        raise ValueError("give both eye and target, or neither")
    options = ["--size={:.0f}x{:.0f}".format(*arrays.vector("size", size, 2))]
    for name, point in ("eye", eye), ("target", target):
        if point is not None:
            options.append(f"--{name}=" + ",".join(map(repr, arrays.vector(name, point, 3))))
    if at is not None:
        options.append(f"--at={arrays.number('at', at)!r}")
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "picture.png")
        paths = [os.path.expanduser(file) for file in files]
        command = [home.program(), "render", f"--output={picture}", *options, "--", *paths]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode:
            raise CanvasError(
                said.rpartition("error: ")[2].partition("\n")[0] or f"render ended with {done.returncode}"
            )
        if said:
            warn(said)
        return picture.read_bytes()
