"""Rerun, for `peer.py`: its headless viewer, with one 3D view and no panels."""

from __future__ import annotations

import contextlib
import math
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rerun as rr
import rerun.blueprint as rrb
from peer_work import FRAME, SIZE, Array, eye

SPREAD = 2 * math.tan(math.radians(55 / 2))
NAME = "benchmark"
# A screenshot is not ordered with the data.
SETTLING_SECONDS = 1.5


def blueprint(turn: int) -> Any:
    camera = rrb.EyeControls3D(position=eye(turn, SPREAD), look_target=(0, 0, 0), eye_up=(0, 1, 0))
    panels = [panel(state="hidden") for panel in (rrb.TopPanel, rrb.BlueprintPanel, rrb.SelectionPanel, rrb.TimePanel)]
    return rrb.Blueprint(rrb.Spatial3DView(eye_controls=camera, titlebar=False), *panels)


class Rerun:
    def __init__(self, folder: Path) -> None:
        # Both sides keep Mesa's cache of compiled shaders.
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        os.environ.update(HOME=str(folder), XDG_CONFIG_HOME=str(folder), XDG_DATA_HOME=str(folder))
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["rerun", "analytics", "disable"], check=True, capture_output=True)
        self.folder, self.stream = folder, rr.RecordingStream(NAME)

    def launch(self, recording: Path | None = None) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        options = ["--bind", "127.0.0.1", "--window-size", "{}x{}".format(*SIZE)]
        self.viewer = rr.Viewer.spawn(headless=True, port=port, hide_welcome_screen=True, extra_args=options)
        if recording:
            self.viewer.open(str(recording))
        else:
            self.stream.connect_grpc(self.viewer.url)
            self._set_up()
            self.stream.flush()

    def _set_up(self) -> None:
        self.stream.send_blueprint(blueprint(0))
        self.stream.log("/", rr.ViewCoordinates.RIGHT_HAND_Y_UP, static=True)

    def close(self) -> None:
        self.stream.disconnect()
        self.viewer.quit()

    def points(self, positions: Array, colors: Array) -> None:
        self.stream.log("cloud", rr.Points3D(positions, colors=colors), static=True)
        self.flush()

    def trajectories(self, lines: Array, colors: Array) -> None:
        # As one entity, which it draws sooner than one for each.
        self.stream.log("walks", rr.LineStrips3D(lines, colors=colors), static=True)
        self.flush()

    def poses(self, step: int, positions: Array, rotations: Array) -> None:
        self.stream.set_time("step", sequence=step)
        for number, (position, rotation) in enumerate(zip(positions, rotations, strict=True)):
            if step == 0:
                self.stream.log(f"bodies/{number}", rr.TransformAxes3D(0.1), static=True)
            self.stream.log(f"bodies/{number}", rr.Transform3D(translation=position, quaternion=rotation))
        self.flush()

    def scalar(self, step: int, value: float) -> None:
        self.stream.set_time("step", sequence=step)
        self.stream.log("value", rr.Scalars(value))

    def frame(self, step: int, rgb: Array, depth: Array) -> None:
        if step == 0:
            lens = rr.Pinhole(focal_length=FRAME[0] / 2, resolution=FRAME, camera_xyz=rr.ViewCoordinates.RUB)
            self.stream.log("camera", lens, static=True)
        self.stream.set_time("step", sequence=step)
        self.stream.log("camera/rgb", rr.Image(rgb))
        self.stream.log("camera/depth", rr.DepthImage(depth, meter=1.0))

    def flush(self) -> None:
        self.stream.flush()

    def aim(self, turn: int) -> None:
        self.stream.send_blueprint(blueprint(turn))
        self.stream.flush()
        time.sleep(SETTLING_SECONDS)
        # It answers between frames, so a quick answer means that it has no more to draw.
        for _ in range(10):
            began = time.perf_counter()
            with contextlib.suppress(TimeoutError):
                self.viewer.get_state()
            if time.perf_counter() - began < 0.3:
                break

    def screenshot(self) -> bytes:
        return bytes(self.viewer.take_screenshot())

    def record(self, frames: Iterator[tuple[Array, Array]]) -> Path:
        path = self.folder / "frames.rrd"
        self.stream.save(path)
        self._set_up()
        for step, pair in enumerate(frames):
            self.frame(step, *pair)
        self.stream.disconnect()
        return path
