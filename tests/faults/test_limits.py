import json
import random
import socket
import struct

import msgpack
import pytest
from trials.capped import capped
from trials.stated import BY_PAGE

QUICK = {f"{page}: {limit.what}": limit for page, limits in BY_PAGE.items() for limit in limits if not limit.is_heavy}
ODD = [None, True, -1, 0, 2**63, 1e308, "", "a" * 200, "\0", "../a", [], {}, [[]], {"": None}, "[1", "{}"]


@pytest.fixture(scope="module")
def under_caps(tmp_path_factory):
    with capped(tmp_path_factory.mktemp("capped")) as program:
        yield program


@pytest.mark.parametrize("name", QUICK)
def test_it_is_refused_by_name(under_caps, name):
    assert under_caps.judge(QUICK[name]).fault == ""


def spoil(value, dice):
    if dice.random() < 0.08:
        return dice.choice(ODD)
    if isinstance(value, dict):
        return {key: spoil(item, dice) for key, item in value.items() if dice.random() > 0.03}
    return [spoil(item, dice) for item in value] if isinstance(value, list) else value


def test_a_pipe_answers_each_spoilt_line(home):
    blocks = [
        {"id": "a", "type": "table", "data": {"columns": ["x"], "rows": [[1]]}, "position": {"col": 1, "width": 3}},
        {"id": "b", "type": "chart", "title": "B", "data": {"labels": ["x"], "datasets": [{"data": [1]}]}},
        {"id": "c", "type": "layout", "data": {"children": [{"type": "metric", "data": {"value": 1}}]}},
    ]
    good = [
        *({"action": action, "content": blocks} for action in ("set", "append", "sync")),
        {"action": "update", "id": "a", "append": [[2]], "title": "A"},
        {"action": "update", "id": "b", "data": blocks[1]["data"]},
        {"action": "prompt", "promptId": "q", "question": "Go?", "options": ["Yes"]},
        {"type": "add_panel", "id": "side", "content": blocks},
    ]
    dice = random.Random(1)
    lines = [json.dumps(spoil(dice.choice(good), dice)) for _ in range(1000)]
    answers = [json.loads(line)["action"] for line in home.run("pipe", given="\n".join(lines)).split("\n")[:-1]]
    assert len(answers) == len(lines) and {"ack", "error"} <= set(answers)
    home.run("stop")
    home.call("list_canvases")


@pytest.mark.parametrize("levels", [200, 1000, 100_000])
def test_a_deep_frame_on_the_socket_changes_nothing(home, levels):
    engine, path = home.serve(), home.path.joinpath("engine.address").read_text().split("\n")[1]

    def greet(version):
        client = socket.socket(socket.AF_UNIX)
        client.connect(path)
        client.sendall(f"agent-canvas {version} call\n".encode())
        return client, client.recv(128).split()[1].decode()

    stranger, version = greet(0)
    board = {"id": "a", "title": "", "columns": 1, "components": [{"id": "a", "type": "table", "data": "DEEP"}]}
    frame = msgpack.packb({"id": 1, "command": {"PutBoard": {"board": board, "world": None}}})
    frame = frame.replace(b"\xa4DEEP", b"\x91" * levels + b"\x01")
    with stranger, greet(version)[0] as client:
        client.sendall(struct.pack("<I", len(frame)) + frame)
        assert b"Ok" not in client.recv(4096)
    assert engine.poll() is None
    home.run("stop")
    assert home.call("list_canvases")["canvases"] == []
