"""A MuJoCo model's geoms and sites as coloured triangles."""

from __future__ import annotations

from typing import Any, NamedTuple

import mujoco
import numpy as np

from . import shapes
from .shapes import Surface

LARGEST_TEXTURE = 512
UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)
Geom = mujoco.mjtGeom


class Part(NamedTuple):
    surface: Surface
    rgba: Any
    texture: Any = None


def rotation_matrix(wxyz: Any) -> Any:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, np.array(wxyz, float))
    return matrix.reshape(3, 3)


def rgba_of(model: Any, own: Any, material: int) -> Any:
    """MuJoCo's rule: a colour that was set overrides the material's."""
    return np.array(model.mat_rgba[material] if material >= 0 and tuple(own) == UNSET_RGBA else own, float)


def primitive(kind: int, size: Any) -> Surface:
    if kind == Geom.mjGEOM_SPHERE:
        return shapes.capsule(size[0], 0)
    if kind == Geom.mjGEOM_CAPSULE:
        return shapes.capsule(size[0], size[1])
    if kind == Geom.mjGEOM_CYLINDER:
        return shapes.cylinder(size[0], size[1])
    return shapes.ellipsoid(size) if kind == Geom.mjGEOM_ELLIPSOID else shapes.box(size)


def _mesh(model: Any, mesh: int) -> Surface:
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    columns = [(model.mesh_vert, model.mesh_vertadr, model.mesh_face)]
    columns.append((model.mesh_normal, model.mesh_normaladr, model.mesh_facenormal))
    if model.mesh_texcoordadr[mesh] >= 0:
        columns.append((model.mesh_texcoord, model.mesh_texcoordadr, model.mesh_facetexcoord))
    # MuJoCo indexes positions, normals and texture coordinates apart, and we need one index for all three.
    corners = np.stack([ids[faces].ravel() + starts[mesh] for _, starts, ids in columns], axis=-1)
    if (corners - corners[0] == corners[:, :1] - corners[0, 0]).all():
        _, first, triangles = np.unique(corners[:, 0], return_index=True, return_inverse=True)
    else:
        _, first, triangles = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    vertices, *rest = (values[corners[first, column]] for column, (values, _, _) in enumerate(columns))
    return Surface(vertices, triangles.reshape(-1, 3), *rest)


def _height_field(model: Any, field: int) -> Surface:
    rows, columns, start = model.hfield_nrow[field], model.hfield_ncol[field], model.hfield_adr[field]
    size = model.hfield_size[field]
    heights = model.hfield_data[start : start + rows * columns].reshape(rows, columns)
    return shapes.terrain(-size[:2], size[:2], heights * size[2])


def _plane(size: Any, stage: Any) -> Surface:
    """The part of a plane that is on the stage, whose corners are given in the plane's frame."""
    half = np.where(size[:2] > 0, size[:2], np.inf)
    low, high = (np.clip(corner[:2], -half, half) for corner in (stage.min(axis=0), stage.max(axis=0)))
    return shapes.terrain(low, high, np.zeros((2, 2)))


def _texture(model: Any, material: int) -> tuple[Any, bool]:
    """A material's colour texture, if it has one, and whether it is a cube's."""
    roles = np.atleast_1d(model.mat_texid[material]) if material >= 0 else [-1]
    texture = roles[0] if len(roles) == 1 else max(roles[1], roles[mujoco.mjtTextureRole.mjTEXROLE_RGBA])
    if texture < 0:
        return None, False
    # Before MuJoCo 3.2, every texture was RGB.
    data, channels = (model.tex_rgb, 3) if len(roles) == 1 else (model.tex_data, model.tex_nchannel[texture])
    height, width, start = int(model.tex_height[texture]), int(model.tex_width[texture]), model.tex_adr[texture]
    pixels = data[start : start + height * width * channels].reshape(height, width, channels)
    is_cube = model.tex_type[texture] != mujoco.mjtTexture.mjTEXTURE_2D
    pixels = pixels[:width] if is_cube else pixels
    stride = -(-max(pixels.shape) // LARGEST_TEXTURE)
    return pixels[::stride, ::stride][..., [0, 1, 2] if channels >= 3 else [0, 0, 0]], bool(is_cube)


def _painted(model: Any, geom: int, surface: Surface) -> Part:
    material = model.geom_matid[geom]
    rgba = rgba_of(model, model.geom_rgba[geom], material)
    texture, is_cube = _texture(model, material)
    is_box = model.geom_type[geom] == int(Geom.mjGEOM_BOX)
    if texture is None:
        return Part(surface._replace(uvs=None), rgba)
    if is_cube and not is_box:
        return Part(surface._replace(uvs=None), rgba * [*texture.mean(axis=(0, 1)) / 255, 1])
    if surface.uvs is None or (is_box and not is_cube):
        # MuJoCo projects a flat texture along Z, and repeats it by the metre or by the geom.
        size = model.geom_size[geom, :2]
        span = np.where((size > 0) & (not model.mat_texuniform[material]), size, 1)
        surface = surface._replace(
            uvs=surface.vertices[:, :2] * model.mat_texrepeat[material] / span * [0.5, -0.5] - 0.5
        )
    return Part(surface, rgba, texture)


def geom_part(model: Any, data: Any, geom: int, stage: Any) -> Part:
    """A geom in its body's frame. `stage` holds the corners of the world's bounds, to which a plane is cut."""
    kind, size = int(model.geom_type[geom]), model.geom_size[geom]
    if kind == Geom.mjGEOM_PLANE:
        surface = _plane(size, (stage - data.geom_xpos[geom]) @ data.geom_xmat[geom].reshape(3, 3))
    elif kind == Geom.mjGEOM_HFIELD:
        surface = _height_field(model, model.geom_dataid[geom])
    elif kind >= int(Geom.mjGEOM_MESH):  # A signed distance field comes with a mesh too.
        surface = _mesh(model, model.geom_dataid[geom])
    else:
        surface = primitive(kind, size)
    part = _painted(model, geom, surface)
    turn = rotation_matrix(model.geom_quat[geom]).T
    normals = None if surface.normals is None else surface.normals @ turn
    placed = part.surface._replace(vertices=surface.vertices @ turn + model.geom_pos[geom], normals=normals)
    return part._replace(surface=placed)
