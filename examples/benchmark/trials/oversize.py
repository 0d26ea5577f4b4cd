"""Things that are too large, and the ways to hand them to the program."""

from __future__ import annotations

import base64
import io
import itertools
import json
import struct
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any

import msgpack
import zstandard

from .dealer import Dealer
from .home import Refused
from .ports import Ports

MB = 1 << 20
METRIC = {"type": "metric", "data": {"value": 1}}


class Target:
    """Each method raises `Refused` with what the program said."""

    def __init__(self, ports: Ports) -> None:
        self.home, self._ports = ports.home, ports
        self.call, self.rest, self.otlp = ports.home.call, ports.rest, ports.otlp
        self._agents = (f"agent-{number}" for number in itertools.count())

    def file(self, name: str, content: bytes | str, command: str = "info") -> None:
        """To leave a part out, with a warning, is also to refuse it."""
        path = self.home.path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            ended = self.home.attempt(*command.split(), path)
        finally:
            path.unlink()
        if ended.returncode not in (0, 1):
            raise RuntimeError(f"it ended with {ended.returncode}: {ended.stderr}")
        if ended.returncode or "left out" in ended.stderr:
            raise Refused(ended.stderr + ended.stdout)

    def map_of(self, image: bytes) -> None:
        self.home.path.joinpath("map.png").write_bytes(image)
        self.file("map.yaml", "image: map.png\nresolution: 1\norigin: [0, 0, 0]\n")

    def sign_in(self, form: bytes) -> None:
        self._ports.send("pages", "POST", "/", form, {"Content-Type": "application/x-www-form-urlencoded"})

    def graph(self, nodes: Iterable[object], **more: object) -> None:
        self.file("graph.json", json.dumps({"nodes": list(nodes), "edges": [], **more}), "check")

    def lines(self, command: str, lines: Iterable[object]) -> None:
        """As an agent that has nothing yet."""
        given = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        for answer in self.home.run(command, "--agent", next(self._agents), given=given).splitlines():
            if '"error"' in answer or '"isError":true' in answer:
                raise Refused(answer)

    def calls(self, tool: str, each: Iterable[object]) -> None:
        """Many, over one MCP connection."""
        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
        asked = [("initialize", client), *(("tools/call", {"name": tool, "arguments": one}) for one in each)]
        requests = [{"jsonrpc": "2.0", "id": id, "method": m, "params": p} for id, (m, p) in enumerate(asked)]
        self.lines("mcp", requests)

    def row(self, **fields: object) -> None:
        self.call("world_open", world="limits")
        self.call("world_log", world="limits", rows=[{"path": "a", "type": "scalar", "value": 1, **fields}])

    def hello(self, **more: object) -> None:
        with Dealer(self.home) as dealer:
            dealer.hello(**more)

    def log(self, entries: list[Any], *frames: bytes, worlds: int = 1, name: str = "a") -> None:
        with Dealer(self.home) as dealer:
            dealer.hello()
            for world in range(1, worlds + 1):
                dealer.open(world, name)
            dealer.log(entries, *frames)


def nested(levels: int) -> Any:
    return [nested(levels - 1)] if levels else 1


def entry(data: object, path: str = "a") -> dict[str, object]:
    return {"path": path, "step": 0, "nanos": 0, "data": data}


def frame(index: int) -> Any:
    return msgpack.ExtType(1, struct.pack("<I", index))


def node(number: int, **more: object) -> dict[str, object]:
    return {"id": f"n{number}", "type": "note", **more}


def composites(levels: int) -> list[object]:
    return [node(0, subgraph={"nodes": composites(levels - 1), "edges": []})] if levels else []


def loop(number: int, ports: int = 0) -> list[object]:
    listed = [{"name": f"p{port}", "wire_type": "TEXT"} for port in range(ports)]
    start = {"id": f"in{number}", "type": "iterIn", "config": {"pairedWith": f"out{number}"}}
    return [start, {"id": f"out{number}", "type": "iterOut", "config": {"pairedWith": f"in{number}", "ports": listed}}]


def gzip_of(start: bytes, megabytes: int) -> bytes:
    """`start`, and then blanks. Each megabyte packs to the same bytes, so only one is packed."""
    packer = zlib.compressobj(wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    blanks = packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + blanks * megabytes + packer.flush()


def png(width: int, height: int) -> bytes:
    """It has hardly any of its pixels."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b""), b"IEND"]
    framed = (struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def image(width: int, height: int, encoding: str, data: object) -> list[Any]:
    return [entry({"image": {"width": width, "height": height, "encoding": encoding, "data": data}})]


def canvas_file(manifest: str) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest)
    return packed.getvalue()


def manifest(**more: object) -> str:
    empty: dict[str, object] = {"boards": [], "worlds": [], "folders": [], "marks": {}, "tabs": [], "view": None}
    return json.dumps({"version": 1, "saved": 0, "with_prompts": False, **empty, **more})


def log_with_chunk(megabytes: int) -> bytes:
    """Another program's MCAP file, whose one chunk unpacks to so many zeros."""
    packed = zstandard.compress(bytes(MB)) * megabytes
    chunk = struct.pack("<QQQII4sQ", 0, 0, megabytes * MB, 0, 4, b"zstd", len(packed)) + packed
    header = struct.pack("<I4sI", 4, b"ros2", 0)
    return b"\x89MCAP0\r\n" + b"".join(
        struct.pack("<BQ", op, len(body)) + body for op, body in [(1, header), (6, chunk)]
    )


def scene(rooms: int, side: int = 1) -> str:
    room = '[[rooms]]\nname = "r{0}"\nfrom = [{1}, {2}]\nto = [{3}, {4}]\nwalls = "a"\nfloor = "a"\n'
    corners = [(number % 8 * side, number // 8 * side) for number in range(rooms)]
    listed = (room.format(number, x, z, x + side, z + side) for number, (x, z) in enumerate(corners))
    return 'version = 1\nname = "a"\npaints = { a = "#ffffff" }\n' + "".join(listed)


def triangle(metres: int) -> str:
    corners = struct.pack("<9f", 0, 0, 0, metres, 0, 0, 0, metres, 0)
    buffer = {"byteLength": 36, "uri": f"data:application/octet-stream;base64,{base64.b64encode(corners).decode()}"}
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [buffer],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
    )


def otlp_nested(levels: int) -> bytes:
    value = '{"arrayValue":{"values":[' * levels + "]}}" * levels
    span = f'{{"traceId":"{"1" * 32}","spanId":"{"1" * 16}","attributes":[{{"key":"a","value":{value}}}]}}'
    return f'{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{span}]}}]}}]}}'.encode()
