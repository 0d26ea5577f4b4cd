"""Leaves the director running, kills a worker now and then, and compares the memory at the end with minute ten's.

Needs Linux, Xvfb, `pip install .`, and `agent-canvas` on PATH or in AGENT_CANVAS_PROGRAM. It has a home and a display of
its own. Memory is the resident set. A level is the mean over the minute on either side of minute ten, or over the last
two minutes; a run of less than an hour keeps these proportions. It exits with 1 if memory rose by more than 10%, a
worker did not come back, or the picture stood still. The system may take back pages of the program's file, which would
hide a leak, so the sum without such pages (`anonymous_mb`) is held to the same limit.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import itertools
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
WORKERS = ("north", "south")
SAMPLE_SECONDS = 10
TOLERANCE = 0.1


class Sample(NamedTuple):
    seconds: int
    viewer_mb: float
    engine_mb: float
    sum_mb: float
    anonymous_mb: float
    threads: int
    open_files: int
    home_mb: float
    live_workers: int
    picture: int


def ask(*words: str) -> str:
    return subprocess.run([PROGRAM, *words], check=True, capture_output=True, text=True).stdout


def live_workers() -> dict[str, int]:
    """The process of each worker that is streaming a world."""
    listed: list[dict[str, Any]] = json.loads(ask("worker", "list", "--json"))["workers"]
    return {one["name"]: one["pid"] for one in listed if one["health"] == "running" and one["worlds"]}


@contextlib.contextmanager
def running(command: list[str], log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as errors, subprocess.Popen(command, stderr=errors, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def take_sample(seconds: float, viewer: int, engine: int, folder: Path) -> Sample:
    processes = [Path(f"/proc/{pid}") for pid in (viewer, engine)]
    pages = [[int(count) for count in (process / "statm").read_text().split()[1:3]] for process in processes]
    (own, own_files), (engines, engines_files) = pages
    counts = own, engines, own + engines, own + engines - own_files - engines_files
    own_mb, engine_mb, sum_mb, anonymous_mb = (round(count * os.sysconf("SC_PAGE_SIZE") / 1e6, 1) for count in counts)
    threads, files = (sum(len(os.listdir(process / part)) for process in processes) for part in ("task", "fd"))
    stored = 0
    for path in (folder / "home").rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            stored += path.stat().st_size
    picture = zlib.crc32((folder / "Xvfb_screen0").read_bytes())
    live = len(live_workers())
    return Sample(
        round(seconds), own_mb, engine_mb, sum_mb, anonymous_mb, threads, files, round(stored / 1e6, 1), live, picture
    )


def watch(
    arguments: argparse.Namespace, viewer: subprocess.Popen[bytes], engine: int, folder: Path
) -> Iterator[Sample | float | None]:
    """Yields samples and, for each kill, the seconds until that worker streamed again, or None if it did not."""
    began, kills = time.monotonic(), 0
    for due in range(SAMPLE_SECONDS, round(arguments.minutes * 60) + 1, SAMPLE_SECONDS):
        if time.monotonic() > began + due + SAMPLE_SECONDS / 2 and due + SAMPLE_SECONDS <= arguments.minutes * 60:
            continue
        time.sleep(max(0, began + due - time.monotonic()))
        if viewer.poll() is not None:
            raise SystemExit(f"the viewer ended with {viewer.returncode}; see viewer.log")
        yield take_sample(time.monotonic() - began, viewer.pid, engine, folder)
        name = WORKERS[kills % len(WORKERS)]
        if due >= (kills + 1) * arguments.kill_every and (victim := live_workers().get(name)):
            os.kill(victim, signal.SIGKILL)
            kills, killed = kills + 1, time.monotonic()
            while (is_gone := live_workers().get(name, victim) == victim) and time.monotonic() - killed < 90:
                time.sleep(1)
            yield None if is_gone else time.monotonic() - killed


def report(samples: list[Sample], recoveries: list[float | None], seconds: float) -> bool:
    early = [one for one in samples if abs(one.seconds - seconds / 6) <= max(seconds / 60, SAMPLE_SECONDS)]
    late = [one for one in samples if one.seconds >= seconds - max(seconds / 30, SAMPLE_SECONDS)]
    print(f"| | Minute {seconds / 360:.3g} | Minute {seconds / 60:.3g} | Change |\n|---|---|---|---|")
    holds = True
    for field in ("viewer_mb", "engine_mb", "sum_mb", "anonymous_mb", "threads", "open_files", "home_mb"):
        before, after = (statistics.mean(getattr(one, field) for one in part) for part in (early, late))
        print(f"| {field} | {before:.1f} | {after:.1f} | {after / before - 1:+.1%} |")
        holds &= field not in ("viewer_mb", "engine_mb", "anonymous_mb") or after / before - 1 <= TOLERANCE
    back = [one for one in recoveries if one is not None]
    print(f"\nThe worker was back after {len(back)} of {len(recoveries)} kills, within {max(back, default=0):.1f} s.")
    still = sum(one.picture == following.picture for one, following in itertools.pairwise(samples))
    print(f"The picture changed between {len(samples) - 1 - still} of {len(samples) - 1} pairs of samples.")
    return holds and len(back) == len(recoveries) and not still


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--kill-every", type=float, default=180, metavar="SECONDS")
    parser.add_argument("--steps", type=int, default=160, help="in an episode, at four a second")
    parser.add_argument("--out", type=Path, default=Path("unattended"), help="the folder for memory.csv and the logs")
    arguments = parser.parse_args()
    if arguments.minutes < 1:
        parser.error("--minutes must be at least 1")
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    samples: list[Sample] = []
    recoveries: list[float | None] = []
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "480x270x24", "-nolisten", "tcp", "-fbdir", str(folder)]
        display = stack.enter_context(running(screen, out / "display.log", stdout=subprocess.PIPE)).stdout
        assert display
        for name in ("WAYLAND_DISPLAY", "AGENT_CANVAS_ADDRESS"):
            os.environ.pop(name, None)
        os.environ.update(AGENT_CANVAS_HOME=str(folder / "home"), DISPLAY=f":{int(display.readline())}")
        engine = stack.enter_context(running([PROGRAM, "serve", "--headless"], out / "engine.log"))
        while not (folder / "home/engine.address").exists():
            if engine.poll() is not None:
                raise SystemExit("the engine did not start; see engine.log")
            time.sleep(0.1)
        for name in WORKERS:
            options = ["--interpreter", sys.executable, "--restart", "--keep", "3", "--set", f"steps={arguments.steps}"]
            ask("worker", "add", name, *options, "--", str(Path(__file__).resolve().with_name("wanderer.py")))
            ask("worker", "start", name)
        show = [PROGRAM, "present", "--unattended", "--director", "--windowed", "480x270", "--fps", "2"]
        viewer = stack.enter_context(running(show, out / "viewer.log"))
        table = csv.writer(stack.enter_context((out / "memory.csv").open("w", buffering=1)))
        table.writerow(Sample._fields)
        for result in watch(arguments, viewer, engine.pid, folder):
            if isinstance(result, Sample):
                samples.append(result)
                table.writerow(result)
            else:
                recoveries.append(result)
    sys.exit(0 if report(samples, recoveries, arguments.minutes * 60) else 1)


if __name__ == "__main__":
    main()
