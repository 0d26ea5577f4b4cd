import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from agent_canvas.gymnasium import wrap
from runs import only, pixels, recordings, summary, texts, vectors
from support import Recording, is_finished

import agent_canvas as ac

IS_MODERN = gym.__version__ >= "1.1"


def play(env, seed):
    """Pushes the cart left until the pole falls."""
    seen, is_over = [env.reset(seed=seed)[0]], False
    while not is_over:
        observation, _, terminated, truncated, _ = env.step(0)
        seen.append(observation)
        is_over = terminated or truncated
    return np.array(seen)


def test_each_episode_is_a_recording_of_what_the_loop_saw(run):
    env, plain = wrap(gym.make("CartPole-v1", render_mode="rgb_array"), run), gym.make("CartPole-v1")
    seen = [play(env, seed) for seed in (0, 1)]
    last_frame = env.render()
    env.close()
    for seed, (line, recording) in enumerate(zip(summary(run), recordings(run).values())):
        steps = len(seen[seed]) - 1
        assert np.array_equal(seen[seed], play(plain, seed))
        assert np.array_equal(vectors(recording, "observation", 4), seen[seed])
        assert line["metrics"] == {"return": steps, "steps": steps, "terminated": 1, "truncated": 0}
        assert recording.values("action:scalar") == [0] * steps and recording.values("reward:scalar") == [1] * steps
        assert [row.nanos for row in recording.rows["frame:image"]] == [20_000_000 * n for n in range(steps + 1)]
        assert texts(recording)[0] == f"Reset with seed {seed}" and texts(recording, "summary")[-1] == "Terminated"
        layers = {path for card in recording.values("boards/board:board")[-1]["components"] for path in card["layers"]}
        assert {"frame", "action", "observation/3"} <= layers <= {topic.split(":")[0] for topic in recording.rows}
    assert seed == 1 and np.array_equal(pixels(recording.values("frame:image")[-1]), last_frame)


def test_a_loop_streams_to_the_engine(engine):
    env = wrap(gym.make("CartPole-v1"))
    seen = [play(env, seed) for seed in range(3)]
    env.close()
    assert all(map(is_finished, engine.recordings()))
    recorded = [vectors(Recording(path), "observation", 4).tolist() for path in engine.recordings()]
    assert sorted(recorded) == sorted(one.tolist() for one in seen)


@pytest.mark.parametrize("episodes", [2, lambda number: number in (0, 2)])
def test_only_the_chosen_episodes_are_recorded(run, episodes):
    with wrap(gym.make("CartPole-v1"), run, name="pole", episodes=episodes) as env:
        for seed in range(4):
            play(env, seed)
            assert (env.canvas_world is None) == (seed % 2 == 1)
    assert list(recordings(run)) == ["pole-0", "pole-2"]


def test_environments_of_one_name_do_not_end_each_other(run):
    with ac.record(run) as canvas:
        envs = [wrap(gym.make("CartPole-v1"), canvas) for _ in range(2)]
        for act in (lambda env: env.reset(), lambda env: env.step(0), lambda env: env.close()):
            for env in envs:
                act(env)
    assert [line["metrics"]["steps"] for line in summary(run)] == [1, 1] and len(recordings(run)) == 2


def test_a_text_frame_shows_the_player(run):
    with wrap(gym.make("FrozenLake-v1", render_mode="ansi"), run) as env:
        env.reset()
    assert texts(only(run), "frame") == ["```\n█FFF\nFHFH\nFFFH\nHFFG\n```"]


def test_a_copy_works_and_records_nothing(run):
    with wrap(gym.make("CartPole-v1"), run, episodes=lambda _: True) as env:
        env.reset(seed=0)
        for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)), gym.make(env.spec):
            play(twin, 0)
            twin.close()
        env.step(0)
    assert [line["metrics"]["steps"] for line in summary(run)] == [1]


def test_a_fault_of_ours_costs_one_recording_and_one_warning(run, monkeypatch):
    env = wrap(gym.make("CartPole-v1"), run)
    with monkeypatch.context() as patch:
        patch.setattr(ac.World, "board", lambda *_, **__: 1 / 0)
        with pytest.warns(ac.CanvasWarning, match="ZeroDivisionError") as caught:
            assert len(play(env, 0)) > 1 and len(play(env, 1)) > 1
    play(env, 2)
    env.close()
    assert sum(warning.category is ac.CanvasWarning for warning in caught) == 1
    assert ["error" in line for line in summary(run)] == [True, True, False]


def test_a_folder_that_cannot_be_made_does_not_end_the_job(run):
    run.write_text("a file")
    with pytest.warns(ac.CanvasWarning, match="not recorded"), wrap(gym.make("CartPole-v1"), run) as env:
        assert len(play(env, 0)) > 1 and len(play(env, 1)) > 1


def test_a_renderer_that_fails_costs_only_the_frames(run):
    env = gym.make("CartPole-v1", render_mode="rgb_array")
    env.unwrapped.render = lambda: 1 / 0
    with pytest.warns(ac.CanvasWarning, match="cannot render"), wrap(env, run) as env:
        seen = play(env, 0)
    assert np.array_equal(vectors(only(run), "observation", 4), seen) and "error" not in summary(run)[0]


def test_the_environments_own_error_is_raised_and_logged(run):
    with wrap(gym.make("CartPole-v1", disable_env_checker=True), run) as env:
        env.reset()
        with pytest.raises(AssertionError, match="invalid"):
            env.step(7)
    assert any(text.startswith("AssertionError: 7") for text in texts(only(run)))


@pytest.mark.parametrize("wrong", [{"episodes": 0}, {"max_values": -1}, {"canvas": 3}, {"env": "CartPole-v1"}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(wrong))} must"):
        wrap(**{"env": gym.make("CartPole-v1"), **wrong})


@pytest.mark.skipif(not IS_MODERN, reason="Autoreset came with Gymnasium 1")
def test_an_environment_that_resets_itself_starts_a_new_recording(run):
    with wrap(gym.wrappers.Autoreset(gym.make("CartPole-v1", max_episode_steps=2)), run) as env:
        env.reset()
        for _ in range(5):
            env.step(0)
    assert [line["metrics"]["steps"] for line in summary(run)] == [2, 2]


@pytest.mark.parametrize("kind", ["SyncVectorEnv", "AsyncVectorEnv"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"] if IS_MODERN else [None])
def test_a_vector_gives_the_episodes_that_its_members_would_alone(run, kind, mode):
    makers = [lambda: gym.make("CartPole-v1")] * 2
    envs = wrap(getattr(gym.vector, kind)(makers, **({"autoreset_mode": mode} if mode else {})), run, name="pole")
    envs.reset(seed=0)
    for _ in range(28):
        terminated = envs.step(np.zeros(2, int))[2]
        if mode == "Disabled" and terminated.any():
            envs.reset(options={"reset_mask": terminated})
    envs.close()
    recorded = recordings(run)
    for index in range(2):
        alone = gym.make("CartPole-v1")
        for number, seed in enumerate([index, None]):
            assert np.array_equal(vectors(recorded[f"pole [{index}]-{number}"], "observation", 4), play(alone, seed))


@pytest.mark.skipif(not IS_MODERN, reason="native vectors came with Gymnasium 1")
def test_a_native_vector(run):
    with pytest.warns(ac.CanvasWarning, match="first 2 of 3"):
        envs = wrap(gym.make_vec("CartPole-v1", 3), run, members=2)
    envs.reset(seed=0)
    observations = envs.step(np.array([0, 1, 0]))[0]
    envs.close()
    assert list(recordings(run)) == ["CartPole-v1 [0]-0", "CartPole-v1 [1]-0"]
    recording = recordings(run)["CartPole-v1 [1]-0"]
    assert np.array_equal(vectors(recording, "observation", 4)[1], observations[1]) and recording["action:scalar"] == 1


def test_members_in_processes_of_their_own_share_a_folder(run):
    envs = gym.vector.AsyncVectorEnv([lambda: wrap(gym.make("CartPole-v1"), run)] * 2)
    envs.reset(seed=0)
    envs.step(np.zeros(2, int))
    envs.close()
    assert [line["metrics"]["steps"] for line in summary(run)] == [1, 1] and len(recordings(run)) == 2


def test_a_class_is_evaluated_with_each_episodes_seed(tmp_path):
    class Lean:
        def predict_action(self, observation):
            return int(observation[2] > 0)

    for name, seeds in ("all", range(3)), ("last", [2]):
        with ac.Evaluation(tmp_path / name, seeds) as run:
            run.play(Lean, gym.make("CartPole-v1"))
    episodes, (last,) = summary(tmp_path / "all"), summary(tmp_path / "last")
    assert [len(one["actions"]) for one in episodes] == [one["metrics"]["return"] for one in episodes]
    assert episodes[0]["actions"] != episodes[2]["actions"] == last["actions"] and set(last["actions"]) == {0, 1}
