"""Oversteps each stated limit, with every process capped in memory and processor time. Linux only.

It exits with 1 if one is not refused by name, or if the engine does not answer afterwards.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from trials.capped import MOST_BYTES, MOST_SECONDS, capped
from trials.stated import BY_PAGE


def main() -> None:
    print("| Page | Limit | Processor seconds | |\n|---|---|---|---|")
    faults = []
    with tempfile.TemporaryDirectory() as folder, capped(Path(folder)) as program:
        for page, limits in BY_PAGE.items():
            for limit in limits:
                seconds, fault = program.judge(limit)
                print(f"| {page} | {limit.what} | {seconds:.2f} | {fault or 'refused'} |", flush=True)
                faults.append(fault)
    print(f"\n{faults.count('')} of {len(faults)} were refused within {MOST_BYTES >> 20} MB and {MOST_SECONDS} s.")
    sys.exit(1 if any(faults) else 0)


if __name__ == "__main__":
    main()
