"""The board of an episode, from the layers that it has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

COLUMNS = 6
MOST_PICTURES = 6
MOST_TEXTS = 4
MOST_SERIES = 8


def cards(kinds: Mapping[str, str]) -> list[dict[str, Any]]:
    """`kinds` has the kind of the layer at each path."""

    def card(kind: str, title: str, layers: list[str], columns: int, rows: int, **data: Any) -> dict[str, Any]:
        return {"id": layers[0], "type": kind, "title": title, "layers": layers, "span": [columns, rows], "data": data}

    def of(*wanted: str) -> list[str]:
        return [path for path, kind in kinds.items() if kind in wanted]

    def caption(path: str) -> str:
        return path.rsplit("/", 1)[-1].replace("_", " ").capitalize()

    def rows_of(row: list[dict[str, Any]], across: int) -> list[dict[str, Any]]:
        """Widens the cards of a short last row to fill it."""
        for index, one in enumerate(row):
            one["span"][0] = COLUMNS // min(across, len(row) - index // across * across)
        return row

    pictures = [card("image", caption(path), [path], 3, 6) for path in of("image", "depth")[:MOST_PICTURES]]
    texts = [card("markdown", caption(path), [path], 3, 4) for path in of("text")[:MOST_TEXTS]]
    charts = [card("chart", "Reward", ["reward"], 3, 4)]
    for group in "action", "observation", "info":
        paths = [path for path in of("scalar") if path.split("/")[0] == group]
        # A legend has only a path's last part, so the elements of different vectors do not share a chart.
        parents = [path.rpartition("/")[0] for path in paths]
        series = [path for path, parent in zip(paths, parents) if parent == parents[0]][:MOST_SERIES]
        if series:
            title = caption(parents[0] or group)
            charts.append(card("chart", title + f", {len(series)} of many" * (len(paths) > len(series)), series, 3, 4))
    return [
        *rows_of(pictures, 3 if len(pictures) % 3 == 0 else 2),
        card("metric", "Return", ["metrics/return"], 2, 2, decimals=2),
        card("metric", "Steps", ["metrics/steps"], 2, 2, decimals=0),
        card("markdown", "Episode", ["summary"], 2, 2),
        *rows_of(texts, 2),
        *rows_of(charts, 2),
        card("log", "Log", ["log"], 6, 3),
    ]
