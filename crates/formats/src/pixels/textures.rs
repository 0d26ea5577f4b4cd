//! A model's image files, to textures that a viewer can decode and hold all at once.

use std::io::Cursor;

use canvas_model::{Image, ImageEncoding};
use image::{DynamicImage, ImageFormat, RgbaImage, codecs::jpeg::JpegEncoder, imageops};
use rayon::prelude::*;

use super::{basis, decode, encoded_image};
use crate::error::{Fault, Result, ensure, fault};

/// Of one model: 512 textures of 2048². Those beyond it are left out.
const MOST_PIXELS: u64 = 1 << 31;
/// A model with more has its textures halved, so that they take at most 2 GiB once decoded.
const MOST_FULL_SIZE_PIXELS: u64 = MOST_PIXELS / 4;
/// Decoded at one time, unless a single image has more.
const BATCH_PIXELS: u64 = 1 << 26;
/// Small textures are often palettes, which JPEG would smear.
const MOST_LOSSLESS_PIXELS: u32 = 256 * 256;
const JPEG_QUALITY: u8 = 90;

/// One texture for each file. PNG and JPEG stay as they are, and other codecs become one of the two.
pub(crate) fn textures(files: &[Result<impl AsRef<[u8]> + Sync>], warnings: &mut Vec<String>) -> Vec<Result<Image>> {
    textures_within(files, MOST_FULL_SIZE_PIXELS, warnings)
}

fn textures_within(
    files: &[Result<impl AsRef<[u8]> + Sync>],
    full_size_pixels: u64,
    warnings: &mut Vec<String>,
) -> Vec<Result<Image>> {
    let (mut total, mut largest) = (0, 1);
    let admitted = files.iter().map(|file| {
        let bytes = file.as_ref().map_err(Fault::clone)?.as_ref();
        let pixels = size(bytes).map(|(width, height)| u64::from(width) * u64::from(height))?;
        ensure!(total + pixels <= MOST_PIXELS, "the model's textures pass the limit of {MOST_PIXELS} pixels");
        (total, largest) = (total + pixels, largest.max(pixels));
        Ok(bytes)
    });
    let admitted: Vec<Result<&[u8]>> = admitted.collect();
    let halved = total > full_size_pixels;
    if halved {
        warnings.push(format!("its textures have {} million pixels, and are shown at half size", total / 1_000_000));
    }
    let mut textures = Vec::new();
    for batch in admitted.chunks((BATCH_PIXELS / largest).max(1) as usize) {
        textures.par_extend(batch.par_iter().map(|bytes| texture(bytes.clone()?, halved)));
    }
    textures
}

fn format_of(bytes: &[u8]) -> Result<ImageFormat> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    format.ok_or_else(|| fault!("it is not PNG, JPEG, WebP, GIF, Basis or KTX2"))
}

fn size(bytes: &[u8]) -> Result<(u32, u32)> {
    if basis::recognises(bytes) {
        return basis::size(bytes);
    }
    super::size(bytes, format_of(bytes)?).map_err(Fault)
}

fn texture(bytes: &[u8], halved: bool) -> Result<Image> {
    let pixels = if basis::recognises(bytes) {
        basis::decode(bytes)?
    } else {
        match format_of(bytes)? {
            ImageFormat::Png | ImageFormat::Jpeg if !halved => return encoded_image(bytes).map_err(Fault),
            format => decode(bytes, format).map_err(Fault)?.into_rgba8(),
        }
    };
    let (width, height) = pixels.dimensions();
    let shrinks = halved && width * height > MOST_LOSSLESS_PIXELS;
    encode(if shrinks { imageops::thumbnail(&pixels, width.div_ceil(2), height.div_ceil(2)) } else { pixels })
}

fn encode(pixels: RgbaImage) -> Result<Image> {
    let (width, height) = pixels.dimensions();
    let is_photo = width * height > MOST_LOSSLESS_PIXELS && pixels.pixels().all(|pixel| pixel[3] == u8::MAX);
    let (pixels, mut data) = (DynamicImage::from(pixels), Cursor::new(Vec::new()));
    let (encoding, written) = if is_photo {
        (ImageEncoding::Jpeg, pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut data, JPEG_QUALITY)))
    } else {
        (ImageEncoding::Png, pixels.write_to(&mut data, ImageFormat::Png))
    };
    written.map_err(|error| fault!("{error}"))?;
    Ok(Image { width, height, encoding, data: data.into_inner().into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_pixels_halve_all_but_the_small_textures() {
        let file = |side| encode(RgbaImage::new(side, side)).map(|image| image.data.0);
        let (files, mut warnings) = ([file(300), file(8), Err(fault!("gone"))], Vec::new());
        let mut widths = |allowed| {
            let textures = textures_within(&files, allowed, &mut warnings);
            textures.into_iter().map(|texture| texture.ok().map(|image| image.width)).collect::<Vec<_>>()
        };
        assert_eq!(widths(100_000), [Some(300), Some(8), None]);
        assert_eq!(widths(90_000), [Some(150), Some(8), None]);
        assert!(warnings.len() == 1 && warnings[0].contains("half size"));
    }
}
