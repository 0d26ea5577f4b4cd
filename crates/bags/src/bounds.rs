//! The room that a log takes, from the rows of its sample.

use std::collections::HashMap;

use canvas_model::{
    Bounds, LayerData, LayerKey, LayerKind, LayerSpec, Occupancy, Pinhole, Points, Pose, limits, lineage,
};
use canvas_spatial::{cloud::body, unproject};
use glam::{DAffine3, DVec3};

use crate::{Content, Piece, convert::DEEPEST_FRAME, warnings::Warnings};

/// So many bulky rows are decoded in all, and so many rows of one layer.
const MOST_STORED: usize = 48;
const MOST_STORED_OF_A_LAYER: usize = 4;
const MOST_LOADED_OF_A_LAYER: usize = 256;
const MOST_PLACES_OF_A_ROW: usize = 4096;
/// A layer further than this from the robot, and than ten times the robot's range, is in some unconnected frame.
const FURTHEST: f64 = 1000.0;
const LEAST_SIZE: DVec3 = DVec3::new(2.0, 2.0, 0.5);

struct Frames<'a> {
    piece: &'a Piece,
    parents: HashMap<&'a str, &'a str>,
}

impl<'a> Frames<'a> {
    fn new(piece: &'a Piece) -> Self {
        let parents = piece.values().filter_map(|(spec, _)| Some((spec.key.path.as_str(), spec.frame.as_deref()?)));
        Self { piece, parents: parents.collect() }
    }

    /// From a path's frame to the root's.
    fn pose(&self, path: &'a str, nanos: u64) -> DAffine3 {
        let parent = |path: &&'a str| self.parents.get(path).copied().or_else(|| lineage(path).nth(1));
        let mut pose = DAffine3::IDENTITY;
        for path in std::iter::successors(Some(path), parent).take(DEEPEST_FRAME) {
            let Some((_, rows)) = self.piece.get(&LayerKey::new(path, LayerKind::Pose)) else { continue };
            // The sample has gaps, so the nearest is better than the latest.
            let last = rows.partition_point(|(time, _)| *time <= nanos).saturating_sub(1);
            let nearest = rows[last..].iter().take(2).min_by_key(|(time, _)| time.abs_diff(nanos));
            if let Some((_, Content::Loaded(LayerData::Pose(own)))) = nearest {
                pose = own.affine() * pose;
            }
        }
        pose
    }
}

/// Of at most `most` items, evenly.
fn some<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}

/// The corners of the part of a map that is known.
fn map_corners(corner: &Pose, resolution: f32, columns: u32, known: impl Iterator<Item = bool>) -> Vec<DVec3> {
    let cells = known.zip(0..).filter(|(is_known, _)| *is_known);
    let extent =
        Bounds::around(cells.map(|(_, cell)| DVec3::new((cell % columns).into(), 0.0, (cell / columns).into())));
    let corners = extent
        .into_iter()
        .flat_map(|Bounds { min, max }| Bounds { min, max: max + DVec3::new(1.0, 0.0, 1.0) }.corners());
    corners.map(|cell| corner.affine().transform_point3(cell * f64::from(resolution))).collect()
}

fn places(data: &LayerData, camera: Option<Pinhole>) -> Vec<DVec3> {
    let offsets = |origin: DVec3, offsets| {
        some(offsets, MOST_PLACES_OF_A_ROW).map(move |offset: &glam::Vec3| origin + offset.as_dvec3())
    };
    match data {
        LayerData::Pose(_) => vec![DVec3::ZERO],
        LayerData::Trajectory(path) => some(&path.positions, MOST_PLACES_OF_A_ROW).copied().collect(),
        LayerData::Points(points) => offsets(points.origin, &points.positions).collect(),
        LayerData::Depth(depth) => {
            let points = camera.iter().flat_map(|camera| unproject::points(depth, camera));
            points
                .step_by(depth.metres.len().div_ceil(MOST_PLACES_OF_A_ROW).max(1))
                .map(|(_, point)| point.into())
                .collect()
        }
        LayerData::Mesh(mesh) => mesh.parts.iter().flat_map(|part| offsets(mesh.origin, &part.positions)).collect(),
        LayerData::Boxes(boxes) => boxes.iter().map(|one| one.center.position).collect(),
        LayerData::Occupancy(map) => map_corners(
            &map.corner,
            map.resolution,
            map.columns,
            map.cells.iter().map(|cell| *cell != Occupancy::UNKNOWN),
        ),
        LayerData::ValueMap(map) => {
            map_corners(&map.corner, map.resolution, map.columns, map.values.iter().map(|value| !value.is_nan()))
        }
        _ => Vec::new(),
    }
}

fn without_strays(places: &[DVec3]) -> Option<Bounds> {
    let origin = *places.get(places.len() / 2)?;
    body(&[&Points {
        origin,
        positions: places.iter().map(|place| (place - origin).as_vec3()).collect(),
        ..Points::default()
    }])
}

/// Decoding some bulky rows also finds out early what is wrong with them.
pub(crate) fn of<'a>(piece: &'a Piece, agent: Option<&str>, warnings: &mut Warnings) -> Bounds {
    let (frames, mut allowance) = (Frames::new(piece), MOST_STORED);
    let mut extent = |(spec, rows): &'a (LayerSpec, Vec<(u64, Content)>)| {
        let most = match spec.key.kind {
            LayerKind::Scalar | LayerKind::Text | LayerKind::Image => return None,
            kind if kind.is_bulky() => MOST_STORED_OF_A_LAYER,
            _ => MOST_LOADED_OF_A_LAYER,
        };
        let optics =
            lineage(&spec.key.path).find_map(|path| piece.get(&LayerKey::new(path, LayerKind::Camera))?.1.first());
        let camera =
            if let Some((_, Content::Loaded(LayerData::Camera(camera)))) = optics { Some(*camera) } else { None };
        let mut all = Vec::new();
        for (nanos, content) in some(rows, most) {
            let own = match content {
                Content::Loaded(data) => places(data, camera),
                Content::Stored(_) if allowance == 0 => break,
                Content::Stored(stored) => {
                    allowance -= 1;
                    stored
                        .read()
                        .map_err(|cause| warnings.add("", cause))
                        .map_or(Vec::new(), |data| places(&data, camera))
                }
            };
            let pose = frames.pose(&spec.key.path, *nanos);
            all.extend(own.into_iter().map(|place| pose.transform_point3(place)));
        }
        all.retain(|place| place.abs().max_element() < limits::DISTANCE / 2.0);
        without_strays(&all)
    };
    // A root frame's child, such as `odom`, is a correction rather than a place.
    let is_place = |spec: &LayerSpec| !spec.key.path.ends_with("/odom") || spec.key.kind != LayerKind::Pose;
    let layers = piece.values().filter(|(spec, _)| is_place(spec) && !spec.style.hidden);
    let extents: Vec<_> = layers.filter_map(|layer| Some((layer.0.key.path.as_str(), extent(layer)?))).collect();
    let main = extents.iter().find(|(path, _)| Some(*path) == agent).or(extents.first());
    let main = main.map_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO }, |(_, bounds)| *bounds);
    let is_near = |other: &Bounds| {
        let gap = (other.min - main.max).max(main.min - other.max).max_element();
        gap <= FURTHEST.max(10.0 * main.size().max_element())
    };
    let all = extents.iter().map(|(_, bounds)| *bounds).filter(is_near).fold(main, Bounds::union);
    // The floor stays where it is.
    let lack = (LEAST_SIZE - all.size()).max(DVec3::ZERO);
    Bounds { min: all.min - lack.with_z(0.0) / 2.0, max: all.max + (lack / 2.0).with_z(lack.z) }
}
