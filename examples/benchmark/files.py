"""Times opening clouds beside Open3D and laspy, and how the time grows with the file.

Needs `pip install numpy open3d laspy[lazrs]`, and `agent-canvas` on PATH or in AGENT_CANVAS_PROGRAM. Our time is the
whole process of `info`, which builds every row. A peer's is its call that gives coordinates, without starting Python or
importing. Runs alternate, with the file in the page cache, and each is a fresh process.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Columns = dict[str, Any]


def survey(count: int) -> Columns:
    """Noisy scan lines over rolling ground, so that the points compress about as a real survey does."""
    random, index = np.random.default_rng(0), np.arange(count)
    x, y = (along * 0.25 + random.normal(0, 0.03, count) for along in (index % 4000, index // 4000))
    z = 20 * np.sin(x / 90) * np.cos(y / 70) + random.normal(0, 0.05, count)
    shade = 120 + 3 * z + random.normal(0, 6, count)
    red, green, blue = (np.clip(shade * tint, 0, 255).astype(np.uint8) for tint in (1.0, 1.1, 0.8))
    intensity = random.integers(0, 256, count, np.uint16)
    return {"x": x, "y": y, "z": z, "red": red, "green": green, "blue": blue, "intensity": intensity}


def records(points: Columns, **types: str) -> Any:
    return np.rec.fromarrays([points[name] for name in types], dtype=list(types.items()))


def write_ply(path: Path, points: Columns) -> None:
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points['x'])}"]
    lines += [f"property float {axis}" for axis in "xyz"]
    lines += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    body = records(points, x="<f4", y="<f4", z="<f4", red="u1", green="u1", blue="u1")
    path.write_bytes("\n".join([*lines, "end_header\n"]).encode() + body.tobytes())


def write_with_open3d(path: Path, points: Columns) -> None:
    o3d = import_module("open3d")

    def vectors(*names: str, scale: float = 1) -> Any:
        return o3d.utility.Vector3dVector(np.column_stack([points[name] for name in names]) / scale)

    cloud = o3d.geometry.PointCloud(vectors("x", "y", "z"))
    cloud.colors = vectors("red", "green", "blue", scale=255)
    if not o3d.io.write_point_cloud(str(path), cloud, write_ascii="ascii" in path.name):
        raise SystemExit(f"Open3D could not write {path}")


def write_las(path: Path, points: Columns) -> None:
    laspy = import_module("laspy")
    header = laspy.LasHeader(point_format=7 if "1.4" in path.name else 3)
    header.scales, header.offsets = [0.001] * 3, [612_000, 5_432_000, 0]
    las = laspy.LasData(header)
    las.x, las.y, las.z = points["x"] + 612_000, points["y"] + 5_432_000, points["z"]
    las.red, las.green, las.blue = (points[name].astype(np.uint16) * 257 for name in ("red", "green", "blue"))
    las.intensity, las.gps_time = points["intensity"], 3e5 + np.arange(len(las.x)) * 2e-6
    las.classification[:], las.return_number[:], las.number_of_returns[:] = 2, 1, 1
    las.write(path)


def write_array(path: Path, points: Columns) -> None:
    array = np.column_stack([points[name].astype(np.float32) for name in ("x", "y", "z", "intensity")])
    if path.suffix == ".npy":
        np.save(path, array)
    else:
        array.tofile(path)


@dataclass
class Case:
    title: str
    write: Callable[[Path, Columns], None]
    peer: str | None


CASES = {
    "binary.ply": Case("PLY, binary", write_ply, "Open3D"),
    "binary.pcd": Case("PCD, binary", write_with_open3d, "Open3D"),
    "ascii.pcd": Case("PCD, text", write_with_open3d, "Open3D"),
    "1.2.laz": Case("LAZ 1.2, format 3", write_las, "laspy"),
    "1.4.laz": Case("LAZ 1.4, format 7", write_las, "laspy"),
    "1.2.las": Case("LAS 1.2, format 3", write_las, "laspy"),
    "array.npy": Case("NumPy", write_array, None),
    "scan.bin": Case("KITTI", write_array, None),
}


@dataclass
class Timing:
    points: int
    seconds: float
    cpu_seconds: float


def time_peer(peer: str, path: str) -> Timing:
    library = import_module(peer.lower())
    began, cpu = time.perf_counter(), time.process_time()
    if peer == "Open3D":
        cloud = library.io.read_point_cloud(path)
        points = cloud.points
    else:
        las = library.read(path, laz_backend=library.LazBackend.LazrsParallel)
        points = las.xyz
    return Timing(len(points), time.perf_counter() - began, time.process_time() - cpu)


def theirs(peer: str, path: Path) -> Timing:
    return Timing(**json.loads(subprocess.check_output([sys.executable, __file__, "--peer", peer, str(path)])))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(path: Path) -> Timing:
    program = os.environ.get("AGENT_CANVAS_PROGRAM", "agent-canvas")
    began, cpu = time.perf_counter(), children_cpu()
    summary = subprocess.check_output([program, "info", str(path), "--json"])
    return Timing(json.loads(summary)["points"], time.perf_counter() - began, children_cpu() - cpu)


def median(timings: list[Timing], points: int) -> Timing:
    if any(timing.points != points for timing in timings):
        raise SystemExit(f"a reader did not give all {points} points: {timings}")
    seconds = statistics.median(timing.seconds for timing in timings)
    return Timing(points, seconds, statistics.median(timing.cpu_seconds for timing in timings))


def times(timing: Timing) -> str:
    return f"{timing.seconds:.3f} ({timing.cpu_seconds:.3f})"


def ratio(above: Timing, below: Timing) -> str:
    return f"{above.seconds / below.seconds:.2f} ({above.cpu_seconds / below.cpu_seconds:.2f})"


def measure(name: str, points: Columns, runs: int) -> list[str]:
    case, count = CASES[name], len(points["x"])
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = Path(folder, name), Path(folder, f"tenth-{name}")
        case.write(whole, points)
        case.write(tenth, {key: values[: count // 10] for key, values in points.items()})
        os.sync()
        large, small, peer = [], [], []
        for _ in range(runs):
            large.append(ours(whole))
            if case.peer:
                peer.append(theirs(case.peer, whole))
            small.append(ours(tenth))
        size = whole.stat().st_size
    own, own_tenth = median(large, count), median(small, count // 10)
    beside = [case.peer, times(median(peer, count)), ratio(median(peer, count), own)] if case.peer else [""] * 3
    return [case.title, f"{size / 1e6:.0f}", times(own), *beside, times(own_tenth), ratio(own, own_tenth)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--points", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        print(json.dumps(vars(time_peer(*options.peer))))
        return
    points = survey(options.points)
    print(f"{options.points:,} points; medians of {options.runs} runs, in seconds, with CPU time in brackets.\n")
    print("| File | MB | Ours | Peer | Theirs | Theirs ÷ ours | Ours, a tenth | Whole ÷ tenth |\n" + "|---" * 8 + "|")
    for name in options.cases:
        print(f"| {' | '.join(measure(name, points, options.runs))} |", flush=True)


if __name__ == "__main__":
    main()
