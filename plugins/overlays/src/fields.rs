//! The window's part in fields of episodes: an open one's commands, and the buttons of a replay.

use canvas_cards::DiveWish;
use canvas_link::BoardState;
use canvas_widgets::{
    fonts,
    kinds::field::{COMMANDS, Command, Walk},
};
use egui::{FontId, RichText, Ui};
use egui_phosphor::regular as icon;

use crate::{Shell, actions::Action, controls::action_button};

pub(crate) fn is_one(board: &BoardState) -> bool {
    board.opens() && board.cards[0].component.kind == canvas_field::FIELD_KIND
}

impl Shell<'_, '_> {
    pub(crate) fn faces_field(&self) -> bool {
        self.rig.faced().and_then(|entity| self.items.board_of(entity)).is_some_and(|(_, board)| is_one(board))
    }

    /// The episode of a field that is being replayed.
    pub(crate) fn replayed(&self) -> Option<&Walk> {
        self.dive.watched(self.preferences.active_world)
    }

    /// Those of the field that is open, if one is.
    pub(crate) fn field_commands(&self) -> impl Iterator<Item = Command> {
        COMMANDS.iter().filter(|_| self.faces_field()).map(|(command, ..)| *command)
    }
}

pub(crate) fn replay_buttons(ui: &mut Ui, walk: &Walk, asked: &mut Vec<Action>) {
    action_button(ui, asked, Action::Dive(DiveWish::Return), icon::ARROW_U_UP_LEFT, "Field", false);
    action_button(ui, asked, Action::Dive(DiveWish::Turn(false)), icon::CARET_LEFT, "", false);
    action_button(ui, asked, Action::Dive(DiveWish::Turn(true)), icon::CARET_RIGHT, "", false);
    let standing = RichText::new(walk.standing()).font(fonts::figures(&FontId::proportional(12.5)));
    ui.add(egui::Label::new(standing.weak()).extend());
    ui.add_space(4.0);
    ui.separator();
}
