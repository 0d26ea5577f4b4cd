//! Bars that lie on their side, a row for each name. They scroll where upright bars zoom.

use egui::{Align2, CornerRadius, Rangef, Rect, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, pos2, vec2};

use super::{
    Form, SMALL,
    axis::{Axis, number_ticks},
    brief,
    frame::{NAME_ROOM, NameRow, ROW, captioned, grid_color, rounded},
    hover,
    plot::Plot,
    series::span,
};
use crate::{cards::Stage, text, theme::Palette};

/// More names than this are likely a sequence, which reads well enough from a few of them.
const MOST_TURNED: usize = 40;

/// Whether the bars lie down in a chart this wide. A card is sized before there are fonts, so widths are guessed.
pub fn suits(plot: &Plot, width: f32) -> bool {
    let guess = |words: &str| words.chars().map(|letter| if letter < '\u{2e80}' { 5.8 } else { 11.0 }).sum::<f32>();
    plot.sideways.unwrap_or_else(|| match &plot.axis {
        Axis::Names(names) if names.len() <= MOST_TURNED => {
            let slot = (width - 40.0) / names.len() as f32;
            let (room, rows) = (slot - 6.0, if slot < NAME_ROOM.min { 1.0 } else { 1.7 });
            let is_cut = |name: &str| guess(name) > room * rows || name.split(' ').any(|word| guess(word) > room);
            names.iter().map(|name| brief(name)).any(|name| guess(name) > 30.0 && is_cut(name))
        }
        _ => false,
    })
}

fn rows(plot: &Plot) -> usize {
    (plot.reach[1] + 1.0) as usize
}

/// Of a row, from the least that can be read to what it would like.
fn pitch(plot: &Plot, series: usize) -> Rangef {
    let lanes = if plot.form == Form::Bar && !plot.apart { series as f32 } else { 1.0 };
    Rangef::new((lanes * 5.0).max(15.0), (lanes * 12.0).max(22.0))
}

pub fn height(plot: &Plot) -> f32 {
    (rows(plot) as f32 * pitch(plot, plot.series.len()).max + 40.0).clamp(110.0, 420.0)
}

/// With room for every row, a legend and the captions.
pub fn whole_height(plot: &Plot) -> f32 {
    height(plot).max(rows(plot) as f32 * pitch(plot, plot.series.len()).min + 88.0)
}

pub fn show(ui: &mut Ui, stage: &mut Stage, plot: &Plot, area: Rect, shown: &[usize]) {
    let (palette, painter, count) = (Palette::current(ui), ui.painter().clone(), rows(plot));
    let (unit, caption) = captioned(plot.unit(shown).unwrap_or(""), &plot.captions[1]);
    let mut body = area.with_min_y(area.top() + 2.0).with_max_y(area.bottom() - ROW - 5.0);
    if !plot.captions[0].is_empty() {
        text::paint_line(&painter, area.with_max_y(area.top() + ROW), &plot.captions[0], SMALL, palette.muted);
        body.min.y += ROW;
    }
    body.max.y = (body.max.y - if caption.is_empty() { 0.0 } else { ROW + 2.0 }).max(body.min.y + 1.0);
    let pitch = (body.height() / count as f32 - 0.01).max(pitch(plot, shown.len()).min);
    let name = |row: usize, room: f32| {
        let lines = if pitch >= 2.0 * ROW { 2 } else { 1 };
        super::wrapped(&painter, &plot.axis.label(row as f64), SMALL, room, lines, egui::Align::Max)
    };
    let sample = (0..count).rev().step_by(count / 80 + 1);
    let gutter = sample.map(|row| name(row, area.width() * 0.42).size().x).fold(0.0, f32::max) + 1.0;
    let left = area.left() + gutter + 8.0;
    let across = Rangef::new(left, (area.right() - 10.0).max(left + 1.0));

    let all = plot.bars.in_sight(plot, shown, [-0.5, count as f64 - 0.5], body.height());
    let ticks = f64::from(across.span() / 70.0).clamp(2.0, 7.0);
    let ([low, high], step) = rounded(span(all.iter().flat_map(|bar| bar.y)), plot, ticks);
    let x_of = |value: f64| egui::lerp(across, ((value - low) / (high - low)).clamp(0.0, 1.0) as f32);
    let ticks = number_ticks([low, high], step, unit);
    ticks.iter().for_each(|(at, _)| _ = painter.vline(x_of(*at), body.y_range(), (1.0, grid_color(palette, *at))));
    let (ticks, foot) = (ticks.into_iter().map(|(at, label)| (x_of(at), label)), area.with_min_y(body.bottom() + 5.0));
    NameRow::new(&painter, &[], [0.0, 1.0], area.width(), false).paint(&painter, palette, ticks, foot);
    let caption = text::line(&painter, &caption, SMALL, palette.muted, across.span());
    let corner = Align2::CENTER_BOTTOM.anchor_size(pos2(across.center(), area.bottom()), caption.size()).min;
    painter.galley(corner, caption, palette.muted);

    let list = &mut ui.new_child(UiBuilder::new().id_salt("rows").max_rect(body));
    let pointed = stage.scroll(list, ScrollArea::vertical().min_scrolled_height(0.0), |ui, in_sight, _| {
        let (whole, response) = ui.allocate_exact_size(vec2(body.width(), pitch * count as f32), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Chart"));
        let y_of = |place: f64| whole.top() + (place as f32 + 0.5) * pitch;
        let row_at = |down: f32| ((down / pitch) as usize).min(count.saturating_sub(1));
        let (first, last) = (row_at(in_sight.top()), row_at(in_sight.bottom()));
        for row in first..=last {
            let name = name(row, gutter);
            ui.painter().galley(pos2(left - 8.0, y_of(row as f64) - name.size().y / 2.0), name, palette.muted);
        }
        let window = [first as f64 - 0.5, last as f64 + 0.5];
        for bar in plot.bars.in_sight(plot, shown, window, (last - first + 1) as f32 * pitch) {
            let [foot, tip] = bar.y.map(x_of);
            if foot != tip {
                let rect = Rect::from_two_pos(pos2(foot, y_of(bar.x[0])), pos2(tip, y_of(bar.x[1])));
                let rect = Rect::from_center_size(rect.center(), vec2(rect.width().max(1.0), rect.height() - 1.0));
                let round = if bar.outermost { (rect.height() / 5.0).min(3.0) as u8 } else { 0 };
                let (west, east) = if tip > foot { (0, round) } else { (round, 0) };
                let corners = CornerRadius { nw: west, sw: west, ne: east, se: east };
                ui.painter().rect_filled(rect, corners, plot.color(palette, bar.series));
            }
        }
        response.hover_pos().map(|pointer| {
            let place = row_at(pointer.y - whole.top()) as f64;
            let band = Rect::from_x_y_ranges(whole.x_range(), y_of(place - 0.5)..=y_of(place + 0.5));
            ui.painter().rect_filled(band, 3, palette.text.gamma_multiply(0.06));
            (place, pointer)
        })
    });
    if let Some((place, pointer)) = pointed {
        let there = |index: &usize| Some((*index, plot.series[*index].nearest(place).filter(|at| at[0] == place)?));
        let mut found = shown.iter().filter_map(there).collect();
        let rows = hover::rows(ui, plot, shown, &mut found, |point| (x_of(point[1]) - pointer.x).abs());
        super::readout::show(ui, pointer, 12.0, &hover::noted(plot, &found, plot.axis.label(place)), &rows);
    }
}
