"""An AG-UI agent on the official SDK (`pip install ag-ui-protocol`), with no model: it counts your words.

Run it, and give the address that it prints to the chat panel or to `agent-canvas ask --agent-url`.
Two subagents count, and the agent charts the result on the canvas. Say "forget" and it asks first.
"""

import json
import sys
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ag_ui import core as ui
from ag_ui.encoder import EventEncoder

Events = Iterator[ui.BaseEvent]


def new_id() -> str:
    return str(uuid.uuid4())


def say(text: str) -> Events:
    message = new_id()
    yield ui.TextMessageStartEvent(message_id=message, role="assistant")
    yield from (ui.TextMessageContentEvent(message_id=message, delta=f"{word} ") for word in text.split(" "))
    yield ui.TextMessageEndEvent(message_id=message)


def think(text: str) -> Events:
    thought = new_id()
    yield ui.ReasoningStartEvent(message_id=thought)
    yield from (ui.ReasoningMessageChunkEvent(message_id=thought, delta=f"{word} ") for word in text.split())
    yield ui.ReasoningEndEvent(message_id=thought)


def call(call_id: str, tool: str, arguments: object, subagent: str | None = None) -> Events:
    yield ui.ToolCallStartEvent(tool_call_id=call_id, tool_call_name=tool, subagent_run_id=subagent)
    yield ui.ToolCallArgsEvent(tool_call_id=call_id, delta=json.dumps(arguments))
    yield ui.ToolCallEndEvent(tool_call_id=call_id)


def patch(path: str, value: object) -> Any:
    return [{"op": "add", "path": path, "value": value}]


def count(text: str, total: int) -> Events:
    yield ui.StepStartedEvent(step_name="plan")
    yield from think("Words and letters can be counted side by side, and a bar chart shows the letters best.")
    plan = new_id()
    yield ui.ActivitySnapshotEvent(message_id=plan, activity_type="Plan", content={"count": "begun", "draw": "next"})
    yield ui.StepFinishedEvent(step_name="plan")

    letters = dict(Counter(filter(str.isalpha, text.lower())).most_common(8))
    results = {"words": len(text.split()), "letters": letters}
    yield ui.StepStartedEvent(step_name="count")
    calls = {name: new_id() for name in results}
    for name, call_id in calls.items():
        yield ui.SubagentStartedEvent(subagent_run_id=name, name=f"{name} counter")
        yield from call(call_id, f"count_{name}", {"text": text}, name)
    for name, call_id in calls.items():
        result = json.dumps(results[name])
        yield ui.ToolCallResultEvent(message_id=new_id(), tool_call_id=call_id, content=result, subagent_run_id=name)
        yield ui.SubagentFinishedEvent(subagent_run_id=name, result=results[name])
    yield ui.StateDeltaEvent(delta=patch("/words", total + len(text.split())))
    yield ui.ActivityDeltaEvent(message_id=plan, activity_type="Plan", patch=patch("/count", "done"))
    yield ui.StepFinishedEvent(step_name="count")

    # The window runs this one, and sends its result with the next run.
    chart = {"chart_type": "bar", "labels": list(letters), "series": [{"name": "Count", "values": [*letters.values()]}]}
    yield from call(new_id(), "canvas_push", {"id": "letters", "type": "chart", "title": "Letters", "data": chart})


def run(wish: ui.RunAgentInput) -> Events:
    yield ui.RunStartedEvent(thread_id=wish.thread_id, run_id=wish.run_id, protocol_version="1.0")
    last, total, outcome = wish.messages[-1], (wish.state or {}).get("words", 0), None
    if wish.resume and wish.resume[0].payload == {"approved": True}:
        yield ui.StateSnapshotEvent(snapshot={"words": 0})
        yield from say("The count starts again.")
    elif wish.resume:
        yield from say(f"The count stays at **{total}**.")
    elif isinstance(last, ui.ToolMessage):
        yield from say(last.error or f"The chart is on the canvas. You have said **{total}** words so far.")
    elif "forget" in str(last.content).lower():
        question = ui.Interrupt(id=new_id(), reason="confirmation", message=f"Forget {total} words?")
        outcome = ui.RunFinishedInterruptOutcome(interrupts=[question])
    else:
        yield from count(str(last.content), total)
    yield ui.RunFinishedEvent(thread_id=wish.thread_id, run_id=wish.run_id, outcome=outcome)


class Agent(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        wish = ui.RunAgentInput.model_validate_json(self.rfile.read(int(self.headers["Content-Length"])))
        encoder = EventEncoder()
        self.send_response(200)
        self.send_header("Content-Type", encoder.get_content_type())
        self.end_headers()
        for event in run(wish):
            self.wfile.write(encoder.encode(event).encode())
            # At about a model's pace.
            time.sleep(0.02)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8000), Agent)
    print(f"http://127.0.0.1:{server.server_port}/agent", flush=True)
    server.serve_forever()
