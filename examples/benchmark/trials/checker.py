"""Judges a home that an engine was killed on."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgpack
import zstandard

from .home import AGENT, Home, Refused, rows
from .streamer import picture
from .writers import Acknowledged


@contextmanager
def copy_of(store: Path) -> Iterator[sqlite3.Connection]:
    """To open the store itself would do the recovery that the next engine is to do."""
    with tempfile.TemporaryDirectory() as folder:
        for part in store.parent.glob(f"{store.name}*"):
            shutil.copy(part, folder)
        with closing(sqlite3.connect(Path(folder, store.name))) as copy:
            yield copy


def damage(home: Home, recordings: Iterable[Path]) -> Iterator[str]:
    """What does not open."""
    for store in home.path.glob("*.sqlite"):
        try:
            with copy_of(store) as copy:
                (verdict,) = copy.execute("PRAGMA integrity_check").fetchone()
        except sqlite3.DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            yield f"{store.name}: {verdict}"
    for recording in recordings:
        try:
            home.info(recording)
        except Refused as refusal:
            yield str(refusal)


def kept(home: Home) -> Acknowledged:
    """Boards as a new engine gives them, and all else from the files."""
    recorded = {path: rows(path) for path in home.recordings()}
    logged = [value for path, found in recorded.items() if "logged" in path.name for _, value in found["number:scalar"]]
    streamed = []
    for found in (found for path, found in recorded.items() if "streamed" in path.name):
        # A scalar may come a message before or after its picture.
        pictures = Counter(step for step, image in found["picture:image"] if image["data"] == picture(step))
        streamed += [step for step, value in found["number:scalar"] if step == value for _ in range(pictures[step])]
    spans = msgpack.Unpacker()
    with copy_of(home.path / "traces.sqlite") as traces:
        for (batch,) in traces.execute("SELECT spans FROM batches"):
            spans.feed(zstandard.decompress(batch))
    boards = [one for one in home.call("list_canvases")["canvases"] if one["canvas_id"] == f"board-{one['title']}"]
    tables = home.call("get_canvas", canvas_id="main")["blocks"]
    home.run("usage")
    return {
        "MCP appends": [row[0] for table in tables for row in table["data"]["rows"]],
        "MCP rows": [int(value) for value in logged],
        "ZMQ steps": streamed,
        "REST boards": [int(board["title"]) for board in boards if board["block_count"] == 1],
        "OTLP spans": [int(span["name"]) for span in spans],
    }


def losses(home: Home, acknowledged: Acknowledged) -> dict[str, list[int]]:
    """Of each kind, what was acknowledged and is not there exactly once."""
    counts = {kind: Counter(numbers) for kind, numbers in kept(home).items()}
    return {kind: [one for one in numbers if counts[kind][one] != 1] for kind, numbers in acknowledged.items()}


def notices_sabotage(home: Home, acknowledged: Acknowledged) -> bool:
    """Harms a copy of the home in a way for each check, all of which must then fail."""
    with tempfile.TemporaryDirectory() as folder, Home(shutil.copytree(home.path, Path(folder, "home"))) as harmed:
        with closing(sqlite3.connect(harmed.path / "store.sqlite")) as store, store:
            doomed = [f"{AGENT}/main", f"{AGENT}/board-{acknowledged['REST boards'][0]}"]
            store.execute("DELETE FROM boards WHERE id IN (?, ?)", doomed)
        with closing(sqlite3.connect(harmed.path / "traces.sqlite")) as store, store:
            store.execute("DELETE FROM batches WHERE rowid <= (SELECT max(rowid) / 2 + 1 FROM batches)")
        for recording in harmed.recordings():
            recording.write_bytes(recording.read_bytes()[:500])
        is_each_lost = all(losses(harmed, acknowledged).values())
        harmed.run("stop")
        harmed.recordings()[0].write_bytes(b"")
        with (harmed.path / "store.sqlite").open("r+b") as file:
            file.seek(4096)
            file.write(bytes(4096))
        return is_each_lost and len(list(damage(harmed, harmed.recordings()[:1]))) == 2
