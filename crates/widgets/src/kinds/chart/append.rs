//! Adds to a chart's data in whichever shape it has, so that each value stays under its label.

use std::collections::HashMap;

use canvas_model::Addition;
use serde_json::{Value, json};

use super::{
    Form, brief, heatmap,
    source::{self, LABELS, LISTS, NAME, SERIES, Source, X, Y, named_list, split},
};
use crate::cards::fields;

const EXAMPLES: &str = r#"Valid: {"label":"Thu","values":[4.7,10]} with a value for each series, or {"series":"Build","points":[{"ts":"2026-03-05","value":4.7}]}"#;

/// What goes to one series.
struct Part<'a> {
    /// An index past the last is a new series.
    series: usize,
    name: String,
    /// What has the unit and colour of a new series.
    about: &'a Value,
    /// The place of each, which may be null, and the item as it was given.
    items: Vec<(&'a Value, &'a Value)>,
    /// It is one of a value for each series, which belong side by side.
    abreast: bool,
}

pub fn append(data: &Value, addition: Value) -> Result<Vec<Addition>, String> {
    let keep = match &addition["keep"] {
        Value::Null => None,
        keep => Some(fields::number(keep).filter(|keep| *keep >= 1.0).ok_or("keep is a number from 1 up")? as usize),
    };
    let form = Form::of(data)?;
    if form == Form::Heatmap && data["series"].is_null() {
        return append_rows(data, &addition, keep);
    }
    let is_blank = data.is_object() && [SERIES, LISTS].concat().iter().all(|key| data[key].is_null());
    let sources = if is_blank { Vec::new() } else { source::sources(data)? };
    let timed = !fields::first(&addition, source::TIME).is_null();
    let additions = parts(form, &sources, &addition).and_then(|parts| write(data, &sources, parts, timed, keep));
    additions.map_err(|reason| format!("{reason}. {EXAMPLES}"))
}

fn parts<'a>(form: Form, sources: &[Source], addition: &'a Value) -> Result<Vec<Part<'a>>, String> {
    let mut known: HashMap<_, _> =
        sources.iter().enumerate().rev().map(|(index, one)| (one.name.clone(), index)).collect();
    let mut count = sources.len();
    let mut part = |name: String, about, items, abreast| {
        if name.is_empty() && sources.len() > 1 {
            return Err("The chart has several series, so append must name one or give a value for each".to_owned());
        }
        let only = (name.is_empty() && sources.len() == 1).then_some(0);
        let series = only.unwrap_or_else(|| *known.entry(name.clone()).or_insert(count));
        count = count.max(series + 1);
        Ok(Part { series, name, about, items, abreast })
    };
    let labelled = |items: &'a [Value]| {
        let label = |index: usize| source::labels(addition).get(index).unwrap_or(&Value::Null);
        let place = |index, item| Some(split(item).0).filter(|own| !own.is_null()).unwrap_or(label(index));
        items.iter().enumerate().map(|(index, item)| (place(index, item), item)).collect()
    };
    // In a pie, and among bars that are each a series, a label names a series and not a place.
    let by_label = sources.first().map_or(matches!(form, Form::Pie | Form::Donut), |first| first.lone);
    let places = if by_label { &X[..X.len() - 2] } else { &X[..X.len() - 1] };
    let names = if by_label { &["series", "name", "label"][..] } else { &["series", "name"] };
    let (name, place) = (fields::text(fields::first(addition, names)), fields::first(addition, places));
    let list = fields::first(addition, LISTS);
    let has_value = Y.iter().any(|key| addition.get(key).is_some());
    match (addition, list) {
        _ if SERIES.iter().any(|key| addition[key].is_array() || addition[key].is_object()) => {
            let given = source::sources(addition)?;
            let in_order = given.len() == sources.len() && given.iter().all(|one| one.name.is_empty());
            let each =
                given.into_iter().enumerate().map(|(series, Source { name, about, items, .. })| match in_order {
                    true => Ok(Part { series, name, about, items: labelled(items), abreast: false }),
                    false => part(name, about, labelled(items), false),
                });
            each.collect()
        }
        (Value::Array(slices), _) if by_label && slices.iter().all(Value::is_object) => {
            let name = |slice| fields::text(fields::first(slice, NAME));
            slices.iter().map(|slice| part(name(slice), slice, vec![(&Value::Null, split(slice).1)], false)).collect()
        }
        (Value::Array(items), _) => Ok(vec![part(name, &Value::Null, labelled(items), false)?]),
        (_, Value::Object(values)) => {
            values.iter().map(|(name, value)| part(name.clone(), &Value::Null, vec![(place, value)], true)).collect()
        }
        (_, Value::Array(items)) if place.is_array() || !name.is_empty() && place.is_null() => {
            Ok(vec![part(name, addition, labelled(items), false)?])
        }
        // Beside a list of points, `label` is the series' name, as it is in the data.
        (_, Value::Array(items)) if addition["points"].is_array() => Ok(vec![part(
            fields::text(fields::first(addition, &["series", "name", "label"])),
            addition,
            labelled(items),
            false,
        )?]),
        (_, Value::Array(items)) if place.is_null() && (sources.len() < 2 || addition["labels"].is_array()) => {
            Ok(vec![part(name, addition, labelled(items), false)?])
        }
        (_, Value::Array(values)) if name.is_empty() && (sources.is_empty() || values.len() == sources.len()) => {
            let each = |(series, value)| Part {
                series,
                name: String::new(),
                about: &Value::Null,
                items: vec![(place, value)],
                abreast: true,
            };
            Ok(values.iter().enumerate().map(each).collect())
        }
        (_, Value::Array(values)) => Err(format!("values has {} for {} series", values.len(), sources.len())),
        (Value::Object(_), _) if has_value => {
            let is_only_a_point = name.is_empty() && addition["keep"].is_null();
            let item = if is_only_a_point { addition } else { fields::first(addition, Y) };
            Ok(vec![part(name, addition, vec![(place, item)], false)?])
        }
        (Value::Object(_), _) => Err("append needs a value, values or points".into()),
        _ => Ok(vec![part(name, &Value::Null, vec![(&Value::Null, addition)], false)?]),
    }
}

fn write(
    data: &Value,
    sources: &[Source],
    parts: Vec<Part>,
    timed: bool,
    keep: Option<usize>,
) -> Result<Vec<Addition>, String> {
    let (labels_key, labels) = named_list(data, LABELS).unzip();
    let (labels, mut new_labels) = (labels.unwrap_or_default(), Vec::new());
    let has_places = |items: &[Value]| items.last().is_some_and(|item| !split(item).0.is_null());
    let held = |series: usize| sources.get(series).map_or(&[][..], |one| one.items);
    let longest = sources.iter().map(|one| one.items.len()).max().unwrap_or(0);
    let (mut added, mut new_series) = (vec![Vec::new(); sources.len()], Vec::new());
    for part in &parts {
        if part.series >= added.len() {
            added.push(Vec::new());
            new_series.push(part);
        }
        let (held, added) = (held(part.series), &mut added[part.series]);
        for &(place, item) in &part.items {
            let (own_place, value) = split(item);
            if !value.is_null() && source::number(value).is_none() {
                return Err(format!("A value must be a number or null, and not {}", brief(&value.to_string())));
            } else if place.is_null() && has_places(held) {
                return Err("This series has points, so each new one needs an x or ts".into());
            } else if !place.is_null() && (labels_key.is_none() || has_places(held)) {
                let key = if timed || held.last().is_some_and(|last| last.get("ts").is_some()) { "ts" } else { "x" };
                added.push(if own_place.is_null() { json!({ key: place, "value": value }) } else { item.clone() });
                continue;
            }
            let (next, end) = (held.len() + added.len(), labels.len() + new_labels.len());
            let label = |index: usize| labels.get(index).unwrap_or_else(|| &new_labels[index - labels.len()]);
            // Another series may have brought this label already. A lone value means the latest of that name.
            let latest = end.checked_sub(1).filter(|last| *last >= next && part.items.len() == 1);
            let index = match place {
                Value::Null if part.abreast => next.max(longest),
                Value::Null => next,
                _ => latest.into_iter().chain(next..end).find(|index| label(*index) == place).unwrap_or(end.max(next)),
            };
            if index >= end && !place.is_null() {
                new_labels.extend((end..index).map(Value::from).chain([place.clone()]));
            } else if index >= end && end > 0 {
                return Err("This chart has labels, so each new value needs one".into());
            }
            added.resize(index - held.len(), Value::Null);
            added.push(value.clone());
        }
    }

    // Lists that go by position all lose as many from the front, however long each is.
    let by_position = |series: usize| !has_places(held(series)) && !has_places(&added[series]);
    let length = |series: usize| held(series).len() + added[series].len();
    let reach = (0..added.len()).filter(|series| by_position(*series)).map(length).max().unwrap_or(0);
    let dropped = keep.map(|keep| reach.saturating_sub(keep));
    let kept = |length: usize| dropped.map(|dropped| length.saturating_sub(dropped));
    let keeps: Vec<_> =
        (0..added.len()).map(|series| if by_position(series) { kept(length(series)) } else { keep }).collect();

    let mut additions = Vec::new();
    if let Some(key) = labels_key {
        additions.push(Addition {
            list: format!("/{key}"),
            keep: kept(labels.len() + new_labels.len()),
            items: new_labels,
        });
    }
    for (series, (mut items, keep)) in added.into_iter().zip(keeps).enumerate() {
        let list = match sources.get(series) {
            Some(one) if one.lone && items.is_empty() => continue,
            Some(one) => {
                items.splice(..0, one.items.iter().take(one.lone.into()).cloned());
                one.pointer.clone()
            }
            None => {
                additions.push(new_series_addition(data, sources, new_series[series - sources.len()], items, keep)?);
                continue;
            }
        };
        additions.push(Addition { list, items, keep });
    }
    additions.retain(|addition| !addition.items.is_empty() || addition.keep.is_some());
    Ok(additions)
}

fn new_series_addition(
    data: &Value,
    sources: &[Source],
    part: &Part,
    mut items: Vec<Value>,
    keep: Option<usize>,
) -> Result<Addition, String> {
    let key = SERIES.iter().find(|key| !data[key].is_null()).unwrap_or(&SERIES[0]);
    if sources.first().is_some_and(|first| std::ptr::eq(first.about, data)) || named_list(&data[key], LISTS).is_some() {
        return Err(format!("The chart has no list of series to add {:?} to", brief(&part.name)));
    } else if data[key].is_object() {
        return Ok(Addition { list: source::member(key, &part.name), items, keep });
    }
    items.drain(..items.len().saturating_sub(keep.unwrap_or(usize::MAX)));
    let is_slice = sources.first().map_or(matches!(Form::of(data)?, Form::Pie | Form::Donut), |first| first.lone);
    let mut series = match &items[..] {
        [value] if is_slice && split(value).0.is_null() => json!({"name": part.name, "value": value}),
        _ => json!({"name": part.name, "values": items}),
    };
    for field in ["unit", "color"].into_iter().filter(|field| !part.about[field].is_null()) {
        series[field] = part.about[field].clone();
    }
    Ok(Addition { list: format!("/{key}"), items: vec![series], keep: None })
}

/// A heat map grows by a row.
fn append_rows(data: &Value, addition: &Value, keep: Option<usize>) -> Result<Vec<Addition>, String> {
    let is_row = |row: &&[Value]| row.iter().all(|value| value.is_null() || source::number(value).is_some());
    let refusal = r#"A heatmap takes a row of numbers. Valid: {"label":"Thu","values":[0.8,0.9]}"#;
    let row = fields::list(addition, heatmap::MATRIX).filter(is_row).ok_or(refusal)?;
    let (key, rows) = heatmap::matrix(data).unwrap_or(("values", &[]));
    let (names_key, names) = heatmap::names(data, heatmap::ROW_NAMES).unwrap_or(("y_labels", &[]));
    let mut additions = vec![Addition { list: format!("/{key}"), items: vec![row.into()], keep }];
    let name = Some(fields::first(addition, NAME)).filter(|name| !name.is_null());
    if let (Some(name), Some(waiting)) = (name, names.get(rows.len()))
        && name != waiting
    {
        return Err(format!("By {names_key}, the next row is {}", brief(&waiting.to_string())));
    } else if name.is_some() || !names.is_empty() {
        let named = |index: usize| name.filter(|_| index == rows.len()).map_or(index.into(), Value::clone);
        let items: Vec<_> = (names.len()..=rows.len()).map(named).collect();
        let keep = keep.map(|keep| keep + names.len().saturating_sub(rows.len() + 1));
        additions.push(Addition { list: format!("/{names_key}"), items, keep });
    }
    Ok(additions)
}
