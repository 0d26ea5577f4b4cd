"""A worker that speaks the wire itself, and so can say what the package never would."""

from __future__ import annotations

import secrets
from typing import Any

import msgpack
import zmq

from agent_canvas.home import worker_endpoint

from .home import PATIENCE, Home, Refused


class Dealer:
    def __init__(self, home: Home, stream: str = "") -> None:
        self.stream, self.seq = stream or secrets.token_hex(16), 0
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.setsockopt(zmq.RCVTIMEO, PATIENCE * 1000)
        self._socket.connect(worker_endpoint(home.path) or "")

    def __enter__(self) -> Dealer:  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close(linger=0)

    def _exchange(self, header: dict[str, Any], frames: list[bytes], awaited: str) -> None:
        self._socket.send_multipart([msgpack.packb({"v": 1, **header}), *frames], copy=False)
        while (answer := msgpack.unpackb(self._socket.recv_multipart()[0]))["type"] != awaited:
            if answer["type"] == "error":
                raise Refused(answer["error"])

    def hello(self, **more: Any) -> None:
        self._exchange({"type": "hello", "stream": self.stream, "name": "dealer", **more}, [], "welcome")

    def send(self, kind: str, *frames: bytes, **fields: Any) -> None:
        """Waits until it is acknowledged."""
        self.seq += 1
        self._exchange({"type": kind, "seq": self.seq, **fields}, list(frames), "ack")

    def open(self, world: int = 1, name: str = "dealt") -> None:
        self.send("open", world=world, info={"name": name, "up": "y"})

    def log(self, entries: list[Any], *frames: bytes) -> None:
        self.send("log", *frames, world=1, entries=entries)
