"""The payloads of what is read and not placed: boards and probabilities."""

from __future__ import annotations

import json
from typing import Any, Iterable, Mapping

from . import arrays
from .arrays import ArrayLike
from .shapes import Payload


def plain(name: str, value: Any) -> Any:
    """As JSON would hold it, with arrays and tensors as lists, and null for what is not finite."""

    def convert(item: Any) -> Any:
        if hasattr(item, "__fspath__"):
            return str(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise ValueError(f"{name} holds a {type(item).__name__}, which JSON cannot")

    text = json.dumps(value, default=convert, ensure_ascii=False)
    return json.loads(arrays.printable(text), parse_constant=lambda _: None)


def board(board_id: str, title: str, columns: int, components: Iterable[Mapping[str, Any]]) -> Payload:
    cards = plain("components", list(components))
    if columns not in range(1, 49) or len(cards) > 500:
        raise ValueError(f"a board has 1 to 48 columns and up to 500 components, not {columns} and {len(cards)}")
    for index, card in enumerate(cards):
        place = f"components[{index}]"
        if not isinstance(card, dict):
            raise TypeError(f"{place} must be a dict")
        arrays.label(f"{place}.type", card.get("type"))
        arrays.label(f"{place}.id", card.setdefault("id", f"card-{index}"))
        card.setdefault("data", {})
        card["title"] = str(card.get("title") or "")
        layers = card.get("layers") or []
        paths = [layers] if isinstance(layers, str) else layers
        card["layers"] = [arrays.label(f"{place}.layers", path) for path in paths]
        if card.get("span") is not None:
            card["span"] = [int(side) for side in arrays.vector(f"{place}.span", card["span"], 2)]
            if not all(1 <= side <= 48 for side in card["span"]):
                raise ValueError(f"{place}.span must be 1 to 48 columns and rows, not {card['span']}")
    if len({card["id"] for card in cards}) < len(cards):
        raise ValueError("components must each have another id")
    return {"id": board_id, "title": arrays.printable(title), "columns": int(columns), "components": cards}


def probabilities(values: ArrayLike, names: Any, chosen: Any) -> Payload:
    if hasattr(values, "items"):
        names, values = list(values), [arrays.number("values", value) for value in values.values()]
    array = arrays.numbers("values", values)
    if array.squeeze().ndim > 1:
        raise arrays.wrong_shape("values", "(N,)", array)
    names = arrays.labels("names", range(array.size) if names is None else names, array.size)
    if isinstance(chosen, str):
        arrays.choice("chosen", chosen, names)
        chosen = names.index(chosen)
    elif chosen is not None:
        chosen = arrays.number("chosen", chosen)
        if chosen not in range(len(names)):
            raise ValueError(f"chosen must be a name, or an index below {len(names)}, not {chosen:g}")
        chosen = int(chosen)
    return {"names": names, "values": array.astype(float).ravel().tolist(), "chosen": chosen}
