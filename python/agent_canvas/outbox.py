"""A stream's messages, from their numbering until the engine acknowledges them."""

from __future__ import annotations

import threading
from collections import deque
from pathlib import Path

import msgpack

from .errors import warn
from .shapes import Payload
from .spool import Message, Spool

MEMORY_BYTES = 48 << 20
MEMORY_MESSAGES = 4096


def pack(header: Payload) -> bytes:
    data: bytes = msgpack.packb({"v": 1, **header}, use_bin_type=True)
    return data


class Outbox:
    """The oldest are in memory. While there is a spool, all of them are in that too. Callers hold `changed`."""

    def __init__(self, home: Path, label: Payload, spool: Spool | None = None) -> None:
        self.home, self.label, self.spool = home, label, spool
        self.changed = threading.Condition()
        first, self.last = spool.extent() if spool else (1, 0)
        self.acknowledged = first - 1
        self.is_away = False
        self.has_lost = False
        self._memory: deque[Message] = deque()
        self._bytes = 0
        # While a spool is being worked off, the caller may add half of what the engine takes.
        self._allowance = 0

    @property
    def is_empty(self) -> bool:
        return self.acknowledged >= self.last

    @property
    def _is_full(self) -> bool:
        return self._bytes >= MEMORY_BYTES or len(self._memory) >= MEMORY_MESSAGES

    @property
    def has_room(self) -> bool:
        return self.is_away or (self._allowance >= 0 if self.spool else not self._is_full)

    def put(self, header: Payload, frames: list[bytes]) -> bool:
        """False if it is lost, since neither the engine nor the disk takes it."""
        message = Message(self.last + 1, [pack({**header, "seq": self.last + 1}), *frames])
        is_data = header["type"] in ("log", "spans")
        if self.is_away and not self.spool:
            self.spill(coming=message.size)
        if self.spool:
            try:
                self.spool.append(message, may_use_reserve=not is_data)
            except OSError as error:
                return self._lose(error)
            self._allowance -= 0 if self.is_away else message.size
        elif self.is_away and self._is_full and is_data:
            return self._lose("memory is full too")
        else:
            self._hold(message)
        self.last += 1
        return True

    def _lose(self, cause: object) -> bool:
        if not self.has_lost:
            warn(f"data is being lost: the engine is away, and it cannot be spooled to {self.home / 'spool'}: {cause}")
        self.has_lost = True
        return False

    def _hold(self, message: Message) -> None:
        self._memory.append(message)
        self._bytes += message.size

    def spill(self, coming: int = 0) -> OSError | None:
        """Puts all on disk, with room for `coming` bytes more, or says why not."""
        if self.spool or (self.is_empty and not coming):
            return None
        spool = None
        try:
            spool = Spool.create(self.home, self.label, self.acknowledged + 1, self._bytes + coming)
            for message in self._memory:
                spool.append(message, may_use_reserve=True)
        except OSError as error:
            if spool:
                spool.remove()
            return error
        self.spool, self._allowance = spool, 0
        return None

    def get(self, seq: int) -> Message | None:
        """None if there is no such message yet, or no room to read it."""
        index = seq - self.acknowledged - 1
        if index == len(self._memory) and seq <= self.last and self.spool and not self._is_full:
            message = self.spool.read(after=seq - 1)
            if message is None or message.seq != seq:
                raise OSError(f"{self.spool.folder} lacks message {seq}")
            self._hold(message)
        return self._memory[index] if index < len(self._memory) else None

    def acknowledge(self, seq: int) -> None:
        while self._memory and self._memory[0].seq <= seq:
            size = self._memory.popleft().size
            self._bytes -= size
            self._allowance = min(self._allowance + size // 2, MEMORY_BYTES)
        self.acknowledged = max(self.acknowledged, min(seq, self.last))
        if self.spool and self.is_empty:
            self.spool.remove()
            self.spool = None
        elif self.spool:
            self.spool.drop(self.acknowledged)
