"""The sink that streams to an engine."""

from __future__ import annotations

import os
import secrets
import struct
import threading
import time
from pathlib import Path
from typing import Any

import msgpack

from . import home, lifecycle
from .delivery import Delivery
from .errors import CanvasError, warn
from .link import TICK, Link
from .outbox import Outbox
from .shapes import Payload
from .sink import Sink

SMALLEST_FRAME = 1 << 16
# The most that closing waits for the delivery of what other jobs left.
COURIER_SECONDS = 3.0


def _lift(value: Any, frames: list[bytes]) -> Any:
    """Moves large arrays to raw frames, so that they are not packed."""
    if isinstance(value, bytes) and len(value) >= SMALLEST_FRAME:
        frames.append(value)
        return msgpack.ExtType(1, struct.pack("<I", len(frames) - 1))
    if isinstance(value, dict):
        return {key: _lift(item, frames) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_lift(item, frames) for item in value]
    return value


class Live(Sink):
    # A message holds 256 MB, and small rows travel with a large one.
    largest_row = 200 << 20

    def __init__(self, hello: Payload, address: str | None, token: str | None, agent: str | None) -> None:
        folder, self._agent, self._worlds = home.locate(), agent or home.default_agent(), 0
        self._address = home.remote_endpoint(address) if address else None
        # A managed worker does not outlive its engine, let alone start another.
        if not address and not os.environ.get("AGENT_CANVAS_WORKER"):
            home.ensure_engine(folder)
        self._outbox = outbox = Outbox(folder, {**hello, "stream": secrets.token_hex(16), "address": self._address})
        self._link = link = Link(outbox, token)
        self._unsent: dict[int, list[Payload]] = {}
        with outbox.changed:
            outbox.changed.wait_for(lambda: link.was_welcome or outbox.is_away)
        if link.failure:
            link.stop()
            raise CanvasError(f"the engine{f' at {address}' if address else ''} refused this worker: {link.failure}")
        self._delivery = Delivery(folder, self._address, token)
        self._courier = threading.Thread(target=self._delivery.run, name="canvas delivery", daemon=True)
        if link.was_welcome:
            self._courier.start()

    def _put(self, header: Payload, frames: list[bytes]) -> bool:
        with self._outbox.changed:
            is_kept, link, world = self._outbox.put(header, frames), self._link, header.get("world", 0)
            if header["type"] == "open":
                link.names[world] = header["info"]["name"]
            elif header["type"] == "close":
                link.names.pop(world)
            elif world in link.dropped:
                link.was_refused = True
            link.wake()
        return is_kept

    def open(self, info: Payload, episode_id: str) -> int:
        self._worlds += 1
        self._put({"type": "open", "world": self._worlds, "info": info}, [])
        return self._worlds

    def wait_for_room(self) -> None:
        outbox = self._outbox
        with outbox.changed:
            # The link notifies at each tick, so a signal is seen.
            outbox.changed.wait_for(lambda: outbox.has_room or lifecycle.is_hurried())
            if not outbox.has_room:
                outbox.spill()

    def log(self, world: int, entries: list[Payload]) -> None:
        frames: list[bytes] = []
        entries = self._unsent.pop(world, []) + entries
        if not self._put({"type": "log", "world": world, "entries": _lift(entries, frames)}, frames):
            # Later rows need their layers' modes and styles.
            self._unsent[world] = [entry for entry in entries if "declare" in entry]

    def spans(self, spans: list[Payload]) -> None:
        self._put({"type": "spans", "spans": spans}, [])

    def finish(self, world: int, error: str | None) -> None:
        self._put({"type": "close", "world": world, **({"error": error} if error else {})}, [])

    def recording_path(self, world: int) -> Path | None:
        outbox, recordings, last = self._outbox, self._link.recordings, self._outbox.last
        with outbox.changed:
            outbox.changed.wait_for(lambda: world in recordings or outbox.acknowledged >= last or outbox.is_away)
        return Path(recordings[world]) if world in recordings else None

    def flush(self, timeout: float | None) -> bool:
        outbox, link, last = self._outbox, self._link, self._outbox.last

        def is_settled() -> bool:
            return outbox.acknowledged >= last or bool(link.failure) or (outbox.is_away and timeout is None)

        with outbox.changed:
            outbox.changed.wait_for(is_settled, timeout)
            is_whole = outbox.acknowledged >= last and not link.was_refused and not outbox.has_lost
            link.was_refused = outbox.has_lost = False
        return is_whole

    def secure(self) -> None:
        with self._outbox.changed:
            trouble = self._outbox.spill()
        if trouble:
            warn(f"what the engine has not yet taken cannot be spooled, and may end with this process: {trouble}")

    def close(self) -> None:
        outbox = self._outbox
        try:
            with outbox.changed:
                outbox.changed.wait_for(lambda: outbox.is_empty or outbox.is_away or lifecycle.is_hurried())
                outbox.spill()
                # A signal that is put off has other canvases to secure.
                outbox.changed.wait_for(lambda: outbox.is_empty or outbox.is_away or lifecycle.is_put_off())
            self._wait_for_courier(0 if outbox.is_away else COURIER_SECONDS)
        finally:
            self._delivery.stop()
            self._link.stop()
            self.secure()
            if outbox.spool:
                outbox.spool.release()
        self._wait_for_courier(5 * TICK)

    def _wait_for_courier(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._courier.is_alive() and time.monotonic() < deadline and not lifecycle.is_hurried():
            self._courier.join(TICK)

    def disown(self) -> None:
        self._delivery.disown()
        if self._outbox.spool:
            self._outbox.spool.release()

    def call(self, tool: str, arguments: Payload) -> tuple[Any, list[bytes]]:
        outbox, link = self._outbox, self._link
        with outbox.changed:
            if outbox.is_away:
                raise CanvasError(f"{tool}: the engine is away")
            number = next(link.call_ids)
            link.replies[number] = None
            try:
                link.send_aside(
                    {"type": "call", "id": number, "tool": tool, "arguments": arguments, "agent": self._agent}
                )
                reply, frames = outbox.changed.wait_for(lambda: link.replies[number]) or ({}, [])
            finally:
                del link.replies[number]
        if reply.get("error"):
            raise CanvasError(f"{tool}: {reply['error']}")
        return reply.get("result"), frames

    def next_command(self, timeout: float) -> Payload | None:
        with self._outbox.changed:
            commands = self._link.commands
            return commands.popleft() if self._outbox.changed.wait_for(lambda: commands, timeout) else None

    def answer(self, command: Payload, error: str | None) -> None:
        with self._outbox.changed:
            self._link.send_aside({"type": "result", "id": command["id"], **({"error": error} if error else {})})
