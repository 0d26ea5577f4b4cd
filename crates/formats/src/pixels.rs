//! Images to pixels.

mod basis;
mod textures;

use std::io::Cursor;

use canvas_model::{Image, ImageEncoding, limits::IMAGE_SIDE};
use image::{DynamicImage, ImageFormat, ImageReader, Limits, RgbImage, RgbaImage};

pub(crate) use self::textures::textures;

/// Enough for the largest image at eight bits a channel.
const DECODED_BYTES: u64 = 4 * IMAGE_SIDE as u64 * IMAGE_SIDE as u64;
/// Beyond this many pixels, an image's header is believed only if its bytes can hold them.
const TRUSTED_PIXELS: u64 = 4096 * 4096;
/// A blank PNG of one bit a pixel has about 8,000.
const MOST_PIXELS_PER_BYTE: u64 = 10_000;

/// An encoded image has the size that its own header gives.
pub fn decode_image(image: &Image) -> Result<RgbaImage, String> {
    let Image { width, height, ref data, encoding } = *image;
    check_sides(width, height)?;
    let misfit = || format!("{} bytes are not a {width}×{height} {encoding:?} image", data.len());
    let holds = |channels: usize| data.len() == width as usize * height as usize * channels;
    let decoded: Option<DynamicImage> = match encoding {
        ImageEncoding::Rgb8 => RgbImage::from_raw(width, height, data.to_vec()).filter(|_| holds(3)).map(Into::into),
        ImageEncoding::Rgba8 => RgbaImage::from_raw(width, height, data.to_vec()).filter(|_| holds(4)).map(Into::into),
        ImageEncoding::Png => Some(decode(data, ImageFormat::Png)?),
        ImageEncoding::Jpeg => Some(decode(data, ImageFormat::Jpeg)?),
    };
    decoded.map(DynamicImage::into_rgba8).ok_or_else(misfit)
}

/// Wraps a PNG or JPEG without decoding more than its header.
pub(crate) fn encoded_image(bytes: &[u8]) -> Result<Image, String> {
    let (format, encoding) = match image::guess_format(bytes) {
        Ok(format @ ImageFormat::Png) => (format, ImageEncoding::Png),
        Ok(format @ ImageFormat::Jpeg) => (format, ImageEncoding::Jpeg),
        _ => return Err("it is neither PNG nor JPEG".into()),
    };
    let (width, height) = size(bytes, format)?;
    Ok(Image { width, height, encoding, data: bytes.to_vec().into() })
}

fn size(bytes: &[u8], format: ImageFormat) -> Result<(u32, u32), String> {
    let (width, height) = reader(bytes, format).into_dimensions().map_err(|error| error.to_string())?;
    check_claim(width, height, bytes)
}

fn decode(bytes: &[u8], format: ImageFormat) -> Result<DynamicImage, String> {
    size(bytes, format)?;
    reader(bytes, format).decode().map_err(|error| error.to_string())
}

/// Decoders take the room for all pixels first, and some make up those that are missing.
fn check_claim(width: u32, height: u32, bytes: &[u8]) -> Result<(u32, u32), String> {
    check_sides(width, height)?;
    if u64::from(width * height) > (bytes.len() as u64 * MOST_PIXELS_PER_BYTE).max(TRUSTED_PIXELS) {
        return Err(format!("the image claims to be {width}×{height}, too large for its {} bytes", bytes.len()));
    }
    Ok((width, height))
}

fn check_sides(width: u32, height: u32) -> Result<(), String> {
    let fits = [width, height].iter().all(|side| (1..=IMAGE_SIDE).contains(side));
    if fits { Ok(()) } else { Err(format!("the image is {width}×{height}; each side must be 1 to {IMAGE_SIDE}")) }
}

fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(IMAGE_SIDE);
    limits.max_image_height = Some(IMAGE_SIDE);
    limits.max_alloc = Some(DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    reader
}

/// Decodes an sRGB channel, from 0 to 1.
pub(crate) fn linear(srgb: f32) -> f32 {
    if srgb <= 0.040_45 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

/// Encodes a linear channel, from 0 to 1, as sRGB.
pub(crate) fn srgb_byte(linear: f64) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}
