//! Finds the series in each shape of data that agents write. Reading and appending both go by it.

use egui::Color32;
use serde_json::Value;

use super::{brief, warn_of_unread};
use crate::cards::{Reader, fields};

pub const SERIES: &[&str] = &["series", "datasets"];
pub const LISTS: &[&str] = &["points", "values", "data"];
pub const LABELS: &[&str] = &["labels", "categories", "x"];
pub const NAME: &[&str] = &["name", "label"];
pub const TIME: &[&str] = &["ts", "time", "timestamp", "date"];
pub const X: &[&str] = &["x", "ts", "time", "timestamp", "date", "step", "label", "name"];
pub const Y: &[&str] = &["value", "y"];

/// Sums and differences of numbers up to this size stay finite.
pub const LARGEST: f64 = 1e290;

pub struct Source<'a> {
    pub name: String,
    /// The object that has its unit and colour.
    pub about: &'a Value,
    pub items: &'a [Value],
    /// The JSON pointer to `items`.
    pub pointer: String,
    /// It has one `value` in place of a list, so there is nothing at `pointer` yet.
    pub lone: bool,
}

/// The first of `names` that `data` has a list for.
pub fn named_list<'a>(data: &'a Value, names: &[&'static str]) -> Option<(&'static str, &'a [Value])> {
    names.iter().find_map(|name| Some((*name, data[name].as_array()?.as_slice())))
}

pub fn labels(data: &Value) -> &[Value] {
    named_list(data, LABELS).map_or(&[], |(_, labels)| labels)
}

pub fn sources(data: &Value) -> Result<Vec<Source<'_>>, String> {
    let bare =
        |pointer, items| vec![Source { name: fields::text(&data["name"]), about: data, items, pointer, lone: false }];
    let Some(key) = SERIES.iter().find(|key| !data[key].is_null()) else {
        return match (data.as_array(), named_list(data, LISTS)) {
            (Some(items), _) => Ok(bare(String::new(), items)),
            (_, Some((key, items))) => Ok(bare(format!("/{key}"), items)),
            _ => Err("A chart needs a list of series, or of values".into()),
        };
    };
    let is_point = |item: &Value| match item {
        Value::Object(_) => named_list(item, LISTS).is_none() && !fields::first(item, &X[..X.len() - 2]).is_null(),
        other => !other.is_array(),
    };
    match &data[key] {
        Value::Array(items) if !items.is_empty() && items.iter().all(is_point) => Ok(bare(format!("/{key}"), items)),
        Value::Array(all) => {
            let name = |one| fields::text(fields::first(one, NAME));
            all.iter().enumerate().map(|(index, one)| source(name(one), one, format!("/{key}/{index}"))).collect()
        }
        one if named_list(one, LISTS).is_some() => {
            Ok(vec![source(fields::text(fields::first(one, NAME)), one, format!("/{key}"))?])
        }
        Value::Object(all) => all.iter().map(|(name, one)| source(name.clone(), one, member(key, name))).collect(),
        _ => Err(format!("A chart's {key} must be a list")),
    }
}

/// The pointer to a series that is kept under its name.
pub fn member(key: &str, name: &str) -> String {
    format!("/{key}/{}", name.replace('~', "~0").replace('/', "~1"))
}

fn source(name: String, about: &Value, at: String) -> Result<Source<'_>, String> {
    let (items, pointer, lone) = match (about.as_array(), named_list(about, LISTS), about.get("value")) {
        (Some(items), ..) => (&items[..], at, false),
        (_, Some((key, items)), _) => (items, format!("{at}/{key}"), false),
        (.., Some(value)) => (std::slice::from_ref(value), format!("{at}/values"), true),
        _ => return Err(format!("{} needs a list of values or points", brief(&at[1..]))),
    };
    Ok(Source { name, about, items, pointer, lone })
}

/// An item's place, which is null if it does not say, and its value.
pub fn split(item: &Value) -> (&Value, &Value) {
    match item {
        Value::Array(pair) if pair.len() == 2 => (&pair[0], &pair[1]),
        Value::Object(point) if Y.iter().any(|key| point.contains_key(*key)) => {
            (fields::first(item, X), fields::first(item, Y))
        }
        _ => (&Value::Null, item),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    fields::number(value).filter(|number| number.abs() <= LARGEST).map(|number| number + 0.0)
}

/// The values of each series, with NaN for a gap. It is an error if something was given and none of it is a number.
pub fn values(sources: &[Source], point_fields: &[&str], reader: &mut Reader) -> Result<Vec<Vec<f64>>, String> {
    let (mut all, mut problem, mut unreadable) = (Vec::new(), None, 0);
    let (series_fields, point_fields) =
        ([NAME, LISTS, &["value", "unit", "color"]].concat(), [X, Y, point_fields].concat());
    for source in sources {
        if source.pointer.matches('/').count() > 1 {
            warn_of_unread(source.about, &series_fields, "a series", reader);
        }
        warn_of_unread(source.items.first().unwrap_or(&Value::Null), &point_fields, "a point", reader);
        let mut read = |index: usize, value: &Value| {
            number(value).unwrap_or_else(|| {
                if !value.is_null() {
                    unreadable += 1;
                    let place = brief(source.pointer.trim_start_matches('/'));
                    problem.get_or_insert_with(|| format!("{place}[{index}] is {}", brief(&value.to_string())));
                }
                f64::NAN
            })
        };
        all.push(source.items.iter().enumerate().map(|(index, item)| read(index, split(item).1)).collect::<Vec<_>>());
    }
    match problem {
        Some(problem) if all.iter().flatten().all(|value| value.is_nan()) => {
            return Err(format!("A chart's values must be numbers, and {problem}"));
        }
        Some(problem) => reader.warn(format!("Values that are not numbers are left as gaps ({unreadable}): {problem}")),
        None => {}
    }
    Ok(all)
}

impl Source<'_> {
    pub fn title(&self, index: usize, among: usize) -> String {
        match &self.name[..] {
            "" if among > 1 => format!("Series {}", index + 1),
            name => name.into(),
        }
    }

    pub fn unit(&self, data: &Value) -> String {
        fields::text(self.about.get("unit").unwrap_or(&data["unit"]))
    }
}

/// The colour that `about` has, or else the chart's `index`th.
pub fn own_color(about: &Value, data: &Value, index: usize, reader: &mut Reader) -> Option<Color32> {
    let whole = if index == 0 { &data["color"] } else { &Value::Null };
    let text = fields::text([&about["color"], &data["colors"][index], whole].into_iter().find(|one| !one.is_null())?);
    let color = Color32::from_hex(text.trim()).ok().map(|color| color.to_opaque());
    if color.is_none() {
        reader.warn(format!("A color is hex, like \"#4f8cff\", so {:?} is not used", brief(&text)));
    }
    color
}
