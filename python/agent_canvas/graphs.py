"""A graph on the canvas: changing it, running it, and following its events. The manual is docs/running-graphs.md."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Sequence

from .errors import CanvasWarning

if TYPE_CHECKING:
    from .canvas import Canvas

WAIT_SECONDS = 2
PAGE = 1000


class Graph:
    """One of this agent's graphs, from `Canvas.graph`. Each method returns its tool's result."""

    def __init__(self, canvas: Canvas, canvas_id: str) -> None:
        self.canvas_id = canvas_id
        self._canvas = canvas

    def edit(self, *edits: Mapping[str, Any]) -> Any:
        """Applies typed operations, all or nothing, such as `{"op": "configure", "id": "env", "config": {...}}`."""
        return self._call("graph_edit", edits=list(edits))

    def start(self, *, full_speed: bool = False) -> Any:
        """Starts a run, and returns at once."""
        return self._call("graph_run", wait_seconds=0, full_speed=full_speed)

    def run(self, *, full_speed: bool = False) -> Any:
        """Runs until the end or a breakpoint. The result has `phase`, `verdict`, `metrics` and `recording`."""
        run = self.start(full_speed=full_speed)
        while run["phase"] == "running":
            run = self._call("graph_control", action="wait", wait_seconds=WAIT_SECONDS)
        return run

    def control(self, action: str) -> Any:
        """`action` is wait, play, pause, step_firing, step_iteration, stop or reset. Only play returns at once."""
        return self._call("graph_control", action=action, wait_seconds=0 if action == "play" else None)

    def events(self, types: Sequence[str] = (), *, pictures: bool = False) -> Iterator[dict[str, Any]]:
        """Yields the latest run's events from its start, as they come, until it has ended.

        The run does not wait. If events were too old to keep by the time they were asked for, a CanvasWarning says how
        many, and their `number`s have a gap. With `pictures`, `nav_step` has `rgb_base64` and `depth_base64`.
        """
        wanted = [types] if isinstance(types, str) else list(types)
        place: dict[str, Any] = {}
        while True:
            page = self._call(
                "graph_events", types=wanted, pictures=pictures, limit=PAGE, wait_seconds=WAIT_SECONDS, **place
            )
            if page["skipped"]:
                warnings.warn(f"{page['skipped']} events were skipped: the run is faster", CanvasWarning, stacklevel=2)
            yield from page["events"]
            if page["phase"] == "ended":
                return
            place = {"execution_id": page["execution_id"], "after": page["after"]}

    def _call(self, tool: str, **arguments: Any) -> Any:
        return self._canvas.call(tool, canvas_id=self.canvas_id, **arguments)
