//! Images, depth images and the cameras that took them.

use std::io::Cursor;

use canvas_model::{Depth, Image, ImageEncoding, LayerData, LayerKind, Pinhole, limits};
use image::{DynamicImage, ImageFormat, ImageReader};

use super::pixels::{Layout, Raster};
use crate::{
    Result,
    schema::{Number, Value},
    topic::Topic,
};

/// Before a `compressedDepth` PNG: a format code, and the two numbers that turn its values into metres.
const DEPTH_HEADER: usize = 12;
/// Holds a PNG's header, or a depth header and a PNG's signature.
const SNIFFED: usize = 48;
/// Decoders take the room for all pixels first, so beyond this it must be in proportion to the message.
const TRUSTED_BYTES: u64 = 64 << 20;
const MOST_RATIO: u64 = 2000;

/// `None` if it is not calibrated.
pub(crate) fn pinhole(value: &Value) -> Option<Pinhole> {
    let pick = |matrix: &Value, at: [usize; 4]| at.map(|index| matrix.number_at(index).unwrap_or(0.0) as f32);
    let (width, height) = (value["width"].whole() as u32, value["height"].whole() as u32);
    // ROS counts from the middle of the first pixel.
    let pinhole = |[fx, fy, cx, cy]: [f32; 4]| Pinhole { width, height, fx, fy, cx: cx + 0.5, cy: cy + 0.5 };
    let both = [pick(&value["k"], [0, 4, 2, 5]), pick(&value["p"], [0, 5, 2, 6])].map(pinhole);
    both.into_iter().find(|pinhole| LayerData::Camera(*pinhole).check().is_ok())
}

fn is_named_depth(topic: &Topic) -> bool {
    topic.name.to_ascii_lowercase().contains("depth")
}

pub(super) fn raw_kind(topic: &Topic, value: &Value) -> Result<Option<LayerKind>> {
    if value["width"].whole() * value["height"].whole() == 0 {
        return Ok(None);
    }
    let is_depth = match Layout::of(value["encoding"].text())? {
        Layout::Grey(Number::U16) => value["encoding"].text() != "mono16" || is_named_depth(topic),
        layout => matches!(layout, Layout::Grey(Number::F32 | Number::F64)),
    };
    Ok(Some(if is_depth { LayerKind::Depth } else { LayerKind::Image }))
}

fn depth(width: u32, height: u32, metres: impl Iterator<Item = f32>) -> LayerData {
    let metres = metres.map(|metres| if metres.is_finite() && metres > 0.0 { metres } else { 0.0 }).collect();
    LayerData::Depth(Depth { width, height, metres })
}

pub(super) fn raw(kind: LayerKind, value: &Value) -> Result<LayerData> {
    let (layout, data) = (Layout::of(value["encoding"].text())?, value["data"].bytes());
    let [width, height, step, order] = ["width", "height", "step", "is_bigendian"].map(|name| value[name].whole());
    let raster = Raster::new(&data, width, height, step, layout.pixel_bytes())?;
    match (kind, layout) {
        (LayerKind::Depth, Layout::Grey(number)) => {
            let unit = if number == Number::U16 { 1e-3 } else { 1.0 };
            Ok(depth(
                width as u32,
                height as u32,
                raster.numbers(number, order != 0).map(|value| (value * unit) as f32),
            ))
        }
        (LayerKind::Depth, _) => Err("it is a colour image among depth images".into()),
        _ => layout.to_rgb(raster, order != 0).map(LayerData::Image),
    }
}

/// The format that the bytes have, whatever they are said to be, and where the picture starts in them.
fn sniff(value: &Value, data: &[u8]) -> Result<(ImageFormat, usize)> {
    let at = |start: usize| Some((image::guess_format(data.get(start..)?).ok()?, start));
    let known = |(format, _): &(_, _)| matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP);
    let found = at(0).filter(known).or_else(|| at(DEPTH_HEADER).filter(|(format, _)| *format == ImageFormat::Png));
    found.ok_or_else(|| format!("images in the format {:?} are not decoded", value["format"].text()))
}

pub(super) fn compressed_kind(topic: &Topic, value: &Value) -> Result<Option<LayerKind>> {
    let start = match &value["data"] {
        Value::Text(base64) => Value::Text(base64.get(..SNIFFED).unwrap_or(base64).into()).bytes().into_owned().into(),
        other => other.bytes(),
    };
    if start.is_empty() {
        return Ok(None);
    }
    let (format, offset) = sniff(value, &start)?;
    // A PNG's bit depth and colour type.
    let is_wide_grey = format == ImageFormat::Png && start.get(24..26) == Some(&[16, 0]);
    let is_depth = offset > 0 || (is_wide_grey && (is_named_depth(topic) || value["format"].text().contains("16UC1")));
    Ok(Some(if is_depth { LayerKind::Depth } else { LayerKind::Image }))
}

pub(super) fn compressed(kind: LayerKind, value: &Value) -> Result<LayerData> {
    let data = value["data"].bytes();
    let (format, start) = sniff(value, &data)?;
    let reader = || {
        let (mut reader, mut bounds) =
            (ImageReader::with_format(Cursor::new(&data[start..]), format), image::Limits::default());
        (bounds.max_image_width, bounds.max_image_height) = (Some(limits::IMAGE_SIDE), Some(limits::IMAGE_SIDE));
        bounds.max_alloc = bounds.max_alloc.min(Some((data.len() as u64 * MOST_RATIO).max(TRUSTED_BYTES)));
        reader.limits(bounds);
        reader
    };
    let damaged = |error: image::ImageError| format!("its image is damaged: {error}");
    let (width, height) = reader().into_dimensions().map_err(damaged)?;
    let image = |encoding, data: Vec<u8>| Ok(LayerData::Image(Image { width, height, encoding, data: data.into() }));
    match (kind, format) {
        (LayerKind::Depth, _) => {
            let DynamicImage::ImageLuma16(values) = reader().decode().map_err(damaged)? else {
                return Err("its depth is not 16 bits of grey".into());
            };
            let [scale, offset] = [4, 8].map(|at| Number::F32.read(&data[at..], false) as f32);
            let is_inverse = start > 0 && value["format"].text().contains("32FC1");
            let metres = |value: f32| if is_inverse && value > 0.0 { scale / (value - offset) } else { value / 1000.0 };
            Ok(depth(width, height, values.iter().map(|value| metres((*value).into()))))
        }
        (_, ImageFormat::Jpeg) => image(ImageEncoding::Jpeg, data.to_vec()),
        (_, ImageFormat::Png) => image(ImageEncoding::Png, data[start..].to_vec()),
        _ => image(ImageEncoding::Rgb8, reader().decode().map_err(damaged)?.into_rgb8().into_raw()),
    }
}
