"""What is logged is what is read back, from the engine and from `record` alike."""

import io
import json
import subprocess

import numpy as np
import pytest
from support import Recording, is_finished, wait_for

import agent_canvas as ac

RGB = np.random.RandomState(0).randint(0, 256, (120, 200, 3)).astype(np.uint8)
CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


@pytest.fixture(params=["connect", "record"])
def canvas(request, tmp_path):
    if request.param == "connect":
        request.getfixturevalue("engine")
    with ac.connect() if request.param == "connect" else ac.record(tmp_path / "run") as opened:
        yield opened


@pytest.fixture
def world(tmp_path):
    with ac.record(tmp_path / "run") as opened:
        yield opened.world("test")


def read(world):
    world.close()
    assert world._canvas.flush()
    wait_for(lambda: is_finished(world.recording_path))
    return Recording(world.recording_path)


def items(data, dtype="<f4"):
    return np.frombuffer(data, dtype).tolist()


def turn(rotation, vector):
    axis, w = np.array(rotation[:3]), rotation[3]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.array(vector))


def log_every_kind(world):
    world.mesh("scene", CORNERS, [[0, 1, 2]], uvs=[[0, 0], [1, 0], [0, 1]], texture=RGB, opacity=0.5)
    world.set_time(step=2)
    world.points("scan", CORNERS, colors=[255, 0, 0], intensities=[1, 2, 3], color_by="intensity")
    world.trajectory("plan", CORNERS, seconds=[0, 1, 2], color=(0, 0, 255), size=3)
    world.pose("agent", (1, 2, 3), (0, 1, 0, 0))
    world.camera("agent/camera", hfov=90, size=(200, 120))
    world.image("agent/camera/rgb", RGB)
    world.depth("agent/camera/depth", [[1.5, np.nan], [np.inf, -1]])
    world.mask("agent/camera/mask", [[0, 7]], {7: ("chair", (1, 2, 3))})
    world.detections("agent/camera/rgb/found", [[1, 2, 3, 4]], ["chair"], [0.5])
    world.occupancy("map", [[0, 1, 2]], resolution=0.25)
    world.value_map("value", [[0.5, 2]], 0.25, range=(0, 4))
    world.class_map("rooms", [[0, 1]], 0.25, ["hall", "den"])
    world.boxes("things", [[1, 1, 1]], (2, 3, 4), labels=["sofa"])
    world.text("goal", "Here", level="success", position=(1, 0, 0), static=True)
    world.probabilities("policy", {"left": 0.25, "right": 0.75}, chosen="right")
    world.scalar("reward", 0.1, unit="m")
    world.board([{"type": "chart", "layers": ["reward"], "span": (6, 4)}], title="Progress")


def test_every_kind_round_trips(canvas):
    world = canvas.world("kitchen", bounds=[[0, 0, 0], [4, 3, 4]])
    log_every_kind(world)
    found = read(world)
    assert json.loads(found.metadata["world"])["bounds"] == {"min": [0, 0, 0], "max": [4, 3, 4]}
    assert items(found["scene:mesh"]["parts"][0]["triangles"], "<u4") == [0, 1, 2]
    assert found["scene:mesh"]["textures"][0]["data"] == RGB.tobytes()
    assert items(found["scan:points"]["positions"]) == np.ravel(CORNERS).tolist()
    assert items(found["scan:points"]["colors"], "u1") == [255, 0, 0] * 3
    assert items(found["plan:trajectory"]["times"], "<u8") == [0, 10**9, 2 * 10**9]
    assert found["agent:pose"] == {"position": [1, 2, 3], "rotation": [0, 1, 0, 0]}
    assert found["agent/camera:camera"] == pytest.approx(
        {"width": 200, "height": 120, "fx": 100, "fy": 100, "cx": 100, "cy": 60}
    )
    assert found["agent/camera/rgb:image"]["data"] == RGB.tobytes()
    assert items(found["agent/camera/depth:depth"]["metres"]) == [1.5, 0, 0, 0]
    assert found["agent/camera/mask:mask"]["classes"] == [{"id": 7, "name": "chair", "color": [1, 2, 3]}]
    assert found["agent/camera/rgb/found:detections"] == [{"bounds": [1, 2, 3, 4], "label": "chair", "score": 0.5}]
    assert items(found["map:occupancy"]["cells"], "u1") == [0, 1, 2]
    assert (items(found["value:valuemap"]["values"]), found["value:valuemap"]["range"]) == ([0.5, 2], [0, 4])
    assert items(found["rooms:classmap"]["ids"], "<u4") == [0, 1]
    assert found["things:boxes"][0]["size"] == [2, 3, 4]
    assert found["goal:text"] == {"text": "Here", "level": "success", "position": [1, 0, 0]}
    assert found["policy:probabilities"] == {"names": ["left", "right"], "values": [0.25, 0.75], "chosen": 1}
    assert found.rows["reward:scalar"] == [(2, 250_000_000, 0.1)]
    assert [rows[0].data["title"] for topic, rows in found.rows.items() if topic.endswith(":board")] == ["Progress"]
    modes = [found.layers[topic]["mode"] for topic in ("scene:mesh", "agent/camera/depth:depth", "scan:points")]
    assert modes == ["static", "accumulate", "latest"]
    assert found.layers["plan:trajectory"]["style"]["color"] == [0, 0, 255]


def test_the_program_reads_what_record_writes(program, world):
    log_every_kind(world)
    counts = {topic: len(rows) for topic, rows in read(world).rows.items()}
    info = json.loads(subprocess.check_output([program, "info", str(world.recording_path), "--json"]))
    assert info["finished"] and info["topics"] == counts and len(counts) == 17


class Tensor:
    """Behaves as a torch tensor that is on a GPU and has a gradient."""

    def __init__(self, array, steps=("detach", "cpu")):
        self.array, self.steps, self.dtype = np.array(array), steps, "torch.float32"

    def detach(self):
        return Tensor(self.array, ("cpu",))

    def cpu(self):
        return Tensor(self.array, self.steps[:-1])

    def numpy(self):
        assert not self.steps
        return self.array


def test_takes_what_users_hold_and_copies_it(canvas):
    world, buffer = canvas.world("inputs"), RGB.copy()
    forms = [buffer, Tensor(RGB.transpose(2, 0, 1) / 255), np.asfortranarray(RGB), RGB.astype(">i4"), RGB.tolist()]
    for pixels in [*forms, RGB.repeat(2, axis=1)[:, ::2], RGB.astype(float)]:
        world.image("rgb", pixels)
    buffer[:] = 0
    world.image("rgb", RGB[:, :, ::-1], bgr=True)
    world.image("rgba", np.ones((2, 2, 4), np.uint8))
    world.depth("depth", Tensor(np.full((2, 2, 1), 1500, np.uint16)), scale=0.001)
    for value in 1, np.float32(1), Tensor([1.0]), True:
        world.scalar("one", value)
    world.pose("agent", [Tensor(1), Tensor(2), Tensor(3)])
    found = read(world)
    assert [image["data"] == RGB.tobytes() for image in found.values("rgb:image")] == [True] * 8
    assert found["rgba:image"]["encoding"] == "rgba8"
    assert items(found["depth:depth"]["metres"]) == [1.5] * 4
    assert found.values("one:scalar") == [1.0] * 4
    assert found["agent:pose"]["position"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: w.points("p", np.zeros((4, 2))), r"positions must have the shape \(N, 3\), not \(4, 2\)"),
        (lambda w: w.points("p", CORNERS, np.zeros((2, 3))), r"colors must have the shape \(3, 3\)"),
        (lambda w: w.points("p", CORNERS, [300, 0, 0]), "colors must be from 0 to 255"),
        (lambda w: w.points("p", "abc"), "positions must be a regular array"),
        (lambda w: w.points("", CORNERS), "path must be"),
        (lambda w: w.points("p", CORNERS, size=500), "size must be from"),
        (lambda w: w.points("p", CORNERS, colour="red"), "unexpected keyword argument 'colour'"),
        (lambda w: w.pose("p", (0, np.nan, 0)), "position must be finite"),
        (lambda w: w.pose("p", (0, 0, 0), (0, 0, 0, 0)), "rotation must not be zero"),
        (lambda w: w.pose("p", np.diag([2, 2, 2, 1])), "rotation must be a rotation matrix"),
        (lambda w: w.image("p", np.zeros((5, 5, 2))), "pixels must have the shape"),
        (lambda w: w.image("p", b"text"), "pixels is bytes"),
        (lambda w: w.depth("p", np.ones((2, 2), np.uint16)), "give scale"),
        (lambda w: w.depth("p", np.ones((0, 2))), "each side of metres"),
        (lambda w: w.mesh("p", CORNERS, [[0, 1, 3]]), "triangles name vertex 3"),
        (lambda w: w.camera("p", size=(4, 4)), "hfov or intrinsics"),
        (lambda w: w.occupancy("p", [[255]], 1), "grid must be from -1 to 100"),
        (lambda w: w.occupancy("p", [[1]], 0), "resolution must be positive"),
        (lambda w: w.mask("p", [[0.5]]), "ids must be whole"),
        (lambda w: w.detections("p", [[0, 0, 1, 1]], ["a", "b"]), "labels must have 1 items"),
        (lambda w: w.probabilities("p", [0.5, 0.5], chosen=2), "chosen must be"),
        (lambda w: w.scalar("p", [1, 2]), "value must be one number"),
        (lambda w: w.board([{"title": "No type"}]), r"components\[0\].type"),
        (lambda w: w.set_time(step=-1), "step must be"),
        (lambda w: w.set_time(seconds=float("nan")), "seconds must be"),
    ],
)
def test_bad_input_raises_at_the_call_and_leaves_no_row(world, call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call(world)
    assert not read(world).rows


def test_far_points_keep_their_precision_and_holes_are_dropped(world):
    far = np.array([[4_500_000.001, 600_000.002, 30.003], [np.nan, 0, 0], [4_500_010.004, 600_001.005, 31]])
    world.points("survey", far, colors=[[1] * 3, [2] * 3, [3] * 3])
    cloud = read(world)["survey:points"]
    assert np.abs(np.reshape(items(cloud["positions"]), (-1, 3)) + cloud["origin"] - far[[0, 2]]).max() < 1e-5
    assert items(cloud["colors"], "u1") == [1, 1, 1, 3, 3, 3]


@pytest.mark.parametrize(
    ("up", "normal", "rows"), [("y", (0, 1, 0), (0, 0, 1)), ("z", (0, 0, 1), (0, 1, 0)), ("-y", (0, -1, 0), (0, 0, 1))]
)
def test_a_map_lies_level_with_each_cell_in_its_place(world, up, normal, rows):
    world, grid = world._canvas.world("map", up), np.zeros((3, 5), bool)
    grid[2, 1] = True
    world.occupancy("map", grid, 2, origin=(10, 20, 30), yaw=0.7)
    found = read(world)["map:occupancy"]
    row, column = divmod(items(found["cells"], "u1").index(2), found["columns"])
    corner, yaw = found["corner"], [*np.multiply(normal, np.sin(0.35)), np.cos(0.35)]
    place = corner["position"] + turn(corner["rotation"], [2 * column + 1, 0, 2 * row + 1])
    assert np.allclose(place, (10, 20, 30) + turn(yaw, np.multiply(rows, 5) + (3, 0, 0)))
    assert np.allclose(turn(corner["rotation"], [0, 1, 0]), normal)


@pytest.mark.parametrize(
    ("grid", "cells"),
    [
        ([[-1, 0, 100]], [0, 1, 2]),
        (np.zeros((1, 2), np.int8), [1, 1]),
        ([[False, True]], [1, 2]),
        ([[np.nan, 0.1, 0.9]], [0, 1, 2]),
    ],
)
def test_occupancy_conventions(world, grid, cells):
    world.occupancy("map", grid, 1)
    assert items(read(world)["map:occupancy"]["cells"], "u1") == cells


def test_a_grid_of_zeros_and_ones_has_walls_unless_its_layer_has_counted_to_two(world):
    with pytest.warns(ac.CanvasWarning, match="1 as occupied"):
        world.occupancy("walls", np.uint8([[0, 1]]), 1, color="#ff8000")
    for step, grid in enumerate([[[2, 1]], [[0, 1]]]):
        world.set_time(step=step)
        world.occupancy("cells", np.uint8(grid), 1)
    found = read(world)
    assert items(found["walls:occupancy"]["cells"], "u1") == [1, 2]
    assert items(found.values("cells:occupancy")[1]["cells"], "u1") == [0, 1]
    assert found.layers["walls:occupancy"]["style"]["color"] == [255, 128, 0]


@pytest.mark.parametrize(
    ("axes", "forward", "up"),
    [("opengl", (0, 0, -1), (0, 1, 0)), ("opencv", (0, 0, 1), (0, -1, 0)), ("ros", (1, 0, 0), (0, 0, 1))],
)
def test_a_pose_looks_where_its_convention_says(world, axes, forward, up):
    matrix = np.array([[0, -1, 0, 1], [0, 0, -1, 2], [1, 0, 0, 3], [0, 0, 0, 1]])
    world.pose("eye", matrix, axes=axes)
    rotation = read(world)["eye:pose"]["rotation"]
    assert np.allclose(turn(rotation, [0, 0, -1]), matrix[:3, :3] @ forward)
    assert np.allclose(turn(rotation, [0, 1, 0]), matrix[:3, :3] @ up)


def test_clocks(world):
    world.scalar("wall", 0)
    world.scalar("wall", 1)
    for when in {"step": 8}, {"seconds": 1.5}, {"step": 3, "seconds": 1_700_000_000}:
        world.set_time(**when)
        world.scalar("set", 0)
    found = read(world)
    assert 0 < found.rows["wall:scalar"][0].nanos <= found.rows["wall:scalar"][1].nanos
    assert [row[:2] for row in found.rows["set:scalar"]] == [(8, 10**9), (9, 1_500_000_000), (3, 17 * 10**17)]


@pytest.mark.parametrize(("options", "frames"), [({"every": 3}, [0, 3, 6]), ({"poses_only": True}, [])])
def test_thinning_leaves_out_frames_and_keeps_the_rest(tmp_path, options, frames):
    with ac.record(tmp_path, **options) as canvas:
        world = canvas.world("thin")
        world.mesh("scene", CORNERS)
        for step in range(7):
            world.set_time(step)
            world.pose("agent", (step, 0, 0))
            world.image("rgb", RGB)
            world.depth("depth", [[1.0]])
        found = read(world)
    assert found.steps("rgb:image") == found.steps("depth:depth") == frames
    assert len(found.rows["agent:pose"]) == 7 and found["scene:mesh"]


def test_jpeg_colour_and_encoded_files(tmp_path):
    pillow = pytest.importorskip("PIL.Image")
    with ac.record(tmp_path, colour="jpeg") as canvas:
        world = canvas.world("lossy")
        world.image("rgb", np.broadcast_to(np.uint8([200, 40, 10, 255]), (16, 24, 4)))
        for kind in "png", "jpeg":
            file = io.BytesIO()
            pillow.fromarray(RGB).save(file, kind)
            world.image(kind, file.getvalue())
        found = read(world)
    assert np.allclose(pillow.open(io.BytesIO(found["rgb:image"]["data"])).getpixel((20, 3)), (200, 40, 10), atol=4)
    for kind in "png", "jpeg":
        assert [found[f"{kind}:image"][key] for key in ("encoding", "width", "height")] == [kind, 200, 120]


def test_what_cannot_be_honoured_warns(world):
    world.scalar("x", 1, unit="m")
    with pytest.warns(ac.CanvasWarning, match="keeps the mode and style"):
        world.scalar("x", 2, unit="s")
    world._canvas.world("test")
    with pytest.warns(ac.CanvasWarning, match="is closed"):
        world.scalar("x", 3)
    assert read(world).values("x:scalar") == [1, 2]
