"""Values as MessagePack, with each array in a frame of its own. Nothing is pickled."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any, Mapping, Sequence

import msgpack
import numpy as np

from .declaring import Control, Pose

_ARRAY = 1
_DEEPEST = 40


def unpack(frames: Sequence[Any]) -> Any:
    """Its arrays lie in the frames themselves."""

    def array(_: int, facts: bytes) -> Any:
        dtype, shape, frame = msgpack.unpackb(facts, raw=False)
        return np.frombuffer(frames[1 + frame].buffer or b"", dtype).reshape(shape)

    return msgpack.unpackb(frames[0].bytes, ext_hook=array, raw=False)


def as_input(wire: str, value: Any) -> Any:
    if value is None or ("POSE" not in wire and "CONTROL" not in wire):
        return value
    if wire.startswith("LIST"):
        return [as_input(wire[len("LIST[") : -1], item) for item in value]
    fields: dict[str, Any] = {key: np.array(one, float) if isinstance(one, list) else one for key, one in value.items()}
    return Pose(**fields) if wire == "POSE" else Control(**fields)


def _numbers(value: Any) -> Any:
    array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"an array of {array.dtype} cannot be sent")
    return array


class Packer:
    """Collects the frames of one message."""

    def __init__(self) -> None:
        self._frames: list[Any] = []

    def message(self, **header: object) -> list[Any]:
        return [msgpack.packb(header, use_bin_type=True), *self._frames]

    def plain(self, value: Any, wire: str = "ANY", depth: int = 0) -> Any:
        if depth > _DEEPEST:
            raise ValueError("the value is nested too deeply, or holds itself")
        if isinstance(value, enum.Enum):
            value = value.value
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, (Pose, Control)):
            return {key: None if one is None else _numbers(one).tolist() for key, one in vars(value).items()}
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise TypeError("a dict's keys must be text")
            return {
                key: self.plain(one, wire if wire in ("POSE", "CONTROL") else "ANY", depth + 1)
                for key, one in value.items()
            }
        if isinstance(value, (list, tuple)):
            return [self.plain(item, wire, depth + 1) for item in value]
        if isinstance(value, (bytes, bytearray)):
            value = np.frombuffer(value, np.uint8)
        if not hasattr(value, "__array__") and not hasattr(value, "__array_interface__"):
            raise TypeError(f"{type(value).__name__} values cannot be sent: use numbers, text, lists, dicts and arrays")
        array = _numbers(value)
        if array.ndim == 0 or wire in ("POSE", "CONTROL"):
            return array.tolist()
        dtype = np.dtype("<f4") if "DEPTH" in wire and array.dtype.kind == "f" else array.dtype.newbyteorder("<")
        self._frames.append(np.ascontiguousarray(array, dtype))
        return msgpack.ExtType(_ARRAY, msgpack.packb([dtype.str, array.shape, len(self._frames) - 1]))
