//! The menus of a tab, a board, a card, a selection and the ground.

use bevy::prelude::{Entity, MessageReader, Res, ResMut, Resource, Vec2};
use canvas_arranging::Formation;
use canvas_export::Format;
use canvas_link::{Directory, MarksState, Pace, Selection, Solo, Worlds};
use canvas_model::{CardId, Form, Spot, Step, TabOrder};
use canvas_space::{Click, Items, MenuClick, on_its_own, with_groups};
use egui::{Area, Context, Id, Key, Order, Ui};
use egui_phosphor::regular as icon;

use crate::{
    Asked, Shell,
    actions::Action,
    chores::Chore,
    contrast,
    controls::{floating_frame, menu_row},
    dialogs::Wanted,
    exporting::Export,
};

pub(crate) const WIDTH: f32 = 236.0;
/// The palette offers them all.
const MOST_BASELINES: usize = 6;

/// The menu that a click on the canvas opened.
#[derive(Resource, Default)]
pub(crate) struct Menu(pub Option<(Vec2, Option<Entity>)>);

/// A menu is of what was clicked, so that is selected. A double click on a note edits it.
pub(crate) fn open(
    (mut menus, mut clicks): (MessageReader<MenuClick>, MessageReader<Click>),
    (mut menu, mut selection, mut asked): (ResMut<Menu>, ResMut<Selection>, ResMut<Asked>),
    (items, worlds): (Items, Worlds),
    (marks, directory): (Res<MarksState>, Res<Directory>),
    (mut pace, solo): (ResMut<Pace>, Res<Solo>),
) {
    for click in menus.read().filter(|_| solo.0.is_none()) {
        let owner = click.hit.map(|hit| hit.owner);
        let whole = owner.map(|owner| {
            items
                .board_of(owner)
                .map(|(board, _)| board)
                .or(worlds.get(owner).map(|world| world.entity))
                .unwrap_or(owner)
        });
        let is_card = owner.is_some_and(|owner| {
            items.card_index(owner).is_some() && items.board_of(owner).is_some_and(|(_, board)| !board.layout.is_bare())
        });
        if let Some(whole) = whole.filter(|whole| !selection.contains(*whole) && !is_card) {
            selection.set(with_groups(&[whole], &marks, &directory));
        }
        (menu.0, pace.moving) = (Some((click.pixel, owner)), true);
    }
    let doubled = clicks.read().filter(|click| click.double).filter_map(|click| items.board_of(click.hit?.owner));
    for (_, note) in doubled.filter(|(_, board)| board.form == Form::Note) {
        asked.push(Action::Dialog(Wanted::Note(note.board.id.clone())));
        pace.moving = true;
    }
}

impl Menu {
    pub fn show(&mut self, context: &Context, shell: &Shell, asked: &mut Vec<Action>) {
        let Some((pixel, owner)) = self.0 else { return };
        let (before, at) = (asked.len(), egui::Pos2::from((pixel / context.pixels_per_point()).to_array()));
        let area = Area::new(Id::new(("menu", owner))).order(Order::Foreground).fixed_pos(at).fade_in(false);
        let shown = area.show(context, |ui| {
            floating_frame(ui.style(), 6).show(ui, |ui| {
                prepare(ui);
                of_canvas(ui, shell, owner, asked);
            })
        });
        let pressed_outside = context.input(|input| {
            input.pointer.any_pressed()
                && input.pointer.interact_pos().is_some_and(|at| !shown.response.rect.contains(at))
        });
        if asked.len() > before {
            asked.insert(before, Action::Aim(pixel));
        }
        if asked.len() > before || pressed_outside || context.input(|input| input.key_pressed(Key::Escape)) {
            self.0 = None;
            context.request_repaint();
        }
    }
}

pub(crate) fn prepare(ui: &mut Ui) {
    ui.set_width(WIDTH);
    ui.spacing_mut().item_spacing.y = 0.0;
}

pub(crate) fn chore_row(ui: &mut Ui, asked: &mut Vec<Action>, symbol: &str, words: &str, chore: Chore) {
    let action = Action::Chore(chore);
    let keys = action.named().map(|named| named.keys()).unwrap_or_default();
    asked.extend(menu_row(ui, symbol, words, &keys).then_some(action));
}

fn of_canvas(ui: &mut Ui, shell: &Shell, owner: Option<Entity>, asked: &mut Vec<Action>) {
    let Some(owner) = owner else {
        chore_row(ui, asked, icon::CLIPBOARD, "Paste here", Chore::Paste);
        chore_row(ui, asked, icon::NOTE, "Add a note", Chore::AddNote);
        chore_row(ui, asked, icon::SELECTION_ALL, "Select all", Chore::SelectAll);
        chore_row(ui, asked, icon::BOOKMARK_SIMPLE, "Bookmark this view", Chore::Bookmark);
        let export = menu_row(ui, icon::EXPORT, "Export the whole canvas…", "");
        return asked.extend(export.then_some(Action::Export(Export::Canvas)));
    };
    let board = shell.items.board_of(owner);
    let is_one_of_several =
        shell.selection.count() > 1 && shell.selection.contains(board.map_or(owner, |(own, _)| own));
    if !is_one_of_several
        && of_card(ui, shell, owner, asked).is_some()
        && board.is_some_and(|(_, b)| !b.layout.is_bare())
    {
        return;
    }
    match shell.selection.all()[..] {
        [only] if shell.items.item(only).is_some() => {
            of_item(ui, shell, only, asked);
            ui.separator();
        }
        [_] => return chore_row(ui, asked, icon::TRASH, "Delete", Chore::Delete),
        _ => {
            chore_row(ui, asked, icon::SELECTION, "Group…", Chore::Group);
            chore_row(ui, asked, icon::SELECTION_SLASH, "Ungroup", Chore::Ungroup);
            chore_row(ui, asked, icon::GRID_FOUR, "Lay out as a grid", Chore::Form(Formation::Grid));
            chore_row(ui, asked, icon::WALL, "Lay out as a wall", Chore::Form(Formation::Wall));
            chore_row(ui, asked, icon::PANORAMA, "Lay out as an arc", Chore::Form(Formation::Arc));
            ui.separator();
            chore_row(ui, asked, icon::COPY_SIMPLE, "Duplicate", Chore::Duplicate);
        }
    }
    chore_row(ui, asked, icon::COPY, "Copy", Chore::Copy);
    chore_row(ui, asked, icon::TRASH, "Delete", Chore::Delete);
}

fn of_card(ui: &mut Ui, shell: &Shell, entity: Entity, asked: &mut Vec<Action>) -> Option<()> {
    let (board, slot) = shell
        .items
        .slot_of(entity)
        .filter(|(board, _)| board.form != Form::Note && !board.is_preview && !board.opens())?;
    let entry = board.cards.get(shell.items.card_index(entity)?).filter(|entry| !entry.is_prompt)?;
    let card = CardId { board: board.board.id.clone(), component: entry.component.id.clone() };
    if let Some(home) = entry.origin.as_ref().and_then(|origin| shell.items.board(&origin.board)) {
        let step = Step::MoveCard { card: card.clone(), to: Spot::end_of(&home.board.id) };
        let words = format!("Send back to {}", home.title());
        asked.extend(menu_row(ui, icon::ARROW_U_UP_LEFT, &words, "").then(|| step.into()));
    } else if entry.is_guest && !board.layout.is_bare() && menu_row(ui, icon::TRASH, "Remove the card", "") {
        asked.push(Step::RemoveCard(card.clone()).into());
    }
    if board.layout.is_bare() {
        return Some(());
    }
    chore_row(ui, asked, icon::COPY, "Copy the card", Chore::CopyCard(entity));
    chore_row(ui, asked, icon::CLIPBOARD, "Paste", Chore::Paste);
    if menu_row(ui, icon::COPY_SIMPLE, "Duplicate the card", "") {
        let to = Spot { board: card.board.clone(), beside: Some((card.component.clone(), true)) };
        asked.push(Step::CopyCard { card: card.clone(), to }.into());
    }
    if menu_row(ui, icon::ARROW_SQUARE_OUT, "Move out on its own", "") {
        // In front of its board, below where it was.
        let (to_canvas, below) = (board.to_canvas(), board.layout.size.y + slot.size.y * 1.5 + 24.0);
        let foot = Vec2::new(slot.min.x + slot.size.x / 2.0, below).as_dvec2().extend(0.0);
        let (mut placement, out) = (board.placement, to_canvas.transform_point3(foot));
        placement.position = out.with_y(placement.position.y);
        let (made, to) = on_its_own(&entry.card.title, slot.size.x, placement);
        asked.push(Action::Edit(vec![made, Step::MoveCard { card, to }]));
    }
    Some(())
}

/// What is done to one board or world, whether or not it is selected.
pub(crate) fn of_item(ui: &mut Ui, shell: &Shell, entity: Entity, asked: &mut Vec<Action>) {
    let Some(item) = shell.items.item(entity) else { return };
    let board = shell.items.board_of(entity).map(|(_, board)| board);
    if let Some(note) = board.filter(|board| board.form == Form::Note) {
        let edit = menu_row(ui, icon::PENCIL_SIMPLE, "Edit the note", "");
        return asked.extend(edit.then(|| Action::Dialog(Wanted::Note(note.board.id.clone()))));
    }
    if !shell.tabs.has(&item) && menu_row(ui, icon::TABS, "Keep as a tab", "") {
        asked.push(Action::Tab(TabOrder::Open(item)));
    }
    for (baseline, action) in board.into_iter().flat_map(|board| contrast::offers(shell, board)).take(MOST_BASELINES) {
        asked.extend(menu_row(ui, contrast::ICON, &format!("Compare against {baseline}"), "").then_some(action));
    }
    let mut row = |ui: &mut Ui, symbol, words: &str, chore: Chore| {
        let keys = Action::Chore(chore).named().map(|named| named.keys()).unwrap_or_default();
        if menu_row(ui, symbol, words, &keys) {
            asked.extend(chore.of_one(shell, entity).unwrap_or_else(|hint| vec![Action::Hint(hint)]));
        }
    };
    row(ui, icon::APP_WINDOW, "Pop out", Chore::PopOut);
    row(ui, icon::COPY_SIMPLE, "Duplicate", Chore::Duplicate);
    row(ui, icon::LINK, if board.is_some() { "Copy a link" } else { "Link to this view" }, Chore::CopyLink);
    let Some(board) = board else { return };
    ui.separator();
    row(ui, icon::FLOPPY_DISK, if board.keeping.saved.is_some() { "Rename…" } else { "Save…" }, Chore::Save);
    row(ui, icon::PUSH_PIN, if board.keeping.pinned { "Unpin" } else { "Pin" }, Chore::Pin);
    if board.agent.is_some() {
        row(ui, icon::ARROWS_CLOCKWISE, "Refresh now", Chore::Refresh);
        row(ui, icon::CLOCK, "Schedule refreshes…", Chore::Schedule);
    }
    if board.agent.is_some() || board.keeping.saved.is_some() && board.world.is_none() {
        row(ui, icon::CLOCK_COUNTER_CLOCKWISE, "Earlier versions", Chore::Versions);
        row(ui, icon::BLUEPRINT, "Save as a template…", Chore::ToTemplate);
    }
    ui.separator();
    row(ui, icon::SHARE_NETWORK, "Share…", Chore::Share);
    row(ui, icon::FILE_PDF, "Export as PDF…", Chore::Export(Format::Pdf));
    row(ui, icon::FILE_HTML, "Export as HTML…", Chore::Export(Format::Html));
    row(ui, icon::FILE_SVG, "Export as SVG…", Chore::Export(Format::Svg));
}
