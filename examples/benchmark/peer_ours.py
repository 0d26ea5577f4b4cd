"""Agent Canvas, for `peer.py`."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from peer_work import FRAME, SIZE, Array, eye

import agent_canvas as ac

PROGRAM = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
SPREAD = 0.6
NAME = "benchmark"


class Ours:
    def __init__(self, folder: Path) -> None:
        os.environ["AGENT_CANVAS_HOME"] = str(folder / "home")
        os.environ.pop("AGENT_CANVAS_ADDRESS", None)
        self.folder, self.turn = folder, 0

    def launch(self, recording: Path | None = None) -> None:
        self.recording = recording
        if not recording:
            self.canvas = ac.connect()
            self.world = self.canvas.world(NAME, agent=None)

    def close(self) -> None:
        if not self.recording:
            self.canvas.close()
            subprocess.run([PROGRAM, "stop"], check=True, capture_output=True)

    def points(self, positions: Array, colors: Array) -> None:
        self.world.points("cloud", positions, colors, static=True)
        self.flush()

    def trajectories(self, lines: Array, colors: Array) -> None:
        for number, (line, color) in enumerate(zip(lines, colors, strict=True)):
            self.world.trajectory(f"walks/{number}", line, color=color, static=True)
        self.flush()

    def poses(self, step: int, positions: Array, rotations: Array) -> None:
        self.world.set_time(step=step)
        for number, (position, rotation) in enumerate(zip(positions, rotations, strict=True)):
            self.world.pose(f"bodies/{number}", position, rotation)
        self.flush()

    def scalar(self, step: int, value: float) -> None:
        self.world.set_time(step=step)
        self.world.scalar("value", value)

    def frame(self, step: int, rgb: Array, depth: Array) -> None:
        self.world.set_time(step=step)
        self.world.camera("camera", hfov=90, size=FRAME)
        self.world.image("camera/rgb", rgb)
        # Rerun shows one depth frame at a time.
        self.world.depth("camera/depth", depth, accumulate=False)

    def flush(self) -> None:
        if not self.canvas.flush():
            raise SystemExit("the recording is not whole")

    def aim(self, turn: int) -> None:
        self.turn = turn

    def screenshot(self) -> bytes:
        if self.recording:
            return ac.render(self.recording, size=SIZE, eye=eye(self.turn, SPREAD), target=(0, 0, 0), at=0)
        return self.canvas.screenshot(NAME, SIZE, eye=eye(self.turn, SPREAD), target=(0, 0, 0))

    def record(self, frames: Iterator[tuple[Array, Array]]) -> Path:
        with ac.record(self.folder / "run") as canvas:
            self.world = canvas.world(NAME, agent=None)
            for step, pair in enumerate(frames):
                self.frame(step, *pair)
        return next((self.folder / "run").glob("episode-*.mcap"))
