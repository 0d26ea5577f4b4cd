"""Habitat on the canvas. The manual is docs/habitat.md. Nothing here imports Habitat until it is needed."""

from .wrapper import world_of, wrap

__all__ = ["world_of", "wrap"]
