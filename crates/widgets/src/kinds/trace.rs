//! One of the inspector's sections, as a card.

use egui::{ScrollArea, Ui};
use serde_json::Value;

use super::{Kind, rows};
use crate::{
    cards::{Content, FeedData, Reader, Stage},
    inspector::{Inspection, Room, Section},
};

pub(super) const KIND: Kind = Kind {
    name: "trace",
    about: "A section of the inspector, kept current: overview, flame, span, firings, context, thinking, tool_calls, \
            tools_loaded, memories, rounds, agents, delegation, phases or assistant. \
            Without `trace` it shows the spans of the board's world.",
    example: r#"{"section":"tool_calls","trace":"5b8efff798038103d269b633813fc60c"}"#,
    read,
    append: None,
};

fn read(data: &Value, _: &mut Reader) -> Result<Box<dyn Content>, String> {
    let names = || Section::ALL.map(Section::name).join(", ");
    let section = match &data["section"] {
        Value::Null => Some(Section::Overview),
        name => Section::ALL.into_iter().find(|section| name.as_str() == Some(section.name())),
    };
    let section = section.ok_or_else(|| format!("\"section\" must be one of {}", names()))?;
    let trace = Some(&data["trace"]).filter(|id| !id.is_null()).map(|id| id.as_str().unwrap_or_default().parse());
    let trace = trace.transpose().map_err(|_| "\"trace\" must be an id of 32 hex digits")?;
    Ok(Box::new(Inspection { section, trace }))
}

impl Content for Inspection {
    fn columns(&self) -> u32 {
        self.section.card_size().0
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(self.section.card_size().1)
    }

    fn printed_height(&self, _: f32) -> Option<f32> {
        Some(rows::EMPTY_HEIGHT)
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let inspected = stage.feeds.iter().find_map(|feed| match &feed.data {
            FeedData::Inspected(inspected) => Some(inspected),
            _ => None,
        });
        let Some(inspected) = inspected.filter(|inspected| self.section.tally(inspected).is_some()) else {
            return rows::empty(ui, ui.max_rect(), self.section.absence(inspected));
        };
        let room = Room { height: ui.available_height() - 1.0, is_its_own: true, takes_wheel: stage.focused };
        if self.section.fills_its_room() {
            return self.section.show(ui, stage, inspected, room);
        }
        stage.scroll(ui, ScrollArea::vertical(), |ui, _, stage| self.section.show(ui, stage, inspected, room));
    }

    fn markdown(&self) -> String {
        format!("*{}.*", self.section.absence(None))
    }

    fn inspects(&self) -> Option<Inspection> {
        Some(*self)
    }
}
