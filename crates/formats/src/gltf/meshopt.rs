//! Buffer views that meshoptimizer compressed. Its C++ only asserts what it needs, so all of that is checked here.

use bytemuck::cast_slice_mut;

use super::schema::Compressed;
use crate::error::{Result, ensure, fault, quote};

const MOST_STRIDE: usize = 256;
/// The best that the codec does, on values that never change.
const MOST_EXPANSION: usize = 1024;

/// The size of the view once decoded, if `held` compressed bytes can give that many.
pub fn decoded_bytes(view: &Compressed, held: usize) -> Result<usize> {
    let bytes = view.count.checked_mul(view.byte_stride).filter(|bytes| bytes / MOST_EXPANSION <= held);
    bytes.ok_or_else(|| fault!("it claims {} elements, which {held} compressed bytes cannot hold", view.count))
}

pub fn decode(view: &Compressed, encoded: &[u8]) -> Result<Vec<u8>> {
    let (count, stride, mode) = (view.count, view.byte_stride, view.mode.as_str());
    decoded_bytes(view, encoded.len())?;
    let indices = match (mode, stride) {
        ("ATTRIBUTES", 4..=MOST_STRIDE) if stride.is_multiple_of(4) => {
            let mut words = attributes(encoded, count, stride)?;
            unfilter(&mut words, view.filter.as_deref().unwrap_or("NONE"), stride)?;
            return Ok(bytemuck::cast_slice(&words).to_vec());
        }
        ("TRIANGLES", 2 | 4) => {
            ensure!(count.is_multiple_of(3), "{count} indices are not whole triangles");
            ::meshopt::decode_index_buffer::<u32>(encoded, count)
        }
        ("INDICES", 2 | 4) => ::meshopt::decode_index_sequence::<u32>(encoded, count),
        _ => return Err(fault!("meshopt has no mode {} with a stride of {stride}", quote(mode))),
    };
    let indices = indices.map_err(|_| fault!("its meshopt indices are damaged"))?;
    Ok(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect())
}

/// The safe wrapper takes its stride from a type, but a file gives it at run time.
#[allow(unsafe_code)]
fn attributes(encoded: &[u8], count: usize, stride: usize) -> Result<Vec<u32>> {
    assert!(stride.is_multiple_of(4) && (4..=MOST_STRIDE).contains(&stride));
    let mut words = vec![0u32; count * (stride / 4)];
    // SAFETY: `words` has room for `count` elements of `stride` bytes, the stride is one that the decoder allows,
    // and the decoder reads no further than the length that it is given.
    let status = unsafe {
        let (target, source) = (words.as_mut_ptr().cast(), encoded.as_ptr());
        ::meshopt::ffi::meshopt_decodeVertexBuffer(target, count, stride, source, encoded.len())
    };
    ensure!(status == 0, "its meshopt attributes are damaged");
    Ok(words)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<()> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => ::meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => ::meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => ::meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => ::meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => ::meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => ::meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => return Err(fault!("meshopt has no filter {} with a stride of {stride}", quote(filter))),
    }
    Ok(())
}
