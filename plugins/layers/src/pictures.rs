//! Images, depth images, masks and maps as pictures.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{Layer, Preferences, RowCache, WorldRef, Worlds};
use canvas_model::{Depth, LayerData, LayerKind, Occupancy, Pose};
use canvas_recording::{Cache, Newest, Track, Weigh};
use canvas_render::{Drawn, Face, Picture, Quad, Scene};
use canvas_space::Annotations;
use canvas_spatial::colormap::Colormap;
use canvas_widgets::{labels::Tag, text};
use egui::Color32;

use crate::{Stage, beliefs, poses, read};

/// The metres that a depth picture's colours span: the first of these that holds nearly all of the layer's first frame.
const DEPTH_RANGES: [f32; 4] = [8.0, 20.0, 100.0, 1000.0];
/// A map's cells are drawn this many texels wide, so that they keep their edges.
const TEXELS_PER_CELL: u32 = 2;

pub struct Pictured {
    pub picture: Arc<Picture>,
    /// Of the data, in pixels or cells. The picture may be coarser or finer.
    pub size: [u32; 2],
    /// For depth and value maps, what the colours span.
    pub range: Option<(f32, f32)>,
    pub classes: Vec<(String, Color32)>,
    /// For a map: from the picture's plane to the layer's frame, and the size in metres.
    laid: Option<(DAffine3, Vec2)>,
}

impl Pictured {
    fn of(picture: Picture) -> Self {
        Self { size: picture.size(), picture: picture.into(), range: None, classes: Vec::new(), laid: None }
    }

    fn of_cells(columns: u32, rows: u32, color: impl Fn(usize) -> Color32) -> Self {
        let texels = if columns.max(rows) > 1024 { 1 } else { TEXELS_PER_CELL };
        let texel = |x, y| image::Rgba(color((y / texels * columns + x / texels) as usize).to_array());
        let pixels = image::RgbaImage::from_fn(columns * texels, rows * texels, texel);
        Self { size: [columns, rows], ..Self::of(Picture::new(pixels)) }
    }

    fn laid_at(self, corner: Pose, resolution: f32) -> Self {
        let plane = corner.affine() * DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2);
        Self { laid: Some((plane, UVec2::from(self.size).as_vec2() * resolution)), ..self }
    }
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
        move || match read(&row)? {
            LayerData::Image(image) => Picture::decode(&image)
                .map(|picture| Pictured { size: [image.width, image.height], ..Pictured::of(picture) }),
            LayerData::Depth(depth) => Ok(depth_picture(&depth, far)),
            LayerData::Occupancy(map) => Ok(map_picture(&map, tint)),
            LayerData::ValueMap(map) => {
                let (colors, range) = beliefs::value_colors(&map);
                let cells = Pictured::of_cells(map.columns, map.rows, |cell| colors[cell]);
                Ok(Pictured { range: Some(range), ..cells.laid_at(map.corner, map.resolution) })
            }
            LayerData::ClassMap(map) => {
                let (colors, classes) = beliefs::class_colors(&map.ids, &map.classes, true);
                let cells = Pictured::of_cells(map.columns, map.rows, |cell| colors[cell]);
                Ok(Pictured { classes, ..cells.laid_at(map.corner, map.resolution) })
            }
            LayerData::Mask(mask) => {
                let (colors, classes) = beliefs::class_colors(&mask.ids, &mask.classes, false);
                Ok(Pictured { classes, ..Pictured::of_cells(mask.width, mask.height, |pixel| colors[pixel]) })
            }
            other => Err(format!("a {} row is not a picture", other.kind().name())),
        }
    })
}

fn depth_range(first: &LayerData) -> f32 {
    let LayerData::Depth(depth) = first else { return DEPTH_RANGES[0] };
    let measured = depth.metres.iter().step_by(7).filter(|metres| **metres > 0.0).map(|metres| f64::from(*metres));
    let far = canvas_spatial::cloud::middle_range(measured).map_or(5.0, |(_, far)| far as f32);
    DEPTH_RANGES.into_iter().find(|range| *range >= far * 0.7).unwrap_or(far)
}

fn depth_picture(depth: &Depth, far: f32) -> Pictured {
    let table = Colormap::Field.table();
    let pixels = image::RgbaImage::from_fn(depth.width, depth.height, |x, y| {
        let metres = depth.metres[(y * depth.width + x) as usize];
        let [red, green, blue] = if metres > 0.0 { table[usize::from((metres / far * 255.0) as u8)] } else { [0; 3] };
        [red, green, blue, 255].into()
    });
    Pictured { range: Some((0.0, far)), ..Pictured::of(Picture::new(pixels)) }
}

fn map_picture(map: &Occupancy, tint: Color32) -> Pictured {
    let (free, occupied) = (tint.gamma_multiply(0.13), tint.gamma_multiply(0.9));
    let color = |cell: usize| match map.cells[cell] {
        Occupancy::UNKNOWN => Color32::TRANSPARENT,
        Occupancy::FREE => free,
        _ => occupied,
    };
    Pictured::of_cells(map.columns, map.rows, color).laid_at(map.corner, map.resolution)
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
    for (entity, Layer { world, track }, mut layer) in &mut layers {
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
            annotations.legends.extend(pictured.range.map(ramp));
            let classes = || Tag::Classes { title: title(), classes: pictured.classes.clone() };
            annotations.legends.extend((!pictured.classes.is_empty()).then(classes));
        }
        let (to_canvas, quad) = match pictured.laid {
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
