"""`record` in the life of a cluster job."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from mcap.reader import make_reader
from support import Recording, finish, is_finished, tell, wait_for

import agent_canvas as ac

JOB = """
world = ac.record(sys.argv[1]).world("job")
world.mesh("scene", np.eye(3))
for step in range(10):
    world.set_time(step)
    world.scalar("metrics/x", step)
    world.image("rgb", np.zeros((4, 4, 3)))
print("logged")
"""


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def only_episode(folder):
    (path,) = folder.glob("episode-*.mcap")
    return path


def test_many_processes_share_a_folder_a_scene_and_a_summary(script, tmp_path):
    source = """
    canvas = ac.record(sys.argv[1], settings={"policy": "mine"})
    for episode in range(3):
        world = canvas.world("episode", episode_id=f"{sys.argv[2]}/{episode}")
        world.pose("agent", (episode, 0, 0))
        world.mesh("scene", np.eye(3))
        world.mesh("scene", np.eye(3) * 2)
        world.close(metrics={"spl": episode / 2, "distance": float("inf")})
    """
    for process in [script(source, tmp_path, rank) for rank in range(4)]:
        finish(process)
    run = summary(tmp_path)
    assert (run["version"], run["settings"], len(run["episodes"])) == (2, {"policy": "mine"}, 12)
    assert len(list(tmp_path.glob("scene-*.mcap"))) == 1 and not list(tmp_path.glob(".*"))
    for episode in run["episodes"]:
        number, path = int(episode["episode_id"][-1]), tmp_path / run["recordings"][episode["episode_id"]]
        assert (episode["metrics"], episode["positions"]) == ({"spl": number / 2, "distance": None}, [[number, 0, 0]])
        assert is_finished(path) and len(Recording(path).rows["scene:mesh"]) == 2


def test_exit_finishes_the_file_and_its_index_finds_rows(script, tmp_path):
    finish(script(JOB, tmp_path))
    with open(only_episode(tmp_path), "rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().statistics.message_count == 20
        assert [row.sequence for _, _, row in reader.iter_messages(["rgb:image"], starting_at=10**9)] == [8, 9]
        assert [record.metadata["version"] for record in reader.iter_metadata()] == ["1"]


def test_an_uncaught_exception_is_in_the_summary(script, tmp_path):
    finish(script(JOB + "1 / 0", tmp_path), 1)
    assert summary(tmp_path)["episodes"][0]["error"].startswith("ZeroDivisionError")


def test_a_killed_job_leaves_its_rows_without_a_flush(script, tmp_path):
    job = script(JOB + "input()", tmp_path)
    job.stdout.readline()
    wait_for(lambda: len(Recording(only_episode(tmp_path)).rows["metrics/x:scalar"]) == 10)
    job.kill()
    found = Recording(only_episode(tmp_path))
    assert found.steps("rgb:image") == list(range(10)) and found["scene:mesh"]
    subprocess.check_call([sys.executable, "-m", "agent_canvas", "summarise", str(tmp_path)])
    assert "not finished" in summary(tmp_path)["episodes"][0]["error"]


def test_sigterm_closes_the_recording_even_in_the_middle_of_writing(script, tmp_path):
    job = script(JOB + "while True: world.image('more', np.zeros((200, 200, 3), 'u1')); print()", tmp_path)
    for _ in range(20):
        job.stdout.readline()
    job.terminate()
    finish(job, -signal.SIGTERM)
    assert is_finished(only_episode(tmp_path)) and len(Recording(only_episode(tmp_path)).rows["more:image"]) >= 19
    assert [(one["error"], one["metrics"]) for one in summary(tmp_path)["episodes"]] == [("ended by SIGTERM", {"x": 9})]


def test_the_users_sigterm_handler_runs_and_its_job_can_go_on(script, tmp_path):
    handler = "signal.signal(signal.SIGTERM, lambda *_: (print('mine'), input()))"
    job = script(handler + JOB + "os.kill(os.getpid(), signal.SIGTERM); world.scalar('metrics/x', 10)", tmp_path)
    assert [job.stdout.readline(), job.stdout.readline()] == ["logged\n", "mine\n"]
    assert is_finished(only_episode(tmp_path))
    tell(job)
    finish(job)
    assert is_finished(only_episode(tmp_path)) and "error" not in summary(tmp_path)["episodes"][0]
    assert Recording(only_episode(tmp_path)).values("metrics/x:scalar") == list(range(11))


@pytest.mark.parametrize("way", ["record", "connect"])
def test_a_forked_child_gets_a_recording_of_its_own(request, script, tmp_path, way):
    folder = request.getfixturevalue("engine").home / "recordings" if way == "connect" else tmp_path
    source = """
    import multiprocessing
    world = (ac.connect() if sys.argv[2] == "connect" else ac.record(sys.argv[1])).world("family")
    world.scalar("x", 1)
    child = multiprocessing.get_context("fork").Process(target=world.scalar, args=("x", 2))
    child.start()
    child.join()
    world.scalar("x", 3)
    """
    finish(script(source, tmp_path, way))
    paths = list(folder.glob("*.mcap"))
    assert sorted(Recording(path).values("x:scalar") for path in paths) == [[1, 3], [2]]
    assert all(map(is_finished, paths))


def test_threads_share_a_layer(tmp_path):
    with ac.record(tmp_path) as canvas, ThreadPoolExecutor(4) as pool:
        world = canvas.world("threads")
        list(pool.map(lambda first: [world.scalar("x", first + n) for n in range(10_000)], range(0, 40_000, 10_000)))
    assert sorted(Recording(world.recording_path).values("x:scalar")) == list(range(40_000))


def test_a_full_disk_stops_the_recording_and_not_the_job(tmp_path, monkeypatch, recwarn):
    monkeypatch.setenv("AGENT_CANVAS_DISK_RESERVE_MB", str(1 << 40))
    with ac.record(tmp_path) as canvas:
        world = canvas.world("full")
        world.scalar("x", 1)
        assert not canvas.flush()
    assert "disk is nearly full" in str(recwarn.pop(ac.CanvasWarning).message)
    assert is_finished(world.recording_path) and "nearly full" in summary(tmp_path)["episodes"][0]["error"]


def test_another_programs_run_is_left_alone(tmp_path):
    (tmp_path / "summary.json").write_text("{}")
    with pytest.raises(FileExistsError, match="summary.json"):
        ac.record(tmp_path)


def test_a_runs_folder_is_drawn_with_each_of_its_episodes(program, tmp_path):
    from PIL import Image

    colors = [(255, 0, 0), (0, 255, 0)]
    with ac.record(tmp_path / "run") as canvas:
        for color in colors:
            canvas.world("w").points("p", np.random.default_rng(0).random((20_000, 3)), color)
    subprocess.check_call([program, "render", tmp_path / "run", "-o", tmp_path / "out.png", "--size", "400x200"])
    pixels = np.asarray(Image.open(tmp_path / "out.png"))
    red, green = (np.flatnonzero(((pixels > 100) == np.bool_(color)).all(-1).sum(0) > 20) for color in colors)
    assert len(red) > 50 and len(green) > 50 and red.max() < green.min()
