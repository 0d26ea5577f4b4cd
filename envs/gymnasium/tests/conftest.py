import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
os.environ.pop("DISPLAY", None)
os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

# This checkout's package, laid out as it is when installed.
site = tempfile.TemporaryDirectory()
(Path(site.name) / "agent_canvas").mkdir()
own = REPOSITORY / "python/agent_canvas"
for source in [*own.glob("*.py"), own / "nodes", REPOSITORY / "envs/gymnasium"]:
    (Path(site.name) / "agent_canvas" / source.name).symlink_to(source)
sys.path[:0] = [site.name, str(REPOSITORY / "python/tests")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [site.name, os.environ.get("PYTHONPATH")]))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in "ADDRESS", "TOKEN", "WORKER", "SETTINGS", "INSTANCE":
        monkeypatch.delenv(f"AGENT_CANVAS_{name}", raising=False)
    monkeypatch.setenv("AGENT_CANVAS_HOME", str(tmp_path / "home"))
    # MuJoCo writes its warnings to a file in the current folder.
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def engine(home):
    from support import Engine

    if not os.environ.get("AGENT_CANVAS_PROGRAM"):
        pytest.skip("AGENT_CANVAS_PROGRAM does not name the agent-canvas program")
    running = Engine(os.environ["AGENT_CANVAS_PROGRAM"], home)
    running.start()
    yield running
    running.kill()


@pytest.fixture
def start():
    started = []

    def python(*arguments, interpreter=sys.executable, **variables):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [interpreter, *map(str, arguments)]
        started.append(subprocess.Popen(command, env={**os.environ, **variables}, text=True, **pipes))
        return started[-1]

    yield python
    for process in started:
        process.kill()
        process.wait()
