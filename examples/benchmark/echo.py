"""A node set with one node that gives back its frame. As a program, it times a bare pyzmq echo of the same bytes."""

import statistics
import subprocess
import sys
import tempfile
import time
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import zmq

if TYPE_CHECKING or __name__ != "__main__":
    from agent_canvas.nodes import Depth, Image


class Frame(NamedTuple):
    rgb: "Image"
    depth: "Depth"


def echo(rgb: "Image", depth: "Depth") -> Frame:
    return Frame(rgb, depth)


def _serve(address: str, rounds: int) -> None:
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(address)
        for _ in range(rounds):
            socket.send_multipart(socket.recv_multipart(copy=False), copy=False)


def _median_seconds(rounds: int) -> float:
    frames = [np.ones((480, 640, 3), np.uint8).data, np.ones((480, 640), np.float32).data]
    times = []
    with tempfile.TemporaryDirectory() as folder, zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        address = f"ipc://{folder}/socket"
        socket.bind(address)
        with subprocess.Popen([sys.executable, __file__, str(rounds), address]):
            for _ in range(rounds):
                start = time.perf_counter()
                socket.send_multipart(frames, copy=False)
                socket.recv_multipart(copy=False)
                times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        _serve(sys.argv[2], int(sys.argv[1]))
    else:
        print(_median_seconds(int(sys.argv[1])))
