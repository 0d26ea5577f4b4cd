"""Kills the engine at random moments, under writes from MCP, ZMQ, REST and OTLP clients, and while it migrates a store.

It exits with 1 if anything that was acknowledged is lost or doubled, if a store or a recording does not open, or if the
same checks pass a home that was harmed on purpose.
"""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
from pathlib import Path

from trials.home import Home
from trials.killing import during_migration, under_writes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--migrations", type=int, default=40)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--within", type=Path, help="a folder on the file system to try; by default the temporary one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.within) as folder:
        with Home(Path(folder, "home")) as home:
            written = under_writes(home, arguments.rounds, arguments.seed)
        migrated = during_migration(Path(folder), arguments.migrations, arguments.seed)
    moments = ", ".join(f"{count} {moment}" for moment, count in (written.moments + migrated.moments).items())
    print(f"Kills, with seed {arguments.seed}: {moments}\n\n| Write | Acknowledged | Lost or doubled |\n|---|---|---|")
    for kind, numbers in written.acknowledged.items():
        print(f"| {kind} | {len(numbers):,} | {len(written.lost[kind])} |")
    damaged = written.damaged + migrated.damaged
    print(f"\nOf the stores and {written.recordings} recordings, {len(damaged)} failed to open.", *damaged, sep="\n")
    print(f"A home that was harmed on purpose {'failed' if written.is_checker_sound else 'DID NOT FAIL'} each check.")
    sys.exit(1 if damaged or any(written.lost.values()) or not written.is_checker_sound else 0)


if __name__ == "__main__":
    main()
