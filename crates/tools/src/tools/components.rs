//! Tools for one component.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canvas_model::{self as model, Act, Body, DataUpdate, Setting};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::Tool;
use crate::{
    block::{self, Block, Cell, Pointer},
    call::{Call, unpack},
    guide, images, schema,
};

/// Shows the person a card on a live dashboard, and returns its component_id. The board is made if need be. Data that
/// cannot be drawn is shown as it is, and `warnings` then gives a valid example.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("additionalProperties" = true))]
pub(crate) struct Push {
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
    /// As in the type's example.
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    data: Option<Value>,
    /// A name of your own. A card that has it already is replaced in place.
    id: Option<String>,
    /// A slot of the board's template.
    slot: Option<String>,
    position: Option<Cell>,
    anchor: Option<Pointer>,
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
    /// Sets the board's title.
    canvas_title: Option<String>,
}

impl Tool for Push {
    const EXAMPLE: &str = r#"{"type":"metric","title":"Pass rate","data":{"value":94.2,"unit":"%"}}"#;

    fn guide() -> Option<String> {
        Some(guide::catalogue())
    }

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { kind, title, data, id, slot, position, anchor, canvas_id, canvas_title } = self;
        let id = id.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("cc-{:012x}", fastrand::u64(..1 << 48)));
        let block = Block { id: Some(id.clone()), kind, title, data, slot, position, anchor };
        let add = |components| Act::Add { board_title: canvas_title.clone(), components };
        call.aim(canvas_id).write_blocks(vec![block], add)?;
        Ok(json!({"component_id": id}))
    }
}

/// Changes one card in place. It is cheap, so call it as often as things change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("additionalProperties" = true))]
pub(crate) struct Update {
    component_id: String,
    /// A JSON merge patch: the keys that you give change, null deletes one, and a list is replaced whole.
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    data: Option<Value>,
    /// Log lines, table rows, chart points, events or items to add at the end, without sending the rest again.
    #[serde(default)]
    #[schemars(schema_with = "schema::list_or_object")]
    append: Option<Value>,
    /// Null clears it, as it does slot, position and anchor.
    #[serde(default, deserialize_with = "setting")]
    #[schemars(with = "Option<String>", extend("nullable" = true))]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "setting")]
    #[schemars(with = "Option<String>", extend("nullable" = true))]
    slot: Option<Option<String>>,
    #[serde(default, deserialize_with = "setting")]
    #[schemars(with = "Option<Cell>", extend("nullable" = true))]
    position: Option<Option<Cell>>,
    #[serde(default, deserialize_with = "setting")]
    #[schemars(with = "Option<Pointer>", extend("nullable" = true))]
    anchor: Option<Option<Pointer>>,
    /// The board. Left out: the one that has the component.
    canvas_id: Option<String>,
}

/// Tells a null from a field that is left out.
fn setting<'de, T: Deserialize<'de>, D: Deserializer<'de>>(field: D) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(field).map(Some)
}

fn to_setting<T>(field: Option<Option<impl Into<T>>>) -> Setting<T> {
    field.map_or(Setting::Keep, |new| new.map_or(Setting::Clear, |new| Setting::Set(new.into())))
}

impl Tool for Update {
    const EXAMPLE: &str = r#"{"component_id":"cc-3f9a01c2d4e5","data":{"value":95.1}}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let change = model::Update {
            id: self.component_id,
            title: self.title.map(Option::unwrap_or_default),
            data: self.data.map(|patch| DataUpdate::Merge(patch.into())),
            append: self.append,
            media: None,
            slot: to_setting(self.slot),
            position: to_setting(self.position),
            anchor: to_setting(self.anchor),
        };
        let nothing = model::Update { id: change.id.clone(), ..Default::default() };
        ensure!(change != nothing, "data: give it, or append, title, slot, position or anchor");
        update(call.aim(self.canvas_id), change)
    }
}

pub(crate) fn update(call: &mut Call, mut change: model::Update) -> Result<Value> {
    let (id, slot) = (change.id.clone(), change.slot.clone().over(None));
    let mut problems = Vec::new();
    if let Some(new @ (DataUpdate::Merge(data) | DataUpdate::Replace(data))) = &change.data
        && images::may_be_named_in(data)
    {
        call.command(Act::Update(change.clone().into())).check()?;
        unpack!(call.read(Act::GetComponent(id.clone()))?, Body::Component(Some(mut component)));
        match new {
            DataUpdate::Merge(patch) => {
                let patch = canvas_widgets::kinds::completed_patch(&component.kind, &component.data, patch.clone());
                model::merge(Arc::make_mut(&mut component.data), &patch);
            }
            DataUpdate::Replace(data) => component.data = data.clone(),
        }
        problems = images::attach(std::slice::from_mut(&mut *component), &call.link.workspace).concat();
        change.media = Some(component.media);
    }
    unpack!(call.write(Act::Update(change.into()))?, Body::Component(echo));
    call.warn_of(&id, echo.map_or(problems, |component| block::problems(&component)));
    call.warn_of_slots(slot.map(|slot| (&id, slot)).into_iter().collect());
    Ok(json!({"component_id": id}))
}

/// Takes one card off its board.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remove {
    component_id: String,
    /// The board. Left out: the one that has the component.
    canvas_id: Option<String>,
}

impl Tool for Remove {
    const EXAMPLE: &str = r#"{"component_id":"cc-3f9a01c2d4e5"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        call.aim(self.canvas_id).write(Act::Remove(self.component_id.clone()))?;
        Ok(json!({"component_id": self.component_id}))
    }
}
