//! Uncompressed BMP images, which `map_saver` can write.

use super::picture::{Picture, check_sides};
use crate::{
    error::{Result, ensure, fault},
    number::Number,
};

const FILE_HEADER_BYTES: usize = 14;
const HEADER_BYTES: usize = FILE_HEADER_BYTES + 40;
/// The two values of the compression field that mean none.
const UNCOMPRESSED: [usize; 2] = [0, 3];

pub fn recognises(head: &[u8]) -> bool {
    matches!(head.get(..18), Some([b'B', b'M', .., 40 | 52 | 56 | 108 | 124, 0, 0, 0]))
}

pub fn decode(bytes: &[u8]) -> Result<Picture> {
    ensure!(bytes.len() >= HEADER_BYTES, "byte {}: the image is cut short", bytes.len());
    let field = |number: Number, at: usize| number.little_endian(&bytes[at..]);
    let size = |at: usize| field(Number::U32, at) as usize;
    let is_top_first = field(Number::I32, 22) < 0.0;
    let (width, height) = check_sides(field(Number::I32, 18) as u64, field(Number::I32, 22).abs() as u64)?;
    let (start, bits) = (size(10), field(Number::U16, 28) as usize);
    ensure!(
        UNCOMPRESSED.contains(&size(30)) && [1, 4, 8, 24, 32].contains(&bits),
        "byte 28: a BMP image must be uncompressed, with 1, 4, 8, 24 or 32 bits a pixel; save it as PNG"
    );
    let row_bytes = (width as usize * bits).div_ceil(32) * 4;
    let data = bytes.get(start..start + row_bytes * height as usize);
    let data = data.ok_or_else(|| fault!("byte {}: the image is cut short", bytes.len()))?;
    let palette = bytes.get(FILE_HEADER_BYTES + size(14)..start).unwrap_or_default();

    let mut rows: Vec<_> = data.chunks(row_bytes).collect();
    if !is_top_first {
        rows.reverse();
    }
    let mut is_whole = true;
    let pixels =
        rows.into_iter().flat_map(|row| (0..width as usize).map(move |x| (row, x * bits))).map(|(row, bit)| {
            let index = || usize::from(row[bit / 8] << (bit % 8) >> (8 - bits));
            let color = if bits > 8 { row.get(bit / 8..) } else { palette.get(4 * index()..) };
            let color = color.and_then(<[u8]>::first_chunk);
            is_whole &= color.is_some();
            color.map_or([0; 4], |&[blue, green, red]| [blue, green, red, u8::MAX])
        });
    let picture = Picture::of_colors(width, height, pixels);
    ensure!(is_whole, "byte {start}: a pixel names a colour beyond the palette");
    Ok(picture)
}
