"""The payloads of what a camera sees."""

from __future__ import annotations

import functools
import importlib
import io
import struct
from typing import Any, Callable

import numpy as np

from . import arrays
from .arrays import Array, ArrayLike, packed
from .shapes import Payload

JPEG_QUALITY = 90


@functools.lru_cache(maxsize=None)
def jpeg_encoder() -> Callable[[Array], bytes]:
    def with_pillow(pixels: Array) -> bytes:
        out = io.BytesIO()
        library.fromarray(np.ascontiguousarray(pixels)).save(out, "JPEG", quality=JPEG_QUALITY)
        return out.getvalue()

    def with_opencv(pixels: Array) -> bytes:
        quality = [library.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
        return bytes(library.imencode(".jpg", np.ascontiguousarray(pixels[:, :, ::-1]), quality)[1])

    for module, encoder in ("PIL.Image", with_pillow), ("cv2", with_opencv):
        try:
            library = importlib.import_module(module)
            return encoder
        except ImportError:
            continue
    raise ImportError('colour="jpeg" needs Pillow or OpenCV: pip install pillow')


def image(name: str, pixels: ArrayLike, jpeg: bool = False, bgr: bool = False) -> Payload:
    if isinstance(pixels, (bytes, bytearray, memoryview)):
        return _encoded(name, bytes(pixels))
    if getattr(pixels, "mode", None) in ("P", "LA", "CMYK"):
        pixels = pixels.convert("RGBA")
    array = arrays.numbers(name, pixels)
    if array.ndim == 2:
        array = array[:, :, None]
    elif array.ndim == 3 and array.shape[2] not in (1, 3, 4) and array.shape[0] in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise arrays.wrong_shape(name, "(H, W), (H, W, 3), (H, W, 4) or (3, H, W)", array)
    height, width, depth = array.shape
    arrays.check_sides(name, height, width)
    array = arrays.channels(name, array)
    if depth == 1:
        array = array.repeat(3, axis=2)
    elif bgr:
        array = array[:, :, [2, 1, 0, 3][:depth]]
    if jpeg:
        return {"width": width, "height": height, "encoding": "jpeg", "data": jpeg_encoder()(array[:, :, :3])}
    return {"width": width, "height": height, "encoding": "rgba8" if depth == 4 else "rgb8", "data": array.tobytes()}


def _encoded(name: str, data: bytes) -> Payload:
    encoding, width, height = "", 0, 0
    if data.startswith(b"\x89PNG") and len(data) >= 24:
        encoding, (width, height) = "png", struct.unpack_from(">II", data, 16)
    at = 2 if data.startswith(b"\xff\xd8") else len(data)
    while not encoding and at + 9 <= len(data):
        marker, length, height, width = struct.unpack_from(">xBHxHH", data, at)
        if 0xC0 <= marker <= 0xC2:
            encoding = "jpeg"
        at += 1 if marker == 0xFF else 2 + length
    if not encoding:
        raise ValueError(f"{name} is bytes, but no PNG or JPEG file")
    arrays.check_sides(name, height, width)
    return {"width": width, "height": height, "encoding": encoding, "data": data}


def depth(metres: ArrayLike, scale: float | None) -> Payload:
    array = arrays.plane("metres", metres)
    if scale is not None:
        array = array * arrays.positive("scale", scale)
    elif array.dtype.kind != "f":
        raise ValueError(f"metres holds {array.dtype}, so give scale: the metres in a unit, 0.001 for millimetres")
    with np.errstate(invalid="ignore", over="ignore"):
        array = array.astype("<f4", copy=False)
        if not (array.min() >= 0 and array.max() < np.inf):
            array = np.where((array > 0) & (array < np.inf), array, 0)
    return {"width": array.shape[1], "height": array.shape[0], "metres": packed(array, "<f4")}


def legend(classes: Any) -> list[Payload]:
    """From names in the order of their ids, or from a mapping of ids. A name can be `(name, colour)`."""
    if classes is None:
        return []
    entries = []
    for key, entry in classes.items() if hasattr(classes, "items") else enumerate(classes):
        name, color = entry if isinstance(entry, (tuple, list)) and len(entry) == 2 else (entry, None)
        rgb = None if color is None else arrays.colors("a colour in classes", color, 1)[0].tolist()
        number = arrays.whole("an id in classes", arrays.numbers("an id in classes", key))
        entries.append({"id": int(number), "name": arrays.printable(name), "color": rgb})
    return entries


def class_ids(ids: ArrayLike) -> Array:
    """A negative id, the usual sign for no class, becomes one that no legend names."""
    array = arrays.plane("ids", ids)
    if array.dtype.kind in "if" and array.min() < 0:
        array = np.where(array < 0, np.uint32(2**32 - 1), array.astype(float))
    return arrays.whole("ids", array)


def mask(ids: ArrayLike, classes: Any) -> Payload:
    array = class_ids(ids)
    return {"width": array.shape[1], "height": array.shape[0], "ids": packed(array, "<u4"), "classes": legend(classes)}


def detections(boxes: ArrayLike, labels: Any, scores: ArrayLike) -> list[Payload]:
    boxes = arrays.table("boxes", boxes, (4,))
    count = len(boxes)
    scores = [None] * count if scores is None else arrays.column("scores", scores, count).astype(float).tolist()
    return [
        {"bounds": arrays.vector("boxes", box, 4), "label": label, "score": score}
        for box, label, score in zip(boxes, arrays.labels("labels", labels, count), scores)
    ]
