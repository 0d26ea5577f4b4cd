"""`serve`, under the wire's commands."""

import json

import pytest
from support import Recording, finish, wait_for

import agent_canvas as ac

WALKER = """
class Walker(ac.Worker):
    def reset(self, canvas, start=0):
        self.x = start
        world = canvas.world("walk")
        world.text("log", f"reset {start}")
        return world

    def act(self):
        return ac.settings().get("stride", 1)

    def key(self, name):
        return {"move_forward": 10}.get(name)

    def step(self, action):
        self.x += action
        self.done = self.x == 3
        self.world.text("log", f"at {self.x}")

    def set_state(self, state):
        self.x = state["x"]
"""


def test_commands(mock, script):
    worker = script(WALKER + "ac.serve(Walker(), paused=True, rate=None, address=sys.argv[1])", mock.address)
    wait_for(mock.texts)
    assert mock.of_type("hello")[0]["controls"] == ["pause", "resume", "step", "reset", "set_state"]
    orders = [("step", None), ("step", {"key": "move_forward"}), ("set_state", {"x": 50}), ("step", {"action": 0})]
    assert [mock.command(*order) for order in [*orders, ("reset", {"start": 7})]] == [None] * 5
    assert mock.texts() == ["reset 0", "at 1", "at 11", "at 50", "reset 7"]
    assert "no action for look_up" in mock.command("step", {"key": "look_up"})
    assert "TypeError" in mock.command("step", {"action": "left"})
    assert "unexpected keyword" in mock.command("reset", {"scene": 1})
    assert "no dance" in mock.command("dance")
    assert mock.command("resume") is None
    wait_for(lambda: "at 20" in mock.texts())
    assert mock.command("pause") is None
    last = int(mock.texts()[-1].split()[1])
    assert mock.command("step", {"action": 1000}) is None and mock.texts()[-1] == f"at {last + 1000}"
    worker.terminate()
    assert "Traceback" in finish(worker)[1]
    wait_for(lambda: mock.of_type("bye"))
    assert [close.get("error") for close in mock.of_type("close")] == [None, "ended by SIGTERM"]


def test_a_crash_prints_its_traceback_and_cuts_the_recording_short(mock, script, monkeypatch):
    monkeypatch.setenv("AGENT_CANVAS_SETTINGS", '{"stride": "long"}')
    errors = finish(script(WALKER + "ac.serve(Walker(), address=sys.argv[1])", mock.address), 1)[1]
    assert "Traceback" in errors and "in step" in errors
    assert mock.texts() == ["reset 0"] and mock.of_type("close")[0]["error"].startswith("TypeError")


def test_episodes_are_counted_with_no_engine(script, tmp_path):
    finish(script(WALKER + "ac.serve(Walker(), rate=None, episodes=2, canvas=ac.record(sys.argv[1]))", tmp_path))
    episodes = json.loads((tmp_path / "summary.json").read_text())["episodes"]
    assert [len(Recording(tmp_path / one["recording"]).rows["log:text"]) for one in episodes] == [4, 4]


def test_a_robot_needs_no_reset_and_no_policy(mock):
    class Robot(ac.Worker):
        readings = 0

        def observe(self):
            self.readings += 1
            self.world.text("log", self.readings)
            self.done = self.readings == 3

    ac.serve(Robot(), rate=100, address=mock.address)
    assert mock.texts() == ["1", "2", "3"] and "reset" not in mock.of_type("hello")[0]["controls"]


def test_bad_settings_are_named(monkeypatch):
    monkeypatch.setenv("AGENT_CANVAS_SETTINGS", "{")
    with pytest.raises(ValueError, match="AGENT_CANVAS_SETTINGS is not JSON"):
        ac.settings()
