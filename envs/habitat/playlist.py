"""The episodes that the settings ask for: those of a file, or walks drawn in a bare scene."""

from __future__ import annotations

import argparse
import math
import os
import random
from pathlib import Path
from types import SimpleNamespace
from typing import Sequence

from . import episodes
from .episodes import Episode
from .player import Player
from .versions import triple

CANDIDATES = 20
ATTEMPTS = 2000
# Longer walks leave too few of the 500 steps for wrong turns.
WALK_METRES = (1.0, 20.0)


def listed(settings: argparse.Namespace, keys: Sequence[str] | None) -> list[Episode]:
    """Those with these ids, or all, in the file's order and ready to play."""
    found = episodes.read(settings.episodes)
    if keys is not None:
        wanted = set(keys)
        for key in sorted(wanted - {episode.key for episode in found}):
            twins = [episode.key for episode in found if episode.episode_id == key]
            hint = f" just once; name its scene too, as in {twins[0]!r}" if twins else ""
            raise ValueError(f"episode {key!r} is not in {settings.episodes}{hint}")
        found = [episode for episode in found if episode.key in wanted]
        if len(found) > len(wanted):
            raise ValueError(f"{settings.episodes}: two episodes of one scene have the same id")
    episodes.locate(found, [*filter(None, [settings.scenes]), settings.episodes.parent])
    episodes.add_truth(found, settings.episodes, settings.ground_truth)
    return found


def drawn(settings: argparse.Namespace, player: Player, number: int) -> Episode:
    """The longest of some random walks. A seed and a number always give the same one."""
    goal = SimpleNamespace(position=[0.0] * 3)
    episode = Episode(task="pointnav", key=str(number), episode_id=str(number), goals=[goal], truth=None)
    episode.scene_id, episode.scene_dataset_config = str(settings.scene), str(settings.scene_dataset or "default")
    episode.start_position, episode.start_rotation = [0.0] * 3, [0.0, 0.0, 0.0, 1.0]
    episodes.locate([episode], [*filter(None, [settings.scenes]), Path()])
    player.prepare(episode)
    # A manifest's instances each walk their own way.
    instance = os.environ.get("AGENT_CANVAS_INSTANCE", "1")
    sim, chance = player.env.sim, random.Random(f"{settings.seed} {instance} {number}")
    sim.pathfinder.seed(chance.getrandbits(31))
    walks: list[tuple[float, list[float], list[float]]] = []
    for _ in range(ATTEMPTS if sim.pathfinder.is_loaded else 0):
        start, end = (triple(sim.pathfinder.get_random_navigable_point()) for _ in range(2))
        length = sim.geodesic_distance(start, end)
        if WALK_METRES[0] <= length <= WALK_METRES[1]:
            walks.append((length, start, end))
        if len(walks) == CANDIDATES:
            break
    if not walks:
        raise ValueError(f"{settings.scene}: its navmesh has no walk of {WALK_METRES[0]:g} m")
    # A flat roof is navigable too, but there every walk is straight.
    _, episode.start_position, goal.position = max(walks, key=lambda walk: 2 * walk[0] - _apart(*walk[1:]))
    half_yaw = chance.uniform(0, math.pi)
    episode.start_rotation = [0.0, math.sin(half_yaw), 0.0, math.cos(half_yaw)]
    return episode


def _apart(start: list[float], end: list[float]) -> float:
    return math.hypot(start[0] - end[0], start[2] - end[2])
