//! The assistant's turn: rounds of a model call and the tools that it asks for, until it answers in words.

mod budget;
mod catalogue;
mod context;
mod memory;
mod prompt;
mod round;
mod servers;
mod toolbox;

use anyhow::{Result, bail, ensure};
use canvas_model::*;
use canvas_providers::{Message, Settings, ToolCall};
use canvas_traces::Writing;
use serde_json::json;

use self::{budget::Purse, prompt::Briefing, round::Rounds, toolbox::Toolbox};
pub(crate) use self::{memory::forget_note, servers::Servers};
use crate::{
    keeper::Errand,
    turn::{Turn, shorten},
};

/// Of a tool's result, in the history.
const RESULT_BYTES: usize = 200 << 10;
const CALLS_IN_A_ROUND: usize = 64;

pub(crate) async fn run(turn: &Turn, model: Option<String>) -> Result<()> {
    let root = Span::agent_turn(None, ASSISTANT, &turn.conversation.0.to_string());
    let mut root = Span { trace: turn.trace, ..root };
    turn.send(root.set_input(&[canvas_traces::Message::text("user", &turn.job.words)]).clone());
    let settings = turn.keeper.read_settings()?;
    let before = turn.board().await;
    let mut toolbox = Toolbox::new(turn, &settings, before.as_ref())?;
    let errand = turn.job.errand.as_ref();
    let answer = match errand.and_then(|errand| errand.deed.dispatch()) {
        Some(Dispatch::Tool { tool, args, .. }) => {
            let arguments = if args.is_null() { json!({}) } else { args.clone() };
            let result = toolbox.call(&root, &ToolCall { id: String::new(), name: tool.clone(), arguments }).await;
            ensure!(!result.is_error, "{}", shorten(&result.text, 1000));
            let fence =
                "`".repeat(3.max(result.text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) + 1));
            format!("{fence}\n{}\n{fence}", shorten(&result.text, RESULT_BYTES))
        }
        _ => converse(turn, &settings, model.as_deref(), before.as_ref(), &mut toolbox, &root).await?,
    };
    if let Some(errand) = errand
        && let Some((before, after)) = before.zip(turn.board().await)
        && (before.updated, &before.board) == (after.updated, &after.board)
    {
        show_outcome(errand, &answer, &toolbox).await?;
    }
    turn.send(root.set_output(&[canvas_traces::Message::text("assistant", answer)]).finish().clone());
    Ok(())
}

/// Returns the last answer.
async fn converse(
    turn: &Turn,
    settings: &Settings,
    model: Option<&str>,
    board: Option<&PlacedBoard>,
    toolbox: &mut Toolbox<'_>,
    root: &Span,
) -> Result<String> {
    let caller = settings.open(model)?;
    let mut orchestrator = turn.job.errand.as_ref().and_then(Errand::scope).map(|scope| {
        let mut span = Span::agent_turn(Some(root), "orchestrator", &turn.conversation.0.to_string());
        turn.send(span.set("gen_ai.agent.description", scope).clone());
        span
    });
    let recalled = if orchestrator.is_some() { String::new() } else { memory::recall(turn, root)? };
    let briefing = Briefing::gather(turn, board, toolbox.agent, &caller.model, recalled).await;
    toolbox.prepare(&caller.model, &briefing.useful_tools).await;
    let purse = Purse::open(turn, &settings.budget).await;
    let mut rounds = Rounds::new(turn, caller, briefing, purse)?;
    loop {
        let parent = orchestrator.as_ref().unwrap_or(root);
        let said = rounds.next(parent, toolbox).await?;
        for (place, call) in said.calls.iter().enumerate() {
            let result = match place {
                ..CALLS_IN_A_ROUND => toolbox.call(parent, call).await,
                _ => Err(anyhow::anyhow!("not run: a round has at most {CALLS_IN_A_ROUND} calls")).into(),
            };
            let text = shorten(&result.text, RESULT_BYTES);
            let text = if result.is_error { format!("Error: {text}") } else { text };
            rounds.add(Message::Tool { id: call.id.clone(), name: call.name.clone(), text, images: result.images })?;
        }
        if let Some(mut span) = orchestrator.take_if(|_| said.calls.is_empty() || !toolbox.is_scoped()) {
            turn.send(span.finish().clone());
        }
        if said.calls.is_empty() {
            return Ok(said.text);
        }
    }
}

/// For an errand that has left its board as it was. A person who pressed a button looks there for what came of it.
async fn show_outcome(errand: &Errand, answer: &str, toolbox: &Toolbox<'_>) -> Result<()> {
    let Some(component) = errand.component() else {
        let said = answer.split_whitespace().collect::<Vec<_>>().join(" ");
        bail!("the assistant did not write the board. It said: {}", shorten(&said, 240));
    };
    if !answer.trim().is_empty() {
        let id = format!("answer-{}", &component[..component.floor_char_boundary(48)]);
        let card = json!({"canvas_id": errand.parts().1, "id": id, "type": "markdown", "title": "Answer", "data": {"markdown": answer}});
        let result = toolbox.hands.call("canvas_push", card).await;
        ensure!(!result.is_error, "{}", result.text);
    }
    Ok(())
}

impl Turn {
    /// What "this" means, for another agent.
    pub async fn about(&self, agent: &str) -> String {
        prompt::subject(self, self.board().await.as_ref(), agent, 16_000, false).await.0
    }

    /// The one that the job is about, if it still stands.
    async fn board(&self) -> Option<PlacedBoard> {
        let id = self.job.about.board.as_ref()?;
        match self.command(Command::FindBoard { name: id.clone(), agent: String::new() }).await {
            Ok(Reply::Board(placed)) if placed.board.id == *id => Some(*placed),
            _ => None,
        }
    }
}
