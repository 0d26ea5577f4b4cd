//! A run's episodes, side by side. On a board that is faced it is an application; anywhere else it is a picture.
//!
//! `canvas-field` chooses and places the tiles. `viewer` holds what a person is doing, `grid` and `overlay` are its two
//! views, and the rest lies around them.

mod commands;
mod gestures;
mod grid;
mod header;
mod look;
mod menu;
mod overlay;
mod poster;
mod side;
mod tiles;
mod toolbar;
mod viewer;
mod walk;

use std::sync::Arc;

use canvas_field::{FIELD_KIND, Field, Scene, Tile};
use canvas_model::Level;
use egui::Ui;
use serde_json::Value;

use self::viewer::Viewer;
pub use self::{
    commands::{COMMANDS, Command},
    walk::Walk,
};
use super::Kind;
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, print},
    maps::Floor,
};

pub const ICON: &str = egui_phosphor::regular::GRID_NINE;

pub(super) const KIND: Kind = Kind {
    name: FIELD_KIND,
    about: "A run's episodes. The engine makes it when the run's folder is opened.",
    example: r#"{"version":1,"head":{"name":"pointnav","planned":12}}"#,
    read,
    append: None,
};

/// A board's data, and what is worked out from it off the drawing thread.
#[derive(Default)]
struct Reading {
    field: Field,
    /// By scene and storey.
    floors: Vec<Vec<Option<Floor>>>,
    lead: Option<usize>,
}

impl Reading {
    /// Of the storey on which it failed or ended.
    fn floor_of(&self, tile: &Tile) -> Option<&Floor> {
        self.floors[tile.scene].get(self.field.scenes[tile.scene].storey_at(tile.spot()?.y))?.as_ref()
    }
}

struct FieldCard(Arc<Reading>);

fn read(data: &Value, _: &mut Reader) -> Result<Box<dyn Content>, String> {
    let field = Field::read(data).map_err(|cause| format!("The field cannot be read: {cause}"))?;
    let floors = |scene: &Scene| scene.storeys.iter().map(|(height, outlines)| Floor::new(*height, outlines)).collect();
    let (floors, lead) = (field.scenes.iter().map(floors).collect(), field.lead_metric());
    Ok(Box::new(FieldCard(Arc::new(Reading { field, floors, lead }))))
}

impl Content for FieldCard {
    fn columns(&self) -> u32 {
        12
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(width * 0.6)
    }

    fn run(&self) -> Option<&str> {
        self.0.field.head.folder.as_deref()
    }

    fn opens(&self) -> bool {
        true
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        stage.remember(ui.id(), |viewer: &mut Viewer, stage| match stage.is_open && !print::is_on(ui) {
            true => viewer.show(ui, &self.0, stage),
            false => poster::show(ui, viewer, &self.0, stage),
        });
    }

    fn markdown(&self) -> String {
        poster::markdown(&self.0.field)
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        let head = &self.0.field.head;
        let level = (head.problem.is_some() || !head.ground_truth.is_empty()).then_some(Level::Warning);
        let first = head.means.first();
        let name = first.map_or(String::new(), |mean| look::caption(&mean.name) + ", ") + &header::progress(head);
        Some(Headline { name, figure: first.map_or(String::new(), |mean| look::figure(mean.value)), level })
    }
}
