//! What both encodings are read into, and what is made of a span in either.

use canvas_model::{Span, SpanEvent, SpanId, TraceId, attribute};
use serde_json::{Map, Value};

pub(crate) type Attributes = Map<String, Value>;

/// The resource attribute that tells which of our processes exported some spans.
pub(crate) const EXPORTER: &str = "agent_canvas.exporter";
/// Attributes that a program may give once for all its spans.
const INHERITED: [&str; 3] = [attribute::WORLD, "session.id", "gen_ai.conversation.id"];
/// Of a text that is copied to each span.
const SHARED_CHARACTERS: usize = 200;
/// Any request may hold so many values, however few bytes it spends on them.
pub(crate) const FREE_VALUES: usize = 1 << 18;
pub(crate) const STATUS_OK: u64 = 1;
pub(crate) const STATUS_ERROR: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

/// The place and the cause, in one line.
#[derive(Debug)]
pub struct Unreadable(pub String);

impl Unreadable {
    /// Empty values cost a byte or two to send, and a hundred to hold.
    pub(crate) fn too_dense() -> Self {
        Self("it holds far more values than real spans of its size do".into())
    }
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}

#[derive(Debug, Default)]
pub struct Batch {
    /// Each has passed [`Span::check`].
    pub spans: Vec<Span>,
    pub rejected: u64,
    /// Of the first that was rejected.
    pub why: Option<String>,
    /// As it was spelt, where that was text.
    pub(crate) first_trace_id: Option<String>,
    /// What this exporter sent is passed over.
    pub(crate) ignored_exporter: Option<String>,
}

/// A span as it was sent. An id that could not be decoded is `None`, and one that was left out is empty.
#[derive(Default)]
pub(crate) struct Sent {
    pub trace: Option<Vec<u8>>,
    pub id: Option<Vec<u8>>,
    pub parent: Option<Vec<u8>>,
    pub name: String,
    pub start: u64,
    pub end: u64,
    pub status: u64,
    pub message: String,
    pub attributes: Attributes,
    pub events: Vec<SpanEvent>,
}

/// What a resource gives its spans.
pub(crate) struct Source {
    service: String,
    inherited: Attributes,
}

impl Batch {
    /// Reads an `ExportTraceServiceRequest`.
    pub fn of_request(bytes: &[u8], encoding: Encoding, ignored_exporter: Option<&str>) -> Result<Self, Unreadable> {
        let mut batch = Self { ignored_exporter: ignored_exporter.map(Into::into), ..Self::default() };
        match encoding {
            Encoding::Protobuf => crate::protobuf::read(bytes, 0..bytes.len(), &mut batch),
            Encoding::Json => crate::json::read_request(bytes, &mut batch),
        }?;
        Ok(batch)
    }

    /// Absent if the resource's spans are to be passed over.
    pub(crate) fn source(&self, resource: &Attributes) -> Option<Source> {
        let text = |key: &str| Some(resource.get(key)?.as_str()?.chars().take(SHARED_CHARACTERS).collect::<String>());
        let inherited = INHERITED.iter().filter_map(|key| Some(((*key).to_owned(), text(key)?.into()))).collect();
        let is_ignored = self.ignored_exporter.is_some() && text(EXPORTER) == self.ignored_exporter;
        (!is_ignored).then(|| Source { service: text("service.name").unwrap_or_default(), inherited })
    }

    pub(crate) fn take(&mut self, source: &Source, sent: Sent) {
        let name = self.why.is_none().then(|| sent.name.chars().take(60).collect::<String>());
        match sent.into_span(source) {
            Ok(span) => self.spans.push(span),
            Err(why) => {
                self.rejected += 1;
                self.why = self.why.take().or(name.map(|name| format!("span {name:?}: {why}")));
            }
        }
    }
}

impl Sent {
    fn into_span(self, source: &Source) -> Result<Span, String> {
        let trace =
            self.trace.and_then(|id| id.try_into().ok()).ok_or("its trace id is not 16 bytes, or 32 hex digits")?;
        let id = self.id.and_then(|id| id.try_into().ok()).ok_or("its id is not 8 bytes, or 16 hex digits")?;
        let parent = self.parent.and_then(|id| if id.is_empty() { Some([0; 8]) } else { id.try_into().ok() });
        let parent = u64::from_be_bytes(parent.ok_or("its parent's id is not 8 bytes, or 16 hex digits")?);
        let start = [self.start, self.end].into_iter().find(|time| *time > 0).ok_or("it has no time")?;

        let mut attributes = self.attributes;
        // Or it would be exported again as one of ours.
        attributes.shift_remove(canvas_traces::OWN);
        for (key, value) in &source.inherited {
            attributes.entry(key).or_insert_with(|| value.clone());
        }
        let kind = attributes.get("error.type").and_then(Value::as_str);
        let has_failed = self.status == STATUS_ERROR || self.status != STATUS_OK && kind.is_some();
        let thrown = || self.events.iter().rev().find_map(|event| event.attributes.get("exception.message")?.as_str());
        let cause =
            || Some(&*self.message).filter(|text| !text.is_empty()).or_else(thrown).or(kind).unwrap_or_default();
        let span = Span {
            trace: TraceId(u128::from_be_bytes(trace)),
            id: SpanId(u64::from_be_bytes(id)),
            parent: (parent != 0).then_some(SpanId(parent)),
            error: has_failed.then(|| cause().to_owned()),
            name: self.name,
            service: source.service.clone(),
            start,
            end: (self.end > 0).then_some(self.end.max(start)),
            attributes,
            events: self.events,
        };
        span.check().map_err(|refusal| refusal.0)?;
        Ok(span)
    }
}

/// JSON has no infinities.
pub(crate) fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}
