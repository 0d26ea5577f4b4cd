"""Graphs, run by a real engine."""

import json
from pathlib import Path

import pytest
from support import is_finished

import agent_canvas as ac

POINTNAV = Path(__file__).parents[2] / "examples/graphs/pointnav.json"
SHORT = {"op": "set_graph", "step_budget": 3}


def test_the_eight_events_are_followed_with_an_iterator(engine):
    with ac.connect() as canvas:
        graph = canvas.graph(POINTNAV)
        graph.edit(
            SHORT,
            {"op": "add_node", "type": "textViewer", "id": "said"},
            {
                "op": "connect",
                "source": "observe",
                "source_port": "instruction",
                "target": "said",
                "target_port": "text",
            },
        )
        started = graph.start()
        events = list(graph.events())
        assert {event["execution_id"] for event in events} == {started["execution_id"]}
        assert [event["data"]["step"] for event in events if event["type"] == "nav_step"] == [1, 2, 3]
        (step, *_) = graph.events(["nav_step"], pictures=True)
        assert step["data"]["depth_base64"].startswith("iVBOR") and step["data"]["action_name"]

        graph.edit({"op": "configure", "id": "environment", "config": {"episodes": "absent.json"}})
        assert graph.run()["verdict"] == "error"
        events += graph.events()
        assert "absent.json" in next(event for event in events if event["type"] == "error_event")["data"]["message"]
        assert len({event["type"] for event in events}) == 8


def test_run_returns_at_a_breakpoint_and_at_the_end(engine, tmp_path):
    with ac.connect() as canvas:
        canvas.graph(example="pointnav").edit(SHORT, {"op": "breakpoint", "id": "result", "on": True})
        graph = canvas.graph(canvas_id="pointnav")
        paused = graph.run()
        assert (paused["phase"], paused["next"], paused["step"]) == ("paused", "result", 3)
        ended = graph.control("step_firing")
        assert ended["verdict"] == "out_of_steps" and "spl" in ended["metrics"] and is_finished(ended["recording"])

        (tmp_path / "list.json").write_text(json.dumps([1]))
        with pytest.raises(ac.CanvasError, match="list.json"):
            canvas.graph(tmp_path / "list.json")


def test_a_late_follower_is_warned_of_what_it_missed(engine):
    wires = [("seed", "value", "start", "init_seed"), ("start", "step", "end", "step")]
    bulk = {"type": "lastWrite", "config": {"initial_value": "x" * 30_000}}
    loop = {
        "step_budget": 700,
        "nodes": [
            {"id": "seed", "type": "constant", "config": {"value": 0}},
            {"id": "start", "type": "iterIn", "config": {"pairedWith": "end", "initPorts": [{"name": "seed"}]}},
            {"id": "end", "type": "iterOut", "config": {"pairedWith": "start", "ports": [{"name": "step"}]}},
        ],
        "edges": [dict(zip(["source", "sourceHandle", "target", "targetHandle"], wire)) for wire in wires],
        "containers": [{"id": "memory", "states": {"bulk": bulk}}],
    }
    with ac.connect() as canvas:
        graph = canvas.graph(loop)
        assert graph.run()["step"] == 700
        with pytest.warns(ac.CanvasWarning, match="skipped"):
            assert [event["data"]["step"] for event in graph.events(["nav_complete"])] == [700]
