//! Less of an episode's rows, for a smaller recording.

use std::collections::{BTreeMap, HashSet};

use canvas_graph::{Json, board::Shown};
use canvas_model::*;
use image::{ExtendedColorType, codecs::jpeg::JpegEncoder};
use serde_json::json;

const JPEG_QUALITY: u8 = 75;
const DEPTH_SHRINKS: u32 = 4;
/// Depth is not made narrower than this.
const NARROWEST: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    Full,
    Small,
    Poses,
}

pub(crate) struct Thinning {
    pub detail: Detail,
    fixed: HashSet<LayerKey>,
    /// Of each map, which is all that poses keep of it.
    last: BTreeMap<LayerKey, Row>,
}

impl Thinning {
    pub fn new(detail: Detail) -> Self {
        Self { detail, fixed: HashSet::new(), last: BTreeMap::new() }
    }

    pub fn thin(&mut self, entry: &Entry) -> Option<Entry> {
        let row = match entry {
            Entry::Row(row) => row,
            Entry::Declare(spec) if spec.mode == Mode::Static => {
                self.fixed.insert(spec.key.clone());
                return Some(entry.clone());
            }
            Entry::Declare(spec) => {
                return (self.detail != Detail::Poses || !is_frame(spec.key.kind)).then(|| entry.clone());
            }
        };
        let (kind, key) = (row.data.kind(), || LayerKey::new(&row.path, row.data.kind()));
        let data = match (self.detail, &row.data) {
            (Detail::Small, LayerData::Image(image)) => LayerData::Image(jpeg(image).unwrap_or_else(|| image.clone())),
            (Detail::Small, LayerData::Depth(depth)) => LayerData::Depth(shrunk(depth)),
            (Detail::Poses, LayerData::Span(span)) => {
                let mut span = span.clone();
                span.attributes.values_mut().for_each(drop_thumbnails);
                LayerData::Span(span)
            }
            (Detail::Poses, LayerData::Board(board)) => {
                let mut board = board.clone();
                board.components.retain(|card| card.kind != "image" || card.layers.is_empty());
                LayerData::Board(board)
            }
            (Detail::Poses, _) if kind.is_bulky() && !self.fixed.contains(&key()) => {
                self.last.extend((!is_frame(kind)).then(|| (key(), row.clone())));
                return None;
            }
            _ => return Some(entry.clone()),
        };
        Some(Entry::row(&row.path, row.time, data))
    }

    /// What was held back until the end.
    pub fn rest(self) -> Vec<Entry> {
        self.last.into_values().map(Entry::Row).collect()
    }
}

fn is_frame(kind: LayerKind) -> bool {
    matches!(kind, LayerKind::Image | LayerKind::Depth | LayerKind::Mask | LayerKind::Points)
}

fn jpeg(image: &Image) -> Option<Image> {
    let &Image { width, height, encoding: ImageEncoding::Rgb8, ref data } = image else { return None };
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
        .encode(data, width, height, ExtendedColorType::Rgb8)
        .ok()?;
    Some(Image { width, height, encoding: ImageEncoding::Jpeg, data: bytes.into() })
}

/// It picks readings, since a mean across an edge would lie in the air.
fn shrunk(depth: &Depth) -> Depth {
    let factor = (depth.width.min(depth.height) / NARROWEST).clamp(1, DEPTH_SHRINKS);
    let (width, height) = (depth.width / factor, depth.height / factor);
    let source = |at: u32, side: u32, whole: u32| (2 * at as usize + 1) * whole as usize / (2 * side as usize);
    let reading =
        |x, y| depth.metres[source(y, height, depth.height) * depth.width as usize + source(x, width, depth.width)];
    let metres = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| reading(x, y));
    Depth { width, height, metres: metres.collect() }
}

fn drop_thumbnails(value: &mut Json) {
    match value {
        Json::Object(fields) if fields.contains_key("__type") && fields.contains_key("thumbnail") => {
            let kind = value["__type"].as_str().unwrap_or_default();
            let summary = format!("{}×{} {kind}, not kept", value["width"], value["height"]);
            *value = json!(Shown::Bulky { summary });
        }
        Json::Object(fields) => fields.values_mut().for_each(drop_thumbnails),
        Json::Array(items) => items.iter_mut().for_each(drop_thumbnails),
        _ => {}
    }
}
