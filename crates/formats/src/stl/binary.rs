//! Binary STL: a header of free text, a count, and a record for each triangle.

use glam::{DVec3, Vec3};

use super::Facets;
use crate::error::{Result, ensure, fault};

const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = TITLE_BYTES + 4;
const RECORD_BYTES: usize = 50;
const COLOR_FLAG: u16 = 1 << 15;
const UNPAINTED: [u8; 3] = [200; 3];
/// How many records must look right in a file that is not named as STL.
const SAMPLES: usize = 8;

type Record = [u8; RECORD_BYTES];

fn declared(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(TITLE_BYTES..)?.first_chunk()?) as usize)
}

fn records(bytes: &[u8]) -> &[Record] {
    bytes.get(HEADER_BYTES..).unwrap_or_default().as_chunks().0
}

/// The normal, and then the corners.
fn vectors(record: &Record) -> [DVec3; 4] {
    bytemuck::pod_read_unaligned::<[Vec3; 4]>(&record[..48]).map(|vector| vector.as_dvec3())
}

/// Whether the count accounts for every byte of a file of this length.
pub fn fills(head: &[u8], length: u64) -> bool {
    declared(head).is_some_and(|count| (HEADER_BYTES + count * RECORD_BYTES) as u64 == length)
}

/// The format has no signature, but its normals are those of its triangles.
pub fn recognises(head: &[u8]) -> bool {
    let is_facet = |[normal, a, b, c]: [DVec3; 4]| {
        (normal.length() - 1.0).abs() < 0.01 && normal.dot((b - a).cross(c - a).normalize_or_zero()).abs() > 0.99
    };
    let records = records(head);
    !records.is_empty() && (fills(head, head.len() as u64) || records.iter().take(SAMPLES).map(vectors).all(is_facet))
}

pub fn read(bytes: &[u8]) -> Result<Facets> {
    let length = bytes.len();
    let count = declared(bytes).ok_or_else(|| fault!("byte {length}: the file ends inside the header"))?;
    let (held, mut facets) = (records(bytes), Facets::default());
    ensure!(
        count <= held.len(),
        "byte {length}: the file is cut short: the header declares {count} triangles, but it holds {}",
        held.len()
    );
    // A writer that streams may never go back to fill in the count.
    let uncounted = count == 0 && (length - HEADER_BYTES).is_multiple_of(RECORD_BYTES);
    let shown = if uncounted { held } else { &held[..count] };
    if held.len() > count {
        let outcome = if uncounted { "all are shown" } else { "the rest is not shown" };
        facets.warnings.push(format!("the header declares {count} triangles, but {} fit; {outcome}", held.len()));
    }
    let magics = magics_color(&bytes[..TITLE_BYTES]);
    let is_painted = magics.is_some() || shown.iter().any(|record| own_color(record, false).is_some());
    for record in shown {
        let [_, corners @ ..] = vectors(record);
        let color = is_painted.then(|| own_color(record, magics.is_some()).or(magics).unwrap_or(UNPAINTED));
        facets.push(corners, color);
    }
    Ok(facets)
}

/// The colour of the whole part, as Materialise Magics writes it.
fn magics_color(title: &[u8]) -> Option<[u8; 3]> {
    const KEY: &[u8] = b"COLOR=";
    title[memchr::memmem::find(title, KEY)? + KEY.len()..].first_chunk().copied()
}

/// Five bits a channel. Magics clears the flag and puts red lowest; VisCAM sets it and puts blue lowest.
fn own_color(record: &Record, is_magics: bool) -> Option<[u8; 3]> {
    let bits = u16::from_le_bytes([record[48], record[49]]);
    let shifts = if is_magics { [0, 5, 10] } else { [10, 5, 0] };
    // Many writers name a colour for the part, and leave each triangle's bits at zero.
    let is_own = (bits & COLOR_FLAG == 0) == is_magics && bits != 0;
    is_own.then(|| shifts.map(|shift| ((bits >> shift & 31) * 255 / 31) as u8))
}
