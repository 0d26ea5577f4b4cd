"""Kills the engine again and again."""

from __future__ import annotations

import random
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from .checker import copy_of, damage, losses, notices_sabotage
from .home import Home, wait_for
from .ports import Ports
from .writers import Acknowledged, Writers

OLD_STORE = Path(__file__).parents[3] / "crates/store/tests/released/version-2.sql"
# So that bringing the old store up to date takes long enough to be hit.
OLD_BOARDS = 4000


@dataclass
class Outcome:
    moments: Counter[str] = field(default_factory=Counter)
    acknowledged: Acknowledged = field(default_factory=dict)
    lost: Acknowledged = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    recordings: int = 0
    is_checker_sound: bool = False


def running(home: Home, subcommand: str) -> list[psutil.Process]:
    """Among our own descendants: a client starts an engine when it finds none."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            is_ours = process.environ().get("AGENT_CANVAS_HOME") == str(home.path)
            found += [process] if is_ours and process.cmdline()[1:2] == [subcommand] else []
    return found


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)
    except psutil.NoSuchProcess:
        return True


def kill_engines(home: Home) -> None:
    while engines := running(home, "serve"):
        for engine in engines:
            with suppress(psutil.NoSuchProcess):
                engine.kill()
        wait_for("the engine's end", lambda: all(map(has_ended, engines)), 0.001)


def under_writes(home: Home, rounds: int, seed: int) -> Outcome:
    """Two rounds in three kill an engine that all are writing to, and the third one that is starting."""
    dice, outcome, ports = random.Random(seed), Outcome(), Ports(home)
    home.path.joinpath("settings.toml").write_text("[limits]\nboards_per_agent = 1000000\n")
    ports.serve()
    writers, start_up = Writers(ports), 0.05
    seen: dict[Path, int] = {}
    try:
        for number in range(rounds):
            began = time.monotonic()
            if number % 3 == 1:
                ports.launch()
                # Up to when it is taking up the streams that it finds.
                time.sleep(dice.uniform(0, 1.5 * start_up))
                outcome.moments["recovering" if home.is_served() else "starting"] += 1
            else:
                if not ports.open:
                    ports.serve()
                    wait_for("the engine", home.is_served)
                    start_up = time.monotonic() - began
                writers.await_one_of_each()
                time.sleep(dice.uniform(0, 0.15))
                outcome.moments["writing"] += 1
            # It would start the next engine before the home has been looked at.
            servers = running(home, "mcp")
            for server in servers:
                server.suspend()
            ports.open = {}
            kill_engines(home)
            stamps = {path: path.stat().st_mtime_ns for path in home.recordings()}
            outcome.damaged += damage(home, [path for path, stamp in stamps.items() if seen.get(path) != stamp])
            seen = stamps
            if number == rounds - 1:
                writers.stop_writing()
            for server in servers:
                server.resume()
    finally:
        writers.stop_writing()
        for server in running(home, "mcp"):
            server.resume()
        writers.join()
    home.run("stop")
    outcome.acknowledged, outcome.recordings = writers.acknowledged, len(home.recordings())
    outcome.is_checker_sound = notices_sabotage(home, outcome.acknowledged)
    outcome.lost = losses(home, outcome.acknowledged)
    return outcome


def during_migration(folder: Path, rounds: int, seed: int) -> Outcome:
    """Each round has a store of an earlier release, which must end as it does when nothing is killed."""
    dice, outcome, old = random.Random(seed), Outcome(), folder / "old.sqlite"
    with closing(sqlite3.connect(old)) as store, store:
        store.executescript(OLD_STORE.read_text())
        more = "INSERT INTO previous_boards SELECT ?, state FROM previous_boards WHERE id = 'a/main'"
        store.executemany(more, [(f"a/{number}",) for number in range(OLD_BOARDS)])

    def contents(home: Home) -> list[object]:
        board = home.run("call", "get_canvas", "{}", "--agent", "a")
        home.run("stop")
        with copy_of(home.path / "store.sqlite") as store:
            return [board, *store.execute("PRAGMA user_version"), *store.execute("SELECT * FROM versions")]

    def begin(home: Home) -> subprocess.Popen[str]:
        shutil.copy(old, home.path / "store.sqlite")
        engine = home.start("serve", "--headless", stderr=subprocess.DEVNULL)
        wait_for("the store's log", home.path.joinpath("store.sqlite-wal").exists, 0.0002)
        return engine

    with Home(folder / "spared") as home:
        begin(home)
        began = time.monotonic()
        wait_for("the engine", home.is_served, 0.001)
        lasts, expected = time.monotonic() - began, contents(home)
    for number in range(rounds):
        with Home(folder / str(number)) as home:
            engine = begin(home)
            time.sleep(dice.uniform(0, lasts))
            engine.kill()
            engine.wait()
            with copy_of(home.path / "store.sqlite") as store:
                is_old = store.execute("PRAGMA user_version").fetchone() == (2,)
            outcome.moments["migrating" if is_old else "just after migrating"] += 1
            outcome.damaged += damage(home, [])
            outcome.damaged += [] if contents(home) == expected else [f"round {number}: the store differs"]
        shutil.rmtree(home.path)
    return outcome
