//! A run as rows of its world: a span for the run, each iteration and each firing, beside what the nodes draw.

use std::time::Instant;

use canvas_graph::{
    Catalogue, Current, Fired, FlatNode, Graph, Json, Observer, Values,
    board::{BOARD_VERSION, GraphBoard, Phase, RunStatus},
    structural::ITER_IN,
};
use canvas_model::*;
use canvas_nodes::{Host, News, script::Line};
use canvas_traces::{Writing, now};

use crate::showing::Showing;

const BOARD_PATH: &str = "boards/graph";
/// Failures and warnings, which are marks on the timeline.
pub const TROUBLE_PATH: &str = "trouble";

pub fn title_of(graph: &Graph) -> String {
    let name: String = graph.name.trim().chars().filter(|letter| !letter.is_control()).take(100).collect();
    if name.is_empty() { "Untitled graph".into() } else { name }
}

/// The graph's board for a recording. It is read-only, and has the node types that it uses.
pub fn recorded_board(graph: &Graph, catalogue: &Catalogue, run: &RunStatus) -> [Entry; 2] {
    let nodes = graph.levels().into_iter().flat_map(|level| &level.nodes);
    let used: std::collections::BTreeSet<_> = nodes.map(|node| node.node_type.as_str()).collect();
    let data = GraphBoard {
        version: BOARD_VERSION,
        graph: graph.clone(),
        catalogue: Vec::from_iter(used.into_iter().filter_map(|id| catalogue.get(id)).cloned()).into(),
        run: RunStatus { phase: Phase::Ended, next: None, at_breakpoint: false, takes_edits: false, ..run.clone() },
        read_only: true,
        ..GraphBoard::default()
    };
    Entry::fixed(BOARD_PATH, LayerData::Board(data.board("graph".into(), title_of(graph)).into()), Style::default())
}

/// Call `end_iteration` after `Progress::Iterated`, and `finish` at the end.
pub struct Recorder {
    host: Host,
    execution: String,
    /// One moment on both clocks.
    began: (Instant, u64),
    run: Span,
    iteration: Option<Span>,
    /// The firing whose start has been logged, with when it started.
    slow: Option<(Instant, SpanId)>,
    /// An iteration's firings share the moment of the observation that they act on.
    time: Time,
    showing: Showing,
    has_trouble: bool,
    news: News,
}

impl Recorder {
    pub fn new(graph: &Graph, execution: &str, host: Host) -> Self {
        let mut run = Span::begin(None, title_of(graph));
        run.set(attribute::EXECUTION, execution);
        let mut recorder = Self {
            host,
            execution: execution.into(),
            began: (Instant::now(), now()),
            run: run.clone(),
            iteration: None,
            slow: None,
            time: Time::default(),
            showing: Showing::default(),
            has_trouble: false,
            news: News::default(),
        };
        recorder.news.rows.push(Entry::declare(SPANS_PATH, LayerKind::Span, Mode::Accumulate, Style::default()));
        recorder.log(run);
        recorder.note_graph(graph, 0);
        recorder
    }

    /// From this iteration on, the run goes by this graph.
    pub fn note_graph(&mut self, graph: &Graph, step: u64) {
        self.host.note(step, &Line::Graph(graph.to_json().to_string()));
    }

    /// All that is to be recorded since the last call, in place of the host's own news.
    pub fn take_news(&mut self) -> News {
        self.gather();
        std::mem::take(&mut self.news)
    }

    pub fn waiting_rows(&self) -> usize {
        self.news.rows.len()
    }

    /// Logs a firing that is not over, once. With a cause, it never will be.
    pub fn under_way(&mut self, current: &Current, cause: Option<&str>) {
        if cause.is_none() && self.slow.is_some_and(|(since, _)| since == current.since) {
            return;
        }
        let mut span = self.span_of(&current.node, current.since, &current.inputs);
        cause.map(|cause| span.fail(cause));
        self.slow = Some((current.since, span.id));
        self.log(span);
    }

    pub fn trouble(&mut self, level: Level, text: String) {
        if !std::mem::replace(&mut self.has_trouble, true) {
            let marked = Style { marks: true, ..Style::default() };
            self.news.rows.push(Entry::declare(TROUBLE_PATH, LayerKind::Text, Mode::Accumulate, marked));
        }
        self.news.rows.push(Entry::row(TROUBLE_PATH, self.time, LayerData::Text(Text { text, level, position: None })));
    }

    pub fn end_iteration(&mut self) {
        if let Some(mut iteration) = self.iteration.take() {
            iteration.finish();
            self.log(iteration);
        }
        self.showing.forget_dropped();
    }

    /// `step` counts the iterations that have ended.
    pub fn finish(&mut self, step: u64, error: Option<String>) {
        self.end_iteration();
        self.advance(step);
        let mut run = self.run.clone();
        run.finish().error = error;
        self.log(run);
    }

    fn gather(&mut self) {
        let News { info, rows, board } = self.host.take_news();
        self.showing.note_drawn(&rows);
        self.news.rows.extend(rows);
        self.news.info = info.or(self.news.info.take());
        self.news.board = board.or(self.news.board.take());
    }

    fn advance(&mut self, step: u64) {
        self.time = std::cmp::max_by_key(self.time, self.host.now(step), |time| (time.nanos, time.step));
    }

    fn log(&mut self, mut span: Span) {
        if span.check().is_err() {
            span.events.clear();
            span.attributes.retain(|key, _| [attribute::EXECUTION, attribute::NODE].contains(&key.as_str()));
            span.set("agent_canvas.left_out", "its attributes were over a span's limits");
        }
        self.news.rows.push(Entry::row(SPANS_PATH, self.time, LayerData::Span(span.into())));
    }

    fn wall_clock(&self, instant: Instant) -> u64 {
        self.began.1 + instant.saturating_duration_since(self.began.0).as_nanos() as u64
    }

    fn show(&mut self, owner: &str, values: &Values) -> Json {
        self.showing.show(owner, values, self.time, &mut self.news.rows)
    }

    fn span_of(&mut self, node: &FlatNode, started: Instant, inputs: &Values) -> Span {
        let mut span = Span::begin(self.iteration.as_ref().or(Some(&self.run)), &node.label);
        span.start = self.wall_clock(started);
        span.id = self.slow.take().filter(|(since, _)| *since == started).map_or(span.id, |(_, id)| id);
        span.set(attribute::EXECUTION, self.execution.as_str())
            .set(attribute::NODE, node.id.as_str())
            .set(attribute::NODE_TYPE, node.node_type.as_str())
            .set(attribute::INPUTS, self.show(&format!("{}/in", node.id), inputs));
        span
    }
}

impl Observer for Recorder {
    fn firing(&mut self, node: &FlatNode, step: u64, _: &mut Values) -> bool {
        if self.iteration.is_none() || [ITER_IN, canvas_nodes::STEP].contains(&node.node_type.as_str()) {
            self.advance(step);
        }
        if self.iteration.is_none() && node.node_type == ITER_IN {
            let mut iteration = Span::begin(Some(&self.run), format!("Iteration {step}"));
            iteration.start = self.wall_clock(Instant::now());
            iteration.set(attribute::EXECUTION, self.execution.as_str());
            self.iteration = Some(iteration.clone());
            self.log(iteration);
        }
        true
    }

    fn fired(&mut self, fired: &Fired<'_>) {
        self.gather();
        let mut span = self.span_of(fired.node, fired.started, fired.inputs);
        span.end = Some(self.wall_clock(fired.started + fired.took));
        span.error = fired.failure.map(|failure| failure.cause.clone());
        span.attributes.extend(fired.attributes.clone());
        span.set(attribute::OUTPUTS, self.show(&fired.node.id, fired.outputs));
        let changed = fired.state.changed().map(|(id, states)| (id.to_owned(), self.show(id, states)));
        let state: serde_json::Map<_, _> = changed.collect();
        if !state.is_empty() {
            span.set(attribute::STATE, state);
        }
        let (trace, id) = (span.trace, span.id);
        self.log(span);
        for child in fired.spans {
            self.log(Span { trace, parent: child.parent.or(Some(id)), ..child.clone() });
        }
        if let Some(failure) = fired.failure {
            self.trouble(Level::Error, format!("{} failed: {}", fired.node.label, failure.cause));
        }
    }
}
