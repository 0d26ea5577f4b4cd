//! What the sections share of colours, words and small controls.

use canvas_digest::{Entry, Glance, Round};
use canvas_traces::{Role, word_seconds, word_spending, word_tokens};
use egui::{Align2, Color32, CursorIcon, FontId, Painter, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, vec2};
use egui_phosphor::regular as icons;

use crate::{
    cards::{Intent, Stage},
    fonts,
    kinds::rows,
    text,
    theme::Palette,
};

pub const BODY: FontId = FontId::proportional(12.5);
pub const SMALL: FontId = FontId::proportional(11.0);

pub fn role_color(role: Role, palette: &Palette) -> Color32 {
    palette.series[match role {
        Role::Model => 0,
        Role::Tool => 1,
        Role::Firing => 2,
        Role::Agent => 3,
        Role::Retrieval | Role::Embedding => 4,
        Role::Workflow | Role::Other => 5,
    }]
}

pub fn color(entry: &Entry, palette: &Palette) -> Color32 {
    if entry.span.error.is_some() { palette.bad } else { role_color(entry.role, palette) }
}

pub fn icon(entry: &Entry) -> &'static str {
    match entry.role {
        _ if entry.span.error.is_some() => icons::WARNING_CIRCLE,
        Role::Model => icons::SPARKLE,
        Role::Tool => icons::WRENCH,
        Role::Firing => icons::LIGHTNING,
        Role::Agent => icons::ROBOT,
        Role::Retrieval | Role::Embedding => icons::DATABASE,
        Role::Workflow => icons::FLOW_ARROW,
        Role::Other => icons::CIRCLE,
    }
}

pub fn lasted(glance: &Glance, item: usize) -> String {
    glance.entry(item).seconds().filter(|_| !glance.is_running(item)).map_or("running".into(), word_seconds)
}

/// Why it failed, if it did.
pub fn failure(entry: &Entry) -> Option<&str> {
    entry
        .span
        .error
        .as_deref()
        .map(|cause| if cause.trim().is_empty() { "It failed, and gave no cause" } else { cause })
}

/// "1.2k in · 85 out · first token 420 ms"
pub fn usage(round: &Round) -> String {
    let tokens = round.spending.map(|spending| spending.tokens).filter(|tokens| tokens.total() > 0);
    let share = |count: u64, name| if count > 0 { format!(" ({} {name})", word_tokens(count)) } else { String::new() };
    joined([
        tokens.map(|tokens| format!("{} in{}", word_tokens(tokens.input), share(tokens.cache_read, "cached"))),
        tokens.map(|tokens| format!("{} out{}", word_tokens(tokens.output), share(tokens.reasoning, "thinking"))),
        round.first_token.map(|seconds| format!("first token {}", word_seconds(seconds))),
    ])
}

pub fn cost(round: &Round) -> Option<String> {
    round.spending.map(|spent| if spent.unpriced > 0 { "cost unknown".into() } else { word_spending(&spent) })
}

pub fn step(glance: &Glance, item: usize) -> Option<String> {
    glance.digest.items[item].moment.map(|moment| format!("step {}", moment.step))
}

pub fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

pub fn choose(stage: &mut Stage, glance: &Glance, item: Option<usize>) {
    stage.state.intents.push(Intent::Choose(item.map(|item| glance.entry(item).key())));
}

pub fn strip(ui: &mut Ui, height: f32) -> Rect {
    ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover()).0
}

/// Paints one line from the left of `rect`, and tells the accessibility tree.
pub fn say(ui: &Ui, rect: Rect, words: &str, font: FontId, color: Color32) -> Rect {
    let placed = text::paint_line(ui.painter(), rect, words, font, color);
    rows::name(ui, placed, words);
    placed
}

/// Paints one line against the right of `rect`, and returns what is left of that.
pub fn paint_right(painter: &Painter, rect: Rect, words: &str, font: FontId, color: Color32) -> Rect {
    let galley = text::line(painter, words, font, color, rect.width() * 0.7);
    let placed = Align2::RIGHT_CENTER.anchor_size(rect.right_center(), galley.size());
    painter.galley(placed.min, galley, color);
    rect.with_max_x(placed.left() - 8.0)
}

/// Takes room from the right of `row`. Its face is `icon`, or without one its name.
pub fn button(ui: &Ui, row: &mut Rect, icon: &str, name: &str, is_on: bool) -> Response {
    let (face, font) = if icon.is_empty() { (name, FontId::proportional(11.5)) } else { (icon, fonts::icons(14.0)) };
    let galley = ui.painter().layout_no_wrap(face.into(), font, Color32::PLACEHOLDER);
    let width = if icon.is_empty() { galley.size().x + 14.0 } else { 22.0 };
    let rect = Align2::RIGHT_CENTER.anchor_size(row.right_center(), vec2(width, 20.0));
    row.max.x = rect.left() - 2.0;
    let (response, palette) = (ui.interact(rect, ui.id().with(name), Sense::CLICK), Palette::current(ui));
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
    if is_on || response.hovered() {
        ui.painter().rect_filled(rect, 5, palette.raised);
    }
    let ink = [palette.muted, palette.text][usize::from(response.hovered())];
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, if is_on { palette.accent } else { ink });
    response.on_hover_cursor(CursorIcon::PointingHand)
}

/// Clockwise from `from` to `to`, which are turns from the top.
pub fn paint_arc(painter: &Painter, center: egui::Pos2, radius: f32, [from, to]: [f32; 2], stroke: (f32, Color32)) {
    let angle = |piece: u8| (from + (to - from) * f32::from(piece) / 40.0 - 0.25) * std::f32::consts::TAU;
    painter.line((0..=40).map(|piece| center + radius * egui::Vec2::angled(angle(piece))).collect(), stroke);
}
