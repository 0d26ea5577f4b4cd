import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support import Engine, MockEngine

PROGRAM = os.environ.get("AGENT_CANVAS_PROGRAM")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in "ADDRESS", "TOKEN", "WORKER", "SETTINGS":
        monkeypatch.delenv(f"AGENT_CANVAS_{name}", raising=False)
    monkeypatch.setenv("AGENT_CANVAS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    return tmp_path / "home"


@pytest.fixture
def program():
    if not PROGRAM:
        pytest.skip("AGENT_CANVAS_PROGRAM does not name the agent-canvas program")
    return PROGRAM


@pytest.fixture
def engine(program, home):
    running = Engine(program, home)
    running.start()
    yield running
    running.kill()


@pytest.fixture
def mock():
    running = MockEngine()
    yield running
    running.stop()


@pytest.fixture
def script():
    """Starts a Python process that has imported the package, with pipes to talk through."""
    started = []

    def start(source, *arguments):
        source = "import os, signal, sys, numpy as np, agent_canvas as ac\n" + textwrap.dedent(source)
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen([sys.executable, "-uc", source, *map(str, arguments)], text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
