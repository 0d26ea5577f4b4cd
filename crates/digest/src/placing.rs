//! Gives spans their moments on a world's clock.

use canvas_model::{Span, Time};
use canvas_traces::{Facts, Moment, Role};

use crate::{Beat, collector::Kept};

/// What is needed of a world to place the spans that name it.
#[derive(Default)]
pub struct Stage {
    pub name: String,
    /// When each of its steps began, in order.
    pub steps: Vec<Time>,
}

impl Stage {
    fn time(&self, moment: &Moment) -> Option<Time> {
        let step = moment.step.map(|step| u32::try_from(step).unwrap_or(u32::MAX));
        if let Some(nanos) = moment.seconds.map(|seconds| (seconds * 1e9).round() as u64) {
            let begun = &self.steps[..self.steps.partition_point(|time| time.nanos <= nanos)];
            return Some(Time { step: step.or(begun.last().map(|time| time.step)).unwrap_or(0), nanos });
        }
        let step = step?;
        let nanos = match self.steps.get(self.steps.partition_point(|time| time.step < step)) {
            Some(time) => time.nanos,
            None => {
                let last = self.steps.last().copied().unwrap_or_default();
                last.nanos.saturating_add(u64::from(step - last.step) * Time::STEP_NANOS)
            }
        };
        Some(Time { step, nanos })
    }
}

/// A span with what it inherits. In a list of these, a parent comes before its children.
#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    pub kept: &'a Kept,
    pub node: usize,
    pub parent: Option<usize>,
    pub moment: Option<Time>,
    pub agent: Option<&'a str>,
    /// Its round, the most rounds, and the limit of its context.
    pub counters: [Option<u64>; 3],
    /// Of the spans below it.
    last_nanos: u64,
}

impl<'a> Draft<'a> {
    pub fn span(&self) -> &'a Span {
        &self.kept.tree[self.node].span
    }

    pub fn facts(&self) -> &'a Facts {
        &self.kept.tree[self.node].facts
    }
}

/// Adds a trace's spans, but for those that belong to another world.
pub(crate) fn draft<'a>(kept: &'a Kept, stage: Option<&Stage>, drafts: &mut Vec<Draft<'a>>) {
    let (mut places, mut is_foreign) = (vec![None::<usize>; kept.tree.len()], vec![false; kept.tree.len()]);
    for (node, _) in kept.tree.walk() {
        let (facts, above, row) = (&kept.tree[node].facts, kept.tree[node].parent, kept.rows[node]);
        is_foreign[node] = match facts.moment.world.as_ref().zip(stage) {
            _ if row.is_some() => false,
            Some((named, stage)) => *named != stage.name,
            None => above.is_some_and(|above| is_foreign[above]),
        };
        if is_foreign[node] {
            continue;
        }
        let parent = above.and_then(|above| places[above]);
        let inherited = parent.map(|parent| drafts[parent]);
        let moment = row.or_else(|| stage?.time(&facts.moment)).or_else(|| inherited?.moment);
        let own = [facts.round, facts.max_rounds, facts.context_limit];
        let above = inherited.and_then(|above| above.agent);
        let agent = facts.agent.as_deref().filter(|_| facts.role == Role::Agent).or(above);
        // An agent that another sets to work counts its own rounds.
        let counting = inherited.filter(|_| above.is_none() || above == agent);
        let counters = [0, 1, 2].map(|which| own[which].or_else(|| counting?.counters[which]));
        places[node] = Some(drafts.len());
        drafts.push(Draft { kept, node, parent, moment, agent, counters, last_nanos: 0 });
    }
}

/// A span begins no later than those below it. One that says nothing goes with what began last before it.
pub(crate) fn complete(drafts: &mut [Draft]) {
    for place in (0..drafts.len()).rev() {
        if let Draft { parent: Some(parent), moment: Some(moment), last_nanos, .. } = drafts[place] {
            let parent = &mut drafts[parent];
            parent.moment = parent.moment.filter(|own| own.nanos <= moment.nanos).or(Some(moment));
            parent.last_nanos = parent.last_nanos.max(last_nanos).max(moment.nanos);
        }
    }
    let mut placed: Vec<_> = drafts.iter().filter_map(|draft| Some((draft.span().start, draft.moment?))).collect();
    placed.sort_by_key(|(start, _)| *start);
    for draft in drafts.iter_mut().filter(|draft| draft.moment.is_none()) {
        let begun = placed.partition_point(|(start, _)| *start <= draft.span().start);
        draft.moment = placed.get(begun.saturating_sub(1)).map(|(_, moment)| *moment);
    }
}

/// `drafts` are in the order of the digest's items.
pub(crate) fn beats<'a>(drafts: impl Iterator<Item = &'a Draft<'a>>) -> Vec<Beat> {
    let mut beats = Vec::<Beat>::new();
    for (item, draft) in drafts.enumerate() {
        let (Some(moment), span) = (draft.moment, draft.span()) else { break };
        if beats.last().is_none_or(|beat| beat.moment.nanos != moment.nanos) {
            beats.push(Beat { moment, items: item..item, extent: [u64::MAX, 0] });
        }
        let Some(Beat { items, extent: [from, to], .. }) = beats.last_mut() else { break };
        items.end = item + 1;
        if draft.last_nanos <= moment.nanos {
            (*from, *to) = (span.start.min(*from), span.end.unwrap_or(0).max(span.start).max(*to));
        }
    }
    beats
}
