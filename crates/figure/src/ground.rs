//! What lies under the paths: a map, or the scene from above.

use std::path::PathBuf;

use anyhow::{Context, Result};
use canvas_model::{Bounds, LayerData, LayerKey, LayerKind, Mode, Occupancy, UpAxis};
use canvas_reading::frames;
use canvas_recording::Track;
use glam::{DAffine2, DAffine3, DVec2, DVec3, UVec2, Vec3Swizzles};
use image::{Rgba, RgbaImage};

use crate::{
    Choices, Over,
    crop::Crop,
    source::{Source, holder},
    walk::Walk,
};

/// In metres. A floor is level to within the first, and the next storey begins beyond the second.
const LEVEL_FLOOR: f64 = 0.5;
const HALF_STOREY: f64 = 1.5;
/// The share of a path that must lie on one floor for it to be indoors or on flat ground.
const LEVEL_SHARE: f64 = 0.3;
/// The scene is cut off this far above the path: over tables, and under lintels.
const HEADROOM: f64 = 1.2;
const WIDEST_BUILDING: f64 = 150.0;
/// How many of a map's earlier rows are tried in search of one storey's.
const MOST_TRIED: usize = 64;
/// Unknown, free and occupied.
const CELL_GREYS: [u8; 3] = [228, 255, 70];

/// The height at which the paths mostly run.
#[derive(Clone, Copy)]
pub struct Storey(f64);

impl Storey {
    pub fn of(lines: &[&[DVec3]], chosen: Option<f64>) -> Option<Self> {
        let pairs = lines.iter().flat_map(|line| line.windows(2));
        let mut steps: Vec<_> = pairs.map(|pair| (pair[1].y, pair[0].distance(pair[1]))).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut low, mut within, mut best) = (0, 0.0, (0.0, lines.first()?.first()?.y));
        for (high, (height, length)) in steps.iter().enumerate() {
            within += length;
            while height - steps[low].0 > LEVEL_FLOOR {
                (within, low) = (within - steps[low].1, low + 1);
            }
            if within > best.0 {
                best = (within, steps[low.midpoint(high)].0);
            }
        }
        let is_level = best.0 >= LEVEL_SHARE * steps.iter().map(|(_, length)| length).sum::<f64>();
        chosen.or(is_level.then_some(best.1)).map(Self)
    }

    pub fn holds(self, place: DVec3) -> bool {
        (place.y - self.0).abs() <= HALF_STOREY
    }
}

pub enum Ground {
    Nothing,
    /// With the transform from its cells to the plan.
    Map(Occupancy, DAffine2),
    Scene {
        source: usize,
        layers: Vec<LayerKey>,
        bounds: Option<Bounds>,
    },
}

/// A picture that the figure needs of a file's scene: from straight above, without perspective, on white.
/// Lengths are in metres, in the file's frame turned so that Y is up.
pub struct TopView {
    pub file: PathBuf,
    pub up: UpAxis,
    pub layers: Vec<LayerKey>,
    /// X and Z at the picture's middle.
    pub center: DVec2,
    /// The camera's turn about the vertical. At 0, X points right and Z down.
    pub yaw: f64,
    /// From the picture's top to its bottom.
    pub span: f64,
    pub pixels: UVec2,
    /// What lies higher than this is cut away.
    pub ceiling: Option<f64>,
}

impl Ground {
    pub fn choose(
        sources: &[Source],
        walks: &[Walk],
        storey: Option<Storey>,
        choices: &Choices,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        // A file that has no path was given for its ground.
        let has_path = |index: &usize| walks.iter().any(|walk| walk.source == *index);
        let (with, without): (Vec<_>, Vec<_>) = (0..sources.len()).partition(has_path);
        if let Some(path) = &choices.map {
            let (source, key) = holder(sources, "--map", path, &[LayerKind::Occupancy])?;
            let map = source.track(&key.path, key.kind).map(|track| Self::map(source, track, storey)).transpose()?;
            return map.flatten().with_context(|| format!("--map: {}: {path} has no rows", source.name()));
        }
        let allows = |over| choices.over.is_none_or(|chosen| chosen == over);
        for group in [without, with] {
            let scene = |kinds: &[LayerKind]| {
                let found = group.iter().find_map(|index| Self::scene(*index, &sources[*index], kinds));
                found.filter(|_| allows(Over::Scene))
            };
            if let Some(scene) = scene(&[LayerKind::Mesh]) {
                return Ok(scene);
            }
            for source in group.iter().map(|index| &sources[*index]).filter(|_| allows(Over::Map)) {
                let rank = |track: &&Track| (track.spec.key.path != "map", track.spec.key.path.contains("local"));
                let best = source.tracks(LayerKind::Occupancy).into_iter().min_by_key(rank);
                if let Some(map) = best.map(|track| Self::map(source, track, storey)).transpose()?.flatten() {
                    return Ok(map);
                }
            }
            if let Some(scene) = scene(&[LayerKind::Points, LayerKind::Depth]) {
                return Ok(scene);
            }
        }
        let what = match choices.over {
            Some(Over::Nothing) => return Ok(Self::Nothing),
            Some(Over::Map) => "map",
            Some(Over::Scene) => "scene",
            None => "map or scene",
        };
        warnings.push(format!("the files have no {what} to draw over (name a file that has one)"));
        Ok(Self::Nothing)
    }

    fn scene(index: usize, source: &Source, kinds: &[LayerKind]) -> Option<Self> {
        // A lone sweep of a sensor is no scene, and nor are a log's markers or an episode's places.
        let is_scenery = |track: &&Track| {
            let (spec, path) = (&track.spec, &track.spec.key.path);
            let lasts = spec.mode != Mode::Latest || (track.samples().len() == 1 && spec.key.kind != LayerKind::Depth);
            let is_mark = source.is_log() && spec.key.kind == LayerKind::Mesh || path.ends_with("view_points");
            let is_listed = source.shelf.info.is_list && spec.key.kind != LayerKind::Mesh;
            lasts && !spec.style.hidden && !is_mark && !is_listed
        };
        let tracks = kinds.iter().flat_map(|kind| source.tracks(*kind)).filter(is_scenery);
        let layers: Vec<_> = tracks.map(|track| track.spec.key.clone()).collect();
        let bounds = source.shelf.info.bounds.map(|bounds| bounds.transformed(&source.upright()));
        (!layers.is_empty()).then_some(Self::Scene { source: index, layers, bounds })
    }

    /// The last map of this storey or, if there is none, the last of all.
    fn map(source: &Source, track: &Track, storey: Option<Storey>) -> Result<Option<Self>> {
        let (rows, mut last) = (track.samples(), None);
        for row in rows.iter().rev().step_by(rows.len().div_ceil(MOST_TRIED).max(1)) {
            let LayerData::Occupancy(map) = row.read()?.1 else { continue };
            let cell = DAffine3::from_scale(DVec3::splat(map.resolution.into()));
            let place = source.place(&track.spec.key.path, row.nanos) * map.corner.affine() * cell;
            let level = DAffine2::from_cols(place.x_axis.xz(), place.z_axis.xz(), place.translation.xz());
            if storey.is_none_or(|storey| storey.holds(place.translation)) {
                return Ok(Some(Self::Map(map, level)));
            }
            last.get_or_insert(Self::Map(map, level));
        }
        Ok(last)
    }

    /// Whether it may have ceilings and storeys.
    pub fn is_indoors(&self) -> bool {
        match self {
            Self::Nothing => false,
            Self::Map(..) => true,
            Self::Scene { bounds, .. } => bounds.is_none_or(|bounds| bounds.size().max_element() <= WIDEST_BUILDING),
        }
    }

    /// The height above which it would hide these places.
    pub fn ceiling(&self, places: impl Iterator<Item = DVec3>, storey: Option<Storey>) -> Option<f64> {
        let highest = || places.map(|place| place.y).reduce(f64::max).filter(|_| self.is_indoors());
        storey.map(|storey| storey.0).or_else(highest).map(|height| height + HEADROOM)
    }

    /// Points of the plan that enclose all that is known.
    pub fn outline(&self) -> Vec<DVec2> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Scene { bounds, .. } => bounds.iter().flat_map(Bounds::corners).map(|corner| corner.xz()).collect(),
            Self::Map(map, level) => {
                let is_known = |cell: &u8| *cell != Occupancy::UNKNOWN;
                let ends = map.cells.chunks(map.columns.max(1) as usize).enumerate().filter_map(|(row, cells)| {
                    let columns = [cells.iter().position(is_known)?, cells.iter().rposition(is_known)?];
                    Some(columns.map(|column| level.transform_point2(DVec2::new(column as f64, row as f64) + 0.5)))
                });
                ends.flatten().collect()
            }
        }
    }
}

/// Where a pixel covers several cells, it shows an obstacle among them, so that thin walls survive.
pub fn map_picture(map: &Occupancy, level: &DAffine2, crop: &Crop, pixels: UVec2) -> RgbaImage {
    let to_cells = level.inverse() * crop.plan_from_pixel(pixels);
    let (corner, across, down) = (to_cells.translation, to_cells.x_axis, to_cells.y_axis);
    let samples = across.length().ceil().clamp(1.0, 8.0) as u32;
    let cell = |x: f64, y: f64| {
        let (column, row) = (corner.x + across.x * x + down.x * y, corner.y + across.y * x + down.y * y);
        let is_inside = column >= 0.0 && row >= 0.0 && column < map.columns.into() && row < map.rows.into();
        if is_inside { map.cells[row as usize * map.columns as usize + column as usize] } else { Occupancy::UNKNOWN }
    };
    // A map without unknown cells has no use for their grey, and is better left on plain paper.
    let has_unknown = map.cells.contains(&Occupancy::UNKNOWN);
    RgbaImage::from_fn(pixels.x, pixels.y, |x, y| {
        let offset = |index: u32| (f64::from(index) + 0.5) / f64::from(samples);
        let covered = (0..samples * samples)
            .map(|at| cell(f64::from(x) + offset(at % samples), f64::from(y) + offset(at / samples)));
        let least = if has_unknown { Occupancy::UNKNOWN } else { Occupancy::FREE };
        let grey = CELL_GREYS[usize::from(covered.fold(least, u8::max).min(Occupancy::OCCUPIED))];
        Rgba([grey, grey, grey, 255])
    })
}

/// Tells one scene from another.
#[derive(PartialEq)]
pub struct Signature {
    bounds: Bounds,
    vertex_sum: DVec3,
}

impl Signature {
    /// Of the meshes that stand still, if there are any.
    pub fn of(source: &Source) -> Result<Option<Self>> {
        let Some(Ground::Scene { layers, .. }) = Ground::scene(0, source, &[LayerKind::Mesh]) else { return Ok(None) };
        let still = layers.iter().filter(|key| frames::carriers(&source.shelf, &key.path).is_empty());
        let (mut bounds, mut vertex_sum) = (None, DVec3::ZERO);
        for row in still.filter_map(|key| source.track(&key.path, key.kind)).flat_map(|track| track.shown(source.now)) {
            let LayerData::Mesh(mesh) = row.read()?.1 else { continue };
            bounds = bounds.into_iter().chain(mesh.bounds()).reduce(Bounds::union);
            vertex_sum +=
                mesh.parts.iter().flat_map(|part| part.positions.iter()).map(|at| at.as_dvec3()).sum::<DVec3>();
        }
        Ok(bounds.map(|bounds| Self { bounds: bounds.transformed(&source.upright()), vertex_sum }))
    }

    pub fn has_outline_of(&self, other: &Self) -> bool {
        let (own, other) = (self.bounds, other.bounds);
        (own.min - other.min).abs().max((own.max - other.max).abs()).max_element() <= 0.05 * own.size().max_element()
    }
}
