"""The two ways in: `connect` and `record`."""

from __future__ import annotations

import json
import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Mapping, Sequence

from . import arrays, cards, grids, lifecycle, pictures
from .arrays import ArrayLike
from .errors import CanvasError, describe
from .graphs import Graph
from .live import Live
from .run import Run
from .sink import Sink, Thinning
from .spans import Span, Tracer
from .summary import scene_name
from .world import World

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .genai import Facts


class Canvas:
    """Holds worlds, and is closed at exit. Threads can share it; in a forked child it starts recordings of its own."""

    def __init__(self, make_sink: Callable[[], Sink], thinning: Thinning, name: str) -> None:
        self.closed = False
        self._make_sink, self._thinning = make_sink, thinning
        self._lock = lifecycle.Lock()
        self._worlds: dict[str, World] = {}
        self._tracer = Tracer(self, name)
        self._current: Sink | None = None
        self._sink()

    def __enter__(self) -> Canvas:  # noqa: PYI034
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close(describe(error))

    def world(
        self,
        name: str,
        up: str = "y",
        *,
        bounds: ArrayLike = None,
        agent: str | None = "agent",
        episode_id: object = None,
        scene: str | os.PathLike[str] | None = None,
        step_seconds: float = 0.125,
    ) -> World:
        """Starts a world and its recording, and finishes this canvas's earlier one of that name.

        `up` is "y", "z" or "-y". `bounds` is the least and the greatest corner, if they are known. `agent` is the path
        of the pose that the view follows. `episode_id` stands for the world in a run's summary; by default its name
        does. `scene` is Habitat's `scene_id`, or any name: runs are compared by it and the id. `step_seconds` is how
        long a step lasts when `set_time` is given no seconds.
        """
        arrays.choice("up", up, grids.TILTS)
        info: dict[str, Any] = {"name": arrays.label("name", name), "up": up, "bounds": None}
        info["agent"] = None if agent is None else arrays.label("agent", agent)
        if scene is not None:
            info["scene"] = scene_name(arrays.printable(scene))
        if bounds is not None:
            corners = [arrays.vector("bounds", corner, 3) for corner in arrays.table("bounds", bounds, (3,), 2)]
            info["bounds"] = {"min": list(map(min, *corners)), "max": list(map(max, *corners))}
        step_nanos = round(arrays.positive("step_seconds", step_seconds) * 1e9)
        world = World(self, info, arrays.printable(name if episode_id is None else episode_id), step_nanos)
        with self._lock:
            if world.name in self._worlds:
                self._worlds[world.name].close()
            world._open()
            self._worlds[world.name] = world
            lifecycle.watch(self)
        return world

    def span(
        self, name: str, *, world: World | bool | None = None, parent: Span | None = None, **facts: Unpack[Facts]
    ) -> Span:
        """Starts a span, for `with`. Its parent is the one whose `with` this thread or task is in, unless one is given.

        Its world is `world`, its parent's, or the only one that is open; with `world=False`, none. `Span` lists the
        other keywords.
        """
        return self._tracer.begin(name, True if world is None else world, parent, facts)

    def flush(self, timeout: float | None = None) -> bool:
        """Waits until all that was logged is recorded, and says whether it is.

        False means that something was refused since the last flush, or still waits for the engine. Without `timeout`
        it waits for as long as the engine makes progress; with one, that long, even for an engine that is away.
        """
        with self._lock:
            self._drain()
            if self._current and not self.closed:
                self._current.settle()
        return self._current is None or self._current.flush(timeout)

    def call(*positional: Any, **arguments: Any) -> Any:
        """`call(tool, **arguments)` calls an agent tool, after all that was logged, and returns its result."""
        # A tool's argument may have any name, and Python 3.7 has no positional-only parameters.
        if len(positional) != 2:
            raise TypeError("call takes a tool's name, and its arguments by keyword")
        canvas, tool = positional
        return canvas._call(tool, arguments)[0]

    def graph(
        self,
        source: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        example: str | None = None,
        canvas_id: str | None = None,
    ) -> Graph:
        """Puts a graph on the canvas, from a file on this machine, a dictionary or an `example`, and runs nothing.

        With only `canvas_id`, it is the one that this agent has there already.
        """
        if isinstance(source, (str, os.PathLike)):
            canvas_id = canvas_id or Path(source).stem
            try:
                source = dict(json.loads(Path(source).read_bytes()))
            except (TypeError, ValueError) as error:
                raise CanvasError(f"{source}: it is not a graph: {error}") from None
        if source is None and example is None and canvas_id is not None:
            return Graph(self, self.call("graph_check", canvas_id=canvas_id)["canvas_id"])
        return Graph(self, self.call("graph_open", canvas_id=canvas_id, graph=source, example=example)["canvas_id"])

    def screenshot(
        self,
        world: World | str | None = None,
        size: Sequence[int] | None = None,
        *,
        eye: ArrayLike = None,
        target: ArrayLike = None,
        **arguments: Any,
    ) -> bytes:
        """A PNG of a world, or else of the board, with all that was logged. Other arguments go to `view_screenshot`.

        `size` is (width, height). `eye` and `target` are in the world's own frame.
        """
        if world is not None:
            arguments["world"] = world if isinstance(world, str) else world.name
        if size is not None:
            arguments["width"], arguments["height"] = map(int, arrays.vector("size", size, 2))
        for name, point in ("eye", eye), ("target", target):
            if point is not None:
                arguments[name] = arrays.vector(name, point, 3)
        result, frames = self._call("view_screenshot", arguments)
        if not frames:
            raise CanvasError(f"the engine sent no picture: {result}")
        return frames[0]

    def close(self, error: str | None = None) -> None:
        """Finishes the open worlds, as cut short if there is an `error`. What the engine cannot take is spooled."""
        with self._lock:
            if self.closed:
                return
            self._tracer.cut_off(None, error)
            for world in list(self._worlds.values()):
                world.close(error)
            if self._current:
                self._current.close()
                self._stopping.set()
            self.closed = True
            if self in lifecycle.canvases:
                lifecycle.canvases.remove(self)

    def _call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[Any, list[bytes]]:
        self._drain()
        return self._sink().call(arrays.label("tool", tool), cards.plain("an argument", arguments))

    def _sink(self) -> Sink:
        with self._lock:
            if self.closed:
                raise CanvasError("the canvas is closed")
            if self._current is None:
                self._current, self._stopping = self._make_sink(), threading.Event()
                threading.Thread(target=self._pump, args=[self._current], name="canvas batches", daemon=True).start()
                lifecycle.watch(self)
            return self._current

    def _pump(self, sink: Sink) -> None:
        while not self._stopping.wait(sink.interval):
            with self._lock:
                if not self.closed:
                    self._drain()
                    sink.tick()

    def _drain(self) -> None:
        with self._lock:
            self._tracer.drain()
            for world in self._worlds.values():
                world._drain()

    def _secure(self) -> None:
        with self._lock:
            if self._current:
                self._drain()
                self._current.secure()

    def _after_fork(self) -> None:
        if self._current:
            self._current.disown()
        self._lock, self._current = lifecycle.Lock(), None
        self._tracer.start_afresh()
        for world in self._worlds.values():
            world._start_afresh()


def connect(
    name: str | None = None,
    *,
    address: str | None = None,
    token: str | None = None,
    colour: str = "lossless",
    every: int = 1,
    poses_only: bool = False,
    agent: str | None = None,
    controls: Sequence[str] = (),
) -> Canvas:
    """Attaches to this home's engine, or starts one: AGENT_CANVAS_PROGRAM, or `agent-canvas` from PATH.

    `name` lists this program among the workers. `address` ("HOST:PORT", or AGENT_CANVAS_ADDRESS) is another engine,
    which needs its `token` (or AGENT_CANVAS_TOKEN). `agent` owns the boards of `call`. `controls` is for `serve`.

    Recordings are lossless unless `colour="jpeg"`, `every=N` keeps each Nth camera frame, or `poses_only` leaves out
    the frames, clouds and maps that are not static.
    """
    thinning = _thinning(colour, every, poses_only)
    name = arrays.label("name", os.environ.get("AGENT_CANVAS_WORKER") or name or _script())
    hello = {"name": name, "controls": list(controls)}
    address = address or os.environ.get("AGENT_CANVAS_ADDRESS")
    token = (token or os.environ.get("AGENT_CANVAS_TOKEN", "")).strip()
    return Canvas(lambda: Live(hello, address, token, agent), thinning, name)


def record(
    folder: str | os.PathLike[str],
    *,
    colour: str = "lossless",
    every: int = 1,
    poses_only: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> Canvas:
    """Writes a run to `folder` with no engine: a recording for each world, and `summary.json`, which holds `settings`.

    Any number of processes and machines can share the folder. The other options are those of `connect`.
    """
    thinning, path = _thinning(colour, every, poses_only), Path(folder).expanduser().absolute()
    described = cards.plain("settings", dict(settings or {}))
    return Canvas(lambda: Run(path, described), thinning, _script())


def _script() -> str:
    script = Path(sys.argv[0]).stem.strip("-_") if getattr(sys, "argv", None) else ""
    return arrays.printable(script) if len(script) > 1 else "python"


def _thinning(colour: str, every: int, poses_only: bool) -> Thinning:
    arrays.choice("colour", colour, ("lossless", "jpeg"))
    if not isinstance(every, int) or every < 1:
        raise ValueError(f"every must be an integer from 1, not {every!r}")
    if colour == "jpeg":
        pictures.jpeg_encoder()
    return Thinning(colour == "jpeg", every, bool(poses_only))
