"""The types of wires, and what a node can ask of its run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, Generic, TypeVar

import numpy as np

T = TypeVar("T")

if TYPE_CHECKING:
    from typing import Annotated

    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import TypeAlias

    Image: TypeAlias = NDArray[np.uint8]
    Depth: TypeAlias = NDArray[np.floating[Any]]
    Action: TypeAlias = int | str
    Metrics: TypeAlias = dict[str, float]
    Privileged: TypeAlias = Annotated[T, "privileged"]
else:

    class Image:
        """An H×W×3 array of uint8, RGB."""

    class Depth:
        """An H×W array of float32 metres. Zero means that nothing was hit."""

    class Action:
        """A discrete action: an int or a str."""

    class Metrics:
        """A dict of numbers by name."""

    class Privileged(Generic[T]):
        """An output that comes from a simulator's ground truth."""


@dataclass
class Pose:
    """Y is up, and it looks along −Z. The orientation is a quaternion: x, y, z, w."""

    position: ArrayLike
    orientation: ArrayLike = (0.0, 0.0, 0.0, 1.0)


@dataclass
class Control:
    """`rot` is an axis as long as the angle. The gripper goes from −1, closed, to 1, open."""

    pos: ArrayLike
    rot: ArrayLike = (0.0, 0.0, 0.0)
    gripper: float = 0.0
    joint_position: ArrayLike | None = None


class Context:
    """A parameter of this type gets the run that the node fires in. It is good for that one firing."""

    def __init__(self, execution: str, node: str, step: int, ask: Callable[[str, str, Any], Any]) -> None:
        self.execution, self.node, self.step, self._ask = execution, node, step, ask

    def read(self, state: str) -> Any:
        """A state of a container that the node is granted. `container.state` says which, if several have it."""
        return self._ask("read", state, None)

    def write(self, state: str, value: object) -> None:
        """Through the state's reducer."""
        self._ask("write", state, value)

    def signal(self, name: str) -> None:
        """Clears each state whose lifetime ends with it, such as `episode_reset`."""
        self._ask("signal", name, None)

    def view(self, **fields: object) -> None:
        """Sends a `viewer_data` event."""
        self._ask("view", "", fields)


def node(
    *,
    title: str | None = None,
    category: str | None = None,
    time_limit: float | None = None,
    acts: bool = False,
    shared: bool = False,
    batch: int | None = None,
) -> Callable[[T], T]:
    """Says more about a node than its signature does.

    `time_limit` is in seconds, for one firing. With `acts`, the audit takes its inputs for the agent's action.
    The workers of an evaluation use one interpreter for a set with a `shared` node. A node with a `batch` is shared, and
    is called for up to so many firings at once: it takes a list for each input, and returns a list of results.
    """
    if batch is not None and (type(batch) is not int or not 1 <= batch <= 1 << 16):
        raise ValueError(f"batch is a whole number from 1 to {1 << 16}, and not {batch!r}")

    def mark(code: T) -> T:
        given = {"title": title, "category": category, "time_limit": time_limit, "acts": acts}
        given.update(shared=shared, batch=batch)
        setattr(code, "__node__", {key: value for key, value in given.items() if value is not None})  # noqa: B010
        return code

    return mark
