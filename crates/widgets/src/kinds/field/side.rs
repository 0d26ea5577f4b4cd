//! The panel beside the tiles: the episode that is chosen, and what the colours mean.

use canvas_field::{Field, Tile};
use canvas_runs::Outcome;
use egui::{Align, Align2, FontId, Layout, Rect, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};

use super::{Command, header, look, viewer::Viewer};
use crate::{
    cards::Stage,
    fonts,
    kinds::{
        controls::{self, Emphasis, paragraph},
        graph::parts,
        readout, rows,
    },
    text::{self, grouped},
    theme::Palette,
};

pub const WIDTH: f32 = 272.0;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, stage: &mut Stage) {
    let (panel, reading, palette) = (ui.max_rect(), viewer.reading.clone(), Palette::current(ui));
    ui.painter().vline(panel.left() + 0.5, panel.y_range(), (1.0, palette.border));
    let inner = panel.with_min_x(panel.left() + 14.0).with_max_x(panel.right() - 3.0);
    let builder =
        UiBuilder::new().id_salt(viewer.chosen.is_some()).max_rect(inner).layout(Layout::top_down(Align::Min));
    stage.scroll(&mut ui.new_child(builder), ScrollArea::vertical(), |ui, _, stage| {
        ui.set_max_width(WIDTH - 28.0);
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add_space(4.0);
        viewer.overlay_legend(ui);
        if let Some(index) = viewer.chosen {
            episode(ui, &reading.field, &reading.field.tiles[index]).then(|| viewer.run(ui, Command::Replay, stage));
            ui.add_space(8.0);
        }
        if let Some(index) = viewer.colouring().0 {
            parts::heading(ui, &look::caption(&reading.field.metrics[index].name));
            let row = row(ui, 18.0);
            look::metric_ramp(ui, row, &reading.field, index);
        }
        outcomes(ui, viewer);
        let more = reading.field.head.means.iter().skip(header::means_in(ui.content_rect().width()));
        for (index, mean) in more.enumerate() {
            (index == 0).then(|| parts::heading(ui, "More means"));
            fact(ui, &look::caption(&mean.name), &format!("{}  ({})", look::figure(mean.value), look::interval(mean)));
        }
        ui.add_space(8.0);
        let marks = "A dot is the start, a ring a goal, and a cross where it failed. ";
        let has_maps = reading.field.tiles.first().is_some_and(|tile| tile.spot().is_some());
        parts::quiet(ui, &format!("{}Under each mean is its 95% interval.", if has_maps { marks } else { "" }));
        ui.add_space(12.0);
    });
}

pub fn row(ui: &mut Ui, height: f32) -> Rect {
    ui.allocate_space(vec2(ui.available_width(), height)).1
}

fn fact(ui: &mut Ui, name: &str, value: &str) {
    let (row, palette, font) = (row(ui, 17.0), Palette::current(ui), FontId::proportional(12.0));
    let galley = text::line(ui.painter(), value, fonts::figures(&font), palette.text, row.width() * 0.7);
    let place = Align2::RIGHT_CENTER.anchor_size(row.right_center(), galley.size());
    ui.painter().galley(place.min, galley, palette.text);
    text::paint_line(ui.painter(), row.with_max_x(place.left() - 8.0), name, font, palette.muted);
    rows::name(ui, row, &format!("{name}: {value}"));
}

/// Returns whether its replay was asked for.
fn episode(ui: &mut Ui, field: &Field, tile: &Tile) -> bool {
    let (palette, scene) = (Palette::current(ui), &field.scenes[tile.scene]);
    ui.add_space(6.0);
    paragraph(ui, &format!("Episode {}", tile.id), fonts::strong(15.0), palette.text);
    let row = row(ui, 20.0);
    verdict(ui, row, tile.outcome);
    match field.cause(tile) {
        Some(cause) => parts::verbatim(ui, cause, palette.bad),
        None => parts::quiet(ui, tile.outcome.rule()),
    }
    paragraph(ui, &tile.notes, FontId::proportional(12.0), ui.visuals().text_color());
    ui.add_space(2.0);
    let is_asked = tile.recording.is_some() && controls::button(ui, "Replay in 3D", Emphasis::Primary);
    if tile.recording.is_none() {
        paragraph(ui, "The run kept no recording of this episode.", FontId::proportional(12.0), palette.warning);
    }
    ui.add_space(2.0);
    (!scene.name.is_empty()).then(|| fact(ui, "Scene", scene.title()));
    look::facts(field, tile).for_each(|(name, value)| fact(ui, &name, &value));
    is_asked
}

/// An outcome's symbol and name, from the left of `row`. Returns what they cover.
pub fn verdict(ui: &Ui, row: Rect, outcome: Outcome) -> Rect {
    let (palette, at) = (Palette::current(ui), row.left_center() + vec2(9.0, 0.0));
    let color = look::color(outcome, palette);
    ui.painter().rect_filled(Rect::from_center_size(at, vec2(18.0, 18.0)), 4, palette.card.lerp_to_gamma(color, 0.2));
    ui.painter().text(at, Align2::CENTER_CENTER, look::symbol(outcome), fonts::icons(13.0), color);
    let words = row.with_min_x(at.x + 16.0);
    text::paint_line(ui.painter(), words, outcome.label(), fonts::strong(12.5), palette.text).with_min_x(row.left())
}

/// Each with its count and its rule. A click shows only that one, or adds it to those that are shown.
fn outcomes(ui: &mut Ui, viewer: &mut Viewer) {
    let (reading, palette) = (viewer.reading.clone(), Palette::current(ui));
    (!reading.field.counts.is_empty()).then(|| parts::heading(ui, "Outcomes"));
    for (&outcome, &count) in &reading.field.counts {
        let room = vec2(ui.available_width() - 25.0, 100.0);
        let rule = readout::wrap(ui, outcome.rule(), FontId::proportional(11.0), palette.muted, room, Align::Min);
        let rect = row(ui, 23.0 + rule.size().y);
        let (lit, is_on) = (rect.expand2(vec2(6.0, 1.5)), viewer.choice.outcomes.contains(&outcome));
        let response = ui.interact(lit, ui.id().with(outcome), Sense::click());
        let words = format!("{}, {count}: {}", outcome.label(), outcome.rule());
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_on, &words));
        if is_on || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(lit, 6, if is_on { palette.accent.gamma_multiply(0.16) } else { palette.raised });
        }
        let top = rect.with_max_y(rect.top() + 22.0);
        verdict(ui, top, outcome);
        let figure = |at, words: &str, color| {
            text::paint_figures(ui.painter(), at, Align2::RIGHT_CENTER, words, FontId::proportional(12.0), color)
        };
        let share = 100.0 * count as f32 / reading.field.tiles.len() as f32;
        figure(top.right_center(), &if share < 1.0 { "<1%".into() } else { format!("{share:.0}%") }, palette.muted);
        figure(top.right_center() - vec2(44.0, 0.0), &grouped(count), palette.text);
        ui.painter().galley(top.left_bottom() + vec2(25.0, -1.0), rule, palette.muted);
        if response.clicked() && !viewer.choice.outcomes.remove(&outcome) {
            viewer.choice.outcomes.insert(outcome);
        }
    }
}
