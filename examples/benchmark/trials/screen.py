"""A real X display, whose pixels can be read at once."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .home import wait_for

WIDTH, HEIGHT = 1400, 900
NEEDS = ("Xvfb", "openbox", "xdotool")


class Screen:
    def __init__(self, number: int, framebuffer: Path) -> None:
        self.env = {"DISPLAY": f":{number}", "WINIT_X11_SCALE_FACTOR": "1"}
        # It is an XWD file, which ends with its pixels.
        whole = np.memmap(framebuffer, np.uint8, "r")
        self.pixels: NDArray[np.uint8] = whole[-WIDTH * HEIGHT * 4 :].reshape(HEIGHT, WIDTH, 4)[..., 2::-1]

    def xdotool(self, script: str) -> str:
        words, env = ["xdotool", *script.split()], os.environ | self.env
        return subprocess.run(words, env=env, capture_output=True, text=True, check=False).stdout.strip()

    def window(self) -> str:
        return wait_for("the window", lambda: self.xdotool("search --onlyvisible --name ^Agent.Canvas"), 0.1)


@contextmanager
def screen() -> Iterator[Screen]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*command: str, **env: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        size = f"{WIDTH}x{HEIGHT}x24"
        server = start(
            "Xvfb", "-displayfd", "1", "-screen", "0", size, "-nolisten", "tcp", "-noreset", "-fbdir", folder
        )
        assert server.stdout
        shown = Screen(int(server.stdout.readline()), Path(folder, "Xvfb_screen0"))
        start("openbox", **shown.env)
        wait_for("the window manager", lambda: shown.xdotool("get_num_desktops"), 0.1)
        yield shown
