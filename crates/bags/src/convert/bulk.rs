//! Bulky messages: their kind is told from their first fields, and the rest is decoded when it is to be shown.

use canvas_model::{LayerData, LayerKind};

use super::{clouds, grids, images, primitives};
use crate::{
    Result,
    schema::Value,
    topic::{Bulk, Role, Topic},
};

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

/// A few points need to be larger than a cloud's to be seen.
pub(super) fn point_size(topic: &Topic, bulk: Bulk) -> Option<f32> {
    match bulk {
        Bulk::Scan => Some(4.0),
        Bulk::ListedCloud if !topic.schema.name.ends_with("Cloud") => Some(10.0),
        _ => None,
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
