//! Our own spans, out over OTLP when the standard `OTEL_*` variables ask.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Result, bail};
use canvas_model::{Span, attribute};
use canvas_traces::{Facts, OWN, Role, SERVICE, Writing};
use opentelemetry::{
    Context, InstrumentationScope, KeyValue,
    trace::{self, SpanContext, SpanKind, Status, TraceFlags, TracerProvider},
};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    trace::{BatchSpanProcessor, SdkTracerProvider, SpanData, SpanEvents, SpanProcessor},
};
use serde_json::{Map, Value};
use tracing::Subscriber;
use tracing_subscriber::{Layer, filter::filter_fn, registry::LookupSpan};

use crate::batch::EXPORTER;

/// Attributes that hold text and say nothing of what was said. Any other text may.
const HARMLESS: &[&str] = &[
    "gen_ai.operation.name",
    "gen_ai.provider.name",
    "gen_ai.request.model",
    "gen_ai.response.model",
    "gen_ai.response.id",
    "gen_ai.response.finish_reasons",
    "gen_ai.conversation.id",
    "gen_ai.agent.id",
    "gen_ai.agent.name",
    "gen_ai.workflow.name",
    "gen_ai.tool.name",
    "gen_ai.tool.type",
    "gen_ai.tool.call.id",
    "gen_ai.data_source.id",
    "error.type",
    attribute::WORLD,
    attribute::EXECUTION,
    attribute::NODE,
    attribute::NODE_TYPE,
];

static EXPORT: OnceLock<Export> = OnceLock::new();

struct Export {
    provider: SdkTracerProvider,
    queue: Arc<BatchSpanProcessor>,
    id: String,
    captures_content: bool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_lowercase()).filter(|value| !value.is_empty())
}

fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn is_asked_for() -> bool {
    let is_chosen = variable("OTEL_TRACES_EXPORTER").map(|names| names.split(',').any(|name| name.trim() == "otlp"));
    variable("OTEL_SDK_DISABLED").is_none_or(|disabled| disabled != "true")
        && is_chosen.unwrap_or_else(|| setting("ENDPOINT").is_some())
}

/// Starts the export if the environment asks. Gives the layer that passes it the spans of `tracing`.
pub fn start<S>() -> Result<Option<impl Layer<S>>>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    if !is_asked_for() {
        return Ok(None);
    }
    if let Some(protocol) =
        setting("PROTOCOL").filter(|protocol| !["http/protobuf", "http/json"].contains(&&**protocol))
    {
        bail!("OTEL_EXPORTER_OTLP_PROTOCOL is {protocol:?}; use http/protobuf or http/json");
    }
    #[expect(deprecated, reason = "the other provider would be a second cryptography library")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let protocol = match setting("PROTOCOL").as_deref() {
        Some("http/json") => opentelemetry_otlp::Protocol::HttpJson,
        _ => opentelemetry_otlp::Protocol::HttpBinary,
    };
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http();
    let exporter = opentelemetry_otlp::WithExportConfig::with_protocol(exporter, protocol).build()?;

    let id = Span::begin(None, "").trace.to_string();
    let mut resource = Resource::builder().with_attributes([
        KeyValue::new(EXPORTER, id.clone()),
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
    ]);
    let is_named = variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|pairs| pairs.contains("service.name"));
    if !is_named && variable("OTEL_SERVICE_NAME").is_none() {
        resource = resource.with_service_name(SERVICE);
    }
    let mut queue = BatchSpanProcessor::builder(exporter).build();
    queue.set_resource(&resource.build());
    let queue = Arc::new(queue);
    let provider = SdkTracerProvider::builder().with_span_processor(Shared(queue.clone())).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer(SERVICE));
    let captures_content = variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
        .is_some_and(|value| ["true", "span_only", "span_and_event"].contains(&&*value));
    EXPORT.get_or_init(|| Export { provider, queue, id, captures_content });
    // Events are lines of the log, which may quote anything.
    let ours = filter_fn(|what| {
        what.is_span() && ["canvas_", "agent_canvas"].iter().any(|ours| what.target().starts_with(ours))
    });
    Ok(Some(
        layer
            .with_location(false)
            .with_threads(false)
            .with_tracked_inactivity(false)
            .with_filter(ours.with_max_level_hint(tracing::Level::DEBUG)),
    ))
}

/// Sends what still waits.
pub fn finish() {
    if let Some(Err(error)) = EXPORT.get().map(|export| export.provider.shutdown()) {
        tracing::warn!("the last spans were not exported: {error}");
    }
}

/// What marks the spans that this process exports, so that its own receiver does not take them a second time.
pub(crate) fn exporter_id() -> Option<&'static str> {
    EXPORT.get().map(|export| &*export.id)
}

/// Exports a span if our own writer made it and it has ended. It never waits.
pub fn offer(span: &Span) {
    if let Some(export) = EXPORT.get()
        && let Some(end) = span.end.filter(|_| span.attributes.contains_key(OWN))
    {
        export.queue.on_end(export.convert(span, end));
    }
}

impl Export {
    fn convert(&self, span: &Span, end: u64) -> SpanData {
        let time = |nanos| UNIX_EPOCH + Duration::from_nanos(nanos);
        let mut events = SpanEvents::default();
        for event in &span.events {
            events.events.push(trace::Event::new(
                event.name.clone(),
                time(event.time),
                self.pairs(&event.attributes),
                0,
            ));
        }
        let mut attributes = self.pairs(&span.attributes);
        if span.error.is_some() && !span.attributes.contains_key("error.type") {
            attributes.push(KeyValue::new("error.type", "_OTHER"));
        }
        // An error may quote a prompt or a result.
        let status = |why: &String| Status::error(if self.captures_content { why.clone() } else { String::new() });
        SpanData {
            span_context: SpanContext::new(
                span.trace.0.into(),
                span.id.0.into(),
                TraceFlags::SAMPLED,
                false,
                Default::default(),
            ),
            parent_span_id: span.parent.unwrap_or_default().0.into(),
            parent_span_is_remote: false,
            span_kind: if Facts::of(span).role == Role::Model { SpanKind::Client } else { SpanKind::Internal },
            name: span.name.clone().into(),
            start_time: time(span.start),
            end_time: time(end),
            attributes,
            dropped_attributes_count: 0,
            events,
            links: Default::default(),
            status: span.error.as_ref().map_or(Status::Unset, status),
            instrumentation_scope: InstrumentationScope::builder(SERVICE).build(),
        }
    }

    fn pairs(&self, attributes: &Map<String, Value>) -> Vec<KeyValue> {
        let pair = |(key, value): (&String, &Value)| {
            let value: opentelemetry::Value = match value {
                Value::Null => return None,
                Value::Bool(flag) => (*flag).into(),
                Value::Number(number) => number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?,
                _ if !self.captures_content && !HARMLESS.contains(&&**key) => return None,
                Value::String(text) => text.clone().into(),
                Value::Array(items) if items.iter().all(Value::is_string) => {
                    let texts = items.iter().filter_map(Value::as_str).map(|text| text.to_owned().into());
                    opentelemetry::Value::Array(opentelemetry::Array::String(texts.collect()))
                }
                structured => structured.to_string().into(),
            };
            Some(KeyValue::new(key.clone(), value))
        };
        attributes.iter().filter(|(key, _)| *key != OWN).filter_map(pair).collect()
    }
}

/// One queue serves the spans of `tracing` and those of our writer.
#[derive(Debug)]
struct Shared(Arc<BatchSpanProcessor>);

impl SpanProcessor for Shared {
    fn on_start(&self, span: &mut opentelemetry_sdk::trace::Span, context: &Context) {
        self.0.on_start(span, context);
    }

    fn on_end(&self, span: SpanData) {
        self.0.on_end(span);
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }
}
