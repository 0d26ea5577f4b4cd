//! What stands on the canvas besides cards: labels, legends, and the heads of boards.

use canvas_model::Level;
use canvas_spatial::colormap::Colormap;
use egui::{Align2, Color32, FontId, Mesh, Painter, Rect, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::{cards::Headline, fonts, text, theme::Palette};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    /// A world's name, which is also its handle.
    Title {
        text: String,
        selected: bool,
    },
    Note {
        text: String,
        color: Color32,
    },
    /// What an agent thought at the foot of its stem.
    Thought {
        title: String,
        text: String,
        is_current: bool,
    },
    /// A tour's, in lines of at most `width` logical pixels.
    Caption {
        text: String,
        width: u32,
    },
    Legend {
        title: String,
        map: Colormap,
        low: String,
        high: String,
    },
    Classes {
        title: String,
        classes: Vec<(String, Color32)>,
    },
    /// A bar that is `length` long in the world, and `width` logical pixels on screen.
    Scale {
        length: String,
        width: u32,
    },
}

/// How far a thought reaches below the place that it points at.
pub const THOUGHT_FOOT: f32 = 4.0;
const TAG_HEIGHT: f32 = 24.0;
const WIDEST_TAG: f32 = 320.0;

impl Tag {
    /// Paints from the origin, and returns the size.
    pub fn show(&self, ui: &Ui) -> egui::Vec2 {
        let (painter, palette) = (ui.painter(), Palette::current(ui));
        let pill = |size, stroke: Color32| {
            let rect = Rect::from_min_size(pos2(0.0, 0.0), size);
            painter.rect(rect, 6, palette.panel.gamma_multiply(0.92), Stroke::new(1.0, stroke), StrokeKind::Inside);
            rect
        };
        let worded = |words: &str, font, color, stroke| {
            let galley = text::line(painter, words, font, color, WIDEST_TAG);
            let rect = pill(vec2(galley.size().x.ceil() + 16.0, TAG_HEIGHT), stroke);
            painter.galley(rect.center() - galley.size() / 2.0, galley, color);
            rect.size()
        };
        match self {
            Self::Title { text, selected: true } => worded(text, fonts::strong(12.0), palette.accent, palette.accent),
            Self::Title { text, .. } => worded(text, fonts::strong(12.0), palette.text, palette.border),
            Self::Note { text, color } => worded(text, fonts::strong(12.0), *color, palette.border),
            Self::Thought { title, text, is_current } => thought(ui, title, text, *is_current),
            Self::Caption { text, width } => {
                let mut job =
                    egui::text::LayoutJob::simple(text.clone(), fonts::strong(21.0), palette.text, *width as f32);
                (job.halign, job.wrap.max_rows) = (egui::Align::Center, 6);
                let words = painter.layout_job(job);
                let rect = Rect::from_min_size(pos2(0.0, 0.0), (words.size() + vec2(44.0, 24.0)).ceil());
                painter.rect(rect, 12, palette.panel.gamma_multiply(0.94), (1.0, palette.border), StrokeKind::Inside);
                painter.galley(rect.center_top() + vec2(0.0, 12.0), words, palette.text);
                rect.size()
            }
            Self::Classes { title, classes } => {
                let behind = painter.add(egui::Shape::Noop);
                let inner = Rect::from_min_size(pos2(10.0, 6.0), vec2(200.0, 200.0));
                let name =
                    text::paint_line(painter, inner.with_max_y(19.0), title, FontId::proportional(11.0), palette.text);
                let used = crate::beliefs::paint_classes(painter, inner.with_min_y(22.0), classes, palette.muted);
                let rect = Rect::from_min_size(
                    pos2(0.0, 0.0),
                    vec2(used.x.max(name.width()).max(132.0) + 20.0, used.y + 27.0).ceil(),
                );
                let fill = palette.panel.gamma_multiply(0.92);
                painter.set(
                    behind,
                    egui::epaint::RectShape::new(rect, 6, fill, (1.0, palette.border), StrokeKind::Inside),
                );
                rect.size()
            }
            Self::Scale { length, width } => {
                let rect = pill(vec2(*width as f32 + 20.0, 36.0), palette.border);
                let (bar, stroke) = (rect.shrink2(vec2(10.0, 8.0)), Stroke::new(1.5, palette.text));
                let ends = [bar.left_bottom(), bar.right_bottom()];
                painter.line(vec![ends[0] - vec2(0.0, 6.0), ends[0], ends[1], ends[1] - vec2(0.0, 6.0)], stroke);
                painter.text(bar.center_top(), Align2::CENTER_TOP, length, fonts::strong(12.0), palette.text);
                rect.size()
            }
            Self::Legend { title, map, low, high } => {
                let rect = pill(vec2(152.0, 50.0), palette.border);
                let (inner, small) = (rect.shrink2(vec2(10.0, 6.0)), FontId::proportional(11.0));
                text::paint_line(painter, inner.with_max_y(inner.top() + 13.0), title, small.clone(), palette.text);
                paint_ramp(painter, Rect::from_min_size(inner.min + vec2(0.0, 17.0), vec2(inner.width(), 5.0)), *map);
                painter.text(inner.left_bottom(), Align2::LEFT_BOTTOM, low, small.clone(), palette.muted);
                painter.text(inner.right_bottom(), Align2::RIGHT_BOTTOM, high, small, palette.muted);
                rect.size()
            }
        }
    }
}

fn thought(ui: &Ui, title: &str, words: &str, is_current: bool) -> egui::Vec2 {
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let (width, rows, size, stem) = if is_current { (250.0, 4, 13.0, 34.0) } else { (150.0, 2, 11.0, 18.0) };
    let (ink, edge) = if is_current { (palette.text, palette.accent) } else { (palette.muted, palette.muted) };
    let mut job = egui::text::LayoutJob::simple(words.into(), FontId::proportional(size), ink, width);
    job.wrap.max_rows = rows;
    let (words, title) = (painter.layout_job(job), text::line(painter, title, fonts::strong(size - 2.0), edge, width));
    let (padding, below) = (if is_current { vec2(11.0, 8.0) } else { vec2(7.0, 5.0) }, title.size().y + 1.0);
    let inner = vec2(words.size().x.max(title.size().x), below + words.size().y);
    let rect = Rect::from_min_size(pos2(0.0, 0.0), ((inner / 2.0 + padding).ceil() * 2.0).ceil());
    let foot = rect.center_bottom() + vec2(0.0, stem);
    // The agent's marker is at the foot of the current one.
    let along = rect.bottom()..=foot.y - if is_current { 12.0 } else { 0.0 };
    painter.vline(foot.x, along.clone(), (3.5, palette.panel.gamma_multiply(0.7)));
    painter.vline(foot.x, along, (1.5, edge));
    if !is_current {
        painter.circle(foot, 3.0, palette.text, (1.0, palette.panel));
    }
    let border = if is_current { Stroke::new(1.5, edge) } else { Stroke::new(1.0, palette.border) };
    painter.rect(rect, 8, palette.panel, border, StrokeKind::Inside);
    painter.galley(padding.to_pos2(), title, edge);
    painter.galley(padding.to_pos2() + vec2(0.0, below), words, ink);
    rect.size() + vec2(0.0, stem + THOUGHT_FOOT)
}

pub fn paint_ramp(painter: &Painter, rect: Rect, map: Colormap) {
    const STOPS: u32 = 16;
    let mut mesh = Mesh::default();
    for stop in 0..=STOPS {
        let share = stop as f32 / STOPS as f32;
        let [red, green, blue] = map.color(share.into());
        for y in [0.0, 1.0] {
            mesh.colored_vertex(rect.lerp_inside(vec2(share, y)), Color32::from_rgb(red, green, blue));
        }
    }
    (0..2 * STOPS).for_each(|corner| mesh.add_triangle(corner, corner + 1, corner + 2));
    painter.add(mesh);
}

/// What a board says of itself.
#[derive(Hash)]
pub struct Heading<'a> {
    pub title: &'a str,
    pub agent: Option<&'a str>,
    pub icon: Option<&'static str>,
    pub pinned: bool,
    /// How its last refresh went.
    pub standing: Option<(Level, String)>,
    /// In seconds since 1970.
    pub updated: Option<i64>,
    pub live: bool,
    /// It has changed since a person last looked.
    pub unseen: bool,
    pub questions: usize,
}

pub fn board_header(ui: &Ui, heading: &Heading) {
    let (painter, palette, mut rect) = (ui.painter(), Palette::current(ui), ui.max_rect().shrink2(vec2(4.0, 0.0)));
    if heading.live {
        let word = painter.text(rect.right_center(), Align2::RIGHT_CENTER, "Live", fonts::strong(13.0), palette.good);
        painter.circle_filled(word.left_center() - vec2(10.0, 0.0), 3.5, palette.good);
        rect.max.x = word.left() - 24.0;
    }
    let font = FontId::proportional(12.5);
    if let Some((level, words)) = &heading.standing {
        let color = if matches!(level, Level::Error | Level::Warning) { palette.level(*level) } else { palette.muted };
        let line = text::line(painter, words, font.clone(), color, rect.width() * 0.55);
        let left = rect.right() - line.size().x;
        painter.galley(pos2(left, rect.center().y - line.size().y / 2.0), line, color);
        painter.circle_filled(pos2(left - 10.0, rect.center().y), 3.5, palette.mark(palette.level(*level)));
        rect.max.x = left - 30.0;
    }
    if let Some(updated) = heading.updated.filter(|_| heading.standing.is_none() || rect.width() > 520.0) {
        let words = format!("Updated {}", text::moment(updated));
        let stamp = text::paint_figures(
            painter,
            rect.right_center(),
            Align2::RIGHT_CENTER,
            &words,
            font.clone(),
            palette.muted,
        );
        rect.max.x = stamp.left() - 16.0;
    }
    if let Some(icon) = heading.icon {
        rect.min.x =
            painter.text(rect.left_center(), Align2::LEFT_CENTER, icon, fonts::icons(20.0), palette.accent).right()
                + 8.0;
    }
    let room = rect.with_max_x(rect.right() - if heading.pinned { 22.0 } else { 0.0 });
    let mut title = text::paint_line(painter, room, heading.title, fonts::strong(19.0), palette.text);
    if heading.pinned {
        let (at, pin) = (title.right_center() + vec2(8.0, 1.0), egui_phosphor::fill::PUSH_PIN);
        title.max.x = painter.text(at, Align2::LEFT_CENTER, pin, fonts::filled_icons(13.0), palette.muted).right();
    }
    let rest = rect.with_min_x(title.right() + 12.0).translate(vec2(0.0, 2.0));
    if let Some(agent) = heading.agent.filter(|_| rest.width() > 60.0) {
        text::paint_line(painter, rest, agent, font, palette.muted);
    }
}

/// A board as it looks from afar: its title, and one figure.
pub fn board_summary(ui: &Ui, heading: &Heading, headline: &Headline) {
    let (painter, palette, size) = (ui.painter(), Palette::current(ui), ui.max_rect().size());
    let unit = size.x.min(size.y * if headline.figure.is_empty() { 2.4 } else { 1.5 }) / 10.0;
    let rect = ui.max_rect().shrink(unit * 0.8);
    let (mut room, font) = (rect.width(), fonts::strong(unit * 1.05));
    if heading.unseen || heading.questions > 0 {
        let color = if heading.questions > 0 { palette.warning_fill } else { palette.accent };
        painter.circle_filled(rect.right_top() + vec2(-0.3, 0.65) * unit, 0.3 * unit, color);
        room -= unit;
    }
    let mut job = egui::text::LayoutJob::simple(heading.title.into(), font, palette.text, room);
    let below = if headline.figure.is_empty() { 1.0 } else { 3.4 } * unit;
    job.wrap.max_rows = (((rect.height() - below) / (unit * 1.27)) as usize).clamp(1, 3);
    let title = painter.layout_job(job);
    // In a long board the figure stays near the title.
    let bottom = rect.bottom().min(rect.top() + title.size().y + 1.5 * below);
    painter.galley(rect.min, title, palette.text);
    let Headline { name, figure, level } = headline;
    let row = |from: f32, height: f32| Rect::from_x_y_ranges(rect.x_range(), bottom - from..=bottom - from + height);
    let color = level.filter(|level| *level != Level::Info).map_or(palette.accent, |level| palette.level(level));
    let fitting = (rect.width() / (0.62 * figure.chars().count() as f32)).clamp(unit * 1.05, unit * 2.1);
    text::paint_line(painter, row(below, unit), name, FontId::proportional(unit * 0.9), palette.muted);
    text::paint_line(painter, row(below - unit, below - unit), figure, fonts::strong(fitting), color);
}
