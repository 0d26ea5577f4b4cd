"""What differs between Habitat's versions."""

from __future__ import annotations

import importlib
from typing import Any


def load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this Python cannot import {module}; it needs habitat-sim and habitat-lab: {error}"
        ) from error


def option(config: Any, name: str, default: Any = None) -> Any:
    """Keys are upper case until habitat-lab 0.2.2, and lower case after it."""
    return next((config[key] for key in (name, name.upper()) if key in config), default)


def is_hydra(config: Any) -> bool:
    return not hasattr(config, "defrost")


def triple(vector: Any) -> list[float]:
    """From NumPy or Magnum. Some of these are properties in one version and methods in the next."""
    vector = vector() if callable(vector) else vector
    return [float(vector[axis]) for axis in range(3)]
