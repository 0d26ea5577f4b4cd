//! The pipe's messages. Each is a tool, or nearly one.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use canvas_model::{self as model, Act, DataUpdate, Template};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    block::Block,
    call::Call,
    schema,
    tools::{Entry, Tool, boards, components, person},
};

static ACTIONS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<boards::Set>("set")
            .with_example(r#"{"action":"set","content":[{"id":"note","type":"markdown","data":{"text":"Hello"}}]}"#),
        Entry::of::<Append>("append"),
        Entry::of::<components::Remove>("remove").with_example(r#"{"action":"remove","id":"note"}"#),
        Entry::of::<Update>("update"),
        Entry::of::<State>("sync"),
        Entry::of::<Ask>("prompt"),
        Entry::of::<AddPanel>("add_panel"),
        Entry::of::<RemovePanel>("remove_panel"),
    ]
});

/// Takes the action's name out of a line, which leaves its arguments. Panels have it under `type`.
pub(super) fn take(line: &mut Value) -> Result<&'static Entry> {
    let key = if line.get("action").is_some() { "action" } else { "type" };
    let name = line.as_object_mut().and_then(|fields| fields.shift_remove(key)).unwrap_or_default();
    ACTIONS.iter().find(|action| name == action.name).with_context(|| {
        let names: Vec<_> = ACTIONS.iter().map(|action| action.name).collect();
        format!("action: it must be one of {}. A valid line: {}", names.join(", "), ACTIONS[0].example)
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Append {
    blocks: Vec<Block>,
    title: Option<String>,
    canvas_id: Option<String>,
}

impl Tool for Append {
    const EXAMPLE: &str = r#"{"action":"append","content":[{"id":"more","type":"markdown","data":{"text":"More"}}]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let add = |components| Act::Add { board_title: self.title.clone(), components };
        Ok(json!({"component_ids": call.aim(self.canvas_id).write_blocks(self.blocks, add)?}))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Update {
    id: String,
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    data: Option<Value>,
    #[serde(default)]
    #[schemars(schema_with = "schema::list_or_object")]
    append: Option<Value>,
    title: Option<String>,
    canvas_id: Option<String>,
}

impl Tool for Update {
    const EXAMPLE: &str = r#"{"action":"update","id":"note","data":{"text":"Done"}}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, data, append, title, canvas_id } = self;
        ensure!(data.is_some() || append.is_some() || title.is_some(), "data: give it, or append or title");
        let data = data.map(|data| DataUpdate::Replace(data.into()));
        components::update(call.aim(canvas_id), model::Update { id, title, data, append, ..Default::default() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct State {
    canvas_id: Option<String>,
}

impl Tool for State {
    const EXAMPLE: &str = r#"{"action":"sync"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        boards::get(call, self.canvas_id, "promptId")
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct Ask(person::Ask);

impl Tool for Ask {
    const EXAMPLE: &str = r#"{"action":"prompt","promptId":"go","question":"Deploy now?","options":["Yes","No"]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        ensure!(self.0.wait_seconds.is_none(), "wait_seconds: a pipe does not wait; the answer comes as a line");
        let mut result = self.0.run(call)?;
        let id = result.as_object_mut().and_then(|fields| fields.shift_remove("prompt_id"));
        result["promptId"] = id.into();
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddPanel {
    id: String,
    title: Option<String>,
    blocks: Option<Vec<Block>>,
    #[schemars(with = "Option<String>")]
    template: Option<Template>,
    path: Option<String>,
}

impl Tool for AddPanel {
    const EXAMPLE: &str =
        r#"{"type":"add_panel","id":"queue","title":"Queue","content":[{"type":"metric","data":{"value":3}}]}"#;
    const IGNORED: &[&str] = &["canvas_id"];

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, title, blocks, template, path } = self;
        ensure!(
            path.is_none() || blocks.is_some(),
            "path: QML is not run here; give the panel's components as `content`"
        );
        call.warnings.extend(path.map(|_| "The path is not used: QML is not run here".into()));
        boards::Set { blocks: blocks.unwrap_or_default(), canvas_id: Some(id), title, template, audience: None }
            .run(call)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RemovePanel {
    id: String,
}

impl Tool for RemovePanel {
    const EXAMPLE: &str = r#"{"type":"remove_panel","id":"queue"}"#;
    const IGNORED: &[&str] = &["canvas_id"];

    fn run(self, call: &mut Call) -> Result<Value> {
        boards::Clear { canvas_id: self.id }.run(call)
    }
}
