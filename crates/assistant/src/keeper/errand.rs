//! What a board asks for: a refresh, a template's setup, or a card's action. Each is a conversation of its own.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canvas_engine::Respond;
use canvas_model::{About, ChatState, ConversationId, Deed, Dispatch, Partner, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Job, Keeper, State, talk::brief};

/// A schedule would otherwise fill the list, and the disk.
const KEPT: usize = 50;
const MOST_WAITING: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Errand {
    /// Its id.
    pub board: String,
    pub deed: Deed,
}

impl Errand {
    /// The board's agent, and its name for the board.
    pub fn parts(&self) -> (&str, &str) {
        self.board.split_once('/').unwrap_or_default()
    }

    /// Of an orchestrator.
    pub fn scope(&self) -> Option<&str> {
        match self.deed.dispatch()? {
            Dispatch::Orchestrator { scope, .. } => Some(scope),
            _ => None,
        }
    }

    pub fn component(&self) -> Option<&str> {
        match &self.deed {
            Deed::Clicked { component, .. } | Deed::Submitted { component, .. } => Some(component),
            _ => None,
        }
    }

    pub(super) fn title(&self) -> String {
        let what = match &self.deed {
            Deed::Refresh { cause, .. } if cause == "template" => "Set up",
            Deed::Refresh { .. } => "Refresh",
            Deed::Clicked { label, .. } => &format!("{} on", brief(label, 30)),
            _ => "A form on",
        };
        format!("{what} {}", brief(self.parts().1, 40))
    }

    fn words(&self) -> String {
        let with = |words: &str, name: &str, data: &Value| match data {
            Value::Null => words.to_owned(),
            Value::Object(fields) if fields.is_empty() => words.to_owned(),
            data => format!("{words}\n\n{name}: `{data}`"),
        };
        match (self.deed.dispatch(), &self.deed) {
            (
                Some(
                    Dispatch::Orchestrator { scope: task, context, .. } | Dispatch::Agent { assignment: task, context },
                ),
                _,
            ) => with(task, "Context", context),
            (Some(Dispatch::Tool { tool, args, .. }), _) => with(&format!("Run `{tool}`."), "Arguments", args),
            (Some(Dispatch::Named { action, args }), _) => {
                with(&format!("Carry out the action `{action}`."), "Arguments", args)
            }
            (None, Deed::Submitted { values, .. }) => with("I have submitted this form.", "Values", &json!(values)),
            (None, Deed::Refresh { prompt, .. }) => prompt.clone(),
            (None, _) => self.title(),
        }
    }
}

impl Keeper {
    pub fn take_errand(self: &Arc<Self>, errand: Errand, respond: Respond) {
        self.read_settings().ok();
        let is_refresh = matches!(errand.deed, Deed::Refresh { .. });
        let answer = self.change(|state| match state.add_errand(errand).and_then(|id| state.talk(id)) {
            Ok((talk, _)) if is_refresh => {
                talk.sender = Some(respond);
                None
            }
            added => Some((respond, added.map(|_| Reply::Done).map_err(|error| format!("{error:#}")))),
        });
        self.start_turns();
        answer.into_iter().for_each(|(respond, outcome)| respond(outcome));
    }
}

impl State {
    fn add_errand(&mut self, errand: Errand) -> Result<ConversationId> {
        let errands = self.talks.iter().rev().filter(|(_, talk)| talk.record.conversation.is_errand);
        let (open, ended): (Vec<_>, Vec<_>) =
            errands.partition(|(_, talk)| matches!(talk.state(), ChatState::Busy | ChatState::Blocked));
        ensure!(open.len() < MOST_WAITING, "the assistant has {MOST_WAITING} errands waiting, and takes no more");
        let old: Vec<_> = ended.into_iter().skip(KEPT - 1).map(|(id, _)| *id).collect();
        old.into_iter().try_for_each(|id| self.forget(id))?;

        let mut errand = json!(errand);
        self.keys.scrub_json(&mut errand);
        let (errand, id): (Errand, _) = (serde_json::from_value(errand)?, self.begin(Partner::Assistant)?);
        self.talk(id)?.0.record.conversation.title = errand.title();
        let about = About {
            board: Some(errand.board.clone()),
            component: errand.component().map(Into::into),
            ..Default::default()
        };
        self.say(id, Job { words: errand.words(), about, is_spoken: false, errand: Some(errand) })?;
        Ok(id)
    }
}
