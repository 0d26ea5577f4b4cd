"""Reads PointNav, ObjectNav and VLN-CE episode files, whatever the version of Habitat."""

from __future__ import annotations

import gzip
import json
import zlib
from collections import Counter
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any, Sequence

from agent_canvas import arrays

from .goals import qualified_id

# With the attributes of Habitat's own episodes; `key` is its id among these, and `task` the benchmark that it is from.
Episode = SimpleNamespace


def read_json(path: Path) -> Any:
    try:
        data = path.read_bytes()
        return json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read(path: Path) -> list[Episode]:
    """If the file lists no episodes, those in `content/` beside it are read."""
    episodes = _read_one(path)
    if not episodes:
        episodes = [episode for part in sorted(path.parent.glob("content/*.json*")) for episode in _read_one(part)]
    if not episodes:
        raise ValueError(f"{path}: there are no episodes in it, or in content/ beside it")
    uses = Counter(name for episode in episodes for name in set(_names(episode)))
    for episode in episodes:
        episode.key = next((name for name in _names(episode) if uses[name] == 1), qualified_id(episode))
    return episodes


def _names(episode: Episode) -> list[str]:
    """The shortest first. Replica's scenes differ only in their folders."""
    return [episode.episode_id, qualified_id(episode), f"{episode.scene_id}:{episode.episode_id}"]


def _read_one(path: Path) -> list[Episode]:
    listing = read_json(path)
    if not isinstance(listing, dict) or not isinstance(listing.get("episodes"), list):
        raise ValueError(f"{path}: it has no list of `episodes`")  # noqa: TRY004
    episodes, shared = [], {}
    for index, fields in enumerate(listing["episodes"]):
        try:
            goals = [_goal(goal) for goal in fields.get("goals") or []]
            if not goals and fields.get("object_category"):
                key = f"{PurePath(fields['scene_id']).name}_{fields['object_category']}"
                if key not in shared:
                    shared[key] = [_goal(goal) for goal in listing["goals_by_category"][key]]
                goals = shared[key]
            episodes.append(_episode(fields, index, goals))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: episodes[{index}]: {cause}") from None
    return episodes


def _goal(fields: Any) -> SimpleNamespace:
    places = (view["agent_state"]["position"] for view in fields.get("view_points") or [])
    states = (SimpleNamespace(position=arrays.vector("a view point", place, 3)) for place in places)
    return SimpleNamespace(
        position=arrays.vector("a goal's position", fields["position"], 3),
        object_category=fields.get("object_category"),
        view_points=[SimpleNamespace(agent_state=state) for state in states],
    )


def _episode(fields: Any, index: int, goals: list[SimpleNamespace]) -> Episode:
    spoken, is_search = fields.get("instruction"), any(goal.view_points for goal in goals)
    task = "objectnav" if is_search else "pointnav" if not spoken else "rxr" if spoken.get("language") else "r2r"
    rotation = arrays.vector("start_rotation", fields["start_rotation"], 4)
    if not any(rotation):
        raise ValueError("start_rotation is zero")
    return Episode(
        task=task,
        # Habitat numbers ObjectNav's episodes itself.
        episode_id=str(index if is_search else fields["episode_id"]),
        scene_id=arrays.label("scene_id", fields["scene_id"]),
        listed_scene=fields["scene_id"],
        scene_dataset_config=fields.get("scene_dataset_config") or "default",
        start_position=arrays.vector("start_position", fields["start_position"], 3),
        start_rotation=rotation,
        goals=goals,
        object_category=fields.get("object_category"),
        instruction=SimpleNamespace(instruction_text=spoken["instruction_text"]) if spoken else None,
        reference_path=[arrays.vector("reference_path", corner, 3) for corner in fields.get("reference_path") or []],
        truth=None,
    )


def add_truth(episodes: Sequence[Episode], listing: Path, given: Path | None) -> None:
    """nDTW's references, from VLN-CE's `SPLIT_gt.json.gz`: the `given` one, or else the one beside `listing`."""
    path = given or listing.with_name(listing.name.replace(".json", "_gt.json"))
    if given or (path != listing and path.is_file()):
        truth = read_json(path)
        for episode in episodes:
            try:
                episode.truth = arrays.table("locations", truth[episode.episode_id]["locations"], (3,))
            except (KeyError, TypeError, ValueError):
                raise ValueError(f"{path}: it has no `locations` for episode {episode.episode_id!r}") from None


def locate(episodes: Sequence[Episode], folders: Sequence[Path]) -> None:
    """Makes each scene and dataset config a path that exists, before any is loaded: Habitat aborts on a missing one."""
    known: dict[str, str | None] = {}

    def search(name: str) -> str | None:
        if name not in known:
            parts = PurePath(name).parts
            tails = (folder.joinpath(*parts[skip:]) for skip in range(len(parts)) for folder in folders)
            known[name] = next((str(path.absolute()) for path in tails if path.is_file()), None)
        return known[name]

    def find(episode: Episode, what: str, name: str) -> str:
        path = search(name)
        if path is None:
            raise ValueError(f"episode {episode.key!r}: the {what} {name!r} is not in {' or '.join(map(str, folders))}")
        return path

    for episode in episodes:
        has_dataset = episode.scene_dataset_config != "default"
        if has_dataset:
            episode.scene_dataset_config = find(episode, "dataset config", episode.scene_dataset_config)
        # A dataset may know a scene by a name that is no file's.
        if not has_dataset or PurePath(episode.scene_id).suffix:
            episode.scene_id = find(episode, "scene", episode.scene_id)
