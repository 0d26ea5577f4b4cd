//! OTLP's JSON, as the specification has it and as Tempo, Jaeger and protobuf's own printers write it.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE},
};
use canvas_model::SpanEvent;
use serde::{Deserialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use serde_json::Value;

use crate::batch::{Attributes, Batch, FREE_VALUES, STATUS_ERROR, STATUS_OK, Sent, Unreadable, float};

/// Real objects take more. `{"intValue":1},` takes 15.
const BYTES_PER_OBJECT: usize = 12;

/// Any field may be left out, or be null.
type List<T> = Option<Vec<T>>;

/// A request, a resource's spans, or what a tracing service wraps them in.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with resourceSpans")]
struct Holder {
    #[serde(alias = "resource_spans", alias = "batches")]
    resource_spans: List<Holder>,
    #[serde(alias = "result")]
    trace: Option<Box<Holder>>,
    resource: Option<Resource>,
    #[serde(alias = "scope_spans")]
    scope_spans: List<Scope>,
    #[serde(alias = "instrumentation_library_spans")]
    instrumentation_library_spans: List<Scope>,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource")]
struct Resource {
    attributes: List<Pair>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with spans")]
struct Scope {
    spans: List<JsonSpan>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a span")]
struct JsonSpan {
    #[serde(alias = "trace_id")]
    trace_id: Option<String>,
    #[serde(alias = "span_id")]
    span_id: Option<String>,
    #[serde(alias = "parent_span_id")]
    parent_span_id: Option<String>,
    name: Option<Text>,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Option<Nanos>,
    #[serde(alias = "end_time_unix_nano")]
    end_time_unix_nano: Option<Nanos>,
    attributes: List<Pair>,
    events: List<Event>,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an event")]
struct Event {
    #[serde(alias = "time_unix_nano")]
    time_unix_nano: Option<Nanos>,
    name: Option<Text>,
    attributes: List<Pair>,
}

#[derive(Deserialize)]
#[serde(expecting = "a status")]
struct Status {
    code: Option<Value>,
    message: Option<Text>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a key and a value")]
struct Pair {
    key: Option<String>,
    value: Option<Any>,
}

#[derive(Deserialize)]
#[serde(from = "Typed")]
struct Any(Value);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object such as {\"stringValue\": …}")]
struct Typed {
    #[serde(alias = "string_value", alias = "bytesValue", alias = "bytes_value")]
    string_value: Option<Text>,
    #[serde(alias = "bool_value")]
    bool_value: Option<bool>,
    #[serde(alias = "int_value")]
    int_value: Option<Value>,
    #[serde(alias = "double_value")]
    double_value: Option<Value>,
    #[serde(alias = "array_value")]
    array_value: Option<Values<Any>>,
    #[serde(alias = "kvlist_value")]
    kvlist_value: Option<Values<Pair>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with values")]
struct Values<T> {
    values: List<T>,
}

/// JavaScript writes half of a character where it has shortened a text, which a `String` would refuse.
#[derive(Deserialize)]
#[serde(from = "ByteBuf")]
struct Text(String);

#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Nanos(u64);

impl From<ByteBuf> for Text {
    fn from(bytes: ByteBuf) -> Self {
        Self(String::from_utf8(bytes.into_vec()).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into()))
    }
}

impl TryFrom<Value> for Nanos {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let value = number(value);
        let rounded = || value.as_f64().filter(|nanos| *nanos >= 0.0).map(|nanos| nanos as u64);
        value.as_u64().or_else(rounded).map(Self).ok_or("a time is a count of nanoseconds since 1970")
    }
}

impl From<Typed> for Any {
    fn from(typed: Typed) -> Self {
        let list = |list: Values<Any>| list.values.into_iter().flatten().map(|item| item.0).collect();
        let value = (typed.string_value.map(|text| text.0.into()))
            .or(typed.bool_value.map(Value::Bool))
            .or(typed.int_value.map(number))
            .or(typed.double_value.map(number).map(|value| value.as_f64().map_or(value, float)))
            .or(typed.array_value.map(list))
            .or(typed.kvlist_value.map(|list| attributes(list.values).into()));
        Self(value.unwrap_or_default())
    }
}

/// Any number may come in a string.
fn number(value: Value) -> Value {
    value.as_str().and_then(|text| text.parse().ok()).map_or(value, Value::Number)
}

fn attributes(pairs: List<Pair>) -> Attributes {
    let pair = |pair: Pair| (pair.key.unwrap_or_default(), pair.value.map(|any| any.0).unwrap_or_default());
    pairs.unwrap_or_default().into_iter().map(pair).collect()
}

/// Tempo and Jaeger leave out the zeros that an id begins with. Base64 of 8 or 16 bytes always ends in `=`.
fn id(text: Option<&str>, bytes: usize, may_be_short: bool) -> Option<Vec<u8>> {
    match text.unwrap_or_default() {
        "" => Some(Vec::new()),
        base64 if base64.ends_with('=') => BASE64_STANDARD.decode(base64).or(BASE64_URL_SAFE.decode(base64)).ok(),
        hex if hex.len() == 2 * bytes || may_be_short && hex.len() < 2 * bytes => {
            let number = u128::from_str_radix(hex, 16).ok().filter(|_| !hex.starts_with('+'))?;
            Some(number.to_be_bytes()[16 - bytes..].into())
        }
        _ => None,
    }
}

impl Holder {
    fn pour(self, batch: &mut Batch, is_file: bool) {
        let inner = self.resource_spans.into_iter().flatten().chain(self.trace.map(|trace| *trace));
        inner.for_each(|holder| holder.pour(batch, is_file));
        let Some(source) = batch.source(&attributes(self.resource.and_then(|resource| resource.attributes))) else {
            return;
        };
        let scopes = self.scope_spans.into_iter().chain(self.instrumentation_library_spans).flatten();
        for span in scopes.filter_map(|scope| scope.spans).flatten() {
            if batch.spans.is_empty() {
                batch.first_trace_id.clone_from(&span.trace_id);
            }
            batch.take(&source, span.into_sent(is_file));
        }
    }
}

impl JsonSpan {
    fn into_sent(self, is_file: bool) -> Sent {
        let text = |text: Option<Text>| text.map(|text| text.0).unwrap_or_default();
        let nanos = |time: Option<Nanos>| time.map_or(0, |time| time.0);
        let event = |event: Event| SpanEvent {
            time: nanos(event.time_unix_nano),
            name: text(event.name),
            attributes: attributes(event.attributes),
        };
        let (code, message) = self.status.map_or((None, None), |status| (status.code, status.message));
        Sent {
            trace: id(self.trace_id.as_deref(), 16, is_file),
            id: id(self.span_id.as_deref(), 8, is_file),
            parent: id(self.parent_span_id.as_deref(), 8, is_file),
            name: text(self.name),
            start: nanos(self.start_time_unix_nano),
            end: nanos(self.end_time_unix_nano),
            status: match code.map(number).unwrap_or_default() {
                code if code == "STATUS_CODE_ERROR" => STATUS_ERROR,
                code if code == "STATUS_CODE_OK" => STATUS_OK,
                code => code.as_u64().unwrap_or(0),
            },
            message: text(message),
            attributes: attributes(self.attributes),
            events: self.events.into_iter().flatten().map(event).collect(),
        }
    }
}

fn check_density(bytes: &[u8]) -> Result<(), Unreadable> {
    let objects = memchr::memchr2_iter(b'{', b'[', bytes).count();
    if objects <= FREE_VALUES + bytes.len() / BYTES_PER_OBJECT { Ok(()) } else { Err(Unreadable::too_dense()) }
}

fn unreadable(error: &serde_json::Error) -> Unreadable {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let cause = if error.is_eof() { "the JSON is cut short" } else { &cause[..cause.floor_char_boundary(200)] };
    Unreadable(format!("line {}, column {}: {}", error.line(), error.column(), cause.replace(char::is_control, " ")))
}

pub(crate) fn read_request(bytes: &[u8], batch: &mut Batch) -> Result<(), Unreadable> {
    check_density(bytes)?;
    let request: Holder = serde_json::from_slice(bytes).map_err(|error| unreadable(&error))?;
    request.pour(batch, false);
    Ok(())
}

/// Objects or arrays of them, one after another. Gives a warning if the last is still being written.
pub(crate) fn read_file(bytes: &[u8], batch: &mut Batch) -> Result<Option<String>, Unreadable> {
    fn each<T: DeserializeOwned>(bytes: &[u8], mut take: impl FnMut(T)) -> serde_json::Result<()> {
        serde_json::Deserializer::from_slice(bytes).into_iter().try_for_each(|value| value.map(&mut take))
    }
    check_density(bytes)?;
    let read = match bytes.trim_ascii_start().starts_with(b"[") {
        true => each(bytes, |all: Vec<Holder>| all.into_iter().for_each(|holder| holder.pour(batch, true))),
        false => each(bytes, |holder: Holder| holder.pour(batch, true)),
    };
    match read {
        Err(error) if error.is_eof() && !batch.spans.is_empty() => {
            Ok(Some(format!("{}; what comes before is read", unreadable(&error))))
        }
        other => other.map(|()| None).map_err(|error| unreadable(&error)),
    }
}
