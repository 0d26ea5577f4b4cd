use egui::Ui;
use serde_json::Value;

use super::{Content, Stage};

/// Each kind that has no empty state of its own, the field that it cannot do without, and what stands in for that.
const WANTS: [(&str, &str, &str); 9] = [
    ("card", "body", "Nothing here yet"),
    ("countdown", "target", "No date yet"),
    ("diagram", "mermaid", "No diagram yet"),
    ("diff", "diff", "No changes yet"),
    ("graph", "graph", "No graph yet"),
    ("html", "html", "Nothing here yet"),
    ("image", "src", "No image yet"),
    ("markdown", "markdown", "Nothing here yet"),
    ("status", "state", "No status yet"),
];

/// Content that is not known yet, as its data says with a null.
pub(super) struct Unfilled(&'static str);

impl Unfilled {
    pub fn of(kind: &str, data: &Value) -> Option<Box<dyn Content>> {
        let (_, field, note) = WANTS.iter().find(|(name, ..)| *name == kind)?;
        data.get(field)?.is_null().then(|| Box::new(Self(note)) as _)
    }
}

impl Content for Unfilled {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(64.0)
    }

    fn show(&self, ui: &mut Ui, _: &mut Stage) {
        crate::kinds::rows::empty(ui, ui.max_rect(), self.0);
    }

    fn markdown(&self) -> String {
        format!("{}.", self.0)
    }
}
