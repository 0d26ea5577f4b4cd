//! Naming a group, a bookmark, an arrow or a template, and saving a board.

use canvas_link::{BoardState, Sequel};
use canvas_model::{
    Arrow, Board, Bookmark, Command, DEFAULT_BOARD, Group, Item, LibraryOrder, Saved, Step, TabOrder, Tour, slug,
};
use canvas_widgets::theme::Palette;
use egui::{Sense, Ui, vec2};

use super::{Desk, Dialog, decision, head, name_field};
use crate::{
    actions::Action,
    chores::way_aside,
    controls::{paint_icon, tick_box},
};

const ICONS: [&str; 11] =
    ["", "chart_line", "rocket_launch", "gauge", "cpu", "flask", "robot", "envelope", "bug", "database", "star"];

/// Each with its id.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Naming {
    /// With the steps that take its members out of other groups.
    Group(String, Group, Vec<Step>),
    Bookmark(String, Bookmark),
    Arrow(String, Arrow),
    Tour(String, Tour),
    /// Of this board.
    Template(String),
}

pub(super) struct Name {
    pub naming: Naming,
    pub name: String,
}

impl Dialog for Name {
    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        let (title, yes) = match self.naming {
            Naming::Group(..) => ("Name the group", "Group"),
            Naming::Bookmark(..) => ("Bookmark this view", "Bookmark"),
            Naming::Arrow(..) => ("Label the arrow", "Label"),
            Naming::Tour(..) => ("Name the tour", "Rename"),
            Naming::Template(_) => ("Save as a template, without its data", "Save"),
        };
        head(ui, title);
        name_field(ui, &mut self.name);
        let name = self.name.trim().to_owned();
        let Some(agreed) = decision(ui, yes, !name.is_empty() || matches!(self.naming, Naming::Arrow(..))) else {
            return false;
        };
        match self.naming.clone() {
            _ if !agreed => {}
            Naming::Group(id, group, mut steps) => {
                steps.push(Step::Group(id, Some(Group { name, ..group })));
                desk.asked.push(Action::Edit(steps));
            }
            Naming::Bookmark(id, mark) => desk.asked.push(Step::Bookmark(id, Some(Bookmark { name, ..mark })).into()),
            Naming::Arrow(id, arrow) => desk.asked.push(Step::Arrow(id, Some(Arrow { label: name, ..arrow })).into()),
            Naming::Tour(id, tour) => desk.asked.push(crate::touring::store(&id, Tour { name, ..tour })),
            Naming::Template(board) => {
                let said = Sequel::Say(format!("{name} is now among the templates"));
                desk.link.send_then(Command::Library(LibraryOrder::ToTemplate { board, name }), Some(said));
            }
        }
        true
    }
}

pub(super) struct Save {
    board: String,
    saved: Saved,
    is_new: bool,
    was_pinned: bool,
    pinned: bool,
    /// Offered for `main`, which its agent uses for whatever comes next.
    as_copy: Option<bool>,
}

impl Save {
    pub fn new(board: &BoardState) -> Self {
        let (keeping, name) = (&board.keeping, board.title().into());
        Self {
            board: board.board.id.clone(),
            saved: Saved { name, ..keeping.saved.clone().unwrap_or_default() },
            is_new: keeping.saved.is_none(),
            was_pinned: keeping.pinned,
            pinned: keeping.pinned || keeping.pin_suggested,
            as_copy: (keeping.saved.is_none() && board.agent.is_some() && board.name() == DEFAULT_BOARD)
                .then_some(true),
        }
    }

    fn save(&self, placed: &BoardState, desk: &mut Desk) {
        let saved = Saved { name: self.saved.name.trim().into(), ..self.saved.clone() };
        let (mut board, mut steps, mut then) = (self.board.clone(), Vec::new(), Vec::new());
        if let Some(agent) = placed.agent.as_ref().filter(|_| self.as_copy == Some(true)) {
            let stem = slug(&saved.name, "saved");
            let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            let name =
                names.find(|name| desk.shell.items.board(&Board::id_of(agent, name)).is_none()).unwrap_or_default();
            let placement = placed.body().moved(way_aside(desk.shell, &[placed.body()])).placement;
            board = Board::id_of(agent, &name);
            steps.push(Step::SaveCopy { board: self.board.clone(), name, placement });
            let item = Item::Board(board.clone());
            then.extend([Action::Tab(TabOrder::Open(item.clone())), Action::Show(Some(item))]);
        }
        steps.push(Step::Save { board: board.clone(), saved: Some(saved) });
        steps.extend((self.pinned != self.was_pinned).then_some(Step::Pin { board, pinned: self.pinned }));
        desk.asked.extend([Action::Edit(steps)].into_iter().chain(then));
    }
}

impl Dialog for Save {
    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        head(ui, if self.is_new { "Save the board" } else { "Rename the board" });
        name_field(ui, &mut self.saved.name);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for name in ICONS {
                let ((rect, response), palette) =
                    (ui.allocate_exact_size(vec2(30.0, 30.0), Sense::CLICK), Palette::current(ui));
                let is_chosen = self.saved.icon == name;
                (is_chosen || response.hovered()).then(|| ui.painter().rect_filled(rect, 6, palette.raised));
                let symbol = canvas_widgets::icon_named(name).unwrap_or(egui_phosphor::regular::SQUARES_FOUR);
                paint_icon(ui, rect.center(), symbol, 17.0, if is_chosen { palette.accent } else { palette.muted });
                response.clicked().then(|| self.saved.icon = name.into());
            }
        });
        tick_box(ui, &mut self.pinned, "Pin it");
        self.as_copy
            .as_mut()
            .map(|as_copy| tick_box(ui, as_copy, "As a copy, which the agent's next task will not overwrite"));
        // An agent loads its dashboards by name.
        let (name, own) = (self.saved.name.trim().to_lowercase(), desk.shell.items.board(&self.board));
        let is_taken = desk.shell.items.boards().any(|(_, other)| {
            let is_sibling = other.agent.is_some()
                && own.is_some_and(|own| own.agent == other.agent && own.board.id != other.board.id);
            is_sibling && other.keeping.saved.is_some() && other.title().to_lowercase() == name
        });
        is_taken
            .then(|| ui.colored_label(Palette::current(ui).bad, "Another of this agent's dashboards has that name."));
        let decided = decision(ui, "Save", !name.is_empty() && !is_taken);
        if let Some(board) = desk.shell.items.board(&self.board).filter(|_| decided == Some(true)) {
            self.save(board, desk);
        }
        decided.is_some()
    }
}
