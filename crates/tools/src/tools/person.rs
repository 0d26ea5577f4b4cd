//! Tools that ask a person, and hear what they did.

use anyhow::{Context, Result};
use canvas_model::{Act, Body, Deed, Prompt, PromptKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::{
    call::{Call, unpack},
    events,
    waiting::patience,
};

/// Asks the person a question at the top of a board. `status` is answered, with `value`; closed, if they closed the
/// board or window; or open, and the answer will come through canvas_events.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ask {
    /// Needed unless you withdraw.
    question: Option<String>,
    /// radio gives one option, checkbox a list of them, and text what was typed. Left out: radio, or with no options
    /// text.
    #[serde(rename = "type")]
    #[schemars(with = "Option<String>", extend("enum" = [PromptKind::Radio, PromptKind::Checkbox, PromptKind::Text]))]
    kind: Option<PromptKind>,
    options: Option<Vec<String>>,
    /// A name of your own. An open question that has it already is replaced.
    prompt_id: Option<String>,
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
    /// How long to wait for the answer; 0 if left out. Stay under your client's timeout.
    pub wait_seconds: Option<f64>,
    /// Takes back the question with this prompt_id.
    withdraw: Option<bool>,
}

impl Tool for Ask {
    const EXAMPLE: &str = r#"{"question":"Deploy now?","type":"radio","options":["Yes","Not yet"],"wait_seconds":50}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (call, patience) = (call.aim(self.canvas_id), patience(self.wait_seconds)?);
        if self.withdraw == Some(true) {
            let id = self.prompt_id.context("prompt_id: say which question to withdraw")?;
            unpack!(call.change(Act::Withdraw(id.clone()))?, Body::Existed(existed));
            return Ok(json!({"prompt_id": id, "status": "withdrawn", "existed": existed}));
        }
        let id = self.prompt_id.unwrap_or_else(|| format!("p-{:08x}", fastrand::u32(..)));
        let (question, options) =
            (self.question.context("missing field `question`")?, self.options.unwrap_or_default());
        let kind = self.kind.unwrap_or(if options.is_empty() { PromptKind::Text } else { PromptKind::Radio });
        call.write(Act::Prompt(Prompt { id: id.clone(), kind, question, options }))?;
        let ending = if patience.is_zero() { None } else { call.events(patience, Some(id.clone()))?.pop() };
        Ok(match ending.map(|event| event.deed) {
            None => json!({"prompt_id": id, "status": "open"}),
            Some(Deed::Answered { value, .. }) => json!({"prompt_id": id, "status": "answered", "value": value}),
            Some(close) => json!({"prompt_id": id, "status": "closed", "wmClose": close == Deed::ClosedWindow}),
        })
    }
}

/// Returns what the person did on your boards, oldest first and each once. `action` is respond (prompt_id, value),
/// submit (component_id, values), dispatch (a confirmed button), close (wmClose is true for the window: go on in
/// text) or refresh (follow `prompt` and write to that board). A button or form may ask you for a `tier`: tool (run
/// `tool` with `args`), orchestrator (do only `scope`, with `tools`) or agent (take on `assignment`). The canvas itself
/// runs nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Events {
    /// How long to wait if there are none yet; 0 if left out. Stay under your client's timeout.
    wait_seconds: Option<f64>,
    /// Only this board's. Left out: those of all your boards.
    canvas_id: Option<String>,
}

impl Tool for Events {
    const EXAMPLE: &str = r#"{"wait_seconds":50}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let events = call.aim(self.canvas_id).events(patience(self.wait_seconds)?, None)?;
        Ok(json!({"events": events.into_iter().map(events::to_json).collect::<Value>()}))
    }
}
