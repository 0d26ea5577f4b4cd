"""Plays lists of actions in Habitat, and scores them. `agent-canvas rollout --env habitat` runs this."""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import agent_canvas
from agent_canvas.cards import plain

from . import playlist
from .configuration import ACTIONS
from .episode_log import EpisodeLog
from .episodes import Episode, read_json
from .player import Player, action_index
from .settings import path, simulator_flags


def read_actions(file: Path) -> dict[str, list[int]]:
    lists, found = read_json(file), {}
    if not isinstance(lists, dict) or not all(isinstance(actions, list) for actions in lists.values()):
        raise ValueError(f'{file}: it must look like {{"episode id": [1, 2, 0]}}')
    for key, actions in lists.items():
        try:
            found[key] = [action_index(action) for action in actions]
            if ACTIONS.index("stop") in found[key][:-1]:
                raise ValueError("an action comes after stop")
        except ValueError as error:
            raise ValueError(f"{file}: episode {key!r}: {error}") from None
    return found


def rollout(settings: argparse.Namespace) -> list[dict[str, Any]]:
    """In the order of the episode file. They are played scene by scene, so that each is loaded once."""
    if not settings.episodes:
        raise ValueError("--episodes is required")
    lists, out = read_actions(settings.actions), settings.out
    episodes = playlist.listed(settings, list(lists))
    if out and out.exists() and any(out.iterdir()):
        raise ValueError(f"{out}: the folder is not empty; choose another")
    with contextlib.ExitStack() as stack:
        # A list is played to its end, whatever limit it was recorded under.
        player, log = stack.enter_context(contextlib.closing(Player(settings, 0, with_cameras=bool(out)))), None
        if out:
            # First, so that an interpreter without Habitat leaves no folder behind.
            for episode in episodes[:1]:
                player.prepare(episode)
            given = {"env": "habitat", "episodes": settings.episodes, "actions": settings.actions}
            log = EpisodeLog(stack.enter_context(agent_canvas.record(out, settings=given)), None, not settings.no_mesh)
        by_scene = sorted(episodes, key=lambda episode: episode.scene_id)
        played = {episode.key: _play(player, log, episode, lists[episode.key], settings) for episode in by_scene}
    return [played[episode.key] for episode in episodes]


def _log_origin(world: agent_canvas.World, settings: argparse.Namespace, key: str) -> None:
    """What `agent-canvas branch` needs to play the episode again."""
    environment = {"simulator": "habitat", "episode": key, "step_limit": 0}
    lines: list[dict[str, Any]] = [{"version": 1}]
    for name, file in (("episodes", settings.episodes), ("scenes", settings.scenes)):
        if file:
            environment[name] = str(file)
            source = {"named": str(file), "path": str(file.absolute()), "fingerprint": _fingerprint(file)}
            lines.append({"file": source})
    for line in [*lines, {"environment": environment}]:
        world.text("replay", json.dumps(line), accumulate=True, hidden=True)


def _fingerprint(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        return f"{file.stat().st_size}:{hashlib.sha256(stream.read(64 << 10)).hexdigest()[:32]}"


def _play(
    player: Player, log: EpisodeLog | None, episode: Episode, actions: list[int], settings: argparse.Namespace
) -> dict[str, Any]:
    progress = player.reset(episode)
    if log:
        _log_origin(log.begin(progress, episode.key), settings, episode.key)
    for action in actions:
        moment = player.step(action)
        if log:
            log.step(ACTIONS[action], moment)
    if log:
        log.end()
        if not log.canvas.flush():
            raise ValueError(f"episode {episode.key!r} could not be recorded")
    scores = progress.scores
    counts = {name: int(scores.latest[name]) for name in ("collisions", "steps")}
    return {"episode_id": episode.key, "positions": scores.positions, "metrics": {**scores.latest, **counts}}


def main() -> None:
    parser = simulator_flags("agent_canvas.habitat.rollout", __doc__)
    add = parser.add_argument
    add("--actions", type=path, metavar="FILE", required=True, help='{"episode id": [1, 2, 0]}')
    add("--out", type=path, metavar="DIR", help="write a run to this new folder")
    add("--result", type=path, metavar="FILE", required=True, help="for the JSON, since Habitat prints on its own")
    try:
        settings = parser.parse_args()
        settings.result.write_text(json.dumps({"episodes": plain("the result", rollout(settings))}))
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
