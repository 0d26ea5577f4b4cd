"""Spans: where they go, how they nest, and what they hold."""

import asyncio
import dataclasses
import json
import subprocess
import threading
from collections import namedtuple

import numpy as np
import pytest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from support import Recording, finish, wait_for

import agent_canvas as ac
from agent_canvas.otel import CanvasSpanProcessor


@pytest.fixture
def canvas(tmp_path):
    with ac.record(tmp_path / "run") as canvas:
        yield canvas


def ended(world):
    """The rows of its ended spans, by name."""
    world.close()
    return {row.data["name"]: row for row in Recording(world.recording_path).rows["spans:span"] if row.data["end"]}


def apart(tmp_path):
    """The spans of a run that belong to no world, by name."""
    lines = [line for path in (tmp_path / "run").glob("spans-*.jsonl") for line in path.read_text().splitlines()]
    groups = [group for line in lines for group in json.loads(line)["resourceSpans"]]
    return {span["name"]: span for group in groups for span in group["scopeSpans"][0]["spans"]}


def test_a_span_is_a_row_at_the_moment_when_it_began_and_again_when_it_ends(canvas):
    world = canvas.world("w")
    world.set_time(step=3)
    with canvas.span("episode"):
        canvas.flush()
        world.set_time(step=8)
    world.close()
    began, finished = Recording(world.recording_path).rows["spans:span"]
    assert began[:2] == finished[:2] == (3, 375_000_000)
    assert began.data["end"] is None and finished.data == {**began.data, "end": finished.data["end"]}
    assert finished.data["end"] >= finished.data["start"]


def test_a_world_is_given_inherited_or_the_only_one(canvas, tmp_path):
    first = canvas.world("first")
    canvas.span("only").end()
    canvas.span("declined", world=False).end()
    second = canvas.world("second")
    canvas.span("unclear").end()
    with second.span("given"), canvas.span("inherited"):
        canvas.span("other", world=first).end()
    assert (set(ended(first)), set(ended(second))) == ({"only", "other"}, {"given", "inherited"})
    assert set(apart(tmp_path)) == {"declined", "unclear"}


def test_a_span_that_outlives_its_world_ends_in_both(canvas, tmp_path):
    world = canvas.world("w")
    with canvas.span("long") as span:
        row = ended(world)["long"]
        span.set(result="late")
    canvas.flush()
    late = apart(tmp_path)["long"]
    assert late["spanId"] == row.data["id"] and int(late["endTimeUnixNano"]) > row.data["end"]
    assert late["attributes"] == [{"key": "gen_ai.tool.call.result", "value": {"stringValue": "late"}}]


def test_threads_and_tasks_nest_apart(canvas):
    world = canvas.world("w")

    async def task(name):
        with canvas.span(name):
            await asyncio.sleep(0)
            with canvas.span(f"{name} inner"):
                await asyncio.sleep(0)

    async def both():
        await asyncio.gather(task("a"), task("b"))

    def work(parent):
        with canvas.span("thread", parent=parent):
            canvas.span("thread inner").end()

    with canvas.span("root") as root:
        asyncio.run(both())
        thread = threading.Thread(target=work, args=[root])
        thread.start()
        thread.join()
    canvas.span("next").end()
    spans = {name: row.data for name, row in ended(world).items()}
    names = {span["id"]: name for name, span in spans.items()}
    parents = {name: names.get(span["parent"]) for name, span in spans.items()}
    inner = {f"{name} inner": name for name in ("a", "b", "thread")}
    assert parents == {"root": None, "next": None, "a": "root", "b": "root", "thread": "root", **inner}
    assert [name for name, span in spans.items() if span["trace"] != root.trace_id] == ["next"]


def test_an_exception_is_recorded_and_raised(canvas):
    world = canvas.world("w")
    with pytest.raises(KeyError), canvas.span("bad"):
        raise KeyError("sofa")
    span = ended(world)["bad"].data
    assert (span["error"], span["attributes"]) == ("KeyError: 'sofa'", {"error.type": "KeyError"})
    assert 'raise KeyError("sofa")' in span["events"][0]["attributes"]["exception.stacktrace"]


def test_keywords_become_genai_attributes(canvas):
    world, call = canvas.world("w"), {"name": "look", "arguments": "{}"}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Go"}, picture]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": "a sofa"},
    ]
    with world.span("model", model="m", messages=messages, images="rgb", context={"history": 7}, mood="calm") as span:
        messages.clear()
        span.first_token()
        span.set(reply="Stop", input_tokens=np.int64(9), output_tokens=None, tools=["look"])
    world.span("recall", query="sofa", memories=[("by the window", np.float32(0.5))]).end()
    spans = {name: row.data["attributes"] for name, row in ended(world).items()}
    assert 0 < spans["model"].pop("gen_ai.response.time_to_first_chunk") < 100
    blob = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"}
    assert spans["model"] == {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.input.messages": [
            {"role": "user", "parts": [{"type": "text", "content": "Go"}, blob]},
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "1", **call}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "a sofa"}]},
        ],
        "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": "Stop"}]}],
        "gen_ai.tool.definitions": [{"type": "function", "name": "look"}],
        "gen_ai.usage.input_tokens": 9,
        "agent_canvas.images": ["rgb"],
        "agent_canvas.context.history": 7,
        "mood": "calm",
    }
    assert spans["recall"]["gen_ai.retrieval.documents"] == [{"id": "1", "content": "by the window", "score": 0.5}]


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


def awkward():
    loop, deep = [], []
    loop.append(loop)
    for _ in range(5000):
        deep = [deep]
    point = dataclasses.make_dataclass("Point", ["x"])(1)
    small = [Unprintable(), loop, 2**80, float("nan"), b"abc", {(1, 2): {3}}, point, namedtuple("P", "y")(2), "\ud800"]
    return [*small, np.zeros((480, 640, 3), "u1")], [deep, "x" * 40_000_000, list(range(3_000_000))]


def test_any_value_is_taken(canvas):
    world, (small, large) = canvas.world("w"), awkward()
    for value in small + large:
        facts = dict.fromkeys(["messages", "memories", "tools", "context", "attributes", "model", "system"], value)
        world.span(value, **facts).end(value if isinstance(value, Unprintable) else None)
    world.span("small", result=small).end()
    assert ended(world)["small"].data["attributes"]["gen_ai.tool.call.result"] == [
        *["<Unprintable>", ["…"], str(2**80), "nan", "<3 bytes>", {"(1, 2)": [3]}, {"x": 1}, {"y": 2}, "?"],
        "<480×640×3 uint8>",
    ]


def test_a_framework_s_spans_join_the_world_and_the_trace(canvas):
    world, provider = canvas.world("w"), TracerProvider(resource=Resource({"service.name": "planner"}))
    provider.add_span_processor(CanvasSpanProcessor(canvas))
    tracer = provider.get_tracer("framework")
    world.set_time(step=2)
    with world.span("step"), tracer.start_as_current_span("chain"):
        world.set_time(step=5)
        with pytest.raises(ValueError), tracer.start_as_current_span("llm") as span:
            span.set_attribute("gen_ai.response.finish_reasons", ["stop"])
            world.set_time(step=6)
            raise ValueError("no")
    step, chain, llm = map(ended(world).get, ["step", "chain", "llm"])
    assert (chain.step, chain.data["parent"], llm.step, llm.data["parent"]) == (2, step.data["id"], 5, chain.data["id"])
    assert (llm.data["trace"], llm.data["service"], llm.data["error"]) == (
        step.data["trace"],
        "planner",
        "ValueError: no",
    )
    assert llm.data["attributes"] == {"gen_ai.response.finish_reasons": ["stop"]}
    assert llm.data["events"][0]["name"] == "exception"


def test_a_job_that_dies_ends_its_spans(script, tmp_path):
    finish(script("span = ac.record(sys.argv[1]).span('open')\nraise OSError('gone')", tmp_path / "run"), 1)
    assert apart(tmp_path)["open"]["status"] == {"code": 2, "message": "OSError: gone"}


def test_a_span_without_a_world_goes_over_the_wire_while_it_runs(mock):
    with ac.connect(address=mock.address) as canvas, canvas.span("turn", agent="a"):
        wait_for(lambda: mock.of_type("spans"))
    sent = [(header["seq"], span["end"] is None) for header in mock.of_type("spans") for span in header["spans"]]
    assert sent == [(1, True), (2, False)]


def test_the_engine_takes_spans_with_and_without_a_world(engine):
    with ac.connect() as canvas:
        small, large = awkward()
        canvas.span("apart", tool="t", arguments=small, result=large).end()
        world = canvas.world("w")
        canvas.span("within", messages=large, reply=large, system=large, tools=large, memories=large).end()
        assert canvas.flush()
        assert set(ended(world)) == {"within"}


def test_the_program_reads_a_run_s_spans(canvas, program, tmp_path):
    with canvas.span("turn", agent="a"):
        canvas.span("call", model="m", messages=awkward()[0], input_tokens=7, output_tokens=2).end()
    canvas.close()
    (path,) = (tmp_path / "run").glob("spans-*.jsonl")
    info = json.loads(subprocess.check_output([program, "info", "--json", path]))
    assert (info["spans"], info["tokens"]["input"], info["tokens"]["output"]) == (2, 7, 2)
