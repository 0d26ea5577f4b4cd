//! Options laid out in place, in as many columns as their words allow.

use egui::{Align, FontId, Id, Rect, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};

use super::{HEIGHT, pressed};
use crate::{
    cards::{Stage, print},
    kinds::readout,
    theme::Palette,
};

const TEXT_SIZE: f32 = 13.0;
const GAP: f32 = 6.0;
/// The room left of an option's words, and right of them.
const INDENT: f32 = 31.0;
const MARGIN: f32 = 10.0;
/// More rows than this scroll, so that what follows them stays in sight.
const MOST_ROWS: usize = 7;

pub struct Choices {
    pub labels: Vec<String>,
    pub takes_many: bool,
    widest: f32,
}

/// Of each row when it was last in sight.
#[derive(Default)]
struct Heights(Vec<f32>);

impl Choices {
    pub fn new(labels: Vec<String>, takes_many: bool) -> Self {
        let widest = labels.iter().map(|label| readout::guess_width(label, TEXT_SIZE)).fold(24.0, f32::max);
        Self { labels, takes_many, widest }
    }

    /// What takes the keyboard's focus for the choices that are shown as `id`.
    pub fn first_id(&self, id: Id) -> Id {
        self.labels.first().map_or(id, |label| id.with((0_usize, readout::shown(label))))
    }

    /// Returns the index of the one that was pressed.
    pub fn show(&self, ui: &mut Ui, id: Id, is_chosen: &dyn Fn(usize) -> bool, stage: &mut Stage) -> Option<usize> {
        let fitting = ((ui.available_width() + GAP) / (self.widest + INDENT + MARGIN + GAP)) as usize;
        let down = self.labels.len().div_ceil(fitting.clamp(1, 6)).max(1);
        let across = self.labels.len().div_ceil(down).max(1);
        if down <= MOST_ROWS || print::is_on(ui) {
            return self.show_rows(ui, id, across, is_chosen, stage);
        }
        let rect = ui.allocate_space(vec2(ui.available_width(), (MOST_ROWS as f32 - 0.5) * (HEIGHT + GAP))).1;
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(id).max_rect(rect));
        stage.scroll(ui, ScrollArea::vertical(), |ui, _, stage| {
            ui.set_max_width((rect.width() - MARGIN).max(1.0));
            self.show_rows(ui, id, across, is_chosen, stage)
        })
    }

    fn show_rows(
        &self,
        ui: &mut Ui,
        id: Id,
        across: usize,
        is_chosen: &dyn Fn(usize) -> bool,
        stage: &mut Stage,
    ) -> Option<usize> {
        let (corner, whole) = (ui.cursor().min, ui.available_width());
        let width = ((whole + GAP) / across as f32 - GAP).min((self.widest + INDENT + MARGIN).max(220.0));
        // A row beyond each edge, for Tab to reach.
        let in_reach = ui.clip_rect().y_range().expand(HEIGHT + GAP);
        let (mut top, mut chosen) = (corner.y, None);
        stage.remember(id, |Heights(heights), _| {
            heights.resize(self.labels.len().div_ceil(across), HEIGHT);
            for (row, (labels, height)) in self.labels.chunks(across).zip(heights).enumerate() {
                if in_reach.intersects((top..=top + *height).into()) {
                    *height = labels.iter().map(|label| option_height(ui, label, width)).fold(HEIGHT, f32::max);
                    for (column, label) in labels.iter().enumerate() {
                        let (index, left) = (row * across + column, corner.x + column as f32 * (width + GAP));
                        let rect = Rect::from_min_size(egui::pos2(left, top), vec2(width, *height));
                        // By its words, so that a press never lands on an option that has just replaced another.
                        let option = Choice {
                            id: id.with((index, readout::shown(label))),
                            label,
                            is_chosen: is_chosen(index),
                            is_square: self.takes_many,
                        };
                        chosen = option.show(ui, rect, true).then_some(index).or(chosen);
                    }
                }
                top += *height + GAP;
            }
        });
        ui.allocate_space(vec2(whole, (top - corner.y - GAP).max(0.0)));
        chosen
    }
}

/// One box to tick, at the cursor. Returns whether it was pressed.
pub fn tick_box(ui: &mut Ui, id: Id, label: &str, is_chosen: bool) -> bool {
    let width = ui.available_width() + 9.0;
    let row = ui.allocate_space(vec2(ui.available_width(), option_height(ui, label, width) - 8.0)).1;
    Choice { id, label, is_chosen, is_square: true }.show(
        ui,
        row.with_min_x(row.left() - 9.0).expand2(vec2(0.0, 4.0)),
        false,
    )
}

fn words(ui: &Ui, label: &str, width: f32) -> std::sync::Arc<egui::Galley> {
    let room = vec2((width - INDENT - MARGIN).max(TEXT_SIZE), f32::INFINITY);
    readout::wrap(ui, label, FontId::proportional(TEXT_SIZE), Palette::current(ui).text, room, Align::Min)
}

fn option_height(ui: &Ui, label: &str, width: f32) -> f32 {
    (words(ui, label, width).size().y + 12.0).max(HEIGHT)
}

struct Choice<'a> {
    id: Id,
    label: &'a str,
    is_chosen: bool,
    is_square: bool,
}

impl Choice<'_> {
    fn show(&self, ui: &Ui, rect: Rect, is_framed: bool) -> bool {
        let (painter, palette, response) =
            (ui.painter(), Palette::current(ui), ui.interact(rect, self.id, Sense::click()));
        let role = if self.is_square { WidgetType::Checkbox } else { WidgetType::RadioButton };
        response.widget_info(|| WidgetInfo::selected(role, true, self.is_chosen, readout::shown(self.label)));
        print::inset(ui, rect, print::Inset::Whole);
        let is_lit = self.is_chosen || response.hovered();
        if is_framed {
            let fill = palette.panel.lerp_to_gamma(palette.accent, if is_lit { 0.1 } else { 0.0 });
            painter.rect(
                rect,
                6,
                fill,
                (1.0, if is_lit { palette.accent } else { palette.border }),
                StrokeKind::Inside,
            );
        }
        let mark = Rect::from_center_size(rect.min + vec2(16.0, HEIGHT / 2.0), vec2(14.0, 14.0));
        let (fill, edge) = (
            if self.is_chosen { palette.accent } else { palette.panel },
            if is_lit { palette.accent } else { palette.muted },
        );
        painter.rect(mark, if self.is_square { 4 } else { 7 }, fill, (1.0, edge), StrokeKind::Inside);
        if self.is_chosen && self.is_square {
            let tick = [vec2(-3.4, 0.2), vec2(-1.0, 2.6), vec2(3.4, -2.4)].map(|offset| mark.center() + offset);
            painter.line(tick.into(), (1.7, palette.card));
        } else if self.is_chosen {
            painter.circle_filled(mark.center(), 2.75, palette.card);
        }
        painter.galley(rect.min + vec2(INDENT, 7.0), words(ui, self.label, rect.width()), palette.text);
        let is_pressed = pressed(ui, response);
        if is_pressed {
            ui.ctx().request_repaint();
        }
        is_pressed
    }
}
