"""An episode's cards, laid out as the built-in simulator's are."""

from __future__ import annotations

from typing import Any, Collection, Mapping

COLUMNS = 6
MOST_PICTURES = 3
TITLES = {"rgb": "RGB"}
# Each place takes the first that the episode has.
HEADLINES = [
    [("distance_to_goal", "To goal", 1), ("path_length", "Walked", 1)],
    [("ndtw", "nDTW", 2), ("soft_spl", "Soft SPL", 2), ("spl", "SPL", 2), ("steps", "Steps", 0)],
    [("collisions", "Collisions", 0)],
]


def cards(pictures: Mapping[str, str], metrics: Collection[str], has_instruction: bool) -> list[dict[str, Any]]:
    """`pictures` has the layer of each sensor."""
    found: list[dict[str, Any]] = []

    def add(name: str, kind: str, title: str, layers: list[str], span: tuple[int, int], **data: Any) -> None:
        found.append({"id": name, "type": kind, "title": title, "layers": layers, "span": span, "data": data})

    if has_instruction:
        add("instruction", "markdown", "Instruction", ["instruction"], (COLUMNS, 3))
    shown = list(pictures.items())[:MOST_PICTURES]
    for sensor, path in shown:
        title = TITLES.get(sensor, sensor.replace("_", " ").capitalize())
        add(f"sensor-{sensor}", "image", title, [path], (COLUMNS // len(shown), 6 if len(shown) < 3 else 5))
    for choices in HEADLINES:
        name, title, decimals = next(choice for choice in choices if choice[0] in metrics)
        add(name, "metric", title, [f"metrics/{name}"], (2, 2), decimals=decimals)
    lengths = [f"metrics/{name}" for name in ("distance_to_goal", "path_length") if name in metrics]
    add("progress", "chart", "Progress", lengths, (COLUMNS, 4))
    add("log", "log", "Log", ["log", "collisions"], (4, 3))
    add("summary", "markdown", "Episode", ["summary"], (2, 3))
    return found
