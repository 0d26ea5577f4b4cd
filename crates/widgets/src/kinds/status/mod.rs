//! The health of a thing, or what an agent is doing.

pub(crate) mod icons;

use canvas_model::Level;
use egui::{Align, Align2, Color32, FontId, Rect, Ui, pos2, vec2};
use egui_phosphor::regular as icon;
use serde_json::{Value, json};

use super::{
    Kind,
    readout::{self, cut, note_height, read_words},
};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, fields},
    fonts, text,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "status",
    about: "What is going on: `state` is idle, thinking, working, blocked or error. For a thing's health use `text`, \
            `level` (ok, info, warning, error), `badge` and `icon` (a Material or Phosphor name).",
    example: r#"{"state":"working","label":"Running the tests","elapsed":"2m 30s","detail":"412 of 980"}"#,
    read,
    append: None,
};

const TEXT_SIZE: f32 = 15.0;
const MARK: f32 = 32.0;
const BADGE_ROW: f32 = 24.0;

enum Mark {
    Dot { is_active: bool },
    Icon(String),
}

struct Status {
    mark: Mark,
    level: Level,
    text: String,
    badge: String,
    elapsed: String,
    detail: String,
}

/// A state's level, and whether it is one of activity.
fn meaning(state: &str) -> Option<(Level, bool)> {
    Some(match state.to_lowercase().as_str() {
        "idle" | "pending" | "queued" | "paused" | "stopped" => (Level::Info, false),
        "thinking" => (Level::Warning, true),
        "working" | "running" | "active" | "busy" => (Level::Success, true),
        "blocked" | "waiting" => (Level::Warning, false),
        "done" | "complete" | "completed" | "online" | "up" => (Level::Success, false),
        "offline" | "down" => (Level::Error, false),
        other => (fields::level(&other.into())?, false),
    })
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let data = if data.is_string() { &json!({ "state": data }) } else { data };
    let mut words = |names: &[&str]| read_words(data, names, reader);
    let (state, badge, icon) = (words(&["state", "status"]), words(&["badge"]), words(&["icon"]));
    let (label, said, elapsed) = (words(&["label"]), words(&["text", "message"]), words(&["elapsed"]));
    let detail = words(&["detail", "description"]);
    let (meant, mut letters) = (meaning(&state), state.chars());
    let state: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let usual = if state.is_empty() && data["level"].is_null() { Level::Success } else { Level::Info };
    let level = readout::read_level(data, reader).or(meant.map(|(level, _)| level)).unwrap_or(usual);
    let (text, badge) = match (readout::joined(&[&label, &said], ": "), state) {
        (text, state) if !text.is_empty() => (text, readout::joined(&[&state, &badge], " · ")),
        (_, state) if !state.is_empty() => (state, badge),
        _ if !badge.is_empty() => (badge, String::new()),
        _ => return Err("A status needs `text` or a `state`".into()),
    };
    let is_emoji = !icon.is_ascii() && icon.chars().count() <= 2;
    let glyph = icons::find(&icon).or(is_emoji.then(|| icon.trim_end_matches('\u{fe0f}')));
    if glyph.is_none() && !icon.is_empty() {
        reader.warn(format!("There is no icon {}, so the level's own is drawn", readout::quoted(&data["icon"])));
    }
    let mark = match (glyph, meant, level) {
        (Some(glyph), ..) => Mark::Icon(glyph.into()),
        (_, Some((_, is_active)), _) => Mark::Dot { is_active },
        (.., Level::Success) => Mark::Icon(icon::CHECK_CIRCLE.into()),
        (.., Level::Warning) => Mark::Icon(icon::WARNING.into()),
        (.., Level::Error) => Mark::Icon(icon::X_CIRCLE.into()),
        _ => Mark::Icon(icon::INFO.into()),
    };
    let elapsed = if data["elapsed"].is_number() { elapsed + " s" } else { elapsed };
    Ok(Box::new(Status { mark, level, text, badge, elapsed, detail }))
}

impl Status {
    /// The room left of the words. A very narrow card has its mark above them.
    fn indent(width: f32) -> f32 {
        if width < 120.0 { 0.0 } else { MARK + 10.0 }
    }

    /// The heights of the mark's own row, the text, the detail and the badge.
    fn rows(&self, width: f32) -> [f32; 4] {
        let indent = Self::indent(width);
        let text = readout::guess_height(&self.text, TEXT_SIZE, width - indent);
        let badge = if self.badge.is_empty() && self.elapsed.is_empty() { 0.0 } else { BADGE_ROW };
        [if indent > 0.0 { 0.0 } else { MARK + 4.0 }, text, note_height(&self.detail, width - indent), badge]
    }

    fn least_height(&self, width: f32) -> f32 {
        self.rows(width).iter().sum()
    }

    fn paint_mark(&self, ui: &Ui, center: egui::Pos2, color: Color32) {
        let (painter, fill) = (ui.painter(), Palette::current(ui).mark(color));
        match &self.mark {
            Mark::Icon(glyph) => {
                painter.rect_filled(Rect::from_center_size(center, vec2(MARK, MARK)), 8, fill.gamma_multiply(0.13));
                painter.text(center, Align2::CENTER_CENTER, glyph, fonts::icons(19.0), color);
            }
            Mark::Dot { is_active } => {
                if *is_active {
                    painter.circle_filled(center, MARK / 2.0 - 1.0, fill.gamma_multiply(0.1));
                    painter.circle_filled(center, 10.0, fill.gamma_multiply(0.18));
                } else {
                    painter.circle_stroke(center, MARK / 2.0 - 2.0, (1.0, Palette::current(ui).border));
                }
                painter.circle_filled(center, 5.0, fill);
            }
        }
    }

    fn paint_badge(&self, ui: &mut Ui, mut row: Rect, color: Color32) {
        let (muted, font) = (Palette::current(ui).muted, FontId::proportional(readout::NOTE_SIZE));
        if !self.badge.is_empty() {
            let elapsed = readout::guess_width(&self.elapsed, font.size).min(row.width() / 2.0);
            let galley =
                text::line(ui.painter(), &self.badge, fonts::strong(11.0), color, row.width() - elapsed - 18.0);
            let pill = row.with_max_x(row.left() + galley.size().x + 14.0);
            ui.painter().rect_filled(pill, 9, Palette::current(ui).mark(color).gamma_multiply(0.12));
            ui.painter().galley(pill.center() - galley.size() / 2.0, galley, color);
            readout::announce(ui, pill, &self.badge);
            row.min.x = pill.right() + 8.0;
        }
        if !self.elapsed.is_empty() {
            let painted = text::paint_line(ui.painter(), row, &self.elapsed, font, muted);
            readout::announce(ui, painted, &self.elapsed);
        }
    }
}

impl Content for Status {
    fn columns(&self) -> u32 {
        3
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some((self.least_height(width) + 4.0).clamp(MARK + 8.0, readout::TALLEST))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        readout::fill(ui, stage, self.least_height(ui.available_width()), |ui, rect| {
            let (palette, [mark, text, detail, badge]) = (Palette::current(ui), self.rows(rect.width()));
            let (color, height) = (palette.level(self.level), mark + text + detail + badge);
            let top = rect.top() + ((rect.height() - height) / 2.0).clamp(0.0, 8.0 + (MARK - height).max(0.0) / 2.0);
            self.paint_mark(ui, pos2(rect.left() + MARK / 2.0, top + height.min(MARK + 2.0) / 2.0), color);
            let mut rest = Rect::from_min_max(pos2(rect.left() + Self::indent(rect.width()), top + mark), rect.max);
            let room = rest.with_max_y(rest.bottom() - detail - badge);
            rest.min.y +=
                readout::paint_words(ui, room, &self.text, fonts::strong(TEXT_SIZE), palette.text, Align::Min);
            rest.min.y += readout::paint_note(ui, rest.with_max_y(rest.bottom() - badge), &self.detail, Align::Min);
            self.paint_badge(ui, cut(&mut rest, badge).shrink2(vec2(0.0, 3.0)), color);
        });
    }

    fn markdown(&self) -> String {
        readout::summary(
            "",
            &self.text,
            self.headline(&[]).and_then(|headline| headline.level),
            &[&self.badge, &self.elapsed, &self.detail],
        )
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        // Thinking is amber, but it is no warning.
        let is_thinking = matches!(self.mark, Mark::Dot { is_active: true }) && self.level == Level::Warning;
        let level = (!is_thinking).then_some(self.level);
        Some(Headline { figure: readout::shown(&self.text).into(), level, ..Default::default() })
    }
}
