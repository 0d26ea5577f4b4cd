"""A stream's messages on disk, until an engine has them."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from pathlib import Path
from typing import BinaryIO, Iterator, NamedTuple

import msgpack

from . import locks
from .run import disk_reserve, require_room
from .shapes import Payload

VERSION = 1
SEGMENT_BYTES = 64 << 20
# It says whose the messages are, and its lock is held by the one process that may deliver them.
LABEL = "stream.json"


class Message(NamedTuple):
    seq: int
    frames: list[bytes]

    @property
    def size(self) -> int:
        return sum(map(len, self.frames))


class Spool:
    """A folder of segments, each named by its first `seq`. A record is a length and a packed message."""

    def __init__(self, folder: Path, lock: BinaryIO) -> None:
        self.folder, self._lock = folder, lock
        self.label: Payload = json.loads(lock.read())
        self._segments = sorted(int(path.stem) for path in folder.glob("*.segment"))
        self._written = 0
        self._cursor = (0, 0)

    @staticmethod
    def create(home: Path, label: Payload, first: int, size: int) -> Spool:
        """Only if the disk has room for `size` bytes beyond its reserve."""
        folder = home / "spool" / f"{label['stream']}-{first}"
        home.mkdir(0o700, parents=True, exist_ok=True)
        require_room(home, disk_reserve() + size)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # Others pass over an empty label, so it is locked before it is filled.
        (folder / LABEL).touch()
        lock = _locked(folder, waits=True)
        lock.write(json.dumps({**label, "version": VERSION}).encode())
        lock.seek(0)
        return Spool(folder, lock)

    @staticmethod
    def orphans(home: Path) -> Iterator[Spool]:
        """Those whose process has gone, each locked, the oldest first."""
        found = []
        for label in (home / "spool").glob(f"[0-9a-f]*/{LABEL}"):
            with contextlib.suppress(OSError):
                found.append((label.stat().st_mtime, label.parent))
        for _, folder in sorted(found):
            try:
                spool = Spool(folder, _locked(folder))
            except (OSError, ValueError):
                continue
            # Whoever held the lock a moment ago may have finished.
            if (folder / LABEL).exists():
                yield spool
            else:
                spool.release()

    def _path(self, first: int) -> Path:
        return self.folder / f"{first:012}.segment"

    def append(self, message: Message, may_use_reserve: bool) -> None:
        if not may_use_reserve:
            require_room(self.folder, disk_reserve())
        if not self._segments or self._written > SEGMENT_BYTES:
            self._path(message.seq).touch()
            self._segments.append(message.seq)
            self._written = 0
        data = msgpack.packb(tuple(message), use_bin_type=True)
        with open(self._path(self._segments[-1]), "r+b") as file:
            # Over whatever a failed write has left.
            file.truncate(file.seek(self._written))
            file.write(len(data).to_bytes(8, "little"))
            file.write(data)
        self._written += 8 + len(data)

    def read(self, after: int) -> Message | None:
        """The first message past `after`, which never goes back."""
        for first in self._segments:
            if first < self._cursor[0]:
                continue
            with open(self._path(first), "rb") as file:
                file.seek(self._cursor[1] if first == self._cursor[0] else 0)
                for length in _lengths(file):
                    message = Message(*msgpack.unpackb(file.read(length), raw=False))
                    self._cursor = first, file.tell()
                    if message.seq > after:
                        return message
        return None

    def extent(self) -> tuple[int, int]:
        """The first and the last `seq`."""
        if not self._segments:
            return 1, 0
        with open(self._path(self._segments[-1]), "rb") as file:
            count = sum(1 for length in _lengths(file) if file.seek(length, os.SEEK_CUR))
        return self._segments[0], self._segments[-1] + count - 1

    def drop(self, acknowledged: int) -> None:
        while len(self._segments) > 1 and self._segments[1] <= acknowledged + 1:
            self._path(self._segments.pop(0)).unlink()

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / LABEL).unlink()
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def release(self) -> None:
        self._lock.close()


def _locked(folder: Path, waits: bool = False) -> BinaryIO:
    with contextlib.ExitStack() as undo:
        lock = undo.enter_context(open(folder / LABEL, "r+b", buffering=0))
        locks.lock(lock, waits)
        undo.pop_all()
    return lock


def _lengths(file: BinaryIO) -> Iterator[int]:
    """Of each whole record, with the file at its start. A killed writer can leave the last one cut short."""
    size = os.fstat(file.fileno()).st_size
    while True:
        length = int.from_bytes(file.read(8), "little")
        if not 0 < length <= size - file.tell():
            return
        yield length
