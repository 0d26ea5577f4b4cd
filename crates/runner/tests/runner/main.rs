//! Runs of real graphs, with a few nodes of the tests' own that wait, fail and draw.

mod failing;
mod files;
mod following;
mod hooks;
mod recording;
mod steering;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use canvas_graph::{
    Firing, Graph, NodeType, Port, Value, Wire,
    board::{FiringSpan, Phase, RunStatus, Verdict},
};
use canvas_model::{Following, Image, ImageEncoding, LayerData, LayerKey, LayerKind, SPANS_PATH, Span, Transport};
use canvas_nodes::Place;
use canvas_recording::{Recording, WriterOptions};
use canvas_runner::{FileOutput, Launch, Run, Stock};
use crossbeam_channel::{Receiver, Sender};
use serde_json::{Value as Json, json};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A loop of `steps` iterations round one node, `work`, whose last value is the metric `last`.
fn looping(work: &str, config: Json, steps: u64) -> Json {
    let wire = |source, from, target, to| json!({"source": source, "sourceHandle": from, "target": target, "targetHandle": to});
    json!({
        "name": "Trial",
        "step_budget": steps,
        "nodes": [
            {"id": "seed", "type": "constant", "config": {"value": 0}},
            {"id": "start", "type": "iterIn", "config": {"pairedWith": "end", "initPorts": [{"name": "seed"}]}},
            {"id": "work", "type": work, "config": config},
            {"id": "end", "type": "iterOut", "config": {"pairedWith": "start", "ports": [{"name": "value", "required": true}]}},
            {"id": "out", "type": "graphOut", "config": {"portName": "last"}},
        ],
        "edges": [
            wire("seed", "value", "start", "init_seed"),
            wire("start", "step", "work", "step"),
            wire("work", "value", "end", "value"),
            wire("end", "final_value", "out", "value"),
        ],
    })
}

struct Bench {
    folder: tempfile::TempDir,
    stock: Stock,
    /// A `wait` node says that it is firing, and returns when it is released, whatever its time limit.
    firing: Receiver<()>,
    release: Sender<()>,
}

/// A run, with what its listener hears.
struct Trial {
    run: Run,
    statuses: Receiver<RunStatus>,
    path: PathBuf,
}

impl Bench {
    fn new() -> Self {
        let ((began, firing), (release, released)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let mut stock = Stock { registry: canvas_nodes::registry(), ..Stock::default() };
        let mut add = |id: &str, work: Arc<dyn Fn(&mut Firing, i64) -> anyhow::Result<Value> + Send + Sync>| {
            let node_type = NodeType::new(id, id, "Tests", "")
                .input(Port::new("step", Wire::ANY).required())
                .output(Port::new("value", Wire::ANY));
            stock.registry.add(node_type, move |_| {
                let work = work.clone();
                Ok(move |firing: &mut Firing| {
                    let value = work(firing, firing.need_as("step", Value::as_int)?)?;
                    firing.output("value", value);
                    Ok(())
                })
            });
        };
        let setting = |firing: &Firing, name: &str| firing.settings().get(name).and_then(Json::as_i64).unwrap_or(1);
        add("times", Arc::new(move |firing, step| Ok((step * setting(firing, "by")).into())));
        add("fail", Arc::new(|_, step| if step < 2 { Ok(step.into()) } else { anyhow::bail!("the lens is cracked") }));
        add(
            "wait",
            Arc::new(move |_, step| {
                if step == 1 {
                    began.send(()).ok();
                    released.recv().ok();
                }
                Ok(step.into())
            }),
        );
        add(
            "paint",
            Arc::new(|_, step| {
                let data = vec![step as u8 * 40; 320 * 240 * 3].into();
                Ok(Image { width: 320, height: 240, encoding: ImageEncoding::Rgb8, data }.into())
            }),
        );
        add(
            "hoard",
            Arc::new(|firing, step| {
                firing.write_state("notes", format!("note {step:04}"))?;
                firing.span(Span {
                    name: "inner".into(),
                    id: canvas_model::SpanId(step as u64 + 1),
                    ..Span::default()
                });
                Ok("long ".repeat(100 * step as usize).into())
            }),
        );
        Self { folder: tempfile::tempdir().unwrap(), stock, firing, release }
    }

    fn start(&self, graph: &Json) -> Trial {
        self.start_with(graph, |_| {})
    }

    fn start_with(&self, graph: &Json, adjust: impl FnOnce(&mut Launch)) -> Trial {
        let folder = self.folder.path().to_owned();
        let (path, (heard, statuses)) =
            (folder.join(format!("{}.mcap", fastrand::u64(..))), crossbeam_channel::unbounded());
        let place = Place { home: folder.clone(), folder, ..Place::default() };
        let mut launch = Launch {
            breakpoints: true,
            output: Some(Box::new(FileOutput::new(path.clone(), WriterOptions { disk_reserve: 0, shared: None }))),
            listener: Box::new(move |status| _ = heard.send(status.clone())),
            ..Launch::new(Graph::from_json(graph).unwrap(), self.stock.clone(), place)
        };
        adjust(&mut launch);
        Trial { run: Run::start(launch).unwrap(), statuses, path }
    }
}

impl Trial {
    /// How it stands when it next pauses or ends.
    #[track_caller]
    fn rest(&self) -> RunStatus {
        let mut heard = std::iter::repeat_with(|| self.statuses.recv_timeout(PATIENCE).unwrap());
        heard.find(|status| status.phase != Phase::Running).unwrap()
    }

    #[track_caller]
    fn steer(&self, transport: Transport) -> RunStatus {
        self.run.steer(transport);
        self.rest()
    }

    fn recording(&self) -> Recording {
        Recording::open(&self.path).unwrap()
    }

    /// With their steps, in the file's order.
    fn spans(&self) -> Vec<(u32, Span)> {
        let Ok(recording) = Recording::open(&self.path) else { return Vec::new() };
        let track = recording.tracks.get(&LayerKey::new(SPANS_PATH, LayerKind::Span));
        let rows = track.into_iter().flat_map(|track| track.rows(0, u64::MAX)).map(Result::unwrap);
        rows.filter_map(|row| if let LayerData::Span(span) = row.data { Some((row.time.step, *span)) } else { None })
            .collect()
    }

    fn firings_of(&self, node: &str) -> Vec<(u32, Span)> {
        self.spans().into_iter().filter(|(_, span)| FiringSpan::of(span).is_some_and(|of| of.node == node)).collect()
    }
}
