//! A trace that is taking spans: its outline in memory, and the summary, calls and tools that follow from that.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    time::{Duration, Instant},
};

use canvas_model::{Span, SpanId, TraceSummary};
use canvas_store::{
    Result,
    traces::{CallRow, Kept, ToolRow, TraceStore, encode},
};
use canvas_traces::{Facts, Node, PriceList, Role, Tree};

/// Of the spans that are stored in one row, and read in one piece.
pub(super) const BATCH_BYTES: usize = 2 << 20;
const NAME_BYTES: usize = 400;

pub(super) struct OpenTrace {
    pub kept: Kept,
    /// Its spans have no attributes or events.
    tree: Tree,
    /// For each span in the tree, of all that it held.
    hashes: Vec<u64>,
    /// As they are in the store.
    calls: HashMap<SpanId, CallRow>,
    tools: HashMap<SpanId, ToolRow>,
    changed: Instant,
}

impl OpenTrace {
    pub fn new(kept: Kept) -> Self {
        let (calls, tools) = Default::default();
        Self { kept, tree: Tree::default(), hashes: Vec::new(), calls, tools, changed: Instant::now() }
    }

    pub fn load(store: &TraceStore, kept: Kept) -> Result<Self> {
        let (key, mut trace, mut revision) = (kept.key, Self::new(kept), 0);
        trace.calls = store.calls_of(key)?.into_iter().map(|call| (call.span, call)).collect();
        trace.tools = store.tools_of(key)?.into_iter().map(|tool| (tool.span, tool)).collect();
        loop {
            let (spans, reached) = store.spans(key, revision, BATCH_BYTES)?;
            if spans.is_empty() {
                return Ok(trace);
            }
            revision = reached;
            spans.iter().for_each(|span| _ = trace.outline(span, &mut Vec::new()));
        }
    }

    /// Reading a large trace back costs more, so it stays in memory for longer.
    pub fn is_idle(&self) -> bool {
        self.changed.elapsed() > Duration::from_millis(10_000 + 2 * self.tree.len() as u64)
    }

    /// Stores the spans that say something new. Gives those that have ended by this.
    pub fn add<'a>(&mut self, store: &TraceStore, spans: &[&'a Span], now: u64) -> Result<Vec<&'a Span>> {
        let (mut batch, mut count, mut ended) = (Vec::new(), 0, Vec::new());
        for (place, span) in spans.iter().enumerate() {
            let had_ended = self.tree.find(span.id).is_some_and(|known| self.tree[known].span.end.is_some());
            if self.outline(span, &mut batch) {
                count += 1;
                ended.extend((span.end.is_some() && !had_ended).then_some(*span));
            }
            if batch.len() >= BATCH_BYTES || place + 1 == spans.len() && count > 0 {
                store.append(&mut self.kept, &batch, std::mem::take(&mut count), now)?;
                batch.clear();
            }
        }
        self.changed = Instant::now();
        Ok(ended)
    }

    /// Puts a span in the tree and at the end of `batch`, unless it is a repeat or is out of date.
    fn outline(&mut self, span: &Span, batch: &mut Vec<u8>) -> bool {
        let (from, mut hasher) = (batch.len(), DefaultHasher::new());
        encode(span, batch);
        hasher.write(&batch[from..]);
        let hash = hasher.finish();
        let bare = Span {
            name: short(&span.name),
            service: short(&span.service),
            error: span.error.as_ref().map(|_| String::new()),
            attributes: Default::default(),
            events: Vec::new(),
            ..*span
        };
        let is_repeat = self.tree.find(span.id).is_some_and(|known| self.hashes[known] == hash);
        let Some(index) = (!is_repeat).then(|| self.tree.insert_with(bare.into(), Facts::of(span))).flatten() else {
            batch.truncate(from);
            return false;
        };
        self.hashes.resize(self.tree.len(), 0);
        self.hashes[index] = hash;
        true
    }

    /// Brings the store's summary, calls and tools up to date. It writes only the rows that differ.
    pub fn reckon(&mut self, store: &TraceStore, prices: &PriceList) -> Result<()> {
        let (key, tree) = (self.kept.key, &self.tree);
        let (add, remove) = (|call: &_| store.add_call(call), |span| store.remove_call(key, span));
        let calls = self.current_calls(prices);
        mend(&mut self.calls, calls, tree, add, remove)?;
        // A file's tools are of no use to this home's figures.
        let tools = tree.nodes().iter().filter(|_| self.kept.file.is_none()).filter_map(|node| tool(tree, node));
        let (add, remove) = (|tool: &_| store.add_tool(key, tool), |span| store.remove_tool(key, span));
        mend(&mut self.tools, tools.map(|tool| (tool.span, tool)).collect(), tree, add, remove)?;
        store.describe(key, &self.summary())
    }

    fn current_calls(&self, prices: &PriceList) -> HashMap<SpanId, CallRow> {
        let mut rounds = 0;
        let row = |call: canvas_traces::Call| {
            let Node { span, facts, .. } = &self.tree[call.index];
            rounds += u64::from(facts.role != Role::Embedding);
            let row = CallRow {
                trace: self.kept.key,
                span: span.id,
                is_own: self.kept.file.is_none(),
                start: call.start,
                round: facts.round.unwrap_or(rounds.max(1)),
                seconds: seconds(span),
                first_token: call.first_token,
                tokens: call.tokens,
                is_stated: call.dollars.is_some(),
                dollars: call.cost(prices),
                model: call.model.unwrap_or_default(),
            };
            (span.id, row)
        };
        // Calls whose spans were let go still count, so a span that sums them cannot stand in for them.
        let is_whole = self.calls.keys().all(|span| self.tree.find(*span).is_some());
        let counts = |call: &canvas_traces::Call| {
            let Node { span, facts, .. } = &self.tree[call.index];
            is_whole || matches!(facts.role, Role::Model | Role::Embedding) || self.calls.contains_key(&span.id)
        };
        self.tree.calls().into_iter().filter(counts).map(row).collect()
    }

    fn summary(&self) -> TraceSummary {
        let (nodes, head) = (self.tree.nodes(), self.tree.head().map(|head| &self.tree[head]));
        let first = |fact: fn(&Facts) -> &Option<String>| {
            head.into_iter().chain(nodes).find_map(|node| fact(&node.facts).clone())
        };
        let (start, end) = self.tree.extent().unwrap_or_default();
        TraceSummary {
            name: head.map(|head| head.span.name.clone()).unwrap_or_default(),
            service: head.map(|head| head.span.service.clone()).unwrap_or_default(),
            start,
            end,
            spans: nodes.len() as u64,
            is_running: nodes.iter().any(|node| node.span.end.is_none()),
            errors: nodes.iter().filter(|node| node.span.error.is_some()).count() as u64,
            world: first(|facts| &facts.moment.world),
            conversation: first(|facts| &facts.conversation),
            file: self.kept.file.clone(),
            ..TraceSummary::default()
        }
    }
}

fn short(name: &str) -> String {
    name[..name.floor_char_boundary(NAME_BYTES)].into()
}

fn seconds(span: &Span) -> Option<f64> {
    Some(span.end?.saturating_sub(span.start) as f64 / 1e9)
}

/// Of two instrumentations' spans around one call of a tool, the outer counts.
fn tool(tree: &Tree, Node { span, facts, parent, .. }: &Node) -> Option<ToolRow> {
    let name = facts.tool.as_ref().filter(|_| parent.is_none_or(|parent| tree[parent].facts.tool != facts.tool))?;
    let name = short(name);
    Some(ToolRow { span: span.id, start: span.start, name, seconds: seconds(span)?, has_failed: span.error.is_some() })
}

/// Makes `stored` into `wanted`. Rows of spans that the tree lacks stay: those spans were let go.
fn mend<R: PartialEq>(
    stored: &mut HashMap<SpanId, R>,
    wanted: HashMap<SpanId, R>,
    tree: &Tree,
    add: impl Fn(&R) -> Result<()>,
    remove: impl Fn(SpanId) -> Result<()>,
) -> Result<()> {
    let is_wrong =
        |span: &SpanId, row: &mut R| wanted.get(span).map_or_else(|| tree.find(*span).is_some(), |right| right != row);
    stored.extract_if(is_wrong).try_for_each(|(span, _)| remove(span))?;
    for (span, row) in wanted {
        if let std::collections::hash_map::Entry::Vacant(place) = stored.entry(span) {
            add(place.insert(row))?;
        }
    }
    Ok(())
}
