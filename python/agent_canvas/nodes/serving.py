"""A node set's worker: it answers one request at a time, until it is told to end."""

from __future__ import annotations

import contextlib
import faulthandler
import inspect
import os
import random
import signal
import sys
import traceback
from types import ModuleType
from typing import Any, Iterator

import numpy as np
import zmq

from . import policies
from .declaring import Context
from .describing import NodeType, node_types
from .importing import import_set
from .packing import Packer, as_input, unpack


class _Ending(BaseException):
    """Not SystemExit, which a node may raise and only fail by."""


def _arguments(node_type: NodeType, given: dict[str, Any]) -> dict[str, Any]:
    return {
        port["name"]: as_input(port["type"], given[port["name"]])
        for port in node_type.inputs
        if given.get(port["name"]) is not None or (port["required"] and port["name"] in given)
    }


def _outputs(node_type: NodeType, result: Any, packer: Packer) -> list[tuple[str, Any]]:
    outputs = []
    for port, value in node_type.each_output(result):
        try:
            outputs.append((port["name"], packer.plain(value, port["type"])))
        except (TypeError, ValueError) as error:
            raise type(error)(f"output {port['name']}: {error}") from None
    return outputs


class _Server:
    def __init__(self, address: str) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.connect(address)
        self._module = ModuleType("unloaded")
        self._files: list[str] = []
        self._types: dict[str, NodeType] = {}
        self._objects: dict[int, Any] = {}
        self._forgotten: list[int] = []
        self._is_initialised = self._may_interrupt = False
        self._loop: Any = None

    def run(self) -> None:
        signal.signal(signal.SIGINT, self._interrupt)
        signal.signal(signal.SIGTERM, self._end)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, all_threads=False)
        with contextlib.suppress(_Ending):
            while True:
                request = self._receive()
                if request["do"] != "forget":
                    self._socket.send_multipart(self._reply(request), copy=False)
                self._close(self._forgotten)
        self._close(list(self._objects))
        if self._is_initialised:
            self._hook("shutdown")

    def _interrupt(self, *_: object) -> None:
        if self._may_interrupt:
            raise KeyboardInterrupt("the run was stopped")

    def _end(self, *_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise _Ending

    @contextlib.contextmanager
    def _interruptible(self, may: bool) -> Iterator[None]:
        before, self._may_interrupt = self._may_interrupt, may
        try:
            yield
        finally:
            self._may_interrupt = before

    def _receive(self) -> dict[str, Any]:
        # In short waits, since a signal that reaches another thread wakes nothing here.
        while not self._socket.poll(250):
            pass
        frames = self._socket.recv_multipart(copy=False)
        request: dict[str, Any] = {**unpack(frames), "frames": frames[1:]}
        if request["do"] == "forget":
            self._forgotten.append(request["instance"])
        return request

    def _reply(self, request: dict[str, Any]) -> list[Any]:
        packer = Packer()
        try:
            with self._interruptible(True):
                fields = getattr(self, f"_{request['do']}")(request, packer)
            return packer.message(**{"is": "done"}, **fields)
        except _Ending:
            raise
        except BaseException as error:  # noqa: BLE001
            return Packer().message(**{"is": "failed"}, **self._explain(error))

    def _explain(self, error: BaseException) -> dict[str, str]:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename not in self._files:
            trace = trace.tb_next
        own = [(one.filename, one.lineno) for one in traceback.extract_tb(trace) if one.filename in self._files]
        said = str(error)
        if isinstance(error, SyntaxError) and error.filename in self._files:
            own, said = [(error.filename, error.lineno)], error.msg
        place = f" ({os.path.basename(own[-1][0])}, line {own[-1][1]})" if own else ""
        summary = ": ".join([type(error).__name__, *said.splitlines()[:1]])[:400] + place
        whole = "".join(traceback.format_exception(type(error), error, trace))[-32_000:]
        texts = {
            key: text.encode(errors="replace").decode() for key, text in [("summary", summary), ("traceback", whole)]
        }
        print(texts["traceback"], end="", file=sys.stderr)
        return texts

    def _awaited(self, result: Any) -> Any:
        if not inspect.isawaitable(result):
            return result
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(result)

    def _hook(self, name: str) -> None:
        self._awaited(getattr(self._module, name, lambda: None)())

    def _close(self, instances: list[int]) -> None:
        while instances:
            try:
                self._awaited(getattr(self._objects.pop(instances.pop(), None), "close", lambda: None)())
            except Exception as error:  # noqa: BLE001
                self._explain(error)

    def _ask(self, what: str, name: str, value: object) -> Any:
        packer = Packer()
        message = packer.message(**{"is": what}, name=str(name), value=packer.plain(value))
        with self._interruptible(False):
            self._socket.send_multipart(message, copy=False)
            answer = self._receive()
            while answer["do"] != "answer":
                answer = self._receive()
        if answer["error"]:
            raise ValueError(answer["error"])
        return answer["value"]

    def _load(self, request: dict[str, Any], _: Packer) -> dict[str, Any]:
        self._files = request["files"]
        if request["policy"] is not None:
            # It finds its project's modules as it would if it were run.
            sys.path[:0] = [os.path.dirname(request["path"]), os.getcwd()]
        self._module = import_set(
            request["path"], {file: code.bytes for file, code in zip(self._files, request["frames"])}
        )
        if request["policy"] is not None:
            self._module = policies.node_set(self._module, request["policy"])
        self._types = node_types(request["name"], self._module)
        shared = {name: node_type.batch for name, node_type in self._types.items() if node_type.is_shared}
        return {"value": [node_type.description for node_type in self._types.values()], "shared": shared}

    def _seed(self, request: dict[str, Any], _: Packer) -> dict[str, Any]:
        random.seed(request["seed"])
        np.random.seed(divmod(request["seed"], 1 << 32))
        if "torch" in sys.modules:
            # On a processor it reads only 32 bits of its seed.
            sys.modules["torch"].manual_seed(random.getrandbits(32))
        return {}

    def _initialise(self, *_: object) -> dict[str, Any]:
        if not self._is_initialised:
            self._hook("initialise" if hasattr(self._module, "initialise") else "initialize")
            self._is_initialised = True
        return {}

    def _type_for(self, request: dict[str, Any]) -> NodeType:
        self._initialise()
        if request["node_type"] not in self._types:
            raise LookupError(f"the node set no longer has {request['node_type']}")
        return self._types[request["node_type"]]

    def _fire(self, request: dict[str, Any], packer: Packer) -> dict[str, Any]:
        node_type = self._type_for(request)
        arguments = _arguments(node_type, request["inputs"])
        for name in node_type.contexts:
            arguments[name] = Context(request["execution"], request["node"], request["step"], self._ask)
        if node_type.is_class:
            result = self._awaited(self._object(node_type, request)(**arguments))
        else:
            result = self._awaited(node_type.code(**arguments, **node_type.settings(request["settings"])))
        return {"value": _outputs(node_type, result, packer), "is_object": node_type.is_class}

    def _batch(self, request: dict[str, Any], packer: Packer) -> dict[str, Any]:
        node_type = self._type_for(request)
        firings = [_arguments(node_type, inputs) for inputs in request["firings"]]
        columns = {name: [firing.get(name) for firing in firings] for name in set().union(*firings)}
        results = self._awaited(node_type.code(**columns, **node_type.settings(request["settings"])))
        return {"value": [_outputs(node_type, result, packer) for result in results]}

    def _object(self, node_type: NodeType, request: dict[str, Any]) -> Any:
        if request["instance"] not in self._objects:
            made = node_type.code(**node_type.settings(request["settings"]))
            if request["saved"] is not None:
                self._awaited(
                    made.restore(request["saved"]) if hasattr(made, "save") else vars(made).update(request["saved"])
                )
            self._objects[request["instance"]] = made
        return self._objects[request["instance"]]

    def _save(self, request: dict[str, Any], packer: Packer) -> dict[str, Any]:
        made = self._objects[request["instance"]]
        if hasattr(made, "save"):
            return {"value": packer.plain(self._awaited(made.save()))}
        try:
            return {"value": packer.plain(vars(made))}
        except TypeError as error:
            raise TypeError(f"give {type(made).__name__} save() and restore(saved), since {error}") from None


def serve(address: str) -> None:
    _Server(address).run()
