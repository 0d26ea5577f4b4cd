use canvas_model::Level;
use egui::Ui;
use serde_json::Value;

use super::{
    Kind,
    readout::{Figure, currency},
    rows::{
        self,
        items::{Item, List, text},
        plain,
    },
};
use crate::cards::{Content, Reader, Stage, escaped, fields};

pub(super) const KIND: Kind = Kind {
    name: "kv",
    about: "Names and values, such as settings. A pair may have `unit` and `level` (ok, warning, error). \
            A plain object works too.",
    example: r#"{"pairs":[{"key":"Branch","value":"main"},{"key":"Step limit","value":500}]}"#,
    read,
    append: None,
};

pub(super) const PAIRS: List = List { names: &["pairs", "items", "entries"], options: &[], item: "" };
const KEYS: &[&str] = &["key", "label", "name"];
/// In less room than this, a value goes under its key.
const NARROW: f32 = 150.0;

struct Pair {
    key: String,
    value: String,
    level: Option<Level>,
}

struct Pairs {
    pairs: Vec<Pair>,
    key_width: f32,
}

/// Otherwise it is a plain object, whose keys are the agent's own.
pub(super) fn is_listed(data: &Value) -> bool {
    data["pairs"].is_array() || !fields::first(&fields::first(data, PAIRS.names)[0], KEYS).is_null()
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let is_wrapped = data.as_object().is_some_and(|all| all.keys().all(|key| key == "pairs" || key == "title"));
    let pairs: Vec<_> = match data["pairs"].as_object().filter(|_| is_wrapped).or(data.as_object()) {
        Some(object) if !is_listed(data) => {
            object.iter().map(|(key, value)| Pair { key: key.clone(), value: worded(value), level: None }).collect()
        }
        _ => PAIRS.read(data, reader)?.iter().map(pair).collect(),
    };
    let key_width = pairs.iter().take(200).map(|pair| rows::rough_width(&pair.key)).fold(0.0, f32::max);
    Ok(Box::new(Pairs { pairs, key_width }))
}

fn pair(value: &Value) -> Pair {
    if let Some([key, value]) = value.as_array().map(Vec::as_slice) {
        return Pair { key: text(key).into(), value: worded(value), level: None };
    }
    if let Some((key, value)) = value.as_object().filter(|all| all.len() == 1).and_then(|all| all.iter().next())
        && !KEYS.contains(&key.as_str())
    {
        return Pair { key: key.clone(), value: worded(value), level: None };
    }
    let mut item = Item::new(value);
    let (key, level) = (item.label(KEYS).into(), item.take(&["level", "status"], fields::level));
    let (value, unit) = (item.take(&["value", "val", "text"], Some), item.text(&["unit"]));
    let gap = if unit.is_empty() || unit == "%" { "" } else { " " };
    item.text(&["id"]);
    let value = match value {
        Some(amount) if currency(&unit).is_some() && !amount.is_array() => Figure::of(amount, None, &unit).text(),
        _ => format!("{}{gap}{unit}", value.map(worded).unwrap_or_default()),
    };
    Pair { key, value: item.rest(value.into()).into(), level }
}

/// A list of plain values reads as one would write it.
fn worded(value: &Value) -> String {
    match value.as_array() {
        Some(all) if all.iter().all(|one| one.is_number() || one.as_str().is_some_and(|one| !one.contains(','))) => {
            all.iter().map(text).collect::<Vec<_>>().join(", ")
        }
        _ => text(value).into(),
    }
}

impl Content for Pairs {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        rows::flow_height(self.pairs.len())
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.pairs.is_empty() {
            return rows::empty(ui, ui.max_rect(), "No values yet");
        }
        rows::flow(ui, stage, self.pairs.len(), |index, row| {
            let (pair, palette, width) = (&self.pairs[index], row.palette, row.width);
            let (value, color) = match pair.level {
                _ if pair.value.is_empty() => ("–", palette.muted),
                None | Some(Level::Info) => (&*pair.value, palette.text),
                Some(level) => (&*pair.value, palette.level(level)),
            };
            row.pad(4.0);
            if index > 0 {
                row.rule_above();
            }
            if width < NARROW {
                row.words(0.0..=width, &pair.key, plain(11.5, palette.muted), true);
                row.words_below(0.0..=width, value, plain(12.5, color));
            } else {
                let split = (self.key_width + 4.0).max((width * 0.3).min(140.0)).min(width * 0.45);
                row.words(0.0..=split, &pair.key, plain(12.5, palette.muted), true);
                row.words(split + 16.0..=width, value, plain(12.5, color), true);
            }
        });
    }

    fn markdown(&self) -> String {
        let line = |pair: &Pair| match escaped(&pair.key) {
            key if key.is_empty() => format!("- {}\n", escaped(&pair.value)),
            key => format!("- **{key}**: {}\n", escaped(&pair.value)),
        };
        self.pairs.iter().map(line).collect()
    }
}
