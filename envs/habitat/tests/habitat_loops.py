"""People's own loops, which the tests run in Habitat's interpreter: LOOP HOUSE RUN. They suit every habitat-lab."""

import json
import os
import sys
from pathlib import Path

import habitat
import numpy as np
from agent_canvas.habitat import world_of, wrap
from agent_canvas.habitat.measure import add_measure
from habitat.utils.geometry_utils import quaternion_from_coeff, quaternion_rotate_vector, quaternion_to_list

import agent_canvas as ac

GPU = 0 if os.path.exists("/dev/nvidiactl") else -1


def configuration(house):
    """Depth is normalised over 0.5 to 3 m, which clips most of a frame."""
    if hasattr(habitat.config, "read_write"):
        depth = "habitat.simulator.agents.main_agent.sim_sensors.depth_sensor"
        overrides = [
            f"habitat.dataset.data_path={house}/episodes.json.gz",
            f"habitat.dataset.scenes_dir={house}",
            f"habitat.simulator.habitat_sim_v0.gpu_device_id={GPU}",
            "habitat.environment.iterator_options.shuffle=False",
            "+habitat/task/measurements@habitat.task.measurements.soft_spl=soft_spl",
            *(f"{depth}.{setting}" for setting in ("min_depth=0.5", "max_depth=3.0", "width=64", "height=64")),
        ]
        return habitat.get_config("benchmark/nav/pointnav/pointnav_habitat_test.yaml", overrides)
    config = habitat.get_config()
    config.defrost()
    config.DATASET.merge_from_list(["DATA_PATH", f"{house}/episodes.json.gz", "SCENES_DIR", str(house)])
    config.SIMULATOR.HABITAT_SIM_V0.GPU_DEVICE_ID = GPU
    config.ENVIRONMENT.ITERATOR_OPTIONS.SHUFFLE = False
    config.SIMULATOR.AGENT_0.SENSORS = ["RGB_SENSOR", "DEPTH_SENSOR"]
    config.SIMULATOR.RGB_SENSOR.merge_from_list(["WIDTH", 256, "HEIGHT", 256])
    config.SIMULATOR.DEPTH_SENSOR.merge_from_list(["MIN_DEPTH", 0.5, "MAX_DEPTH", 3.0, "WIDTH", 64, "HEIGHT", 64])
    config.TASK.MEASUREMENTS = ["DISTANCE_TO_GOAL", "SUCCESS", "SPL", "SOFT_SPL"]
    config.freeze()
    return config


class Rewarded(habitat.RLEnv):
    def get_reward_range(self):
        return 0, 1

    def get_reward(self, observations):
        return 0

    def get_done(self, observations):
        return self.habitat_env.episode_over

    def get_info(self, observations):
        return self.habitat_env.get_metrics()

    @property
    def original_action_space(self):
        return self.action_space


def wrapped(house, run, actions):
    """The second episode meets a fault of ours, and the third is left unfinished."""
    env = Rewarded(configuration(house))
    assert wrap(env, ac.record(run)) is env
    for key in "012":
        env.reset()
        if key == "1":
            world_of(env).image = None
        for action in actions[key][: 5 if key == "2" else None]:
            env.step(action=action)
            world_of(env).scalar("mine", action)
    env.close()


def evaluated(house, run, actions):
    """A class plays two episodes, twice in one environment. Habitat's own sensors judge those that `eval` gives it."""
    from agent_canvas.nodes import Pose, policies

    class Replay:
        def reset(self):
            self.step = -1

        def act(self, seen):
            self.step += 1
            episode, state = env.current_episode, env.sim.get_agent_state()
            to_start = quaternion_from_coeff(episode.start_rotation).inverse()
            position, goal = (
                quaternion_rotate_vector(to_start, np.subtract(place, episode.start_position))
                for place in (state.position, episode.goals[0].position)
            )
            pose = Pose(position, quaternion_to_list(to_start * state.rotation))
            ours = policies.observations(seen["rgb"], seen["depth"][..., 0], pose, Pose(goal), "")
            for name in set(seen) & set(ours):
                assert (ours[name].shape, ours[name].dtype) == (seen[name].shape, seen[name].dtype), name
            for name in "pointgoal_with_gps_compass", "gps", "compass", "pointgoal":
                # A half turn is π to one, and −π to the other.
                assert np.allclose(np.exp(1j * ours[name]), np.exp(1j * seen[name]), atol=1e-3), name
            return actions[episode.episode_id][self.step]

    config = configuration(house)
    schemas = habitat.config.default_structured_configs
    with habitat.config.read_write(config):
        added = {"gps": schemas.GPSSensorConfig(), "compass": schemas.CompassSensorConfig()}
        config.habitat.task.lab_sensors.update({**added, "pointgoal": schemas.PointGoalSensorConfig()})
    with habitat.Env(config) as env:
        for name in "first", "second":
            with ac.Evaluation(run / name, env.episodes[:2], keep="poses") as evaluation:
                evaluation.play(Replay, env)


def engineless(house, run, actions):
    with wrap(habitat.Env(configuration(house))) as env:
        env.reset()
        for action in actions["0"]:
            env.step(action)
        print("success", env.get_metrics()["success"])


def make_env(config, first):
    env = Rewarded(config)
    env.habitat_env.episode_iterator = iter(env.episodes[first:])
    return env


def vector(house, run, actions):
    """Two processes play two episodes each, and reset by themselves after them."""
    config = add_measure(configuration(house), run)
    with habitat.VectorEnv(make_env, [(config, 0), (config, 2)]) as envs:
        envs.reset()
        for index, keys in enumerate(["01", "23"]):
            for action in (action for key in keys for action in actions[key]):
                _, _, _, info = envs.step_at(index, {"action": {"action": action}} if takes_keywords() else action)
                assert info["agent_canvas"] == 1


def takes_keywords():
    return tuple(map(int, habitat.__version__.split(".")[:3])) < (0, 2, 2)


def steered(house, run, actions):
    from agent_canvas.habitat.__main__ import flags
    from agent_canvas.habitat.worker import Habitat

    worker, canvas = Habitat(flags().parse_args([f"--episodes={house}/episodes.json.gz", "--size=64"])), ac.record(run)
    worker.reset(canvas, episode_id=3)
    worker.step(worker.key("look_down"))
    worker.set_state({"position": [3.38, 0, 2.46], "rotation": [0, 2, 0, 0]})
    for method, argument in (worker.step, "jump"), (worker.set_state, {"position": [99, 0, 0]}), (worker.set_state, {}):
        try:
            method(argument)
        except ValueError as error:
            print("refused:", error)
    while not worker.done:
        worker.step(worker.act())
    worker.close()


def replayed(house, run, actions):
    """The worker, live, with the reference's actions for its policy."""
    from agent_canvas.habitat.__main__ import flags
    from agent_canvas.habitat.worker import Habitat

    class Replay(Habitat):
        def reset(self, canvas):
            self.actions = list(next(lists))
            world = super().reset(canvas)
            canvas.flush()
            print("recording:", world.recording_path)
            return world

        def act(self):
            return self.actions.pop(0)

        def step(self, action):
            super().step(action)
            self.done = not self.actions

    lists = iter(actions.values())
    settings = flags().parse_args([f"--episodes={house}/episodes.json.gz", "--size=32", "--step-limit=0"])
    ac.serve(Replay(settings), rate=None)


if __name__ == "__main__":
    loop, house, run = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    globals()[loop](house, run, json.loads((house / "actions.json").read_text()))
