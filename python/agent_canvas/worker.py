"""The runtime of a simulator or a robot that the canvas can steer."""

from __future__ import annotations

import json
import os
import signal
import threading
import time
import traceback
from typing import Any

from . import arrays, lifecycle
from .canvas import Canvas, connect
from .errors import describe
from .shapes import Payload
from .world import World

# The longest wait before the runtime looks for SIGTERM again.
GLANCE = 0.1
CALLER_VARIABLE = "AGENT_CANVAS_CALLER"


class Worker:
    """Subclass it with the methods that make sense, and give it to `serve`. They are all called on one thread.

    `serve` sets `canvas` and `world`. Set `done`, or make it a property, to say that the episode is over.
    """

    canvas: Canvas
    world: World
    done: bool = False

    def reset(self, canvas: Canvas, *args: Any, **options: Any) -> World:
        """Starts an episode in a new world, and logs its first state. Raise StopIteration if there are no more."""
        raise NotImplementedError

    def open(self, canvas: Canvas) -> World:
        """The one world of a worker that has no `reset`."""
        return canvas.world(type(self).__name__)

    def step(self, action: Any) -> None:
        """Takes an action, and logs what follows."""
        raise NotImplementedError

    def act(self) -> Any:
        """The policy: the next action. Without it, the worker moves only on command."""
        raise NotImplementedError

    def observe(self) -> None:
        """Logs what changes by itself, such as a robot's sensors. Called at the rate, even while paused."""

    def key(self, name: str) -> Any:
        """The action for a person's move_forward, turn_left, turn_right, look_up, look_down or stop; None for none."""
        return name

    def set_state(self, state: dict[str, Any]) -> None:
        """Moves to a state, such as `{"position": [x, y, z], "rotation": [x, y, z, w]}`, and logs it."""
        raise NotImplementedError

    def sense(self) -> dict[str, Any]:
        """For a graph: what its agent may know now, such as `rgb`, `depth` and `pose`. docs/nodes.md has the keys."""
        return {}

    def truth(self, wanted: list[str]) -> dict[str, Any]:
        """For a graph: those of these outputs of its Ground truth node that the worker has."""
        return {}

    def close(self) -> None:
        """Called last, however `serve` ends."""


def settings() -> dict[str, Any]:
    """The settings in a managed worker's manifest; otherwise empty."""
    try:
        found = json.loads(os.environ.get("AGENT_CANVAS_SETTINGS") or "{}")
    except ValueError as error:
        raise ValueError(f"AGENT_CANVAS_SETTINGS is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise TypeError("AGENT_CANVAS_SETTINGS must be a JSON object")
    return found


def is_in_graph() -> bool:
    """Whether a graph started this process to be its environment."""
    return CALLER_VARIABLE in os.environ


def serve(
    worker: Worker,
    *,
    rate: float | None = 8.0,
    episodes: int | None = None,
    paused: bool = False,
    canvas: Canvas | None = None,
    **options: Any,
) -> None:
    """Runs the worker's policy at `rate` steps a second (None: flat out), and obeys the canvas's commands.

    It returns after `episodes` are done, when `reset` or a worker without one has no more, or on SIGTERM. It connects
    with `options`, unless it is given a `canvas`, such as `record`'s, which it leaves open. An error in a command is
    sent to whoever gave it. Any other ends the recording as cut short, and is raised.

    If a graph started this process, the worker is that graph's environment, and the other arguments do not count.
    """
    runtime = _Runtime(worker, arrays.positive("rate", rate) if rate else None, episodes, paused)
    if is_in_graph():
        from .environment import serve_graph

        # A child of this process is not the environment.
        return serve_graph(worker, runtime.has("reset"), os.environ.pop(CALLER_VARIABLE))
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, runtime.stop) if on_main_thread else None
    own, error = None, None
    try:
        if canvas is None:
            options.setdefault("name", type(worker).__name__.lower())
            canvas = own = connect(controls=runtime.controls, **options)
        worker.canvas = canvas
        runtime.run()
        if runtime.stopped and runtime.has("reset") and not worker.done:
            error = lifecycle.TERMINATED
    except BaseException as raised:
        error = describe(raised)
        raise
    finally:
        try:
            if runtime.world:
                runtime.world.close(error)
            if own:
                own.close(error)
        finally:
            worker.close()
            if previous is not None:
                signal.signal(signal.SIGTERM, previous)
    if runtime.stopped:
        lifecycle.call_users_handler(previous)


class _Runtime:
    def __init__(self, worker: Worker, rate: float | None, episodes: int | None, paused: bool) -> None:
        self.worker, self.period, self.episodes_left, self.paused = worker, 1 / rate if rate else 0.0, episodes, paused
        self.world: World | None = None
        self.stopped = False
        self.has_policy = self.has("act") and self.has("step")
        self.controls = ["pause", "resume", *filter(self.has, ("step", "reset", "set_state"))]

    def has(self, method: str) -> bool:
        return getattr(getattr(self.worker, method), "__func__", None) is not getattr(Worker, method)

    def stop(self, *_: object) -> None:
        self.stopped = True

    def run(self) -> None:
        worker, due = self.worker, time.monotonic()
        if self.episodes_left == 0 or not self.begin({}):
            return
        while not self.stopped:
            if worker.done:
                worker.world.close()
                self.episodes_left = None if self.episodes_left is None else self.episodes_left - 1
                if self.episodes_left == 0 or not self.has("reset") or not self.begin({}):
                    return
                continue
            is_driving = self.has_policy and not self.paused
            has_work = is_driving or self.has("observe")
            sink = worker.canvas._sink()
            command = sink.next_command(min(max(due - time.monotonic(), 0), GLANCE) if has_work else GLANCE)
            if command:
                sink.answer(command, self.attempt(command))
            elif has_work and time.monotonic() >= due:
                due = max(due, time.monotonic() - self.period / 2) + self.period
                worker.observe()
                if is_driving:
                    worker.step(worker.act())

    def begin(self, options: Payload) -> bool:
        worker = self.worker
        if "done" in vars(worker):
            worker.done = False
        try:
            world = worker.reset(worker.canvas, **options) if self.has("reset") else worker.open(worker.canvas)
        except StopIteration:
            return False
        if not isinstance(world, World):
            raise TypeError(f"reset and open must return the world from canvas.world(), not {world!r}")
        if self.world and self.world is not world:
            self.world.close()
        self.world = worker.world = world
        return True

    def attempt(self, command: Payload) -> str | None:
        try:
            return self.obey(command.get("name"), command.get("argument") or {})
        except Exception as error:  # noqa: BLE001 - a bad command must not end the worker
            traceback.print_exc()
            return describe(error)
        finally:
            # Whoever hears the answer can then see the result.
            self.worker.canvas._drain()

    def obey(self, name: object, argument: Any) -> str | None:
        """Returns why not, if it cannot."""
        worker = self.worker
        if name not in self.controls:
            return f"this worker has no {name}"
        if not isinstance(argument, dict):
            return f"the argument of {name} must be a map"
        if name in ("pause", "resume"):
            self.paused = name == "pause"
        elif name == "reset":
            return None if self.begin(argument) else "there are no more episodes"
        elif name == "set_state":
            worker.set_state(argument)
        elif "key" in argument:
            action = worker.key(argument["key"])
            if action is None:
                return f"this worker has no action for {argument['key']}"
            worker.step(action)
        elif "action" in argument or self.has_policy:
            worker.step(argument["action"] if "action" in argument else worker.act())
        else:
            return "this worker has no policy, so a step needs an action"
        return None
