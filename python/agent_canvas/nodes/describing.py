"""Node types, from signatures and docstrings."""

from __future__ import annotations

import collections.abc
import dataclasses
import enum
import inspect
import json
import re
import typing
from pathlib import Path
from types import ModuleType
from typing import Any

from . import declaring
from .declaring import Context, Control, Pose

HOOKS = ("initialise", "initialize", "shutdown")
_WIRES: dict[object, str] = {
    declaring.Image: "IMAGE",
    declaring.Depth: "DEPTH",
    declaring.Action: "DISCRETE_ACTION",
    declaring.Metrics: "METRICS",
    Pose: "POSE",
    Control: "CONTROL",
    str: "TEXT",
    bool: "BOOL",
}
_KINDS: dict[object, str] = {bool: "boolean", int: "integer", float: "number", str: "string", Path: "string"}
_LISTS = (list, collections.abc.Sequence)
_NONE = type(None)


def _parts(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    arguments = getattr(hint, "__args__", ())
    is_union = type(hint).__name__ == "UnionType"
    return typing.Union if is_union else getattr(hint, "__origin__", hint), arguments


def _bare(hint: Any) -> tuple[Any, bool]:
    """Without Optional and Privileged, and whether it was privileged."""
    origin, arguments = _parts(hint)
    others = [argument for argument in arguments if argument is not _NONE]
    if origin is declaring.Privileged:
        return _bare(others[0] if others else Any)[0], True
    if origin is typing.Union and len(others) == 1:
        return _bare(others[0])
    return hint, any(_bare(argument)[1] for argument in others if not isinstance(argument, list))


def _may_be_none(hint: Any) -> bool:
    origin, arguments = _parts(hint)
    is_wrapper = origin in (typing.Union, declaring.Privileged)
    return hint is _NONE or (is_wrapper and any(_may_be_none(argument) for argument in arguments))


def _wire(hint: Any) -> str:
    origin, arguments = _parts(_bare(hint)[0])
    if origin in _LISTS:
        item = _wire(arguments[0]) if arguments else "ANY"
        return "LIST[ANY]" if item.startswith("LIST") else f"LIST[{item}]"
    return _WIRES.get(origin, "ANY")


def _item(name: str, hint: Any) -> Any:
    """What one firing has of a batched node's list."""
    bare, is_privileged = _bare(hint)
    origin, arguments = _parts(bare)
    if origin not in _LISTS:
        raise TypeError(f"in a batched node, {name} is a list, with an item for each firing")
    item = arguments[0] if arguments else Any
    privileged: Any = declaring.Privileged
    return privileged[item] if is_privileged else item


def _is_enum(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, enum.Enum)


def _schema(hint: Any) -> dict[str, Any]:
    hint = _bare(hint)[0]
    origin, arguments = _parts(hint)
    if _is_enum(origin):
        return {"enum": [choice.value for choice in hint]}
    if str(origin).endswith(".Literal"):
        return {"enum": list(arguments)}
    if origin in (*_LISTS, tuple):
        is_uniform = len({argument for argument in arguments if argument is not ...}) == 1
        return {"type": "array", "items": _schema(arguments[0]) if is_uniform else {}}
    return {"type": "object"} if origin is dict else {"type": _KINDS[origin]} if origin in _KINDS else {}


def _plain(value: object) -> object:
    if isinstance(value, (enum.Enum, Path)):
        return value.value if isinstance(value, enum.Enum) else str(value)
    raise TypeError(f"a setting's default must be JSON, which a {type(value).__name__} is not")


def _fields(hint: Any) -> dict[str, Any] | None:
    """Of a NamedTuple, a TypedDict or a dataclass, each of which is an output."""
    if not inspect.isclass(hint) or hint in _WIRES:
        return None
    has_fields = dataclasses.is_dataclass(hint) or hasattr(hint, "_fields") or hasattr(hint, "__total__")
    return typing.get_type_hints(hint) if has_fields else None


def _doc(code: Any) -> str:
    text = inspect.cleandoc(code.__doc__ or "")
    # A dataclass without one is given its signature.
    return "" if text.startswith(f"{getattr(code, '__name__', '')}(") else text


def _parameters(code: Any, skipped: int) -> list[tuple[inspect.Parameter, Any]]:
    if not inspect.isfunction(inspect.unwrap(code)):
        return []
    hints, every = typing.get_type_hints(code), list(inspect.signature(code).parameters.values())[skipped:]
    return [(one, hints.get(one.name, Any)) for one in every if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


class NodeType:
    """A function, or a class whose objects are called."""

    def __init__(self, set_name: str, name: str, code: Any) -> None:
        self.code, self.is_class = code, inspect.isclass(code)
        self.inputs: list[dict[str, Any]] = []
        self.contexts: list[str] = []
        self._settings: dict[str, Any] = {}
        called = code.__call__ if self.is_class else code
        said = dict(getattr(code, "__node__", {}))
        self.batch: int | None = said.pop("batch", None)
        self.is_shared = bool(said.pop("shared", False) or self.batch)
        if self.batch and self.is_class:
            raise TypeError("a batched node is a function; what it remembers of an episode travels on its ports")
        returned = typing.get_type_hints(called).get("return", _NONE)
        returned = _item("what it returns", returned) if self.batch else returned
        bare, is_privileged = _bare(returned)
        fields = _fields(bare)
        self.has_fields = fields is not None
        documented = [code, called, code.__init__] if self.is_class else [code]
        text = "\n".join(_doc(one) for one in [*documented, *([bare] if fields else [])])
        notes = dict(re.findall(r"^\s*(?::param )?(\w+)(?: \(.*?\))?: +(.+)$", text, re.MULTILINE))

        def port(name: str, hint: Any, **facts: bool) -> dict[str, Any]:
            return {"name": name, "type": _wire(hint), "about": notes.get(name, ""), **facts}

        settings = _parameters(code.__init__, 1) if self.is_class else []
        for parameter, hint in _parameters(called, int(self.is_class)):
            if self.batch and parameter.kind is not parameter.KEYWORD_ONLY:
                hint = _item(parameter.name, hint)
            if _bare(hint)[0] is Context:
                if self.batch:
                    raise TypeError("a batched node serves several runs, so it gets no Context")
                self.contexts.append(parameter.name)
            elif parameter.kind is parameter.KEYWORD_ONLY and not self.is_class:
                settings.append((parameter, hint))
            else:
                self.inputs.append(port(parameter.name, hint, required=parameter.default is parameter.empty))
        if fields is None:
            fields = {} if returned is _NONE else {"result": returned}
        self.outputs = [port(key, hint, privileged=is_privileged or _bare(hint)[1]) for key, hint in fields.items()]

        properties, required = {}, []
        for parameter, hint in settings:
            has_default = parameter.default is not parameter.empty
            hint = type(parameter.default) if hint is Any and has_default else hint
            self._settings[parameter.name] = _bare(hint)[0]
            properties[parameter.name] = {**_schema(hint), "description": notes.get(parameter.name, "")}
            if not has_default:
                required.append(parameter.name)
            elif type(parameter.default).__name__ != "_HAS_DEFAULT_FACTORY_CLASS":
                properties[parameter.name]["default"] = json.loads(json.dumps(parameter.default, default=_plain))
        conduct = {
            "acts": bool(said.pop("acts", False)),
            "withholds": not getattr(bare, "__total__", True) or any(map(_may_be_none, [returned, *fields.values()])),
            "state": "signals" if self.contexts else "none",
            "process": set_name,
        }
        self.description = {
            "id": f"{set_name}__{name}",
            "title": re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name).capitalize(),
            "category": re.sub("[-_]", " ", set_name).capitalize(),
            "about": " ".join((_doc(code) or _doc(called)).split("\n\n")[0].split()),
            "inputs": self.inputs,
            "outputs": self.outputs,
            "settings": {"type": "object", "properties": properties, "required": required},
            "conduct": conduct,
            **said,
        }

    def each_output(self, result: Any) -> list[tuple[dict[str, Any], Any]]:
        """Each port with its value. One whose value is None sends nothing."""
        if result is None or not self.has_fields:
            values = [result] * len(self.outputs)
        elif isinstance(result, dict):
            values = [result.get(port["name"]) for port in self.outputs]
        elif isinstance(result, tuple) and len(result) == len(self.outputs):
            values = list(result)
        else:
            values = [getattr(result, port["name"]) for port in self.outputs]
        return [(port, value) for port, value in zip(self.outputs, values) if value is not None]

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """Those that it takes, as the types that it names."""

        def typed(hint: Any, value: Any) -> Any:
            origin = _parts(hint)[0]
            return origin(value) if origin in (float, Path, tuple) or _is_enum(origin) else value

        return {name: typed(hint, given[name]) for name, hint in self._settings.items() if given.get(name) is not None}


def _is_node(module: ModuleType, name: str, code: Any) -> bool:
    if name.startswith("_") or name in HOOKS or not callable(code):
        return False
    is_own = f"{getattr(code, '__module__', '')}.".startswith(f"{module.__name__}.")
    is_listed = name in module.__all__ if hasattr(module, "__all__") else is_own
    called = code.__call__ if inspect.isclass(code) else inspect.unwrap(code)
    is_typed = inspect.isfunction(called) and "return" in called.__annotations__
    if hasattr(code, "__node__") and not is_typed:
        raise TypeError(f"the node {name} needs a return annotation, which says what its outputs are")
    return is_listed and is_typed


def node_types(set_name: str, module: ModuleType) -> dict[str, NodeType]:
    found = {}
    for name, code in list(vars(module).items()):
        if _is_node(module, name, code):
            try:
                found[f"{set_name}__{name}"] = NodeType(set_name, name, code)
            except Exception as error:  # noqa: BLE001
                raise TypeError(f"the signature of {name} cannot be read: {error}") from None
    if not found:
        raise TypeError("it has no nodes: a public function, or a class's __call__, with a return annotation is one")
    return found
