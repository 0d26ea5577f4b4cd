"""Real Habitat, in the interpreter that AGENT_CANVAS_HABITAT_PYTHON names."""

import json
import math
import shutil
import subprocess

import numpy as np
import pytest
from agent_canvas.habitat import glb
from habitat_support import (
    LOOPS,
    REPOSITORY,
    assert_as_expected,
    depth_of,
    distances_to_scene,
    episode,
    expected,
    rows,
    run,
    search,
    unprojected,
    vectors,
    write_glb,
    write_json,
)

WORKER = "-m", "agent_canvas.habitat"
ROLLOUT = "-m", "agent_canvas.habitat.rollout"


def assert_played_as_expected(played):
    assert [one["episode_id"] for one in played] == list(expected())
    for one, truth in zip(played, expected().values()):
        np.testing.assert_allclose(one["positions"], truth["positions"], 0, 1e-3)
        assert {name: one["metrics"][name] for name in truth["metrics"]} == pytest.approx(truth["metrics"], abs=1e-3)


def test_the_rollout_command_matches_the_reference(program, habitat_environment, house):
    inputs = ["--episodes", house / "episodes.json.gz", "--actions", house / "actions.json"]
    command = [program, "rollout", "--env", "habitat", "--json", *inputs]
    assert_played_as_expected(json.loads(subprocess.check_output(command, env=habitat_environment))["episodes"])


def test_a_rollout_matches_the_reference(python, house, tmp_path):
    inputs = "--episodes", house / "episodes.json.gz", "--actions", house / "actions.json"
    python(*ROLLOUT, *inputs, "--result", tmp_path / "result")
    assert_played_as_expected(json.loads((tmp_path / "result").read_text())["episodes"])


def test_the_worker_matches_the_reference_through_the_wire(program, python, habitat_environment, house, tmp_path):
    try:
        lines = python(LOOPS, "replayed", house, tmp_path).stdout.splitlines()
    finally:
        subprocess.run([program, "stop"], env=habitat_environment, check=False)
    recordings = [line.split(" ", 1)[1] for line in lines if line.startswith("recording: ")]
    assert len(recordings) == len(expected())
    for recording, truth in zip(recordings, expected().values()):
        assert_as_expected(rows(recording), truth)


def test_a_managed_worker_is_driven_from_the_command_line(program, habitat_environment, house, tmp_path):
    def command(*words):
        variables = {**habitat_environment, "AGENT_CANVAS_HOME": str(tmp_path)}
        return subprocess.check_output([program, *words], env=variables, text=True)

    settings = [f"--set={one}" for one in (f"episodes={house}/episodes.json.gz", "paused=true", "size=32")]
    interpreter = habitat_environment["AGENT_CANVAS_HABITAT_PYTHON"]
    command("worker", "add", "lab", "--interpreter", interpreter, *settings, "--", *WORKER)
    try:
        command("worker", "start", "lab")
        for action in json.loads((house / "actions.json").read_text())["0"]:
            command("worker", "send", "lab", "step", str(action))
        command("worker", "send", "lab", "reset", '{"episode_id": 5}')
        command("worker", "send", "lab", "set-state", '{"position": [3.38, 0.1, 2.46]}')
    finally:
        command("stop")
    first, _, last = (rows(path) for path in sorted(tmp_path.rglob("*.mcap"), key=lambda path: path.stat().st_mtime))
    assert_as_expected(first, expected()["0"])
    moved = [expected()["5"]["positions"][0], [3.38, 0.1, 2.46]]
    np.testing.assert_allclose([pose["position"] for pose in last["agent:pose"]], moved, 0, 1e-3)


def test_a_recorded_rollout_lies_on_the_house(python, house, tmp_path):
    lists = json.loads((house / "actions.json").read_text())
    actions = write_json(tmp_path / "actions.json", {key: lists[key] for key in ("0", "29")})
    inputs = "--episodes", house / "episodes.json.gz", "--actions", actions
    python(*ROLLOUT, *inputs, "--out", tmp_path / "run", "--result", tmp_path / "result")
    recorded = run(tmp_path / "run")
    assert len(list((tmp_path / "run").glob("scene-*.mcap"))) == 1
    for key, layers in recorded.items():
        assert_as_expected(layers, expected()[key])
        for step in range(0, len(layers["agent:pose"]), 6):
            assert distances_to_scene(layers, unprojected(layers, step)).max() < 0.005
    assert len(recorded["29"]["collisions:text"]) == expected()["29"]["metrics"]["collisions"]
    reference = np.load(house / "frames/ep0_step012_depth.npy")[:, :, 0] * 10
    assert np.mean(np.abs(depth_of(recorded["0"]["agent/camera/depth:depth"][12]) - reference) < 1e-3) > 0.999
    (grid,) = recorded["0"]["map:occupancy"]
    cells = np.frombuffer(grid["cells"], "u1").reshape(grid["rows"], grid["columns"])

    def cell(*position):
        column, _, row = (np.subtract(position, grid["corner"]["position"]) / grid["resolution"]).astype(int)
        return cells[row, column]

    assert all(cell(*position) for position in expected()["29"]["positions"])
    assert cell(*expected()["0"]["positions"][0]) == 1 and cell(4, 0, 4.5) != 1


def test_objectnav_shows_each_goal_and_ends_at_a_view_point(python, house, tmp_path):
    listing = write_json(tmp_path / "val.json.gz", search([[3.38, 0.1, 2.46], [7.45, 0.1, 7.28]]))
    python(*WORKER, "--episodes", listing, "--scenes", house, "--size=64x48", "--record", tmp_path / "run")
    layers = run(tmp_path / "run")["0"]
    assert [layers[f"goal/{number}:text"][0]["text"] for number in (0, 1)] == ["chair", "chair"]
    assert len(vectors(layers["goal/1/view_points:points"][0]["positions"])) == 9
    assert layers["metrics/success:scalar"][-1] == 1 and layers["metrics/distance_to_goal:scalar"][-1] < 0.1
    assert layers["agent/camera:pose"][0]["position"] == pytest.approx([0, 0.88, 0], abs=1e-4)
    assert distances_to_scene(layers, unprojected(layers, 3, 2)).max() < 0.02


def test_vln_follows_its_route_and_is_scored_against_the_ground_truth(python, house, tmp_path):
    route = expected()["1"]["positions"][::12]
    spoken = {"instruction_text": "Leave the study.", "instruction_tokens": []}
    fields = {"start_position": route[0], "reference_path": route, "instruction": spoken, "trajectory_id": 1}
    listing = [
        episode(goals=[{"position": route[-1], "radius": 3}], **fields),
        episode(episode_id=8, instruction=spoken),
    ]
    write_json(tmp_path / "val_gt.json.gz", {"7": {"locations": [route[-1]]}, "8": {"locations": [[0, 0, 0]]}})
    manifest = {"episodes": str(write_json(tmp_path / "val.json.gz", {"episodes": listing})), "scenes": str(house)}
    python(*WORKER, "--size=32", "--record", tmp_path / "run", AGENT_CANVAS_SETTINGS=json.dumps(manifest))
    layers, goalless = run(tmp_path / "run").values()
    assert layers["instruction:text"][0]["text"] == "Leave the study."
    np.testing.assert_allclose(vectors(layers["reference_path:trajectory"][0]["positions"], "<f8"), route)
    walked = np.array([pose["position"] for pose in layers["agent:pose"]])
    assert all(np.linalg.norm(walked - corner, axis=1).min() <= 0.5 for corner in route)
    # Against one point, warping can only add up the distances to it.
    ndtw = math.exp(-np.linalg.norm(np.unique(walked, axis=0) - route[-1], axis=1).sum() / 3)
    assert layers["metrics/ndtw:scalar"][-1] == layers["metrics/sdtw:scalar"][-1] == pytest.approx(ndtw, 1e-6, 0)
    assert "metrics/success:scalar" not in goalless and goalless["action:text"][0]["text"] == "stop"


def test_a_bare_y_up_scene_has_episodes_named_classes_and_holes(python, house, tmp_path):
    mesh = glb.read(house / "house.glb")
    corners = mesh.vertices[mesh.triangles][:, :, [0, 2, 1]] * [1, 1, -1]
    corners = corners[corners[:, :, 1].min(axis=1) < 2.5]
    is_floor = corners[:, :, 1].max(axis=1) < 0.001
    colors = np.where(is_floor[:, None], [1, 0, 0], [0, 1, 0]).repeat(3, axis=0)
    write_glb(tmp_path / "roofless.glb", {"POSITION": corners.reshape(-1, 3), "COLOR_0": colors}, indexed=True)
    shutil.copy(tmp_path / "roofless.glb", tmp_path / "roofless.semantic.glb")
    (tmp_path / "classes.txt").write_text('HM3D Semantic Annotations\n1,FF0000,"floor",0\n2,00FF00,"wall",0\n')
    stage = {"render_asset": "roofless.glb", "up": [0, 1, 0], "front": [0, 0, -1]}
    stage.update(semantic_asset="roofless.semantic.glb", semantic_descriptor_filename="classes.txt")
    scene = write_json(tmp_path / "roofless.stage_config.json", stage)
    python(*WORKER, "--scene", scene, "--semantics", "--size=64", "--count=2", "--record", tmp_path / "run")
    first, second = run(tmp_path / "run").values()
    assert first["agent:pose"][0] != second["agent:pose"][0]
    assert first["metrics/success:scalar"][-1] == second["metrics/success:scalar"][-1] == 1
    names, holes = set(), 0
    for step, mask in enumerate(first["agent/camera/semantic:mask"]):
        depth, ids = depth_of(first["agent/camera/depth:depth"][step]), np.frombuffer(mask["ids"], "<u4")
        legend = {entry["name"]: entry["id"] for entry in mask["classes"]}
        is_low = np.abs(unprojected(first, step, 1)[:, 1]) < 0.02
        assert is_low[ids[depth.ravel() > 0] == legend.get("floor")].all()
        names, holes = names | set(legend), holes + np.sum(depth == 0)
    assert names >= {"floor", "wall"} and holes
    assert distances_to_scene(first, unprojected(first, 0, 2)).max() < 0.02


def test_the_worker_is_reset_steered_and_moved(python, house, tmp_path):
    printed = python(LOOPS, "steered", house, tmp_path).stdout
    assert printed.count("refused:") == 3 and "'jump' is no action" in printed and "cannot stand" in printed
    layers = run(tmp_path)["3"]
    assert [row["text"] for row in layers["action:text"][:2]] == ["look_down", "set_state"]
    assert layers["agent:pose"][2]["position"] == pytest.approx([3.38, 0.1, 2.46], abs=1e-3)
    assert np.abs(layers["agent:pose"][2]["rotation"]) == pytest.approx([0, 1, 0, 0], abs=1e-6)
    assert abs(layers["agent/camera:pose"][2]["rotation"][0]) == pytest.approx(math.sin(math.radians(7.5)), abs=1e-4)
    assert distances_to_scene(layers, unprojected(layers, 2, 2)).max() < 0.02
    assert layers["metrics/success:scalar"][-1] == 1


def test_a_wrapped_loop_is_recorded_and_outlives_a_fault(python, house, tmp_path):
    assert python(LOOPS, "wrapped", house, tmp_path).stderr.count("the job goes on") == 1
    whole, faulty, unfinished = json.loads((tmp_path / "summary.json").read_text())["episodes"]
    assert "error" not in whole and "TypeError" in faulty["error"] and unfinished["metrics"]["steps"] == 5
    layers = rows(tmp_path / whole["recording"])
    assert_as_expected(layers, expected()["0"])
    assert layers["mine:scalar"][:2] == [3, 3] and whole["metrics"]["ndtw"] > 0.9
    frames = np.array([depth_of(row) for row in layers["agent/camera/depth:depth"]])
    assert frames.max() > 3.5 and frames.min() < 0.5


def test_runs_of_a_class_and_of_both_simulators_pair_and_agree(program, python, habitat_environment, house, tmp_path):
    def command(*words):
        return json.loads(subprocess.check_output([program, *words, "--json"], env=habitat_environment, cwd=tmp_path))

    python(LOOPS, "evaluated", house, tmp_path)
    lists = json.loads((house / "actions.json").read_text())
    write_json(tmp_path / "actions.json", {key: lists[key] for key in "01"})
    for simulator in "builtin", "habitat":
        inputs = "--episodes", house / "episodes.json.gz", "--actions", "actions.json"
        command("rollout", "--env", simulator, "--out", simulator, *inputs)
    for other in "habitat", "first", "second":
        report = command("compare", "builtin", other)
        assert (report["paired"], report["diverged"], report["regressions"], report["warnings"]) == (2, [], [], [])
        assert report["metrics"]["spl"]["delta"] == pytest.approx(0, abs=1e-3)
        summary = json.loads((tmp_path / other / "summary.json").read_text())
        assert all(one["goals"] and summary["scenes"][one["scene"]] for one in summary["episodes"])


def test_a_graph_is_evaluated_alike_by_any_number_of_workers_and_branched(
    program, habitat_environment, house, tmp_path
):
    def command(*words):
        return json.loads(subprocess.check_output([program, *words, "--json"], env=habitat_environment, cwd=tmp_path))

    inputs = REPOSITORY / "examples/graphs/pointnav.json", "--episodes", house / "episodes.json.gz", "--only", "2,3,4"
    for workers in "12":
        scored = command("eval", *inputs, "--simulator", "habitat", "--workers", workers, "--out", workers)
        assert (scored["metrics"]["success"], scored["ground_truth"]) == (1, [])
    report = command("compare", "1", "2")
    assert (report["paired"], report["diverged"]) == (3, [])
    (recording,) = tmp_path.glob("2/episode-*-3.mcap")
    assert command("branch", recording, "--step", "10")["reproduced"]
    turned = command("branch", recording, "--step", "10", "--actions", "turn_left,turn_left,move_forward")
    assert (turned["parted_at"], turned["metrics"]["success"]) == (10, 1)


def test_a_wrapped_loop_goes_on_without_an_engine(python, house, tmp_path):
    done = python(LOOPS, "engineless", house, tmp_path, AGENT_CANVAS_PROGRAM=str(tmp_path / "absent"))
    assert "success 1.0" in done.stdout and done.stderr.count("CanvasWarning:") == 1


def test_the_measure_records_each_episode_of_a_vector_env(python, house, tmp_path):
    python(LOOPS, "vector", house, tmp_path)
    recorded = run(tmp_path)
    assert sorted(recorded) == [f"house:{key}" for key in "0123"]
    for key in "0123":
        layers = recorded[f"house:{key}"]
        assert_as_expected(layers, expected()[key])
        assert distances_to_scene(layers, unprojected(layers, 0, 2)).max() < 0.02


def test_the_example_runs(python, house, tmp_path):
    python(REPOSITORY / "examples/habitat_loop.py", house / "episodes.json.gz", house, tmp_path)
    assert [layers["metrics/success:scalar"][-1] for layers in run(tmp_path).values()] == [1, 1, 1]
