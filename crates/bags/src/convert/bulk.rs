//! Bulky messages: their kind is told from their first fields, and the rest is decoded when it is to be shown.

use canvas_model::{ColorBy, LayerData, LayerKind, Style};

use super::{clouds, grids, images, primitives};
use crate::{
    Result,
    schema::Value,
    topic::{Bulk, Role, Topic},
};

const SCAN_COLOR: [u8; 3] = [255, 99, 88];

/// `None` for a message with nothing to show, such as a map before the first scan.
pub(super) fn kind(topic: &Topic, bulk: Bulk, value: &Value) -> Result<Option<LayerKind>> {
    Ok(match bulk {
        Bulk::PackedCloud => clouds::check_fields(value).map(|()| Some(LayerKind::Points))?,
        Bulk::ListedCloud | Bulk::Scan => Some(LayerKind::Points),
        Bulk::Arrows => Some(LayerKind::Mesh),
        Bulk::RawImage => images::raw_kind(topic, value)?,
        Bulk::CompressedImage => images::compressed_kind(topic, value)?,
        Bulk::Map => grids::map_kind(topic, value),
        Bulk::Grid => grids::grid_kind(value),
    })
}

/// A scan is one colour, which stands out on a map. Sizes are fixed, or they would jump from message to message.
pub(super) fn style(topic: &Topic, bulk: Bulk, kind: LayerKind) -> Style {
    let sized = |size| Style { size: Some(size), ..Style::default() };
    match bulk {
        Bulk::Scan => Style { color_by: ColorBy::Solid, color: Some(SCAN_COLOR), ..sized(4.0) },
        Bulk::ListedCloud if topic.schema.name.contains("PointStamped") || topic.schema.name.contains("InFrame") => {
            sized(10.0)
        }
        Bulk::ListedCloud | Bulk::PackedCloud => sized(3.0),
        _ if kind == LayerKind::ValueMap => Style { opacity: Some(0.5), ..Style::default() },
        _ => Style::default(),
    }
}

pub(crate) fn bulky(topic: &Topic, kind: LayerKind, value: &Value) -> Result<LayerData> {
    let Role::Bulky(bulk) = topic.role else { return Err("it has no bulky messages".into()) };
    let data = match bulk {
        Bulk::PackedCloud => clouds::packed(value).map(LayerData::Points),
        Bulk::ListedCloud => Ok(LayerData::Points(clouds::listed(value))),
        Bulk::Scan => Ok(LayerData::Points(clouds::scan(value))),
        Bulk::Arrows => primitives::arrows(value).map(LayerData::Mesh),
        Bulk::RawImage => images::raw(kind, value),
        Bulk::CompressedImage => images::compressed(kind, value),
        Bulk::Map => grids::map(kind, value),
        Bulk::Grid => grids::grid(kind, value),
    };
    data.map_err(|cause| format!("a message is left out: {cause}"))
}
