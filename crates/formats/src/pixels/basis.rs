//! Basis Universal textures, ETC1S or UASTC, in a `.basis` or a KTX2 container.

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use image::{RgbaImage, imageops::flip_vertical_in_place};

use super::check_claim;
use crate::error::{Fault, Result, ensure, fault};

const BASIS_MAGIC: &[u8] = b"sB";
const BASIS_FLAGS_AT: usize = 21;
const BASIS_Y_FLIPPED: u8 = 2;
const BASIS_SLICE_BYTES: usize = 23;
const KTX2_MAGIC: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";
const BLOCK_SIDE: u64 = 4;
const UASTC_BLOCK_BYTES: u64 = 16;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(BASIS_MAGIC) || bytes.starts_with(KTX2_MAGIC)
}

/// From the header alone. Also checks the sizes that the transcoder would allocate on trust.
pub fn size(bytes: &[u8]) -> Result<(u32, u32)> {
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) { ktx2_size(bytes) } else { basis_size(bytes) }?;
    check_claim(width as u32, height as u32, bytes).map_err(Fault)
}

/// The largest level, top row first.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let (width, height) = size(bytes)?;
    let transcode = || {
        let texture = Transcoder::new(bytes).map_err(|_| fault!("it is damaged, or holds no Basis texture"))?;
        let codec = texture.source_format();
        ensure!(
            matches!(codec, SourceFormat::Etc1s | SourceFormat::UastcLdr),
            "its codec is {codec:?}; only ETC1S and UASTC are read"
        );
        ensure!(texture.base_dimensions() == (width, height), "its header gives two sizes");
        texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(|_| damaged())
    };
    // The transcoder indexes its tables by what the stream says.
    let rgba = std::panic::catch_unwind(transcode).unwrap_or_else(|_| Err(damaged()))?;
    let mut pixels = RgbaImage::from_raw(width, height, rgba).ok_or_else(damaged)?;
    if is_bottom_up(bytes) {
        flip_vertical_in_place(&mut pixels);
    }
    Ok(pixels)
}

fn damaged() -> Fault {
    fault!("its Basis data is damaged or cut short")
}

/// A little-endian number that is `width` bytes wide.
fn field(bytes: &[u8], at: usize, width: usize) -> Result<u64> {
    let digits = bytes.get(at..).and_then(|rest| rest.get(..width)).ok_or_else(damaged)?;
    Ok(digits.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
}

/// The bytes that an offset and a length, side by side at `at`, point to.
fn section(bytes: &[u8], at: usize, width: usize) -> Result<&[u8]> {
    let (offset, length) = (field(bytes, at, width)? as usize, field(bytes, at + width, width)? as usize);
    bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(damaged)
}

fn ktx2_size(bytes: &[u8]) -> Result<(u64, u64)> {
    let [format, width, height, layers, faces] = [12, 20, 24, 32, 36].map(|at| field(bytes, at, 4));
    let (format, width, height) = (format?, width?, height?);
    ensure!(format == 0, "it is KTX2 of Vulkan format {format}; only ETC1S and UASTC are read");
    ensure!(layers? <= 1 && faces? == 1, "it is an array or a cube map");
    let (_codebooks, _first_level) = (section(bytes, 64, 8)?, section(bytes, 80, 8)?);
    let blocks = width.div_ceil(BLOCK_SIDE) * height.div_ceil(BLOCK_SIDE);
    ensure!(field(bytes, 96, 8)? / UASTC_BLOCK_BYTES <= blocks, "it claims more data than its size needs");
    Ok((width, height))
}

fn basis_size(bytes: &[u8]) -> Result<(u64, u64)> {
    let (count, first) = (field(bytes, 14, 3)? as usize, field(bytes, 65, 4)? as usize);
    let mut size = None;
    for at in (0..count).map(|slice| first + slice * BASIS_SLICE_BYTES) {
        let is_first_level_of_first_image = field(bytes, at, 4)? == 0;
        let [width, height, columns, rows] = [5, 7, 9, 11].map(|offset| field(bytes, at + offset, 2));
        let sides = (width?, height?);
        let fits = (columns?, rows?) == (sides.0.div_ceil(BLOCK_SIDE), sides.1.div_ceil(BLOCK_SIDE));
        if is_first_level_of_first_image {
            ensure!(fits && *size.get_or_insert(sides) == sides, "its blocks are not those of ETC1S or UASTC");
        }
    }
    size.ok_or_else(damaged)
}

/// Habitat's scenes are encoded upside down, as OpenGL wants them, and say so.
fn is_bottom_up(bytes: &[u8]) -> bool {
    if bytes.starts_with(KTX2_MAGIC) {
        section(bytes, 56, 4).is_ok_and(|pairs| memchr::memmem::find(pairs, b"KTXorientation\0ru").is_some())
    } else {
        bytes.get(BASIS_FLAGS_AT).is_some_and(|flags| flags & BASIS_Y_FLIPPED != 0)
    }
}
