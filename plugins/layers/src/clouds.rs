//! Points, and depth as points.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat4, DVec4},
    prelude::*,
};
use canvas_clouds::{Shown, exceed, show_attribute};
use canvas_link::{Layer, Notices, Pace, Preferences, RowCache, Waker, WorldRef, Worlds};
use canvas_model::{Bounds, ColorBy, LayerKind, Level, Mode};
use canvas_reading::Sweep;
use canvas_recording::{Newest, Sample, Track, Weigh};
use canvas_render::{CloudDraw, Drawn, PointColor, Scene, TreeDraw};
use canvas_space::Annotations;
use canvas_spatial::{cloud::Cloud, colormap::Colormap};
use canvas_widgets::{
    labels::Tag,
    text::{caption, number},
    theme::opaque,
};

use crate::{CloudRoom, Stage, fusion::Fusion, in_order, large::Large, row_ids};

#[derive(Default)]
struct Batched {
    cloud: Arc<Cloud>,
    /// What it was made from.
    rows: Vec<Sample>,
    attributes: Vec<String>,
    shown: Option<Shown>,
    /// Its rows are more than may be held, and were not read.
    is_large: bool,
}

impl Batched {
    fn new(sweeps: Vec<Sweep>, attribute: Option<&str>, most_bytes: Option<u64>) -> Result<Self, String> {
        if most_bytes.is_some_and(|bytes| exceed(sweeps.iter().map(|sweep| &sweep.row), bytes)) {
            return Ok(Self { is_large: true, ..default() });
        }
        let mut rows = sweeps.iter().map(Sweep::points).collect::<Result<Vec<_>, _>>()?;
        let attributes = rows.iter().take(1).flat_map(|row| &row.attributes).map(|one| one.name.clone()).collect();
        let shown = rows.first().zip(attribute).and_then(|(first, name)| Shown::of(first, name));
        shown.iter().for_each(|shown| rows.iter_mut().for_each(|row| show_attribute(row, shown)));
        let cloud = Cloud::new(&rows).into();
        Ok(Self {
            cloud,
            rows: sweeps.into_iter().map(|sweep| sweep.row).collect(),
            attributes,
            shown,
            is_large: false,
        })
    }
}

impl Weigh for Batched {
    fn bytes(&self) -> usize {
        self.cloud.bytes()
    }
}

#[derive(Component, Default)]
pub struct CloudLayer {
    batched: Newest<Batched>,
    fusion: Option<Fusion>,
    /// Once it has anything to show, `batched` goes.
    large: Option<Large>,
    /// How many points show at the playhead.
    pub shown: usize,
    pub has_colors: bool,
    pub has_intensity: bool,
}

impl CloudLayer {
    /// The names of what else is known of each point.
    pub fn attributes(&self) -> &[String] {
        let held = self.batched.value.as_ref().map(|batched| &batched.attributes[..]);
        held.or(self.large.as_ref().map(|large| large.grove.attributes())).unwrap_or_default()
    }

    pub(crate) fn row<'a>(&'a self, track: &'a Track, index: u32) -> Option<&'a Sample> {
        self.batched.value.as_ref().map_or(track.samples(), |batched| &batched.rows).get(index as usize)
    }
}

pub(crate) fn draw(
    worlds: Worlds,
    mut stages: Query<&mut Stage>,
    mut layers: Query<(Entity, &Layer, &mut CloudLayer)>,
    (mut cache, mut pace, mut notices): (ResMut<RowCache>, ResMut<Pace>, ResMut<Notices>),
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    (waker, preferences, room): (Res<Waker>, Res<Preferences>, Res<CloudRoom>),
) {
    let held = |layer: &CloudLayer| layer.batched.value.as_ref().map_or(0, |batched| batched.cloud.bytes() as u64);
    let statics = layers.iter().filter(|(_, layer, _)| layer.track.spec.mode == Mode::Static);
    let mut held_bytes: u64 = statics.map(|(.., layer)| held(layer)).sum();
    for (entity, Layer { world, track }, mut layer) in in_order(layers.iter_mut(), &worlds) {
        let (Some(world), Ok(mut stage)) = (worlds.get(*world), stages.get_mut(*world)) else { continue };
        let (style, rows) = (world.style(track), track.shown(world.now()));
        if style.hidden {
            layer.large.take_if(|large| large.grove.has_failed());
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
            let behind = if fusion.is_busy() { rows.len().saturating_sub(fused) } else { 0 };
            pace.waiting |= behind > 0;
            // A live world is always a row or two behind.
            let has_backlog = behind > 8;
            if has_backlog {
                stage.preparing = Some(Some(fused as f32 / rows.len() as f32));
            }
            (fusion.until(world.now(), has_backlog), DAffine3::IDENTITY)
        } else {
            let attribute = if let ColorBy::Scalar(name) = &style.color_by { Some(name.as_str()) } else { None };
            let is_static = track.spec.mode == Mode::Static;
            let mut is_large = layer.large.is_some();
            if !is_large {
                let sweeps: Vec<_> = rows.iter().map(|row| Sweep::new(world, track, row)).collect();
                let key = (row_ids(rows), sweeps.last().map(Sweep::companions), attribute);
                let most_bytes = (is_static && track.spec.key.kind == LayerKind::Points)
                    .then(|| room.left(held_bytes.saturating_sub(held(layer))));
                let (attribute, before) = (attribute.map(str::to_owned), layer.batched.value.clone());
                let batch = move || Batched::new(sweeps, attribute.as_deref(), most_bytes);
                is_large = layer.batched.follow(&mut cache, key, || batch).is_some_and(|batched| batched.is_large);
                if is_large {
                    layer.batched = Newest::default();
                    layer.batched.value = before;
                } else if most_bytes.is_some() && layer.batched.value.is_none() {
                    held_bytes += rows.iter().filter_map(Sample::address).map(|row| row.stored_bytes()).sum::<u64>();
                }
            }
            if is_large {
                layer.large.take_if(|large| !large.is_of(track, attribute));
                let grove = &mut layer.large.get_or_insert_with(|| Large::new(&room, track, attribute, &waker)).grove;
                if let Err(cause) = grove.update(rows, world.is_live() || world.layers.partial) {
                    let (name, path) = (&world.state.info.name, &track.spec.key.path);
                    notices.tell(Level::Error, format!("{name}: only part of {path} can be shown: {cause:#}"));
                }
                layer.batched.value.take_if(|_| grove.points() > 0);
                pace.waiting |= grove.progress().is_some();
                // A live world is always a few rows behind.
                let progress = grove.progress().filter(|_| !world.is_live() || grove.trees().next().is_none());
                stage.preparing = progress.map(Some).or(stage.preparing);
            }
            let batched = layer.batched.value.as_ref();
            if batched.is_none() && !is_large {
                stage.preparing = stage.preparing.or(layer.batched.is_pending().then_some(None));
                continue;
            }
            // A scan stays where it was taken; a static cloud rides on its frame.
            let taken = batched.and_then(|batched| batched.rows.last()).filter(|_| !is_static);
            single = batched.map(|batched| &batched.cloud).or_else(|| layer.large.as_ref()?.grove.preview()).cloned();
            (single.as_slice(), world.pose(&track.spec.key.path, taken.map_or(world.now(), |row| row.nanos)))
        };
        let grove = layer.large.as_ref().map(|large| &large.grove).filter(|grove| grove.points() > 0);
        layer.shown = grove.map_or_else(|| clouds.iter().map(|cloud| cloud.len()).sum(), |grove| grove.points());
        let trees = || grove.into_iter().flat_map(|grove| grove.trees());
        let all = || clouds.iter().chain(trees().map(|(_, tree)| &tree.overview));
        let Some(first) = all().find(|cloud| !cloud.is_empty()) else { continue };
        let attribute = layer.batched.value.as_ref().map_or_else(|| grove?.shown(), |batched| batched.shown.as_ref());
        layer.has_colors = first.has_colors;
        layer.has_intensity = if attribute.is_some() { layer.has_intensity } else { first.intensity_range.is_some() };
        let core = || all().filter_map(|cloud| cloud.core).reduce(Bounds::union);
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
            let trees = trees().map(|(first_row, tree)| TreeDraw::new(tree, first_row, draw(&tree.overview)));
            scene.trees.extend(trees.map(|draw| Drawn { owner: Some(entity), to_canvas, draw }));
        }
    }
}

/// `heights` gives the range to colour by, above the world's base.
fn coloring(
    world: &WorldRef,
    track: &Track,
    (cloud, attribute): (&Cloud, Option<&Shown>),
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
        (ColorBy::Scalar(_), Some((low, high))) if let Some(Shown { name, base }) = attribute => {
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
