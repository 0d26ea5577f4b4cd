"""Real clients that write numbered things one after another, and remember which were acknowledged."""

from __future__ import annotations

import asyncio
import itertools
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.client import HTTPException

from mcp import Client, StdioServerParameters

from . import streamer
from .home import PROGRAM, Refused, wait_for
from .ports import Ports, span_request

KINDS = ("MCP appends", "MCP rows", "ZMQ steps", "REST boards", "OTLP spans")
PAUSE = 0.02
Acknowledged = dict[str, list[int]]


class Writers:
    def __init__(self, ports: Ports) -> None:
        self.ports, self.home = ports, ports.home
        self.acknowledged: Acknowledged = {kind: [] for kind in KINDS}
        self.is_ending = False
        self.home.call("canvas_push", id="list", type="table", data={"columns": ["number"], "rows": []})
        self.home.call("world_open", world="logged")
        command = [sys.executable, streamer.__file__]
        self._streamer = subprocess.Popen(command, env=self.home.env, stdout=subprocess.PIPE, text=True)
        jobs: list[Callable[[], None]] = [
            self._hear_streamer,
            lambda: asyncio.run(self._call_tools()),
            lambda: self._repeat("REST boards", self._put_board),
            lambda: self._repeat("OTLP spans", lambda number: ports.otlp(span_request(number, str(number)))),
        ]
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def await_one_of_each(self) -> None:
        before = {kind: len(numbers) for kind, numbers in self.acknowledged.items()}

        def is_each_further() -> bool:
            assert all(thread.is_alive() for thread in self._threads), "a writer has failed"
            return all(len(self.acknowledged[kind]) > count for kind, count in before.items())

        wait_for("a write of each kind", is_each_further)

    def stop_writing(self) -> None:
        self.is_ending = True
        self._streamer.kill()

    def join(self) -> None:
        self._streamer.wait()
        for thread in self._threads:
            thread.join()

    def _hear_streamer(self) -> None:
        assert self._streamer.stdout
        steps = self.acknowledged["ZMQ steps"]
        for line in self._streamer.stdout:
            steps.extend(range(len(steps), int(line) + 1))

    def _put_board(self, number: int) -> None:
        board = {"title": str(number), "blocks": [{"type": "metric", "data": {"value": number}}]}
        self.ports.rest("PUT", f"/board-{number}", json.dumps(board).encode())

    def _repeat(self, kind: str, write: Callable[[int], object]) -> None:
        for number in itertools.takewhile(lambda _: not self.is_ending, itertools.count()):
            try:
                write(number)
                self.acknowledged[kind].append(number)
            except (OSError, HTTPException, Refused):
                pass
            time.sleep(PAUSE)

    async def _call_tools(self) -> None:
        async with Client(StdioServerParameters(command=PROGRAM, args=["mcp"], env=self.home.env)) as client:

            async def write(kind: str, number: int, tool: str, **arguments: object) -> None:
                if not self.is_ending and not (await client.call_tool(tool, arguments)).is_error:
                    self.acknowledged[kind].append(number)

            for number in itertools.takewhile(lambda _: not self.is_ending, itertools.count()):
                row = {"path": "number", "type": "scalar", "value": number}
                await write("MCP appends", number, "canvas_update", component_id="list", append=[[number]])
                await write("MCP rows", number, "world_log", world="logged", step=number, rows=[row])
                await asyncio.sleep(PAUSE)
