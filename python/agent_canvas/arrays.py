"""What users hold, to checked NumPy arrays. Each error names the argument."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

# A list, a NumPy array of any type and stride, or a tensor on any device.
ArrayLike = Any
# NumPy's own annotations are newer than the oldest NumPy that is supported.
Array = Any

FARTHEST = 1e12
LONGEST_SIDE = 16_384


def numbers(name: str, value: ArrayLike) -> Array:
    try:
        array = np.asarray(_on_host(value))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a regular array of numbers, not {type(value).__name__} of {array.dtype}")
    return array


def _on_host(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.float() if "bfloat" in str(value.dtype) else value).numpy()
    if hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        return value.get()
    if isinstance(value, (list, tuple)) and value and hasattr(value[0], "detach"):
        return [_on_host(item) for item in value]
    return value


def wrong_shape(name: str, wanted: str, array: Array) -> ValueError:
    return ValueError(f"{name} must have the shape {wanted}, not {array.shape}")


def is_plain(value: ArrayLike, length: int) -> bool:
    """Whether it is a vector that needs no converting. A swarm logs thousands in each frame."""
    return type(value) is np.ndarray and value.shape == (length,) and value.dtype.char in "fd"


def vector(name: str, value: ArrayLike, length: int) -> list[float]:
    """Finite numbers."""
    if is_plain(value, length):
        plain: list[float] = value.tolist()
        if sum(map(abs, plain)) <= FARTHEST:
            return plain
    array = numbers(name, value)
    if array.size != length or length not in array.shape:
        raise wrong_shape(name, f"({length},)", array)
    items = [float(item) for item in array.ravel().tolist()]
    if not all(abs(item) <= FARTHEST for item in items):
        raise ValueError(f"{name} must be finite and within {FARTHEST:g}, not {items}")
    return items


def number(name: str, value: ArrayLike) -> float:
    array = numbers(name, value)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of the shape {array.shape}")
    return float(array.item())


def positive(name: str, value: ArrayLike) -> float:
    result = number(name, value)
    if not 1e-30 < result <= FARTHEST:
        raise ValueError(f"{name} must be positive and finite, not {result}")
    return result


def table(name: str, value: ArrayLike, widths: tuple[int, ...], count: int | None = None) -> Array:
    """Rows of one of `widths`. One row alone, and rows that are laid out as an image, will do."""
    array = numbers(name, value)
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    fits = array.ndim in (1, 2, 3) and array.shape[-1] in widths
    if not fits or count not in (None, array.size // array.shape[-1]):
        rows = "N" if count is None else count
        raise wrong_shape(name, " or ".join(f"({rows}, {width})" for width in widths), array)
    return array.reshape(-1, array.shape[-1])


def column(name: str, value: ArrayLike, count: int) -> Array:
    array = numbers(name, value)
    if array.size != count:
        raise wrong_shape(name, f"({count},)", array)
    return array.reshape(count)


def plane(name: str, value: ArrayLike) -> Array:
    """H×W, also from H×W×1 and 1×H×W."""
    array = numbers(name, value)
    if array.ndim == 3 and 1 in (array.shape[0], array.shape[2]):
        array = array[:, :, 0] if array.shape[2] == 1 else array[0]
    if array.ndim != 2:
        raise wrong_shape(name, "(H, W) or (H, W, 1)", array)
    check_sides(name, *array.shape)
    return array


def check_sides(name: str, *sides: float) -> None:
    if not all(1 <= side <= LONGEST_SIDE for side in sides):
        raise ValueError(f"each side of {name} must be 1 to {LONGEST_SIDE}, not {sides}")


def channels(name: str, array: Array) -> Array:
    """Colour channels as bytes. Floats run from 0 to 1, unless one is 2 or more; then to 255, as integers do."""
    if array.dtype == np.uint8 or array.size == 0:
        return array
    if array.dtype.kind in "bf":
        array = np.nan_to_num(array.astype(np.float32))
        return np.rint(array.clip(0, 255) if array.max() >= 2 else array.clip(0, 1) * 255).astype(np.uint8)
    if array.min() < 0 or array.max() > 255:
        raise ValueError(f"{name} must be from 0 to 255, not {array.min()} to {array.max()}")
    return array.astype(np.uint8)


def colors(name: str, value: ArrayLike, count: int) -> Array:
    """An RGB row for each of `count` things, from RGB or RGBA rows or from one for all."""
    if isinstance(value, str):
        if not re.fullmatch("#[0-9a-fA-F]{6}", value):
            raise ValueError(f'{name} must be like (255, 128, 0) or "#ff8000", not {value!r}')
        value = list(bytes.fromhex(value[1:]))
    array = numbers(name, value)
    rows = table(name, array, (3, 4), 1 if array.shape in ((3,), (4,)) else count)
    return np.broadcast_to(channels(name, rows[:, :3]), (count, 3))


def whole(name: str, array: Array) -> Array:
    """Checks that all are ids or indices."""
    if array.size and (array.dtype.kind == "f" and (array != np.floor(array)).any()):
        raise ValueError(f"{name} must be whole numbers")
    if array.size and not 0 <= int(array.min()) <= array.max().item() < 2**32:
        raise ValueError(f"{name} must be from 0 to 2³² − 1, not {array.min()} to {array.max()}")
    return array


def packed(array: Array, dtype: str) -> bytes:
    """A copy, since simulators use their buffers again."""
    data: bytes = array.astype(dtype, copy=False).tobytes()
    return data


def label(name: str, text: object) -> str:
    """A name or a path."""
    if not isinstance(text, str) or not 1 <= len(text.encode(errors="replace")) <= 512:
        raise ValueError(f"{name} must be a string of 1 to 512 bytes, not {text!r:.80}")
    return printable(text)


def printable(text: object) -> str:
    """Without the lone surrogates that UTF-8 cannot hold."""
    return str(text).encode(errors="replace").decode()


def labels(name: str, texts: Any, count: int) -> list[str]:
    if texts is None or isinstance(texts, str):
        return [printable(texts or "")] * count
    items = [printable(text) for text in (texts.tolist() if hasattr(texts, "tolist") else texts)]
    if len(items) != count:
        raise ValueError(f"{name} must have {count} items, not {len(items)}")
    return items


def choice(name: str, value: object, allowed: Any) -> None:
    if value not in list(allowed):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
