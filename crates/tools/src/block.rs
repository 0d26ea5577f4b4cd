//! Components as agents write and read them, and what to warn of.

use anyhow::Result;
use canvas_model::{Act, Anchor, Body, Component, Position};
use canvas_widgets::cards::Card;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, unpack},
    images, schema,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("additionalProperties" = true))]
pub(crate) struct Block {
    /// Left out, it is b1, b2 and so on.
    pub id: Option<String>,
    /// One of the types that canvas_push describes.
    #[serde(rename = "type")]
    pub kind: String,
    pub title: Option<String>,
    /// As in the type's example.
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    pub data: Option<Value>,
    /// A slot of the board's template.
    pub slot: Option<String>,
    pub position: Option<Cell>,
    pub anchor: Option<Pointer>,
}

/// A place in the 12-column grid, counted from 0; a row is as tall as a metric. What is left out is chosen for you.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cell {
    col: Option<u32>,
    row: Option<u32>,
    width: Option<u32>,
    height: Option<u32>,
}

/// Draws a line from the card to a place in a 3D world.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pointer {
    /// A name from list_canvases.
    world: String,
    /// [x, y, z] in metres, in the pose's frame or else the world's.
    point: Option<[f64; 3]>,
    /// The path of a pose to move with, such as `agent`.
    pose: Option<String>,
}

impl From<Cell> for Position {
    fn from(Cell { col, row, width, height }: Cell) -> Self {
        Self { col, row, width, height }
    }
}

impl From<Pointer> for Anchor {
    fn from(Pointer { world, point, pose }: Pointer) -> Self {
        Self { world, pose, point: point.unwrap_or_default().into() }
    }
}

impl From<Block> for Component {
    fn from(block: Block) -> Self {
        Self {
            id: block.id.unwrap_or_default(),
            kind: block.kind,
            title: block.title.unwrap_or_default(),
            data: block.data.unwrap_or(json!({})).into(),
            slot: block.slot,
            position: block.position.map(Into::into),
            anchor: block.anchor.map(Into::into),
            ..Default::default()
        }
    }
}

/// What reads back as the same [`Block`].
pub(crate) fn to_json(component: Component) -> Value {
    let Component { id, kind, title, data, slot, position, anchor, .. } = component;
    let (position, anchor) = (without_nulls(json!(position)), without_nulls(json!(anchor)));
    let mut block = without_nulls(
        json!({"id": id, "type": kind, "title": title, "slot": slot, "position": position, "anchor": anchor}),
    );
    block["data"] = std::sync::Arc::unwrap_or_clone(data);
    block
}

pub(crate) fn without_nulls(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    value
}

impl Call {
    /// Fetches the blocks' images and writes them by `act`. Returns their ids.
    pub fn write_blocks(&mut self, blocks: Vec<Block>, act: impl Fn(Vec<Component>) -> Act) -> Result<Vec<String>> {
        let mut components: Vec<Component> = blocks.into_iter().map(Into::into).collect();
        self.command(act(components.clone())).check()?;
        let problems = images::attach(&mut components, &self.link.workspace);
        let slots: Vec<_> = components.iter().map(|component| component.slot.clone()).collect();

        unpack!(self.write(act(components))?, Body::Components(ids));
        ids.iter().zip(problems).for_each(|(id, problems)| self.warn_of(id, problems));
        self.warn_of_slots(ids.iter().zip(slots).filter_map(|(id, slot)| Some((id, slot?))).collect());
        Ok(ids)
    }

    pub fn warn_of(&mut self, id: &str, problems: Vec<String>) {
        self.warnings.extend(problems.iter().map(|problem| format!("{id}: {problem}")));
    }

    pub fn warn_of_slots(&mut self, slots: Vec<(&String, String)>) {
        if slots.is_empty() {
            return;
        }
        let Some(template) = self.template else {
            return self.warnings.push("A slot has no effect until set_canvas gives the board a template".into());
        };
        let names: Vec<_> = template.rows().iter().copied().flatten().map(|(name, _)| *name).collect();
        for (id, slot) in slots.into_iter().filter(|(_, slot)| !names.contains(&slot.as_str())) {
            let (template, names) = (template.name(), names.join(", "));
            self.warnings
                .push(format!("{id}: {template} has no slot {slot:?}, so it comes last. The slots are: {names}"));
        }
    }
}

/// What will be drawn otherwise than its agent meant.
pub(crate) fn problems(component: &Component) -> Vec<String> {
    Card::read(component).problems
}
