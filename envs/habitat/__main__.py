"""Runs Habitat on the canvas, with the shortest-path follower as its policy."""

from __future__ import annotations

import contextlib
import sys

import agent_canvas

from .settings import Parser, count, parse, path, simulator_flags
from .worker import Habitat


def flags() -> Parser:
    parser = simulator_flags("agent_canvas.habitat", __doc__)
    add = parser.add_argument
    add("--scene", type=path, metavar="FILE", help="a scene in which to draw PointNav episodes, in place of --episodes")
    add("--scene-dataset", type=path, metavar="FILE", help="the scene's dataset config")
    add("--only", type=lambda text: text.split(","), metavar="ID,ID", help="play just these episodes")
    add("--count", type=count, help="end after this many episodes")
    add("--step-limit", type=count, default=500, help="0 for none")
    add("--rate", type=float, help="steps a second; 0 for flat out. The default is 8, or 0 with --record")
    add("--paused", action="store_true", help="wait to be driven")
    add("--name", help="the world's name")
    add("--record", type=path, metavar="DIR", help="write a run here, with no engine")
    return parser


def main() -> None:
    try:
        settings = parse(flags(), agent_canvas.settings(), sys.argv[1:])
        if settings.record and (settings.paused or (settings.scene and settings.count is None)):
            raise ValueError("`record` would never end: it cannot be `paused`, and a `scene` needs a `count`")
        worker = Habitat(settings)
    except ValueError as error:
        sys.exit(f"error: {error}")
    rate = settings.rate if settings.rate is not None else 0 if settings.record else 8
    with contextlib.ExitStack() as stack:
        given = {"env": "habitat", "episodes": settings.episodes, "scene": settings.scene, "seed": settings.seed}
        run = stack.enter_context(agent_canvas.record(settings.record, settings=given)) if settings.record else None
        agent_canvas.serve(worker, rate=rate, episodes=settings.count, paused=settings.paused, canvas=run)


if __name__ == "__main__":
    main()
