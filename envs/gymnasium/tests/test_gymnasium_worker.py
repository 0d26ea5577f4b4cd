import json

import gymnasium as gym
import numpy as np
import pytest
from runs import WORKER, recordings, summary, texts, vectors
from support import MockEngine, Recording, finish, is_finished, wait_for


@pytest.fixture
def steered(start):
    """Starts a paused worker, under an engine that gives what commands we like."""
    mock = MockEngine()

    def worker(*arguments):
        start(*WORKER, *arguments, "--frames=false", "--paused", AGENT_CANVAS_ADDRESS=mock.address)
        wait_for(lambda: mock.of_type("open"))
        return mock

    yield worker
    mock.stop()


def entries(mock, path):
    return [entry for header in mock.of_type("log") for entry in header["entries"] if entry.get("path") == path]


def scalars(mock, path):
    return np.frombuffer(b"".join(entry["values"] for entry in entries(mock, path))).tolist()


def test_settings_and_flags_name_a_policy_and_a_run(run, start, tmp_path):
    policy = tmp_path / "policy.py"
    policy.write_text("def balance(seen):\n    return int(seen[2] + seen[3] > 0)\n")
    settings = {"env": "CartPole-v1", "policy": f"{policy}:balance", "episodes": 9, "max_steps": 60, "seed": 4}
    settings.update(kwargs={"render_mode": None}, paused=False)
    finish(start(*WORKER, "--record", run, "--episodes", 2, AGENT_CANVAS_SETTINGS=json.dumps(settings)))
    assert [line["metrics"] for line in summary(run)] == [
        {"return": 60, "steps": 60, "terminated": 0, "truncated": 1}
    ] * 2
    second = vectors(recordings(run)["CartPole-v1-1"], "observation", 4)
    assert np.array_equal(second[0], gym.make("CartPole-v1").reset(seed=5)[0])


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ([], 2, "name an environment"),
        (["CartPole-v1", "--seed=-1"], 2, "--seed"),
        (["CartPole-v1", "--record=run"], 2, "needs --episodes"),
        (["CartPol-v1"], 1, "`CartPol` doesn't exist"),
        (["CartPole-v1", "--policy=json:act"], 1, "json has no function 'act'"),
        (["CartPole-v1", '--keys={"turn_left": 5}'], 1, "5 is not in Discrete(2)"),
    ],
)
def test_a_wrong_setting_is_named(start, arguments, status, cause):
    errors = finish(start(*WORKER, *arguments), status)[1]
    assert cause in errors and "Traceback" not in errors


def test_a_random_policy_streams_frames_and_bodies_to_the_engine(engine, start):
    pytest.importorskip("mujoco")
    small = '--kwargs={"width": 64, "height": 64}'
    finish(start(*WORKER, "Ant-v4", "--episodes=2", "--max-steps=3", "--seed=0", "--rate=0", small))
    paths = [path for path in engine.recordings() if not path.name.startswith("scene")]
    assert len(paths) == 2 and all(map(is_finished, paths))
    for recording in map(Recording, paths):
        assert recording.steps("frame:image") == recording.steps("bodies/torso:pose") == [0, 1, 2, 3]
        assert recording["bodies/torso/torso_geom:mesh"] and texts(recording, "summary")[-1] == "Truncated"


def test_discrete_keys_actions_state_and_reset(steered):
    mock = steered("CartPole-v1", "--seed=0")
    assert mock.command("set_state", {"state": [1, 0, 0, 0]}) is None
    for argument in {"key": "turn_left"}, {"key": "turn_right"}, {"action": 1}:
        assert mock.command("step", argument) is None
    assert "is not in Discrete(2)" in mock.command("step", {"action": 2})
    assert "has no action" in mock.command("step", {"key": "look_up"})
    assert "must be 4 finite numbers" in mock.command("set_state", {"state": [1]})
    assert mock.command("reset", {"seed": 7}) is None
    wait_for(lambda: len(scalars(mock, "observation/0")) == 6)
    assert scalars(mock, "action") == [0, 1, 1] and scalars(mock, "observation/0")[1:3] == [1, 1]
    assert scalars(mock, "observation/0")[-1] == gym.make("CartPole-v1").reset(seed=7)[0][0]
    assert mock.command("step", {"key": "stop"}) is None
    wait_for(lambda: len(mock.of_type("open")) == 3)
    assert "Stopped" in mock.texts()
    assert mock.command("resume") is None
    wait_for(lambda: "Terminated" in mock.texts())


def test_continuous_keys_and_mujocos_state(steered):
    pytest.importorskip("mujoco")
    mock = steered("Ant-v4")
    assert "qpos must be 15" in mock.command("set_state", {"position": [9, 9, 9], "qpos": [0]})
    assert "has no 'speed'" in mock.command("set_state", {"speed": 1})
    assert mock.command("set_state", {"position": [1, 2, 0.7], "rotation": [0, 0, 2, 0]}) is None
    for key in "turn_left", "look_up", "turn_right":
        assert mock.command("step", {"key": key}) is None
    wait_for(lambda: len(scalars(mock, "action/1")) == 2)
    assert (scalars(mock, "action/0"), scalars(mock, "action/1")) == ([-1, 0], [0, 1])
    assert entries(mock, "bodies/torso")[1]["data"]["pose"] == {"position": [1, 2, 0.7], "rotation": [0, 0, 1, 0]}
    assert scalars(mock, "observation/0")[1] == 0.7
