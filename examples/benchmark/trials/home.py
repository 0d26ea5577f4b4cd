"""A home, and the real program on it."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from struct import error as ShortRead
from typing import Any, TypeVar

import msgpack
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from agent_canvas.home import is_listening

PROGRAM = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
AGENT = "trial"
# Only a hang takes this long.
PATIENCE = 120
T = TypeVar("T")


def wait_for(what: str, look: Callable[[], T | None], pause: float = 0.01) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
    return found


def rows(recording: Path) -> dict[str, list[tuple[int, Any]]]:
    """The steps and contents of each topic, as the `mcap` package reads them from front to back."""
    topics: dict[int, str] = {}
    found: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    with recording.open("rb") as file, suppress(EndOfFile, ShortRead):
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message):
                (content,) = msgpack.unpackb(record.data).values()
                found[topics[record.channel_id]].append((record.sequence, content))
    return found


class Refused(Exception):
    pass


class Home:
    """Leaving its `with` kills what it started, and stops an engine that a command started."""

    def __init__(self, path: Path, prefix: Sequence[str] = (), **variables: str) -> None:
        """`prefix` is put before each command, such as `prlimit` and its options."""
        self.path, self.prefix = path, list(prefix)
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "RUST_LOG", "AGENT_CANVAS_ADDRESS", "AGENT_CANVAS_BOARD")
        self.env = {name: value for name, value in os.environ.items() if name not in hidden}
        self.env.update(AGENT_CANVAS_HOME=str(path), AGENT_CANVAS_AGENT=AGENT, **variables)
        self.started: list[subprocess.Popen[str]] = []
        path.mkdir(0o700, parents=True, exist_ok=True)

    def __enter__(self) -> Home:  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.started:
            process.kill()
            process.wait()
        self.attempt("stop")

    def start(self, *words: str | Path, **options: Any) -> subprocess.Popen[str]:
        command = [*self.prefix, PROGRAM, *words]
        self.started.append(subprocess.Popen(command, env=self.env, text=True, **options))
        return self.started[-1]

    def attempt(self, *words: str | Path, given: str = "") -> subprocess.CompletedProcess[str]:
        command = [*self.prefix, PROGRAM, *words]
        return subprocess.run(
            command, env=self.env, input=given, capture_output=True, text=True, timeout=PATIENCE, check=False
        )

    def run(self, *words: str | Path, given: str = "") -> str:
        """Raises `Refused` if the program refuses in order, and another error if it crashes."""
        ended = self.attempt(*words, given=given)
        if ended.returncode in (1, 2):
            raise Refused(ended.stderr or ended.stdout)
        if ended.returncode:
            raise RuntimeError(f"{words} ended with {ended.returncode}: {ended.stderr[-2000:]}")
        return ended.stdout

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return json.loads(self.run("call", tool, "-", given=json.dumps(arguments)))

    def info(self, path: Path) -> Any:
        return json.loads(self.run("info", path, "--json"))

    def is_served(self) -> bool:
        return is_listening(self.path)

    def serve(self) -> subprocess.Popen[str]:
        engine = self.start("serve", "--headless", stderr=subprocess.DEVNULL)
        wait_for("the engine", lambda: engine.poll() is not None or self.is_served())
        assert engine.poll() is None, "the engine did not start"
        return engine

    def recordings(self) -> list[Path]:
        return sorted(self.path.glob("recordings/*.mcap"))
