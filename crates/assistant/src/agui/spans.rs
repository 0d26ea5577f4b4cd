//! A run as spans. The run counts as one model call, since the protocol tells of none within it.

use std::collections::HashMap;

use canvas_model::{Span, SpanEvent, Spending, Tokens, attribute};
use canvas_traces::{Part, PriceList, Writing};
use serde_json::{Value, json};

use super::{
    event::{Item, Kind, Usage},
    thread::Message,
};
use crate::turn::{Turn, shorten};

/// Of each text in a span, and of each event's.
pub(super) const TRACED_BYTES: usize = 16 << 10;
const EVENT_BYTES: usize = 2 << 10;
const TRACED_MESSAGES: usize = 40;
const MOST_EVENTS: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Item(Item),
    Step(Option<String>, String),
    Subagent(String),
}

impl Key {
    pub fn call(id: &str) -> Self {
        Self::Item(Item { kind: Kind::Call, id: id.into() })
    }
}

pub(super) struct Spans<'a> {
    turn: &'a Turn,
    pub run: Span,
    open: HashMap<Key, Span>,
    /// The steps that are open, the latest last.
    steps: Vec<Key>,
}

pub(super) fn traced(messages: &[Message]) -> Vec<canvas_traces::Message> {
    let short = |text: &str| shorten(text, TRACED_BYTES);
    let convert = |message: &Message| {
        let (words, id) = (short(&message.words()), message.tool_call_id.clone().unwrap_or_default());
        let (role, part) = match message.role.as_str() {
            "tool" => ("tool", Some(Part::ToolResult { id, result: words })),
            "reasoning" => ("assistant", Some(Part::Reasoning(words))),
            role => (role, (!words.is_empty()).then_some(Part::Text(words))),
        };
        let calls = message.calls().iter().take(TRACED_MESSAGES).map(|call| Part::ToolCall {
            id: call.id.clone(),
            name: call.function.name.clone(),
            arguments: short(&call.function.arguments),
        });
        canvas_traces::Message { role: role.into(), parts: part.into_iter().chain(calls).collect() }
    };
    let latest = &messages[messages.len().saturating_sub(TRACED_MESSAGES)..];
    latest.iter().filter(|message| message.role != "activity").map(convert).collect()
}

impl<'a> Spans<'a> {
    pub fn new(turn: &'a Turn, run: Span) -> Self {
        turn.send(run.clone());
        Self { turn, run, open: HashMap::new(), steps: Vec::new() }
    }

    /// Its parent is `under` if that is open, or else its owner's latest step, or else its owner.
    pub fn begin(
        &mut self,
        key: Key,
        owner: &Option<String>,
        under: Option<Key>,
        make: impl FnOnce(Option<&Span>) -> Span,
    ) {
        if let Some(id) = owner.as_ref().filter(|id| !self.open.contains_key(&Key::Subagent(id.to_string()))) {
            // A subagent need not be announced.
            let span = Span::agent_turn(Some(&self.run), &shorten(id, 200), "");
            self.turn.send(span.clone());
            self.open.insert(Key::Subagent(id.clone()), span);
        }
        let step = self.steps.iter().rfind(|step| matches!(step, Key::Step(own, _) if own == owner)).cloned();
        let mut above = under.into_iter().chain(step).chain(owner.clone().map(Key::Subagent));
        let span = make(Some(above.find_map(|key| self.open.get(&key)).unwrap_or(&self.run)));
        self.turn.send(span.clone());
        self.end(&key, |_| {});
        self.steps.extend(matches!(key, Key::Step(..)).then(|| key.clone()));
        self.open.insert(key, span);
    }

    pub fn update(&mut self, key: &Key, change: impl FnOnce(&mut Span)) {
        if let Some(span) = self.open.get_mut(key) {
            change(span);
            self.turn.send(span.clone());
        }
    }

    pub fn end(&mut self, key: &Key, change: impl FnOnce(&mut Span)) {
        self.steps.retain(|step| step != key);
        if let Some(mut span) = self.open.remove(key) {
            change(&mut span);
            self.turn.send(span.finish().clone());
        }
    }

    pub fn think(&mut self, thought: &str) {
        let earlier = self.run.attributes.get(attribute::THINKING).and_then(Value::as_str).unwrap_or_default();
        let all = shorten(format!("{earlier}\n\n{thought}").trim(), 4 * TRACED_BYTES);
        self.turn.send(self.run.set(attribute::THINKING, all).clone());
    }

    /// An event of the run's span.
    pub fn note(&mut self, name: &str, value: impl FnOnce() -> Value) {
        if self.run.events.len() < MOST_EVENTS {
            let attributes =
                [("value".into(), shorten(&value().to_string(), EVENT_BYTES).into())].into_iter().collect();
            self.run.events.push(SpanEvent { time: canvas_traces::now(), name: shorten(name, 200), attributes });
        }
    }

    /// The run's own span is its one model's. Several get a span each, which lasts as long.
    pub fn pay(&mut self, usage: Vec<Usage>, prices: &PriceList) {
        let is_alone = usage.len() == 1;
        for used in usage.into_iter().take(MOST_EVENTS) {
            let [provider, model] =
                [&used.provider, &used.model].map(|name| shorten(name.as_deref().unwrap_or_default(), 200));
            let mut own = Span { start: self.run.start, ..Span::model_call(Some(&self.run), &provider, &model) };
            let tokens = used.input_tokens.zip(used.output_tokens).map(|(input, output)| Tokens {
                input,
                output,
                cache_read: used.cached_input_tokens.unwrap_or(0),
                cache_write: used.cache_write_input_tokens.unwrap_or(0),
                reasoning: used.reasoning_tokens.unwrap_or(0),
            });
            tokens.into_iter().for_each(|tokens| _ = own.set_tokens(tokens));
            let cost = tokens.and_then(|tokens| prices.cost(&model, own.start, &tokens));
            let (tokens, dollars) = (tokens.unwrap_or_default(), cost.unwrap_or(0.0));
            self.turn.spend(Spending { calls: 1, tokens, dollars, unpriced: cost.is_none().into() });
            if is_alone { self.run.attributes.extend(own.attributes) } else { self.turn.send(own.finish().clone()) }
        }
    }

    pub fn finish(&mut self, said: &[Message], state: &Value, error: Option<String>) {
        for (_, mut span) in self.open.drain() {
            span.error.clone_from(&error);
            self.turn.send(span.finish().clone());
        }
        if *state != json!({}) {
            self.run.set("ag_ui.state", shorten(&state.to_string(), 4 * TRACED_BYTES));
        }
        self.run.error = error;
        self.turn.send(self.run.set_output(&traced(said)).finish().clone());
    }
}
