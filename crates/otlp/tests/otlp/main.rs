//! OTLP as requests and as files. Protobuf is written by the OpenTelemetry project's own types.

mod files;
mod receiver;
#[path = "../../../../fuzz/src/seed.rs"]
mod seed;

use std::io::Write;

use canvas_model::{Span, SpanEvent, SpanId, TraceId};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{AnyValue, ArrayValue, KeyValue, KeyValueList, any_value},
    resource::v1::Resource,
    trace::v1::{self as sent, ResourceSpans, ScopeSpans},
};
use prost::Message;
use serde_json::{Value, json};

const TRACE: &str = "05b8efff798038103d269b633813fc60";

/// What [`as_json`] and [`as_protobuf`] both say.
fn expected() -> Span {
    let object = |value: Value| value.as_object().unwrap().clone();
    Span {
        trace: TRACE.parse::<TraceId>().unwrap(),
        id: SpanId(0xeee19b7ec3c1b174),
        parent: Some(SpanId(0xeee19b7ec3c1b173)),
        name: "chat gpt-4o".into(),
        service: "scout".into(),
        start: 1_544_712_660_000_000_001,
        end: Some(1_544_712_661_000_000_000),
        error: Some("too long".into()),
        attributes: object(json!({
            "gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 1000, "list": [true, 0.5, -2], "map": {"é": null},
        })),
        events: vec![SpanEvent {
            time: 7,
            name: "exception".into(),
            attributes: object(json!({"exception.message": "too long"})),
        }],
    }
}

fn as_json() -> Value {
    let span = json!({
        "traceId": TRACE.to_uppercase(), "spanId": "eee19b7ec3c1b174", "parentSpanId": "eee19b7ec3c1b173",
        "name": "chat gpt-4o", "kind": 3, "fromTheFuture": {"a": 1}, "links": null, "status": {"code": 2},
        "startTimeUnixNano": "1544712660000000001", "endTimeUnixNano": 1_544_712_661_000_000_000u64,
        "attributes": [
            {"key": "gen_ai.request.model", "value": {"stringValue": "gpt-4o"}},
            {"key": "gen_ai.usage.input_tokens", "value": {"intValue": "1000"}},
            {"key": "list", "value": {"arrayValue": {"values": [{"boolValue": true}, {"doubleValue": 0.5}, {"intValue": -2}]}}},
            {"key": "map", "value": {"kvlistValue": {"values": [{"key": "é", "value": {}}]}}},
        ],
        "events": [{"timeUnixNano": "7", "name": "exception", "attributes": [{"key": "exception.message", "value": {"stringValue": "too long"}}]}],
    });
    let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": "scout"}}]});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "test"}, "spans": [span]}]}]})
}

fn any(value: &Value) -> AnyValue {
    use any_value::Value::*;
    let value = match value {
        Value::Null => None,
        Value::Bool(flag) => Some(BoolValue(*flag)),
        Value::Number(number) => number.as_i64().map(IntValue).or(number.as_f64().map(DoubleValue)),
        Value::String(text) => Some(StringValue(text.clone())),
        Value::Array(items) => Some(ArrayValue(crate::ArrayValue { values: items.iter().map(any).collect() })),
        Value::Object(fields) => Some(KvlistValue(KeyValueList { values: pairs(fields) })),
    };
    AnyValue { value }
}

fn pairs(fields: &serde_json::Map<String, Value>) -> Vec<KeyValue> {
    fields
        .iter()
        .map(|(key, value)| KeyValue { key: key.clone(), value: Some(any(value)), ..Default::default() })
        .collect()
}

fn as_protobuf(spans: &[Span]) -> Vec<u8> {
    let event = |event: &SpanEvent| sent::span::Event {
        time_unix_nano: event.time,
        name: event.name.clone(),
        attributes: pairs(&event.attributes),
        ..Default::default()
    };
    let span = |span: &Span| sent::Span {
        trace_id: span.trace.0.to_be_bytes().into(),
        span_id: span.id.0.to_be_bytes().into(),
        parent_span_id: span.parent.map(|parent| parent.0.to_be_bytes().into()).unwrap_or_default(),
        name: span.name.clone(),
        flags: 257,
        start_time_unix_nano: span.start,
        end_time_unix_nano: span.end.unwrap_or(0),
        attributes: pairs(&span.attributes),
        events: span.events.iter().map(event).collect(),
        status: span.error.clone().map(|message| sent::Status { message, code: 2 }),
        ..Default::default()
    };
    let resource =
        Resource { attributes: pairs(json!({"service.name": "scout"}).as_object().unwrap()), ..Default::default() };
    let scope_spans = vec![ScopeSpans { spans: spans.iter().map(span).collect(), ..Default::default() }];
    let resource_spans = vec![ResourceSpans { resource: Some(resource), scope_spans, ..Default::default() }];
    ExportTraceServiceRequest { resource_spans }.encode_to_vec()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
}
