//! The top of one agent's column: who it is, what it is choosing, and what it sees.

use canvas_feeds::Cameras;
use canvas_link::WorldRef;
use canvas_model::{Contrast, LayerData, LayerKind};
use canvas_widgets::{cards::Stage, fonts, inspector::Sights, text, theme::Palette};
use egui::{Align, Align2, FontId, Layout, Rect, RichText, StrokeKind, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{
    actions::Action,
    controls::{icon_button, paint_pair},
};

const SMALL: FontId = FontId::proportional(11.5);
const MOST_METRICS: usize = 24;
const GAP: f32 = 6.0;
const TALLEST_FRAME: f32 = 170.0;

pub(super) fn head(ui: &mut Ui, world: &WorldRef, contrast: &Contrast, side: usize, asked: &mut Vec<Action>) {
    let (palette, rival, step) = (Palette::current(ui), &contrast.rivals[side], Contrast::step_at(world.now()));
    let color = palette.series[side];
    ui.add_space(6.0);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 42.0), Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if let Some(recording) = &rival.recording {
            let is_opened = icon_button(ui, icon::ARROW_SQUARE_OUT, "Open its own recording").clicked();
            asked.extend(is_opened.then(|| Action::Open(recording.clone())));
        }
        let rest = ui.allocate_space(vec2(ui.available_width(), 36.0)).1;
        let (upper, lower) = rest.with_min_x(rest.left() + 18.0).split_top_bottom_at_fraction(0.54);
        ui.painter().circle_filled(egui::pos2(rest.left() + 5.0, upper.center().y), 5.0, color);
        text::paint_line(ui.painter(), upper, &rival.name, fonts::strong(14.0), palette.text);
        let outcome = text::paint_line(ui.painter(), lower, &rival.outcome, SMALL, palette.level(rival.level));
        let steps = format!(" · {} step{}", rival.steps, if rival.steps == 1 { "" } else { "s" });
        text::paint_line(ui.painter(), lower.with_min_x(outcome.right()), &steps, SMALL, palette.muted);
    });
    ui.add_space(4.0);

    let rect = ui.allocate_space(vec2(ui.available_width(), 34.0)).1;
    let (choice, differs) = (world.choice(side), world.choice(0) != world.choice(1));
    let (fill, edge) = if differs { (color.gamma_multiply(0.16), color) } else { (palette.card, palette.border) };
    ui.painter().rect(rect, 7, fill, (1.0, edge), StrokeKind::Inside);
    let (symbol, words) = match choice {
        Some(name) => (symbol_of(name), text::caption(name)),
        None if step >= rival.steps => (icon::FLAG_CHECKERED, format!("Ended at step {}", rival.steps)),
        None => (icon::QUESTION, "Its actions were not recorded".into()),
    };
    let ink = if differs { color } else { palette.muted };
    ui.painter().text(rect.left_center() + vec2(19.0, 0.0), Align2::CENTER_CENTER, symbol, fonts::icons(17.0), ink);
    let (font, ink) = if choice.is_some() {
        (fonts::strong(13.5), palette.text)
    } else {
        (FontId::proportional(12.5), palette.muted)
    };
    text::paint_line(ui.painter(), rect.shrink2(vec2(8.0, 0.0)).with_min_x(rect.left() + 36.0), &words, font, ink);
    ui.add_space(10.0);
}

/// Its `metrics/` at the playhead.
pub(super) fn metrics(ui: &mut Ui, world: &WorldRef, side: usize) {
    let prefix = [Contrast::PREFIXES[side], "metrics/"].concat();
    let tracks = world.tracks().map(|(_, track)| track).filter(|track| track.spec.key.path.starts_with(&prefix));
    for track in tracks.take(MOST_METRICS) {
        if let Some(LayerData::Scalar(value)) = track.until(world.now()).last().and_then(|row| row.loaded()) {
            let figure = [text::number(*value, None), track.spec.style.unit.clone().unwrap_or_default()].join(" ");
            let row = ui.allocate_space(vec2(ui.available_width(), 23.0)).1;
            paint_pair(ui, row, &text::metric_name(&track.spec.key.path[prefix.len()..]), figure.trim_end());
        }
    }
}

fn symbol_of(action: &str) -> &'static str {
    let symbols = [
        icon::HAND_PALM,
        icon::ARROW_UP,
        icon::ARROW_BEND_UP_LEFT,
        icon::ARROW_BEND_UP_RIGHT,
        icon::CARET_DOUBLE_UP,
        icon::CARET_DOUBLE_DOWN,
    ];
    let known = canvas_model::Action::ALL.into_iter().position(|known| known.name() == action);
    known.map_or(icon::JOYSTICK, |place| symbols[place])
}

/// While a frame is being made, the one before it stays.
#[derive(Default)]
pub(super) struct Frames {
    /// For the colour and the depth image: the times of the last that was asked for, and of the last that was ready.
    times: [(u64, u64); 2],
    /// Of the first image: its height over its width.
    shape: Option<f32>,
}

impl Frames {
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage, world: &WorldRef, contrast: &Contrast, side: usize) {
        let palette = Palette::current(ui);
        let cameras = Cameras::new(world.state, world.tracks().map(|(_, track)| track)).of_rival(contrast, side);
        let first = |kind| cameras.first(kind).and_then(|path| Some((path, cameras.track(path)?)));
        let tracks: Vec<_> = [LayerKind::Image, LayerKind::Depth].into_iter().filter_map(first).collect();
        if tracks.is_empty() {
            let words = match &contrast.rivals[side].fault {
                Some(fault) => fault,
                None if !world.layers.loaded => "Reading…",
                None => "It recorded no frames.",
            };
            ui.add(egui::Label::new(RichText::new(words).size(12.5).color(palette.muted)).wrap());
            return ui.add_space(10.0);
        }
        let width = (ui.available_width() + GAP) / tracks.len() as f32 - GAP;
        let row = ui
            .allocate_space(vec2(ui.available_width(), (width * self.shape.unwrap_or(0.75)).min(TALLEST_FRAME).round()))
            .1;
        for (place, (path, track)) in tracks.into_iter().enumerate() {
            let rect =
                Rect::from_min_size(row.min + vec2(place as f32 * (width + GAP), 0.0), vec2(width, row.height()));
            let shown = track.until(world.now()).last().map_or(0, |row| row.nanos);
            let (asked, ready) = &mut self.times[place];
            let mut tried = [shown, std::mem::replace(asked, shown), *ready].into_iter();
            let made = tried.find_map(|nanos| cameras.picture(path, nanos, stage.host).inspect(|_| *ready = nanos));
            match made {
                Some(Ok(texture)) => {
                    let shape = Some(texture.size.y / texture.size.x.max(1.0));
                    if place == 0 && std::mem::replace(&mut self.shape, shape) != shape {
                        ui.ctx().request_repaint();
                    }
                    let size = texture.size * (rect.size() / texture.size.max(egui::Vec2::splat(1.0))).min_elem();
                    egui::Image::new((texture.id, texture.size))
                        .corner_radius(6)
                        .paint_at(ui, Rect::from_center_size(rect.center(), size));
                }
                _ => _ = ui.painter().rect_filled(rect, 6, palette.raised),
            }
            // Not every step need have a frame.
            let taken = Contrast::step_at(shown);
            if *ready == shown && taken < Contrast::step_at(world.now()).min(contrast.rivals[side].steps) {
                let words = text::line(ui.painter(), &format!("Of step {taken}"), SMALL, palette.text, width);
                let label = Align2::LEFT_BOTTOM.anchor_size(rect.left_bottom() + vec2(8.0, -6.0), words.size());
                ui.painter().rect_filled(label.expand2(vec2(4.0, 2.0)), 4, palette.panel);
                ui.painter().galley(label.min, words, palette.text);
            }
        }
        ui.add_space(12.0);
    }
}
