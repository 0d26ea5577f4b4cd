"""What an agent thinks and calls, on its way to a world's recording or to the engine's traces."""

from __future__ import annotations

import contextvars
import secrets
import time
import traceback
from typing import TYPE_CHECKING, Any, Mapping

from . import genai
from .errors import describe
from .shapes import Payload
from .values import Copier, text_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .canvas import Canvas
    from .journal import Journal

PATH = "spans"
# Of one keyword's value, and of all that a span is given.
VALUE_ROOM = 4 << 20
SPAN_ROOM = 16 << 20
# So many spans, or bytes of them, wait for the next batch.
MOST_WAITING = 256
WAITING_BYTES = 4 << 20

_current: contextvars.ContextVar[Span | None] = contextvars.ContextVar("agent_canvas.span", default=None)


class Span:
    """One piece of work, from `Canvas.span` or `World.span`. It runs until `end`, or the end of its `with`.

    A model call takes `model`, `provider`, `system`, `messages`, `reply`, `thinking`, `tools`, `images` (the paths of
    the layers that it saw), `input_tokens`, `output_tokens`, `cached_tokens`, `reasoning_tokens`, `round`,
    `max_rounds`, `context` (tokens by part) and `context_limit`. A tool call takes `tool`, `arguments` and `result`;
    an agent, `agent` and `conversation`; a recall, `query` and `memories`. Any span takes `attributes`.
    """

    def __init__(self, tracer: Tracer, fields: Payload, world: Journal | None) -> None:
        self._tracer, self._fields, self._world = tracer, fields, world
        self._moment = (world._time or world._now()) if world else (0, 0)
        self._began = time.monotonic_ns()
        self._size = 0
        self._sizes: dict[str, int] = {}
        self._outer: list[Span | None] = []

    @property
    def trace_id(self) -> str:
        """32 hex digits."""
        return str(self._fields["trace"])

    def __enter__(self) -> Span:  # noqa: PYI034
        self._outer.append(_current.get())
        _current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # A generator can be finished in another context, whose span is then none of ours.
        outer = self._outer.pop()
        if _current.get() is self:
            _current.set(outer)
        self.end(error)

    def set(self, **facts: Unpack[genai.Facts]) -> None:
        """Adds what has become known, such as `reply` and the tokens. Values are copied at the call."""
        self._set(facts)
        if self._fields["end"] is not None:
            self._tracer.changed(self)

    def first_token(self) -> None:
        """Notes the time to the first token. Later calls do nothing."""
        self._fields["attributes"].setdefault(genai.FIRST_TOKEN, (time.monotonic_ns() - self._began) / 1e9)

    def event(self, name: str, **attributes: Any) -> None:
        """Notes something that happened now."""
        self._event(self._now(), name, attributes)

    def end(self, error: BaseException | str | None = None) -> None:
        """With `error`, as failed. Later calls do nothing."""
        if self._fields["end"] is not None:
            return
        if type(error).__name__ == "CancelledError":
            self.event("cancelled")
            error = None
        elif isinstance(error, BaseException):
            error = self._note_exception(error)
        self._finish(self._now(), None if error is None else text_of(error))

    def _now(self) -> int:
        """The wall clock may be set back while a span runs."""
        return int(self._fields["start"]) + time.monotonic_ns() - self._began

    def _copy(self, value: Any) -> Any:
        room = min(VALUE_ROOM, SPAN_ROOM - self._size)
        copier = Copier(room)
        copied = copier.copy(value)
        self._size += room - copier.room
        return copied

    def _set(self, facts: Mapping[str, Any]) -> None:
        given = {keyword: value for keyword, value in facts.items() if value is not None}
        attributes = self._fields["attributes"]
        for keyword, value in given.items():
            # A value that replaces another takes its room.
            self._size = before = self._size - (0 if keyword in genai.PREFIXES else self._sizes.get(keyword, 0))
            attributes.update(genai.attributes(keyword, self._copy(value)))
            self._sizes[keyword] = self._size - before
        for keyword, operation in genai.OPERATIONS.items():
            if keyword in given:
                attributes.setdefault(genai.OPERATION, operation)

    def _event(self, nanos: int, name: str, attributes: Mapping[str, Any]) -> None:
        if self._size < SPAN_ROOM:
            self._size += 1024
            event = {"time": nanos, "name": text_of(name)[:256], "attributes": self._copy(attributes)}
            self._fields["events"].append(event)

    def _note_exception(self, error: BaseException) -> str | None:
        cause = describe(error)
        if cause:
            kind, lines = type(error).__name__, traceback.format_exception(type(error), error, error.__traceback__)
            self._fields["attributes"]["error.type"] = kind
            details = {"type": kind, "message": text_of(error), "stacktrace": "".join(lines)}
            self._event(self._now(), "exception", {f"exception.{key}": text for key, text in details.items()})
        return cause

    def _finish(self, nanos: int, error: str | None) -> None:
        self._fields.update(end=nanos, error=error and error[:4096])
        self._tracer.changed(self)

    def _payload(self) -> Payload:
        fields = self._fields
        return {**fields, "attributes": dict(fields["attributes"]), "events": list(fields["events"])}


class Tracer:
    """A canvas's spans. One that ends before the next batch goes only once."""

    def __init__(self, canvas: Canvas, service: str) -> None:
        self._canvas, self._service = canvas, service
        self.start_afresh()

    def start_afresh(self) -> None:
        self._running: dict[Span, None] = {}
        self._waiting: dict[Span, None] = {}
        self._bytes = 0

    def begin(self, name: str, world: Journal | bool, parent: Span | None, facts: Mapping[str, Any]) -> Span:
        parent = parent or _current.get()
        trace, above = (parent.trace_id, parent._fields["id"]) if parent else (secrets.token_hex(16), None)
        known = {"trace": trace, "id": secrets.token_hex(8), "parent": above, "start": time.time_ns()}
        span = self.make(name, known, self.choose_world(world, parent))
        span._set(facts)
        self.changed(span)
        return span

    def make(self, name: str, known: Payload, world: Journal | None) -> Span:
        blank: Payload = {"service": self._service, "end": None, "error": None, "attributes": {}, "events": []}
        return Span(self, {**blank, **known, "name": text_of(name)[:1024]}, world)

    def choose_world(self, wish: Journal | bool, parent: Span | None) -> Journal | None:
        if not isinstance(wish, bool):
            return wish
        if wish and parent and parent._world and not parent._world.closed:
            return parent._world if parent._world._canvas is self._canvas else None
        worlds = list(self._canvas._worlds.values())
        return worlds[0] if wish and len(worlds) == 1 else None

    def changed(self, span: Span) -> None:
        with self._canvas._lock:
            if self._canvas.closed:
                return
            # A forked child has no sink, and so no batches, until it logs something.
            self._canvas._sink()
            if span._fields["end"] is None:
                self._running[span] = None
            else:
                self._running.pop(span, None)
            self._waiting[span] = None
            self._bytes += span._size
            if len(self._waiting) >= MOST_WAITING or self._bytes >= WAITING_BYTES:
                self.drain()

    def drain(self) -> None:
        """The lock is held."""
        if not self._waiting:
            return
        sink = self._canvas._sink()
        # The wait for room comes first, so that Ctrl+C during it loses nothing.
        sink.wait_for_room()
        waiting, self._waiting, self._bytes = self._waiting, {}, 0
        payloads = {span: span._payload() for span in waiting}
        apart = [payload for span, payload in payloads.items() if not self._write_row(span, payload)]
        if apart:
            sink.spans(apart)

    def cut_off(self, world: Journal | None, error: str | None) -> None:
        """Ends what still runs in a world that is closing, or else all. The lock is held."""
        self.drain()
        for span in list(self._running):
            if world is None:
                span.end(error)
            elif span._world is world:
                # It may go on, and its true end then goes to the traces.
                self._write_row(span, {**span._payload(), "end": span._now(), "error": error and text_of(error)})
        self.drain()

    def _write_row(self, span: Span, payload: Payload) -> bool:
        if span._world is None or span._world.closed:
            return False
        span._world._row(PATH, "span", payload, {}, "accumulate", span._moment)
        return True
