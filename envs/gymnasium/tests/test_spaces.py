import gymnasium as gym
import numpy as np
import pytest
from agent_canvas.gymnasium import actions, wrap
from gymnasium import spaces
from runs import only, pixels, texts

RGB = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
GREY = RGB[..., :1].repeat(3, axis=2)


class Fixed(gym.Env):
    action_space = spaces.Discrete(1)

    def __init__(self, observation, space, info):
        self.observation, self.observation_space, self.info = observation, space, info

    def reset(self, **_):
        return self.observation, self.info

    def step(self, _):
        return self.observation, np.array([1.0, 2.0]), True, False, {"is_success": np.True_}


def record(run, observation, space=None, info=None, **options):
    with wrap(Fixed(observation, space, info or {}), run, **options) as env:
        env.reset()
    return only(run)


@pytest.mark.parametrize(
    "observation, space, expected",
    [
        (RGB, None, RGB),
        (RGB.transpose(2, 0, 1), None, RGB),
        (np.dstack([RGB, RGB[..., 0]]), None, RGB),
        (RGB[..., 0], None, GREY),
        (RGB[None, ..., 0], None, GREY),
        (RGB / 255, None, RGB),
        (RGB / 127.5 - 1, spaces.Box(-1, 1, RGB.shape), RGB),
        (RGB.astype(np.int64), spaces.Box(0, 255, RGB.shape, np.int64), RGB),
        (np.stack([RGB[..., 0]] * 4), None, np.hstack([GREY] * 4)),
        (np.stack([RGB, GREY]), None, np.hstack([RGB, GREY])),
    ],
)
def test_pictures_in_any_layout(run, observation, space, expected):
    assert np.array_equal(pixels(record(run, observation, space)["observation:image"]), expected)


def test_every_kind_of_space(run):
    space = spaces.Dict(
        {
            "arm/left": spaces.Tuple([spaces.Discrete(5, start=2), spaces.Box(0, 1, (2, 2))]),
            "depth": spaces.Box(0, 5, (20, 30, 1)),
            "mission": spaces.Text(8, min_length=8),
            "switches": spaces.MultiBinary(2),
            "dials": spaces.MultiDiscrete([3, 4]),
            "graph": spaces.Graph(spaces.Box(0, 1, (2,)), None),
            "queue": spaces.Sequence(spaces.Box(0, 1, (2,))),
        },
        seed=0,
    )
    value = {**space.sample(), "queue": (np.array([0.5, 0.25]),)}
    recording = record(run, value, space, {"cost": np.float32(2), "nested": {"ok": True}, "handle": object()})
    expected = {
        "observation/arm_left/0": value["arm/left"][0],
        "observation/arm_left/1/3": value["arm/left"][1][1, 1],
        "observation/switches/1": value["switches"][1],
        "observation/dials/1": value["dials"][1],
        "observation/graph/nodes/1": value["graph"].nodes[0, 1],
        "observation/queue/0/1": 0.25,
        "info/cost": 2,
        "info/nested/ok": 1,
    }
    assert {path: recording[f"{path}:scalar"] for path in expected} == expected
    assert recording["observation/depth:depth"]["metres"] == value["depth"].tobytes()
    assert texts(recording, "observation/mission") == [value["mission"]]
    assert any(text.startswith("info/handle: it is neither") for text in texts(recording))


def test_a_huge_vector_is_bounded_and_the_log_says_so(run):
    recording = record(run, np.append(np.arange(1_000_001.0), np.nan), max_values=2)
    kept = {topic: recording[topic] for topic in recording.rows if topic.startswith("observation/")}
    expected = {"0": 0, "1": 1, "min": 0, "mean": 500_000, "max": 1_000_000}
    assert kept == {f"observation/{name}:scalar": value for name, value in expected.items()}
    assert any("only its first 2 numbers" in text for text in texts(recording))


def test_the_number_of_layers_is_bounded(run):
    recording = record(run, 0, info=dict.fromkeys(range(5000), 1))
    assert len(recording.rows) < 1040 and "Only the first 1024 layers are recorded" in texts(recording)


def test_success_and_a_reward_of_several_objectives(run):
    with wrap(Fixed(0, None, {}), run) as env:
        env.reset()
        env.step(0)
    recording = only(run)
    assert [recording[f"{path}:scalar"] for path in ("reward", "reward/1", "metrics/success")] == [3, 2, 1]
    assert texts(recording, "summary")[-1] == "Succeeded"


def test_keys_for_discrete_actions():
    def pressed(space, **chosen):
        return [actions.Keyboard(space, chosen).press(key) for key in ("turn_left", "move_forward", "turn_right")]

    assert pressed(spaces.Discrete(3, start=-1)) == [-1, 0, 1]
    assert pressed(spaces.Discrete(4)) == [0, 3, 2]
    assert pressed(spaces.Discrete(2), move_forward=1) == [0, 1, 1]
    with pytest.raises(ValueError, match="'move_forward' has no action"):
        pressed(spaces.Discrete(2))


def test_keys_choose_an_axis_and_push_on_it():
    keyboard = actions.Keyboard(spaces.Box(np.float32([-2, 1, -np.inf]), np.float32([2, 3, np.inf])), {})
    keys = "turn_left", "move_forward", "look_up", "turn_right", "look_down", "look_down", "turn_left"
    pushed = [action.tolist() for action in map(keyboard.press, keys) if action is not None]
    assert pushed == [[-2, 1, 0], [0, 1, 0], [0, 3, 0], [0, 1, -1]]


def test_json_becomes_an_action_or_is_refused():
    space = spaces.Dict({"arm": spaces.Box(-1, 1, (2,)), "pair": spaces.Tuple([spaces.Discrete(2)] * 2)})
    good = {"arm": [0.5, 1], "pair": [0, 1]}
    action = actions.parse(space, good)
    assert action["arm"].tolist() == [0.5, 1] and action["pair"] == (0, 1)
    for bad in (
        None,
        "left",
        {"arm": [0, 0]},
        {**good, "arm": [2, 0]},
        {**good, "arm": [0]},
        {**good, "pair": [0, 1, 1]},
    ):
        with pytest.raises(ValueError, match="is not in Dict"):
            actions.parse(space, bad)
