"""The board of an episode, from the layers that it has."""

from __future__ import annotations

from collections.abc import Mapping
from posixpath import dirname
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

    shown = of("image", "depth")[:MOST_PICTURES]
    pictures = [card("image", caption(path), [path], 3, 8 if len(shown) == 1 else 6) for path in shown]
    texts = [card("markdown", caption(path), [path], 3, 5) for path in of("text")[:MOST_TEXTS]]
    charts = [card("chart", "Reward", ["reward"], 3, 4)]
    for group in "action", "observation", "info":
        paths = [path for path in of("scalar") if path.split("/")[0] == group]
        # A legend has only a path's last part, so the elements of different vectors do not share a chart.
        series = [path for path in paths if dirname(path) == dirname(paths[0])]
        if series:
            title = caption(dirname(series[0]) if len(series) > 1 else series[0])
            title += f", first {MOST_SERIES}" if len(series) > MOST_SERIES else ""
            charts.append(card("chart", title, series[:MOST_SERIES], 3, 4))
    return [
        *rows_of(pictures, 3 if len(pictures) % 3 == 0 else 2),
        card("metric", "Return", ["metrics/return"], 2, 3, decimals=2),
        card("metric", "Steps", ["metrics/steps"], 2, 3, decimals=0),
        card("markdown", "Episode", ["summary"], 2, 3),
        *rows_of(texts, 2),
        *rows_of(charts, 2),
        card("log", "Log", ["log"], 6, 3),
    ]
