//! Lays an agent's series on one axis: of dates if every place is a date, of numbers, or else of names.

use std::collections::HashMap;

use serde_json::Value;

use super::{
    Form,
    axis::Axis,
    bars::Bars,
    dates::Calendar,
    histogram, legend,
    plot::{Plot, shared},
    scatter::Cloud,
    series::{Point, Series, span},
    source::{self, Source},
};
use crate::cards::{Reader, fields};

/// The x of each item of each series.
type Places = Vec<Vec<f64>>;

/// Bars on dates with more empty slots than this for each full one would be hairlines, so they close ranks.
const SPARSEST: f64 = 4.0;

/// A plot with no series yet.
pub fn blank(form: Form, data: &Value, reader: &mut Reader) -> Plot {
    let mut limits = ["y_min", "y_max"].map(|key| source::number(&data[key]));
    let given = ["y_min", "y_max"].iter().filter(|key| !data[key].is_null()).count();
    if limits.iter().flatten().count() < given || matches!(limits, [Some(low), Some(high)] if low >= high) {
        reader.warn("y_min and y_max are numbers, the first less than the second, so these are not used".into());
        limits = [None; 2];
    }
    Plot { form, limits, captions: ["x_label", "y_label"].map(|key| fields::text(&data[key])), ..Default::default() }
}

pub fn plot(form: Form, data: &Value, reader: &mut Reader) -> Result<Plot, String> {
    let (mut plot, sources, labels) = (blank(form, data, reader), source::sources(data)?, source::labels(data));
    let values = source::values(&sources, &[], reader)?;
    let (mut points, mut edges): (Vec<Vec<Point>>, _) = Default::default();
    let names: Vec<_> = sources.iter().enumerate().map(|(index, one)| one.title(index, sources.len())).collect();
    if form == Form::Histogram {
        edges = histogram::edges(&values, &data["bins"])?;
        points = values.iter().map(|values| histogram::counts(values, &edges, reader)).collect();
        plot.axis = Axis::Numbers(shared(sources.iter().map(|one| one.unit(data))).unwrap_or_default());
    } else {
        let mut places;
        let asked = data["horizontal"].as_bool().or(super::type_of(data).2.then_some(true)).filter(|_| form.has_bars());
        let first = sources.first().and_then(|one| keys(one, labels).next());
        // Time reads from left to right, however long its labels are.
        plot.sideways = asked.or(first.and_then(|key| Calendar::default().read(key, true)).map(|_| false));
        if asked == Some(true) {
            // Whoever asks for horizontal bars calls the axis along the foot x.
            plot.captions.reverse();
        }
        (plot.axis, places) = lay_out(&plot, &sources, labels, fields::text(&data["x_unit"]), reader);
        let alone = |one: &Source| one.lone || (form.has_bars() && one.items.len() == 1);
        let together = places.iter().all(|own| *own == places[0]);
        plot.apart = sources.len() > 1 && labels.is_empty() && sources.iter().all(alone) && together;
        if plot.apart {
            if plot.captions[0].is_empty() && !matches!(plot.axis, Axis::Index) {
                plot.captions[0] = plot.axis.label(places[0][0]);
            }
            plot.axis = Axis::Names(names.clone());
            places = (0..sources.len()).map(|index| vec![index as f64]).collect();
        }
        for (xs, ys) in places.iter().zip(&values) {
            let turns_back = !xs.is_sorted() && !xs.iter().rev().is_sorted();
            if turns_back && form != Form::Scatter && matches!(plot.axis, Axis::Numbers(_)) {
                reader.warn("The points are joined in order of x, which is not the order given".into());
            }
            points.push(xs.iter().zip(ys).map(|(x, y)| [*x, *y]).collect());
        }
    }
    for (index, ((source, name), points)) in sources.iter().zip(names).zip(points).enumerate() {
        let notes = source.items.iter().zip(&points).filter_map(|(item, point)| {
            let note = fields::first(item, source::NAME);
            let is_place = std::ptr::eq(note, source::split(item).0);
            (!note.is_null() && !is_place).then(|| (point.map(f64::to_bits), fields::text(note)))
        });
        let (notes, unit) = if edges.is_empty() { (notes.collect(), source.unit(data)) } else { Default::default() };
        let mut series = Series::new(name, unit, points);
        (series.notes, series.color) = (notes, source::own_color(source.about, data, index, reader));
        plot.series.push(series);
    }
    plot.keys = legend::keys(plot.series.iter().map(|one| &one.name));
    measure(&mut plot, edges);
    let has_mixed_units = plot.series.len() > 1 && shared(plot.series.iter().map(|one| &one.unit)).is_none();
    if form == Form::StackedBar && !plot.apart && has_mixed_units {
        reader.warn("Series with different units are stacked, so the height of a stack means nothing".into());
    }
    Ok(plot)
}

/// Finds how far the axis reaches, and prepares what the form needs to draw quickly.
fn measure(plot: &mut Plot, edges: Vec<f64>) {
    let mut xs: Vec<_> = plot.series.iter().flat_map(|one| &one.points).map(|point| point[0]).collect();
    xs.sort_by(f64::total_cmp);
    (plot.reach, plot.gap) = match &plot.axis {
        Axis::Names(names) => ([0.0, names.len().max(1) as f64 - 1.0], 1.0),
        Axis::Dates(_) => (span(xs.iter().copied()), least_gap(&xs).unwrap_or(86_400.0)),
        _ => (span(edges.iter().chain(&xs).copied()), least_gap(&xs).unwrap_or(1.0)),
    };
    let places = if edges.is_empty() { &xs } else { &edges };
    plot.least_step = if places.iter().all(|x| x.fract() == 0.0) { 1.0 } else { 0.0 };
    if plot.form.has_bars() {
        plot.bars = Bars::new(plot, edges);
    } else if plot.form == Form::Scatter {
        plot.clouds = plot.series.iter().map(Cloud::new).collect();
    }
}

fn least_gap(sorted: &[f64]) -> Option<f64> {
    sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0).min_by(f64::total_cmp)
}

/// Where each item says that it stands, or else its label; null if neither.
fn keys<'a>(source: &'a Source, labels: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    source.items.iter().enumerate().map(|(index, item)| match source::split(item).0 {
        Value::Null => labels.get(index).unwrap_or(&Value::Null),
        own => own,
    })
}

fn lay_out(plot: &Plot, sources: &[Source], labels: &[Value], unit: String, reader: &mut Reader) -> (Axis, Places) {
    let form = plot.form;
    let place_all = |place: &mut dyn FnMut(usize, &Value) -> Option<f64>| -> Option<Places> {
        sources
            .iter()
            .map(|one| keys(one, labels).enumerate().map(|(index, key)| place(index, key)).collect())
            .collect()
    };
    let all_keys = || sources.iter().flat_map(|one| keys(one, labels));
    if labels.is_empty() && all_keys().all(Value::is_null) {
        let places = place_all(&mut |index, _| Some(index as f64)).unwrap_or_default();
        return (if unit.is_empty() || form.has_bars() { Axis::Index } else { Axis::Numbers(unit) }, places);
    } else if all_keys().any(Value::is_null) {
        reader.warn("Some values have no label or x, so they stand at their place in the list".into());
    }
    let mut firsts = sources.iter().filter_map(|one| one.items.first());
    let (timed, mut calendar) = (firsts.any(|item| !fields::first(item, source::TIME).is_null()), Calendar::default());
    if let Some(places) = place_all(&mut |_, key| calendar.read(key, timed)) {
        return if form.has_bars() {
            dated_bars(calendar, places, plot.sideways == Some(true))
        } else {
            (Axis::Dates(calendar), places)
        };
    }
    // Labels and times that are strings, like "2024", are names even when they read as numbers.
    let takes_strings = form == Form::Scatter || (labels.is_empty() && !timed);
    let mut number = |index: usize, key: &Value| match key {
        Value::Null => Some(index as f64),
        _ => source::number(key).filter(|_| key.is_number() || takes_strings),
    };
    match (!form.has_bars()).then(|| place_all(&mut number)).flatten() {
        Some(places) => (Axis::Numbers(unit), places),
        None => named(sources, labels, &unit),
    }
}

/// Names stand in the order that they first appear. A series that repeats a name gets a slot for each time.
fn named(sources: &[Source], labels: &[Value], unit: &str) -> (Axis, Places) {
    let (mut names, mut slots) = (Vec::new(), HashMap::new());
    let mut place = |keys: &mut dyn Iterator<Item = &Value>| {
        let mut seen = HashMap::new();
        let place_one = |(index, key): (usize, &Value)| {
            let name = if key.is_null() { index.to_string() } else { fields::text(key) };
            let repeat = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
            *slots.entry((name, repeat)).or_insert_with_key(|(name, _)| {
                names.push(if unit.is_empty() { name.clone() } else { format!("{name} {}", super::brief(unit)) });
                names.len() as f64 - 1.0
            })
        };
        keys.enumerate().map(place_one).collect::<Vec<_>>()
    };
    place(&mut labels.iter());
    let places = sources.iter().map(|one| place(&mut keys(one, labels))).collect();
    (Axis::Names(names), places)
}

/// Bars keep to the calendar if they are regular enough, and else each date gets a slot, in order.
fn dated_bars(calendar: Calendar, places: Places, in_rows: bool) -> (Axis, Places) {
    let with_repeats = |xs: &Vec<f64>| {
        let mut seen = HashMap::new();
        xs.iter().map(|x| (*x, *seen.entry(x.to_bits()).and_modify(|count| *count += 1).or_insert(0))).collect()
    };
    let keys: Vec<Vec<(f64, u32)>> = places.iter().map(with_repeats).collect();
    let mut slots = keys.concat();
    slots.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    slots.dedup();
    let xs: Vec<_> = slots.iter().map(|slot| slot.0).collect();
    let sparse = least_gap(&xs).is_some_and(|gap| (xs[xs.len() - 1] - xs[0]) / gap > SPARSEST * xs.len() as f64);
    if !sparse && !in_rows && slots.iter().all(|slot| slot.1 == 0) {
        return (Axis::Dates(calendar), places);
    }
    let slot_of = |key: &(f64, u32)| slots.partition_point(|slot| slot < key) as f64;
    let places = keys.iter().map(|keys| keys.iter().map(slot_of).collect()).collect();
    (Axis::Names(xs.iter().map(|x| calendar.label(*x, false)).collect()), places)
}
