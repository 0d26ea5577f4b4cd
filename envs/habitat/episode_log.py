"""Writes a Habitat task's episodes as worlds. The worker, the wrapper, the measure and rollouts all log through it."""

from __future__ import annotations

import copy
import math
import numbers
from typing import Any, Mapping, NamedTuple

from agent_canvas import Canvas, World
from agent_canvas.arrays import ArrayLike

from . import board, goals
from .geometry import resampled
from .scene import Scene, scene_id, shortest_path
from .scores import Scores, flatten
from .senses import Rig, Sensed, sense
from .versions import option

# VLN-CE's ground truth has a point for each step forward.
REFERENCE_SPACING = 0.25
IN_METRES = ("distance_to_goal", "path_length")


class Moment(NamedTuple):
    sensed: Sensed
    metrics: dict[str, float]


def action_name(task: Any, action: Any) -> str:
    while isinstance(action, Mapping):
        action = action.get("action")
    if isinstance(action, (tuple, list)):
        return " + ".join(action_name(task, part) for part in action)
    return str(task.get_action_name(action) if isinstance(action, numbers.Integral) else action).lower()


class Progress:
    """An episode so far. It needs no world, so a rollout that records nothing is scored in the same way."""

    def __init__(self, sim: Any, task: Any, episode: Any, observations: Any, truth: ArrayLike = None) -> None:
        self.sim, self.task, self.episode = sim, task, episode
        # The simulator draws its next frames into the same buffers.
        self.first = copy.deepcopy(self._moment(observations))
        self.shortest = shortest_path(sim, self.first.sensed.position, goals.destinations(episode))
        if truth is None:
            truth = resampled(goals.route(episode) or self.shortest, REFERENCE_SPACING)
        success = getattr(task.measurements.measures.get("success"), "_config", {})
        self.scores = Scores(truth, option(success, "success_distance"))
        self.scores.add(self.first.sensed.position, False, self.first.metrics)
        self.first = self.first._replace(metrics=self.scores.latest)

    def advance(self, observations: Any) -> Moment:
        sensed, own = self._moment(observations)
        return Moment(sensed, self.scores.add(sensed.position, sensed.collided, own))

    def _moment(self, observations: Any) -> Moment:
        return Moment(sense(self.sim, observations), flatten(self.task.measurements.get_metrics()))


class EpisodeLog:
    """With a `name`, each episode takes the place of the last on the canvas. Without, each has its own."""

    def __init__(self, canvas: Canvas, name: str | None, with_mesh: bool = True, hides_map: bool = False) -> None:
        self.canvas, self._name, self._with_mesh, self._hides_map = canvas, name, with_mesh, hides_map
        self.world: World | None = None
        self.scene: Scene | None = None

    def begin(self, progress: Progress, episode_id: str) -> World:
        self.end()
        if self.scene is None or self.scene.id != scene_id(progress.sim):
            self.scene = Scene(progress.sim, self._with_mesh)
        scene, episode, first, title = self.scene, progress.episode, progress.first, f"Episode {episode_id}"
        self._progress, self._rig = progress, Rig(first.sensed.frames)
        self._map_height: float | None = None
        self._action: str | None = None
        # As its file has it, so that runs on different machines call it the same.
        listed = getattr(episode, "listed_scene", episode.scene_id)
        world = self.canvas.world(self._name or title, bounds=scene.bounds, episode_id=episode_id, scene=listed)
        self.world = world
        world.set_time(step=0)
        scene.log(world)
        goals.log(world, episode, progress.shortest, progress.scores.success_distance)
        # nDTW is a headline only where the way matters, and not just its end.
        headlines = set(first.metrics) - (set() if goals.route(episode) else {"ndtw"})
        world.board(
            board.cards(self._rig.paths, headlines, bool(goals.instruction(episode))), title=title, id="episode"
        )
        distance = first.metrics.get("distance_to_goal", math.nan)
        opening = f"The shortest path is {distance:.1f} m" if math.isfinite(distance) else "No way to a goal is known"
        world.text("log", opening, accumulate=True)
        world.text("summary", f"**On its way** in {goals.scene_name(episode)}.")
        self._log(world, scene, first, 0)
        return world

    def step(self, action: str, moment: Moment) -> None:
        if self.world and self.scene:
            self._action, step = action, len(self._progress.scores.positions) - 1
            self._log(self.world, self.scene, moment, step)
            self.world.text("action", action)
            if moment.sensed.collided:
                place = moment.sensed.position
                self.world.text("collisions", "Collision", level="warning", position=place, accumulate=True, marks=True)

    def end(self, error: str | None = None) -> None:
        if self.world and not self.world.closed:
            if error is None:
                level, verdict, detail = _verdict(self._progress.scores.latest, self._action)
                self.world.text("log", verdict, level=level)
                self.world.text("summary", f"**{verdict}** {detail}.", level=level)
            self.world.close(error)

    def _log(self, world: World, scene: Scene, moment: Moment, step: int) -> None:
        sensed = moment.sensed
        world.set_time(step=step)
        world.pose("agent", sensed.position, sensed.rotation)
        self._rig.log(world, sensed.frames, scene.classes)
        world.trajectory("trail", [sensed.position], accumulate=True, size=4)
        self._map_height = scene.log_map(
            world, self._progress.sim, sensed.position[1], self._map_height, self._hides_map
        )
        for name, value in moment.metrics.items():
            if step == 0 and name in IN_METRES:
                world.scalar(f"metrics/{name}", value, unit="m")
            else:
                world.scalar(f"metrics/{name}", value)


def _verdict(metrics: Mapping[str, float], action: str | None) -> tuple[str, str, str]:
    steps = f"{metrics['steps']:.0f} steps"
    if metrics.get("success"):
        return (
            "success",
            "Reached the goal",
            f"in {steps}" + (f", SPL {metrics['spl']:.2f}" if "spl" in metrics else ""),
        )
    if "success" not in metrics or "distance_to_goal" not in metrics:
        return "info", "Ended", f"after {steps}"
    short = f"{metrics['distance_to_goal']:.2f} m from the goal"
    return ("error", "Stopped short", short) if action == "stop" else ("error", "Never stopped", f"and ended {short}")
