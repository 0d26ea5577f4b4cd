"""LIBERO, which runs on robosuite and MuJoCo, and has an interface of its own."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import numpy as np

import gymnasium
from agent_canvas import World

from .recorder import Recorder
from .source import Source

PREFIX = "libero:"
MOST_STEPS = 600
_Env: Any = gymnasium.Env


class LiberoSource(Source):
    # robosuite keeps the shapes that collide in group 0.
    groups = (1, 2)

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.instruction = " ".join(str(env.language_instruction).split())

    @property
    def name(self) -> str:
        return Path(self.env.env.bddl_file_name).stem

    @property
    def step_seconds(self) -> float:
        return float(self.env.env.control_timestep)

    @property
    def observation_space(self) -> None:
        return None

    def shown(self, observation: Any) -> Any:
        """Pictures come bottom row first, and the `-state` vectors only repeat the others."""
        rows = 1 if importlib.import_module("robosuite.macros").IMAGE_CONVENTION == "opencv" else -1
        kept = {key: value for key, value in observation.items() if not key.endswith("-state")}
        return {key: value[::rows] if np.ndim(value) == 3 else value for key, value in kept.items()}

    def physics(self) -> tuple[Any, Any]:
        # A reset builds a new simulation.
        return self.env.sim.model._model, self.env.sim.data._data

    def frame(self) -> None:
        return None

    def set_state(self, state: dict[str, Any]) -> Any:
        from .bodies import set_state

        set_state(*self.physics(), state)
        return self.env.regenerate_obs_from_state(self.env.get_sim_state())


class LiberoWrapper:
    """An episode's recording begins at its first step, because loops set its initial state after the reset."""

    def __init__(self, env: Any, recorder: Recorder) -> None:
        self._env, self._recorder = env, recorder
        self._first: Any = None

    def __getattr__(self, name: str) -> Any:
        if name == "_env":
            raise AttributeError(name)
        return getattr(self._env, name)

    @property
    def canvas_world(self) -> World | None:
        return self._recorder.episode.world if self._recorder.episode else None

    def reset(self) -> Any:
        self._recorder.end()
        self._first = self._env.reset()
        return self._first

    def set_init_state(self, init_state: Any) -> Any:
        self._recorder.end()
        self._first = self._env.set_init_state(init_state)
        return self._first

    def step(self, action: Any) -> Any:
        first, self._first = self._first, None
        if first is not None:
            self._recorder.begin(first, None)
        with self._recorder.watching():
            observation, reward, done, info = result = self._env.step(action)
        self._recorder.step(action, (observation, reward, done, False, {**info, "success": done}))
        return result

    def close(self) -> None:
        self._recorder.close()
        self._recorder.to.close()
        self._env.close()


class LiberoEnv(_Env):  # type: ignore[misc]
    """A task with Gymnasium's interface, for the worker. `task` is SUITE/NAME, or the path of a .bddl file."""

    def __init__(self, task: str, **arguments: Any) -> None:
        folder = Path(importlib.import_module("libero.libero").get_libero_path("bddl_files"))
        path = Path(task) if task.endswith(".bddl") else folder / f"{task}.bddl"
        if not path.is_file():
            raise ValueError(f"LIBERO has no task {task!r}: {path} does not exist")
        make = importlib.import_module("libero.libero.envs").OffScreenRenderEnv
        self.libero = make(**{"bddl_file_name": str(path), "ignore_done": True, **arguments})
        low, high = self.libero.env.action_spec
        self.action_space = gymnasium.spaces.Box(low, high, dtype=np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            self.libero.seed(seed)
        return self.libero.reset(), {}

    def step(self, action: Any) -> Any:
        observation, reward, done, info = self.libero.step(action)
        return observation, reward, bool(done), False, {**info, "success": done}

    def close(self) -> None:
        self.libero.close()
