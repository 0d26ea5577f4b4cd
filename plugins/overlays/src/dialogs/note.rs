//! Writing a note, where it stands. However the editor is left, the text is kept.

use canvas_link::BoardState;
use canvas_model::{Component, Form, Item, Placement, Saved, Spot, Step};
use egui::{Key, Modifiers, TextEdit, Ui};

use super::{Desk, Dialog};
use crate::{Shell, actions::Action};

const COLUMNS: u32 = 3;
/// In Markdown a lone one would become a space.
const LINE_BREAK: &str = "  \n";
const LONGEST_NAME: usize = 60;
const MOST_CHARACTERS: usize = 20_000;

pub(super) struct Editor {
    /// The ids of its board and its card, and what it said, unless it is new.
    known: Option<(String, String, String)>,
    placement: Placement,
    text: String,
}

impl Editor {
    pub fn new(placement: Placement) -> Self {
        Self { known: None, placement, text: String::new() }
    }

    pub fn of(note: &BoardState) -> Self {
        let card = note.cards.first().map(|entry| &entry.component);
        let text = card.and_then(|card| card.data["markdown"].as_str()).unwrap_or_default().replace(LINE_BREAK, "\n");
        let known = (note.board.id.clone(), card.map(|card| card.id.clone()).unwrap_or_default(), text.clone());
        Self { known: Some(known), placement: note.placement, text }
    }
}

impl Dialog for Editor {
    fn width(&self) -> f32 {
        260.0
    }

    fn place(&self, shell: &Shell) -> Option<bevy::math::Vec2> {
        shell.scene.lens.project(self.placement.position)
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        let is_done = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));

        let id = ui.id().with("note");
        let field = TextEdit::multiline(&mut self.text).id(id).hint_text("Write a note, in Markdown if you like");
        let field = field.frame(egui::Frame::new()).desired_width(f32::INFINITY).char_limit(MOST_CHARACTERS);
        ui.memory_mut(|memory| memory.request_focus(id));
        egui::ScrollArea::vertical().max_height(320.0).show(ui, |ui| ui.add(field));
        ui.label(egui::RichText::new("Esc, or a click beside it, when you are done").small().weak());
        is_done.then(|| self.leave(desk)).is_some()
    }

    fn leave(&mut self, desk: &mut Desk) {
        let text = self.text.trim();
        let first_line = text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']).replace(['*', '`'], "");
        let name: String = first_line.chars().take(LONGEST_NAME).collect();

        let data = serde_json::json!({"markdown": text.replace('\n', LINE_BREAK)}).into();
        let mut component = Component { kind: "markdown".into(), data, ..Default::default() };
        let (first, board) = match self.known.take() {
            Some((.., before)) if before == self.text => return,
            Some((board, ..)) if text.is_empty() => return desk.asked.push(Step::Delete(Item::Board(board)).into()),
            Some((board, card, _)) => {
                component.id = card;
                (Step::Save { board: board.clone(), saved: Some(Saved { name, ..Default::default() }) }, board)
            }
            None if text.is_empty() => return,
            None => {
                let id = canvas_space::new_id("note");
                (
                    Step::NewBoard {
                        id: id.clone(),
                        name,
                        form: Form::Note,
                        columns: COLUMNS,
                        placement: self.placement,
                    },
                    id,
                )
            }
        };
        desk.asked.push(Action::Edit(vec![first, Step::AddCard { component, world: None, to: Spot::end_of(&board) }]));
    }
}
