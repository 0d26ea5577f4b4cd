"""Writes the MCAP of docs/recordings.md."""

from __future__ import annotations

import functools
import importlib
import io
import json
import os
import struct
import zlib
from collections import Counter
from pathlib import Path
from typing import Callable, Iterable, Mapping, Tuple

from .shapes import Payload

MAGIC = b"\x89MCAP0\r\n"
PROFILE = "agent_canvas"
HEADER, FOOTER, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX = 1, 2, 4, 5, 6, 7, 8
STATISTICS, METADATA, METADATA_INDEX, SUMMARY_OFFSET, DATA_END = 11, 12, 13, 14, 15
SHARED_NAME_LENGTH = len("scene-0123456789abcdef.mcap")

# The channel, the step, the nanoseconds and the packed row.
Message = Tuple[int, int, int, bytes]


@functools.lru_cache(maxsize=None)
def _compression() -> tuple[str, Callable[[bytes], bytes]]:
    for module in "compression.zstd", "zstandard":
        try:
            library = importlib.import_module(module)
        except ImportError:
            continue
        if module == "zstandard":
            return "zstd", lambda data: library.ZstdCompressor(level=1).compress(data)  # noqa: B023
        return "zstd", functools.partial(library.compress, level=1)
    return "", bytes


def _record(opcode: int, *parts: bytes) -> bytes:
    return b"".join([struct.pack("<BQ", opcode, sum(map(len, parts))), *parts])


def _sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _text(text: str) -> bytes:
    return _sized(text.encode())


def _texts(pairs: Mapping[str, str]) -> bytes:
    return _sized(b"".join(_text(key) + _text(value) for key, value in pairs.items()))


def _pairs(layout: str, pairs: Iterable[tuple[int, int]]) -> bytes:
    return _sized(b"".join(struct.pack(layout, *pair) for pair in pairs))


class McapFile:
    """Each write is whole records, so a killed process leaves a file that is at worst cut short."""

    def __init__(self, path: Path, info: Payload) -> None:
        self._file = io.FileIO(path, "x")
        self._end, self._is_sealed = 0, False
        self._channels: list[bytes] = []
        self._chunk_indexes = bytearray()
        self._chunks = 0
        self._counts: Counter[int] = Counter()
        self._span: list[int] = []
        head = MAGIC + _record(HEADER, _text(PROFILE), _text("agent_canvas for Python"))
        # The last pair keeps room for `share`.
        pairs = {"version": "1", "world": json.dumps(info), "unused": " " * SHARED_NAME_LENGTH}
        metadata = _record(METADATA, _text(PROFILE), _texts(pairs))
        self._metadata = len(head), len(metadata)
        self._append(head + metadata)

    def share(self, name: str) -> None:
        """Names the recording whose layers belong to this one too."""
        pair = _text("shared") + _text(name)
        self._write(pair, sum(self._metadata) - len(pair))

    def add_channel(self, spec: Payload) -> int:
        number, topic = len(self._channels) + 1, "{path}:{kind}".format(**spec["key"])
        if number > 0xFFFF:
            raise OSError("a recording holds at most 65,535 layers")
        head = struct.pack("<HH", number, 0)
        record = _record(CHANNEL, head, _text(topic), _text("msgpack"), _texts({"layer": json.dumps(spec)}))
        self._append(record)
        self._channels.append(record)
        return number

    def add_chunk(self, messages: list[Message]) -> None:
        parts, size = [], 0
        places: dict[int, list[tuple[int, int]]] = {}
        for channel, step, nanos, data in messages:
            places.setdefault(channel, []).append((nanos, size))
            parts += [struct.pack("<BQHIQQ", MESSAGE, 22 + len(data), channel, step, nanos, nanos), data]
            size += 31 + len(data)
        records, times = b"".join(parts), [message[2] for message in messages]
        compression, compress = _compression()
        stored, span = compress(records), struct.pack("<QQ", min(times), max(times))
        sizes = struct.pack("<QI", size, zlib.crc32(records))
        chunk = _record(CHUNK, span, sizes, _text(compression), struct.pack("<Q", len(stored)), stored)
        start, indexes, offsets = self._end, b"", []
        for channel, entries in places.items():
            offsets.append((channel, start + len(chunk) + len(indexes)))
            indexes += _record(MESSAGE_INDEX, struct.pack("<H", channel), _pairs("<QQ", entries))
        self._append(chunk + indexes)
        where = struct.pack("<QQ", start, len(chunk)) + _pairs("<HQ", offsets) + struct.pack("<Q", len(indexes))
        self._chunk_indexes += _record(
            CHUNK_INDEX, span, where, _text(compression), struct.pack("<QQ", len(stored), size)
        )
        self._chunks += 1
        self._counts.update({channel: len(entries) for channel, entries in places.items()})
        self._span = [min(times + self._span), max(times + self._span)]

    def seal(self) -> None:
        """Writes the index. A later write takes it off again."""
        totals = (sum(self._counts.values()), 0, len(self._channels), 0, 1, self._chunks, *(self._span or [0, 0]))
        groups = {
            CHANNEL: b"".join(self._channels),
            STATISTICS: _record(STATISTICS, struct.pack("<QHIIIIQQ", *totals), _pairs("<HQ", self._counts.items())),
            CHUNK_INDEX: bytes(self._chunk_indexes),
            METADATA_INDEX: _record(METADATA_INDEX, struct.pack("<QQ", *self._metadata), _text(PROFILE)),
        }
        data_end = _record(DATA_END, bytes(4))
        start, summary, offsets = self._end + len(data_end), b"", b""
        for opcode, group in groups.items():
            if group:
                offsets += _record(SUMMARY_OFFSET, struct.pack("<BQQ", opcode, start + len(summary), len(group)))
                summary += group
        tail = summary + offsets + struct.pack("<BQQQ", FOOTER, 20, start, start + len(summary))
        self._is_sealed = True
        self._file.truncate(self._end)
        self._write(data_end + tail + struct.pack("<I", zlib.crc32(tail)) + MAGIC, self._end)
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _append(self, data: bytes) -> None:
        if self._is_sealed:
            self._file.truncate(self._end)
            self._is_sealed = False
        self._write(data, self._end)
        self._end += len(data)

    def _write(self, data: bytes, offset: int) -> None:
        done = 0
        self._file.seek(offset)
        while done < len(data):
            done += self._file.write(memoryview(data)[done:])
