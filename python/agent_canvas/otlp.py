"""Spans as OTLP's JSON, which is how a run keeps those that belong to no world."""

from __future__ import annotations

from typing import Any

from .shapes import Payload

FAILED = 2


def _value(value: Any) -> Payload:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and value < 2**63:
        return {"intValue": str(value)}
    if isinstance(value, (int, float)):
        return {"doubleValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_value, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    return {} if value is None else {"stringValue": value}


def _pairs(fields: Payload) -> list[Payload]:
    return [{"key": key, "value": _value(value)} for key, value in fields.items()]


def _span(span: Payload) -> Payload:
    return {
        "traceId": span["trace"],
        "spanId": span["id"],
        "parentSpanId": span["parent"] or "",
        "name": span["name"],
        "startTimeUnixNano": str(span["start"]),
        "endTimeUnixNano": str(span["end"]),
        "attributes": _pairs(span["attributes"]),
        "events": [
            {"timeUnixNano": str(event["time"]), "name": event["name"], "attributes": _pairs(event["attributes"])}
            for event in span["events"]
        ],
        "status": {} if span["error"] is None else {"code": FAILED, "message": span["error"]},
    }


def request(spans: list[Payload]) -> Payload:
    """Of spans that have ended."""
    services: dict[str, list[Payload]] = {}
    for span in spans:
        services.setdefault(span["service"], []).append(_span(span))
    return {
        "resourceSpans": [
            {"resource": {"attributes": _pairs({"service.name": service})}, "scopeSpans": [{"spans": own}]}
            for service, own in services.items()
        ]
    }
