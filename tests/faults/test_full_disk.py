"""A real disk that fills, by another program's doing."""

import contextlib
import errno
import os
import shutil
import subprocess

import numpy as np
import pytest
from trials.checker import damage
from trials.home import Home, Refused, rows, wait_for
from trials.oversize import METRIC
from trials.ports import Ports, span_request

import agent_canvas as ac

RESERVE_MB = 4
pytestmark = pytest.mark.filterwarnings("ignore::agent_canvas.CanvasWarning")


@pytest.fixture
def home(tmp_path, monkeypatch):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", tmp_path], check=False).returncode:
        pytest.skip("mounting is not allowed here")
    monkeypatch.setenv("AGENT_CANVAS_HOME", str(tmp_path / "home"))
    try:
        with Home(tmp_path / "home", AGENT_CANVAS_DISK_RESERVE_MB=str(RESERVE_MB)) as home:
            yield home
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextlib.contextmanager
def filled(home, left):
    ballast = home.path.with_name("ballast")
    with ballast.open("wb") as file:
        while (spare := shutil.disk_usage(home.path).free - left) > 0:
            try:
                os.posix_fallocate(file.fileno(), ballast.stat().st_size, spare)
            except OSError as error:
                # The engine may have taken some meanwhile.
                if error.errno != errno.ENOSPC:
                    raise
    yield
    ballast.unlink()


def noise(step):
    return np.random.default_rng(step).integers(0, 255, (64, 64, 3), np.uint8)


@pytest.mark.parametrize("left", [0, 1 << 20])
def test_a_streamed_world_goes_on_in_its_recording(home, left):
    home.serve()
    with ac.connect() as canvas:
        world, steps, kept = canvas.world("long"), iter(range(10**6)), []

        def log(patience=None):
            world.set_time(step := next(steps))
            world.image("rgb", noise(step))
            is_kept = canvas.flush(patience)
            kept.extend([step] * is_kept)
            return is_kept

        assert log() and log()
        with filled(home, left):
            assert not log(1)
            world.points("late", [[0, 0, 0]], accumulate=True)
            later = canvas.world("later")
            assert not log(1) and not list(damage(home, home.recordings()))
        wait_for("a row to be recorded", log)
        wait_for("the later world", lambda: later.scalar("a", 1) or canvas.flush())
        world.points("late", [[1, 0, 0]], accumulate=True)
        assert log()
    long, _ = sorted(home.recordings(), key=lambda path: "later" in path.name)
    found = [(step, image["data"]) for step, image in rows(long)["rgb:image"]]
    assert {(step, noise(step).tobytes()) for step in kept} <= set(found) and len(set(found)) == len(found)
    assert home.info(long)["finished"]
    modes = {layer["path"]: layer["mode"] for layer in home.call("world_layers", world="long")["layers"]}
    assert modes["late"] == "accumulate"


def test_stores_refuse_and_then_go_on(home):
    ports, row = Ports(home), {"path": "a", "type": "scalar", "value": 1}
    engine = ports.serve()
    home.call("world_open", world="own")
    writes = [
        lambda name: home.call("canvas_push", canvas_id=name, **METRIC),
        lambda name: ports.rest("PUT", f"/{name}-rest", b'{"blocks": []}'),
        lambda name: ports.otlp(span_request(len(name), name)),
        lambda name: home.call("world_log", world="own", step=len(name), rows=[row]),
    ]
    for write in writes:
        write("before")
    with filled(home, 0):
        for write in writes:
            with pytest.raises(Refused, match="full|space|disk"):
                write("meanwhile")
        assert not list(damage(home, home.recordings()))
    for write in writes:
        write("after")

    with filled(home, 0):
        engine.kill()
        engine.wait()
        with pytest.raises(Refused, match="full|space"):
            home.run("usage")
    assert not list(damage(home, home.recordings()))
    boards = {board["canvas_id"] for board in home.call("list_canvases")["canvases"]}
    assert boards == {"before", "before-rest", "after", "after-rest"}
    assert [step for step, _ in rows(home.recordings()[0])["a:scalar"]] == [len("before"), len("after")]


def test_traces_are_kept_once_their_store_can_be_made(home):
    ports, store = Ports(home), home.path / "traces.sqlite"
    store.mkdir()
    ports.serve()
    with pytest.raises(Refused):
        ports.otlp(span_request(1, "a"))
    store.rmdir()
    ports.otlp(span_request(1, "a"))
