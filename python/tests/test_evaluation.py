"""A person's own loop as a run."""

import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from support import Recording, finish

import agent_canvas as ac

LOOP = """
import random
with ac.Evaluation(sys.argv[1], range(9), shard=sys.argv[2]) as run:
    for trial in run:
        with trial:
            world = trial.world()
            world.mesh("scene", [[0, 0, 0], [0, 0, 2], [2, 0, 0]])
            for step in range(3):
                world.set_time(step)
                world.pose("agent", (random.random(), 0, np.random.rand()))
                world.action(random.randrange(4))
            if trial.id in sys.argv[3:]:
                run.canvas.flush()
                os.kill(os.getpid(), signal.SIGKILL)
            trial.metrics["success"] = random.random() < 0.5
            print(trial.id)
"""


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def results(folder):
    keys = "episode_id", "scene", "seed", "positions", "actions", "metrics", "error"
    return [[episode.get(key) for key in keys] for episode in summary(folder)["episodes"]]


def test_a_run_that_is_killed_or_sharded_equals_one_that_is_not(script, tmp_path):
    whole, killed, sharded = (tmp_path / name for name in ("whole", "killed", "sharded"))
    others = [script(LOOP, whole, "0/1"), *(script(LOOP, sharded, f"{shard}/3") for shard in range(3))]
    for victim in "257":
        finish(script(LOOP, killed, "0/1", victim), -signal.SIGKILL)
    with open(next((killed / "writers").iterdir()), "a") as notes:
        notes.write('{"episode_id":"8","index":8,"metr')
    assert script(LOOP, killed, "0/1").communicate()[0].split() == ["8", "2", "5", "7"]
    for process in others:
        finish(process)
    assert results(killed) == results(whole) == results(sharded) and len(results(whole)) == 9
    assert 0 < summary(whole)["metrics"]["success"] < 1 and len(summary(sharded)["scenes"]) == 1


def test_a_crash_is_a_failure_until_it_is_retried(tmp_path):
    def play(is_broken, **options):
        with ac.Evaluation(tmp_path / "run", ["fine", "=crash"], **options) as run:
            for trial in run:
                with trial:
                    trial.metrics.update(success=1, distance_to_goal=2, reward=-1)
                    if is_broken and trial.id == "=crash":
                        raise RuntimeError("-boom")
            run.write_csv(tmp_path / "results.csv")
            return run.means()

    with pytest.warns(ac.CanvasWarning, match="(?s)'=crash' crashed.*Traceback"):
        assert play(True) == {"success": 0.5, "distance_to_goal": 2, "reward": -1}
    with open(tmp_path / "results.csv", newline="") as table:
        rows = [(row["episode_id"], row["success"], row["reward"], row["error"]) for row in csv.DictReader(table)]
    assert rows == [("fine", "1.0", "-1.0", ""), ("'=crash", "0.0", "-1.0", "RuntimeError: -boom")]
    assert (play(False)["success"], play(False, retry=True)["success"]) == (0.5, 1)


@pytest.mark.filterwarnings("ignore::agent_canvas.CanvasWarning")
def test_a_broken_program_or_an_interruption_uses_up_no_episode(tmp_path):
    for fault, raised in (NameError, ac.CanvasError), (KeyboardInterrupt, KeyboardInterrupt):
        with pytest.raises(raised), ac.Evaluation(tmp_path, range(20)) as run:
            for trial in run:
                with trial:
                    trial.world()
                    raise fault
    played = []
    with ac.Evaluation(tmp_path, range(20)) as run:
        for trial in run:
            with trial:
                played.append(trial.episode)
    assert sorted(played) == list(range(20))


@pytest.mark.parametrize(("keep", "kept"), [("full", [2, 2]), ("failures", [2, 0]), ("poses", [0, 0])])
def test_frames_are_kept_as_asked(tmp_path, keep, kept):
    with ac.Evaluation(tmp_path, [0, 1], keep=keep) as run:
        for trial in run:
            with trial:
                world = trial.world()
                world.mesh("scene", np.eye(3))
                for step in range(2):
                    world.set_time(step)
                    world.pose("agent", (step, 0, 0))
                    world.image("rgb", np.zeros((4, 4, 3)))
                    world.scalar("metrics/success", trial.episode)
    recordings = [Recording(tmp_path / name) for name in summary(tmp_path)["recordings"].values()]
    assert [len(one.rows.get("rgb:image", [])) for one in recordings] == kept
    assert all(one.steps("agent:pose") == [0, 1] and one["scene:mesh"] for one in recordings)
    assert len(list(tmp_path.glob("*.mcap"))) == 3 and not list(tmp_path.glob(".*"))


def test_what_cannot_be_resumed_is_refused_and_left_alone(tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    ac.Evaluation(tmp_path / "run", range(3), settings={"model": {"size": 7}}).close()
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer/run.json").write_text('{"version": 3}')
    before = files()
    for folder, episodes, options, cause in [
        ("run", range(3), {"settings": {"model": {"size": 13}}}, "`model.size` was 7, and is now 13"),
        ("run", range(4), {"settings": {"model": {"size": 7}}}, "`episode_set`"),
        ("", range(3), {}, "holds something else"),
        ("newer", range(3), {}, "version 3"),
        ("new", [1, "1"], {}, "2 episodes have the id '1'"),
        ("new", [{"name": 1}], {}, r"episodes\[0\]"),
        ("new", range(3), {"shard": "4/3"}, "shard"),
    ]:
        with pytest.raises((ValueError, FileExistsError), match=cause):
            ac.Evaluation(tmp_path / folder, episodes, **options)
    for folder, cause in ("run", "holds an evaluation"), ("newer", "version 3"):
        with pytest.raises((ValueError, FileExistsError), match=cause):
            ac.record(tmp_path / folder)
    assert files() == before and not (tmp_path / "new").exists()


def test_a_loop_without_with_is_told_so(tmp_path):
    with ac.Evaluation(tmp_path, range(3)) as run, pytest.raises(ac.CanvasError, match="with trial"):
        list(run)


def test_a_recorded_world_gives_its_scene_goals_actions_and_floor_plan(tmp_path):
    with ac.record(tmp_path) as canvas:
        world = canvas.world("w", up="z", episode_id=3, scene=Path("data/scene_datasets/gibson/Adrian.glb"))
        world.mesh("floor", [[0, 0, 1], [4, 0, 1], [4, 2, 1], [0, 2, 1]], [[0, 1, 2], [0, 2, 3]])
        world.goal((1, 1, 1), 0.5)
        world.goal((3, 1, 1))
        for action in np.int64(2), "stop", np.array([0.5, np.nan]), {"grip": True}:
            world.action(action)
    (episode,), (plan,) = summary(tmp_path)["episodes"], summary(tmp_path)["scenes"]["gibson/Adrian.glb"]
    assert (episode["scene"], episode["up"], episode["success_distance"]) == ("gibson/Adrian.glb", "z", 0.5)
    assert episode["goals"] == [[1, 1, 1], [3, 1, 1]] and episode["actions"] == [2, "stop", [0.5, None], {"grip": True}]
    assert plan["height"] == 1
    np.testing.assert_allclose(plan["outlines"], [[[0, -2], [4, -2], [4, 0], [0, 0]]], atol=0.05)
