import copy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from agent_canvas.gymnasium import wrap
from runs import only, pixels, recordings, summary
from support import finish

mujoco = pytest.importorskip("mujoco")
VERSION = "v5" if gym.__version__ >= "1" else "v4"

ZOO = """
<mujoco>
  <asset>
    <mesh name="wedge" vertex="0 0 0  .4 0 0  0 .3 0  .1 .1 .5"/>
    <hfield name="hill" nrow="3" ncol="4" size=".5 .4 .3 .1"/>
    <texture name="squares" type="2d" builtin="checker" width="8" height="8" rgb1="1 0 0" rgb2="0 0 1"/>
    <material name="tiled" texture="squares" texrepeat="2 2" texuniform="true"/>
    <material name="green" rgba="0 1 0 1"/>
  </asset>
  <worldbody>
    <geom name="plane" type="plane" size="0 0 1" material="tiled"/>
    <geom name="hfield" type="hfield" hfield="hill" pos="0 3 .2"/>
    <body name="target" mocap="true" pos="0 -2 1"><site name="spot" size=".1" pos=".1 0 0"/></body>
    <body name="robot" pos="0 0 2" euler="10 20 30">
      <freejoint/>
      <geom name="sphere" size=".2" pos="-3 0 0" rgba="1 .5 0 .5"/>
      <geom name="capsule" type="capsule" size=".1 .2" pos="-2 0 0" euler="30 40 0" material="green"/>
      <geom name="ellipsoid" type="ellipsoid" size=".1 .2 .3" pos="-1 0 0" euler="0 40 9" material="green" rgba="0 0 1 1"/>
      <geom name="cylinder" type="cylinder" size=".2 .1" euler="50 0 0"/>
      <geom name="box" type="box" size=".1 .2 .3" pos="1 0 0" euler="5 15 25"/>
      <geom name="mesh" type="mesh" mesh="wedge" pos="2 0 0" euler="70 0 20"/>
      <geom name="collider" size=".1" pos="0 1 0" group="3"/>
      <geom name="clear" size=".1" pos="0 -1 0" rgba="1 1 1 0"/>
    </body>
  </worldbody>
</mujoco>
"""


class Zoo(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(1)

    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(ZOO)
        self.model.hfield_data[:] = np.linspace(0, 1, 12)
        self.data = mujoco.MjData(self.model)

    def reset(self, **_):
        return 0, {}

    def step(self, _):
        self.data.mocap_pos[0, 2] += 1
        mujoco.mj_step(self.model, self.data, 10)
        return 0, 0, False, False, {}


def placed(recording, path, frame):
    """A mesh's triangles and their corners' normals, where its last pose puts them."""
    (part,), pose = recording[f"{path}:mesh"]["parts"], recording.values(f"{frame}:pose")[-1]
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, np.roll(pose["rotation"], 1))
    vertices, normals = (np.frombuffer(part[name], "<f4").reshape(-1, 3) for name in ("positions", "normals"))
    ids, turn = np.frombuffer(part["triangles"], "<u4").reshape(-1, 3), turn.reshape(3, 3).T
    return (vertices @ turn + pose["position"])[ids], (normals @ turn)[ids] if len(normals) else None


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    run = tmp_path_factory.mktemp("zoo")
    with wrap(Zoo(), run) as env:
        env.reset()
        env.step(0)
    mujoco.mj_forward(env.unwrapped.model, env.unwrapped.data)
    return env.unwrapped.model, env.unwrapped.data, only(run)


@pytest.mark.parametrize("name", ["plane", "hfield", "sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh"])
def test_each_surface_lies_where_mujocos_rays_hit_it(zoo, name):
    model, data, recording = zoo
    body = f"bodies/{model.body(int(model.geom(name).bodyid[0])).name}"
    triangles, normals = placed(recording, f"{body}/{name}", body)
    across = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(across, axis=1)
    facing, centres = (across / (areas[:, None] + 1e-30))[areas > 1e-6], triangles.mean(axis=1)[areas > 1e-6]
    assert len(centres) >= 2
    for centre, outwards in zip(centres, facing):
        hit = np.zeros(1, np.int32)
        distance = mujoco.mj_ray(model, data, centre + 0.05 * outwards, -outwards, None, 1, -1, hit)
        assert hit[0] == model.geom(name).id and distance == pytest.approx(0.05, abs=0.005)
    if normals is not None and name != "mesh":
        assert (np.einsum("tcj,tj->tc", normals[areas > 1e-6], facing) > 0.8).all()


def test_colours_and_visibility_follow_mujocos_rules(zoo):
    recording = zoo[2]
    meshes = {topic[:-5].split("/")[-1]: recording[topic] for topic in list(recording.rows) if topic.endswith(":mesh")}
    tints = [meshes[name]["parts"][0]["tint"] for name in ("sphere", "capsule", "ellipsoid")]
    assert np.allclose(tints, [[1, 0.214, 0], [0, 1, 0], [0, 0, 1]], atol=1e-3)
    assert recording.layers["bodies/robot/sphere:mesh"]["style"]["opacity"] == 0.5
    assert {tuple(rgb) for rgb in pixels(meshes["plane"]["textures"][0]).reshape(-1, 3)} == {(255, 0, 0), (0, 0, 255)}
    assert not {"collider", "clear"} & set(meshes)


def test_a_site_moves_with_its_mocap_body(zoo):
    assert [pose["position"] for pose in zoo[2].values("sites/spot:pose")] == [[0.1, -2, 1], [0.1, -2, 2]]


@pytest.mark.parametrize("name", ["Ant", "Humanoid", "HalfCheetah", "Reacher"])
def test_poses_and_clock_are_mujocos_and_the_run_is_unchanged(run, name):
    env, plain = wrap(gym.make(f"{name}-{VERSION}"), run), gym.make(f"{name}-{VERSION}")
    model, states = plain.unwrapped.model, []
    assert np.array_equal(env.reset(seed=1)[0], plain.reset(seed=1)[0])
    env.action_space.seed(1)
    for _ in range(10):
        action = env.action_space.sample()
        assert np.array_equal(env.step(action)[0], plain.step(action)[0])
        states.append(copy.copy(plain.unwrapped.data))
        mujoco.mj_forward(model, states[-1])
    env.close()
    recording = only(run)
    assert '"z"' in recording.metadata["world"]
    for body in set(model.geom_bodyid.tolist()) - {0}:
        rows = recording.rows[f"bodies/{model.body(body).name or body}:pose"]
        assert len(rows) == 11
        for row, state in zip(rows[1:], states):
            assert row.nanos == pytest.approx(state.time * 1e9, abs=1)
            assert np.allclose(row.data["position"], state.xpos[body], rtol=0, atol=1e-9)
            assert np.allclose(np.roll(row.data["rotation"], 1), state.xquat[body], rtol=0, atol=1e-9)


def test_frames_are_rendered_with_no_display_and_episodes_share_their_meshes(run):
    with wrap(gym.make(f"Ant-{VERSION}", render_mode="rgb_array", width=64, height=64), run) as env:
        for seed in 0, 1:
            env.reset(seed=seed)
        frame = env.render()
    assert frame.std() > 10 and np.array_equal(pixels(recordings(run)[f"Ant-{VERSION}-1"]["frame:image"]), frame)
    assert len(list(run.glob("scene-*.mcap"))) == 1


@pytest.mark.skipif(gym.__version__ < "1.1", reason="modes of autoreset came with Gymnasium 1.1")
def test_a_member_that_was_reset_within_its_last_step_does_not_jump_back(run):
    makers = [lambda: gym.make("Ant-v5", max_episode_steps=2)]
    envs = wrap(gym.vector.SyncVectorEnv(makers, autoreset_mode="SameStep"), run)
    envs.reset(seed=0)
    for _ in range(2):
        envs.step(np.zeros((1, 8)))
    envs.close()
    recording = recordings(run)["Ant-v5 [0]-0"]
    assert recording.steps("bodies/torso:pose") == [0, 1] and recording.steps("info/x_position:scalar") == [0, 1, 2]


@pytest.mark.skipif(VERSION != "v5", reason="the example needs Gymnasium 1")
def test_the_example(run, start):
    out, errors = finish(start(Path(__file__).parents[3] / "examples/mujoco_robot.py", run))
    (line,) = summary(run)
    assert f"{np.hypot(*line['positions'][-1][:2]):.2f} m" in out and "Agent Canvas" not in errors
