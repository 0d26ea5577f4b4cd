//! Markdown, with buttons that ask something of the agent.

use canvas_model::Dispatch;
use egui::{FontId, Ui};
use serde_json::{Value, json};

use super::{
    Kind,
    controls::{self, Emphasis, dispatch},
    readout::read_words,
};
use crate::{
    cards::{Card, Content, Intent, Reader, Stage, escaped, fields, print},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "card",
    about: "A Markdown `body` with buttons. A press that the person confirms reaches you through canvas_events. An \
            action is {label, action, args}, {label, tool, args}, {label, tier: \"orchestrator\", scope, tools, \
            context} or {label, tier: \"agent\", assignment, context}; `style` is primary, plain or danger.",
    example: r#"{"body":"Incremental builds would save **3 min** a run.","actions":[{"label":"Create issue","tool":"github_create_issue","args":{"title":"Build incrementally"}},{"label":"Dismiss","action":"dismiss"}]}"#,
    read,
    append: None,
};

const MOST_ACTIONS: usize = 100;

struct Action {
    label: String,
    emphasis: Option<Emphasis>,
    dispatch: Dispatch,
}

struct ActionCard {
    body: Option<Card>,
    actions: Vec<Action>,
}

fn read_action(spec: &Value, reader: &mut Reader) -> Result<Action, String> {
    let spec = if spec.is_string() { &json!({ "label": spec }) } else { spec };
    let label_key = ["label", "text", "title"].into_iter().find(|key| !spec[key].is_null()).unwrap_or("label");
    let (label, own) = (read_words(spec, &[label_key], reader), [dispatch::BUTTON_KEYS, &[label_key]].concat());
    let (label, dispatch) = match dispatch::read(spec, &own)? {
        Some(dispatch) if !label.is_empty() => (label, dispatch),
        None if !label.is_empty() => (label.clone(), dispatch::by_label(&label, spec, &own)),
        Some(ref dispatch @ (Dispatch::Named { action: ref name, .. } | Dispatch::Tool { tool: ref name, .. })) => {
            (name.clone(), dispatch.clone())
        }
        _ => return Err("`label` is missing".into()),
    };
    let emphasis = match fields::first(spec, &["style", "variant"]).as_str() {
        Some("primary") => Some(Emphasis::Primary),
        Some("danger" | "destructive") => Some(Emphasis::Danger),
        Some(_) => Some(Emphasis::Plain),
        None => {
            spec["primary"].as_bool().map(|is_primary| if is_primary { Emphasis::Primary } else { Emphasis::Plain })
        }
    };
    Ok(Action { label, emphasis, dispatch })
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let body = if data.is_string() { data } else { fields::first(data, &["body", "text", "markdown", "content"]) };
    let specs = match fields::first(data, &["actions", "buttons"]) {
        Value::Null if body.is_null() => return Err("A card needs a `body` or `actions`".into()),
        Value::Null => &[],
        Value::Array(specs) if specs.len() <= MOST_ACTIONS => &specs[..],
        _ => return Err(format!("`actions` must be a list of at most {MOST_ACTIONS} buttons")),
    };
    let mut actions = Vec::new();
    for (index, spec) in specs.iter().enumerate() {
        actions.push(read_action(spec, reader).map_err(|reason| format!("In `actions[{index}]`, {reason}"))?);
    }
    if !actions.iter().any(|action| action.emphasis == Some(Emphasis::Primary))
        && let Some(first) = actions.first_mut()
    {
        first.emphasis.get_or_insert(Emphasis::Primary);
    }
    let body = Some(fields::text(body)).filter(|body| !body.trim().is_empty());
    let body = body.map(|body| reader.nested("markdown", "", &json!({ "text": body })));
    Ok(Box::new(ActionCard { body, actions }))
}

impl Content for ActionCard {
    fn columns(&self) -> u32 {
        4
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if let Some(body) = &self.body {
            body.show_nested(ui, 0, false, stage);
        }
        if self.actions.is_empty() {
            return;
        }
        ui.add_space(4.0);
        if print::is_on(ui) {
            let labels: Vec<_> = self.actions.iter().map(|action| action.label.as_str()).collect();
            let (font, color) = (FontId::proportional(11.5), Palette::current(ui).muted);
            return controls::paragraph(ui, &format!("Actions: {}", labels.join(" · ")), font, color);
        }
        ui.horizontal_wrapped(|ui| {
            for Action { label, emphasis, dispatch } in &self.actions {
                if controls::button(ui, label, emphasis.unwrap_or(Emphasis::Plain)) {
                    stage.state.intents.push(Intent::Click { label: label.clone(), dispatch: dispatch.clone() });
                }
            }
        });
        ui.add_space(2.0);
    }

    fn markdown(&self) -> String {
        let line = |action: &Action| {
            format!("- **{}**: {}\n", escaped(&action.label), escaped(&dispatch::describe(&action.dispatch)))
        };
        let body = self.body.as_ref().map(Card::markdown).unwrap_or_default();
        super::readout::joined(&[body.trim_end(), &self.actions.iter().map(line).collect::<String>()], "\n\n")
    }
}
