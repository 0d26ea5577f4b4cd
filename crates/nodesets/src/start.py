"""Starts a node set's worker in any interpreter. The node runtime lies beside this file, so it needs no installing."""

import importlib.util
import os
import shlex
import sys
import types

here = sys.path.pop(0) if sys.path[0] == os.path.dirname(os.path.realpath(__file__)) else os.path.dirname(__file__)


def refuse(cause):
    with open(os.path.join(here, "complaint"), "w") as file:
        file.write(cause)
    sys.exit(cause)


if sys.version_info[:2] < (3, 7):  # noqa: UP036
    refuse(sys.executable + " is older than Python 3.7")
needed = {"msgpack": "msgpack", "numpy": "numpy", "zmq": "pyzmq"}
missing = " ".join(name for module, name in needed.items() if not importlib.util.find_spec(module))
if missing:
    command = shlex.quote(sys.executable) + " -m pip install " + missing
    refuse("run `" + command + "`, or name another interpreter after #! in the first line")

try:
    import agent_canvas
except ImportError:
    agent_canvas = sys.modules["agent_canvas"] = types.ModuleType("agent_canvas")
# An installed package may be of another version than the program.
agent_canvas.__path__ = [here, *getattr(agent_canvas, "__path__", [])]
importlib.import_module("agent_canvas.nodes.serving").serve(os.environ.pop("AGENT_CANVAS_CALLER"))
