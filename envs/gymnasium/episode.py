"""One episode of an environment, as a world."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agent_canvas import Canvas
from agent_canvas.errors import describe, warn

from . import board
from .source import Source
from .values import Leaf, as_array, leaves

if TYPE_CHECKING:
    from .bodies import Bodies

MOST_LAYERS = 1024
# With nothing in 3D, the world shows the first picture, which lies there a metre wide.
PICTURE_BOUNDS = [[-0.5, 0, 0], [0.5, 1, 0]]


class Detail(NamedTuple):
    frames: bool = True
    max_values: int = 64


class Step(NamedTuple):
    """What `env.step` returns."""

    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Any


class Episode:
    def __init__(self, canvas: Canvas, source: Source, name: str, number: int, detail: Detail) -> None:
        self.source, self.detail, self.title = source, detail, f"{name}, episode {number}"
        self.is_over, self.steps, self.total = False, 0, 0.0
        self._kinds: dict[str, str] = {}
        # The path and the latest frame of the first image, and of the first depth.
        self.pictures: dict[str, tuple[str, Any]] = {}
        self._noted: set[str] = set()
        self._board_layers, self._renders, self._period = -1, detail.frames, source.step_seconds
        self.bodies: Bodies | None = None
        physics = source.physics()
        if physics:
            from . import bodies

            self.bodies = bodies.Bodies(*physics, source.groups)
        self._row, self._on_stage = 0, ""
        self._seconds = self._simulated = max(float(physics[1].time), 0.0) if physics else 0.0
        bounds, agent = (self.bodies.bounds, self.bodies.agent) if self.bodies else (PICTURE_BOUNDS, None)
        self.world = canvas.world(name, up="z", bounds=bounds, agent=agent, episode_id=f"{name}-{number}")

    def begin(self, observation: Any, info: Any, seed: object = None) -> None:
        self.world.set_time(0, self._seconds)
        if self.bodies:
            self.bodies.log_geometry(self.world)
            for name in self.bodies.undrawn():
                self._note(f"The model's {name} are not drawn")
        self.remark("Reset" if seed is None else f"Reset with seed {seed}")
        if self.source.instruction:
            self.remark(f"Task: {self.source.instruction}")
        self.world.text("summary", "Running")
        for metric in "return", "steps", "terminated", "truncated":
            self.world.scalar(f"metrics/{metric}", 0)
        self._show(observation, info)

    def step(self, action: Any, step: Step, is_current: bool = True) -> None:
        """Unless `is_current`, the environment has already been reset, and only `step` tells of this episode."""
        self._tick(is_current)
        self.steps += 1
        reward = float(as_array(step.reward).sum())
        self.total += reward
        self.world.scalar("reward", reward)
        self.world.scalar("metrics/return", self.total)
        self.world.scalar("metrics/steps", self.steps)
        if np.size(as_array(step.reward)) > 1:
            self._log(leaves("reward", step.reward, None, self.detail.max_values))
        self._log(leaves("action", action, None, self.detail.max_values))
        self._show(step.observation, step.info, is_current)
        info = step.info if isinstance(step.info, Mapping) else {}
        success = info.get("is_success", info.get("success"))
        succeeded = isinstance(success, (int, float, np.number, np.bool_)) and bool(success)
        if success is not None:
            self.world.scalar("metrics/success", float(succeeded))
        if (step.terminated or step.truncated) and not self.is_over:
            self.world.scalar("metrics/terminated", float(step.terminated))
            self.world.scalar("metrics/truncated", float(step.truncated))
            verdict = "Succeeded" if succeeded else "Terminated" if step.terminated else "Truncated"
            self.conclude(verdict, "success" if succeeded else "info")

    def jump(self, observation: Any) -> None:
        """The state was set. That takes a row of its own, so that the state before it is kept."""
        self._tick()
        self.remark("The state was set")
        self._show(observation, None)

    def remark(self, text: str, level: str = "info") -> None:
        self.world.text("log", text, level=level, accumulate=True)

    def conclude(self, verdict: str, level: str = "info") -> None:
        if not self.is_over:
            self.is_over = True
            self.remark(f"{verdict} at step {self.steps}, with a return of {self.total:.6g}", level)
            self.world.text("summary", verdict, level=level)

    def close(self, error: str | None = None) -> None:
        if not self.world.closed:
            self.conclude("Cut short" if error else "Left unfinished", "error" if error else "info")
            self.world.close(error)

    def _tick(self, is_current: bool = True) -> None:
        simulated = float(self.bodies.data.time) if self.bodies and is_current else self._simulated
        # MuJoCo's clock starts again when a simulation blows up, and ours must not.
        self._seconds += simulated - self._simulated if simulated > self._simulated else self._period
        self._row, self._simulated = self._row + 1, simulated
        self.world.set_time(self._row, self._seconds)

    def _show(self, observation: Any, info: Any, is_current: bool = True) -> None:
        source, most = self.source, self.detail.max_values
        # Rendering comes first, since some environments move their goal's marker only then.
        if self._renders and is_current:
            self._render()
        if self.bodies and is_current:
            self.bodies.log_poses(self.world)
        if observation is not None:
            self._log(leaves("observation", source.shown(observation), source.observation_space, most))
        self._log(leaves("info", info, None, most))
        if len(self._kinds) != self._board_layers:
            self._board_layers = len(self._kinds)
            self.world.board(board.cards(self._kinds), title=self.title, columns=board.COLUMNS)

    def _render(self) -> None:
        try:
            frame = self.source.frame()
        except Exception as error:  # noqa: BLE001
            self._renders = False
            warn(f"{self.source.name} cannot render, so it is recorded without frames: {describe(error)}")
            self._note(f"No frames: {describe(error)}")
            return
        self._log(leaves("frame", f"```\n{_plain(frame)}\n```" if isinstance(frame, str) else frame, None, 0))

    def _note(self, text: str) -> None:
        if text not in self._noted and len(self._noted) < MOST_LAYERS:
            self._noted.add(text)
            self.remark(text)

    def _log(self, found: Iterable[Leaf]) -> None:
        for path, kind, value in found:
            if kind == "note":
                self._note(f"{path}: {value}")
            elif path not in self._kinds and len(self._kinds) >= MOST_LAYERS:
                self._note(f"Only the first {MOST_LAYERS} layers are recorded")
            else:
                options = {"accumulate": False} if kind == "depth" else {}
                if kind in ("image", "depth"):
                    self._on_stage = self._on_stage or path
                    if self.pictures.get(kind, (path,))[0] == path:
                        self.pictures[kind] = path, value
                    options["hidden"] = self.bodies is not None or path != self._on_stage
                self._kinds.setdefault(path, kind)
                getattr(self.world, kind)(path, value, **options)


def _plain(text: str) -> str:
    """Without a terminal's colours. What stood on a coloured ground, which is the player, becomes a block."""
    return re.sub(r"\x1b\[[\d;]*m", "", re.sub(r"\x1b\[4\dm[^\x1b]", "█", text)).strip("\n")
