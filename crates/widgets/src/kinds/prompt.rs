use crate::cards::{Content, Stage};

pub struct Question;

impl Question {
    pub fn new(_: &canvas_model::Prompt) -> Self {
        Self
    }
}

impl Content for Question {
    fn columns(&self) -> u32 {
        12
    }
    fn show(&self, _: &mut egui::Ui, _: &mut Stage) {}
    fn markdown(&self) -> String {
        String::new()
    }
}
