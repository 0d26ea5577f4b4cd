"""What the worker and rollouts can be told, by flags or by a manifest."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path
from typing import Any, Mapping, NamedTuple, NoReturn, Sequence


class Benchmark(NamedTuple):
    radius: float
    height: float
    eye: float
    turn: int
    tilt: int
    size: tuple[int, int]
    hfov: int
    success_distance: float
    sliding: bool


BENCHMARKS = {
    "pointnav": Benchmark(0.1, 1.5, 1.25, 10, 15, (256, 256), 90, 0.2, True),
    "objectnav": Benchmark(0.18, 0.88, 0.88, 30, 30, (640, 480), 79, 0.1, False),
    "r2r": Benchmark(0.1, 1.5, 1.25, 15, 15, (256, 256), 90, 3.0, True),
    "rxr": Benchmark(0.18, 0.88, 0.88, 30, 30, (640, 480), 79, 3.0, False),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def path(text: str) -> Path:
    return Path(text).expanduser()


def size(text: str) -> tuple[int, int]:
    sides = [int(side) for side in re.split("[x,]", text)]
    if len(sides) > 2 or not all(1 <= side <= 4096 for side in sides):
        raise ValueError(text)
    return sides[0], sides[-1]


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def simulator_flags(program: str, description: str) -> Parser:
    parser = Parser(prog=f"python -m {program}", description=description, allow_abbrev=False)
    add = parser.add_argument
    add("--episodes", type=path, metavar="FILE", help="PointNav, ObjectNav or VLN-CE episodes, as .json or .json.gz")
    add("--scenes", type=path, metavar="DIR", help="where the scenes are, if not beside the episodes")
    add("--task", choices=list(BENCHMARKS), help="whose body, camera and rules to use; by default, the episodes' own")
    add("--ground-truth", type=path, metavar="FILE", help="nDTW's references, if not in SPLIT_gt.json.gz")
    add("--size", type=size, metavar="WxH", help="of the camera, in pixels")
    add("--semantics", action="store_true", help="add a semantic camera")
    add("--no-mesh", action="store_true", help="leave out the scene's mesh")
    # With no NVIDIA card, only −1 finds Mesa's EGL device.
    add("--gpu", type=int, default=0 if os.path.exists("/dev/nvidiactl") else -1, help="the CUDA device, or -1")
    add("--seed", type=count, default=0)
    return parser


def parse(parser: Parser, manifest: Mapping[str, Any], flags: Sequence[str]) -> argparse.Namespace:
    """A manifest's settings are checked as flags are, and flags win."""
    words = []
    known = vars(parser.parse_args([]))
    for key, value in manifest.items():
        if key.replace("-", "_") not in known:
            raise ValueError(f"there is no setting {key!r}; there are {', '.join(known)}")
        flag, items = f"--{key.replace('_', '-')}", value if isinstance(value, list) else [value]
        if value is not False:
            words.append(flag if value is True else f"{flag}={','.join(map(str, items))}")
    return parser.parse_args([*words, *flags])
