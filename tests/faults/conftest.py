"""The quick forms of the trials in `docs/faults.md`, on the real program."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "examples/benchmark"))

from trials.home import Home


@pytest.fixture(autouse=True, scope="session")
def program():
    if sys.platform != "linux" or not os.environ.get("AGENT_CANVAS_PROGRAM"):
        pytest.skip("these need Linux, and the program in AGENT_CANVAS_PROGRAM")
    os.environ["PYTHONPATH"] = str(ROOT / "python")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_CANVAS_HOME", str(tmp_path / "home"))
    with Home(tmp_path / "home") as home:
        yield home


@pytest.fixture
def needs():
    def check(*programs):
        if missing := [name for name in programs if not shutil.which(name)]:
            pytest.skip(f"{', '.join(missing)} is not installed")

    return check


@pytest.fixture
def library(tmp_path):
    """Builds a shared library from C, which stays loaded once it is."""

    def build(name, source):
        command = ["cc", "-shared", "-fPIC", "-Wl,-z,nodelete", "-xc", "-", "-o", tmp_path / name]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build
