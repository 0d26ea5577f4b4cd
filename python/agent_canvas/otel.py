"""Puts the spans of any framework that OpenTelemetry instruments on a world's clock. Needs `opentelemetry-sdk`."""

from __future__ import annotations

from collections import OrderedDict
from typing import TYPE_CHECKING, Any

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.trace import StatusCode

from . import spans
from .shapes import Payload
from .values import text_of

if TYPE_CHECKING:
    from .canvas import Canvas
    from .world import World

MOST_ADOPTED = 4096


class CanvasSpanProcessor(SpanProcessor):
    """Add it to a `TracerProvider`. A span's world is `world`, or else is found as for `Canvas.span`.

    A framework's trace that begins inside `with canvas.span(...)` becomes part of that span's.
    """

    def __init__(self, canvas: Canvas, world: World | None = None) -> None:
        self._canvas, self._world = canvas, world
        self._running: dict[tuple[int, int], spans.Span] = {}
        # A child can begin after its parent has ended.
        self._adopted: OrderedDict[int, str] = OrderedDict()

    def on_start(self, span: ReadableSpan, parent_context: Any = None) -> None:
        context, above, tracer = span.context, span.parent, self._canvas._tracer
        parent = self._running.get((above.trace_id, above.span_id)) if above else spans._current.get()
        known: Payload = {"id": f"{context.span_id:016x}", "start": span.start_time}
        if parent:
            known.update(trace=parent.trace_id, parent=parent._fields["id"])
        else:
            known.update(trace=self._adopted.get(context.trace_id, f"{context.trace_id:032x}"))
            known.update(parent=f"{above.span_id:016x}" if above else None)
        service = str(span.resource.attributes.get("service.name", ""))
        if service and not service.startswith("unknown_service"):
            known["service"] = service
        own = tracer.make(span.name, known, tracer.choose_world(self._world or True, parent))
        own._set({"attributes": span.attributes})
        self._running[context.trace_id, context.span_id] = own
        if not above and parent:
            self._adopted[context.trace_id] = parent.trace_id
            if len(self._adopted) > MOST_ADOPTED:
                self._adopted.popitem(last=False)
        tracer.changed(own)

    def on_end(self, span: ReadableSpan) -> None:
        own = self._running.pop((span.context.trace_id, span.context.span_id), None)
        if own is None:
            return
        own._fields["name"] = text_of(span.name)
        own._set({"attributes": span.attributes})
        for event in span.events:
            own._event(event.timestamp, event.name, event.attributes or {})
        has_failed = span.status.status_code is StatusCode.ERROR
        own._finish(span.end_time or own._now(), text_of(span.status.description or "") if has_failed else None)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return self._canvas.flush(timeout_millis / 1000)
