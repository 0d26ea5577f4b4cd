"""A measure that logs its environment from within. Importing this registers it, so import it at a module's top."""

from __future__ import annotations

import json
import os
from typing import Any, TypeVar

import agent_canvas
from agent_canvas.canvas import _thinning

from .scores import MEASURE
from .versions import is_hydra, load, option
from .watcher import Watcher, after

TYPE = "AgentCanvas"
Config = TypeVar("Config")


def add_measure(
    config: Config,
    record: str | os.PathLike[str] | None = None,
    *,
    mesh: bool = True,
    colour: str = "lossless",
    every: int = 1,
    poses_only: bool = False,
) -> Config:
    """Adds the measure to a configuration, and returns that. It writes a run to `record`, or else streams live."""
    _thinning(colour, every, poses_only)
    folder = None if record is None else os.path.abspath(os.path.expanduser(record))
    options = json.dumps({"record": folder, "mesh": mesh, "colour": colour, "every": every, "poses_only": poses_only})
    edited: Any = config
    if is_hydra(edited):
        omegaconf = load("omegaconf")
        task = (edited.habitat if "habitat" in edited else edited).task
        with omegaconf.read_write(task.measurements), omegaconf.open_dict(task.measurements):
            # A plain node is refused where the schema asks for a MeasurementConfig.
            task.measurements[MEASURE] = load("habitat.config.default_structured_configs").MeasurementConfig(type=TYPE)
            with omegaconf.read_write(task.measurements[MEASURE]), omegaconf.open_dict(task.measurements[MEASURE]):
                task.measurements[MEASURE].options = options
    else:
        task, was_frozen = option(edited, "task_config", edited).TASK, edited.is_frozen()
        edited.defrost()
        task.AGENT_CANVAS = type(task)({"TYPE": TYPE, "OPTIONS": options})
        task.MEASUREMENTS = [*(name for name in task.MEASUREMENTS if name != "AGENT_CANVAS"), "AGENT_CANVAS"]
        if was_frozen:
            edited.freeze()
    return config


class _Logging:
    """Its value is 1 while the episode is logged, and 0 after a fault: a number, since loops average every metric."""

    def __init__(self, *_: Any, sim: Any, config: Any, task: Any, **__: Any) -> None:
        self._sim, self._task, self._observations = sim, task, None
        self._options = json.loads(option(config, "options", "{}"))
        self._watcher = Watcher(self._open_canvas, None, self._options.pop("mesh", True))
        self._folder = self._options.pop("record", None)
        # Version 0.1.7 gives measures no observations, and none tells them that the environment has closed.
        after(task, "reset", self._prepare)
        after(task, "step", self._prepare)
        after(sim, "close", lambda *_, **__: self._watcher.end())
        super().__init__()

    def _open_canvas(self) -> agent_canvas.Canvas:
        if self._folder is None:
            return agent_canvas.connect(**self._options)
        return agent_canvas.record(self._folder, **self._options)

    def _prepare(self, observations: Any, *_: Any, **__: Any) -> None:
        self._observations = observations
        # Last, so that every other metric is of this step.
        self._task.measurements.measures.move_to_end(MEASURE)

    def _get_uuid(self, *_: Any, **__: Any) -> str:
        return MEASURE

    def reset_metric(self, *_: Any, episode: Any, **__: Any) -> None:
        # The world opens at the first step: a VectorEnv resets after its last episode too.
        self._watcher.reset(self._sim, self._task, episode, self._observations)
        self._metric = float(self._watcher.is_logging)

    def update_metric(self, *_: Any, action: Any, **__: Any) -> None:
        self._watcher.step(action, self._observations, is_last=False)
        self._metric = float(self._watcher.is_logging)
        if not self._task.is_episode_active:
            self._watcher.end()


_habitat = load("habitat")
_habitat.registry.register_measure(type(TYPE, (_Logging, _habitat.Measure), {}))
