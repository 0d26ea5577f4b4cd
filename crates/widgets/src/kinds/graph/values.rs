//! The values in firings' spans, as words and thumbnails.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use canvas_graph::board::{Shown, THUMBNAIL_SIDE};
use egui::{Color32, Id, Painter, Pos2, Rect, Vec2, epaint::RectShape, pos2};
use serde_json::Value;

use crate::{
    cards::{Maker, Stage},
    kinds::image::decode,
    text::{self, counted},
};

const LONGEST: usize = 1200;
const MOST_ITEMS: usize = 12;

/// In a few words, for a wire.
pub fn brief(value: &Value) -> String {
    let words = match value {
        Value::Array(items) if !items.iter().all(Value::is_number) || items.len() > 4 => counted(items.len(), "item"),
        Value::Object(fields) if fields.contains_key("orientation") && fields.contains_key("position") => {
            brief(&fields["position"])
        }
        Value::Object(_) if value["__type"] == "list" => {
            counted(value["length"].as_u64().unwrap_or(0) as usize, "item")
        }
        Value::Array(items) => {
            Vec::from_iter(items.iter().filter_map(Value::as_f64).map(|one| text::number(one, Some(1)))).join(", ")
        }
        _ => in_words(value, ", "),
    };
    words.chars().take(60).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

/// In a few lines.
pub fn full(value: &Value) -> String {
    let mut words = in_words(value, "\n");
    if words.len() > LONGEST {
        words.replace_range(words.floor_char_boundary(LONGEST).., "…");
    }
    words
}

fn in_words(value: &Value, between: &str) -> String {
    let listed = |items: &[Value], length: usize| {
        let shown = &items[items.len().saturating_sub(MOST_ITEMS)..];
        let earlier = (length > shown.len()).then(|| format!("({} earlier)", length - shown.len()));
        let between = if shown.iter().all(Value::is_number) { ", " } else { between };
        Vec::from_iter(earlier.into_iter().chain(shown.iter().map(|item| in_words(item, ", ")))).join(between)
    };
    match value {
        Value::Null => "nothing".into(),
        Value::Bool(truth) => truth.to_string(),
        Value::Number(number) => text::number(number.as_f64().unwrap_or(f64::NAN), None),
        Value::String(words) if words.is_empty() => "“”".into(),
        Value::String(words) => words[..words.floor_char_boundary(2 * LONGEST)].into(),
        Value::Array(items) if items.is_empty() => "empty".into(),
        Value::Array(items) => listed(items, items.len()),
        Value::Object(fields) => match fields.contains_key("__type").then(|| Shown::read(value)) {
            Some(Shown::Image { width, height, .. }) => format!("{width} × {height}"),
            Some(Shown::Depth { width, height, near, far, .. }) => {
                format!("{width} × {height}, {near:.1} to {far:.1} m")
            }
            Some(Shown::Bulky { summary, .. }) => summary,
            Some(Shown::List { length, last }) => listed(&last, length),
            Some(Shown::Text { head, tail, .. }) => format!("{head} … {tail}"),
            Some(Shown::Plain(_)) | None => {
                let field = |(name, field)| format!("{name}: {}", in_words(field, ", "));
                Vec::from_iter(fields.iter().take(2 * MOST_ITEMS).map(field)).join(between)
            }
        },
    }
}

/// Of an image, a depth image, or the last of a list of them.
#[derive(Clone, Copy)]
pub struct Thumbnail<'a> {
    encoded: &'a str,
    shape: Vec2,
}

/// For each place that shows a thumbnail: the one that was last asked for, and the one that was last ready.
#[derive(Default)]
struct StandIns(HashMap<Id, [Option<Arc<str>>; 2]>);

impl<'a> Thumbnail<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        let value = value.get("last").unwrap_or(value);
        let value = value.as_array().and_then(|items| items.last()).unwrap_or(value);
        let side = |name| value[name].as_u64().map(|pixels| pixels.max(1) as f32);
        Some(Self { encoded: value.get("thumbnail")?.as_str()?, shape: Vec2::new(side("width")?, side("height")?) })
    }

    pub fn size_within(&self, room: Vec2) -> Vec2 {
        self.shape * (room / self.shape).min_elem()
    }

    /// While it is being decoded, an earlier one of the same `place` stands in.
    pub fn paint(&self, painter: &Painter, place: Id, rect: Rect, radius: f32, stage: &mut Stage) {
        stage.state.has_stand_ins = true;
        let texture = stage.remember(Id::new("thumbnails"), |StandIns(places), stage| {
            let [asked, ready] = places.entry(place).or_default();
            let wanted = Some(Arc::<str>::from(self.encoded));
            let mut fetch = |encoded: &Option<Arc<str>>| {
                let (encoded, mut hasher) = (encoded.clone()?, DefaultHasher::new());
                encoded.hash(&mut hasher);
                let plan = || -> Maker {
                    let address = format!("data:;base64,{encoded}");
                    Box::new(move || decode(&address, THUMBNAIL_SIDE))
                };
                Some((stage.host.picture(hasher.finish(), &plan)?.ok()?, encoded))
            };
            let (texture, shown) = [&wanted, &*asked, &*ready].into_iter().find_map(&mut fetch).unzip();
            (*asked, *ready) = (wanted, shown);
            texture
        });
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
        painter.extend(
            texture
                .map(|texture| RectShape::filled(rect, radius, Color32::WHITE).with_texture(texture.id, whole).into()),
        );
    }
}
