//! What a run had done by the playhead, from its firings' spans. Live and recorded runs are read alike.

use std::collections::HashMap;

use canvas_graph::board::FiringSpan;
use canvas_model::{Span, TraceId, attribute};
use serde_json::Value;

use super::plan::{Block, Role, Socket};
use crate::cards::{Feed, FeedData};

/// A node stays lit for this many of its world's seconds after it has fired.
const AFTERGLOW: f64 = 0.6;
/// The name of an iteration's span, before its number.
const ITERATION: &str = "Iteration ";

/// Places among the spans, in order.
type Places = Vec<usize>;

#[derive(Default)]
struct Firings {
    /// A slow firing is here twice: as it starts, and as it ends.
    all: Places,
    ended: Places,
    /// Of the nodes whose flat ids start with this one's.
    within: Places,
    outputs: HashMap<String, Places>,
}

/// It grows with the spans, so that any moment is found by bisection.
#[derive(Default)]
pub struct Index {
    source: (u64, TraceId),
    read: usize,
    iterations: Places,
    nodes: HashMap<String, Firings>,
    /// By container, and then by state.
    states: HashMap<String, HashMap<String, Places>>,
}

impl Index {
    pub fn at<'a>(&'a mut self, feeds: &'a [Feed<'a>], playhead: Option<f64>) -> Moment<'a> {
        let found = feeds.iter().find_map(|feed| match &feed.data {
            FeedData::Spans { spans, version } => Some((&spans[..], version >> 32)),
            _ => None,
        });
        let (spans, reorderings) = found.unwrap_or_default();
        let source = (reorderings, spans.first().map(|(_, span)| span.trace).unwrap_or_default());
        if source != self.source || spans.len() < self.read {
            *self = Self { source, ..Self::default() };
        }
        (self.read..spans.len()).for_each(|place| self.add(place, spans[place].1));
        self.read = spans.len();
        let past = spans.partition_point(|(seconds, _)| playhead.is_none_or(|now| *seconds <= now));
        let lag = spans.last().zip(playhead).map_or(0.0, |((last, _), now)| last - now);
        Moment { index: self, spans: &spans[..past], is_latest: past == spans.len(), lag }
    }

    fn add(&mut self, place: usize, span: &Span) {
        for (container, states) in
            span.attributes.get(attribute::STATE).and_then(Value::as_object).into_iter().flatten()
        {
            let known = self.states.entry(container.clone()).or_default();
            let names = states.as_object().into_iter().flat_map(|states| states.keys());
            names.for_each(|name| known.entry(name.clone()).or_default().push(place));
        }
        let Some(FiringSpan { node, outputs, .. }) = FiringSpan::of(span) else {
            return self.iterations.extend(span.name.starts_with(ITERATION).then_some(place));
        };
        for (end, _) in node.match_indices("__").take(canvas_graph::limits::DEPTH) {
            self.nodes.entry(node[..end].into()).or_default().within.push(place);
        }
        let firings = self.nodes.entry(node.into()).or_default();
        firings.all.push(place);
        // A loop's end gives its last values in a firing of their own.
        let is_extra = outputs.is_some_and(|all| all.contains_key(canvas_graph::structural::FINAL_STOP));
        firings.ended.extend((span.end.is_some() && !is_extra).then_some(place));
        outputs
            .into_iter()
            .flatten()
            .for_each(|(port, _)| firings.outputs.entry(port.clone()).or_default().push(place));
    }
}

pub struct Moment<'a> {
    index: &'a Index,
    /// Up to the playhead.
    spans: &'a [(f64, &'a Span)],
    pub is_latest: bool,
    /// Seconds from the playhead to the last firing.
    pub lag: f64,
}

/// A node's latest firing.
pub struct Activity<'a> {
    pub span: &'a Span,
    /// How often it has fired. A composite has no count.
    pub count: usize,
    /// From 1 for the firing at the playhead down to 0.
    pub glow: f32,
}

impl<'a> Moment<'a> {
    fn past<'p>(&self, places: &'p [usize]) -> &'p [usize] {
        &places[..places.partition_point(|place| *place < self.spans.len())]
    }

    pub fn has_begun(&self) -> bool {
        !self.spans.is_empty()
    }

    pub fn step(&self) -> Option<u64> {
        self.spans[*self.past(&self.index.iterations).last()?].1.name.strip_prefix(ITERATION)?.parse().ok()
    }

    pub fn activity(&self, block: &Block) -> Option<Activity<'a>> {
        let firings = self.index.nodes.get(&block.flat)?;
        let past = self.past(if block.role == Role::Composite { &firings.within } else { &firings.all });
        let last = *past.last()?;
        let ((seconds, span), age) = (self.spans[last], self.spans.len() - 1 - last);
        let warmth = (1.0 - (self.spans.last()?.0 - seconds) / AFTERGLOW).max(0.0) as f32;
        let glow = if span.end.is_none() { 1.0 } else { warmth * (0.4 + 0.6 / (1.0 + age as f32)) };
        let has_failed = |span: &&Span| span.error.is_some();
        // Others in a composite may fire after one has failed.
        let others = past.iter().rev().take(if block.role == Role::Composite { 64 } else { 0 });
        let span = others.map(|place| self.spans[*place].1).find(has_failed).unwrap_or(span);
        Some(Activity { span, count: self.past(&firings.ended).len(), glow })
    }

    /// The last value that an output gave.
    pub fn output(&self, block: &Block, socket: &Socket) -> Option<&'a Value> {
        let last = |node: &str, port: &str| {
            let place = *self.past(self.index.nodes.get(node)?.outputs.get(port)?).last()?;
            Some((place, self.spans[place].1.attributes.get(attribute::OUTPUTS)?.get(port)?))
        };
        let found = match &socket.origin {
            Some((node, port)) => last(node, port),
            None => socket.names().filter_map(|name| last(&block.flat, name)).max_by_key(|(place, _)| *place),
        };
        found.map(|(_, value)| value)
    }

    /// `container` is a flat id.
    pub fn state(&self, container: &str, name: &str) -> Option<&'a Value> {
        let place = *self.past(self.index.states.get(container)?.get(name)?).last()?;
        self.spans[place].1.attributes.get(attribute::STATE)?.get(container)?.get(name)
    }
}
