"""Habitat's shortest-path follower, as a policy that knows the answer."""

from __future__ import annotations

import numpy as np

from . import goals
from .episode_log import Progress
from .scene import shortest_path
from .versions import load

STOP = 0
# A corner of an instruction's route counts as passed from this near.
PASSING_METRES = 0.5
# Steps of 0.25 m can always end this near.
ARRIVAL_METRES = 0.2


class Follower:
    """It walks an instruction's route if there is one, and then to the nearest goal or view point."""

    def __init__(self, progress: Progress, success_distance: float) -> None:
        self._progress, self._arrival = progress, min(success_distance, ARRIVAL_METRES)
        self._corners, self._ends = goals.route(progress.episode)[:-1], goals.destinations(progress.episode)
        follower = load("habitat.tasks.nav.shortest_path_follower").ShortestPathFollower
        self._greedy = follower(progress.sim, self._arrival, return_one_hot=False)

    def plan(self) -> list[list[float]]:
        """The way to the place that it is making for now."""
        sim, here = self._progress.sim, self._progress.scores.positions[-1]
        while self._corners:
            way = shortest_path(sim, here, self._corners[:1])
            if _length(way) > PASSING_METRES:
                return way
            del self._corners[0]
        return shortest_path(sim, here, self._ends)

    def act(self) -> int:
        way = self.plan()
        if _length(way) < self._arrival:
            return STOP
        return int(self._greedy.get_next_action(np.array(way[-1], "f4")) or STOP)


def _length(way: list[list[float]]) -> float:
    return float(np.linalg.norm(np.diff(np.reshape(way, (-1, 3)), axis=0), axis=1).sum())
