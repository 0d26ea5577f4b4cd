"""The live link, across processes."""

import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import Recording, finish, is_finished, tell, wait_for

import agent_canvas as ac

# Logs in three bursts of 40 steps, and waits for a line between them.
STREAM = """
canvas = ac.connect()
world = canvas.world(sys.argv[1])
for step in range(120):
    world.set_time(step)
    world.scalar("x", step)
    world.image("rgb", np.full((int(sys.argv[2]),) * 2 + (3,), step, "u1"))
    if step in (39, 79):
        print(canvas.flush() if step == 79 else world.recording_path)
        input()
"""


def assert_whole(path):
    found = Recording(path)
    assert found.values("x:scalar") == found.steps("rgb:image") == list(range(120))
    assert [image["data"][-1] for image in found.values("rgb:image")] == list(range(120))
    assert is_finished(path)


def spools(home):
    return list(home.glob("spool/*"))


def test_connect_starts_an_engine_and_calls_tools(program, home):
    try:
        with ac.connect() as canvas:
            pushed = canvas.call("canvas_push", type="metric", title="SPL", data={"value": np.float32(0.5)})
            (block,) = canvas.call("get_canvas")["blocks"]
            assert (block["id"], block["data"]) == (pushed["component_id"], {"value": 0.5})
            with pytest.raises(ac.CanvasError, match="no_such_tool"):
                canvas.call("no_such_tool")
    finally:
        subprocess.check_call([program, "stop"])


def test_a_missing_program_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("AGENT_CANVAS_PROGRAM", str(tmp_path / "absent"))
    with pytest.raises(ac.CanvasError, match="absent was not found.*record"):
        ac.connect()


def test_a_screenshot_is_a_png_of_the_size_asked_for(engine):
    with ac.connect() as canvas:
        canvas.world("cloud").points("p", np.random.rand(1000, 3))
        png = canvas.screenshot(world="cloud", size=(320, 200), eye=(4, 3, 4), target=(0, 0, 0))
    assert png[1:4] == b"PNG" and np.frombuffer(png[16:24], ">u4").tolist() == [320, 200]


@pytest.mark.parametrize("fate", ["killed", "stopped"])
def test_the_job_outlives_the_engine_with_no_gap_and_no_duplicate(engine, script, fate):
    # The second burst is more than is kept in memory.
    job = script(STREAM + "assert canvas.flush(timeout=100)", "survivor", 700)
    job.stdout.readline()
    engine.kill() if fate == "killed" else engine.process.send_signal(signal.SIGSTOP)
    tell(job)
    assert job.stdout.readline() == "False\n" and spools(engine.home)
    engine.start() if fate == "killed" else engine.process.send_signal(signal.SIGCONT)
    tell(job)
    assert finish(job)[1].count("The job goes on") == 1
    (path,) = engine.recordings()
    assert_whole(path)
    assert not spools(engine.home)


@pytest.mark.parametrize(
    "courier", [["-m", "agent_canvas", "deliver"], ["-c", "import agent_canvas as a; a.connect()"]]
)
def test_what_an_ended_job_left_is_delivered_once(engine, script, courier):
    job = script(STREAM, "orphan", 16)
    job.stdout.readline()
    engine.kill()
    job.stdin.write("\n\n")
    finish(job)
    assert len(spools(engine.home)) == 1
    engine.start()
    assert [one.wait() for one in [subprocess.Popen([sys.executable, *courier]) for _ in range(3)]] == [0, 0, 0]
    (path,) = engine.recordings()
    assert_whole(path)
    assert not spools(engine.home)


def test_one_of_eight_workers_is_killed_and_restarted(engine, script):
    jobs = [script(STREAM, f"world-{number}", 32) for number in range(8)]
    paths = [job.stdout.readline().strip() for job in jobs]
    for job in jobs:
        tell(job)
    jobs[3].kill()
    jobs[3] = script(STREAM, "world-3", 32)
    cut_short, paths[3] = paths[3], jobs[3].stdout.readline().strip()
    tell(jobs[3])
    for job in jobs:
        tell(job)
    for job, path in zip(jobs, paths):
        assert "Warning" not in finish(job)[1]
        assert_whole(path)
    steps = Recording(cut_short).steps("rgb:image")
    assert len(engine.recordings()) == 9 and steps == list(range(len(steps)))


def test_tcp_needs_the_token(engine):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    engine.kill()
    engine.start("--listen", address)
    for token in None, "wrong":
        with pytest.raises(ac.CanvasError, match="refused.*token"):
            ac.connect(address=address, token=token)
    with ac.connect(address=address, token=(engine.home / "token").read_text()) as canvas:
        canvas.world("remote").scalar("x", 1)
        assert canvas.flush()
    assert [Recording(path)["x:scalar"] for path in engine.recordings()] == [1]


def test_a_refusal_warns_and_fails_the_next_flush(mock, recwarn):
    with ac.connect(address=mock.address) as canvas:
        world = canvas.world("refused")
        assert canvas.flush()
        mock.refusal = "the disk is nearly full"
        world.scalar("x", 1)
        assert not canvas.flush()
        assert "refused data: the disk is nearly full" in str(recwarn.pop(ac.CanvasWarning).message)
        mock.refusal = None
        world.scalar("x", 2)
        assert canvas.flush()
    wait_for(lambda: mock.of_type("bye"))


def test_flush_stays_false_for_a_world_that_the_engine_cannot_record(engine, monkeypatch, recwarn):
    engine.kill()
    monkeypatch.setenv("AGENT_CANVAS_DISK_RESERVE_MB", str(1 << 30))
    engine.start()
    with ac.connect() as canvas:
        world = canvas.world("full")
        for value in range(2):
            world.scalar("x", value)
            assert not canvas.flush()
        assert world.recording_path is None
    assert "disk is nearly full" in str(recwarn.pop(ac.CanvasWarning).message)


def test_a_slow_engine_slows_the_caller(mock, home):
    with ac.connect(address=mock.address) as canvas:
        world, frame = canvas.world("slow"), np.zeros((2000, 2000, 3), np.uint8)
        assert canvas.flush()
        mock.withholds = True
        caller = threading.Thread(target=lambda: [world.image("rgb", frame) for _ in range(12)])
        caller.start()
        outbox, pings = canvas._current._outbox, len(mock.of_type("ping"))
        wait_for(lambda: not outbox.has_room and len(mock.of_type("ping")) > pings + 1)
        assert caller.is_alive() and len(mock.of_type("log")) == 1 and outbox.last < 8 and not spools(home)
        mock.withholds = False
        mock.outgoing.put({"type": "ack", "seq": 2})
        caller.join()
        assert canvas.flush() and len(mock.of_type("log")) == 12


def test_sigterm_delivers_what_was_logged(engine, script):
    job = script(STREAM, "terminated", 16)
    path = job.stdout.readline().strip()
    job.terminate()
    assert job.wait() == -signal.SIGTERM
    assert Recording(path).values("x:scalar") == list(range(40)) and is_finished(path)
