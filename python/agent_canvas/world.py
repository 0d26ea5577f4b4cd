"""What can be logged to a world."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Iterable, Mapping, Sequence

from . import arrays, cards, grids, pictures, shapes
from .arrays import ArrayLike, packed
from .errors import describe
from .journal import LONGEST_COLUMN, Journal

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .genai import Facts
    from .spans import Span
    from .style import Options

LEVELS = ("debug", "info", "success", "warning", "error")


class World(Journal):
    """A 3D stage with its own clock and recording, from `Canvas.world`.

    A layer is named by a path, and inherits the poses of that path and its parents. It shows its latest row, unless
    its first call has `static=True` (all rows, at every time) or `accumulate=True` (all up to the playhead). That call
    can also give `color`, `color_by`, `size`, `opacity`, `hidden`, `unit` and `marks`. Arrays are copied at the call.
    """

    def __enter__(self) -> World:  # noqa: PYI034
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close(describe(error))

    def span(self, name: str, *, parent: Span | None = None, **facts: Unpack[Facts]) -> Span:
        """Starts a span at this world's present moment, and keeps it in the recording. `Span` lists the keywords."""
        return self._canvas._tracer.begin(name, self, parent, facts)

    def scalar(self, path: str, value: Any, **options: Unpack[Options]) -> None:
        """One number."""
        column = self._columns.get(path)
        if column is None or options or len(column) >= LONGEST_COLUMN or not isinstance(value, (float, int)):
            return self._scalar(path, value, options)
        step, nanos = self._time or self._now()
        column.extend((step, nanos, float(value)))

    def pose(
        self,
        path: str,
        position: ArrayLike,
        rotation: ArrayLike = None,
        *,
        axes: str = "opengl",
        **options: Unpack[Options],
    ) -> None:
        """Places a frame in its parent's. `position` can be a whole 4×4 matrix.

        `rotation` is a quaternion as x, y, z, w, an object with those attributes, or a 3×3 matrix. A frame looks along
        −Z with +Y up. With `axes="opencv"` (+Z forward, +Y down) or `"ros"` (+X forward, +Z up), the rotation is turned
        into such a frame, and what lies under the path is given in the turned one.
        """
        self._row(path, "pose", shapes.pose(position, rotation, axes), options)

    def points(
        self,
        path: str,
        positions: ArrayLike,
        colors: ArrayLike = None,
        *,
        intensities: ArrayLike = None,
        origin: ArrayLike = None,
        **options: Unpack[Options],
    ) -> None:
        """N×3 positions, measured from `origin`. Those that are not finite are dropped; far ones keep their precision."""
        if not self._skips(path, "points", options):
            cloud = shapes.points(positions, colors, intensities, origin)
            with self._canvas._lock:
                adds_up = self._declare(path, "points", "latest", options) != "latest"
                for piece in shapes.split_points(cloud) if adds_up else [cloud]:
                    self._row(path, "points", piece, {})

    def trajectory(
        self, path: str, positions: ArrayLike, *, seconds: ArrayLike = None, **options: Unpack[Options]
    ) -> None:
        """A line through N×3 positions, each with its time if there are `seconds`. For a trail, accumulate points."""
        self._row(path, "trajectory", shapes.trajectory(positions, seconds), options)

    def mesh(
        self,
        path: str,
        vertices: ArrayLike,
        triangles: ArrayLike = None,
        *,
        colors: ArrayLike = None,
        normals: ArrayLike = None,
        uvs: ArrayLike = None,
        texture: ArrayLike = None,
        tint: ArrayLike = (1, 1, 1),
        alpha_cutoff: float | None = None,
        unlit: bool = False,
        origin: ArrayLike = None,
        **options: Unpack[Options],
    ) -> None:
        """N×3 vertices and M×3 indices, counter-clockwise from the front; without indices, each three are a triangle.

        It is static unless `static=False`, so each call adds a part, and a pose on its path moves it. `texture` is what
        `image` takes, with (0, 0) of `uvs` at its top left. `tint` is linear RGB. `unlit` suits a scan.
        """
        if options.get("static", not options.get("accumulate")) or not self._skips(path, "mesh", options):
            image = None if texture is None else pictures.image("texture", texture)
            each = {"colors": colors, "normals": normals, "uvs": uvs}
            look = {"texture": image, "tint": tint, "alpha_cutoff": alpha_cutoff, "unlit": unlit}
            self._row(path, "mesh", shapes.mesh(vertices, triangles, origin, each, look), options, "static")

    def boxes(
        self,
        path: str,
        centers: ArrayLike,
        sizes: ArrayLike,
        *,
        rotations: ArrayLike = None,
        labels: Sequence[str] | str | None = None,
        **options: Unpack[Options],
    ) -> None:
        """N×3 centres, with whole side lengths for each or for all, and N×4 quaternions."""
        self._row(path, "boxes", shapes.boxes(centers, sizes, rotations, labels), options)

    def text(
        self, path: str, text: str, *, level: str = "info", position: ArrayLike = None, **options: Unpack[Options]
    ) -> None:
        """A label at `position`, or a line for a card; a log accumulates. Levels: debug, info, success, warning, error."""
        arrays.choice("level", level, LEVELS)
        place = None if position is None else arrays.vector("position", position, 3)
        self._row(path, "text", {"text": arrays.printable(text), "level": level, "position": place}, options)

    def action(self, action: Any) -> None:
        """What the agent did to reach this step: a number, a name, an array or a dict. Runs are compared by these."""
        value = cards.plain("action", getattr(action, "value", action))
        self.text("action", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    def goal(self, position: ArrayLike, radius: float | None = None, *, label: str = "Goal") -> None:
        """A place to reach, and the metres within which that is a success. Each call adds one."""
        count = sum(kind == "text" and path.split("/")[0] == "goal" for path, kind in self._declared)
        self.text(f"goal/{count}" if count else "goal", label, level="success", position=position, static=True)
        if radius is not None:
            self.scalar("goal/radius", arrays.positive("radius", radius), static=True, unit="m")

    def camera(
        self,
        path: str,
        hfov: float | None = None,
        size: ArrayLike = None,
        *,
        intrinsics: ArrayLike = None,
        static: bool = True,
        hidden: bool = False,
        color: ArrayLike = None,
    ) -> None:
        """A pinhole for the images under `path`; `pose` places it. A lens that changes needs `static=False`.

        `size` is (width, height). Give `hfov` in degrees, or OpenCV's `intrinsics`: the 3×3 matrix or (fx, fy, cx, cy).
        """
        lens = shapes.camera(size, hfov, intrinsics)
        if self._cameras.get(path) != lens:
            if static and path in self._cameras:
                self._warn_once(f"camera {path!r} has changed, but is static: give static=False from its first call")
            self._row(path, "camera", lens, {"static": static, "hidden": hidden, "color": color})
            self._cameras[path] = lens

    def image(self, path: str, pixels: ArrayLike, *, bgr: bool = False, **options: Unpack[Options]) -> None:
        """Grey, RGB or RGBA, with channels last or first; or the bytes of a PNG or JPEG file. `bgr` suits OpenCV."""
        if not self._skips(path, "image", options):
            self._row(path, "image", pictures.image("pixels", pixels, self._canvas._thinning.jpeg, bgr), options)

    def depth(self, path: str, metres: ArrayLike, *, scale: float | None = None, **options: Unpack[Options]) -> None:
        """Planar depth, H×W or H×W×1, times `scale`, which integers need. Zero, negative and not finite are holes.

        Under a camera, frames are fused into one cloud, unless `accumulate=False`.
        """
        if not self._skips(path, "depth", options):
            self._row(path, "depth", pictures.depth(metres, scale), options, "accumulate")

    def mask(self, path: str, ids: ArrayLike, classes: Any = None, **options: Unpack[Options]) -> None:
        """A class id for each pixel. `classes` is a list of names or `{id: name}`; a name can be `(name, (r, g, b))`."""
        if not self._skips(path, "mask", options):
            self._row(path, "mask", pictures.mask(ids, classes), options)

    def detections(
        self,
        path: str,
        boxes: ArrayLike,
        labels: Sequence[str] | None = None,
        scores: ArrayLike = None,
        **options: Unpack[Options],
    ) -> None:
        """N×4 boxes in pixels (left, top, right, bottom), over the image at `path` or at its parent."""
        if not self._skips(path, "detections", options):
            self._row(path, "detections", pictures.detections(boxes, labels, scores), options)

    def occupancy(
        self,
        path: str,
        grid: ArrayLike,
        resolution: float,
        *,
        origin: ArrayLike = None,
        yaw: float = 0.0,
        convention: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        """A level map, with `resolution` metres to a cell. Columns run along +X; rows along +Z, or +Y if Z is up.

        `origin` is the outer corner of `grid[0, 0]`, and `yaw` turns the map about it, in radians to the left.
        `convention` is "cells" (0 unknown, 1 free, 2 occupied), "ros" (−1 unknown, 0 to 100) or "probability" (0 to 1,
        or True for occupied; NaN unknown). Left out, it follows from the grid's type and values.
        """
        if not self._skips(path, "occupancy", options):
            cells, self._conventions[path] = grids.occupancy(grid, convention, self._conventions.get(path))
            cells, place = grids.lay(cells, self._info["up"], resolution, origin, yaw)
            self._row(path, "occupancy", {**place, "cells": packed(cells, "u1")}, options)

    def value_map(
        self,
        path: str,
        values: ArrayLike,
        resolution: float,
        *,
        origin: ArrayLike = None,
        yaw: float = 0.0,
        range: ArrayLike = None,
        **options: Unpack[Options],
    ) -> None:
        """A number for each cell, or NaN, lying as `occupancy` does. The colours span `range`, or else each row's own."""
        if not self._skips(path, "valuemap", options):
            cells, place = grids.lay(arrays.plane("values", values), self._info["up"], resolution, origin, yaw)
            payload = {**place, "values": packed(cells, "<f4"), "range": grids.value_range(range)}
            self._row(path, "valuemap", payload, options)

    def class_map(
        self,
        path: str,
        ids: ArrayLike,
        resolution: float,
        classes: Any = None,
        *,
        origin: ArrayLike = None,
        yaw: float = 0.0,
        **options: Unpack[Options],
    ) -> None:
        """A class id for each cell, lying as `occupancy` does, with `classes` as for `mask`."""
        if not self._skips(path, "classmap", options):
            cells, place = grids.lay(pictures.class_ids(ids), self._info["up"], resolution, origin, yaw)
            payload = {**place, "ids": packed(cells, "<u4"), "classes": pictures.legend(classes)}
            self._row(path, "classmap", payload, options)

    def probabilities(
        self,
        path: str,
        values: ArrayLike,
        names: Sequence[str] | None = None,
        *,
        chosen: Any = None,
        **options: Unpack[Options],
    ) -> None:
        """A value for each name, or `{name: value}`. `chosen` is the name or the index of the one that was taken."""
        self._row(path, "probabilities", cards.probabilities(values, names, chosen), options)

    def board(
        self, components: Iterable[Mapping[str, Any]], *, title: str | None = None, columns: int = 6, id: str = "board"
    ) -> None:
        """Cards that stand beside the world. A later call with the same `id` replaces them.

        Each is `{"type", "title"?, "id"?, "data"?, "layers"?, "span"?}`. One with `layers`, a list of paths, shows them
        at the playhead. `span` is its columns and rows.
        """
        board = cards.board(arrays.label("id", id), self.name if title is None else title, columns, components)
        self._row(f"boards/{id}", "board", board, {}, "static")
