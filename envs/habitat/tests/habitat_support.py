"""Reads recordings with the `mcap` package, and writes small scenes and episodes."""

import gzip
import json
import struct
from collections import defaultdict
from pathlib import Path

import msgpack
import numpy as np
import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
HOUSE = REPOSITORY.parent / "shared/data/habitat"
LOOPS = Path(__file__).with_name("habitat_loops.py")


def rows(path):
    """Each topic's payloads, in order, with those of the recording that it shares."""
    found = defaultdict(list)
    with open(path, "rb") as file:
        reader = pytest.importorskip("mcap.reader").make_reader(file)
        for record in reader.iter_metadata():
            if "shared" in record.metadata:
                found.update(rows(Path(path).with_name(record.metadata["shared"])))
        for _, channel, message in reader.iter_messages():
            found[channel.topic].extend(msgpack.unpackb(message.data, raw=False).values())
    return dict(found)


def run(folder):
    """The rows of each episode, by its id."""
    summary = json.loads((folder / "summary.json").read_text())
    assert len(summary["episodes"]) == len(summary["recordings"]) == len(list(folder.glob("episode-*.mcap")))
    assert not [episode["error"] for episode in summary["episodes"] if "error" in episode]
    return {key: rows(folder / name) for key, name in summary["recordings"].items()}


def expected():
    return {episode["episode_id"]: episode for episode in json.loads((HOUSE / "expected.json").read_text())["episodes"]}


def assert_as_expected(recorded, truth):
    np.testing.assert_allclose([pose["position"] for pose in recorded["agent:pose"]], truth["positions"], 0, 1e-3)
    turns = np.abs(
        np.sum(np.multiply([pose["rotation"] for pose in recorded["agent:pose"]], truth["rotations_xyzw"]), 1)
    )
    np.testing.assert_allclose(turns, 1, 0, 1e-5)
    np.testing.assert_allclose(recorded["metrics/distance_to_goal:scalar"], truth["distance_to_goal"], 0, 1e-3)
    for name, value in truth["metrics"].items():
        assert recorded[f"metrics/{name}:scalar"][-1] == pytest.approx(value, abs=1e-3), name


def vectors(data, kind="<f4"):
    return np.frombuffer(data, kind).reshape(-1, 3)


def depth_of(row):
    return np.frombuffer(row["metres"], "<f4").reshape(row["height"], row["width"])


def place(points, pose):
    axis, w = np.array(pose["rotation"][:3]), pose["rotation"][3]
    return points + 2 * np.cross(axis, np.cross(axis, points) + w * points) + pose["position"]


def unprojected(recorded, step, stride=8):
    """A frame's pixels in the world, by the rules of docs/recordings.md."""
    lens, depth = recorded["agent/camera:camera"][0], depth_of(recorded["agent/camera/depth:depth"][step])
    down, across = np.mgrid[: depth.shape[0] : stride, : depth.shape[1] : stride]
    x, y = (np.array([across, down]) + 0.5) * lens["width"] / depth.shape[1]
    rays = [(x - lens["cx"]) / lens["fx"], (lens["cy"] - y) / lens["fy"], -np.ones(x.shape)]
    points = (np.stack(rays, -1) * depth[down, across, None])[depth[down, across] > 0]
    return place(place(points, recorded["agent/camera:pose"][step]), recorded["agent:pose"][step])


def distances_to_scene(recorded, points):
    """Every triangle of the house is half of a rectangle that lies along the axes, so its box stands for it."""
    (mesh,) = recorded["scene:mesh"]
    corners = (vectors(mesh["parts"][0]["positions"]) + mesh["origin"])[vectors(mesh["parts"][0]["triangles"], "<u4")]
    nearest = points[:, None].clip(corners.min(axis=1), corners.max(axis=1))
    return np.linalg.norm(nearest - points[:, None], axis=2).min(axis=1)


def write_glb(path, attributes, blobs=(), primitive=None, indexed=False, **fields):
    """One primitive with float attributes. `blobs` become the first buffer views."""
    tables = [np.asarray(table, "<f4") for table in attributes.values()]
    binary, views = b"", []
    blobs = [np.arange(len(tables[0]), dtype="<u4").tobytes()] if indexed else blobs
    for blob in [*blobs, *(table.tobytes() for table in tables)]:
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(blob)})
        binary += blob + bytes(-len(blob) % 4)
    accessors = [
        {"bufferView": view, "componentType": 5126, "count": len(table), "type": f"VEC{table.shape[1]}"}
        for view, table in enumerate(tables, len(blobs))
    ]
    primitive = {"attributes": {name: index for index, name in enumerate(attributes)}, **(primitive or {})}
    if indexed:
        primitive["indices"] = len(accessors)
        accessors.append({"bufferView": 0, "componentType": 5125, "count": len(tables[0]), "type": "SCALAR"})
    document = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]}
    document.update(meshes=[{"primitives": [primitive]}], buffers=[{"byteLength": len(binary)}])
    text = json.dumps({**document, "bufferViews": views, "accessors": accessors, **fields}).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN") + binary
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return path


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(value).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def episode(**fields):
    start = {"start_position": [7.4163, 0.1, 3.5307], "start_rotation": [0, 0, 0, 1]}
    return {"episode_id": 7, "scene_id": "data/scene_datasets/house.glb", **start, **fields}


def search(places):
    """ObjectNav for a chair at each place, seen from a grid of points around it."""
    offsets = [[x, 0, z] for x in (-0.15, 0, 0.15) for z in (-0.15, 0, 0.15)]

    def goal(number, at):
        states = [{"position": np.add(at, offset).tolist(), "rotation": [0, 0, 0, 1]} for offset in offsets]
        views = [{"agent_state": state, "iou": 0.5} for state in states]
        return {"position": [at[0], 0.6, at[2]], "object_id": number, "object_category": "chair", "view_points": views}

    return {
        "episodes": [episode(goals=[], object_category="chair")],
        "goals_by_category": {"house.glb_chair": [goal(number, at) for number, at in enumerate(places)]},
        "category_to_task_category_id": {"chair": 0},
        "category_to_scene_annotation_category_id": {"chair": 3},
    }
