//! Keeps spans as they come, and digests them.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use canvas_model::{Span, Time, TraceId};
use canvas_traces::{Call, Facts, PriceList, Role, Tree};

use crate::{
    Digest, Entry, Flame, Item, Round, Stage, Team, add_to,
    placing::{self, Draft},
};

/// Of spans. What is read from them takes about as much again.
const MOST_BYTES: usize = 1 << 30;

static VERSIONS: AtomicU64 = AtomicU64::new(1);

#[derive(Default)]
pub struct Collector {
    traces: BTreeMap<TraceId, Kept>,
    bytes: usize,
    left_out: usize,
}

/// The lists have one for each of the tree's nodes.
#[derive(Default)]
pub(crate) struct Kept {
    pub tree: Tree,
    entries: Vec<Arc<Entry>>,
    /// Its first row's, if it is a row of the world.
    pub rows: Vec<Option<Time>>,
}

impl Collector {
    pub fn add(&mut self, span: &Span, row: Option<Time>) {
        let kept = self.traces.entry(span.trace).or_default();
        let known = kept.tree.find(span.id);
        let old = known.map(|index| &*kept.tree[index].span);
        let index = if old.is_some_and(|old| old == span || old.end.is_some() && span.end.is_none()) {
            known
        } else if self.bytes > MOST_BYTES {
            self.left_out += 1;
            known
        } else {
            self.bytes = self.bytes + span.bytes() - old.map_or(0, Span::bytes);
            let (span, facts) = (Arc::new(span.clone()), Facts::of(span));
            let entry = Arc::new(Entry::read(span.clone(), &facts));
            match known {
                Some(index) => kept.entries[index] = entry,
                None => kept.entries.push(entry),
            }
            kept.rows.resize(kept.entries.len(), None);
            kept.tree.insert_with(span, facts)
        };
        if let Some(first) = index.map(|index| &mut kept.rows[index]) {
            *first = first.iter().copied().chain(row).min_by_key(|time| time.nanos);
        }
    }

    /// How many spans of this trace it has.
    pub fn count(&self, trace: TraceId) -> usize {
        self.traces.get(&trace).map_or(0, |kept| kept.tree.len())
    }

    pub fn traces(&self) -> impl Iterator<Item = TraceId> {
        self.traces.keys().copied()
    }

    /// `stage` is the world whose clock the spans join.
    pub fn digest(&self, prices: &PriceList, stage: Option<&Stage>) -> Digest {
        let mut drafts = Vec::new();
        for kept in self.traces.values() {
            placing::draft(kept, stage, &mut drafts);
        }
        placing::complete(&mut drafts);
        let mut order: Vec<_> = (0..drafts.len()).collect();
        order.sort_by_cached_key(|place| (drafts[*place].moment.map(|time| time.nanos), drafts[*place].span().start));
        let mut places = vec![0; drafts.len()];
        order.iter().enumerate().for_each(|(item, place)| places[*place] = item);

        let item = |place: &usize| {
            let Draft { kept, node, parent, moment, .. } = drafts[*place];
            Item { entry: kept.entries[node].clone(), parent: parent.map(|parent| places[parent]), moment }
        };
        let items: Vec<_> = order.iter().map(item).collect();
        let spans = || items.iter().map(|item| &item.entry.span);
        let those = |is_one: fn(&Entry) -> bool| (0..items.len()).filter(|at| is_one(&items[*at].entry)).collect();
        let mut digest = Digest {
            version: VERSIONS.fetch_add(1, Ordering::Relaxed),
            by_key: items.iter().enumerate().map(|(index, item)| (item.entry.key(), index)).collect(),
            traces: self.traces().collect(),
            extent: [
                spans().map(|span| span.start).min().unwrap_or(0),
                spans().map(|span| span.start.max(span.end.unwrap_or(0))).max().unwrap_or(0),
            ],
            is_running: spans().any(|span| span.end.is_none()),
            left_out: self.left_out,
            tools: those(|entry| entry.role == Role::Tool),
            firings: those(|entry| entry.role == Role::Firing),
            thoughts: those(|entry| !entry.thinking.is_empty()),
            recalls: those(|entry| !entry.memories.is_empty()),
            failures: those(|entry| entry.span.error.is_some()),
            beats: placing::beats(order.iter().map(|place| &drafts[*place])),
            flame: Flame::of(&items, &places),
            ..Digest::default()
        };
        digest.items = items;
        let costs = self.count_rounds(&mut digest, prices, |item| &drafts[order[item]]);
        let agents = order.iter().map(|place| drafts[*place].facts().agent.as_deref());
        digest.team = Team::of(&digest.items, &places, &agents.collect::<Vec<_>>(), &costs);
        digest
    }

    /// Returns what each call cost, by its item.
    fn count_rounds<'a>(
        &self,
        digest: &mut Digest,
        prices: &PriceList,
        draft_of: impl Fn(usize) -> &'a Draft<'a>,
    ) -> Vec<(usize, canvas_model::Spending)> {
        let mut calls = BTreeMap::<usize, Option<Call>>::new();
        for Kept { tree, entries, .. } in self.traces.values() {
            let item = |node: usize| digest.find(entries[node].key());
            // Those that run or have failed cost nothing that is known, and are rounds all the same.
            for (index, node) in tree.nodes().iter().enumerate() {
                let is_model = |index: &usize| tree[*index].facts.role == Role::Model;
                let is_unfinished = node.span.end.is_none() || node.span.error.is_some();
                if is_model(&index) && is_unfinished && !node.children.iter().any(is_model) {
                    calls.extend(item(index).map(|item| (item, None)));
                }
            }
            calls.extend(tree.calls().into_iter().filter_map(|call| Some((item(call.index)?, Some(call)))));
        }
        let (mut costs, mut counts) = (Vec::new(), BTreeMap::<_, u64>::new());
        for (item, call) in calls {
            let (draft, spending) = (draft_of(item), call.as_ref().map(|call| call.spending(prices)));
            costs.extend(spending.map(|spending| (item, spending)));
            spending.into_iter().for_each(|spending| add_to(&mut digest.spent, item, spending));
            if draft.facts().role == Role::Embedding {
                continue;
            }
            let (model, first_token) = match call {
                Some(call) => (call.model, call.first_token),
                None => (draft.facts().model.clone(), draft.facts().first_token),
            };
            let [number, most, limit] = draft.counters;
            let number = number.unwrap_or(*counts.entry(draft.agent).and_modify(|count| *count += 1).or_insert(1));
            let limit = limit.or_else(|| prices.context(model.as_deref()?)).filter(|limit| *limit > 0);
            digest.rounds.push(Round { item, number, most, model, spending, first_token, limit });
            for tool in &digest.items[item].entry.offered {
                if !digest.loaded.contains_key(&tool.name) {
                    digest.loaded.insert(tool.name.clone(), (number, None));
                }
            }
        }
        for item in digest.tools.iter().rev() {
            if let Some((_, first_call)) = digest.loaded.get_mut(&digest.items[*item].entry.title) {
                *first_call = Some(*item);
            }
        }
        costs
    }
}
