"""An engine with its REST API and its OTLP receiver, on ports that the system chooses."""

from __future__ import annotations

import re
import subprocess
from contextlib import closing
from http.client import HTTPConnection

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from .home import AGENT, PATIENCE, Home, Refused


class Ports:
    def __init__(self, home: Home) -> None:
        self.home, self.key = home, ""
        # By "pages" and "traces". Each is here only while our engine holds it.
        self.open: dict[str, int] = {}

    def launch(self) -> subprocess.Popen[str]:
        """It becomes the engine, joins the one that runs, or loses a race and ends."""
        words = ["serve", "--headless", "--http", "127.0.0.1:0", "--otlp", "127.0.0.1:0"]
        return self.home.start(*words, stderr=subprocess.PIPE)

    def await_opening(self, process: subprocess.Popen[str]) -> bool:
        assert process.stderr
        found, said = {}, ""
        for said in process.stderr:
            if match := re.search(r"(pages|traces) at http://[^:]+:(\d+)", said):
                found[match[1]] = int(match[2])
            if len(found) == 2:
                self.open = found
                return True
        if "already serves" not in said:
            raise RuntimeError(f"the engine did not start: {said}")
        return False

    def serve(self) -> subprocess.Popen[str]:
        while not self.await_opening(process := self.launch()):
            pass
        self.key = self.key or self.home.run("key", "add", "trial", "--agent", AGENT).strip()
        return process

    def send(self, port: str, method: str, path: str, body: bytes, headers: dict[str, str]) -> bytes:
        if not (number := self.open.get(port)):
            raise ConnectionError("the port is closed")
        with closing(HTTPConnection("127.0.0.1", number, timeout=PATIENCE)) as connection:
            try:
                connection.request(method, path, body, headers)
            except (BrokenPipeError, ConnectionResetError):
                # A body that is too large is refused before it is all sent.
                if not connection.sock:
                    raise
            answer = connection.getresponse()
            if answer.status >= 300:
                raise Refused(f"{answer.status} {answer.read().decode(errors='replace')}")
            return answer.read()

    def rest(self, method: str, path: str, body: bytes = b"") -> bytes:
        headers = {"Authorization": f"Bearer {self.key}"}
        return self.send("pages", method, f"/api/agents/{AGENT}/canvas{path}", body, headers)

    def otlp(self, body: bytes, kind: str = "x-protobuf", encoding: str = "identity") -> bytes:
        headers = {"Content-Type": f"application/{kind}", "Content-Encoding": encoding}
        return self.send("traces", "POST", "/v1/traces", body, headers)


def span_request(number: int, name: str) -> bytes:
    """One span, in a trace of its own."""
    request = ExportTraceServiceRequest()
    span = request.resource_spans.add().scope_spans.add().spans.add(name=name)
    span.trace_id, span.span_id = (number + 1).to_bytes(16, "big"), (number + 1).to_bytes(8, "big")
    span.start_time_unix_nano, span.end_time_unix_nano = 10**18, 10**18 + 1
    return bytes(request.SerializeToString())
