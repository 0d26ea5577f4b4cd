//! Every board in one list, to find the old ones and clear them away.

use std::collections::{BTreeMap, BTreeSet};

use canvas_link::BoardState;
use canvas_model::{Command, Form, Item, LibraryOrder, LibraryReply, Lifecycle, Reply, Step};
use canvas_widgets::{text, theme::Palette};
use egui::{Align, Button, FontId, Key, Layout, Modifiers, Rect, ScrollArea, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Desk, Dialog, Inquiry, age, head};
use crate::{
    Shell,
    actions::Action,
    controls::{filled_button, hinted_row, list_row, paint_icon, search_field},
    search::Query,
    tabs,
};

const ROW: f32 = 30.0;
/// An agent's count is marked from this share of its limit on.
const NEAR_LIMIT: f64 = 0.8;

#[derive(Clone, Copy, Default, PartialEq)]
enum Filter {
    #[default]
    All,
    Only(Lifecycle),
    Stale,
    Deleted,
}

#[derive(Default)]
pub(super) struct Manage {
    query: String,
    filter: Filter,
    ticked: BTreeSet<String>,
    is_confirming: bool,
    /// How many went in the last deletion, while that is the edit that undo would take back.
    undoable: Option<usize>,
    deleted: Inquiry,
}

fn is_stale(shell: &Shell, board: &BoardState) -> bool {
    board.is_stale(board.agent.as_ref().and_then(|agent| shell.engine.runs.get(agent)))
}

impl Dialog for Manage {
    fn width(&self) -> f32 {
        780.0
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        let shell = desk.shell;
        let all: Vec<_> =
            shell.items.boards().map(|(_, board)| board).filter(|board| board.form != Form::Note).collect();
        head(ui, &format!("Manage {}", text::counted(all.len(), "board")));
        quotas(ui, shell, &all);
        ui.spacing_mut().item_spacing.y = 4.0;
        // Before the field, which would take it for its own.
        if self.undoable.take_if(|_| ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Z))).is_some() {
            desk.asked.push(Action::Undo);
        }
        search_field(ui, &mut self.query, "Search by title, id or agent");
        self.filters(ui, desk);
        ui.separator();
        let query = Query::new(&self.query);
        let height = (ui.content_rect().height() - 340.0).clamp(2.0 * ROW, 14.0 * ROW);
        let list = ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false);
        if self.filter == Filter::Deleted {
            self.list_deleted(ui, desk, list, &query);
            return false;
        }
        let passes = |board: &&BoardState| match self.filter {
            Filter::Only(Lifecycle::Pinned) => board.keeping.pinned,
            Filter::Only(lifecycle) => board.lifecycle() == lifecycle,
            Filter::Stale => is_stale(shell, board),
            Filter::All | Filter::Deleted => true,
        };
        let mut shown: Vec<_> =
            all.into_iter().filter(passes).filter(|b| query.is_in(&[b.title(), &b.board.id])).collect();
        shown.sort_by_key(|board| (!board.keeping.pinned, -board.updated));
        // What is out of sight is never deleted.
        let listed: BTreeSet<_> = shown.iter().map(|board| &board.board.id).collect();
        self.ticked.retain(|id| listed.contains(id));
        let mut opened = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        list.show_rows(ui, ROW, shown.len(), |ui, range| {
            shown.is_empty().then(|| ui.weak("No board matches"));
            opened = shown[range].iter().filter(|board| self.row(ui, shell, board)).last().map(|board| board.item());
        });
        ui.spacing_mut().item_spacing.y = 8.0;
        ui.separator();
        ui.horizontal(|ui| self.foot(ui, desk, &shown));
        opened.map(|item| desk.asked.push(Action::Show(Some(item)))).is_some()
    }
}

impl Manage {
    fn filters(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let states = [Lifecycle::Ephemeral, Lifecycle::Saved, Lifecycle::Pinned, Lifecycle::Live];
        let states = states.map(|state| (Filter::Only(state), text::caption(state.name())));
        let others = [(Filter::Stale, "Stale".into()), (Filter::Deleted, "Recently deleted".into())];
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (filter, name) in [(Filter::All, "All".to_owned())].into_iter().chain(states).chain(others) {
                if ui.selectable_value(&mut self.filter, filter, name).clicked() && filter == Filter::Deleted {
                    self.deleted.ask(desk.link, Command::Library(LibraryOrder::Deleted));
                }
            }
        });
    }

    /// Returns whether it is to be opened.
    fn row(&mut self, ui: &mut Ui, shell: &Shell, board: &BoardState) -> bool {
        let (id, palette) = (&board.board.id, Palette::current(ui));
        let is_ticked = self.ticked.contains(id);
        let (rect, response) = list_row(ui, ROW, is_ticked, board.title());
        let (tick, ink) = if is_ticked { (icon::CHECK_SQUARE, palette.accent) } else { (icon::SQUARE, palette.muted) };
        paint_icon(ui, rect.left_center() + vec2(16.0, 0.0), tick, 17.0, ink);
        paint_icon(ui, rect.left_center() + vec2(44.0, 0.0), tabs::symbol(board), 15.0, palette.muted);
        let cell = |from: f32, to: f32, words: &str, color| {
            let place = Rect::from_x_y_ranges(
                rect.lerp_inside(vec2(from, 0.0)).x..=rect.lerp_inside(vec2(to, 0.0)).x,
                rect.y_range(),
            );
            text::paint_line(
                ui.painter(),
                place.with_min_x(place.left().max(rect.left() + 60.0)),
                words,
                FontId::proportional(12.5),
                color,
            );
        };
        let state = match (board.lifecycle(), board.keeping.pinned) {
            (Lifecycle::Live, true) => "Live, pinned".into(),
            (state, _) => text::caption(state.name()),
        };
        cell(0.0, 0.4, board.title(), palette.text);
        cell(0.41, 0.63, if board.agent.is_some() { id } else { "" }, palette.muted);
        cell(0.64, 0.75, &state, if board.lifecycle() == Lifecycle::Live { palette.good } else { palette.muted });
        cell(0.76, 0.87, &age(board.updated), palette.muted);
        cell(0.88, 0.95, if is_stale(shell, board) { "Stale" } else { "" }, palette.warning);
        let open = ui.interact(rect.with_min_x(rect.right() - 32.0), response.id.with("open"), Sense::CLICK);
        paint_icon(
            ui,
            open.rect.center(),
            icon::ARROW_RIGHT,
            15.0,
            if open.hovered() { palette.text } else { palette.muted },
        );
        if response.clicked() {
            self.is_confirming = false;
            (!self.ticked.remove(id)).then(|| self.ticked.insert(id.clone()));
        }
        open.on_hover_text("Go there").clicked()
    }

    fn foot(&mut self, ui: &mut Ui, desk: &mut Desk, shown: &[&BoardState]) {
        let (count, palette) = (self.ticked.len(), Palette::current(ui));
        let plain = |words: &str| Button::new(words.to_owned()).min_size(vec2(72.0, 28.0));
        self.is_confirming &= count > 0;
        if self.is_confirming {
            let pinned =
                shown.iter().filter(|board| board.keeping.pinned && self.ticked.contains(&board.board.id)).count();
            let of_them = if pinned > 0 { format!(", {pinned} of them pinned") } else { String::new() };
            ui.strong(format!("Delete {}{of_them}?", text::counted(count, "board")));
        } else if ui.add(plain(if count < shown.len().max(1) { "Select all" } else { "Select none" })).clicked() {
            self.ticked = shown.iter().filter(|_| count < shown.len()).map(|board| board.board.id.clone()).collect();
        }
        if let Some(gone) = self.undoable.filter(|_| !self.is_confirming) {
            ui.label(format!("Deleted {}", text::counted(gone, "board")));
            ui.add(plain("Undo")).clicked().then(|| (desk.asked.push(Action::Undo), self.undoable.take()));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if !self.is_confirming {
                self.is_confirming = ui
                    .add_enabled(
                        count > 0,
                        plain(&if count > 0 { format!("Delete {count}…") } else { "Delete…".into() }),
                    )
                    .clicked();
                return;
            }
            // Cancel takes the place of the first button, so a double click deletes nothing.
            self.is_confirming = !ui.add(plain("Cancel").min_size(vec2(96.0, 28.0))).clicked();
            if ui.add(filled_button("Delete", palette.bad, ui)).clicked() {
                let ticked = std::mem::take(&mut self.ticked).into_iter();
                desk.asked.push(Action::Edit(ticked.map(|id| Step::Delete(Item::Board(id))).collect()));
                self.undoable = Some(count);
            }
        });
    }

    fn list_deleted(&mut self, ui: &mut Ui, desk: &mut Desk, list: ScrollArea, query: &Query) {
        self.deleted.poll(desk.link);
        self.deleted.show_refusal(ui);
        let Some(Reply::Library(LibraryReply::Versions(all))) = self.deleted.reply() else { return };
        let is_gone = |id: &str| desk.shell.items.board(id).is_none();
        let shown: Vec<_> =
            all.iter().filter(|one| is_gone(&one.board) && query.is_in(&[&one.title, &one.board])).collect();
        list.show_rows(ui, 28.0, shown.len(), |ui, range| {
            shown.is_empty().then(|| {
                ui.weak(if self.query.is_empty() { "No deleted board is kept" } else { "No deleted board matches" })
            });
            for one in &shown[range] {
                let hint = format!(
                    "{}deleted {}",
                    if one.board.contains('/') { format!("{}, ", one.board) } else { String::new() },
                    age(one.kept)
                );
                let rect = hinted_row(ui, false, [icon::TRASH, &one.title, &hint], 92.0).rect;
                if ui.place(rect.with_min_x(rect.right() - 90.0).shrink(2.0), Button::new("Bring back")).clicked() {
                    desk.asked.push(Step::Restore { board: one.board.clone(), number: one.number }.into());
                    self.undoable = None;
                }
            }
        });
    }
}

/// How far the agents with the most boards are from their limit.
fn quotas(ui: &mut Ui, shell: &Shell, boards: &[&BoardState]) {
    let mut counts = BTreeMap::<&str, usize>::new();
    boards.iter().filter_map(|board| board.agent.as_deref()).for_each(|agent| *counts.entry(agent).or_default() += 1);
    let (mut counts, most, palette) = (Vec::from_iter(counts), shell.engine.boards_per_agent, Palette::current(ui));
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 18.0;
        for (agent, count) in counts.into_iter().take(5) {
            let color = if count as f64 >= most as f64 * NEAR_LIMIT { palette.warning } else { palette.muted };
            ui.colored_label(color, format!("{agent}: {count} of {most}"));
        }
    });
}
