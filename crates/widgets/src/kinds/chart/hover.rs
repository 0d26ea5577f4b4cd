//! Finds and marks what the pointer is nearest to in a plot.

use egui::{Painter, Pos2, Rect, Ui, pos2};

use super::{
    Form,
    axis::figure,
    brief,
    frame::Frame,
    plot::Plot,
    readout::{self, Row},
    series::Point,
};
use crate::theme::Palette;

/// How near a scattered point must be, in points.
const REACH: f32 = 24.0;

pub fn show(ui: &Ui, painter: &Painter, plot: &Plot, frame: &Frame, shown: &[usize], pointer: Pos2) {
    let palette = Palette::current(ui);
    let Some((x, mut found)) = pointed(plot, frame, shown, pointer) else { return };
    let at = pos2(frame.rect.x_range().clamp(frame.at([x, 0.0]).x), pointer.y);
    let (mut heading, mut clear) = (plot.axis.label(x), 12.0);
    if plot.form.has_bars() {
        let slot = plot.bars.slot(x, plot.gap);
        let [left, right] = slot.map(|x| frame.at([x, 0.0]).x);
        let band = Rect::from_x_y_ranges(left..=right.max(left + 1.0), frame.rect.y_range());
        clear = (band.width() / 2.0 + 2.0).clamp(12.0, 48.0);
        painter.rect_filled(band, 3, palette.text.gamma_multiply(0.06));
        if plot.form == Form::Histogram {
            heading = format!("{} to {}", figure(slot[0], ""), plot.axis.label(slot[1]));
        }
    } else if plot.form != Form::Scatter {
        painter.vline(at.x, frame.rect.y_range(), (1.0, palette.muted.gamma_multiply(0.4)));
    }
    let rows = rows(ui, plot, shown, &mut found, |point| (frame.at(point).y - pointer.y).abs());
    for (index, point) in found.iter().filter(|(_, point)| !plot.form.has_bars() && !point[1].is_nan()) {
        painter.circle(frame.at(*point), 3.5, plot.color(palette, *index), (1.5, palette.card));
    }
    readout::show(ui, at, clear, &noted(plot, &found, heading), &rows);
}

/// `heading`, after the name of a point that has its own.
pub fn noted(plot: &Plot, found: &[(usize, Point)], heading: String) -> String {
    match found.iter().find_map(|(index, point)| plot.series[*index].notes.get(&point.map(f64::to_bits))) {
        Some(note) => format!("{} · {heading}", brief(note)),
        None => heading,
    }
}

/// The readout's rows. Of `found` it keeps as many as fit, by their `distance` from the pointer.
pub fn rows<'a>(
    ui: &Ui,
    plot: &'a Plot,
    shown: &[usize],
    found: &mut Vec<(usize, Point)>,
    distance: impl Fn(Point) -> f32,
) -> Vec<Row<'a>> {
    let stacked = plot.form == Form::StackedBar && found.len() > 1;
    let total: f64 = found.iter().map(|(_, point)| point[1]).filter(|value| !value.is_nan()).sum();
    let mut last = plot.unit(shown).filter(|_| stacked).map(|unit| ("Total", figure(total, unit)));
    let room = readout::capacity(ui);
    if found.len() + last.iter().len() > room {
        found.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let left_out = found.drain((room - 1).max(1)..).count();
        last = (room > 1).then(|| last.unwrap_or(("", format!("+{left_out} more"))));
        found.sort_by_key(|(index, _)| *index);
    }
    let mut rows = Vec::new();
    for &(index, point) in found.iter() {
        let (one, color) = (&plot.series[index], plot.color(Palette::current(ui), index));
        let name = if one.name.is_empty() && plot.form == Form::Histogram { "Count" } else { &one.name };
        rows.push(Row {
            color: Some(color),
            name: if plot.apart { "" } else { name },
            value: figure(point[1], &one.unit),
        });
    }
    rows.extend(last.map(|(name, value)| Row { color: None, name, value }));
    rows
}

/// The x meant, and the point there of each series that has one.
fn pointed(plot: &Plot, frame: &Frame, shown: &[usize], pointer: Pos2) -> Option<(f64, Vec<(usize, Point)>)> {
    if plot.form == Form::Scatter {
        let nearest =
            |index: &usize| Some((*index, plot.clouds[*index].nearest(&plot.series[*index], frame, pointer, REACH)?));
        let (index, (_, point)) = shown.iter().filter_map(nearest).min_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        return Some((point[0], vec![(index, point)]));
    }
    let wanted = frame.x_at(pointer.x);
    let wanted =
        if plot.form == Form::Histogram { plot.bars.slot(wanted, plot.gap).iter().sum::<f64>() / 2.0 } else { wanted };
    let nearest = shown.iter().filter_map(|index| {
        // Where many points lie under the pointer, a spike can be picked out by pointing at its tip.
        let one = &plot.series[*index];
        let under = one.within([frame.x_at(pointer.x - 2.0), frame.x_at(pointer.x + 2.0)]);
        let mut tips = one.extremes(under.clone()).filter(|_| under.len() > 4).into_iter().flatten();
        let tip = tips.rfind(|tip| (frame.at(*tip).y - pointer.y).abs() < 10.0);
        Some((tip.is_none(), tip.or(one.nearest(wanted))?[0]))
    });
    let (_, x) = nearest.min_by(|a, b| a.0.cmp(&b.0).then((a.1 - wanted).abs().total_cmp(&(b.1 - wanted).abs())))?;
    let near = (frame.x[1] - frame.x[0]) * f64::from(6.0 / frame.rect.width());
    let there = |point: &Point| plot.seeks || point[0] == x || (!plot.form.has_bars() && (point[0] - x).abs() <= near);
    Some((x, shown.iter().filter_map(|index| Some((*index, plot.series[*index].nearest(x).filter(there)?))).collect()))
}
