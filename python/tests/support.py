"""An engine to kill, a mock of one to script, and recordings as the `mcap` package reads them."""

import contextlib
import json
import queue
import struct
import subprocess
import threading
import time
from collections import defaultdict, namedtuple

import msgpack
import zmq
from mcap.exceptions import EndOfFile
from mcap.reader import make_reader
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader

from agent_canvas import home as homes

PATIENCE = 120
Row = namedtuple("Row", "step nanos data")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def finish(process, status=0):
    """Its output and its errors."""
    out, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, errors
    return out, errors


def tell(process):
    process.stdin.write("\n")
    process.stdin.flush()


class Recording:
    """Read from front to back, so that one that is cut short opens too."""

    def __init__(self, path):
        self.path, self.rows, self.layers, self.metadata = path, defaultdict(list), {}, {}
        topics = {}
        with open(path, "rb") as file, contextlib.suppress(EndOfFile, struct.error):
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, Metadata):
                    self.metadata.update(record.metadata)
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic
                    self.layers[record.topic] = json.loads(record.metadata["layer"])
                elif isinstance(record, Message):
                    (data,) = msgpack.unpackb(record.data, raw=False).values()
                    self.rows[topics[record.channel_id]].append(Row(record.sequence, record.log_time, data))
        if "shared" in self.metadata:
            scene = Recording(path.with_name(self.metadata["shared"]))
            self.rows.update(scene.rows)
            self.layers.update(scene.layers)

    def __getitem__(self, topic):
        (row,) = self.rows[topic]
        return row.data

    def values(self, topic):
        return [row.data for row in self.rows[topic]]

    def steps(self, topic):
        return [row.step for row in self.rows[topic]]


def is_finished(path):
    with open(path, "rb") as file:
        data = file.read()
        file.seek(0)
        return len(data) > 16 and data[-8:] == data[:8] and make_reader(file).get_summary() is not None


class Engine:
    def __init__(self, program, home):
        self.program, self.home, self.process = program, home, None

    def start(self, *arguments):
        self.process = subprocess.Popen([self.program, "serve", *arguments], stdin=subprocess.DEVNULL)
        wait_for(lambda: self.process.poll() is not None or homes.is_listening(self.home))
        assert self.process.poll() is None

    def kill(self):
        self.process.kill()
        self.process.wait()

    def recordings(self):
        return sorted((self.home / "recordings").glob("*.mcap"))


class MockEngine:
    """Gives commands, and refuses or withholds on request, which a real engine cannot be made to."""

    def __init__(self):
        self.received, self.outgoing = [], queue.Queue()
        self.refusal, self.withholds, self.answers_pings = None, False, True
        self._context, self._stopping = zmq.Context(), threading.Event()
        self._socket = self._context.socket(zmq.ROUTER)
        self.address = f"127.0.0.1:{self._socket.bind_to_random_port('tcp://127.0.0.1')}"
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()
        self._context.destroy(linger=0)

    def of_type(self, kind):
        return [header for header in self.received if header["type"] == kind]

    def texts(self):
        entries = [entry for header in self.of_type("log") for entry in header["entries"]]
        return [entry["data"]["text"]["text"] for entry in entries if "text" in entry.get("data", {})]

    def command(self, name, argument=None):
        """Returns the error, if any."""
        number = len(self.of_type("result"))
        self.outgoing.put({"type": "command", "id": number, "name": name, "argument": argument})
        wait_for(lambda: len(self.of_type("result")) > number)
        return self.of_type("result")[number].get("error")

    def _run(self):
        peer = None
        while not self._stopping.is_set():
            if self._socket.poll(10):
                peer, packed = self._socket.recv_multipart()[:2]
                self._answer(msgpack.unpackb(packed, raw=False))
            while peer and not self.outgoing.empty():
                self._socket.send_multipart([peer, msgpack.packb({"v": 1, **self.outgoing.get()}, use_bin_type=True)])

    def _answer(self, header):
        self.received.append(header)
        if header["type"] == "hello":
            self.outgoing.put({"type": "welcome", "seq": 0, "window": 1 << 20, "window_messages": 4})
        elif header["type"] == "ping" and self.answers_pings:
            self.outgoing.put({"type": "pong"})
        elif "seq" in header and not self.withholds:
            if self.refusal:
                self.outgoing.put({"type": "error", "seq": header["seq"], "error": self.refusal})
            self.outgoing.put({"type": "ack", "seq": header["seq"]})
