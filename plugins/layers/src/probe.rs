//! What is known of the place under the pointer.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Pace, RowCache, Worlds};
use canvas_model::{Attribute, LayerData, LayerKind, Occupancy, Pose, Values};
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

/// One row of a map.
struct Cells(LayerData);

impl Weigh for Cells {
    fn bytes(&self) -> usize {
        match &self.0 {
            LayerData::Occupancy(map) => map.cells.len(),
            LayerData::ValueMap(map) => size_of_val(&**map.values),
            LayerData::ClassMap(map) => size_of_val(&**map.ids),
            _ => 0,
        }
    }
}

impl Cells {
    /// `place` is in the map's layer's frame.
    fn fact(&self, place: DVec3) -> Option<(String, String)> {
        let index = |corner: &Pose, resolution: f32, columns: u32| {
            let cell = corner.affine().inverse().transform_point3(place) / f64::from(resolution);
            cell.z as usize * columns as usize + (cell.x as usize).min(columns as usize - 1)
        };
        let (name, value) = match &self.0 {
            LayerData::Occupancy(map) => match *map.cells.get(index(&map.corner, map.resolution, map.columns))? {
                Occupancy::UNKNOWN => ("Cell", "unknown".into()),
                Occupancy::FREE => ("Cell", "free".into()),
                _ => ("Cell", "occupied".into()),
            },
            LayerData::ValueMap(map) => (
                "Value",
                text::number((*map.values.get(index(&map.corner, map.resolution, map.columns))?).into(), None),
            ),
            LayerData::ClassMap(map) => {
                let id = *map.ids.get(index(&map.corner, map.resolution, map.columns))?;
                (
                    "Class",
                    map.classes.iter().find(|class| class.id == id).map_or(id.to_string(), |class| class.name.clone()),
                )
            }
            _ => return None,
        };
        Some((name.into(), value))
    }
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
            && let Some(row) = cloud.and_then(|cloud| cloud.row(track, row)).cloned()
            && let Some(id) = row.address().map(|address| address.id())
            && let Some(known) = cache.fetch(id, || move || crate::read(&row).map(columns)).ready()
        {
            let fact =
                |column: &Attribute| Some((text::caption(&column.name), spelled(&column.values, index as usize)?));
            facts.extend(known.0.iter().filter_map(fact));
        }
        if matches!(track.spec.key.kind, LayerKind::Occupancy | LayerKind::ValueMap | LayerKind::ClassMap)
            && let Some(row) = track.until(world.now()).last().cloned()
            && let Some(id) = row.address().map(|address| address.id())
            && let Some(cells) = cache.fetch(id, || move || crate::read(&row).map(Cells)).ready()
        {
            facts.extend(cells.fact(world.to_canvas(&track.spec.key.path).inverse().transform_point3(hit.point)));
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
