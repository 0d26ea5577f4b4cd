"""The worker's command line. A manifest's settings are its defaults."""

from __future__ import annotations

import argparse
import contextlib
import ctypes.util
import importlib
import json
import os
import runpy
import sys
from typing import Any

import agent_canvas as ac
import gymnasium

from . import libero
from .episode import Detail
from .source import Source
from .worker import GymnasiumWorker


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def json_object(text: str) -> dict[str, Any]:
    return dict(json.loads(text))


def boolean(text: str) -> bool:
    return bool(("false", "true").index(text))


def read_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m agent_canvas.gymnasium", allow_abbrev=False)
    add = parser.add_argument
    add("env", nargs="?", metavar="ENV_ID", help="an id for gymnasium.make, or libero:SUITE/TASK")
    add("--kwargs", type=json_object, default={}, metavar="JSON", help="for the environment's constructor")
    add("--policy", default="random", help="random, MODULE:FUNCTION or FILE.py:FUNCTION, from observation to action")
    add("--seed", type=count, help="of the first episode; each later one has the next")
    add("--episodes", type=count, help="stop after so many")
    add("--max-steps", type=count, help="truncate an episode after so many")
    add("--rate", type=float, help="steps a second, or 0 for flat out; by default real time, or flat out to a folder")
    add("--paused", type=boolean, nargs="?", const=True, default=False, help="wait for commands")
    add("--frames", type=boolean, default=True, metavar="true|false", help="render each step")
    add("--max-values", type=count, default=Detail().max_values, help="numbers to keep of each array")
    add("--keys", type=json_object, default={}, metavar="JSON", help='actions for keys, such as {"move_forward": 2}')
    add("--record", metavar="FOLDER", help="write a run with no engine")
    add("--colour", choices=("lossless", "jpeg"), default="lossless")
    add("--every", type=count, default=1, help="keep every Nth frame")
    given = ac.settings()
    env = given.pop("env", None)
    # As flags, they are checked as flags are, and those that follow override them.
    words = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
    settings = parser.parse_args([f"--{name.replace('_', '-')}={word}" for name, word in words.items()] + sys.argv[1:])
    settings.env = settings.env or env
    if not isinstance(settings.env, str):
        parser.error("name an environment, such as CartPole-v1, here or in the setting `env`")
    if settings.record and (settings.episodes is None or settings.paused):
        parser.error("--record needs --episodes, and cannot be --paused")
    return settings


def load_policy(name: str) -> Any:
    if name == "random":
        return None
    place, _, function = name.rpartition(":")
    if not place:
        raise ValueError(f"the policy must be random, MODULE:FUNCTION or FILE.py:FUNCTION, not {name!r}")
    names = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
    if function not in names:
        raise ValueError(f"{place} has no function {function!r}")
    return names[function]


def render_without_a_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY") and ctypes.util.find_library("EGL"):
        os.environ.setdefault("MUJOCO_GL", "egl")
    # Otherwise pygame looks for a sound card, and takes SIGTERM for itself.
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


def make(settings: argparse.Namespace) -> tuple[Any, Source]:
    if settings.env.startswith(libero.PREFIX):
        task = libero.LiberoEnv(settings.env[len(libero.PREFIX) :], **settings.kwargs)
        limited = gymnasium.wrappers.TimeLimit(task, settings.max_steps or libero.MOST_STEPS)
        return limited, libero.LiberoSource(task.libero)
    arguments = {"max_episode_steps": settings.max_steps or None, **settings.kwargs}
    env = gymnasium.make(settings.env, **arguments)
    # Only an environment that has been made tells which modes it has.
    modes = [mode for mode in ("rgb_array", "ansi") if mode in env.metadata.get("render_modes", ())]
    if settings.frames and modes and "render_mode" not in arguments:
        env.close()
        env = gymnasium.make(settings.env, render_mode=modes[0], **arguments)
    return env, Source(env)


def main() -> None:
    render_without_a_display()
    try:
        settings = read_settings()
        policy = load_policy(settings.policy)
        env, source = make(settings)
        detail = Detail(settings.frames, settings.max_values)
        worker = GymnasiumWorker(env, source, policy, settings.seed, settings.keys, detail)
    except (ValueError, gymnasium.error.Error) as error:
        sys.exit(f"error: {error}")
    rate = settings.rate if settings.rate is not None or settings.record else 1 / source.step_seconds
    thinning = {"colour": settings.colour, "every": settings.every}
    if settings.record:
        with ac.record(settings.record, settings=vars(settings), **thinning) as canvas:
            ac.serve(worker, rate=rate, episodes=settings.episodes, canvas=canvas)
    else:
        ac.serve(worker, rate=rate, episodes=settings.episodes, paused=settings.paused, name=source.name, **thinning)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
