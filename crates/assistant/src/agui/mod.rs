//! A turn with an agent at an AG-UI address: runs, and between them the canvas tools that it called and its questions.

mod event;
mod interrupts;
mod remote;
mod run;
mod sequence;
mod spans;
mod sse;
mod thread;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail};
use canvas_model::{Level, Said, Span, ToolState, attribute};
use canvas_providers::ToolSpec;
use canvas_traces::{PriceList, ToolDefinition, Writing};
use serde_json::{Value, json};

pub(crate) use self::remote::address;
use self::{
    event::Outcome,
    remote::Remote,
    run::Run,
    spans::{TRACED_BYTES, traced},
    thread::{Content, Message, Thread},
};
use crate::{
    canvas::{CANVAS_TOOLS, Hands},
    turn::{ToolResult, Turn, shorten},
};

const CALLS_IN_A_RUN: usize = 64;
const RESULT_BYTES: usize = 200 << 10;

/// Its thread is stored when it is dropped, so a stop or an error loses nothing.
struct Visit<'a> {
    turn: &'a Turn,
    thread: Thread,
    tools: Vec<&'static ToolSpec>,
    prices: PriceList,
    /// The ids of the messages that the latest run was sent.
    sent: HashSet<String>,
    /// Each call's line, and whether it shows as running.
    calls: HashMap<String, (u32, bool)>,
    /// The lines of the activities, by id, and of the state.
    progress: HashMap<Option<String>, u32>,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.turn.set_state(&self.thread).unwrap_or_else(|error| tracing::warn!("a thread was not stored: {error:#}"));
    }
}

/// The agent at this address writes its boards under this name.
pub fn agent_name(url: &str, settings: &canvas_providers::Settings) -> Result<String> {
    Ok(remote::name(&address(url)?, settings))
}

pub(crate) async fn run(turn: &Turn, url: &str) -> Result<()> {
    let (mut visit, words) = (Visit::new(turn)?, &turn.job.words);
    let is_heard = turn.is_retry && visit.thread.heard == *words;
    if !is_heard && !visit.answer_interrupt(words) {
        visit.thread.messages.push(Message::new(thread::new_id(), "user", Some(Content::Text(words.clone()))));
    }
    visit.thread.heard.clone_from(words);
    let settings = turn.keeper.read_settings()?;
    let remote = Remote::find(url, &settings)?;
    let mut root = Span { trace: turn.trace, ..Span::agent_turn(None, &remote.name, &turn.conversation.0.to_string()) };
    turn.send(root.set_input(&[canvas_traces::Message::text("user", words)]).clone());

    let specs = || CANVAS_TOOLS.iter().map(|tool| &tool.spec);
    if let Some(unknown) = remote.tools.iter().flatten().find(|name| specs().all(|spec| spec.name != **name)) {
        bail!("assistant.toml offers the agent {unknown:?}, which is no tool: see `agent-canvas call --list`");
    }
    visit.tools = specs().filter(|spec| remote.is_offered(&spec.name)).collect();
    visit.prices = turn.prices().await;
    let (hands, most) = (Hands::new(turn, &remote.name, None)?, settings.budget.rounds.get());
    let about = turn.about(&remote.name).await;
    let context = Vec::from_iter(
        (!about.is_empty()).then(|| json!({ "description": "What the person is looking at", "value": about })),
    );

    for round in 1.. {
        if !visit.ask_interrupts().await {
            break;
        } else if round > most {
            bail!(
                "the agent has reached a turn's limit of {most} runs, which is `rounds` under [budget] in assistant.toml"
            );
        }
        let mut span = Span::begin(Some(&root), format!("run {round}"));
        span.set("gen_ai.operation.name", "chat").set(attribute::ROUND, round).set(attribute::MAX_ROUNDS, most);
        let (outcome, calls) = visit.run(&remote, &context, span).await?;
        match outcome {
            Outcome::Cancelled => {
                turn.add(Said::Note(Level::Info, "The agent stopped its run.".into()));
                break;
            }
            Outcome::Interrupt { interrupts } => {
                visit.thread.interrupts = interrupts.into_iter().map(|one| (one, None)).collect()
            }
            Outcome::Success => {}
        }
        if !visit.carry_out(&calls, &hands, &root).await && visit.thread.interrupts.is_empty() {
            break;
        }
    }
    let running: Vec<_> = visit.running_calls().collect();
    running.iter().for_each(|call| visit.show_call(call, ToolState::Failed("The agent gave no result".into())));
    let answer = visit.thread.messages.last().filter(|message| message.role == "assistant");
    turn.send(root.set_output(&traced(answer.map(std::slice::from_ref).unwrap_or_default())).finish().clone());
    Ok(())
}

impl<'a> Visit<'a> {
    fn new(turn: &'a Turn) -> Result<Self> {
        let (tools, sent, calls, progress) = Default::default();
        Ok(Self {
            turn,
            thread: turn.state()?,
            tools,
            prices: PriceList::new(&Default::default()),
            sent,
            calls,
            progress,
        })
    }

    fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|spec| spec.name == tool)
    }

    /// Returns how it ended, and the calls that it made.
    async fn run(&mut self, remote: &Remote, context: &[Value], mut span: Span) -> Result<(Outcome, Vec<String>)> {
        self.thread.answer_the_rest();
        self.turn.set_state(&self.thread)?;
        self.sent = self.thread.messages.iter().map(|message| message.id.clone()).collect();
        let offer =
            |spec: &&ToolSpec| json!({ "name": spec.name, "description": spec.description, "parameters": spec.schema });
        let input = self.thread.input(&Vec::from_iter(self.tools.iter().map(offer)), context);
        let define =
            |spec: &&ToolSpec| ToolDefinition { name: spec.name.clone(), description: shorten(&spec.description, 400) };
        span.set_tools(&Vec::from_iter(self.tools.iter().map(define))).set_input(&traced(&self.thread.messages));

        let mut run = Run::new(self, span);
        let streamed = remote.stream(&input, &mut run).await;
        let outcome = std::mem::replace(&mut run.outcome, Ok(Outcome::Success));
        let outcome = streamed.and(outcome.map_err(|why| anyhow!("the agent failed: {why}")));
        run.finish(outcome.as_ref().err().map(|error| format!("{error:#}")));
        Ok((outcome?, std::mem::take(&mut run.calls)))
    }

    /// Runs those of the calls that are ours to answer. Returns whether there were any.
    async fn carry_out(&mut self, calls: &[String], hands: &Hands, root: &Span) -> bool {
        let mut count = 0;
        for id in calls {
            let is_held = self.thread.interrupts.iter().any(|(asked, _)| asked.tool_call_id.as_ref() == Some(id));
            let Some(call) = self.thread.call(id).map(|call| call.function.clone()) else { continue };
            if is_held || !self.offers(&call.name) || self.thread.result_of(id).is_some() {
                continue;
            }
            count += 1;
            let mut span =
                Span::tool_call(Some(root), &call.name, &shorten(id, 200), &shorten(&call.arguments, TRACED_BYTES));
            self.turn.send(span.clone());
            let arguments =
                if call.arguments.trim().is_empty() { Ok(json!({})) } else { serde_json::from_str(&call.arguments) };
            let ToolResult { text, images, is_error } = match arguments {
                _ if count > CALLS_IN_A_RUN => Err(anyhow!("not run: a run has at most {CALLS_IN_A_RUN} calls")).into(),
                Ok(arguments) => hands.call(&call.name, arguments).await,
                Err(error) => Err(anyhow!("the arguments are not JSON: {error}")).into(),
            };
            let text = shorten(&self.turn.scrub(text), RESULT_BYTES);
            let shown = shorten(&text, TRACED_BYTES);
            span.error = is_error.then(|| shorten(&text, 1000));
            self.turn.send(span.set_result(&shown).finish().clone());
            self.show_call(id, if is_error { ToolState::Failed(shown) } else { ToolState::Done(shown) });
            let content = if images.is_empty() || !self.thread.takes_parts {
                Content::Text(text)
            } else {
                let source = |image: &canvas_providers::Image| json!({ "type": "data", "value": image.base64, "mimeType": image.mime });
                let parts = images.iter().map(|image| json!({ "type": "image", "source": source(image) }));
                let parts = [json!({ "type": "text", "text": text })].into_iter().chain(parts);
                Content::Parts(parts.filter_map(|part| part.as_object().cloned()).collect())
            };
            self.thread.answer(id, content, is_error);
        }
        count > 0
    }

    fn show_call(&mut self, id: &str, state: ToolState) {
        let Some(call) = self.thread.call(id).map(|call| &call.function) else { return };
        let is_running = state == ToolState::Running;
        let said =
            Said::Tool { name: shorten(&call.name, 200), arguments: shorten(&call.arguments, RESULT_BYTES), state };
        let line = self.calls.get(id).map(|(line, _)| *line);
        self.calls.insert(id.into(), (self.show(line, said), is_running));
    }

    fn running_calls(&self) -> impl Iterator<Item = String> {
        self.calls.iter().filter(|(_, (_, is_running))| *is_running).map(|(id, _)| id.clone())
    }

    /// Of an activity, or else of the state.
    fn show_progress(&mut self, activity: Option<String>) {
        let (name, content) = match activity.as_ref().map(|id| self.thread.message(id)) {
            Some(Some(message)) => (message.activity_type.clone().unwrap_or_default(), message.words()),
            Some(None) => return,
            None => ("State".into(), self.thread.state.to_string()),
        };
        let state = ToolState::Done(String::new());
        let said = Said::Tool { name: shorten(&name, 200), arguments: shorten(&content, 4 * TRACED_BYTES), state };
        let line = self.show(self.progress.get(&activity).copied(), said);
        self.progress.insert(activity, line);
    }

    fn show(&self, line: Option<u32>, said: Said) -> u32 {
        let Some(line) = line else { return self.turn.add(said) };
        self.turn.set(line, said);
        line
    }
}
