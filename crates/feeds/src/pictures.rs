//! Images, depth images, masks and maps as pixels, with what their colours mean.

use canvas_model::{Depth, Image, LayerData, Occupancy, Pose};
use canvas_spatial::colormap::Colormap;
use canvas_widgets::cards::{FeedData, Texture};
use egui::{Color32, TextureId};
use glam::{DAffine3, UVec2, Vec2};
use image::RgbaImage;

use crate::beliefs;

/// The metres that a depth picture's colours span: the first of these that holds nearly all of the layer's first frame.
const DEPTH_RANGES: [f32; 4] = [8.0, 20.0, 100.0, 1000.0];
/// An occupancy map's colour, which shows on a card of either theme.
pub const MAP_TINT: Color32 = Color32::from_rgb(0x7a, 0x86, 0x9c);
/// A map's cells are drawn this many texels wide, so that they keep their edges.
const TEXELS_PER_CELL: u32 = 2;

/// What a picture's pixels stand for.
#[derive(Default)]
pub struct Meaning {
    /// Of the data, in pixels or cells. The picture may be coarser or finer.
    pub size: [u32; 2],
    /// For depth and value maps, what the colours span.
    pub range: Option<(f32, f32)>,
    pub classes: Vec<(String, Color32)>,
    /// For a map: from the picture's plane to the layer's frame, and the size in metres.
    pub laid: Option<(DAffine3, Vec2)>,
}

impl Meaning {
    fn of(size: [u32; 2]) -> Self {
        Self { size, ..Default::default() }
    }

    fn of_map(size: [u32; 2], corner: Pose, resolution: f32) -> Self {
        let plane = corner.affine() * DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2);
        Self { laid: Some((plane, UVec2::from(size).as_vec2() * resolution)), ..Self::of(size) }
    }

    pub fn feed<'a>(&self, id: TextureId) -> FeedData<'a> {
        let texture = Texture { id, size: self.size.map(|side| side as f32).into() };
        FeedData::Picture { texture, range: self.range, classes: self.classes.clone() }
    }
}

/// The pixels have premultiplied alpha. `far` is a depth layer's [`depth_range`], and `tint` an occupancy map's colour.
pub fn picture(row: &LayerData, far: f32, tint: Color32) -> Result<(RgbaImage, Meaning), String> {
    let (meaning, colors) = match row {
        LayerData::Image(image) => return Ok((decoded(image)?, Meaning::of([image.width, image.height]))),
        LayerData::Depth(depth) => {
            let meaning = Meaning { range: Some((0.0, far)), ..Meaning::of([depth.width, depth.height]) };
            return Ok((depth_pixels(depth, far), meaning));
        }
        LayerData::Occupancy(map) => {
            (Meaning::of_map([map.columns, map.rows], map.corner, map.resolution), occupancy_colors(map, tint))
        }
        LayerData::ValueMap(map) => {
            let (colors, range) = beliefs::value_colors(map);
            let laid = Meaning::of_map([map.columns, map.rows], map.corner, map.resolution);
            (Meaning { range: Some(range), ..laid }, colors)
        }
        LayerData::ClassMap(map) => {
            let (colors, classes) = beliefs::class_colors(&map.ids, &map.classes, true);
            (Meaning { classes, ..Meaning::of_map([map.columns, map.rows], map.corner, map.resolution) }, colors)
        }
        LayerData::Mask(mask) => {
            let (colors, classes) = beliefs::class_colors(&mask.ids, &mask.classes, false);
            (Meaning { classes, ..Meaning::of([mask.width, mask.height]) }, colors)
        }
        other => return Err(format!("a {} row is not a picture", other.kind().name())),
    };
    let [columns, rows] = meaning.size;
    let texels = if columns.max(rows) > 1024 { 1 } else { TEXELS_PER_CELL };
    let texel = |x, y| image::Rgba(colors[(y / texels * columns + x / texels) as usize].to_array());
    Ok((RgbaImage::from_fn(columns * texels, rows * texels, texel), meaning))
}

/// The metres that a depth layer's colours span, from its first row.
pub fn depth_range(first: &LayerData) -> f32 {
    let LayerData::Depth(depth) = first else { return DEPTH_RANGES[0] };
    let measured = depth.metres.iter().step_by(7).filter(|metres| **metres > 0.0).map(|metres| f64::from(*metres));
    let far = canvas_spatial::cloud::middle_range(measured).map_or(5.0, |(_, far)| far as f32);
    DEPTH_RANGES.into_iter().find(|range| *range >= far * 0.7).unwrap_or(far)
}

fn decoded(image: &Image) -> Result<RgbaImage, String> {
    let mut pixels = canvas_formats::decode_image(image)?;
    for image::Rgba([color @ .., alpha]) in pixels.pixels_mut().filter(|pixel| pixel[3] < 255) {
        *color = color.map(|value| (u16::from(value) * u16::from(*alpha) / 255) as u8);
    }
    Ok(pixels)
}

fn depth_pixels(depth: &Depth, far: f32) -> RgbaImage {
    let table = Colormap::Field.table();
    RgbaImage::from_fn(depth.width, depth.height, |x, y| {
        let metres = depth.metres[(y * depth.width + x) as usize];
        let [red, green, blue] = if metres > 0.0 { table[usize::from((metres / far * 255.0) as u8)] } else { [0; 3] };
        [red, green, blue, 255].into()
    })
}

fn occupancy_colors(map: &Occupancy, tint: Color32) -> Vec<Color32> {
    let (free, occupied) = (tint.gamma_multiply(0.13), tint.gamma_multiply(0.9));
    let color = |cell: &_| match *cell {
        Occupancy::UNKNOWN => Color32::TRANSPARENT,
        Occupancy::FREE => free,
        _ => occupied,
    };
    map.cells.iter().map(color).collect()
}
