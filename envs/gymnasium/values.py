"""Observations, actions and infos of any shape, as numbers, pictures and text at layer paths."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gymnasium import spaces

SMALLEST_PICTURE = 16
LONGEST_TEXT = 10_000


class Leaf(NamedTuple):
    path: str
    # One of "scalar", "image", "depth" and "text"; or "note", which says what of a value is left out.
    kind: str
    value: Any


def segment(name: object) -> str:
    """A name as one part of a path."""
    return str(name).replace("/", "_")[:64] or "_"


def as_array(value: Any) -> Any:
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def leaves(path: str, value: Any, space: Any, most: int) -> Iterator[Leaf]:
    """Takes `value` apart, keeping `most` numbers of each array. `space`, which may be None, only gives hints."""
    if isinstance(value, str):
        yield Leaf(path, "text", value[:LONGEST_TEXT])
    elif isinstance(value, Mapping):
        for key, item in value.items():
            inner = space.spaces.get(key) if isinstance(space, spaces.Dict) else None
            yield from leaves(f"{path}/{segment(key)}", item, inner, most)
    elif hasattr(value, "_asdict"):
        yield from leaves(path, value._asdict(), None, most)
    elif isinstance(value, (tuple, list)) and not all(isinstance(item, (int, float, np.number)) for item in value):
        for index, item in enumerate(value[:most]):
            inner = space.spaces[index] if isinstance(space, spaces.Tuple) else None
            yield from leaves(f"{path}/{index}", item, inner, most)
        if len(value) > most:
            yield Leaf(path, "note", f"only its first {most} items are recorded")
    elif value is not None:
        yield from _array(path, as_array(value), space, most)


def _array(path: str, array: Any, space: Any, most: int) -> Iterator[Leaf]:
    pixels = _pixels(array)
    if array.dtype.kind == "U":
        yield Leaf(path, "text", " ".join(array.ravel()[:most])[:LONGEST_TEXT])
    elif array.dtype.kind not in "biuf":
        yield Leaf(path, "note", "it is neither numbers nor text, and is not recorded")
    elif array.size == 1:
        yield Leaf(path, "scalar", float(array.item()))
    elif pixels is not None:
        is_depth = pixels.shape[2] == 1 and pixels.dtype.kind == "f" and "depth" in path.lower()
        yield Leaf(path, "depth", pixels[..., 0]) if is_depth else Leaf(path, "image", _bytes(pixels, space))
    else:
        flat = array.ravel().astype(float)
        yield from (Leaf(f"{path}/{index}", "scalar", value) for index, value in enumerate(flat[:most].tolist()))
        if len(flat) > most:
            yield Leaf(path, "note", f"only its first {most} numbers are recorded, with the min, mean and max of all")
            finite = flat[np.isfinite(flat)]
            for name in ("min", "mean", "max") if len(finite) else ():
                yield Leaf(f"{path}/{name}", "scalar", float(getattr(finite, name)()))


def _pixels(array: Any) -> Any:
    """The array as H×W×1 or H×W×3, if it looks like a picture. Stacked frames stand side by side."""
    if array.ndim == 4 and 0 < len(array) < SMALLEST_PICTURE:
        frames = [_pixels(frame) for frame in array]
        return None if frames[0] is None else np.concatenate(frames, axis=1)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3:
        return None
    channels_lead = array.shape[0] < min(array.shape[2], SMALLEST_PICTURE)
    array = np.moveaxis(array, 0, -1) if channels_lead else array
    height, width, channels = array.shape
    if min(height, width) < SMALLEST_PICTURE or not 0 < channels < SMALLEST_PICTURE:
        return None
    # Four leading channels are nearly always stacked grey frames, and not RGBA.
    if channels == 3 or (channels == 4 and array.dtype == np.uint8 and not channels_lead):
        return array[..., :3]
    return np.concatenate(np.split(array, channels, axis=2), axis=1)


def _bytes(pixels: Any, space: Any) -> Any:
    """RGB bytes. Other types span their space's bounds or, if it has none, their own."""
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        if isinstance(space, spaces.Box) and space.is_bounded() and np.abs([space.low, space.high]).max() < 1e6:
            low, high = float(space.low.min()), float(space.high.max())
        else:
            low, high = min(float(pixels.min()), 0), max(float(pixels.max()), 1)
        pixels = np.clip((pixels - low) * (255 / (high - low or 1)) + 0.5, 0, 255).astype(np.uint8)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3))
