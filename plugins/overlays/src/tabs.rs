//! The tab bar. A tab is a way to a board or a world, which stays on the canvas when the tab is closed.

use bevy::prelude::Entity;
use canvas_link::BoardState;
use canvas_model::{Form, Item, Lifecycle, TabOrder};
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Color32, FontId, Id, Popup, Rect, Response, ScrollArea, Sense, Ui, WidgetInfo, WidgetType, pos2, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{action_button, hinted_row, icon_button, menu_row, paint_icon},
    dialogs::Wanted,
    menus,
};

const HEIGHT: f32 = 30.0;
const GAP: f32 = 2.0;
/// Tabs shrink from the second width to the first before any overflows.
const WIDTHS: (f32, f32) = (104.0, 190.0);
const BUTTONS: f32 = 2.0 * (28.0 + GAP);
/// A tab that is dropped this far from the bar pops out.
const TEAR: f32 = 48.0;

struct Tab<'a> {
    item: Item,
    entity: Entity,
    title: &'a str,
    board: Option<&'a BoardState>,
    is_live: bool,
    /// What is being looked at has a tab for that long, even if it is not kept.
    is_passing: bool,
}

pub(crate) fn symbol(board: &BoardState) -> &'static str {
    let own = board.keeping.saved.as_ref().and_then(|saved| canvas_widgets::icon_named(&saved.icon));
    own.unwrap_or(match board.form {
        Form::Note => icon::NOTE,
        _ if crate::fields::is_one(board) => canvas_widgets::kinds::field::ICON,
        _ if crate::contrast::is_comparison(board) => crate::contrast::ICON,
        _ if board.opens() => crate::graphs::ICON,
        Form::Card if board.layout.is_bare() => icon::SQUARE,
        _ => icon::SQUARES_FOUR,
    })
}

fn listed<'a>(shell: &'a Shell) -> Vec<Tab<'a>> {
    let passing = shell.preferences.active_tab.iter().filter(|item| !shell.tabs.has(item));
    let tab = |item: &Item| {
        let entity = shell.items.entity(item)?;
        let (board, world) = (shell.items.board_of(entity).map(|(_, board)| board), shell.worlds.get(entity));
        Some(Tab {
            item: item.clone(),
            entity,
            title: board.map(|board| board.title()).or(world.map(|world| world.state.info.name.as_str()))?,
            board,
            is_live: world.is_some_and(|world| world.is_live())
                || board.is_some_and(|b| b.lifecycle() == Lifecycle::Live),
            is_passing: !shell.tabs.has(item),
        })
    };
    shell.tabs.open.iter().map(|tab| &tab.item).chain(passing).filter_map(tab).collect()
}

/// The canvas counts as a tab before the first.
pub(crate) fn next(shell: &Shell, forwards: bool) -> Option<Item> {
    let mut all: Vec<_> = [None].into_iter().chain(listed(shell).into_iter().map(|tab| Some(tab.item))).collect();
    let now = all.iter().position(|item| *item == shell.preferences.active_tab).unwrap_or(0);
    all.swap_remove((now + if forwards { 1 } else { all.len() - 1 }) % all.len())
}

/// A pinned board's tab closes only once that is confirmed.
pub(crate) fn close(shell: &Shell, item: &Item) -> Vec<Action> {
    let leaves = (shell.preferences.active_tab.as_ref() == Some(item)).then(|| Action::Show(next(shell, false)));
    let actions: Vec<_> = leaves.into_iter().chain([Action::Tab(TabOrder::Close(vec![item.clone()]))]).collect();
    match shell.items.entity(item).and_then(|entity| shell.items.board_of(entity)) {
        Some((_, board)) if board.keeping.pinned => {
            vec![Action::Dialog(Wanted::ClosePinned(board.title().into(), actions))]
        }
        _ => actions,
    }
}

/// Fills the width of `ui`.
pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = GAP;
    let (tabs, active) = (listed(shell), shell.preferences.active_tab.as_ref());
    let (home, response) = ui.allocate_exact_size(vec2(88.0, HEIGHT), Sense::CLICK);
    paint(ui, home, &response, (icon::INFINITY, "Canvas"), active.is_none(), 6.0);
    asked.extend(response.clicked().then_some(Action::Show(None)));
    let room = ui.available_width() - BUTTONS;
    let fitting = ((room / (WIDTHS.0 + GAP)) as usize).min(tabs.len());
    let widest = (room / fitting.max(1) as f32 - GAP).min(WIDTHS.1).floor();
    // The row holds still unless the active tab would be out of it.
    let (id, now) = (Id::new("first tab"), tabs.iter().position(|tab| Some(&tab.item) == active));
    let first = ui.data(|data| data.get_temp::<usize>(id)).unwrap_or(0).min(tabs.len() - fitting);
    let first = now.filter(|_| fitting > 0).map_or(first, |now| first.clamp((now + 1).saturating_sub(fitting), now));
    ui.data_mut(|data| data.insert_temp(id, first));
    let mut place = |tab: &Tab| {
        let words = text::line(ui.painter(), tab.title, fonts::strong(12.5), Color32::PLACEHOLDER, widest).size().x;
        ui.allocate_space(vec2((words.ceil() + 58.0).clamp(WIDTHS.0.min(widest), widest), HEIGHT)).1
    };
    let rects: Vec<_> = tabs[first..first + fitting].iter().map(&mut place).collect();
    for (tab, &rect) in tabs[first..].iter().zip(&rects) {
        let response = ui.interact(rect, Id::new(("tab", &tab.item)), Sense::click_and_drag());
        one(ui, shell, tab, &response, asked);
        let Some(at) = response.interact_pointer_pos().filter(|_| response.dragged() || response.drag_stopped()) else {
            continue;
        };
        let (gap, tears) =
            (rects.partition_point(|other| other.center().x < at.x), (at.y - rect.center().y).abs() > TEAR);
        if !response.drag_stopped() {
            let x = rects.get(gap).map_or(rects[fitting - 1].right(), |next| next.left() - GAP);
            paint_drag(ui, tab.title, at, (!tears).then(|| rect.with_min_x(x)));
        } else if tears {
            asked.extend(crate::chores::Chore::PopOut.of_one(shell, tab.entity).unwrap_or_default());
        } else {
            let before = tabs.get(first + gap).map(|tab| tab.item.clone());
            asked.push(Action::Tab(TabOrder::Move { item: tab.item.clone(), before }));
        }
    }
    if fitting < tabs.len() {
        let more = icon_button(ui, icon::CARET_DOWN, &format!("All {} tabs", tabs.len()));
        Popup::menu(&more).show(|ui| {
            menus::prepare(ui);
            ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
                for tab in &tabs {
                    let words = [tab.board.map_or(icon::GLOBE_SIMPLE, symbol), tab.title, ""];
                    let chosen = hinted_row(ui, Some(&tab.item) == active, words, 0.0).clicked();
                    asked.extend(chosen.then(|| Action::Show(Some(tab.item.clone()))));
                }
            });
        });
    }
    action_button(ui, asked, Action::Dialog(Wanted::Picker), icon::PLUS, "", false);
}

/// `trailing` is the room that is kept at the right.
fn paint(ui: &Ui, rect: Rect, response: &Response, (symbol, title): (&str, &str), is_active: bool, trailing: f32) {
    let palette = Palette::current(ui);
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_active, title));
    if is_active || response.contains_pointer() {
        ui.painter().rect_filled(rect, 6, if is_active { palette.raised } else { palette.card });
    }
    paint_icon(
        ui,
        rect.left_center() + vec2(16.0, 0.0),
        symbol,
        15.0,
        if is_active { palette.accent } else { palette.muted },
    );
    let (font, color) =
        if is_active { (fonts::strong(12.5), palette.text) } else { (FontId::proportional(12.5), palette.muted) };
    text::paint_line(
        ui.painter(),
        rect.with_min_x(rect.left() + 30.0).with_max_x(rect.right() - trailing),
        title,
        font,
        color,
    );
}

fn one(ui: &mut Ui, shell: &Shell, tab: &Tab, response: &Response, asked: &mut Vec<Action>) {
    let (rect, palette) = (response.rect, Palette::current(ui));
    let is_active = shell.preferences.active_tab.as_ref() == Some(&tab.item);
    let is_pinned = tab.board.is_some_and(|board| board.keeping.pinned);
    let symbol = tab.board.map_or(icon::GLOBE_SIMPLE, symbol);
    paint(ui, rect, response, (symbol, tab.title), is_active, 26.0);
    if tab.is_passing {
        let edge = [rect.left_bottom() + vec2(6.0, 0.0), rect.right_bottom() - vec2(6.0, 0.0)];
        ui.painter().extend(egui::Shape::dashed_line(&edge, (1.0, palette.muted), 3.0, 3.0));
    }
    let end = Rect::from_center_size(rect.right_center() - vec2(14.0, 0.0), vec2(20.0, 20.0));
    let mut closes = response.middle_clicked();
    let dot = tab.board.and_then(|board| match () {
        () if !board.prompts.is_empty() => Some(palette.warning_fill),
        () if board.refreshed.failed.is_some() => Some(palette.bad),
        () => (board.is_unseen() && !is_active).then_some(palette.accent),
    });
    if response.contains_pointer() && !response.dragged() {
        let cross = ui.interact(end, response.id.with("close"), Sense::CLICK);
        paint_icon(ui, end.center(), icon::X, 12.0, if cross.hovered() { palette.text } else { palette.muted });
        closes |= cross.clicked();
    } else if let Some(color) = dot.or(tab.is_live.then_some(palette.good)) {
        let halo = if tab.is_live { color.gamma_multiply(0.25) } else { Color32::TRANSPARENT };
        ui.painter().circle(end.center(), 3.0, color, (3.0, halo));
    } else if is_pinned {
        paint_icon(ui, end.center(), icon::PUSH_PIN, 12.0, palette.muted);
    }
    if response.double_clicked() && tab.is_passing {
        asked.push(Action::Tab(TabOrder::Open(tab.item.clone())));
    }
    asked.extend(response.clicked().then(|| Action::Show(Some(tab.item.clone()))));
    Popup::context_menu(response).show(|ui| {
        menus::prepare(ui);
        closes |= menu_row(ui, icon::X, "Close", "");
        if menu_row(ui, icon::X_SQUARE, "Close others", "") {
            let is_spared =
                |other: &Tab| other.item == tab.item || other.board.is_some_and(|board| board.keeping.pinned);
            let others = listed(shell).into_iter().filter(|other| !is_spared(other)).map(|other| other.item);
            asked.extend([Action::Tab(TabOrder::Close(others.collect())), Action::Show(Some(tab.item.clone()))]);
        }
        ui.separator();
        menus::of_item(ui, shell, tab.entity, asked);
    });
    if closes {
        asked.extend(close(shell, &tab.item));
    }
    (!response.dragged()).then(|| {
        response.clone().on_hover_text(format!(
            "{}{}",
            tab.title,
            if tab.is_passing { "\nDouble-click to keep this tab" } else { "" }
        ))
    });
}

/// `gap` starts where the tab would go.
fn paint_drag(ui: &Ui, title: &str, at: egui::Pos2, gap: Option<Rect>) {
    let (palette, painter) = (
        Palette::current(ui),
        ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Tooltip, Id::new("dragged tab"))),
    );
    let words = if gap.is_some() { title.into() } else { format!("Pop out {title}") };
    let line = text::line(&painter, &words, fonts::strong(12.5), palette.text, 220.0);
    let rect = Rect::from_min_size(at + vec2(10.0, 14.0), line.size() + vec2(20.0, 12.0));
    painter.rect(rect, 6, palette.raised, (1.0, palette.accent), egui::StrokeKind::Inside);
    painter.galley(rect.min + vec2(10.0, 6.0), line, palette.text);
    gap.map(|gap| {
        painter.rect_filled(Rect::from_min_size(pos2(gap.left(), gap.top()), vec2(2.0, HEIGHT)), 1, palette.accent)
    });
}
