//! Traces in the engine: keeping them, telling of them, and what they cost.

mod keeping;
mod keys;
mod usage;

use std::time::{Duration, Instant};

use canvas_engine::{Connection, Engine, Home, Options};
use canvas_model::*;
use canvas_traces::Writing;
use serde_json::Value;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Bench {
    engine: Option<Engine>,
    folder: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::with(&[])
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let mut bench = Self { engine: None, folder: tempfile::tempdir().unwrap() };
        files.iter().for_each(|(name, text)| _ = bench.write(name, text));
        bench.restart();
        bench
    }

    fn write(&self, name: &str, text: &str) -> std::path::PathBuf {
        let (draft, path) = (self.folder.path().join("draft"), self.folder.path().join(name));
        std::fs::write(&draft, text).and_then(|()| std::fs::rename(draft, &path)).unwrap();
        path
    }

    fn stop(&mut self) {
        self.engine.take().into_iter().for_each(|engine| engine.stop().unwrap());
    }

    fn restart(&mut self) {
        self.stop();
        self.engine = Some(Engine::start(&Home::at(self.folder.path()), Options::default()).unwrap());
    }

    fn handle(&self) -> &canvas_engine::Handle {
        &self.engine.as_ref().unwrap().handle
    }

    fn call(&self, command: Command) -> Outcome {
        self.handle().call(command)
    }

    fn order(&self, order: TraceOrder) -> TraceReply {
        let Reply::Traces(reply) = self.call(Command::Traces(order)).unwrap() else { panic!() };
        reply
    }

    fn add(&self, spans: &[&Span]) {
        self.call(Command::Traces(TraceOrder::Add(spans.iter().copied().cloned().collect()))).unwrap();
    }

    fn find(&self, search: &str, before: Option<u64>) -> Vec<TraceSummary> {
        let TraceReply::Traces(traces) = self.order(TraceOrder::List { search: search.into(), before }) else {
            panic!()
        };
        traces
    }

    fn list(&self) -> Vec<TraceSummary> {
        self.find("", None)
    }

    fn read(&self, trace: TraceId, after: u64) -> (Vec<Span>, u64) {
        let TraceReply::Spans { spans, revision } = self.order(TraceOrder::Read { trace, after }) else { panic!() };
        (spans, revision)
    }

    fn usage(&self) -> Value {
        let TraceReply::Usage(usage) = self.order(TraceOrder::Usage) else { panic!() };
        usage
    }

    /// The input tokens and the cost of the last 30 days, which hold a test that runs at midnight too.
    fn spent(&self) -> Vec<(u64, String)> {
        let spent =
            |model: &Value| (model["tokens"]["input"].as_u64().unwrap(), model["cost"].as_str().unwrap().into());
        self.usage()["models"].as_array().unwrap().iter().map(spent).collect()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}

fn hear<T>(viewer: &Connection, mut pick: impl FnMut(Event) -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Message::Event { event, .. } = viewer.messages.recv_deadline(deadline).expect("the event never came")
            && let Some(found) = pick(event)
        {
            return found;
        }
    }
}

fn hear_activity(viewer: &Connection, is_awaited: impl Fn(&Activity) -> bool) -> Activity {
    let activity = |event| match event {
        Event::Snapshot(snapshot) => Some(snapshot.activity),
        Event::Activity(activity) => Some(*activity),
        _ => None,
    };
    hear(viewer, |event| activity(event).filter(&is_awaited))
}

/// A million input tokens of gpt-4o cost $2.50.
fn call(parent: Option<&Span>, model: &str, millions: u64) -> Span {
    let mut call = Span::model_call(parent, "openai", model);
    call.set_tokens(Tokens { input: millions * 1_000_000, ..Tokens::default() }).finish();
    call
}
