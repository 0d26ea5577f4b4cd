//! Points, and depth as points.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat4, DVec4},
    prelude::*,
};
use canvas_link::{Layer, Notices, Pace, Preferences, RowCache, Waker, WorldRef, Worlds};
use canvas_model::{Bounds, ColorBy, Level, Mode};
use canvas_reading::Sweep;
use canvas_recording::{Newest, Sample, Track, Weigh};
use canvas_render::{CloudDraw, Drawn, PointColor, Scene};
use canvas_space::Annotations;
use canvas_spatial::{cloud::Cloud, colormap::Colormap};
use canvas_widgets::{
    labels::Tag,
    text::{caption, number},
    theme::opaque,
};

use crate::{Stage, fusion::Fusion, in_order, row_ids};

struct Batched {
    cloud: Arc<Cloud>,
    /// What it was made from.
    rows: Vec<Sample>,
    attributes: Vec<String>,
    /// The attribute that stands in for the intensity, and what has been taken off its values.
    shown: Option<(String, f64)>,
}

impl Batched {
    fn new(sweeps: Vec<Sweep>, color_by: &ColorBy) -> Result<Self, String> {
        let mut rows = sweeps.iter().map(Sweep::points).collect::<Result<Vec<_>, _>>()?;
        let first = rows.first().map_or(&[][..], |row| &row.attributes);
        let attributes = first.iter().map(|attribute| attribute.name.clone()).collect();
        let chosen = first.iter().find(|one| matches!(color_by, ColorBy::Scalar(name) if *name == one.name));
        // Times are too large for f32.
        let shown =
            chosen.map(|one| (one.name.clone(), one.values.get(0).filter(|base| base.is_finite()).unwrap_or(0.0)));
        for ((name, base), row) in shown.iter().cycle().zip(&mut rows) {
            let values = row.attributes.iter().find(|one| one.name == *name).map(|one| &one.values);
            let value = |index| values.and_then(|values| values.get(index)).map_or(0.0, |value| (value - base) as f32);
            row.intensities = (0..row.positions.len()).map(value).collect();
        }
        let cloud = Cloud::new(&rows).into();
        Ok(Self { cloud, rows: sweeps.into_iter().map(|sweep| sweep.row).collect(), attributes, shown })
    }
}

impl Weigh for Batched {
    fn bytes(&self) -> usize {
        self.cloud.batches.iter().map(|batch| size_of_val(&*batch.points) + size_of_val(&*batch.sources)).sum()
    }
}

#[derive(Component, Default)]
pub struct CloudLayer {
    batched: Newest<Batched>,
    fusion: Option<Fusion>,
    /// How many points show at the playhead.
    pub shown: usize,
    pub has_colors: bool,
    pub has_intensity: bool,
}

impl CloudLayer {
    /// The names of what else is known of each point.
    pub fn attributes(&self) -> &[String] {
        self.batched.value.as_ref().map_or(&[], |batched| &batched.attributes)
    }

    pub(crate) fn row(&self, index: u32) -> Option<&Sample> {
        self.batched.value.as_ref()?.rows.get(index as usize)
    }
}

pub(crate) fn draw(
    worlds: Worlds,
    mut stages: Query<&mut Stage>,
    mut layers: Query<(Entity, &Layer, &mut CloudLayer)>,
    (mut cache, mut pace, mut notices): (ResMut<RowCache>, ResMut<Pace>, ResMut<Notices>),
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    (waker, preferences): (Res<Waker>, Res<Preferences>),
) {
    for (entity, Layer { world, track }, mut layer) in in_order(layers.iter_mut(), &worlds) {
        let (Some(world), Ok(mut stage)) = (worlds.get(*world), stages.get_mut(*world)) else { continue };
        let (style, rows) = (world.style(track), track.shown(world.now()));
        if style.hidden {
            continue;
        }
        let layer = &mut *layer;
        let single;
        let (clouds, pose): (&[Arc<Cloud>], _) = if track.spec.mode == Mode::Accumulate {
            // Fusing reads every row, which a world that is out of sight, or a speck, can do without.
            if layer.fusion.is_none() && !stage.close {
                continue;
            }
            let fusion = layer.fusion.get_or_insert_with(|| Fusion::new(&world, waker.clone()));
            fusion.update(&world, track, &waker).into_iter().for_each(|cause| notices.tell(Level::Error, cause));
            let fused = fusion.rows(track);
            if fusion.is_busy() && fused < rows.len() {
                pace.waiting = true;
                // A live world is always a row or two behind.
                if rows.len() - fused > 8 {
                    stage.preparing = Some(Some(fused as f32 / rows.len() as f32));
                }
            }
            (fusion.until(world.now()), DAffine3::IDENTITY)
        } else {
            let sweeps: Vec<_> = rows.iter().map(|row| Sweep::new(world, track, row)).collect();
            let color_by = if let ColorBy::Scalar(_) = style.color_by { style.color_by.clone() } else { ColorBy::Auto };
            let key = (row_ids(rows), sweeps.last().map(Sweep::companions), color_by.clone());
            let batch = move || Batched::new(sweeps, &color_by);
            let Some(batched) = layer.batched.follow(&mut cache, key, || batch) else {
                stage.preparing = stage.preparing.or(layer.batched.is_pending().then_some(None));
                continue;
            };
            // A scan stays where it was taken; a static cloud rides on its frame.
            let taken = if track.spec.mode == Mode::Static { None } else { batched.rows.last() };
            single = [batched.cloud.clone()];
            (&single, world.pose(&track.spec.key.path, taken.map_or(world.now(), |row| row.nanos)))
        };
        layer.shown = clouds.iter().map(|cloud| cloud.len()).sum();
        let Some(first) = clouds.iter().find(|cloud| !cloud.is_empty()) else { continue };
        let attribute = layer.batched.value.as_ref().and_then(|batched| batched.shown.as_ref());
        layer.has_colors = first.has_colors;
        layer.has_intensity = if attribute.is_some() { layer.has_intensity } else { first.intensity_range.is_some() };
        let core = || clouds.iter().filter_map(|cloud| cloud.core).reduce(Bounds::union);
        let (color, legend) = coloring(&world, track, (first, attribute), opaque(preferences.palette().accent), || {
            let heights = if track.spec.mode == Mode::Static { None } else { world.state.info.bounds };
            let heights = heights.or(core().map(|core| core.transformed(&pose)));
            let heights = heights.map(|bounds| bounds.transformed(&world.state.upright()));
            let (low, high) = stage.kept.map_or((f64::MIN, f64::MAX), |kept| (kept.min.y, kept.max.y));
            heights.map_or((0.0, 1.0), |bounds| (bounds.min.y.max(low), bounds.max.y.min(high)))
        });
        annotations.legends.extend(legend.filter(|_| stage.close));
        let (to_canvas, clip) = (world.state.to_canvas() * pose, stage.clip(&world));
        // From the agent's own eye, its points would only hide the scene that they came from.
        if !(stage.seen_from_agent
            && track.spec.mode == Mode::Accumulate
            && scene.meshes.iter().any(|mesh| mesh.to_canvas == to_canvas))
        {
            let draw = |cloud: &Arc<Cloud>| CloudDraw { cloud: cloud.clone(), clip, color, size: style.size };
            let filled = clouds.iter().filter(|cloud| !cloud.is_empty());
            scene.clouds.extend(filled.map(|cloud| Drawn { owner: Some(entity), to_canvas, draw: draw(cloud) }));
        }
    }
}

/// `heights` gives the range to colour by, above the world's base.
fn coloring(
    world: &WorldRef,
    track: &Track,
    (cloud, attribute): (&Cloud, Option<&(String, f64)>),
    accent: [u8; 3],
    heights: impl FnOnce() -> (f64, f64),
) -> (PointColor, Option<Tag>) {
    let (style, path) = (world.state.style(&track.spec), &track.spec.key.path);
    let legend = |title: &str, low, high| {
        // Heights are the same for all of a world's clouds, and other measures are each one's own.
        let title = if path == "points" || title == "Height" { title.into() } else { format!("{title}, {path}") };
        Some(Tag::Legend { title, map: Colormap::Field, low, high })
    };
    match (&style.color_by, cloud.intensity_range) {
        (ColorBy::Solid, _) => (PointColor::Solid(style.color.unwrap_or(accent)), None),
        (ColorBy::Scalar(_), Some((low, high))) if let Some((name, base)) = attribute => {
            let [low, high] = [low, high].map(|end| number(base + f64::from(end), None));
            (PointColor::Intensity, legend(&caption(name), low, high))
        }
        (ColorBy::Auto, _) if cloud.has_colors => (PointColor::Own, None),
        (ColorBy::Auto | ColorBy::Intensity, Some((low, high))) if low < high => {
            (PointColor::Intensity, legend("Intensity", number(low.into(), None), number(high.into(), None)))
        }
        _ => {
            let (low, high) = heights();
            if high - low < 1e-6 {
                return (PointColor::Solid(accent), None);
            }
            let ramp = DVec4::new(0.0, 1.0, 0.0, -low) / (high - low);
            let on_canvas = DMat4::from(world.state.placement.affine().inverse()).transpose() * ramp;
            // The legend gives heights as the data has them.
            let base = -world.state.upright().translation.y;
            let metres =
                |height: f64| format!("{} m", number(height + base, Some(if high - low < 1.0 { 2 } else { 1 })));
            (PointColor::Height(on_canvas), legend("Height", metres(low), metres(high)))
        }
    }
}
