import json
import os

import numpy as np
import pytest
from runs import WORKER, only, pixels, summary, texts
from support import finish

PYTHON = os.environ.get("AGENT_CANVAS_LIBERO_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON, reason="AGENT_CANVAS_LIBERO_PYTHON does not name an interpreter with LIBERO"
)
TASK = "libero_goal/put_the_bowl_on_the_plate"

LOOP = """
import json, sys
from libero.libero import get_libero_path
from libero.libero.envs import OffScreenRenderEnv
from agent_canvas.gymnasium import wrap

env = wrap(OffScreenRenderEnv(bddl_file_name=f"{get_libero_path('bddl_files')}/{sys.argv[1]}.bddl"), sys.argv[2])
env.reset()
env.set_init_state(env.get_sim_state())
for _ in range(3):
    seen, reward, done, info = env.step([0, 0, -1, 0, 0, 0, 1])
env.sim.forward()
finger = env.sim.data.get_body_xpos("gripper0_leftfinger").tolist()
print(json.dumps({"finger": finger, "time": env.sim.data.time, "image": seen["agentview_image"].tolist()}))
env.close()
"""


def test_a_loop_in_liberos_own_terms(run, start):
    truth = json.loads(finish(start("-c", LOOP, TASK, run, interpreter=PYTHON))[0].splitlines()[-1])
    recording = only(run)
    last = recording.rows["bodies/gripper0_leftfinger:pose"][-1]
    assert last.step == 3 and last.nanos == pytest.approx(truth["time"] * 1e9, abs=1)
    assert np.allclose(last.data["position"], truth["finger"], rtol=0, atol=1e-9)
    assert np.array_equal(pixels(recording.values("observation/agentview_image:image")[-1]), truth["image"][::-1])
    assert "Task: put the bowl on the plate" in texts(recording) and summary(run)[0]["metrics"]["success"] == 0
    meshes = [topic for topic in recording.rows if topic.endswith(":mesh")]
    assert any(recording[topic]["textures"] for topic in meshes if "black_bowl" in topic)
    assert not any("collision" in topic for topic in meshes)


def test_the_worker(run, start):
    finish(start(*WORKER, f"libero:{TASK}", "--record", run, "--episodes=1", "--max-steps=2", interpreter=PYTHON))
    assert only(run).steps("action/6:scalar") == [1, 2] and summary(run)[0]["metrics"]["truncated"] == 1
