import os
import subprocess
from pathlib import Path

import pytest
from habitat_support import HOUSE, REPOSITORY

import agent_canvas

# A checkout keeps the subpackage outside the package's folder.
agent_canvas.__path__.append(str(REPOSITORY / "envs"))


@pytest.fixture(scope="session")
def house():
    if not HOUSE.is_dir():
        pytest.skip(f"the reference data is not in {HOUSE}")
    return HOUSE


@pytest.fixture(scope="session")
def habitat_environment(tmp_path_factory, house):
    """Variables under which Habitat's interpreter finds this checkout's package, laid out as it is when installed."""
    if not os.environ.get("AGENT_CANVAS_HABITAT_PYTHON"):
        pytest.skip("AGENT_CANVAS_HABITAT_PYTHON does not name an interpreter that has Habitat")
    package = tmp_path_factory.mktemp("site") / "agent_canvas"
    package.mkdir()
    own = REPOSITORY / "python/agent_canvas"
    for source in [*own.glob("*.py"), own / "nodes", REPOSITORY / "envs/habitat"]:
        (package / source.name).symlink_to(source)
    paths = filter(None, [str(package.parent), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths), "AGENT_CANVAS_HOME": str(package.parent / "home")}


@pytest.fixture(scope="session")
def python(habitat_environment):
    def run(*arguments, **variables):
        command = [os.environ["AGENT_CANVAS_HABITAT_PYTHON"], *map(str, arguments)]
        variables = {**habitat_environment, **variables}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
        return done

    return run


@pytest.fixture(scope="session")
def program():
    if not os.environ.get("AGENT_CANVAS_PROGRAM"):
        pytest.skip("AGENT_CANVAS_PROGRAM does not name the agent-canvas program")
    return Path(os.environ["AGENT_CANVAS_PROGRAM"])
