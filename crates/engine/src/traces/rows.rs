//! Spans that are logged to a live world also go to the trace store, and say there where they belong.

use std::{collections::HashSet, sync::Arc};

use canvas_model::{Entry, LayerData, Row, Span, attribute};
use canvas_traces::{Facts, Role, Writing};
use crossbeam_channel::Sender;

use super::keeper::Job;
use crate::budget::Budget;

#[derive(Clone)]
pub(crate) struct SpanTap {
    jobs: Sender<Job>,
    budget: Arc<Budget>,
    world: String,
}

impl SpanTap {
    pub(super) fn new(jobs: Sender<Job>, budget: Arc<Budget>) -> Self {
        Self { jobs, budget, world: String::new() }
    }

    pub fn of_world(&self, name: &str) -> Self {
        Self { world: name.into(), ..self.clone() }
    }

    /// Waits only while the store is far behind.
    pub fn pass(&self, entries: &[Entry]) {
        let rows = entries.iter().filter_map(|entry| match entry {
            Entry::Row(Row { time, data: LayerData::Span(span), .. }) => Some((time, span)),
            _ => None,
        });
        let parents: HashSet<_> = rows.clone().filter_map(|(_, span)| span.parent).collect();
        let mut spans = Vec::new();
        for (time, span) in rows {
            // A graph fires thousands of times a second, and its recording has all of that.
            if Facts::of(span).role == Role::Firing && span.error.is_none() && !parents.contains(&span.id) {
                canvas_otlp::export::offer(span);
                continue;
            }
            let mut span = Span::clone(span);
            span.set(attribute::WORLD, &*self.world)
                .set(attribute::STEP, time.step)
                .set(attribute::SECONDS, time.nanos as f64 / 1e9);
            spans.push(span);
        }
        if !spans.is_empty() {
            let permit = self.budget.take(spans.iter().map(Span::bytes).sum());
            self.jobs.send(Job::Add { spans, file: None, respond: Box::new(move |_| drop(permit)) }).ok();
        }
    }
}
