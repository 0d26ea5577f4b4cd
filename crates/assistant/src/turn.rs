//! All that a partner has while it runs a turn.
//!
//! A partner is an async function of a `&Turn`. Stop drops its future. Its error becomes the last line, and leaves the
//! conversation to be retried. Tools' lines and spans that it leaves open are ended for it, and keys are scrubbed.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Error, Result};
use canvas_engine::{STOPPED, Session};
use canvas_model::*;
use canvas_providers::{Image, Message};
use canvas_store::chat::ChatStore;
use canvas_traces::PriceList;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::keeper::{Job, Keeper, Talk};

/// What has streamed since is lost if the engine is killed.
const STREAM_SAVING: Duration = Duration::from_millis(500);
/// After this, a question that nobody answers counts as declined.
const LONGEST_QUESTION: Duration = Duration::from_secs(15 * 60);
/// Of a tool's result, in its line.
const SHOWN_BYTES: usize = 8 << 10;
/// More than any context holds.
const MOST_MESSAGES: u32 = 2000;
const LONGEST_KEY: usize = 1024;

pub(crate) struct Turn {
    pub keeper: Arc<Keeper>,
    pub conversation: ConversationId,
    /// A new one, for this turn's spans.
    pub trace: TraceId,
    /// Its words are in the history already.
    pub job: Job,
    /// An earlier turn had the same job.
    pub is_retry: bool,
    session: Session,
    open_spans: Mutex<HashMap<SpanId, Span>>,
}

/// What a tool gives back.
#[derive(Clone, Debug, Default)]
pub(crate) struct ToolResult {
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
}

impl From<Result<String>> for ToolResult {
    fn from(result: Result<String>) -> Self {
        Self {
            is_error: result.is_err(),
            text: result.unwrap_or_else(|error| format!("{error:#}")),
            images: Vec::new(),
        }
    }
}

/// A tool runs only once a person has said yes.
pub(crate) enum Consent<'a> {
    NotNeeded,
    /// Or has once said "always" to what has this name.
    Remembered(&'a str),
    EachTime,
}

/// Its start and its end, which together have about this many bytes.
pub(crate) fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(bytes * 3 / 4), text.ceil_char_boundary(text.len() - bytes / 4));
    format!("{} [… {} bytes left out …] {}", &text[..head], tail - head, &text[tail..])
}

impl Turn {
    pub fn new(keeper: Arc<Keeper>, conversation: ConversationId, trace: TraceId, job: Job, is_retry: bool) -> Self {
        Self {
            session: keeper.engine.session(),
            keeper,
            conversation,
            trace,
            job,
            is_retry,
            open_spans: Mutex::default(),
        }
    }

    pub fn scrub(&self, text: impl Into<String>) -> String {
        self.keeper.state().keys.scrub(text)
    }

    /// Nothing happens if the conversation has been forgotten.
    fn edit<T>(&self, edit: impl FnOnce(&mut Talk) -> T) -> Option<T> {
        self.keeper.change(|state| {
            let (talk, store) = state.talk(self.conversation).ok()?;
            let result = edit(talk);
            talk.try_to_save(store);
            Some(result)
        })
    }

    fn scrubbed(&self, mut said: Said) -> Said {
        let texts = match &mut said {
            Said::Person(text) | Said::Answer(text) | Said::Thinking(text) | Said::Note(_, text) => vec![text],
            Said::Tool { name, arguments, state: ToolState::Done(text) | ToolState::Failed(text) } => {
                vec![name, arguments, text]
            }
            Said::Tool { name, arguments, .. } => vec![name, arguments],
        };
        texts.into_iter().for_each(|text| *text = self.scrub(std::mem::take(text)));
        said
    }

    /// Returns the line's number.
    pub fn add(&self, said: Said) -> u32 {
        let said = self.scrubbed(said);
        self.edit(|talk| talk.add(said)).unwrap_or_default()
    }

    pub fn set(&self, line: u32, said: Said) {
        let said = self.scrubbed(said);
        self.edit(|talk| talk.set(line, said));
    }

    /// Adds to an answer or a thought. The first text that is not blank makes the line, as `kind` of it.
    pub fn stream(&self, line: &mut Option<u32>, kind: fn(String) -> Said, more: &str) {
        let Some(number) = *line else {
            *line = (!more.trim().is_empty()).then(|| self.add(kind(more.trim_start().into())));
            return;
        };
        self.keeper.change(|state| {
            let keys = state.keys.clone();
            let Ok((talk, store)) = state.talk(self.conversation) else { return };
            let revision = talk.touch();
            if let Some((changed, Said::Answer(text) | Said::Thinking(text))) = talk.live.get_mut(&number) {
                let end = text.split_off(text.floor_char_boundary(text.len().saturating_sub(LONGEST_KEY)));
                text.push_str(&keys.scrub(end + more));
                *changed = revision;
            }
            if talk.saved.1.elapsed() > STREAM_SAVING {
                talk.try_to_save(store);
            }
        });
    }

    /// Shows a tool's call as a line, asks the person if need be, and then awaits `run`.
    pub async fn use_tool(
        &self,
        name: &str,
        arguments: &Value,
        consent: Consent<'_>,
        run: impl Future<Output = ToolResult>,
    ) -> ToolResult {
        // A person must see all that they agree to, so the arguments are whole.
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
        let said = |state| Said::Tool { name: name.into(), arguments: arguments.clone(), state };
        let is_allowed = match consent {
            Consent::NotNeeded => true,
            Consent::Remembered(key) => {
                self.keeper.state().store.allowed().is_ok_and(|all| all.iter().any(|one| one == key))
            }
            Consent::EachTime => false,
        };
        let line = if is_allowed {
            self.add(said(ToolState::Running))
        } else {
            let (line, verdict) = self.ask(said(ToolState::Asking)).await;
            self.set(line, said(if verdict == Verdict::Decline { ToolState::Declined } else { ToolState::Running }));
            match (verdict, consent) {
                (Verdict::Decline, _) => {
                    return Err(Error::msg("The person did not allow this. Do not try it again.")).into();
                }
                (Verdict::Always, Consent::Remembered(key)) => self.allow(key),
                _ => {}
            }
            line
        };
        let mut result = run.await;
        result.text = self.scrub(result.text);
        let state = if result.is_error { ToolState::Failed } else { ToolState::Done };
        self.set(line, said(state(shorten(&result.text, SHOWN_BYTES))));
        result
    }

    /// Returns the question's line, and what the person said.
    pub async fn ask(&self, question: Said) -> (u32, Verdict) {
        let ((decide, verdict), question) = (oneshot::channel(), self.scrubbed(question));
        let line = self.edit(|talk| {
            talk.run.as_mut().map(|run| run.questions.insert(talk.record.lines, decide));
            talk.add(question)
        });
        self.keeper.start_turns();
        let (line, verdict) = (line.unwrap_or_default(), tokio::time::timeout(LONGEST_QUESTION, verdict).await);
        self.edit(|talk| talk.run.as_mut().map(|run| run.questions.remove(&line)));
        (line, verdict.ok().and_then(Result::ok).unwrap_or(Verdict::Decline))
    }

    fn allow(&self, key: &str) {
        let store = &self.keeper.state().store;
        let stored = store.allowed().and_then(|mut allowed| {
            allowed.retain(|one| one != key);
            allowed.push(key.into());
            store.put_allowed(&allowed)
        });
        stored.unwrap_or_else(|error| tracing::error!("{error}"));
    }

    fn stored<T>(&self, work: impl FnOnce(&ChatStore, ConversationId) -> canvas_store::Result<T>) -> Result<T> {
        Ok(work(self.keeper.state().talk(self.conversation)?.1, self.conversation)?)
    }

    fn clean(&self, value: &impl Serialize) -> Result<Value> {
        let mut value = serde_json::to_value(value)?;
        self.keeper.state().keys.scrub_json(&mut value);
        Ok(value)
    }

    pub fn history(&self) -> Result<Vec<Message>> {
        self.stored(|store, id| store.messages(id, MOST_MESSAGES))
    }

    pub fn add_to_history(&self, message: &Message) -> Result<()> {
        let message = self.clean(message)?;
        self.stored(|store, id| store.add_message(id, &message))
    }

    /// Whatever else the partner keeps from one turn to the next.
    pub fn state<T: DeserializeOwned + Default>(&self) -> Result<T> {
        self.stored(|store, id| store.partner_state(id))
    }

    pub fn set_state(&self, state: &impl Serialize) -> Result<()> {
        let state = self.clean(state)?;
        self.stored(|store, id| store.put_partner_state(id, &state))
    }

    pub async fn prices(&self) -> PriceList {
        let (tell, prices) = oneshot::channel();
        self.keeper.engine.with_prices(|prices| drop(tell.send(prices)));
        PriceList::new(&prices.await.unwrap_or_default())
    }

    pub fn spend(&self, spending: Spending) {
        self.keeper.state().spending += spending;
        self.edit(|talk| {
            talk.record.conversation.spending += spending;
            talk.touch()
        });
    }

    pub async fn command(&self, command: Command) -> Result<Reply> {
        let (respond, outcome) = oneshot::channel();
        self.session.submit(command, |outcome| drop(respond.send(outcome)));
        outcome.await.unwrap_or_else(|_| Err(STOPPED.into())).map_err(Error::msg)
    }

    /// A span is sent as it begins, and again when it has ended.
    pub fn send(&self, mut span: Span) {
        let keys = self.keeper.state().keys.clone();
        let of_events = span.events.iter_mut().flat_map(|event| event.attributes.values_mut());
        span.attributes.values_mut().chain(of_events).for_each(|value| keys.scrub_json(value));
        (span.name, span.error) = (keys.scrub(span.name), span.error.map(|why| keys.scrub(why)));
        let mut open = self.open_spans.lock().unwrap_or_else(PoisonError::into_inner);
        if span.end.is_none() {
            open.insert(span.id, span.clone())
        } else {
            open.remove(&span.id)
        };
        self.session.submit(Command::Traces(TraceOrder::Add(vec![span])), |outcome| {
            outcome.inspect_err(|why| tracing::warn!("a span was lost: {why}")).ok();
        });
    }

    pub fn end_open_spans(&self, error: Option<&str>) {
        let open = std::mem::take(&mut *self.open_spans.lock().unwrap_or_else(PoisonError::into_inner));
        let end = Some(jiff::Timestamp::now().as_nanosecond() as u64);
        open.into_values().for_each(|span| self.send(Span { end, error: error.map(Into::into), ..span }));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end_open_spans(Some("stopped"));
    }
}
