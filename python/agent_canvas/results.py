"""What episodes add to a run's means, by the rules of `crates/runs/src/statistics.rs`."""

from __future__ import annotations

import csv
import math
import re
from pathlib import Path
from typing import Any, Sequence

from .shapes import Payload

COSTS = frozenset(
    ("distance", "error", "errors", "collision", "collisions", "steps", "length")
    + ("seconds", "time", "cost", "loss", "tokens", "latency", "calls")
)
FORMULA = re.compile('[\\s\x00-\x1f\x7f-\x9f"\ufeff\u200b]*[-=+@＝＋－＠]')


def is_lower_better(metric: str) -> bool:
    words = set(re.findall(r"[^\W_]+", metric.lower()))
    return bool(words & COSTS) and not words & {"reward", "success"}


def counted(episodes: Sequence[Payload]) -> dict[str, list[float | None]]:
    """For each metric, a value for each episode. One with an error has the worst score, and its last costs."""
    names = {name for episode in episodes for name in episode.get("metrics", {})}
    if not names and any("error" in episode for episode in episodes):
        names = {"success"}
    return {name: _column(name, episodes) for name in sorted(names)}


def _column(name: str, episodes: Sequence[Payload]) -> list[float | None]:
    own, is_cost = [episode.get("metrics", {}).get(name) for episode in episodes], is_lower_better(name)
    known = [value for value in own if value is not None]
    worst = max(known, default=None) if is_cost else min([0.0, *known])

    def count(episode: Payload, value: float | None) -> float | None:
        if "error" in episode:
            return value if is_cost and value is not None else worst
        return worst if value is None and not is_cost and name in episode.get("metrics", {}) else value

    return list(map(count, episodes, own))


def means(episodes: Sequence[Payload]) -> dict[str, float]:
    columns = {name: [value for value in column if value is not None] for name, column in counted(episodes).items()}
    found = {name: sum(values) / len(values) for name, values in columns.items() if values}
    return {name: mean for name, mean in found.items() if math.isfinite(mean)}


def write_csv(episodes: Sequence[Payload], path: Path) -> None:
    def cell(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    before, after, columns = ["scene", "episode_id"], ["seconds", "seed", "recording", "error"], counted(episodes)
    headings = [f"metrics/{name}" if name in before + after else name for name in columns]
    with open(path, "w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(map(cell, before + headings + after))
        for row, episode in enumerate(episodes):
            values = [column[row] for column in columns.values()]
            table.writerow(map(cell, [*map(episode.get, before), *values, *map(episode.get, after)]))
