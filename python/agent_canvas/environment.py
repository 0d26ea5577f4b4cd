"""A worker as a graph's environment. It acts only when asked, and what it logs goes back with each answer."""

from __future__ import annotations

import signal
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping

import numpy as np
import zmq

from . import arrays, shapes
from .canvas import Canvas
from .errors import describe, warn
from .nodes.packing import Packer, unpack
from .shapes import Payload
from .sink import Sink, Thinning

if TYPE_CHECKING:
    from .worker import Worker

SENSES = ("rgb", "depth", "goal", "instruction", "observation")
# An action that holds only this is a person's key.
PRESSED_KEY = "pressed_key"
# A worker that does not say is built as PointNav's agent is.
BODY = {"hfov": 90, "camera": ([0, 1.25, 0], None), "stride": 0.25, "turn": 10}


class Relay(Sink):
    """Holds the entries of the latest world until they are taken."""

    largest_row = 200 << 20

    def __init__(self) -> None:
        self.opening: Payload = {}
        self.entries: list[Payload] = []
        self._latest = 0

    def open(self, info: Payload, episode_id: str) -> int:
        self.opening, self.entries, self._latest = {"info": info, "id": episode_id}, [], self._latest + 1
        return self._latest

    def log(self, world: int, entries: list[Payload]) -> None:
        if world == self._latest:
            self.entries += entries

    def spans(self, spans: list[Payload]) -> None:
        warn("spans that belong to no world are left out of a graph's run: use the world's `span`")

    def finish(self, world: int, error: str | None) -> None: ...

    def recording_path(self, world: int) -> Path | None:
        return None

    def flush(self, timeout: float | None) -> bool:
        return True

    def secure(self) -> None: ...

    def close(self) -> None: ...

    def disown(self) -> None: ...


class Environment:
    def __init__(self, worker: Worker, resets: bool) -> None:
        self._worker, self._resets, self._relay = worker, resets, Relay()
        worker.canvas = Canvas(
            lambda: self._relay, Thinning(jpeg=False, every=1, poses_only=False), type(worker).__name__
        )

    def handle(self, request: Payload, packer: Packer) -> Payload:
        worker = self._worker
        if request["do"] == "truth":
            known = dict(worker.truth(request["wanted"]))
            boxes = known.pop("objects", None)
            return {"truth": packer.plain(_plain(known)), "objects": None if boxes is None else _boxes(boxes)}
        if request["do"] == "step":
            self._step(request["action"])
            return self._moment(packer)
        if "done" in vars(worker):
            worker.done = False
        options = {} if request["episode"] is None else {"episode_id": request["episode"]}
        worker.world = worker.reset(worker.canvas, **options) if self._resets else worker.open(worker.canvas)
        return {**self._moment(packer), **self._relay.opening}

    def _step(self, action: Any) -> None:
        worker = self._worker
        if isinstance(action, dict) and list(action) == [PRESSED_KEY]:
            # A key that means nothing here must not end a person's branch.
            try:
                action = worker.key(action[PRESSED_KEY])
            except ValueError as error:
                return worker.world.text("log", str(error), level="warning", accumulate=True)
            if action is None:
                return None
        return worker.step(action)

    def _moment(self, packer: Packer) -> Payload:
        worker = self._worker
        sensed = {**BODY, **worker.sense()}
        with worker.canvas._lock:
            worker.canvas._drain()
            entries, self._relay.entries = self._relay.entries, []
        lengths = {name: arrays.positive(name, sensed[name]) for name in ("hfov", "stride", "turn")}
        return {
            "entries": entries,
            "done": bool(worker.done),
            "senses": {name: packer.plain(_plain(sensed.get(name)), name.upper()) for name in SENSES},
            "pose": _pose(sensed["pose"]) if sensed.get("pose") else None,
            "body": {**lengths, "camera": _pose(sensed["camera"])},
        }


def _pose(pair: Any) -> Payload:
    return shapes.pose(pair[0], pair[1], "opengl")


def _boxes(objects: Any) -> list[Payload]:
    centers, sizes, labels = ([one[at] for one in objects] for at in range(3))
    return shapes.boxes(centers, sizes, None, labels) if labels else []


def _plain(value: Any) -> Any:
    """With what is neither data nor a container as its text, since an environment's info may hold anything."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind not in "biuf":
        return _plain(value.tolist())
    return value if value is None or isinstance(value, (str, int, float)) or hasattr(value, "__array__") else str(value)


def serve_graph(worker: Worker, resets: bool, address: str) -> None:
    """Answers until the process is ended."""
    # Which lets the worker close.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    environment = Environment(worker, resets)
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger = 0
    socket.connect(address)
    try:
        while True:
            # In short waits, since a signal that reaches another thread wakes nothing here.
            if socket.poll(250):
                socket.send_multipart(_answer(environment, unpack(socket.recv_multipart(copy=False))), copy=False)
    finally:
        worker.close()


def _answer(environment: Environment, request: Payload) -> list[Any]:
    packer = Packer()
    try:
        return packer.message(**{"is": "done"}, **environment.handle(request, packer))
    except Exception as error:  # noqa: BLE001 - the graph fails its node
        return Packer().message(**{"is": "failed"}, summary=describe(error), traceback=traceback.format_exc())
