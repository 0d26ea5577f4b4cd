"""Gymnasium environments on the canvas. The manual is docs/gymnasium.md."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import gymnasium
from agent_canvas import Canvas
from agent_canvas.errors import warn

from . import libero, wrappers
from .episode import Detail
from .recorder import Destination, Recorder
from .source import Source

__all__ = ["wrap"]


def wrap(
    env: Any,
    canvas: Canvas | str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    episodes: int | Callable[[int], bool] = 1,
    frames: bool = True,
    max_values: int = 64,
    members: int = 16,
) -> Any:
    """Returns `env` with each episode recorded. It may be a Gymnasium environment, a vector of them, or LIBERO's.

    `canvas` is one from `connect` or `record`, or a folder to record to; by default it connects. `episodes` is N to keep
    every Nth, or a function of an episode's number. `frames` renders each step, if the environment's `render_mode` is
    "rgb_array" or "ansi". `max_values` numbers of each array are kept, and the first `members` of a vector.
    """
    if not callable(episodes) and (not isinstance(episodes, int) or episodes < 1):
        raise ValueError(f"episodes must be an integer from 1 or a function, not {episodes!r}")
    if not isinstance(max_values, int) or max_values < 0:
        raise ValueError(f"max_values must be an integer from 0, not {max_values!r}")
    if not isinstance(members, int) or members < 1:
        raise ValueError(f"members must be an integer from 1, not {members!r}")
    if not isinstance(canvas, (Canvas, str, os.PathLike, type(None))):
        raise TypeError(f"canvas must be a Canvas or a folder, not {canvas!r}")
    to = Destination(canvas)

    def recorder(source: Source, suffix: str = "") -> Recorder:
        return Recorder(to, source, (name or source.name) + suffix, episodes, Detail(frames, max_values))

    if isinstance(env, gymnasium.vector.VectorEnv):
        if env.num_envs > members:
            warn(f"only the first {members} of {env.num_envs} environments are recorded; `members` changes that")
        each = enumerate(wrappers.members(env)[:members])
        return wrappers.VectorCanvasWrapper(env, [recorder(source, f" [{index}]") for index, source in each])
    if isinstance(env, gymnasium.Env):
        return wrappers.CanvasWrapper(env, recorder(Source(env)))
    if hasattr(env, "language_instruction") and hasattr(env, "set_init_state"):
        return libero.LiberoWrapper(env, recorder(libero.LiberoSource(env)))
    raise TypeError(f"env must be a Gymnasium environment, a vector of them or LIBERO's, not {type(env).__name__}")
