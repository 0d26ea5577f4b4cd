"""Finds a home's engine, and starts one."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

from .errors import CanvasError
from .locks import lock

START_PATIENCE = 20.0
# CREATE_NEW_PROCESS_GROUP and CREATE_NO_WINDOW.
APART_ON_WINDOWS = 0x08000200


def locate() -> Path:
    if os.environ.get("AGENT_CANVAS_HOME"):
        return Path(os.environ["AGENT_CANVAS_HOME"]).absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/agent-canvas"
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "agent-canvas")
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data if data.is_absolute() else Path.home() / ".local/share") / "agent-canvas"


def remote_endpoint(address: str) -> str:
    match = re.fullmatch(r"(?:tcp://)?((?:[A-Za-z0-9][\w.-]*|\[[\da-fA-F:.]+\]):(\d{1,5}))", address)
    if not match or not 0 < int(match[2]) < 65536:
        raise ValueError(f"address must be HOST:PORT, not {address!r}")
    return f"tcp://{match[1]}"


def worker_endpoint(home: Path) -> str | None:
    """Where an engine of this home last listened, as ZMQ names it."""
    try:
        published, held = home / "engine.address", (home / "engine.lock").stat()
        identity, _, path = os.fsdecode(published.read_bytes()).partition("\n")
        workers = Path(path).with_name("workers.sock")
        if sys.platform == "win32":
            # After a crash, another program could take the port.
            return workers.read_text() if identity.endswith(f":{held.st_ino}") and _is_served(home) else None
        # After a crash, another user could make a folder of the same name in the shared temporary one.
        is_ours = workers.parent.lstat().st_uid == published.stat().st_uid
    except (OSError, ValueError):
        return None
    return f"ipc://{workers}" if is_ours and identity == f"{held.st_dev}:{held.st_ino}" else None


def is_listening(home: Path) -> bool:
    scheme, _, place = (worker_endpoint(home) or "").partition("://")
    if not place:
        return False
    with socket.socket(socket.AF_UNIX if scheme == "ipc" else socket.AF_INET) as probe:
        probe.settimeout(1)
        host, _, port = place.rpartition(":")
        return probe.connect_ex(place if scheme == "ipc" else (host, int(port))) == 0


def _is_served(home: Path) -> bool:
    try:
        with open(home / "engine.lock", "r+b") as file:
            lock(file)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def ensure_engine(home: Path) -> None:
    """Returns when an engine listens, or has had its time to."""
    deadline, child = time.monotonic() + START_PATIENCE, None
    while not is_listening(home) and time.monotonic() < deadline:
        if child and child.poll() is not None:
            last = ["it gave no reason", *(home / "engine.log").read_text(errors="replace").splitlines()][-1]
            # Losing the race for the lock is no failure: the winner is about to listen.
            if "already serves" not in last and not _is_served(home):
                raise CanvasError(f"the engine did not start: {last}")
            child = None
        elif child is None and not _is_served(home):
            child = _start(home)
        time.sleep(0.02)
    if child:
        threading.Thread(target=child.wait, name="canvas engine", daemon=True).start()


def program() -> str:
    """A wheel puts it beside the interpreter, which is not on PATH in a notebook or an unactivated environment."""
    name = os.environ.get("AGENT_CANVAS_PROGRAM") or "agent-canvas"
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if found is None:
        raise CanvasError(f"{name} was not found. Put it on PATH or in AGENT_CANVAS_PROGRAM")
    return os.path.abspath(found)


def _start(home: Path) -> subprocess.Popen[bytes]:
    try:
        command = [program(), "serve", "--exit-when-idle"]
    except CanvasError as error:
        raise CanvasError(
            f"no engine serves {home}, and {error}, "
            "connect to another machine's with address=, or write files with agent_canvas.record(folder)"
        ) from None
    home.mkdir(0o700, parents=True, exist_ok=True)
    with open(home / "engine.log", "ab") as log:
        return subprocess.Popen(
            command,
            env={**os.environ, "AGENT_CANVAS_HOME": str(home)},
            cwd=str(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            # Ctrl+C in the script's terminal must not end the engine.
            start_new_session=True,
            creationflags=APART_ON_WINDOWS if sys.platform == "win32" else 0,
        )


def default_agent() -> str:
    """The name that `agent-canvas call` takes in this folder, so that both see the same boards."""
    folder, digest = Path(), 0x811C9DC5
    with contextlib.suppress(OSError):
        folder = Path.cwd()
    for byte in os.fsencode(folder):
        digest = (digest ^ byte) * 0x01000193 & 0xFFFFFFFF
    name = "".join(filter(str.isprintable, folder.name or "agent"))[:30]
    return f"{name}-{digest >> 8:06x}"
