"""Puts a person's own `habitat.Env` on the canvas."""

from __future__ import annotations

from typing import Any, TypeVar

from agent_canvas import Canvas, World, connect

from .watcher import Watcher, after

Env = TypeVar("Env")
DEEPEST_WRAPPING = 32


def wrap(env: Env, canvas: Canvas | None = None, *, name: str | None = None, mesh: bool = True) -> Env:
    """Logs each episode of a `habitat.Env`, an `RLEnv` or a Gym wrapper of one, and returns the same object.

    `canvas` is from `connect`, which is the default, or from `record`. `name` is the world's.
    """
    core = _core(env)
    if hasattr(core, "_canvas_watcher"):
        raise ValueError("this environment is wrapped already")
    if canvas is not None and not isinstance(canvas, Canvas):
        raise TypeError(f"canvas must be from agent_canvas.connect or agent_canvas.record, not {canvas!r}")
    watcher = core._canvas_watcher = Watcher(lambda: canvas or connect(), name, mesh)

    def on_reset(observations: Any, *_: Any, **__: Any) -> None:
        watcher.reset(core.sim, core.task, core.current_episode, observations)
        watcher.begin()

    def on_step(observations: Any, action: Any = None, *_: Any, **__: Any) -> None:
        watcher.step(action, observations, core.episode_over)

    after(core, "reset", on_reset)
    after(core, "step", on_step)
    after(core, "close", lambda *_, **__: watcher.end())
    return env


def world_of(env: object) -> World | None:
    """The world of a wrapped environment's latest episode, for layers of your own. None until one has opened."""
    watcher: Watcher | None = getattr(_core(env), "_canvas_watcher", None)
    return watcher.world if watcher else None


def _core(env: Any) -> Any:
    inner = env
    for _ in range(DEEPEST_WRAPPING):
        # Asked of the class, because Gym's wrappers pass on what their instances lack.
        if all(hasattr(type(inner), name) for name in ("sim", "task", "episode_over", "get_metrics")):
            return inner
        fields = getattr(inner, "__dict__", {})
        inner = fields.get("_env", fields.get("env"))
    raise TypeError(f"{type(env).__name__} holds no habitat.Env; for a VectorEnv, use agent_canvas.habitat.measure")
