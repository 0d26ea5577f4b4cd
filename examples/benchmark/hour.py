"""An hour of 256² RGB-D at 10 Hz, streamed as fast as it is taken, with the real window open on it. Linux only.

A seek is a click on the timeline, and lasts until the camera's card shows another frame; each frame carries its number.
Memory is the resident set without pages of files. It exits with 1 if memory rose by more than 10% over the second half,
or if a seek took 200 ms. The recording takes about 3 GB in the temporary folder.
"""

from __future__ import annotations

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from trials.hall import RATE, Band, Hall, find_band, frame_shown
from trials.home import Home, wait_for
from trials.screen import Screen, screen

import agent_canvas as ac

# In the window: the timeline's ends, and its height.
LEFT, RIGHT, TIMELINE = 233, 1176, 691
# A live timeline has room to grow into.
LIVE_SHARE = 0.45
# Seconds before a click. They vary, so that some clicks meet a frame that is under way.
PAUSE = (0.3, 1.5)
SEEKS, STAGES = 20, 10
SLOWEST_SEEK, MOST_GROWTH = 0.2, 0.1


def megabytes(process: subprocess.Popen[str]) -> float:
    memory = psutil.Process(process.pid).memory_info()
    return float(memory.rss - memory.shared) / 1e6


class Window:
    def __init__(self, home: Home, display: Screen) -> None:
        self.process, self.display = home.start("open"), display
        self.id, self._dice = display.window(), random.Random(1)

    def await_rest(self) -> float:
        """Until all is fused. Returns the seconds that it took."""
        began, process = time.monotonic(), psutil.Process(self.process.pid)
        while process.cpu_percent(1) > 3:
            pass
        return time.monotonic() - began - 1

    def _band_at_start(self) -> Band | None:
        band = find_band(self.display.pixels)
        if band and frame_shown(self.display.pixels, band) == 0:
            return band
        self.display.xdotool("key Home")
        return None

    def _frame_at_end(self, band: Band) -> int:
        self.display.xdotool("key End sleep 0.3")
        return frame_shown(self.display.pixels, band)

    def seeks(self, share: float, frames: int | None = None) -> list[float]:
        """With the recording's number of `frames`, each must also land where it was aimed."""
        band = wait_for("the first frame", self._band_at_start, 0.3)
        if frames:
            # The timeline grows while the recording's index is read.
            wait_for("the last frame", lambda: self._frame_at_end(band) == frames - 1, 0.3)

        def seek(x: int) -> float:
            self.display.xdotool(f"mousemove --window {self.id} {x} {TIMELINE} sleep {self._dice.uniform(*PAUSE):.2f}")
            before, began = frame_shown(self.display.pixels, band), time.monotonic()
            # `click` would sleep between the two.
            self.display.xdotool("mousedown 1 mouseup 1")
            wait_for("another frame", lambda: frame_shown(self.display.pixels, band) != before, 0.002)
            took, shown = time.monotonic() - began, frame_shown(self.display.pixels, band)
            assert not frames or abs(shown / frames - (x - LEFT) / (RIGHT - LEFT)) < 0.02, f"{x} gave frame {shown}"
            return took

        return [seek(x) for x in self._dice.sample(range(LEFT + 9, LEFT + int(share * (RIGHT - LEFT)), 9), SEEKS)]

    def close(self) -> None:
        self.display.xdotool("key ctrl+q")
        self.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    frames = parser.parse_args().minutes * 60 * RATE
    seeks, memory = {}, []
    with tempfile.TemporaryDirectory() as folder, screen() as display, Home(Path(folder), **display.env) as home:
        engine, os.environ["AGENT_CANVAS_HOME"] = home.serve(), folder
        with ac.connect("hall") as canvas:
            hall = Hall(canvas)
            hall.log(0)
            canvas.flush()
            window = Window(home, display)
            print("| Minute | Engine, MB | Window, MB |\n|---|---|---|")
            for stage in range(STAGES):
                for frame in range(stage * frames // STAGES or 1, (stage + 1) * frames // STAGES):
                    hall.log(frame)
                assert canvas.flush()
                if stage == STAGES - 1:
                    seeks["Live, just after the last frame"] = window.seeks(LIVE_SHARE)
                    display.xdotool("key End")
                window.await_rest()
                memory.append((megabytes(engine), megabytes(window.process)))
                print(f"| {(frame + 1) / 60 / RATE:g} | {memory[-1][0]:.0f} | {memory[-1][1]:.0f} |", flush=True)
            seeks["Live, with all fused"] = window.seeks(LIVE_SHARE)
        (recording,) = home.recordings()
        window.close()
        home.run("stop")
        window = Window(home, display)
        seeks["Reopened, while fusing"] = window.seeks(1, frames)
        display.xdotool("key End")
        went_on = window.await_rest()
        seeks["Reopened, with all fused"] = window.seeks(1, frames)
        print(f"\nThe recording has {recording.stat().st_size / 1e9:.1f} GB. Reopened, the window takes ", end="")
        print(f"{megabytes(window.process):.0f} MB, and fusing went on for {went_on:.0f} s after the first seeks.")
        window.close()
    print(f"\n| {SEEKS} seeks | Median, ms | Slowest, ms |\n|---|---|---|")
    for name, times in seeks.items():
        print(f"| {name} | {statistics.median(times) * 1e3:.0f} | {max(times) * 1e3:.0f} |")
    is_flat = sum(memory[-1]) <= (1 + MOST_GROWTH) * sum(memory[STAGES // 2 - 1])
    sys.exit(0 if is_flat and max(map(max, seeks.values())) < SLOWEST_SEEK else 1)


if __name__ == "__main__":
    main()
