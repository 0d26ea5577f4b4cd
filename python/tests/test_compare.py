"""`compare`, `info` and `convert` on the runs of each writer, with SciPy as the judge of intervals."""

import csv
import json
import subprocess

import numpy as np
import pytest
from scipy import stats

import agent_canvas as ac

ROOM = """version = 1
name = "room"
paints = { grey = "#999999" }
rooms = [{ name = "room", from = [0, 0], to = [4, 4], walls = "grey", floor = "grey" }]
"""
GOOD = [2, 3, 1, 1, 0]


@pytest.fixture
def command(program, tmp_path):
    def run(*words, status=0):
        done = subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in words else done.stderr if status else done.stdout

    return run


def partings(report, key):
    return [(episode["episode_id"], episode["first_divergent_step"]) for episode in report[key]]


def test_planted_changes_are_found_at_their_steps(command, tmp_path, home):
    start = {"start_position": [2, 0, 3], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [2, 0, 2.5]}]}
    episodes = [{"episode_id": number, "scene_id": "room.toml", **start} for number in range(7)]
    (tmp_path / "room.toml").write_text(ROOM)
    (tmp_path / "set.json").write_text(json.dumps({"episodes": episodes}))
    a = {0: GOOD, 1: GOOD, 2: GOOD, 3: GOOD, 4: [2, 3, 0], 5: GOOD}
    b = {0: GOOD, 1: [2, 3, 1, 0], 2: GOOD[:-1], 3: [3, 2, 1, 1, 0], 4: GOOD, 6: GOOD}
    for name, lists in ("a", a), ("b", b):
        (tmp_path / "actions.json").write_text(json.dumps(lists))
        command("rollout", "--episodes", "set.json", "--actions", "actions.json", "--out", name)
    for recording in tmp_path.glob("*/*.mcap"):
        recording.unlink()

    report = command("compare", "a", "b", "--json")
    assert (partings(report, "regressions"), partings(report, "improvements")) == ([("1", 3), ("2", 4)], [("4", 2)])
    assert (report["paired"], partings(report, "diverged")) == (5, [("1", 3), ("2", 4), ("3", 0), ("4", 2)])
    assert [[one["episode_id"] for one in report["unpaired"][side]] for side in "ab"] == [["5"], ["6"]]
    assert [report["metrics"]["success"][key] for key in ("a", "b", "delta")] == pytest.approx([0.8, 0.6, -0.2])
    words = " ".join(command("compare", "a", "b").split())
    assert "1 in room.toml step 3 move_forward → success stop → stopped early" in words and "only in B 6" in words
    assert command("info", "b", "--json")["outcomes"] == {"success": 4, "passed_goal": 1, "stopped_early": 1}
    assert json.loads((tmp_path / "a/summary.json").read_text())["scenes"]["room.toml"][0]["outlines"]

    with ac.record(tmp_path / "mine") as canvas:
        world = canvas.world("episode", episode_id="room:3", scene=tmp_path / "room.toml")
        for action in "turn_left", "turn_right", "stop":
            world.action(action)
    assert partings(command("compare", "a", "mine", "--json"), "regressions") == [("3", 2)]
    with ac.record(tmp_path / "other") as canvas:
        canvas.world("episode", episode_id=3, scene="hall.glb")
    assert "no episode in common" in command("compare", "a", "other", status=1)
    assert "not a run" in command("compare", "a", ".", status=1) and not home.exists()


@pytest.mark.filterwarnings("ignore::agent_canvas.CanvasWarning")
@pytest.mark.parametrize("count", [2, 7, 150])
def test_intervals_agree_with_scipys(command, tmp_path, count):
    chance, columns, means = np.random.default_rng(count), {}, {}
    for name in "ab":
        success = (np.arange(count) + (name == "b")) % 3 != 0
        columns[name] = {"success": success * 1.0, "spl": chance.random(count), "reward": chance.normal(9, 2, count)}
        with ac.Evaluation(tmp_path / name, range(count)) as run:
            for trial in run:
                with trial:
                    trial.metrics.update({metric: values[trial.episode] for metric, values in columns[name].items()})
                    assert (name, trial.episode) != ("b", 5), "a crash"
            means[name] = run.means()
    for values in columns["b"].values():
        values[5:6] = 0

    report, described = command("compare", "a", "b", "--json"), command("info", "b", "--json")
    command("convert", "b", "-o", "b.csv")
    with open(tmp_path / "b.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    for metric, values in columns["b"].items():
        paired = stats.ttest_rel(values, columns["a"][metric]).confidence_interval()
        assert report["metrics"][metric]["ci95"] == pytest.approx(list(paired), abs=1e-9)
        if metric == "success":
            own = stats.binomtest(int(values.sum()), count).proportion_ci(method="wilson")
        else:
            own = stats.ttest_1samp(values, 0).confidence_interval()
        assert described["ci95"][metric] == pytest.approx(list(own), abs=1e-9)
        assert [float(row[metric]) for row in rows] == list(values)
    assert described["metrics"] == pytest.approx(means["b"])
