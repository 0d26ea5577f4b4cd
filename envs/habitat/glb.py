"""Reads a GLB scene as one mesh with a colour for each vertex. Habitat does not hand out the mesh that it loaded."""

from __future__ import annotations

import io
import json
import struct
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import numpy as np

from agent_canvas.arrays import Array

from .geometry import rotation_matrix
from .versions import load

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression"}
TRIANGLES = 4
GAMMA = 2.2
# Linear, for a texture that cannot be decoded.
GREY = 0.6


class Mesh(NamedTuple):
    vertices: Array
    triangles: Array
    colors: Array
    # Some texture is neither PNG nor JPEG, as Basis is not.
    lacks_textures: bool


def read(path: Path) -> Mesh:
    try:
        return _File(path.read_bytes()).mesh()
    except (LookupError, TypeError, ValueError, RecursionError, struct.error) as error:
        cause = error if isinstance(error, ValueError) else f"it is damaged ({error!r})"
        raise ValueError(f"{path}: {cause}") from None


class _File:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"glTF"):
            raise ValueError("it is not a GLB file")
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.binary = json.loads(data[20 : 20 + length]), memoryview(data)[28 + length :]
        for name in COMPRESSIONS.intersection(self.json.get("extensionsRequired", [])):
            raise ValueError(f"it needs {name}")
        self.lacks_textures = False
        # Only the last is kept: a scan has hundreds, and uses each for one run of triangles.
        self.decoded: tuple[int, Array] = (-1, None)

    def mesh(self) -> Mesh:
        vertices, triangles, colors, count = [], [], [], 0
        for primitive, matrix in self.primitives(self.json["scenes"][self.json.get("scene", 0)]["nodes"], np.eye(4)):
            positions = self.values(primitive["attributes"]["POSITION"])
            indices = self.values(primitive["indices"]) if "indices" in primitive else np.arange(len(positions))
            if indices.size and indices.max() >= len(positions):
                raise ValueError("a triangle names a vertex that is not there")
            winding = 1 if np.linalg.det(matrix) > 0 else -1
            vertices.append((positions @ matrix[:3, :3].T + matrix[:3, 3]).astype("f4"))
            triangles.append(indices.astype("u4").reshape(-1, 3)[:, ::winding] + count)
            colors.append(self.colors(primitive, len(positions)))
            count += len(positions)
        if not count:
            raise ValueError("it has no triangles")
        return Mesh(np.concatenate(vertices), np.concatenate(triangles), np.concatenate(colors), self.lacks_textures)

    def primitives(self, nodes: list[int], parent: Array) -> Iterator[tuple[Any, Array]]:
        for node in (self.json["nodes"][index] for index in nodes):
            local = np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T.astype(float)
            if "matrix" not in node:
                local[:3, :3] = rotation_matrix(node.get("rotation", [0, 0, 0, 1])) * node.get("scale", 1)
                local[:3, 3] = node.get("translation", 0)
            for primitive in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
                if primitive.get("mode", TRIANGLES) == TRIANGLES:
                    yield primitive, parent @ local
            yield from self.primitives(node.get("children", []), parent @ local)

    def view(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        if "uri" in self.json["buffers"][view["buffer"]]:
            raise ValueError("its data is in another file")
        return self.binary[view.get("byteOffset", 0) :][: view["byteLength"]]

    def values(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        stride = self.json["bufferViews"][accessor["bufferView"]].get("byteStride") or width * kind.itemsize
        data, start = self.view(accessor["bufferView"]), accessor.get("byteOffset", 0)
        values: Array = np.ndarray((accessor["count"], width), kind, data, start, (stride, kind.itemsize))
        return values / np.iinfo(kind).max if accessor.get("normalized") else values

    def colors(self, primitive: Any, count: int) -> Array:
        attributes = primitive["attributes"]
        material = self.json["materials"][primitive["material"]] if "material" in primitive else {}
        surface = material.get("pbrMetallicRoughness", {})
        linear = np.ones((count, 3)) * surface.get("baseColorFactor", [1, 1, 1])[:3]
        if "COLOR_0" in attributes:
            linear *= self.values(attributes["COLOR_0"])[:, :3]
        if "baseColorTexture" in surface and "TEXCOORD_0" in attributes:
            pixels = self.texture(surface["baseColorTexture"]["index"])
            if pixels is None:
                linear *= GREY
            else:
                uvs = np.nan_to_num(self.values(attributes["TEXCOORD_0"]))
                wrapped = np.where(uvs == 1, uvs, uvs % 1)
                columns, rows = np.rint(wrapped * (np.array(pixels.shape[1::-1]) - 1)).astype(int).T
                linear *= (pixels[rows, columns] / 255) ** GAMMA
        return np.rint(255 * linear.clip(0, 1) ** (1 / GAMMA)).astype("u1")

    def texture(self, index: int) -> Array:
        if self.decoded[0] != index:
            try:
                stored = self.view(self.json["images"][self.json["textures"][index]["source"]]["bufferView"])
                image = load("PIL.Image").open(io.BytesIO(stored))
                image.draft("RGB", (512, 512))
                self.decoded = index, np.asarray(image.convert("RGB"))
            except (KeyError, OSError, ImportError):
                self.decoded, self.lacks_textures = (index, None), True
        return self.decoded[1]
