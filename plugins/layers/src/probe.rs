//! What is known of the place under the pointer.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Pace, RowCache, Worlds};
use canvas_model::{Attribute, LayerData, Values};
use canvas_recording::Weigh;
use canvas_space::Pointer;
use canvas_widgets::text;

use crate::{CloudLayer, PathLayer};

#[derive(Resource, Default, PartialEq)]
pub struct Probe(pub Option<Probed>);

#[derive(PartialEq)]
pub struct Probed {
    pub layer: String,
    /// In its world's own frame.
    pub position: DVec3,
    /// For each axis.
    pub in_metres: [bool; 3],
    pub color: Option<[u8; 3]>,
    /// Names and values.
    pub facts: Vec<(String, String)>,
}

/// All that one row of a cloud says of its points, besides their places and colours.
struct Columns(Vec<Attribute>);

impl Weigh for Columns {
    fn bytes(&self) -> usize {
        self.0.iter().map(|column| column.values.count() * size_of::<f64>()).sum()
    }
}

fn columns(data: LayerData) -> Columns {
    let LayerData::Points(points) = data else { return Columns(Vec::new()) };
    let intensity = Attribute { name: "intensity".into(), values: Values::F32(points.intensities) };
    Columns([intensity].into_iter().chain(points.attributes).collect())
}

/// With the digits that the file had, and no more.
fn spelled(values: &Values, index: usize) -> Option<String> {
    Some(match values {
        Values::F32(values) => values.get(index)?.to_string(),
        other => other.get(index)?.to_string(),
    })
}

pub(crate) fn read(
    pointer: Res<Pointer>,
    worlds: Worlds,
    drawn: Query<AnyOf<(&CloudLayer, &PathLayer)>>,
    (mut probe, mut cache, mut pace): (ResMut<Probe>, ResMut<RowCache>, ResMut<Pace>),
) {
    let probed = pointer.hit.and_then(|hit| {
        let (world, track) = (worlds.get(hit.owner)?, &worlds.layer(hit.owner)?.track);
        let (cloud, path) = drawn.get(hit.owner).unwrap_or_default();
        let mut facts = path.zip(hit.along).map(|(path, along)| path.facts(&world, track, along)).unwrap_or_default();
        if let Some([row, index]) = hit.picked.and_then(|picked| picked.source)
            && let Some(row) = cloud.and_then(|cloud| cloud.row(row)).cloned()
            && let Some(id) = row.address().map(|address| address.id())
            && let Some(known) = cache.fetch(id, || move || crate::read(&row).map(columns)).ready()
        {
            let fact =
                |column: &Attribute| Some((text::caption(&column.name), spelled(&column.values, index as usize)?));
            facts.extend(known.0.iter().filter_map(fact));
        }
        Some(Probed {
            layer: track.spec.key.path.clone(),
            position: world.state.to_canvas().inverse().transform_point3(hit.point),
            in_metres: world.state.info.unit.unwrap_or(DVec3::ONE).cmpeq(DVec3::ONE).into(),
            color: hit.picked.and_then(|picked| picked.color),
            facts,
        })
    });
    // The panels show it a frame late.
    pace.moving |= probe.set_if_neq(Probe(probed));
}
