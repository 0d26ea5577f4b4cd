"""What a node set's annotations are made of. The manual is docs/node-sets.md."""

from .declaring import Action, Context, Control, Depth, Image, Metrics, Pose, Privileged, node

__all__ = ["Action", "Context", "Control", "Depth", "Image", "Metrics", "Pose", "Privileged", "node"]
