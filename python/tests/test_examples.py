import subprocess
import sys
from pathlib import Path

from support import Recording, is_finished

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_point_cloud(engine):
    path = subprocess.check_output([sys.executable, str(EXAMPLES / "point_cloud.py")], text=True).strip()
    assert Recording(path).steps("ground:points") == list(range(60)) and is_finished(path)


def test_robot_worker(engine):
    subprocess.check_call([sys.executable, str(EXAMPLES / "robot_worker.py"), "1"])
    (path,) = engine.recordings()
    found = Recording(path)
    assert found.steps("base:pose") and found.steps("base:pose") == found.steps("lidar:points") and is_finished(path)


def test_beliefs(engine):
    subprocess.check_call([sys.executable, str(EXAMPLES / "beliefs.py")])
    found = Recording(engine.recordings()[0])
    assert found.steps("value:valuemap") == found.steps("policy:probabilities") == list(range(40))


def test_thinking_agent(tmp_path):
    path = subprocess.check_output([sys.executable, str(EXAMPLES / "thinking_agent.py"), tmp_path], text=True).strip()
    found = Recording(path)
    decisions = [row.step for row in found.rows["spans:span"] if row.data["name"] == "decide" and row.data["end"]]
    assert decisions == found.steps("agent:pose") and 20 < len(decisions) < 80
