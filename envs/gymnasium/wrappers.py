"""Wrappers that pass everything through unchanged, and record it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

import gymnasium
from agent_canvas import World
from gymnasium.vector.utils import iterate

from .recorder import Recorder
from .source import Source
from .values import as_array

# Gymnasium 0.29 has another name for it.
_VectorBase: Any = getattr(gymnasium.vector, "VectorWrapper", None) or vars(gymnasium.vector)["VectorEnvWrapper"]
_Base: Any = gymnasium.Wrapper


class CanvasWrapper(_Base):  # type: ignore[misc]
    def __init__(self, env: Any, recorder: Recorder) -> None:
        super().__init__(env)
        self._recorder, self._is_over = recorder, False
        self._resets_itself = False
        while isinstance(env, gymnasium.Wrapper):
            self._resets_itself |= type(env).__name__ == "Autoreset"
            env = env.env

    @property
    def canvas_world(self) -> World | None:
        """The episode's world, to which a policy can add its own layers; None if it is not being recorded."""
        return self._recorder.episode.world if self._recorder.episode else None

    @property
    def spec(self) -> Any:
        """Without us, so that `gymnasium.make(env.spec)` still works."""
        return self.env.spec

    def reset(self, **arguments: Any) -> Any:
        observation, info = result = self.env.reset(**arguments)
        self._is_over = False
        self._recorder.begin(observation, info, arguments.get("seed"))
        return result

    def step(self, action: Any) -> Any:
        with self._recorder.watching():
            result = self.env.step(action)
        if self._is_over:
            self._recorder.begin(result[0], result[-1])
        else:
            self._recorder.step(action, result)
        self._is_over = self._resets_itself and (result[2] or result[3])
        return result

    def close(self) -> None:
        self._recorder.close()
        self._recorder.to.close()
        self.env.close()


class Member(Source):
    """One of a vector's environments that is out of reach. A call into its process that failed would end that."""

    @property
    def observation_space(self) -> Any:
        return self.env.single_observation_space

    def physics(self) -> None:
        return None

    def frame(self) -> None:
        return None


def members(env: Any) -> list[Source]:
    within = getattr(env.unwrapped, "envs", None)
    return [Source(one) for one in within] if isinstance(within, list) else [Member(env)] * int(env.num_envs)


def _pick(info: Any, index: int) -> Any:
    """One environment's part of a vector's info, where `_KEY` says which of them gave `KEY`."""
    if not isinstance(info, Mapping):
        return info[index]
    masks = {f"_{key}" for key in info}
    given = (key for key in info if key not in masks and (f"_{key}" not in info or info[f"_{key}"][index]))
    return {key: _pick(info[key], index) if np.iterable(info[key]) else info[key] for key in given}


class VectorCanvasWrapper(_VectorBase):  # type: ignore[misc]
    def __init__(self, env: Any, recorders: list[Recorder]) -> None:
        super().__init__(env)
        self._recorders = recorders
        mode = env.metadata.get("autoreset_mode", "SameStep" if gymnasium.__version__ < "1" else "NextStep")
        self._mode = getattr(mode, "value", mode)
        self._are_over = [False] * len(recorders)

    @property
    def canvas_worlds(self) -> list[World | None]:
        return [recorder.episode.world if recorder.episode else None for recorder in self._recorders]

    def reset(self, **arguments: Any) -> Any:
        # The vector takes the mask out of the options.
        mask = (arguments.get("options") or {}).get("reset_mask")
        observations, infos = result = self.env.reset(**arguments)
        each = self._apart(self.env.observation_space, observations)
        for index, recorder in enumerate(self._recorders):
            if mask is None or mask[index]:
                self._are_over[index] = False
                with recorder.guard():
                    recorder.begin(each[index], _pick(infos, index))
        return result

    def step(self, actions: Any) -> Any:
        observations, *outcome, infos = result = self.env.step(actions)
        each, taken = self._apart(self.env.observation_space, observations), self._apart(self.env.action_space, actions)
        for index, recorder in enumerate(self._recorders):
            with recorder.guard():
                reward, terminated, truncated = (as_array(values[index]) for values in outcome)
                info, is_over = _pick(infos, index), bool(terminated or truncated)
                was_over, self._are_over[index] = self._are_over[index], is_over and self._mode == "NextStep"
                if was_over:
                    recorder.begin(each[index], info)
                elif is_over and self._mode == "SameStep":
                    last = info.pop("final_obs", info.pop("final_observation", None))
                    step = last, reward, terminated, truncated, info.pop("final_info", None)
                    recorder.step(taken[index], step, is_current=False)
                    recorder.begin(each[index], info)
                else:
                    recorder.step(taken[index], (each[index], reward, terminated, truncated, info))
        return result

    def _apart(self, space: Any, batch: Any) -> list[Any]:
        with self._recorders[0].guard():
            return list(itertools.islice(iterate(space, batch), len(self._recorders)))
        return []

    def close(self, **arguments: Any) -> None:
        for recorder in self._recorders:
            recorder.close()
        self._recorders[0].to.close()
        self.env.close(**arguments)
