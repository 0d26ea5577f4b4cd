"""What an episode asks for."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any

from agent_canvas import World

from .versions import triple

GREEN = (61, 214, 140)
AMBER = (240, 178, 70)


def scene_name(episode: Any) -> str:
    return PurePath(episode.scene_id).name.split(".")[0]


def qualified_id(episode: Any) -> str:
    """Most data sets number their episodes afresh in each scene."""
    return f"{scene_name(episode)}:{episode.episode_id}"


def goals_of(episode: Any) -> list[Any]:
    return list(getattr(episode, "goals", None) or [])


def view_points(goal: Any) -> list[list[float]]:
    return [triple(view.agent_state.position) for view in getattr(goal, "view_points", None) or []]


def destinations(episode: Any) -> list[list[float]]:
    return [place for goal in goals_of(episode) for place in view_points(goal) or [triple(goal.position)]]


def instruction(episode: Any) -> str | None:
    text = getattr(getattr(episode, "instruction", None), "instruction_text", None)
    category = getattr(episode, "object_category", None)
    return text or (f"Find: {category}" if category else None)


def route(episode: Any) -> list[list[float]]:
    """The way that the instruction describes."""
    corners = getattr(episode, "reference_path", None)
    return [] if corners is None else [triple(corner) for corner in corners]


def log(world: World, episode: Any, shortest: list[list[float]], radius: float | None) -> None:
    goals = goals_of(episode)
    for index, goal in enumerate(goals):
        path = "goal" if len(goals) == 1 else f"goal/{index}"
        label = getattr(goal, "object_category", None) or getattr(episode, "object_category", None) or "Goal"
        world.text(path, label, level="success", position=triple(goal.position), static=True)
        places = view_points(goal)
        if places:
            world.points(f"{path}/view_points", places, static=True, color=GREEN, size=5)
    if radius is not None and goals and not any(view_points(goal) for goal in goals):
        world.scalar("goal/radius", radius, static=True, unit="m")
    if shortest:
        world.trajectory("shortest_path", shortest, static=True, color=GREEN, size=2)
    if route(episode):
        world.trajectory("reference_path", route(episode), static=True, color=AMBER, size=2)
    text = instruction(episode)
    if text:
        world.text("instruction", text, static=True)
