"""The program under the system's caps on memory and on processor time."""

from __future__ import annotations

import math
import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from .home import Home, Refused
from .oversize import METRIC, Target
from .ports import Ports
from .stated import Limit

# For each process. It counts all that is mapped for writing, such as threads' stacks.
MOST_BYTES = 1 << 30
# For each process and limit.
MOST_SECONDS = 10


class Verdict(NamedTuple):
    processor_seconds: float
    # Empty if it was refused as it should be.
    fault: str


class Capped:
    def __init__(self, ports: Ports) -> None:
        self.target, self.engine = Target(ports), psutil.Process(ports.serve().pid)
        self.target.call("canvas_push", **METRIC)

    def _spent(self) -> float:
        return float(sum(self.engine.cpu_times()[:2]) + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    def judge(self, limit: Limit) -> Verdict:
        allowed = math.ceil(sum(self.engine.cpu_times()[:2])) + MOST_SECONDS
        self.engine.rlimit(resource.RLIMIT_CPU, (allowed, resource.RLIM_INFINITY))
        before, fault = self._spent(), "it was not refused"
        try:
            limit.overstep(self.target)
        except Refused as refusal:
            fault = "" if re.search(limit.says, str(refusal)) else f"it said: {str(refusal)[:300]}"
        except (OSError, RuntimeError) as crash:
            fault = repr(crash)
        spent = self._spent() - before
        # The same engine still answers.
        self.target.rest("GET", "/context")
        return Verdict(spent, fault)


@contextmanager
def capped(folder: Path) -> Iterator[Capped]:
    with Home(folder, ["prlimit", f"--data={MOST_BYTES}", f"--cpu={MOST_SECONDS}:unlimited"]) as home:
        folder.joinpath("settings.toml").write_text("[limits]\ncanvas_mb = 100\n")
        yield Capped(Ports(home))
