//! A plot's data as a table.

use super::{
    Form,
    axis::{Axis, exact},
    plot::Plot,
    series::Series,
};
use crate::cards::Tabulation;

/// A column's head. An empty `name` gives way to `otherwise`.
pub fn head(name: &str, otherwise: &str, unit: &str) -> String {
    let name = if name.is_empty() { otherwise } else { name };
    if unit.is_empty() { name.into() } else { format!("{name} ({unit})") }
}

/// A column for each series if they mostly share their xs, and else a row for each point.
pub fn table(plot: &Plot) -> Option<Tabulation> {
    let is_histogram = plot.form == Form::Histogram;
    let x_head = match &plot.axis {
        Axis::Index => head(&plot.captions[0], "Index", ""),
        Axis::Numbers(unit) => head(&plot.captions[0], if is_histogram { "Range" } else { "x" }, unit),
        Axis::Dates(_) => head(&plot.captions[0], "Date", ""),
        Axis::Names(_) => head(&plot.captions[0], "Label", ""),
    };
    let y_head = head(&plot.captions[1], if is_histogram { "Count" } else { "Value" }, "");
    let label = |x: f64| match plot.form {
        Form::Histogram => plot.bars.slot(x, plot.gap).map(exact).join(" to "),
        _ => plot.axis.exact_label(x),
    };
    let cell = |one: &Series, point: &[f64; 2]| match one.notes.get(&point.map(f64::to_bits)) {
        Some(note) => format!("{} ({note})", exact(point[1])),
        None => exact(point[1]),
    };
    // A series may have several points at one x, and each needs a row.
    let repeats = plot.series.iter().flat_map(|one| one.points.chunk_by(|a, b| a[0] == b[0]));
    let mut rows: Vec<_> = repeats.flat_map(|same| same.iter().map(|point| point[0]).zip(0_usize..)).collect();
    let points = rows.len();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    rows.dedup();

    if points == 0 {
        return None;
    }
    Some(if plot.apart {
        let row = |one: &Series| [head(&one.name, "", &one.unit), cell(one, &one.points[0])];
        Tabulation::new(&[x_head, y_head], plot.series.iter().map(row))
    } else if plot.series.len() > 1 && (plot.form == Form::Scatter || rows.len() * plot.series.len() > 4 * points) {
        let all = plot.series.iter().flat_map(|one| one.points.iter().map(move |point| (one, point)));
        let rows = all.map(|(one, point)| [head(&one.name, "", &one.unit), label(point[0]), cell(one, point)]);
        Tabulation::new(&["Series".into(), x_head, y_head], rows)
    } else {
        let heads = plot.series.iter().map(|one| head(&one.name, &y_head, &one.unit));
        let row = |(x, repeat): (f64, usize)| {
            let cells = plot.series.iter().map(move |one| {
                one.points[one.within([x, x])].get(repeat).map(|point| cell(one, point)).unwrap_or_default()
            });
            [label(x)].into_iter().chain(cells)
        };
        Tabulation::new(&[x_head].into_iter().chain(heads).collect::<Vec<_>>(), rows.into_iter().map(row))
    })
}
