//! Agents' spans over OTLP into a real engine, beside the same requests decoded and dropped.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
    time::Instant,
};

use canvas_model::{Command, Reply, TraceOrder, TraceReply};
use canvas_otlp::{Receiver, bind};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{AnyValue, KeyValue, any_value::Value},
    resource::v1::Resource,
    trace::v1::{ResourceSpans, ScopeSpans, Span},
};
use prost::Message;
use serde_json::json;

use crate::desktop::{Process, Sandbox};

const SPANS: usize = 200_000;
/// What the SDKs' batching processors send at a time.
const SPANS_PER_REQUEST: usize = 512;
const SENDERS: usize = 2;
const RUNS: usize = 3;

pub fn run() {
    for (shape, per_trace) in [("turns of 10 spans", 10), ("traces of 100,000 spans", 100_000)] {
        let (requests, calls) = requests(per_trace);
        let bytes = requests.iter().map(Vec::len).sum::<usize>() / SPANS;
        let runs: Vec<_> = (0..RUNS).map(|_| (dropped(&requests), stored(&requests, calls))).collect();
        let median = |figure: fn(&(f64, (f64, u64))) -> f64| crate::median(runs.iter().map(figure));
        println!(
            "{shape}, {bytes} bytes a span: {:.0} spans a second stored and counted, in {:.0} bytes of disk each; \
             {:.0} decoded and dropped",
            SPANS as f64 / median(|run| run.1.0),
            median(|run| run.1.1 as f64) / SPANS as f64,
            SPANS as f64 / median(|run| run.0),
        );
    }
}

fn dropped(requests: &[Vec<u8>]) -> f64 {
    let receiver = Receiver::start(bind(([127, 0, 0, 1], 0).into()).unwrap(), |_| Ok(())).unwrap();
    let start = Instant::now();
    send(&format!("http://{}", receiver.address), requests);
    start.elapsed().as_secs_f64()
}

/// The seconds until usage holds every call, and the size of the store.
fn stored(requests: &[Vec<u8>], calls: u64) -> (f64, u64) {
    let sandbox = Sandbox::new(crate::program());
    let mut serve = sandbox.command(&["serve", "--headless", "--otlp", "0"]);
    let mut engine = Process(serve.stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(engine.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let url = log.find_map(|line| Some(line.strip_prefix("Taking traces at ")?.split_once(';')?.0.to_owned())).unwrap();
    log.find(|line| line.contains("serving"));
    let mut client = sandbox.client();

    let start = Instant::now();
    send(&url, requests);
    let Ok(Reply::Traces(TraceReply::Usage(usage))) = client.call(Command::Traces(TraceOrder::Usage)) else { panic!() };
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(usage["models"][0]["calls"], calls);
    canvas_gateway::stop(&sandbox.home()).unwrap();
    (seconds, sandbox.home().path().join("traces.sqlite").metadata().unwrap().len())
}

fn send(url: &str, requests: &[Vec<u8>]) {
    let next = AtomicUsize::new(0);
    let sender = || {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        while let Some(request) = requests.get(next.fetch_add(1, Ordering::Relaxed)) {
            let post = agent.post(format!("{url}/v1/traces")).content_type("application/x-protobuf");
            assert!(post.send(request).unwrap().body_mut().read_to_vec().unwrap().is_empty());
        }
    };
    std::thread::scope(|threads| (0..SENDERS).for_each(|_| drop(threads.spawn(sender))));
}

fn pair(key: &str, value: Value) -> KeyValue {
    KeyValue { key: key.into(), value: Some(AnyValue { value: Some(value) }), ..Default::default() }
}

fn text(key: &str, text: impl ToString) -> KeyValue {
    pair(key, Value::StringValue(text.to_string()))
}

/// Model calls with their messages and tool calls with their results, by turns, and each trace's agent after them.
/// Also gives the number of model calls.
fn requests(per_trace: usize) -> (Vec<Vec<u8>>, u64) {
    let mut random = fastrand::Rng::with_seed(8);
    let vocabulary: Vec<String> =
        (0..4000).map(|_| (0..random.usize(2..9)).map(|_| random.lowercase()).collect()).collect();
    let words = |random: &mut fastrand::Rng, count| {
        Vec::from_iter((0..count).map(|_| &*vocabulary[(random.f64().powi(3) * 4000.0) as usize])).join(" ")
    };
    let said = |role, content| json!([{"role": role, "parts": [{"type": "text", "content": content}]}]);
    let (system, began) = (words(&mut random, 120), canvas_traces::now() - 600_000_000_000);
    let (mut spans, mut calls, mut trace, mut root) = (Vec::new(), 0, 0, 0);
    for number in 0..SPANS {
        let place = number % per_trace;
        if place == 0 {
            (trace, root) = (random.u128(1..), random.u64(1..));
        }
        let is_root = place + 1 == per_trace;
        let (operation, subject, mut attributes) = match place % 2 {
            _ if is_root => ("invoke_agent", "scout", vec![text("gen_ai.agent.name", "scout")]),
            0 => {
                calls += 1;
                let attributes = vec![
                    text("gen_ai.provider.name", "openai"),
                    text("gen_ai.request.model", "gpt-4.1-mini"),
                    text("gen_ai.response.model", "gpt-4.1-mini-2025-04-14"),
                    text("gen_ai.response.id", format!("chatcmpl-{:x}", random.u128(..))),
                    pair("gen_ai.usage.input_tokens", Value::IntValue(random.i64(1000..4000))),
                    pair("gen_ai.usage.cache_read.input_tokens", Value::IntValue(512)),
                    pair("gen_ai.usage.output_tokens", Value::IntValue(random.i64(10..400))),
                    pair("gen_ai.response.time_to_first_chunk", Value::DoubleValue(random.f64())),
                    text("gen_ai.system_instructions", json!([{"type": "text", "content": system}])),
                    text("gen_ai.input.messages", said("user", words(&mut random, 150))),
                    text("gen_ai.output.messages", said("assistant", words(&mut random, 50))),
                ];
                ("chat", "gpt-4.1-mini", attributes)
            }
            _ => {
                let attributes = vec![
                    text("gen_ai.tool.name", "search"),
                    text("gen_ai.tool.call.id", format!("call_{:x}", random.u64(..))),
                    text("gen_ai.tool.call.arguments", json!({"query": words(&mut random, 8)})),
                    text("gen_ai.tool.call.result", words(&mut random, 80)),
                ];
                ("execute_tool", "search", attributes)
            }
        };
        attributes.extend([text("gen_ai.operation.name", operation), text("gen_ai.conversation.id", trace)]);
        let time = |number: usize| began + number as u64 * 1_000_000;
        spans.push(Span {
            trace_id: trace.to_be_bytes().into(),
            span_id: if is_root { root } else { random.u64(1..) }.to_be_bytes().into(),
            parent_span_id: if is_root { Vec::new() } else { root.to_be_bytes().into() },
            name: format!("{operation} {subject}"),
            start_time_unix_nano: time(if is_root { number - place } else { number }),
            end_time_unix_nano: time(number + 1),
            attributes,
            ..Default::default()
        });
    }
    let request = |spans: &[Span]| {
        let resource = Some(Resource { attributes: vec![text("service.name", "benchmark")], ..Default::default() });
        let scope_spans = vec![ScopeSpans { spans: spans.into(), ..Default::default() }];
        ExportTraceServiceRequest {
            resource_spans: vec![ResourceSpans { resource, scope_spans, ..Default::default() }],
        }
    };
    (spans.chunks(SPANS_PER_REQUEST).map(|spans| request(spans).encode_to_vec()).collect(), calls)
}
