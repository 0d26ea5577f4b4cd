//! One call of the model: its request, its lines as they stream, its span and its cost.

use anyhow::{Result, bail, ensure};
use canvas_model::{Level, Said, Span, SpanEvent, attribute};
use canvas_providers::{Answer, Caller, Failure, Message, Progress, Request, Utterance};
use canvas_traces::{Part, ToolDefinition, Writing};

use super::{budget::Purse, context, prompt::Briefing, toolbox::Toolbox};
use crate::turn::{Turn, shorten};

/// How often the history is halved for a server whose context is smaller than the settings say.
const SQUEEZES: u32 = 3;
/// Each round's span holds the history again, so it holds only its end.
const TRACED_MESSAGES: usize = 40;
const TRACED_BYTES: usize = 16 << 10;

pub(super) struct Rounds<'a> {
    turn: &'a Turn,
    caller: Caller,
    briefing: Briefing,
    purse: Purse<'a>,
    history: Vec<Message>,
    number: u32,
    squeezes: u32,
}

impl<'a> Rounds<'a> {
    pub fn new(turn: &'a Turn, caller: Caller, briefing: Briefing, purse: Purse<'a>) -> Result<Self> {
        Ok(Self { turn, caller, briefing, purse, history: turn.history()?, number: 0, squeezes: 0 })
    }

    pub fn add(&mut self, message: Message) -> Result<()> {
        self.turn.add_to_history(&message)?;
        self.history.push(message);
        Ok(())
    }

    pub async fn next(&mut self, parent: &Span, toolbox: &Toolbox<'_>) -> Result<Utterance> {
        self.purse.check(self.number)?;
        self.number += 1;
        let answer = loop {
            let mut span = Span::model_call(Some(parent), self.caller.model.provider.name(), &self.caller.model.model);
            let request = self.request(toolbox, &mut span);
            self.turn.send(span.clone());
            match self.stream(&request, &mut span).await {
                Ok(answer) => break self.settle(&request, answer, span)?,
                Err(failure) => {
                    self.turn.send(span.fail(failure.to_string()).clone());
                    let Failure::TooLong(why) = failure else { return Err(failure.into()) };
                    self.squeezes += 1;
                    let is_shorter = self.request(toolbox, &mut span).messages != request.messages;
                    ensure!(
                        self.squeezes <= SQUEEZES && is_shorter,
                        "{why}. Give the server more context, or set `context` for {} in assistant.toml to what it has",
                        self.caller.name
                    );
                }
            }
        };
        let is_silent = answer.said.text.trim().is_empty() && answer.said.calls.is_empty();
        if answer.is_cut_off {
            let note = "The answer was cut off at its limit, which is `max_output` in assistant.toml";
            ensure!(!is_silent, note);
            self.turn.add(Said::Note(Level::Warning, format!("{note}.")));
        } else if is_silent && !matches!(self.history.last(), Some(Message::Tool { .. })) {
            let reason = answer.finish_reason.map(|reason| format!(" ({reason})"));
            bail!("the model gave no answer{}", reason.unwrap_or_default());
        }
        self.add(Message::Model(answer.said.clone()))?;
        Ok(answer.said)
    }

    fn request(&self, toolbox: &Toolbox, span: &mut Span) -> Request {
        let (model, briefing) = (&self.caller.model, &self.briefing);
        let (system, tools) = (briefing.system(toolbox.is_scoped()), toolbox.offered());
        let mut parts = vec![
            ("system", context::tokens(&system)),
            ("tools", tools.iter().map(context::tokens_of_tool).sum()),
            ("selection", context::tokens(&briefing.about)),
            ("recall", context::tokens(&briefing.recalled)),
        ];
        let taken = parts.iter().map(|(_, tokens)| tokens).sum::<usize>() + model.max_output() as usize;
        let room = (model.context() as usize).saturating_sub(taken);
        let mut messages = context::fit(&self.history, room, model.takes_images());
        for _ in 0..self.squeezes {
            messages = context::fit(&self.history, context::tokens_of(&messages) / 2, model.takes_images());
        }
        parts.push(("history", context::tokens_of(&messages)));
        briefing.add_to(&mut messages);

        for (part, tokens) in parts.into_iter().filter(|(_, tokens)| *tokens > 0) {
            span.set(&format!("{}{part}", attribute::CONTEXT_PART), tokens);
        }
        let latest = messages[messages.len().saturating_sub(TRACED_MESSAGES)..].iter().map(traced);
        let input: Vec<_> = [canvas_traces::Message::text("system", &system)].into_iter().chain(latest).collect();
        let defined = tools
            .iter()
            .map(|tool| ToolDefinition { name: tool.name.clone(), description: shorten(&tool.description, 400) });
        span.set(attribute::ROUND, self.number).set(attribute::MAX_ROUNDS, self.purse.budget.rounds.get());
        span.set(attribute::CONTEXT_LIMIT, model.context()).set_tools(&defined.collect::<Vec<_>>()).set_input(&input);
        Request { system, messages, tools, ..Default::default() }
    }

    async fn stream(&self, request: &Request, span: &mut Span) -> Result<Answer, Failure> {
        let (turn, mut answer, mut thought) = (self.turn, None, None);
        let show = |progress: Progress| match progress {
            Progress::Text(more) => turn.stream(&mut answer, Said::Answer, more),
            Progress::Thinking(more) => turn.stream(&mut thought, Said::Thinking, more),
            Progress::Retrying { why, wait, attempt, attempts } => {
                let why = why.trim_end_matches('.');
                let text = format!("{why}. Trying again in {} s ({attempt} of {attempts}).", wait.as_secs());
                let attributes = [("reason".to_owned(), why.into())].into_iter().collect();
                span.events.push(SpanEvent { time: canvas_traces::now(), name: "retry".into(), attributes });
                thought = None;
                // Half an answer would read as if it had been said twice.
                match answer.take() {
                    Some(line) => turn.set(line, Said::Note(Level::Warning, text)),
                    None => _ = turn.add(Said::Note(Level::Warning, text)),
                }
            }
        };
        self.caller.call(request, show).await
    }

    fn settle(&mut self, request: &Request, answer: Answer, mut span: Span) -> Result<Answer> {
        let said = Message::Model(answer.said.clone());
        answer.tokens.into_iter().for_each(|tokens| _ = span.set_tokens(tokens));
        if let Some(waited) = answer.first_token {
            span.set("gen_ai.response.time_to_first_chunk", waited.as_secs_f64());
        }
        span.set("gen_ai.response.finish_reasons", Vec::from_iter(answer.finish_reason.clone()));
        self.turn.send(span.set_output(&[traced(&said)]).finish().clone());
        let guess = context::tokens(&request.system)
            + request.tools.iter().map(context::tokens_of_tool).sum::<usize>()
            + context::tokens_of(request.messages.iter().chain([&said]));
        self.purse.pay(&self.caller.model.model, answer.tokens, guess as u64)?;
        Ok(answer)
    }
}

fn traced(message: &Message) -> canvas_traces::Message {
    let short = |text: &str| shorten(text, TRACED_BYTES);
    let (role, mut parts, images) = match message {
        Message::Person { text, images } => ("user", vec![Part::Text(short(text))], &images[..]),
        Message::Tool { id, text, images, .. } => {
            ("tool", vec![Part::ToolResult { id: id.clone(), result: short(text) }], &images[..])
        }
        Message::Model(said) => {
            let calls = said.calls.iter().take(super::CALLS_IN_A_ROUND).map(|call| Part::ToolCall {
                id: call.id.clone(),
                name: call.name.clone(),
                arguments: short(&call.arguments.to_string()),
            });
            let words = [Part::Reasoning(short(&said.thinking)), Part::Text(short(&said.text))];
            ("assistant", words.into_iter().chain(calls).collect(), &[][..])
        }
    };
    parts.retain(|part| !matches!(part, Part::Text(text) | Part::Reasoning(text) if text.is_empty()));
    parts.extend(images.iter().map(|image| match image.base64.len() {
        ..1_000_000 => Part::Image { mime: image.mime.clone(), base64: image.base64.clone() },
        _ => Part::Attachment(image.mime.clone()),
    }));
    canvas_traces::Message { role: role.into(), parts }
}
