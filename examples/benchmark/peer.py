"""Gives Agent Canvas and Rerun the same work, through each one's Python API and with no display, and prints a table.

Each measurement has a fresh process and a fresh viewer. `docs/performance.md` has the method.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.metadata
import io
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peer_work as work
import psutil
from peer_work import Viewer
from PIL import Image

SIDES = ("rerun", "ours")
SHOTS = 5
# Of 640×480 RGB-D, a little over 2 GB.
RECORDED_FRAMES = 1000
PATIENCE_SECONDS = 120


class Result(NamedTuple):
    seconds: float
    pictures: tuple[bytes, ...] = ()


def shows_data(png: bytes) -> bool:
    """The data is colourful, and both backgrounds are dark or grey."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(2))
    return bool((np.ptp(pixels, axis=2) > 60).mean() > 0.01)


def shots(viewer: Viewer, change: Callable[[int], None] = lambda _: None) -> Result:
    """The first picture, which compiles shaders and uploads the data, is left out."""
    times, pictures = [], []
    for turn in range(SHOTS + 1):
        began = time.perf_counter()
        change(turn)
        changed = time.perf_counter()
        viewer.aim(turn)
        aimed = time.perf_counter()
        pictures.append(viewer.screenshot())
        times.append(changed - began + time.perf_counter() - aimed)
    return Result(statistics.median(times[1:]), tuple(pictures[1:]))


def points(viewer: Viewer, _: Path) -> Result:
    viewer.launch()
    viewer.points(*work.spheres(3_000_000))
    return shots(viewer)


def trajectories(viewer: Viewer, _: Path) -> Result:
    viewer.launch()
    viewer.trajectories(*work.walks(2000, 500))
    return shots(viewer)


def poses(viewer: Viewer, _: Path) -> Result:
    viewer.launch()
    return shots(viewer, lambda step: viewer.poses(step, *work.swarm(10_000, step)))


def scalars(viewer: Viewer, _: Path) -> Result:
    viewer.launch()
    began = time.perf_counter()
    for step in range(100_000):
        viewer.scalar(step, step * 0.5)
    viewer.flush()
    return Result(time.perf_counter() - began)


def frames(viewer: Viewer, _: Path) -> Result:
    viewer.launch()
    pairs, began = work.frames(500), time.perf_counter()
    for step, pair in enumerate(pairs):
        viewer.frame(step, *pair)
    viewer.flush()
    return Result(time.perf_counter() - began)


def launch(viewer: Viewer, recording: Path) -> Result:
    began = time.perf_counter()
    viewer.launch(recording)
    while time.perf_counter() < began + PATIENCE_SECONDS:
        picture, seconds = viewer.screenshot(), time.perf_counter() - began
        if shows_data(picture):
            return Result(seconds, (picture,))
    raise SystemExit("the recording never showed")


CASES: dict[str, tuple[str, str, Callable[[Viewer, Path], Result]]] = {
    "points": ("Screenshot of 3 million points", "10, in a fifth of the memory", points),
    "trajectories": ("Screenshot of 2,000 trajectories of 500 points", "5", trajectories),
    "poses": ("10,000 separately moving poses, per frame", "5", poses),
    "scalars": ("100,000 scalars one by one", "5", scalars),
    "frames": ("500 RGB-D frames of 640×480, recorded", "2, under 1 GB", frames),
    "launch": ("From launch to the first picture of a 2 GB recording", "5", launch),
}


def viewer_of(side: str, folder: Path) -> Viewer:
    """Imports only that side's package, whose memory counts."""
    if side == "rerun":
        from peer_rerun import Rerun

        return Rerun(folder)
    from peer_ours import Ours

    return Ours(folder)


def do_one(side: str, case: str, folder: Path, recording: Path, pictures: Path) -> None:
    viewer = viewer_of(side, folder)
    if case == "record":
        viewer.record(work.frames(RECORDED_FRAMES)).rename(recording)
        return
    with contextlib.closing(viewer):
        seconds, taken = CASES[case][2](viewer, recording)
    # Once the viewer has gone, so that decoding them does not count as its memory.
    if not all(map(shows_data, taken)) or len(set(taken)) < len(taken):
        raise SystemExit("a picture is empty, or the same as another")
    if taken:
        (pictures / f"{case}-{side}.png").write_bytes(taken[-1])
    (folder / "seconds.json").write_text(json.dumps(seconds))


def measure(side: str, case: str, recording: Path, pictures: Path) -> tuple[float, float]:
    """Seconds, and the highest sum of the processes' resident megabytes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, __file__, "--one", side, case, folder, str(recording), "--pictures", str(pictures)]
        child, peak = psutil.Popen(command, stdout=output, stderr=output), 0
        while child.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in [child, *child.children(recursive=True)]))
            time.sleep(0.05)
        if child.returncode:
            output.seek(0)
            raise SystemExit(f"{side}, {case}: {output.read()}")
        return 0.0 if case == "record" else json.loads(Path(folder, "seconds.json").read_text()), peak / 1e6


def compare(case: str, sides: list[str], runs: int, pictures: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        files = {side: Path(folder, "frames.rrd" if side == "rerun" else "frames.mcap") for side in sides}
        for side in sides if case == "launch" else []:
            measure(side, "record", files[side], pictures)
            print(f"{side}: {files[side].stat().st_size / 1e9:.2f} GB", file=sys.stderr)
        taken = [[measure(side, case, files[side], pictures) for side in sides] for _ in range(runs)]
    each = [(statistics.median(s for s, _ in side), max(mb for _, mb in side)) for side in zip(*taken, strict=True)]
    cells = " | ".join(f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in each)
    return f"| {CASES[case][0]} | {cells} | {each[0][0] / each[-1][0]:.1f} | {CASES[case][1]} |"


def forget_programs() -> None:
    """Linux maps a file that was just written in far larger pieces than one that it reads, and all count as resident."""
    ours = shutil.which(os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas"))
    theirs = [Path(str(file.locate())) for file in importlib.metadata.files("rerun-sdk") or []]
    for path in [Path(str(ours)), *theirs] if sys.platform == "linux" else []:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=list(CASES), help="only this work")
    parser.add_argument("--side", action="append", choices=SIDES, help="only this program, for profiling")
    parser.add_argument("--runs", type=int, default=3, help="of which the median time and the most memory are shown")
    parser.add_argument("--pictures", type=Path, default=Path(tempfile.gettempdir(), "agent-canvas-peer"))
    parser.add_argument("--one", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        side, case, folder, recording = arguments.one
        return do_one(side, case, Path(folder), Path(recording), arguments.pictures)
    forget_programs()
    arguments.pictures.mkdir(parents=True, exist_ok=True)
    print("| Work | Rerun | Agent Canvas | Times faster | Target |\n|---|---|---|---|---|")
    for case in arguments.case or CASES:
        print(compare(case, arguments.side or list(SIDES), arguments.runs, arguments.pictures), flush=True)
    print(f"\nBoth programs' pictures are in {arguments.pictures}.")


if __name__ == "__main__":
    main()
