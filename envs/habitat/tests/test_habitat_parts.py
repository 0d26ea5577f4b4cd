"""What needs no Habitat."""

import functools
import io
import math

import numpy as np
import pytest
from agent_canvas.habitat import episodes, glb, goals, playlist, wrap
from agent_canvas.habitat.__main__ import flags
from agent_canvas.habitat.geometry import resampled, upright
from agent_canvas.habitat.rollout import read_actions
from agent_canvas.habitat.scene import outlined
from agent_canvas.habitat.scores import Scores, Warp, flatten
from agent_canvas.habitat.senses import Frame, Rig, metres
from agent_canvas.habitat.settings import parse
from habitat_support import episode, search, write_glb, write_json

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
GOAL = [{"position": [1, 0, 1]}]


def test_warping_agrees_with_its_recursive_definition():
    walked, reference = np.random.RandomState(0).rand(2, 9, 3) * 5

    @functools.lru_cache(None)
    def cost(i, j):
        if min(i, j) < 0:
            return 0 if i == j else math.inf
        return np.linalg.norm(walked[i] - reference[j]) + min(cost(i - 1, j), cost(i, j - 1), cost(i - 1, j - 1))

    warp = Warp(reference[:6])
    for i, position in enumerate(walked):
        warp.add(position)
        assert warp.ndtw == pytest.approx(math.exp(-cost(i, 5) / (3 * 6)))


def test_a_walk_beside_its_reference_is_scored_as_in_vln_ce():
    scores = Scores([[0, 0, 0], [1, 0, 0]], 3)
    for x, collided, distance, success in (0, False, 2, 0), (0, True, 2, 0), (1, False, 4, 1):
        latest = scores.add([x, 0, 1.5], collided, {"distance_to_goal": distance, "success": success})
    assert latest["ndtw"] == latest["sdtw"] == pytest.approx(math.exp(-0.5))
    assert [latest[name] for name in ("path_length", "collisions", "steps", "oracle_success")] == [1, 1, 2, 1]
    assert scores.add([1, 0, 0], False, {"ndtw": 0.25, "success": 1})["sdtw"] == 0.25


def test_metrics_of_every_version_and_shape_become_numbers():
    metrics = {"softspl": np.float32(0.5), "collisions": {"count": 2, "is_collision": True}, "late": None, "word": "x"}
    metrics.update(top_down_map={"agent_angle": 1.0}, mine={"seen": np.array([True]), "grid": np.ones((2, 2))})
    assert flatten(metrics) == {"soft_spl": 0.5, "collisions": 2, "mine/seen": 1}


@pytest.mark.parametrize("normalised", [False, True])
def test_depth_is_metres_and_holes_stay_holes(normalised):
    raw = np.array([[0, 0.3, 2, 4.5, 7]], "f4")
    seen = raw.clip(0.5, 5)[:, :, None]
    seen = (seen - 0.5) / 4.5 if normalised else seen
    np.testing.assert_array_equal(metres(seen, 0.5, 5, normalised, raw), raw)
    for unusable in None, raw + 1:
        np.testing.assert_allclose(metres(seen, 0.5, 5, normalised, unusable), [[0, 0, 2, 4.5, 0]], 1e-6)


def test_sensors_share_a_camera_only_if_they_see_the_same_view():
    def frame(name, side, hfov=90, eye=1.25):
        return Frame(name, name, np.zeros((side, side)), hfov, [0, eye, 0], np.eye(3))

    rig = Rig([frame("rgb", 224), frame("depth", 256), frame("low", 64, eye=0.5), frame("round", 64, None)])
    cameras = ["agent/camera/rgb", "agent/camera/depth", "agent/low_camera/low", "agent/round_camera/round"]
    assert list(rig.paths.values()) == cameras


def test_the_map_outlines_what_is_navigable():
    assert outlined([[True, False, False]]).tolist() == [[2, 2, 2, 0, 0], [2, 1, 2, 0, 0], [2, 2, 2, 0, 0]]


def test_geometry():
    assert (upright([0, 0, 1], [0, 1, 0]) @ [1, 2, 3]).tolist() == [1, 3, -2]
    assert resampled([[0, 0, 0], [1, 0, 0], [1, 0, 1]], 0.5)[:, 2].tolist() == [0, 0, 0, 0.5, 1]
    assert resampled([[1, 2, 3], [1, 2, 3]], 0.5).tolist() == [[1, 2, 3]]


def test_a_glb_is_placed_by_its_nodes(tmp_path):
    nodes = [{"translation": [0, 0, 5], "rotation": [0, 0, 1, 1], "children": [1]}, {"scale": [-2, 1, 1], "mesh": 0}]
    mesh = glb.read(write_glb(tmp_path / "a.glb", {"POSITION": TRIANGLE, "COLOR_0": np.eye(3)}, nodes=nodes))
    np.testing.assert_allclose(mesh.vertices, [[0, 0, 5], [0, -2, 5], [-1, 0, 5]], atol=1e-6)
    assert mesh.triangles.tolist() == [[2, 1, 0]] and (mesh.colors == 255 * np.eye(3)).all()


def test_textures_colour_the_vertices_and_basis_is_grey(tmp_path):
    png, pixels = io.BytesIO(), np.array([[[200, 0, 0], [0, 200, 0]], [[0, 0, 200], [9, 9, 9]]], "u1")
    pytest.importorskip("PIL.Image").fromarray(pixels).save(png, "PNG")

    def read(texture):
        attributes = {"POSITION": TRIANGLE, "TEXCOORD_0": [[0, 0], [1, 0], [2.1, -0.1]]}
        materials = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
        fields = {"materials": materials, "textures": [texture], "images": [{"bufferView": 0}]}
        return glb.read(write_glb(tmp_path / "a.glb", attributes, [png.getvalue()], {"material": 0}, **fields))

    plain, basis = read({"source": 0}), read({"extensions": {"GOOGLE_texture_basis": {"source": 0}}})
    assert (plain.colors == 200 * np.eye(3)).all() and not plain.lacks_textures
    assert basis.lacks_textures and len(np.unique(basis.colors)) == 1


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "needs KHR_draco"),
        ({"nodes": [{"children": [0]}]}, "damaged"),
        ({"nodes": [{}]}, "no triangles"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 4}]}, ""),
    ],
)
def test_a_bad_glb_is_refused_by_name(tmp_path, fields, cause):
    with pytest.raises(ValueError, match=f"a.glb: .*{cause}"):
        glb.read(write_glb(tmp_path / "a.glb", {"POSITION": TRIANGLE}, **fields))


def test_objectnav_is_read_from_content_and_told_apart_by_scene(tmp_path):
    for scene in "house", "flat":
        listing = search([[1, 0, 1], [5, 0, 5]])
        listing["episodes"][0]["scene_id"] = f"{scene}.glb"
        listing["goals_by_category"][f"{scene}.glb_chair"] = listing["goals_by_category"]["house.glb_chair"]
        write_json(tmp_path / f"content/{scene}.json.gz", listing)
    index = write_json(tmp_path / "val.json.gz", {"episodes": []})
    found = episodes.read(index)
    assert [(one.key, one.task) for one in found] == [("flat:0", "objectnav"), ("house:0", "objectnav")]
    assert len(goals.destinations(found[0])) == 18 and goals.instruction(found[0]) == "Find: chair"
    with pytest.raises(ValueError, match="name its scene too, as in 'flat:0'"):
        playlist.listed(parse(flags(), {"episodes": index}, []), ["0"])


def test_vln_finds_its_scene_and_its_ground_truth(tmp_path):
    spoken = [{"instruction_text": "Go."}, {"instruction_text": "Go.", "language": "en-IN"}]
    listing = {"episodes": [episode(episode_id=number, instruction=one) for number, one in enumerate(spoken)]}
    settings = parse(flags(), {"episodes": write_json(tmp_path / "val.json.gz", listing)}, [])
    with pytest.raises(ValueError, match="episode '0': the scene .*house.glb' is not in"):
        playlist.listed(settings, None)
    (tmp_path / "house.glb").touch()
    write_json(tmp_path / "val_gt.json.gz", {"0": {"locations": [[1, 2, 3]]}})
    (first,) = playlist.listed(settings, ["0"])
    assert first.scene_id == str(tmp_path / "house.glb") and first.truth.tolist() == [[1, 2, 3]]
    assert [one.task for one in episodes.read(settings.episodes)] == ["r2r", "rxr"]
    with pytest.raises(ValueError, match="no `locations` for episode '1'"):
        playlist.listed(settings, None)


@pytest.mark.parametrize(
    "listing, cause",
    [
        ([], "no list of `episodes`"),
        ({"episodes": []}, "no episodes"),
        ({"episodes": [episode(goals=GOAL), {}]}, r"episodes\[1\]: 'start_rotation' is missing"),
        ({"episodes": [episode(goals=GOAL, start_position=[1, 2])]}, "start_position must"),
        ({"episodes": [episode(goals=GOAL, start_rotation=[0] * 4)]}, "start_rotation is zero"),
    ],
)
def test_bad_episodes_are_refused_with_the_place(tmp_path, listing, cause):
    with pytest.raises(ValueError, match=f"val.json: .*{cause}"):
        episodes.read(write_json(tmp_path / "val.json", listing))


def test_actions_are_checked(tmp_path):
    assert read_actions(write_json(tmp_path / "a.json", {"0": [1, "TURN_LEFT", "stop"]})) == {"0": [1, 2, 0]}
    for actions, cause in ([6], "6 is no action"), ([True], "True is no action"), ([0, 1], "an action comes after"):
        with pytest.raises(ValueError, match=f"episode '0': {cause}"):
            read_actions(write_json(tmp_path / "a.json", {"0": actions}))


def test_a_manifest_is_checked_as_flags_are():
    manifest = {"size": [64, 48], "semantics": True, "paused": False, "only": [1, 2], "gpu": -1, "step_limit": 9}
    found = parse(flags(), manifest, ["--step-limit=3"])
    assert (found.size, found.semantics, found.paused, found.only) == ((64, 48), True, False, ["1", "2"])
    assert (found.gpu, found.step_limit) == (-1, 3)
    for manifest, cause in ({"sise": 3}, "no setting 'sise'"), ({"size": 0}, "--size"), ({"task": "x"}, "--task"):
        with pytest.raises(ValueError, match=cause):
            parse(flags(), manifest, [])


def test_wrap_points_a_vector_env_to_the_measure():
    with pytest.raises(TypeError, match="habitat.measure"):
        wrap(object())
