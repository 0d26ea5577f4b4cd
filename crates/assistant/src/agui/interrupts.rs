//! What an agent stops to ask. An approval is a confirmation, and any other question takes the person's next words.

use canvas_model::{Said, ToolState, Verdict};
use serde_json::{Value, json};

use super::{Visit, thread::Interrupt};
use crate::turn::shorten;

impl Interrupt {
    fn schema(&self) -> Value {
        json!(self.response_schema)
    }

    /// The one field of the answer, if it is an object that needs only one.
    fn sole_field(&self) -> Option<(String, Value)> {
        let schema = self.schema();
        let fields = schema["properties"].as_object()?;
        let name = match schema["required"].as_array().map(Vec::as_slice) {
            Some([only]) => only.as_str()?,
            _ if fields.len() == 1 => fields.keys().next()?,
            _ => "approved",
        };
        Some((name.into(), fields.get(name)?.clone()))
    }

    /// The payload for a yes or a no, if that is what it asks for.
    fn approval(&self, is_approved: bool) -> Option<Value> {
        match self.sole_field() {
            Some((name, field)) => (field["type"] == "boolean").then(|| json!({ name: is_approved })),
            None if self.schema()["type"] == "boolean" => Some(is_approved.into()),
            None if self.response_schema.is_some() => None,
            None => (self.tool_call_id.is_some() || self.reason == "confirmation")
                .then(|| json!({ "approved": is_approved })),
        }
    }

    fn payload(&self, words: &str) -> Value {
        let typed = |schema: &Value| serde_json::from_str(words).ok().filter(|_| schema["type"] != "string");
        match (typed(&self.schema()), self.sole_field()) {
            (Some(whole @ Value::Object(_)), _) => whole,
            (_, Some((name, field))) => json!({ name: typed(&field).unwrap_or(words.into()) }),
            (value, None) => value.unwrap_or(words.into()),
        }
    }

    /// Without a payload, or too late, it is abandoned.
    fn entry(&self, payload: Option<Value>) -> Value {
        let end = self.expires_at.as_ref().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        match payload.filter(|_| end.is_none_or(|end| end > jiff::Timestamp::now())) {
            Some(payload) => json!({ "interruptId": self.id, "status": "resolved", "payload": payload }),
            None => json!({ "interruptId": self.id, "status": "cancelled" }),
        }
    }

    fn question(&self) -> String {
        let words = self.message.as_deref().unwrap_or(&self.reason);
        match self.schema() {
            schema if schema["type"] == "object" && self.sole_field().is_none() => {
                format!("{words}\n\nAnswer with JSON of this form:\n\n```json\n{schema:#}\n```")
            }
            _ => words.into(),
        }
    }
}

impl Visit<'_> {
    /// Returns whether the words were an answer. If not, they abandon whatever was being asked.
    pub(super) fn answer_interrupt(&mut self, words: &str) -> bool {
        let mut open = self.thread.interrupts.iter_mut().filter(|(_, entry)| entry.is_none()).peekable();
        if let Some((asked, entry)) = open.next_if(|(asked, _)| asked.approval(true).is_none()) {
            *entry = Some(asked.entry(Some(asked.payload(words))));
            return true;
        }
        open.for_each(|(asked, entry)| *entry = Some(asked.entry(None)));
        false
    }

    /// Returns whether all have been answered, so that the agent can go on.
    pub(super) async fn ask_interrupts(&mut self) -> bool {
        while let Some(place) = self.thread.interrupts.iter().position(|(_, entry)| entry.is_none()) {
            let asked = self.thread.interrupts[place].0.clone();
            if asked.approval(true).is_none() {
                self.turn.add(Said::Answer(asked.question()));
                return false;
            }
            let is_approved = self.confirm(&asked).await;
            self.thread.interrupts[place].1 = Some(asked.entry(asked.approval(is_approved)));
        }
        true
    }

    async fn confirm(&mut self, asked: &Interrupt) -> bool {
        let call = asked.tool_call_id.as_ref().and_then(|id| self.thread.call(id)).cloned();
        let (name, arguments) = match &call {
            Some(call) => (shorten(&call.function.name, 200), call.function.arguments.clone()),
            None => ("the next step".into(), asked.question()),
        };
        if let Some(call) = &call {
            // The question stands for the call from here on.
            self.calls
                .remove(&call.id)
                .into_iter()
                .for_each(|(line, _)| self.turn.set(line, Said::Answer(String::new())));
            asked.message.iter().for_each(|words| _ = self.turn.add(Said::Answer(words.clone())));
        }
        let said = |state| Said::Tool { name: name.clone(), arguments: arguments.clone(), state };
        let (line, verdict) = self.turn.ask(said(ToolState::Asking)).await;
        let is_approved = verdict != Verdict::Decline;
        self.turn.set(line, said(if is_approved { ToolState::Done("Approved".into()) } else { ToolState::Declined }));
        self.calls.extend(call.filter(|_| is_approved).map(|call| (call.id, (line, false))));
        is_approved
    }
}
