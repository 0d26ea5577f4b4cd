"""Any Python value as JSON can hold it, within bounds, and without ever raising."""

from __future__ import annotations

import dataclasses
import enum
import itertools
import math
from typing import Any, Mapping

import numpy as np

from .arrays import printable

DEEPEST = 24
# A larger array is only described: it belongs in a layer.
LARGEST_ARRAY = 1024
# What the engine counts for a value, beyond its text.
VALUE_BYTES = 96
CUT = "…"


def text_of(value: object) -> str:
    try:
        return printable(value)
    except Exception:  # noqa: BLE001
        return f"<{type(value).__name__}>"


class Copier:
    """Copies values until they come to `room` bytes. What does not fit ends in an ellipsis."""

    def __init__(self, room: int) -> None:
        self.room = room
        self._within: list[int] = []

    def copy(self, value: Any) -> Any:
        self.room -= VALUE_BYTES
        if id(value) in self._within or len(self._within) >= DEEPEST:
            return CUT
        self._within.append(id(value))
        try:
            return self._convert(value)
        except Exception:  # noqa: BLE001
            return self._text(value)
        finally:
            self._within.pop()

    def _text(self, value: object) -> str:
        data, room = text_of(value).encode(), max(self.room, 0)
        self.room -= min(len(data), room)
        return data.decode() if len(data) <= room else data[:room].decode(errors="ignore") + CUT

    def _convert(self, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, enum.Enum):
            return self._text(value.name)
        if isinstance(value, int) and -(2**63) <= value < 2**64:
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if isinstance(value, (str, int, float, type)):
            return self._text(value)
        if isinstance(value, (bytes, bytearray, memoryview)):
            return f"<{len(value)} bytes>"
        if isinstance(value, Mapping) or hasattr(value, "_asdict"):
            pairs = (value if isinstance(value, Mapping) else value._asdict()).items()
            fields = {self._text(key): self.copy(item) for key, item in itertools.takewhile(self._has_room, pairs)}
            return fields if self.room > 0 else {**fields, CUT: CUT}
        if isinstance(value, (list, tuple, set, frozenset)):
            items = [self.copy(item) for item in itertools.takewhile(self._has_room, value)]
            return items if len(items) == len(value) else [*items, CUT]
        if hasattr(value, "tolist") and hasattr(value, "shape"):
            if np.prod(value.shape) > LARGEST_ARRAY:
                return f"<{'×'.join(map(str, value.shape))} {getattr(value, 'dtype', 'array')}>"
            return self.copy(value.tolist())
        if dataclasses.is_dataclass(value):
            return self.copy({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        # The providers' own libraries answer with Pydantic models.
        return self.copy(value.model_dump(exclude_none=True)) if hasattr(value, "model_dump") else self._text(value)

    def _has_room(self, _: object) -> bool:
        return self.room > 0
