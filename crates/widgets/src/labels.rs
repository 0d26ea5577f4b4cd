//! What stands on the canvas besides cards: labels, legends, and the heads of boards.

use canvas_spatial::colormap::Colormap;
use egui::{Align2, Color32, FontId, Mesh, Painter, Rect, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::{fonts, text, theme::Palette};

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
    Legend {
        title: String,
        map: Colormap,
        low: String,
        high: String,
    },
}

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

pub fn board_header(ui: &Ui, title: &str, live: bool) {
    let (painter, palette, mut rect) = (ui.painter(), Palette::current(ui), ui.max_rect().shrink2(vec2(4.0, 0.0)));
    if live {
        let word = painter.text(rect.right_center(), Align2::RIGHT_CENTER, "Live", fonts::strong(13.0), palette.good);
        painter.circle_filled(word.left_center() - vec2(10.0, 0.0), 3.5, palette.good);
        rect.max.x = word.left() - 24.0;
    }
    text::paint_line(painter, rect, title, fonts::strong(19.0), palette.text);
}

/// A board as it looks from afar: its title, and its first metric's name and figure.
pub fn board_summary(ui: &Ui, title: &str, headline: Option<(String, String)>) {
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let unit = ui.max_rect().width().min(ui.max_rect().height() * 1.5) / 10.0;
    let rect = ui.max_rect().shrink(unit * 0.8);
    let mut job = egui::text::LayoutJob::simple(title.into(), fonts::strong(unit * 1.05), palette.text, rect.width());
    job.wrap.max_rows = 3;
    painter.galley(rect.min, painter.layout_job(job), palette.text);
    if let Some((name, figure)) = headline {
        let row =
            |from: f32, to: f32| rect.with_min_y(rect.bottom() - from * unit).with_max_y(rect.bottom() - to * unit);
        text::paint_line(painter, row(3.4, 2.4), &name, FontId::proportional(unit * 0.9), palette.muted);
        text::paint_line(painter, row(2.4, 0.0), &figure, fonts::strong(unit * 2.1), palette.accent);
    }
}
