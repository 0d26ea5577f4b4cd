use egui::{RichText, Ui};
use serde_json::Value;

use super::{Content, Stage, fenced, print};
use crate::theme::Palette;

/// Laying out more than this would hold up a frame.
const SHOWN: usize = 6000;

/// What stands in for content that cannot be drawn: the reason, and the data.
pub(super) struct Undrawable {
    reason: String,
    data: String,
}

impl Undrawable {
    pub fn new(reason: String, data: &Value) -> Self {
        Self { reason, data: data.as_str().map_or_else(|| format!("{data:#}"), Into::into) }
    }
}

impl Content for Undrawable {
    fn columns(&self) -> u32 {
        4
    }

    fn tallest(&self) -> f32 {
        240.0
    }

    fn show(&self, ui: &mut Ui, _: &mut Stage) {
        let shown = &self.data[..self.data.floor_char_boundary(if print::is_on(ui) { 10 * SHOWN } else { SHOWN })];
        ui.colored_label(Palette::current(ui).warning, &self.reason[..self.reason.floor_char_boundary(600)]);
        ui.label(RichText::new(shown).monospace());
        if shown.len() < self.data.len() {
            ui.weak(format!("{} more bytes are in the board's JSON export.", self.data.len() - shown.len()));
        }
    }

    fn markdown(&self) -> String {
        format!("{}.\n\n{}", super::escaped(&self.reason), fenced("json", &self.data))
    }
}
