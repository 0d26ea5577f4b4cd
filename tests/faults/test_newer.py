"""What a newer version wrote is refused, and stays as it is."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from trials.dealer import Dealer
from trials.home import Refused
from trials.oversize import canvas_file, entry, manifest

ROW = {"path": "a", "type": "scalar", "value": 1}
COMMANDS = {"store.sqlite": ["call", "list_canvases"], "traces.sqlite": ["usage"], "assistant.sqlite": ["memory"]}
# It ends without closing, so its last changes are only in the log.
KILLED = """import os, sqlite3, sys
store = sqlite3.connect(sys.argv[1])
store.executescript("PRAGMA journal_mode = WAL; CREATE TABLE novel (a); PRAGMA user_version = 999")
os._exit(0)"""


def contents(path):
    """Of a file and those that go with it, but for a log's index, which SQLite makes anew from the log."""
    return {one.name: one.read_bytes() for one in path.parent.glob(f"{path.name}*") if not one.name.endswith("-shm")}


def refuses(home, path, *command, says="newer"):
    before = contents(path)
    with pytest.raises(Refused, match=says):
        home.run(*command)
    home.run("stop")
    assert contents(path) == before


@pytest.mark.parametrize("journal", ["wal", "delete", "killed"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_store(home, name, journal):
    if journal == "killed":
        subprocess.run([sys.executable, "-c", KILLED, home.path / name], check=True)
    else:
        with closing(sqlite3.connect(home.path / name)) as store:
            store.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE novel (a); PRAGMA user_version = 999")
    refuses(home, home.path / name, *COMMANDS[name])


@pytest.mark.parametrize(
    ("name", "command", "says"),
    [
        ("settings.toml", "call list_canvases", "newer"),
        ("prices.toml", "info TRACE", "newer"),
        ("assistant.toml", "model remove a", "newer"),
        ("refresh-commands.toml", "refresh command a -- true", "has version 2"),
        ("workers/a.toml", "worker start a", "version = 1"),
    ],
)
def test_a_setting(home, name, command, says):
    path, trace = home.path / name, home.path / "trace.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("novel = true\nversion = 2\n")
    span = {"traceId": "1" * 32, "spanId": "1" * 16, "name": "a", "startTimeUnixNano": "1", "endTimeUnixNano": "2"}
    trace.write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    refuses(home, path, *command.replace("TRACE", str(trace)).split(), says=says)


def test_a_canvas_file_and_a_graph(home):
    canvas, graph = home.path / "a.canvas", home.path / "a.json"
    canvas.write_bytes(canvas_file(manifest(version=2, boards="novel")))
    refuses(home, canvas, "info", canvas)
    graph.write_text(json.dumps({"agent_canvas_version": 2, "nodes": [], "edges": []}))
    refuses(home, graph, "run", graph, says="has version 2")


def make_newer(recording):
    old, new = (b"version\1\0\0\0" + digit for digit in (b"1", b"2"))
    assert old in recording.read_bytes()
    recording.write_bytes(recording.read_bytes().replace(old, new, 1))


def test_a_recording_that_an_agent_would_add_to(home):
    home.call("world_open", world="a")
    home.call("world_log", world="a", rows=[ROW])
    home.run("stop")
    (recording,) = home.recordings()
    make_newer(recording)
    refuses(home, recording, "info", recording)
    refuses(home, recording, "call", "world_log", json.dumps({"world": "a", "rows": [ROW]}))


def cut_off_stream(home):
    engine = home.serve()
    with Dealer(home) as dealer:
        dealer.hello()
        dealer.open()
        dealer.log([entry({"scalar": 1.0})])
        engine.kill()
        engine.wait()
    return dealer.stream


def test_a_recording_that_a_worker_would_add_to(home):
    stream = cut_off_stream(home)
    (recording,) = home.recordings()
    make_newer(recording)
    before = contents(recording)
    home.serve()
    with Dealer(home, stream) as dealer:
        dealer.hello()
    home.run("stop")
    assert contents(recording) == before and len(home.recordings()) == 2


def test_a_streams_journal(home):
    stream = cut_off_stream(home)
    journal, (recording,) = home.path / "streams" / stream, home.recordings()
    with journal.open("a") as file:
        file.write('{"version": 2, "novel": true}\n')
    before = contents(journal), contents(recording)
    home.serve()
    with Dealer(home, stream) as dealer, pytest.raises(Refused, match="newer"):
        dealer.hello()
    home.run("stop")
    assert (contents(journal), contents(recording)) == before


def test_a_spool(home):
    label = home.path / "spool/abc-1/stream.json"
    label.parent.mkdir(parents=True)
    label.write_text('{"version": 2}')
    command = [sys.executable, "-m", "agent_canvas", "deliver"]
    ended = subprocess.run(command, env=home.env, capture_output=True, text=True, check=False)
    assert ended.returncode == 1 and "newer" in ended.stderr and label.read_text() == '{"version": 2}'
