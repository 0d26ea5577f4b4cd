"""The limits at which the manual says that something is refused, each with an input that oversteps it."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable
from typing import NamedTuple

from . import oversize as make
from .oversize import MB, METRIC, Target
from .ports import span_request


class Limit(NamedTuple):
    what: str
    # A pattern that the refusal must hold.
    says: str
    overstep: Callable[[Target], object]
    # It moves tens of megabytes, or makes hundreds of calls, so the tests leave it to the benchmark.
    is_heavy: bool = False


def template(**fields: object) -> str:
    return json.dumps({"name": "a", "components": [{"type": "metric"}], **fields})


def text(megabytes: int) -> dict[str, object]:
    return {"type": "code", "data": {"code": "a" * (megabytes * MB)}}


def tour(t: Target, count: int = 1, **stop: object) -> None:
    t.call("tour_set", name="a", stops=[stop] * count)


def render(t: Target, out: str, *options: str) -> None:
    t.home.run("render", "--showcase", "-o", t.home.path / out, *options)


def describe(t: Target, scene: str) -> None:
    t.file("scene.toml", scene, "demo --headless --scene")


PCD = (
    "VERSION .7\nFIELDS x y z a\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 {}\nWIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA binary\n"
)
EDGE = {"id": "e", "source": "n0", "sourceHandle": "a", "target": "n0", "targetHandle": "a"}

# fmt: off
BY_PAGE = {
    "agents.md": [
        Limit("Components on a board", "500", lambda t: t.call("set_canvas", blocks=[METRIC] * 501)),
        Limit("Boards of an agent", "100", lambda t: t.calls("canvas_push", ({**METRIC, "canvas_id": f"b{n}"} for n in range(101)))),
        Limit("A component", "64 MB", lambda t: t.call("canvas_push", **text(65)), True),
        Limit("All boards, set to 100 MB", "100 MB", lambda t: t.calls("canvas_push", [text(55), text(55)]), True),
        Limit("Nesting of data", "32", lambda t: t.call("canvas_push", type="table", data={"rows": make.nested(33)})),
        Limit("An id", "128", lambda t: t.call("canvas_push", id="a" * 129, **METRIC)),
        Limit("A title", "300", lambda t: t.call("canvas_push", title="a" * 301, **METRIC)),
        Limit("Open prompts", "50", lambda t: t.calls("canvas_prompt", [{"question": "a"}] * 51)),
        Limit("A prompt's options", "200", lambda t: t.call("canvas_prompt", question="a", options=[str(n) for n in range(201)])),
        Limit("A question", "4,?000", lambda t: t.call("canvas_prompt", question="a" * 4001)),
    ],
    "tools.md": [
        Limit("A line of MCP", "128 MB", lambda t: t.lines("mcp", ["a" * (129 * MB)]), True),
        Limit("A line of a pipe", "128 MB", lambda t: t.lines("pipe", ["a" * (129 * MB)]), True),
        Limit("Nesting of a line", "recursion limit", lambda t: t.lines("pipe", ["[" * MB])),
        Limit("Open worlds of an agent", "64", lambda t: t.calls("world_open", ({"world": f"w{n}"} for n in range(65)))),
        Limit("A screenshot's side", "4,?096", lambda t: t.call("view_screenshot", everything=True, width=4097)),
    ],
    "dashboards.md": [
        Limit("A template's manifest", "512 KB", lambda t: t.file("a.json", template() + " " * MB, "template import")),
        Limit("Its description", "4,?000", lambda t: t.file("a.json", template(description="a" * 4001), "template import")),
        Limit("Templates", "500", lambda t: t.calls("canvas_create_template", (json.loads(template(name=f"t{n}")) for n in range(501))), True),
    ],
    "refresh.md": [
        Limit("A refresh's prompt", "16,?000", lambda t: t.call("canvas_save", refresh={"prompt": "a" * 16001})),
        Limit("A command's minutes", "1,?440", lambda t: t.home.run("refresh", "command", "a", "--minutes", "1441", "--", "true")),
    ],
    "tours.md": [
        Limit("Stops of a tour", "200", lambda t: tour(t, 201)),
        Limit("A caption", "300", lambda t: tour(t, caption="a" * 301)),
        Limit("Notes", "8,?000", lambda t: tour(t, notes="a" * 8001)),
        Limit("A stay", "3,?600", lambda t: tour(t, stay=3601)),
        Limit("Tours", "100", lambda t: t.calls("tour_set", ({"name": f"t{n}", "stops": [{}]} for n in range(101))), True),
    ],
    "sharing.md": [
        Limit("A body with blocks", "^413", lambda t: t.rest("PUT", "/a", b" " * (65 * MB)), True),
        Limit("Any other body", "^413", lambda t: t.sign_in(b"key=" + b"a" * MB)),
        Limit("Nesting of a body", "^400", lambda t: t.rest("PUT", "/a", b'{"blocks":' + b"[" * MB)),
    ],
    "traces.md": [
        Limit("A request", "^413", lambda t: t.otlp(span_request(0, "a" * (65 * MB))), True),
        Limit("A request, unpacked", "^413", lambda t: t.otlp(make.gzip_of(b"{", 4096), "json", "gzip")),
        Limit("Nesting of a value", "^400", lambda t: t.otlp(make.otlp_nested(10_000), "json")),
        Limit("A file, unpacked", "unpacks", lambda t: t.file("a.jsonl.gz", make.gzip_of(b'{"resourceSpans":[', 4096)), True),
    ],
    "wire.md": [
        Limit("A message before hello", "too large", lambda t: t.hello(padding="a" * 65536)),
        Limit("A message", "256 MB", lambda t: t.log([], *[bytes(MB)] * 257), True),
        Limit("Frames of a message", "larger|frames", lambda t: t.log([], *[b""] * 65537)),
        Limit("A frame that is named again and again", "256 MB", lambda t: t.log([make.entry([make.frame(0)] * 4096)], bytes(MB))),
        Limit("Nesting of an entry", "100 deep", lambda t: t.log([make.entry({"board": {"components": [{"data": make.nested(101)}]}})])),
        Limit("Values of an entry", "2,?000,?000", lambda t: t.log([make.entry([0] * 2_000_001)])),
        Limit("Open worlds of a worker", "256", lambda t: t.log([], worlds=257), True),
        Limit("Layers of a world", "65,?535", lambda t: t.log([make.entry({"scalar": 1.0}, f"a{n}") for n in range(65536)]), True),
    ],
    "files.md": [
        Limit("Unpacked gzip", "unpacks", lambda t: t.file("a.json.gz", make.gzip_of(b'{"episodes":[', 4096)), True),
        Limit("Distance from the origin", "1e12|10¹²|1000000000000", lambda t: t.log([make.entry({"text": {"text": "a", "level": "info", "position": [2e12, 0, 0]}})])),
        Limit("Time", "2262|limit", lambda t: t.row(seconds=1e10)),
        Limit("A layer's path", "512", lambda t: t.row(path="a" * 513)),
        Limit("A world's name", "512", lambda t: t.log([], name="a" * 513)),
        Limit("A row's image", "16,?384", lambda t: t.log(make.image(16385, 1, "rgb8", bytes(3 * 16385)))),
        Limit("An image file's side", "exceeds limit", lambda t: t.map_of(make.png(16385, 1))),
        Limit("A decoded image", "too large for its", lambda t: t.map_of(make.png(16384, 16384))),
    ],
    "files/tables.md": [
        Limit("A line of a table", "64 KiB", lambda t: t.file("a.xyz", "0 0 0\n" + "1 " * MB + "\n")),
        Limit("Text above the first row", "no line holds", lambda t: t.file("a.xyz", "# a\n" * MB + "0 0 0\n")),
    ],
    "files/clouds.md": [
        Limit("A NumPy header", "header", lambda t: t.file("a.npy", b"\x93NUMPY\x02\0" + struct.pack("<I", 2 * MB) + b" " * (2 * MB))),
        Limit("COUNT of a PCD field", "COUNT", lambda t: t.file("a.pcd", PCD.format(MB + 1))),
    ],
    "files/maps.md": [
        Limit("A map's YAML", "1 MiB", lambda t: t.file("a.yaml", "image: a.pgm\nresolution: 1\n" + "#\n" * MB)),
    ],
    "files/logs.md": [
        Limit("An unpacked chunk", "unpack to more", lambda t: t.file("a.mcap", make.log_with_chunk(4096))),
    ],
    "canvas-files.md": [
        Limit("Folders", "2,?000", lambda t: t.file("a.canvas", make.canvas_file(make.manifest(folders=[{"name": "a", "files": []}] * 2001)))),
        Limit("An unpacked manifest", "30 times", lambda t: t.file("a.canvas", make.canvas_file(make.manifest() + " " * (17 * MB)))),
    ],
    "graphs.md": [
        Limit("A graph's file", "32 MB", lambda t: t.graph([], name="a" * (32 * MB)), True),
        Limit("Nodes", "20,?000", lambda t: t.graph(map(make.node, range(20_001)))),
        Limit("Wires", "100,?000", lambda t: t.graph([make.node(0)], edges=[EDGE] * 100_001), True),
        Limit("Composites within composites", "32", lambda t: t.graph(make.composites(33))),
        Limit("Nesting of a file", "too deeply", lambda t: t.file("a.json", '{"nodes":' + "[" * MB, "check")),
        Limit("Loops", "256", lambda t: t.graph(one for n in range(257) for one in make.loop(n))),
        Limit("Ports on one side", "256", lambda t: t.graph(make.loop(0, ports=257))),
        Limit("States in a container", "256", lambda t: t.graph([], containers=[{"id": "c", "states": {f"s{n}": {} for n in range(257)}}])),
    ],
    "simulator.md": [
        Limit("Rooms of a description", "40", lambda t: describe(t, make.scene(41))),
        Limit("Its reach", "-30 to 30", lambda t: describe(t, make.scene(1, side=10_000))),
        Limit("A scene's side", "150", lambda t: t.file("a.gltf", make.triangle(4000), "demo --headless --scene")),
    ],
    "video.md": [
        Limit("Frames a second", "240", lambda t: render(t, "a.mp4", "--fps", "241")),
        Limit("A video's side", "8,?192", lambda t: render(t, "a.mp4", "--size", "8194x100")),
        Limit("A picture's side", "16,?384", lambda t: render(t, "a.png", "--size", "16385x100")),
    ],
    "figures.md": [
        Limit("Frames of a figure", "24", lambda t: t.home.run("figure", "a.mcap", "-o", "a.svg", "--frames", "25")),
    ],
    "presenting.md": [
        Limit("A wall's columns", "16", lambda t: t.home.run("present", "--wall", "17x1", "--tile", "0,0")),
    ],
}
# fmt: on
