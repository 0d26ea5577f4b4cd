//! Images and depth as text: thumbnails for spans, and whole ones for events.

use base64::prelude::{BASE64_STANDARD, Engine};
use canvas_graph::board::THUMBNAIL_SIDE;
use canvas_model::{Depth, Image};
use canvas_spatial::colormap::Colormap;
use image::{
    ExtendedColorType, ImageBuffer, ImageEncoder, Rgb, RgbImage,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
    imageops,
};

const THUMBNAIL_QUALITY: u8 = 70;
const WHOLE_QUALITY: u8 = 85;

fn jpeg(pixels: &[u8], width: u32, height: u32, quality: u8) -> Option<String> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality).encode(pixels, width, height, ExtendedColorType::Rgb8).ok()?;
    Some(BASE64_STANDARD.encode(bytes))
}

fn shrunk(width: u32, height: u32) -> [u32; 2] {
    let longest = width.max(height).max(THUMBNAIL_SIDE);
    [width, height].map(|side| (side * THUMBNAIL_SIDE / longest).max(1))
}

fn pixels_of(image: &Image) -> Option<ImageBuffer<Rgb<u8>, &[u8]>> {
    let is_rgb = image.data.len() as u64 == u64::from(image.width) * u64::from(image.height) * 3;
    ImageBuffer::from_raw(image.width, image.height, &image.data[..]).filter(|_| is_rgb)
}

/// The image has passed a row's check.
pub(crate) fn image_thumbnail(image: &Image) -> Option<String> {
    let [width, height] = shrunk(image.width, image.height);
    jpeg(&imageops::thumbnail(&pixels_of(image)?, width, height), width, height, THUMBNAIL_QUALITY)
}

/// With the nearest and the farthest reading. The depth has passed a row's check.
pub(crate) fn depth_thumbnail(depth: &Depth) -> Option<(String, [f32; 2])> {
    let is_reading = |metres: &f32| *metres > 0.0 && metres.is_finite();
    let readings = depth.metres.iter().copied().filter(is_reading);
    let (near, far) = readings.fold((f32::MAX, 0.0_f32), |(near, far), metres| (near.min(metres), far.max(metres)));
    let ([width, height], table) = (shrunk(depth.width, depth.height), Colormap::Field.table());
    let pixels = RgbImage::from_fn(width, height, |x, y| {
        let metres = depth.metres[(y * depth.height / height * depth.width + x * depth.width / width) as usize];
        Rgb(if is_reading(&metres) { table[usize::from((metres / far * 255.0) as u8)] } else { [0; 3] })
    });
    Some((jpeg(&pixels, width, height, THUMBNAIL_QUALITY)?, [near.min(far), far]))
}

pub(crate) fn whole_image(image: &Image) -> Option<String> {
    jpeg(&pixels_of(image)?, image.width, image.height, WHOLE_QUALITY)
}

/// A 16-bit PNG of millimetres.
pub(crate) fn whole_depth(depth: &Depth) -> Option<String> {
    let samples: Vec<_> =
        depth.metres.iter().flat_map(|metres| ((metres * 1e3).round() as u16).to_ne_bytes()).collect();
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes).write_image(&samples, depth.width, depth.height, ExtendedColorType::L16).ok()?;
    Some(BASE64_STANDARD.encode(bytes))
}
