"""The thread that speaks the wire of docs/wire.md."""

from __future__ import annotations

import contextlib
import itertools
import socket
import threading
import time
from collections import deque
from typing import Any

import msgpack
import zmq

from . import home
from .errors import warn
from .outbox import Outbox, pack
from .shapes import Payload

TICK = 0.2
PING_SECONDS = 1.0
SILENT_SECONDS = 5.0
# An engine that answers pings, and records nothing.
STALLED_SECONDS = 15.0


class Link:
    """Delivers an outbox. All that other threads may read or change is guarded by the outbox's `changed`."""

    def __init__(self, outbox: Outbox, token: str | None, is_quiet: bool = False) -> None:
        self.outbox, self._token, self._is_quiet = outbox, token, is_quiet
        self.is_welcome, self.was_welcome, self.was_refused = False, False, False
        self.failure: str | None = None
        self.recordings: dict[int, str] = {}
        # The name of each open world, and those worlds whose rows the engine now drops without a word.
        self.names: dict[int, str] = {}
        self.dropped: set[int] = set()
        self.commands: deque[Payload] = deque()
        # By the id of each call that waits: None, and then its reply.
        self.replies: dict[int, tuple[Payload, list[bytes]] | None] = {}
        self.call_ids = itertools.count(1)
        # Calls and results, each with the `seq` that it follows.
        self._asides: deque[tuple[int, bytes]] = deque()
        self._in_flight: deque[tuple[int, int]] = deque()
        self._sent, self._window = 0, (0, 0)
        self._clock = self._heard = self._progressed = self._pinged = self._greeted = self._dialled = 0.0
        self._socket: Any = None
        self._endpoint: str | None = None
        self._refusals: set[str] = set()
        self._is_stopping = False
        self._parting_error: str | None = None
        self._bell, self._rope = socket.socketpair()
        self._rope.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="canvas link", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        if not self._is_stopping:
            with contextlib.suppress(BlockingIOError):
                self._rope.send(b".")

    def send_aside(self, header: Payload) -> None:
        self._asides.append((self.outbox.last, pack(header)))
        self.wake()

    def stop(self, error: str | None = None) -> None:
        """Says `bye` if all is delivered. With `error`, that ends the open worlds as cut short."""
        with self.outbox.changed:
            if self._is_stopping:
                return
            self.wake()
            self._is_stopping, self._parting_error = True, error
        self._thread.join(SILENT_SECONDS)
        if not self._thread.is_alive():
            self._bell.close()
            self._rope.close()

    def _run(self) -> None:
        context, last = zmq.Context(), time.monotonic()
        try:
            while not self.failure:
                # Time in which this process was suspended, or its interpreter held, is not the engine's silence.
                now = time.monotonic()
                self._clock, last = self._clock + min(now - last, 3 * TICK), now
                with self.outbox.changed:
                    self._receive()
                    if not self.failure:
                        self._watch(context)
                        self._send()
                    self.outbox.changed.notify_all()
                    if self._is_stopping:
                        break
                waited = [(self._bell.fileno(), zmq.POLLIN)] + ([(self._socket, zmq.POLLIN)] if self._socket else [])
                if self._bell.fileno() in dict(zmq.zmq_poll(waited, int(TICK * 1000))):
                    self._bell.recv(65536)
        except Exception as error:  # noqa: BLE001 - whoever waits on this thread must hear that it has ended
            self.failure = f"{type(error).__name__}: {error}"
        with self.outbox.changed:
            is_done = self.is_welcome and self.outbox.is_empty and not self.failure
            if is_done:
                self._say({"type": "bye", **({"error": self._parting_error} if self._parting_error else {})})
            elif self.failure:
                self._go_away(f"the link to the engine has ended ({self.failure})")
            self.outbox.is_away = True
            self._fail_calls()
            self.outbox.changed.notify_all()
        context.destroy(linger=1000 if is_done else 0)

    def _say(self, header: Payload) -> None:
        if self._socket:
            self._socket.send(pack(header))

    def _watch(self, context: Any) -> None:
        outbox, now = self.outbox, self._clock
        if outbox.is_empty or not self.is_welcome:
            self._progressed = now
        is_silent = now - self._heard > SILENT_SECONDS
        if is_silent:
            self.is_welcome = False
            self._go_away("the engine does not answer")
        elif now - self._progressed > STALLED_SECONDS:
            self._go_away("the engine has stalled")
        if not self.is_welcome:
            endpoint = outbox.label["address"] or home.worker_endpoint(outbox.home)
            if endpoint != self._endpoint or now - self._dialled > SILENT_SECONDS:
                self._dial(context, endpoint)
        elif now - self._pinged >= PING_SECONDS:
            self._pinged = now
            self._say({"type": "ping"})

    def _dial(self, context: Any, endpoint: str | None) -> None:
        if self._socket:
            self._socket.close(linger=0)
        self._socket, self._endpoint, self._dialled = None, endpoint, self._clock
        if endpoint:
            self._socket = context.socket(zmq.DEALER)
            # The window bounds the queue, so sending never blocks.
            self._socket.setsockopt(zmq.SNDHWM, 0)
            self._socket.setsockopt(zmq.IPV6, "[" in endpoint)
            self._socket.connect(endpoint)
            self._greet()

    def _greet(self) -> None:
        self.is_welcome, self._greeted = False, self._clock
        hello = {key: self.outbox.label[key] for key in ("stream", "name", "controls")}
        self._say({"type": "hello", **hello, **({"token": self._token} if self._token else {})})

    def _go_away(self, cause: str) -> None:
        outbox = self.outbox
        if outbox.is_away:
            return
        outbox.is_away = True
        self._fail_calls()
        trouble = outbox.spill()
        if self._is_quiet or (self.failure and not self.was_welcome and outbox.is_empty):
            return
        if trouble:
            warn(f"{cause}. The job goes on, but its data cannot be spooled: {trouble}")
        else:
            warn(
                f"{cause}. The job goes on, and its data is kept in {outbox.home / 'spool'} until the engine is back. "
                "If this process ends first, the next connect() or `python -m agent_canvas deliver` sends it."
            )

    def _fail_calls(self) -> None:
        self._asides.clear()
        for call, reply in self.replies.items():
            self.replies[call] = reply or ({"error": "the engine went away before it answered"}, [])

    def _send(self) -> None:
        while self.is_welcome:
            while self._asides and self._asides[0][0] <= self._sent:
                self._socket.send(self._asides.popleft()[1])
            message = self.outbox.get(self._sent + 1)
            if message is None:
                return
            flying = sum(size for _, size in self._in_flight)
            if flying and (flying + message.size > self._window[0] or len(self._in_flight) >= self._window[1]):
                return
            # Copied, because pyzmq's way of lending a buffer stops working at exit.
            # With a copy: to send without one needs a thread of pyzmq's, which is gone when we flush at exit.
            self._socket.send_multipart(message.frames)
            self._in_flight.append((message.seq, message.size))
            self._sent = message.seq

    def _receive(self) -> None:
        while self._socket and not self.failure and self._socket.poll(0):
            packed, *frames = self._socket.recv_multipart()
            self._heard = self._clock
            self._take(msgpack.unpackb(packed, raw=False), frames)

    def _take(self, header: Payload, frames: list[bytes]) -> None:
        kind, outbox = header.get("type"), self.outbox
        if kind == "welcome" and header["seq"] < outbox.acknowledged:
            self.failure = "this engine does not have the start of the stream"
        elif kind == "welcome":
            if self.was_welcome and not outbox.is_away:
                self._fail_calls()
            self.is_welcome = self.was_welcome = True
            self._window, self._sent = (header["window"], header["window_messages"]), 0
            self._in_flight.clear()
            self._acknowledge(header["seq"])
        elif kind == "ack" and header["seq"] > outbox.acknowledged:
            self._acknowledge(header["seq"])
        elif kind == "pong" and header.get("receiving") and self.is_welcome:
            # A large message is still arriving, and pings wait behind it.
            outbox.is_away, self._progressed = False, self._clock
        elif kind == "opened":
            self.recordings[header["world"]] = header["recording"]
            self.dropped.discard(header["world"])
        elif kind == "reply" and header["id"] in self.replies:
            self.replies[header["id"]] = header, frames
        elif kind == "command" and header.get("name") in outbox.label["controls"]:
            self.commands.append(header)
        elif kind == "command":
            self._say({"type": "result", "id": header["id"], "error": f"this worker has no {header.get('name')}"})
        elif kind == "error":
            self._take_error(header)

    def _acknowledge(self, seq: int) -> None:
        self.outbox.acknowledge(seq)
        self.outbox.is_away, self._progressed = False, self._clock
        self._sent = max(self._sent, self.outbox.acknowledged)
        while self._in_flight and self._in_flight[0][0] <= seq:
            self._in_flight.popleft()

    def _take_error(self, header: Payload) -> None:
        text = str(header.get("error"))
        if header.get("fatal"):
            self.failure = text
        elif header.get("hello") or "expected" in header:
            # The connection is new, or a message is missing. Each that was on its way gets this answer.
            if self.is_welcome or self._clock - self._greeted > PING_SECONDS:
                self._greet()
        else:
            self.was_refused = True
            for world, name in self.names.items():
                if text.startswith(f"{name} is no longer recorded") or f"world {world} is not recorded" in text:
                    self.dropped.add(world)
            if text not in self._refusals and len(self._refusals) < 100:
                self._refusals.add(text)
                warn(f"the engine refused data: {text}")
