//! A board's earlier versions. The one that is chosen stands in the board's place, for this window alone.

use canvas_link::Link;
use canvas_model::{Command, Item, LibraryOrder, LibraryReply, Reply, Step};
use canvas_widgets::text;
use egui::{Margin, Panel, ScrollArea, Ui};
use egui_phosphor::regular as icon;

use super::{Desk, Inquiry, head};
use crate::{
    Shell,
    actions::Action,
    controls::{hinted_row, icon_button, main_button, panel_frame},
};

pub(super) struct Versions {
    board: String,
    list: Inquiry,
    chosen: Option<u64>,
    version: Inquiry,
    /// The camera has reached the board, so leaving it closes this.
    has_arrived: bool,
}

impl Versions {
    pub fn new(board: String, desk: &mut Desk) -> Self {
        desk.link.preview(None);
        desk.asked.push(Action::Show(Some(Item::Board(board.clone()))));
        let list = Inquiry::of(desk.link, Command::Library(LibraryOrder::Versions(board.clone())));
        Self { board, list, chosen: None, version: Inquiry::default(), has_arrived: false }
    }

    /// Returns whether it is done.
    pub fn show(&mut self, ui: &mut Ui, shell: &Shell, link: &mut Link, asked: &mut Vec<Action>) -> bool {
        let Some(entity) = shell.items.entity(&Item::Board(self.board.clone())) else { return true };
        let is_faced = shell.rig.faced() == Some(entity);
        if std::mem::replace(&mut self.has_arrived, is_faced) && !is_faced {
            return true;
        }
        // The panel takes some of the room that the board was fitted to.
        asked.extend(self.list.poll(link).then_some(Action::Focus(entity)));
        if self.version.poll(link)
            && let Some(Reply::Library(LibraryReply::Version(version))) = self.version.reply()
        {
            link.preview(self.chosen.map(|_| version.clone()));
        }
        let panel =
            Panel::right("versions").exact_size(264.0).resizable(false).frame(panel_frame(Margin::symmetric(12, 8)));
        let is_done = panel.show(ui, |ui| self.fill(ui, link, asked)).inner;
        asked.extend(is_done.then_some(Action::Show(Some(Item::Board(self.board.clone())))));
        is_done
    }

    fn fill(&mut self, ui: &mut Ui, link: &mut Link, asked: &mut Vec<Action>) -> bool {
        let title = |ui: &mut Ui| {
            head(ui, "Earlier versions");
            ui.add_space(ui.available_width() - 28.0);
            icon_button(ui, icon::X, "Close").clicked()
        };
        let closes = ui.horizontal(title).inner;
        let restores = main_button(ui, "Restore this version", self.chosen.is_some());
        let restored = self.chosen.filter(|_| restores.clicked());
        asked.extend(restored.map(|number| Step::Restore { board: self.board.clone(), number }.into()));
        self.list.show_refusal(ui);
        self.version.show_refusal(ui);
        let Some(Reply::Library(LibraryReply::Versions(versions))) = self.list.reply() else { return closes };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            if hinted_row(ui, self.chosen.is_none(), [icon::CIRCLE, "As it is now", ""], 0.0).clicked() {
                self.chosen = None;
                link.preview(None);
            }
            for version in versions {
                let (time, cards) = (text::moment(version.updated / 1000), text::counted(version.components, "card"));
                let row = hinted_row(ui, self.chosen == Some(version.number), [icon::CLOCK, &time, &cards], 0.0);
                if row.on_hover_text(&version.title).clicked() {
                    self.chosen = Some(version.number);
                    let order = LibraryOrder::Version { board: self.board.clone(), number: version.number };
                    self.version.ask(link, Command::Library(order));
                }
            }
            versions.is_empty().then(|| {
                ui.weak(
                    "None yet. A version is kept when the agent replaces the board, and now and then as it changes.",
                )
            });
        });
        closes || restored.is_some()
    }
}
