//! What each event of a run does to the thread, the conversation's lines and the spans.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use canvas_model::{Level, Said, Span, ToolState};
use canvas_traces::Writing;
use serde_json::{Value, json};

use super::{
    Visit,
    event::{Body, Event, Head, Item, Kind, Metadata, Outcome, Whole},
    spans::{Key, Spans, TRACED_BYTES},
    thread::{self, Call, Content, Function, Message},
};
use crate::turn::shorten;

/// What one run may add to its thread. Each line or span counts for a share, which allows 10,000 of them.
const ROOM: usize = 40 << 20;
const ITEM_BYTES: usize = 4 << 10;
const MOST_WARNINGS: usize = 5;

pub(super) struct Run<'a, 'b> {
    visit: &'b mut Visit<'a>,
    spans: Spans<'a>,
    room: usize,
    /// The lines of what is streaming.
    lines: HashMap<Item, Option<u32>>,
    /// The activities by id, and the state, whose lines are behind.
    changed: BTreeSet<Option<String>>,
    warnings: Vec<String>,
    /// The calls whose arguments are complete, in their order.
    pub calls: Vec<String>,
    pub outcome: Result<Outcome, String>,
}

impl<'a, 'b> Run<'a, 'b> {
    pub fn new(visit: &'b mut Visit<'a>, span: Span) -> Self {
        let (spans, (lines, changed, warnings, calls)) = (Spans::new(visit.turn, span), Default::default());
        Self { visit, spans, room: ROOM, lines, changed, warnings, calls, outcome: Ok(Outcome::Success) }
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        let over = || format!("a run holds at most {} MB, or 10,000 messages, calls and steps", ROOM >> 20);
        self.room = self.room.checked_sub(bytes).with_context(over)?;
        Ok(())
    }

    fn warn(&mut self, text: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&text) {
            self.spans.note("warning", || text.as_str().into());
            self.visit.turn.add(Said::Note(Level::Warning, shorten(&text, 400)));
            self.warnings.push(text);
        }
    }

    pub fn take(&mut self, Event { name, owner, metadata, body }: Event) -> Result<()> {
        let item = match body {
            Body::Start(item, head) => self.start(&item, head, &owner).map(|()| item)?,
            Body::Content(item, delta) => self.add(&item, &delta).map(|()| item)?,
            Body::End(item) => {
                self.end(&item);
                item
            }
            Body::Whole(whole) => return self.whole(&name, *whole, owner, metadata),
            Body::Chunk { .. } => return Ok(()),
        };
        let Some(metadata) = metadata else { return Ok(()) };
        let (thread, bytes) = (&mut self.visit.thread, thread::measure(&json!(metadata)).0);
        let held = match item.kind {
            Kind::Call => thread.call(&item.id).map(|call| &mut call.metadata),
            _ => thread.message(&item.id).map(|message| &mut message.metadata),
        };
        held.into_iter().for_each(|held| held.get_or_insert_default().extend(metadata.clone()));
        self.grow(bytes)
    }

    fn start(&mut self, item: &Item, head: Head, owner: &Option<String>) -> Result<()> {
        self.grow(
            ITEM_BYTES
                + item.id.len()
                + [&head.name, &head.parent, owner].into_iter().flatten().map(String::len).sum::<usize>(),
        )?;
        self.lines.insert(item.clone(), None);
        let (thread, key) = (&mut self.visit.thread, Key::Item(item.clone()));
        let blank = |id: &str, role, content| Message {
            subagent_run_id: owner.clone(),
            ..Message::new(id.into(), role, content)
        };
        if item.kind != Kind::Call {
            let role = if item.kind == Kind::Text { head.role.as_deref().unwrap_or("assistant") } else { "reasoning" };
            if thread.message(&item.id).is_none() {
                thread
                    .messages
                    .push(Message { name: head.name, ..blank(&item.id, role, Some(Content::Text(String::new()))) });
            }
            let name = if item.kind == Kind::Text { "message" } else { "reasoning" };
            self.spans.begin(key, owner, None, |parent| Span::begin(parent, name));
            return Ok(());
        }
        let name = head.name.unwrap_or_default();
        if thread.call(&item.id).is_none() {
            let is_free = |id: &String| thread.messages.iter().all(|one| one.id != *id || one.role == "assistant");
            let holder = head.parent.filter(is_free).unwrap_or_else(thread::new_id);
            if thread.message(&holder).is_none() {
                thread.messages.push(blank(&holder, "assistant", None));
            }
            let function = Function { name: name.clone(), arguments: String::new() };
            let call = Call { id: item.id.clone(), function, ..Default::default() };
            thread.message(&holder).context("no message")?.tool_calls.get_or_insert_default().push(call);
        }
        self.visit.show_call(&item.id, ToolState::Running);
        // One of ours runs after the run, and gets its span then.
        if !self.visit.offers(&name) {
            self.spans.begin(key, owner, None, |parent| {
                Span::tool_call(parent, &shorten(&name, 200), &shorten(&item.id, 200), "")
            });
        }
        Ok(())
    }

    fn add(&mut self, item: &Item, delta: &str) -> Result<()> {
        self.grow(delta.len())?;
        self.spans.run.mark_first_token();
        let Visit { thread, turn, .. } = &mut *self.visit;
        if item.kind == Kind::Call {
            thread.call(&item.id).into_iter().for_each(|call| call.function.arguments += delta);
        } else if let Some(message) = thread.message(&item.id) {
            if let Content::Text(text) = message.content.get_or_insert(Content::Text(String::new())) {
                *text += delta;
            }
            // What a subagent says is for the agent above it.
            let is_answer = message.role == "assistant" && message.subagent_run_id.is_none();
            let line = self.lines.entry(item.clone()).or_default();
            turn.stream(line, if is_answer { Said::Answer } else { Said::Thinking }, delta);
        }
        Ok(())
    }

    fn end(&mut self, item: &Item) {
        self.lines.remove(item);
        let (thread, key) = (&mut self.visit.thread, Key::Item(item.clone()));
        if item.kind == Kind::Call {
            let arguments = thread.call(&item.id).map(|call| shorten(&call.function.arguments, TRACED_BYTES));
            self.spans.update(&key, |span| _ = span.set("gen_ai.tool.call.arguments", arguments));
            self.calls.extend((!self.calls.contains(&item.id)).then(|| item.id.clone()));
            self.visit.show_call(&item.id, ToolState::Running);
            return self.settle(&item.id);
        }
        let words = thread.message(&item.id).map(|message| shorten(&message.words(), TRACED_BYTES)).unwrap_or_default();
        (item.kind == Kind::Reasoning).then(|| self.spans.think(&words));
        self.spans.end(&key, |span| _ = span.set_output(&[canvas_traces::Message::text("assistant", words)]));
    }

    /// Ends a call's line and span, if it has a result.
    fn settle(&mut self, call: &str) {
        let Some(result) = self.visit.thread.result_of(call) else { return };
        let (words, error) =
            (shorten(&result.words(), TRACED_BYTES), result.error.as_deref().map(|why| shorten(why, 1000)));
        self.spans.end(&Key::call(call), |span| span.set_result(&words).error.clone_from(&error));
        self.visit.show_call(call, error.map_or(ToolState::Done(words), ToolState::Failed));
    }

    fn whole(&mut self, name: &str, whole: Whole, owner: Option<String>, metadata: Option<Metadata>) -> Result<()> {
        let short =
            |value: &Value| shorten(&value.as_str().map_or_else(|| value.to_string(), Into::into), TRACED_BYTES);
        let thread = &mut self.visit.thread;
        match whole {
            Whole::RunStarted { thread_id, run_id, protocol_version } => {
                (thread.interrupts, thread.takes_parts) = (Vec::new(), protocol_version.is_some());
                self.spans
                    .run
                    .set("ag_ui.thread_id", shorten(&thread_id, 200))
                    .set("ag_ui.run_id", shorten(&run_id, 200));
                self.outcome = Ok(Outcome::Success);
            }
            Whole::RunFinished { thread_id, run_id, result, outcome, usage } => {
                self.spans.note(name, || json!({ "threadId": thread_id, "runId": run_id }));
                result.iter().for_each(|result| _ = self.spans.run.set("ag_ui.result", short(result)));
                self.spans.pay(usage.unwrap_or_default(), &self.visit.prices);
                self.outcome = Ok(outcome.unwrap_or_default());
            }
            Whole::RunError { message, code, usage } => {
                self.spans.pay(usage.unwrap_or_default(), &self.visit.prices);
                self.outcome = Err(shorten(&code.map_or(message.clone(), |code| format!("{message} ({code})")), 2000));
            }
            Whole::StepStarted { step_name } => {
                self.grow(ITEM_BYTES + step_name.len())?;
                self.spans.begin(Key::Step(owner.clone(), step_name.clone()), &owner, None, |parent| {
                    Span::begin(parent, shorten(&step_name, 200))
                        .set("gen_ai.operation.name", "invoke_workflow")
                        .clone()
                });
            }
            Whole::StepFinished { step_name } => self.spans.end(&Key::Step(owner, step_name), |_| {}),
            Whole::ToolCallResult { message_id, tool_call_id, content } => {
                let (bytes, call) = (thread::measure(&json!([&content, &metadata])).0, Some(tool_call_id.clone()));
                let result = Message::new(message_id, "tool", Some(content));
                thread.add_result(Message { tool_call_id: call, subagent_run_id: owner, metadata, ..result });
                self.grow(ITEM_BYTES / 4 + bytes)?;
                self.settle(&tool_call_id);
            }
            Whole::ReasoningStart { message_id } => self.grow(ITEM_BYTES / 4 + message_id.len())?,
            Whole::ReasoningEnd { .. } => {}
            Whole::ReasoningEncryptedValue { subtype, entity_id, encrypted_value } => {
                let (bytes, held) = match subtype.as_str() {
                    "tool-call" => {
                        (encrypted_value.len(), thread.call(&entity_id).map(|call| &mut call.encrypted_value))
                    }
                    _ => (encrypted_value.len(), thread.message(&entity_id).map(|one| &mut one.encrypted_value)),
                };
                held.into_iter().for_each(|held| *held = Some(encrypted_value.clone()));
                self.grow(bytes)?;
            }
            Whole::StateSnapshot { snapshot } if snapshot == thread.state => {}
            Whole::StateSnapshot { snapshot } => {
                self.spans.note(name, || snapshot.clone());
                thread.state = snapshot;
                self.changed.insert(None);
            }
            Whole::StateDelta { delta } => {
                self.spans.note(name, || json!(delta));
                match thread::patch(&mut thread.state, &delta, &mut self.room) {
                    Ok(()) => _ = self.changed.insert(None),
                    Err(error) => self.warn(format!("A change to the agent's state does not apply: {error}")),
                }
            }
            Whole::MessagesSnapshot { messages } => {
                for answer in thread.restate(messages) {
                    self.grow(ITEM_BYTES + answer.len())?;
                    self.visit.turn.add(Said::Answer(answer));
                }
                let running: Vec<_> = self.visit.running_calls().collect();
                running.iter().for_each(|call| self.settle(call));
            }
            Whole::ActivitySnapshot { message_id, activity_type, content, replace } => {
                let bytes = ITEM_BYTES + thread::measure(&json!(content)).0;
                let mut new = Message::new(message_id.clone(), "activity", Some(Content::Fields(content)));
                new.activity_type = Some(activity_type);
                match thread.message(&message_id) {
                    Some(_) if replace == Some(false) => return Ok(()),
                    Some(known) => *known = new,
                    None => {
                        thread.messages.push(new);
                        self.grow(bytes)?;
                    }
                }
                self.changed.insert(Some(message_id));
            }
            Whole::ActivityDelta { message_id, activity_type, patch } => {
                let held = thread.message(&message_id).and_then(|message| message.content.as_mut());
                let patched = held.context("it has had no snapshot").and_then(|content| {
                    let mut value = json!(content);
                    thread::patch(&mut value, &patch, &mut self.room)?;
                    *content = Content::Fields(serde_json::from_value(value)?);
                    Ok(())
                });
                match patched {
                    Ok(()) => _ = self.changed.insert(Some(message_id)),
                    Err(error) => {
                        self.warn(format!("A change to the activity {activity_type:?} does not apply: {error}"))
                    }
                }
            }
            Whole::SubagentStarted {
                subagent_run_id,
                name,
                description,
                parent_subagent_run_id,
                parent_tool_call_id,
            } => {
                self.grow(ITEM_BYTES + subagent_run_id.len())?;
                let under = parent_tool_call_id.as_deref().map(Key::call);
                self.spans.begin(Key::Subagent(subagent_run_id), &parent_subagent_run_id, under, |parent| {
                    let mut span = Span::agent_turn(parent, &shorten(&name, 200), "");
                    description.iter().for_each(|text| _ = span.set("gen_ai.agent.description", shorten(text, 2000)));
                    span
                });
            }
            Whole::SubagentFinished { subagent_run_id, result } => {
                self.spans.end(&Key::Subagent(subagent_run_id), |span| {
                    result.iter().for_each(|result| {
                        _ = span.set_output(&[canvas_traces::Message::text("assistant", short(result))])
                    });
                })
            }
            Whole::SubagentError { subagent_run_id, message } => {
                self.spans.end(&Key::Subagent(subagent_run_id), |span| span.error = Some(shorten(&message, 2000)));
                self.warn(format!("A subagent failed: {message}"));
            }
            Whole::Raw { event } => self.spans.note(name, || event),
            Whole::Custom { name, value } => self.spans.note(&name, || value),
            Whole::Unknown => self.warn(format!("{name} is no event of AG-UI 1.0, and was left out.")),
        }
        Ok(())
    }

    /// State and activities can change with each token, so their lines follow now and then.
    pub fn catch_up(&mut self) {
        std::mem::take(&mut self.changed).into_iter().for_each(|id| self.visit.show_progress(id));
    }

    pub fn finish(&mut self, error: Option<String>) {
        self.catch_up();
        let messages = &self.visit.thread.messages;
        let said = messages.iter().rposition(|message| self.visit.sent.contains(&message.id) || message.role == "user");
        self.spans.finish(&messages[said.map_or(0, |last| last + 1)..], &self.visit.thread.state, error);
    }
}

impl Drop for Run<'_, '_> {
    fn drop(&mut self) {
        let cut_off = self.lines.keys().filter(|item| item.kind == Kind::Call);
        cut_off.for_each(|call| self.visit.thread.remove_call(&call.id));
    }
}
