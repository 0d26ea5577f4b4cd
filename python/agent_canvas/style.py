"""A layer's mode and style, from the keywords of a logging call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping

from . import arrays
from .shapes import Payload

if TYPE_CHECKING:
    from typing_extensions import TypedDict

    class Options(TypedDict, total=False):
        static: bool
        accumulate: bool
        color: Any
        color_by: str
        size: float
        opacity: float
        hidden: bool
        unit: str
        marks: bool


KEYWORDS = ("static", "accumulate", "color", "color_by", "size", "opacity", "hidden", "unit", "marks")
COLORINGS = ("auto", "solid", "height", "intensity", "time", "speed")


def declaration(path: str, kind: str, mode: str, options: Mapping[str, Any]) -> Payload:
    """`mode` is the kind's default."""
    for keyword in options:
        if keyword not in KEYWORDS:
            raise TypeError(f"unexpected keyword argument {keyword!r}; a layer takes {', '.join(KEYWORDS)}")
    given = {keyword: value for keyword, value in options.items() if value is not None}
    asked = [name for name in ("static", "accumulate") if given.get(name)]
    if len(asked) > 1:
        raise ValueError("static and accumulate exclude each other")
    mode = asked[0] if asked else "latest" if mode in given else mode
    style: Payload = {name: True for name in ("hidden", "marks") if given.get(name)}
    if "color" in given:
        style.update(color=arrays.colors("color", given["color"], 1)[0].tolist(), color_by="solid")
    if "color_by" in given:
        by = arrays.label("color_by", given["color_by"])
        style["color_by"] = by if by in COLORINGS else {"scalar": by}
    if "unit" in given:
        style["unit"] = arrays.printable(given["unit"])
    for name, least, most in ("size", 0.1, 64), ("opacity", 0, 1):
        if name in given:
            style[name] = arrays.number(name, given[name])
            if not least <= style[name] <= most:
                raise ValueError(f"{name} must be from {least} to {most}, not {style[name]}")
    return {"key": {"path": arrays.label("path", path), "kind": kind}, "mode": mode, "style": style}
