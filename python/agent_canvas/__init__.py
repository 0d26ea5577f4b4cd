"""Streams worlds into Agent Canvas, or records them with no engine. The manual is docs/python.md."""

from .canvas import Canvas, connect, record
from .errors import CanvasError, CanvasWarning
from .evaluation import Evaluation, Trial
from .graphs import Graph
from .rendering import render
from .spans import Span
from .worker import Worker, serve, settings
from .world import World

__all__ = [
    "Canvas",
    "CanvasError",
    "CanvasWarning",
    "Evaluation",
    "Graph",
    "Span",
    "Trial",
    "Worker",
    "World",
    "connect",
    "record",
    "render",
    "serve",
    "settings",
]
