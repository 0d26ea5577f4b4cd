"""Times logging from Python beside rerun-sdk, from the first call to the end of `flush`.

Needs `pip install . psutil rerun-sdk==0.47.0`, and `agent-canvas` on PATH or in AGENT_CANVAS_PROGRAM. Each case has a
fresh process and a fresh engine or headless viewer. Memory is the highest sum of their resident sets.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

SCALARS, FRAMES, WIDTH, HEIGHT = 100_000, 500, 640, 480
CASES = {"scalars": "100,000 scalars, one by one", "frames": "500 noisy RGB-D frames of 640×480"}


def noisy_frames() -> list[Any]:
    """Neither side compresses one frame against another, so a few can be sent in turn."""
    random, shape = np.random.default_rng(0), (HEIGHT, WIDTH)
    pairs = [
        (random.integers(0, 256, (*shape, 3), np.uint8), 1 + 4 * random.random(shape, np.float32)) for _ in range(10)
    ]
    return pairs * (FRAMES // len(pairs))


def ours(case: str) -> float:
    import agent_canvas as ac

    program = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
    frames = noisy_frames() if case == "frames" else []
    with ac.connect() as canvas:
        began = time.perf_counter()
        world = canvas.world("benchmark")
        if frames:
            world.camera("camera", hfov=90, size=(WIDTH, HEIGHT))
        for step, (rgb, depth) in enumerate(frames):
            world.set_time(step=step)
            world.image("camera/rgb", rgb)
            world.depth("camera/depth", depth)
        for step in range(0 if frames else SCALARS):
            world.set_time(step=step)
            world.scalar("value", step * 0.5)
        is_recorded = canvas.flush()
        seconds, path = time.perf_counter() - began, world.recording_path
    rows = json.loads(subprocess.check_output([program, "info", str(path), "--json"]))["topics"]
    wanted = {"camera/rgb:image": FRAMES, "camera/depth:depth": FRAMES} if frames else {"value:scalar": SCALARS}
    if not is_recorded or not wanted.items() <= rows.items():
        raise SystemExit(f"the recording is not whole: {rows}")
    return seconds


def theirs(case: str) -> float:
    import rerun as rr

    frames = noisy_frames() if case == "frames" else []
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with rr.Viewer.spawn(headless=True, port=port, extra_args=["--bind", "127.0.0.1"]) as viewer:
        viewer.get_state()
        stream = rr.RecordingStream("benchmark")
        stream.connect_grpc(viewer.url)
        stream.flush()
        began = time.perf_counter()
        if frames:
            stream.log("camera", rr.Pinhole(focal_length=WIDTH / 2, width=WIDTH, height=HEIGHT), static=True)
        for step, (rgb, depth) in enumerate(frames):
            stream.set_time("step", sequence=step)
            stream.log("camera/rgb", rr.Image(rgb))
            stream.log("camera/depth", rr.DepthImage(depth, meter=1.0))
        for step in range(0 if frames else SCALARS):
            stream.set_time("step", sequence=step)
            stream.log("value", rr.Scalars(step * 0.5))
        stream.flush()
        seconds = time.perf_counter() - began
        stream.disconnect()
    return seconds


def measure(side: str, case: str) -> tuple[float, float]:
    """Seconds, and megabytes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        env = {key: value for key, value in os.environ.items() if key != "AGENT_CANVAS_ADDRESS"}
        env.update(AGENT_CANVAS_HOME=folder, PATH=f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}")
        if side == "theirs":
            env.update(HOME=folder, XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
            subprocess.run(["rerun", "analytics", "disable"], env=env, check=True, capture_output=True)
        command = [sys.executable, __file__, "--one", side, case]
        child, peak = psutil.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors), 0
        try:
            while child.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(one.memory_info().rss for one in [child, *child.children(recursive=True)]))
                time.sleep(0.05)
        finally:
            if side == "ours":
                stop = [env.get("AGENT_CANVAS_PROGRAM", "agent-canvas"), "stop"]
                subprocess.run(stop, env=env, check=False, capture_output=True)
        if child.returncode:
            errors.seek(0)
            raise SystemExit(errors.read())
        return float(child.stdout.read().split()[-1]), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of which the median time and the most memory are shown")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        side, case = arguments.one
        print(ours(case) if side == "ours" else theirs(case))
        return
    print("| Work | rerun-sdk | Agent Canvas, with its recording | Times faster |\n|---|---|---|---|")
    for case, title in CASES.items():
        runs = [[measure(side, case) for side in ("theirs", "ours")] for _ in range(arguments.runs)]
        sides = [
            (statistics.median(one[0] for one in side), max(one[1] for one in side)) for side in zip(*runs, strict=True)
        ]
        cells = " | ".join(f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in sides)
        print(f"| {title} | {cells} | {sides[0][0] / sides[1][0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
