//! Images, depth images, masks and maps in the scene.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_feeds::pictures::{Meaning, depth_range, picture};
use canvas_link::{Layer, Preferences, RowCache, WorldRef, Worlds};
use canvas_model::LayerKind;
use canvas_recording::{Cache, Newest, Track, Weigh};
use canvas_render::{Drawn, Face, Picture, Quad, Scene};
use canvas_space::Annotations;
use canvas_spatial::colormap::Colormap;
use canvas_widgets::{labels::Tag, text};
use egui::Color32;

use crate::{Stage, in_order, poses, read};

pub struct Pictured {
    pub picture: Arc<Picture>,
    pub meaning: Meaning,
}

impl Weigh for Pictured {
    fn bytes(&self) -> usize {
        self.picture.bytes()
    }
}

/// The metres that a depth layer's colours span.
struct Far(f32);

impl Weigh for Far {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// The picture of an image, depth, mask or map layer at `nanos`.
pub fn follow(
    newest: &mut Newest<Pictured>,
    cache: &mut Cache,
    track: &Track,
    nanos: u64,
    tint: Color32,
) -> Option<Arc<Pictured>> {
    let row = track.until(nanos).last()?;
    let tint = if track.spec.key.kind == LayerKind::Occupancy { tint } else { Color32::WHITE };
    let far = if track.spec.key.kind == LayerKind::Depth {
        let first = &track.samples()[0];
        let measure = || {
            let first = first.clone();
            move || Ok(Far(depth_range(&read(&first)?)))
        };
        let Some(far) = cache.fetch(first.address()?.id(), measure).ready() else { return newest.value.clone() };
        far.0
    } else {
        0.0
    };
    newest.follow(cache, (row.address()?.id(), tint), || {
        let row = row.clone();
        move || {
            let (pixels, meaning) = picture(&read(&row)?, far, tint)?;
            Ok(Pictured { picture: Picture::new(pixels).into(), meaning })
        }
    })
}

#[derive(Component, Default)]
pub(crate) struct PictureLayer(Newest<Pictured>);

pub(crate) fn draw(
    worlds: Worlds,
    stages: Query<&Stage>,
    mut layers: Query<(Entity, &Layer, &mut PictureLayer)>,
    mut cache: ResMut<RowCache>,
    mut scene: ResMut<Scene>,
    preferences: Res<Preferences>,
    mut annotations: ResMut<Annotations>,
) {
    for (entity, Layer { world, track }, mut layer) in in_order(layers.iter_mut(), &worlds) {
        let (Some(world), Ok(stage)) = (worlds.get(*world), stages.get(*world)) else { continue };
        let (style, path) = (world.style(track), &track.spec.key.path);
        if style.hidden || stage.seen_from_agent {
            continue;
        }
        let own = style.color.map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
        let tint = own.unwrap_or(preferences.palette().accent);
        let Some(pictured) = follow(&mut layer.0, &mut cache, track, world.now(), tint) else { continue };
        let (title, figure) = (|| text::caption(path), |value: f32| text::number(value.into(), None));
        if stage.close {
            let ramp = |(low, high)| Tag::Legend {
                title: title(),
                map: Colormap::Field,
                low: figure(low),
                high: figure(high),
            };
            annotations.legends.extend(pictured.meaning.range.map(ramp));
            let classes = || Tag::Classes { title: title(), classes: pictured.meaning.classes.clone() };
            annotations.legends.extend((!pictured.meaning.classes.is_empty()).then(classes));
        }
        let (to_canvas, quad) = match pictured.meaning.laid {
            Some((laid, size)) => (world.to_canvas(path) * laid, Quad { lift: 8.0, ..Quad::new(Vec2::ZERO, size) }),
            None => image_quad(&world, path, pictured.picture.size()),
        };
        let draw =
            Quad { face: Face::Picture(pictured.picture.clone()), opacity: style.opacity.unwrap_or(1.0), ..quad };
        scene.quads.push(Drawn { owner: Some(entity), to_canvas, draw });
    }
}

/// An image fills its camera's frustum. Without a camera it stands upright, a metre wide.
fn image_quad(world: &WorldRef, path: &str, [width, height]: [u32; 2]) -> (DAffine3, Quad) {
    let (corner, size) = match world.pinhole(path) {
        Some(pinhole) => {
            let [top_left, _, bottom_right, _] = poses::frustum_corners(world, &pinhole);
            (top_left, (bottom_right - top_left).truncate().abs().as_vec2())
        }
        None => {
            let size = Vec2::new(1.0, height as f32 / width as f32);
            (DVec3::new(-0.5, size.y.into(), 0.0), size)
        }
    };
    let plane = DAffine3::from_translation(corner) * DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0));
    (world.to_canvas(path) * plane, Quad { solid: true, ..Quad::new(Vec2::ZERO, size) })
}
