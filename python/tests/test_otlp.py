"""OTLP in from the real OpenTelemetry SDK, and out to a collector that reads it with OpenTelemetry's own types."""

import json
import os
import re
import sqlite3
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

import msgpack
import pytest
import zstandard
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import PATIENCE, wait_for

from agent_canvas import home as homes

PRICES = "[[price]]\nmodel = 'scout'\ninput = 2\noutput = 10\ncache_read = 0.5\n"
# 600 fresh, 400 cached and 100 out; then 2,000 and 50.
DOLLARS = (600 * 2 + 400 * 0.5 + 100 * 10 + 2000 * 2 + 50 * 10) / 1e6


@pytest.fixture
def run(program):
    def call(*arguments):
        command = [program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


@pytest.fixture
def serve(program, home, monkeypatch):
    """Starts an engine, or joins one. Gives its process, and the address at which it takes traces."""
    for name in [name for name in os.environ if name.startswith("OTEL_") or name.endswith("DISPLAY")]:
        monkeypatch.delenv(name)
    home.mkdir()
    (home / "prices.toml").write_text(PRICES)
    started = []

    def start(port=0, **variables):
        command = [program, "serve", "--headless", "--otlp", str(port)]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables))
        lines = (re.match("Taking traces at (.*?);", line) for line in started[-1].stderr)
        url = next(filter(None, lines))[1]
        wait_for(lambda: homes.is_listening(home))
        return started[-1], url

    yield start
    for process in started:
        process.kill()
        process.wait()


class Peer(BaseHTTPRequestHandler):
    """A collector, and a model that calls one tool and then answers."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = b""
        if self.path == "/v1/traces":
            self.server.exports.append((self.headers, body))
        else:
            call = {"index": 0, "id": "c1", "function": {"name": "get_canvas", "arguments": '{"canvas_id": "hush-b"}'}}
            is_last = json.loads(body)["messages"][-1]["role"] == "tool"
            delta = {"content": "hush-c"} if is_last else {"tool_calls": [call]}
            chunks = [
                {"choices": [{"delta": delta}]},
                {"choices": [{"delta": {}, "finish_reason": "stop" if is_last else "tool_calls"}]},
                {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}},
            ]
            reply = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if reply else self.headers["Content-Type"])
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def peer():
    with ThreadingHTTPServer(("127.0.0.1", 0), Peer) as server:
        server.exports, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def take_a_turn(*processors):
    """The agent's span sums its calls, and a second instrumentation repeats the first call inside it."""
    provider = TracerProvider(resource=Resource({"service.name": "kitchen"}))
    for processor in processors:
        provider.add_span_processor(processor)
    span = provider.get_tracer("test").start_as_current_span

    def operation(name, tokens_in, tokens_out):
        usage = {"gen_ai.usage.input_tokens": tokens_in, "gen_ai.usage.output_tokens": tokens_out}
        return {"gen_ai.operation.name": name, "gen_ai.request.model": "scout", **usage}

    with span("invoke_agent finder", attributes=operation("invoke_agent", 3000, 150)) as turn:
        with span("chat scout", attributes=operation("chat", 1000, 100)):
            counts = {"prompt": 1000, "completion": 100, "prompt_details.cache_read": 400}
            inner = {f"llm.token_count.{name}": count for name, count in counts.items()}
            with span("ChatCompletion", attributes={"openinference.span.kind": "LLM", **inner}):
                trace.get_current_span().add_event("First Token Stream Event")
        with pytest.raises(OSError), span("look", attributes={"openinference.span.kind": "TOOL"}):
            raise OSError("too dark")
        with span("chat scout", attributes=operation("chat", 2000, 50)):
            pass
    provider.shutdown()
    return trace.format_trace_id(turn.get_span_context().trace_id)


def stored_spans(home):
    unpacker = msgpack.Unpacker()
    with closing(sqlite3.connect(home / "traces.sqlite")) as store:
        for (batch,) in store.execute("SELECT spans FROM batches"):
            unpacker.feed(zstandard.decompress(batch))
    return list(unpacker)


@pytest.mark.parametrize(
    ("processor", "compression"),
    [(BatchSpanProcessor, Compression.Gzip), (SimpleSpanProcessor, Compression.NoCompression)],
)
def test_the_sdks_turn_is_counted_once_and_survives_a_kill(serve, run, home, processor, compression):
    engine, url = serve()
    sent, exporter = (
        InMemorySpanExporter(),
        OTLPSpanExporter(f"{url}/v1/traces", compression=compression, timeout=PATIENCE),
    )
    trace_id = take_a_turn(processor(exporter), SimpleSpanProcessor(sent))
    engine.kill()
    engine.wait()
    serve()

    def outline(span):
        parent = span.parent and trace.format_span_id(span.parent.span_id)
        return trace_id, trace.format_span_id(span.context.span_id), parent, span.name, span.start_time, span.end_time

    tree = [
        tuple(span[key] for key in ("trace", "id", "parent", "name", "start", "end")) for span in stored_spans(home)
    ]
    assert len(tree) == 5
    assert sorted(tree) == sorted(map(outline, sent.get_finished_spans()))

    usage = json.loads(run("usage", "--json"))
    (turn,) = usage["turns"]
    assert (turn["trace"], turn["name"], turn["service"]) == (trace_id, "invoke_agent finder", "kitchen")
    assert (turn["calls"], turn["errors"], turn["cost_usd"]) == (2, 1, pytest.approx(DOLLARS))
    assert turn["tokens"] == {"input": 3000, "output": 150, "cache_read": 400, "cache_write": 0, "reasoning": 0}
    assert [(call["round"], call["first_token_s"] is None) for call in usage["rounds"]] == [(2, True), (1, False)]
    assert [(tool["tool"], tool["failures"]) for tool in usage["slowest_tools"]] == [("look", 1)]


def test_a_running_engine_is_joined_and_its_board_is_exported(serve, run, tmp_path):
    serve()
    _, url = serve()
    take_a_turn(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces", timeout=PATIENCE)))
    assert "this week" in run("usage")
    run("export", "usage", "-o", tmp_path / "usage.md")
    assert "$0.0069" in (tmp_path / "usage.md").read_text()


def test_info_reads_what_the_sdk_encodes(serve, run, tmp_path):
    kept = InMemorySpanExporter()
    trace_id = take_a_turn(SimpleSpanProcessor(kept))
    (tmp_path / "turn.pb").write_bytes(encode_spans(kept.get_finished_spans()).SerializeToString())
    found = json.loads(run("info", tmp_path / "turn.pb", "--json"))
    assert (found["kind"], found["spans"], found["first_trace_id"]) == ("traces", 5, trace_id)
    assert (found["model_calls"], found["cost_usd"]) == (2, pytest.approx(DOLLARS))


def ask_and_stop(run, peer, engine):
    run("model", "add", "scout", "--url", f"{peer.url}/v1")
    assert "hush-c" in run("ask", "hush-a")
    run("stop")
    assert engine.wait(PATIENCE) == 0


@pytest.mark.parametrize("captures", ["false", "true"])
def test_a_turn_is_exported_with_its_words_only_if_asked(serve, run, peer, captures):
    engine, _ = serve(
        OTEL_EXPORTER_OTLP_ENDPOINT=peer.url,
        OTEL_EXPORTER_OTLP_HEADERS="x-team=robots",
        OTEL_SERVICE_NAME="desk",
        OTEL_BSP_SCHEDULE_DELAY="600000",
        OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=captures,
    )
    ask_and_stop(run, peer, engine)

    ((headers, body),) = peer.exports
    (resource,) = ExportTraceServiceRequest.FromString(body).resource_spans
    assert headers["x-team"] == "robots"
    assert {pair.key: pair.value.string_value for pair in resource.resource.attributes}["service.name"] == "desk"
    spans = [span for scope in resource.scope_spans for span in scope.spans]
    (turn,) = [span for span in spans if span.name.startswith("invoke_agent")]
    calls = [span for span in spans if span.name == "chat scout"]
    assert [call.parent_span_id for call in calls] == [turn.span_id] * 2
    assert {pair.key: pair.value.int_value for pair in calls[0].attributes}["gen_ai.usage.input_tokens"] == 1000
    assert {"execute_tool get_canvas", "agent call"} <= {span.name for span in spans}
    assert set(re.findall(rb"hush-.", body)) == ({b"hush-a", b"hush-b", b"hush-c"} if captures == "true" else set())


@pytest.mark.parametrize(
    ("variables", "kinds"),
    [
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}, {"application/json"}),
        ({"OTEL_SDK_DISABLED": "TRUE"}, set()),
        ({"OTEL_TRACES_EXPORTER": "none"}, set()),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, set()),
    ],
)
def test_the_standard_variables_steer_the_export(serve, run, peer, variables, kinds):
    engine, _ = serve(OTEL_EXPORTER_OTLP_ENDPOINT=peer.url, **variables)
    run("call", "list_canvases")
    run("stop")
    assert engine.wait(PATIENCE) == 0
    assert {headers["Content-Type"] for headers, _ in peer.exports} == kinds


def test_an_engine_does_not_take_back_what_it_exports(serve, run, peer):
    _, url = serve(OTEL_EXPORTER_OTLP_ENDPOINT=peer.url, OTEL_BSP_SCHEDULE_DELAY="10")
    run("call", "list_canvases")
    wait_for(lambda: peer.exports)
    echo = ExportTraceServiceRequest.FromString(peer.exports[0][1])
    # As a model call, it would show in usage if it were taken.
    tokens = echo.resource_spans[0].scope_spans[0].spans[0].attributes.add(key="gen_ai.usage.input_tokens")
    tokens.value.int_value = 5

    def post_and_count():
        request = Request(f"{url}/v1/traces", echo.SerializeToString(), {"Content-Type": "application/x-protobuf"})
        urlopen(request, timeout=PATIENCE).close()
        return len(json.loads(run("usage", "--json"))["turns"])

    assert post_and_count() == 0
    echo.resource_spans[0].ClearField("resource")
    assert post_and_count() == 1
