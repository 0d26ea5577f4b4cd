//! The whole field as a picture, on a board that is not faced and in a file, and as words.

use std::sync::Arc;

use canvas_field::Field;
use egui::{FontId, Rect, Ui, UiBuilder, vec2};

use super::{
    Reading,
    grid::{self, Grid},
    header, look, side,
    viewer::Viewer,
};
use crate::{
    cards::{Stage, escaped, markdown_table},
    fonts,
    kinds::{graph::View, readout, rows},
    text::{self, counted, grouped},
    theme::Palette,
};

const LEGEND: f32 = 32.0;
/// Markdown lists this many.
const MOST_FAILURES: usize = 100;

/// It shows the tiles that a person last chose.
pub fn show(ui: &mut Ui, viewer: &mut Viewer, reading: &Arc<Reading>, stage: &mut Stage) {
    viewer.arrange(reading);
    (viewer.menu, viewer.press, viewer.pointer) = (None, None, None);
    let (whole, field, palette) = (ui.max_rect(), &reading.field, Palette::current(ui));
    let mut room = whole;
    header::show(ui, readout::cut(&mut room, header::height(&field.head)).expand2(vec2(8.0, 0.0)), &field.head, false);
    let mut legend = room.with_min_y(room.bottom() - LEGEND).shrink2(vec2(6.0, 0.0));
    room = room.with_max_y(legend.top()).shrink(4.0);
    if room.is_positive() {
        let within = &mut ui.new_child(UiBuilder::new().max_rect(room));
        within.shrink_clip_rect(room);
        let (arrangement, colouring) = (&*viewer.arrangement, viewer.colouring());
        let view = View::fitting(grid::bounds(arrangement), room, 2.2);
        Grid { reading, arrangement, colouring, view, glide: None }.paint(within, stage);
        arrangement.groups.is_empty().then(|| rows::empty(within, room, "No episodes"));
    }
    if let Some(index) = viewer.colouring().0 {
        let name = look::caption(&field.metrics[index].name);
        let left = text::paint_line(ui.painter(), legend, &name, fonts::strong(12.5), palette.text).right() + 10.0;
        look::metric_ramp(ui, Rect::from_x_y_ranges(left..=left + 200.0, legend.y_range()), field, index);
        legend.min.x = left + 224.0;
    }
    for (outcome, count) in &field.counts {
        if legend.width() > 110.0 {
            legend.min.x = side::verdict(ui, legend, *outcome).right() + 6.0;
            let count =
                text::paint_line(ui.painter(), legend, &grouped(*count), FontId::proportional(12.5), palette.muted);
            legend.min.x = count.right() + 18.0;
        }
    }
    ui.expand_to_include_rect(whole);
}

pub fn markdown(field: &Field) -> String {
    let mut parts = vec![format!("{}.", header::progress(&field.head))];
    parts.extend(header::alerts(&field.head).iter().map(|(_, words)| format!("**{}**", escaped(words))));
    let means =
        field.head.means.iter().map(|mean| [look::caption(&mean.name), look::figure(mean.value), look::interval(mean)]);
    parts.extend((means.len() > 0).then(|| markdown_table(&["Metric", "Mean", "95% interval"], means)));
    let outcomes =
        field.counts.iter().map(|(outcome, count)| [outcome.label().into(), count.to_string(), outcome.rule().into()]);
    parts.extend((outcomes.len() > 0).then(|| markdown_table(&["Outcome", "Episodes", "Rule"], outcomes)));
    let failures = Vec::from_iter(field.tiles.iter().filter(|tile| tile.outcome.is_failure()));
    let rows = failures.iter().take(MOST_FAILURES).map(|tile| {
        [
            tile.id.as_str(),
            field.scenes[tile.scene].title(),
            tile.outcome.label(),
            field.cause(tile).map_or("", look::gist),
        ]
    });
    parts.extend((rows.len() > 0).then(|| markdown_table(&["Failed episode", "Scene", "Outcome", "Cause"], rows)));
    let more = failures.len().saturating_sub(MOST_FAILURES);
    parts.extend((more > 0).then(|| format!("*{} left out.*", counted(more, "more failure"))));
    Vec::from_iter(parts.iter().map(|part| part.trim_end())).join("\n\n")
}
