"""Times an update to a shared board, from the start of the agent's request until every open page has all of it.

Needs `agent-canvas` on PATH or in AGENT_CANVAS_PROGRAM. A page here is its event stream, so a browser's painting is not
counted. One page and many are measured against the same engine, over loopback, with this script on the same machine.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import math
import os
import resource
import statistics
import subprocess
import tempfile
import time
from typing import Any
from urllib.parse import urlsplit

PROGRAM = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
BOARD = "/api/agents/bench/canvas/main"
# Longer than the server waits between two drawings of a board.
PAUSE = 0.5
PATIENCE = 60

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def dashboard() -> list[dict[str, Any]]:
    series = [
        {"name": f"run {n}", "points": [{"x": x, "y": n + math.sin(x / 9)} for x in range(200)]} for n in range(3)
    ]
    rows = [[f"scene {row}", row * 7 % 100, row * 13 % 100] for row in range(20)]
    return [
        *({"type": "metric", "title": f"Metric {n}", "data": {"value": n}} for n in range(4)),
        {"type": "chart", "title": "Reward", "data": {"type": "line", "series": series}},
        {"type": "table", "title": "Scenes", "data": {"columns": ["Scene", "Success", "SPL"], "rows": rows}},
        note("start"),
    ]


def note(text: str) -> dict[str, Any]:
    return {"id": "note", "type": "markdown", "data": {"markdown": text}}


class Server:
    def __init__(self, port: int, key: str) -> None:
        self.port, self.key = port, key

    async def begin(self, method: str, path: str, body: bytes = b"") -> Connection:
        # HTTP/1.0 has no chunks to undo.
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, limit=64 << 20)
        head = f"{method} {path} HTTP/1.0\r\nHost: 127.0.0.1:{self.port}\r\nAuthorization: Bearer {self.key}\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        if answer.split()[1] != b"200":
            raise SystemExit(f"{method} {path}: {(answer + await reader.read(1000)).decode()}")
        return reader, writer

    async def call(self, method: str, path: str, **fields: Any) -> Any:
        reader, writer = await self.begin(method, path, json.dumps(fields).encode())
        result = json.loads(await reader.read())
        writer.close()
        return result


async def arrival(page: Connection, text: str) -> tuple[float, int]:
    """When the event that holds `text` was whole, and its size."""
    while text.encode() not in (event := await page[0].readuntil(b"\n\n")):
        pass
    return time.perf_counter(), len(event)


async def measure(server: Server, path: str, count: int, updates: int) -> tuple[list[float], int]:
    """For each update, the seconds until the last page had it; and an update's bytes."""
    pages = [await server.begin("GET", f"{path}?format=events") for _ in range(count)]
    await asyncio.gather(*(arrival(page, "event: board") for page in pages))
    seconds, size = [], 0
    for update in range(updates):
        await asyncio.sleep(PAUSE)
        text = f"update{count}x{update}"
        arrivals = asyncio.gather(*(arrival(page, text) for page in pages))
        began = time.perf_counter()
        await server.call("PATCH", BOARD, blocks=[note(text)])
        last, size = max(await asyncio.wait_for(arrivals, PATIENCE))
        seconds.append(last - began)
    for _, writer in pages:
        writer.close()
    return seconds, size


async def report(server: Server, pages: int, updates: int) -> None:
    await server.call("PUT", BOARD, title="Benchmark", blocks=dashboard())
    path = urlsplit((await server.call("POST", f"{BOARD}/share"))["url"]).path
    one, size = await measure(server, path, 1, updates)
    many, _ = await measure(server, path, pages, updates)
    print(f"{updates} updates of {size / 1000:.0f} kB each\n")
    print("| Open pages | Until all have it, median | Slowest | Times one page |\n|---|---|---|---|")
    for count, seconds in [(1, one), (pages, many)]:
        median = statistics.median(seconds)
        ratio = median / statistics.median(one)
        print(f"| {count} | {median * 1000:.0f} ms | {max(seconds) * 1000:.0f} ms | {ratio:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--updates", type=int, default=20)
    arguments = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, arguments.pages + 64), hard))
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "AGENT_CANVAS_HOME": home, "RUST_LOG": "error"}
        serve = [PROGRAM, "serve", "--headless", "--http", "0"]
        with subprocess.Popen(serve, env=env, stderr=subprocess.PIPE, text=True) as engine:
            try:
                said = engine.stderr.readline() if engine.stderr else ""
                if not said.startswith("Serving pages"):
                    raise SystemExit(said)
                key = subprocess.check_output([PROGRAM, "key", "add", "bench", "--admin", "--json"], env=env)
                server = Server(int(said.rsplit(":", 1)[1]), json.loads(key)["key"])
                asyncio.run(report(server, arguments.pages, arguments.updates))
            finally:
                engine.terminate()


if __name__ == "__main__":
    main()
