//! What is said of the whole run: its progress, its means, and what to beware of.

use canvas_field::Head;
use egui::{Align2, Color32, FontId, Rect, Ui, pos2, vec2};
use egui_phosphor::regular as icon;

use super::look;
use crate::{
    fonts,
    kinds::{readout, rows},
    text::{self, counted, grouped},
    theme::Palette,
};

const FIGURES: f32 = 72.0;
const ALERT: f32 = 28.0;
const MARGIN: f32 = 14.0;
/// The widths of the progress and of each mean.
const PROGRESS: f32 = 230.0;
const MEAN: f32 = 128.0;

pub fn progress(head: &Head) -> String {
    match head.planned.filter(|planned| *planned > head.ended) {
        Some(planned) => format!("{} of {}", grouped(head.ended), counted(planned, "episode")),
        None => counted(head.ended, "episode"),
    }
}

pub fn alerts(head: &Head) -> Vec<(&'static str, String)> {
    let problem = head
        .problem
        .iter()
        .map(|problem| (icon::FOLDER_DASHED, format!("{problem}. This is the run as it was last read.")));
    let truth = (!head.ground_truth.is_empty())
        .then(|| (icon::EYE, format!("Ground truth reaches the action: {}", head.ground_truth.join(", "))));
    let more = if head.warnings.len() > 1 { format!(" (and {} more)", head.warnings.len() - 1) } else { String::new() };
    let warning = head.warnings.first().map(|warning| (icon::WARNING, format!("{warning}{more}")));
    let most = canvas_field::MOST_TILES;
    let crowd =
        (head.ended > most).then(|| (icon::INFO, format!("Only the first {} episodes have tiles.", grouped(most))));
    problem.chain(truth).chain(warning).chain(crowd).collect()
}

pub fn height(head: &Head) -> f32 {
    FIGURES + ALERT * alerts(head).len() as f32
}

/// How many means a header of this width shows.
pub fn means_in(width: f32) -> usize {
    ((width - PROGRESS - MARGIN) / MEAN) as usize
}

/// A board that is not open has its own title.
pub fn show(ui: &mut Ui, mut rect: Rect, head: &Head, is_named: bool) {
    let (palette, row) = (Palette::current(ui), readout::cut(&mut rect, FIGURES));
    let line = |left: f32, width: f32, middle: f32| {
        Rect::from_min_size(pos2(left, row.top() + middle - 10.0), vec2(width, 20.0))
    };
    let (left, width, words) = (row.left() + MARGIN, PROGRESS - 2.0 * MARGIN - 8.0, progress(head));
    let counting = fonts::figures(&if is_named { FontId::proportional(12.5) } else { fonts::strong(16.0) });
    is_named.then(|| {
        text::paint_line(ui.painter(), line(left, width, 20.0), &head.name, fonts::strong(17.0), palette.text)
    });
    let (middle, color) = if is_named { (42.0, palette.muted) } else { (34.0, palette.text) };
    rows::name(ui, text::paint_line(ui.painter(), line(left, width, middle), &words, counting, color), &words);
    if let Some(planned) = head.planned.filter(|planned| *planned > head.ended) {
        let rail = line(left, width, 58.0).shrink2(vec2(0.0, 8.0));
        ui.painter().rect_filled(rail, 2, palette.raised);
        ui.painter().rect_filled(rail.with_max_x(left + width * head.ended as f32 / planned as f32), 2, palette.accent);
    }
    for (index, mean) in head.means.iter().take(means_in(row.width())).enumerate() {
        let (left, small) = (row.left() + PROGRESS + index as f32 * MEAN, FontId::proportional(11.5));
        let (name, figure, interval) = (look::caption(&mean.name), look::figure(mean.value), look::interval(mean));
        let write = |middle, words, font, color| {
            text::paint_line(ui.painter(), line(left, MEAN - 12.0, middle), words, font, color)
        };
        let top = write(16.0, &name, small.clone(), palette.muted);
        write(36.0, &figure, fonts::figures(&fonts::strong(21.0)), palette.text);
        let bottom = write(57.0, &interval, fonts::figures(&small), palette.muted);
        rows::name(ui, top.union(bottom), &format!("{name} {figure}, {interval}"));
    }
    for (symbol, words) in alerts(head) {
        let row = readout::cut(&mut rect, ALERT).shrink2(vec2(MARGIN - 6.0, 1.0));
        ui.painter().rect_filled(row, 6, Color32::lerp_to_gamma(&palette.card, palette.warning_fill, 0.14));
        let at = row.left_center() + vec2(15.0, 0.0);
        ui.painter().text(at, Align2::CENTER_CENTER, symbol, fonts::icons(15.0), palette.warning);
        text::paint_line(ui.painter(), row.with_min_x(at.x + 14.0), &words, FontId::proportional(12.5), palette.text);
        rows::name(ui, row, &words);
    }
}
