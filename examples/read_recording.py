"""Prints each depth frame's range, in metres, from a recording.

Needs `pip install mcap msgpack`. Run it as `python read_recording.py EPISODE.mcap`.
"""

import array
import sys

import msgpack
from mcap.reader import make_reader


def main(path: str) -> None:
    with open(path, "rb") as file:
        reader = make_reader(file, validate_crcs=True)
        for _, channel, message in reader.iter_messages():
            if channel.topic.endswith(":depth"):
                depth = msgpack.unpackb(message.data)["depth"]
                metres = [value for value in array.array("f", depth["metres"]) if value > 0] or [0.0]
                print(f"step {message.sequence}: {min(metres):.4f} to {max(metres):.4f} m")


if __name__ == "__main__":
    main(sys.argv[1])
