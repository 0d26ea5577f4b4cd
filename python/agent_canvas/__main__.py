"""What is left to do after a process has gone."""

import argparse
import os
import sys
from pathlib import Path

from . import home, summary
from .delivery import Delivery
from .errors import CanvasError


def deliver(address: str, token: str) -> int:
    folder = home.locate()
    endpoint = home.remote_endpoint(address) if address else None
    if not endpoint and any((folder / "spool").glob("[0-9a-f]*")):
        home.ensure_engine(folder)
    delivery = Delivery(folder, endpoint, token.strip())
    delivery.run()
    for name in delivery.delivered:
        print(f"Delivered {name}")
    left = len(list((folder / "spool").glob("[0-9a-f]*")))
    print(f"{left} left in {folder / 'spool'}: refused, in use, or for another --address" if left else "Nothing waits")
    return 1 if delivery.failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m agent_canvas")
    commands = parser.add_subparsers(dest="command", required=True)
    sending = commands.add_parser("deliver", help="send spooled data to the engine that it was meant for")
    sending.add_argument("--address", help="HOST:PORT of another engine; its token is read from AGENT_CANVAS_TOKEN")
    commands.add_parser("summarise", help="bring a run's summary.json up to date").add_argument("folder", type=Path)
    arguments, setting = parser.parse_args(), os.environ.get
    try:
        if arguments.command == "deliver":
            return deliver(arguments.address or setting("AGENT_CANVAS_ADDRESS", ""), setting("AGENT_CANVAS_TOKEN", ""))
        print(f"{summary.summarise(arguments.folder)} episodes")
    except (CanvasError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
