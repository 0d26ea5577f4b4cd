//! Other people's files to layers. `docs/files.md` says what is read from each format.

mod cloud;
mod contents;
mod episodes;
mod error;
mod gltf;
mod gzip;
mod input;
mod json;
mod las;
mod lidar_bin;
mod map;
mod mesh_rows;
mod npy;
mod number;
mod obj;
mod origin;
mod pcd;
mod pixels;
mod places;
mod ply;
mod replay;
mod rgbd;
mod sketch;
mod slab;
mod stage;
mod stl;
mod table;
mod trajectory;
mod vertex;
pub mod write;
mod xyz;

use std::{io::Read, path::Path, sync::LazyLock};

pub use cloud::Overflow;
pub use contents::{Contents, Frames};
pub use episodes::content_files;
pub use error::FormatError;
pub use gltf::read_gltf;
pub use pixels::decode_image;
pub use places::find_file;
pub use sketch::{is_large_cloud, sketch};
pub use stage::Stage;

use crate::{
    error::{Result, ensure, fault, one_line},
    input::{Extent, Input, has_extension},
};

struct Format {
    extensions: &'static [&'static str],
    /// Given the start of a file.
    recognises: fn(&[u8]) -> bool,
    read: fn(&mut Input) -> Result<Contents>,
}

macro_rules! formats {
    ($($module:ident [$($extension:literal),+],)+) => {
        const FORMATS: &[Format] = &[$(
            Format { extensions: &[$($extension),+], recognises: $module::recognises, read: $module::read },
        )+];
    };
}

// Tried in this order, so formats with a signature come first.
formats! {
    ply ["ply"],
    las ["las", "laz"],
    npy ["npy"],
    replay ["json"],
    episodes ["json"],
    gltf ["glb", "gltf"],
    pcd ["pcd"],
    stl ["stl"],
    obj ["obj"],
    map ["yaml", "yml", "pgm"],
    trajectory ["txt", "tum", "kitti", "csv"],
    xyz ["xyz", "xyzrgb", "xyzn", "pts", "asc"],
    lidar_bin ["bin"],
}

const RECORDING_EXTENSION: &str = "mcap";
const RECORDING_MAGIC: &[u8; 8] = b"\x89MCAP0\r\n";
const SQLITE_MAGIC: &[u8; 8] = b"SQLite f";

/// What a file dialog should offer, recordings and traces included.
pub static EXTENSIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let imported = FORMATS.iter().flat_map(|format| format.extensions).copied();
    let mut extensions: Vec<_> = imported.chain([RECORDING_EXTENSION, "db3", "gz", "jsonl", "pb"]).collect();
    extensions.sort_unstable();
    extensions.dedup();
    extensions
});

/// Reads any file but a recording. `progress` rises from 0 to 1.
pub fn read(path: &Path, progress: &mut dyn FnMut(f32)) -> Result<Contents, FormatError> {
    read_part(path, None, progress)
}

/// As [`read`]. Of a file with several scenes, `part` names the one to show.
pub fn read_part(path: &Path, part: Option<&str>, progress: &mut dyn FnMut(f32)) -> Result<Contents, FormatError> {
    read_as(path, part, Extent::Held, progress)
}

/// As [`read_part`], within bounded memory however large a cloud is.
pub fn read_bounded(
    path: &Path,
    part: Option<&str>,
    overflow: &Overflow,
    progress: &mut dyn FnMut(f32),
) -> Result<Contents, FormatError> {
    read_as(path, part, Extent::Bounded(overflow), progress)
}

fn read_as(
    path: &Path,
    part: Option<&str>,
    extent: Extent,
    progress: &mut dyn FnMut(f32),
) -> Result<Contents, FormatError> {
    let mut contents = read_unnamed(path, part, extent, progress).map_err(|fault| fault.in_file(path))?;
    // A sequence that was opened by one of its lists, or as `.`, goes by its folder's name.
    let whole = std::path::absolute(path).unwrap_or(path.into());
    let named = whole
        .parent()
        .filter(|_| contents.frames.is_some() && contents.summary["kind"] != "points" && !path.is_dir())
        .unwrap_or(&whole);
    let name = named.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    contents.info.name = name[..name.floor_char_boundary(canvas_model::limits::PATH_BYTES)].into();
    contents.warnings.iter_mut().for_each(|warning| *warning = one_line(warning));
    progress(1.0);
    Ok(contents)
}

/// A whole file, with gzip unpacked and text in UTF-8, for a reader outside this crate.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FormatError> {
    json::load(path).map_err(|fault| fault.in_file(path))
}

/// Whether the file starts as an MCAP file does, or is named as one.
pub fn is_recording(path: &Path) -> bool {
    let mut magic = [0; RECORDING_MAGIC.len()];
    let opened = input::open_regular(path).is_ok_and(|(mut file, _)| file.read_exact(&mut magic).is_ok());
    (opened && magic == *RECORDING_MAGIC)
        || path.extension().is_some_and(|own| own.eq_ignore_ascii_case(RECORDING_EXTENSION))
}

fn read_unnamed(path: &Path, part: Option<&str>, extent: Extent, progress: &mut dyn FnMut(f32)) -> Result<Contents> {
    if path.is_dir() && rgbd::holds(path) {
        return rgbd::read_folder(path, part, progress);
    }
    if path.is_dir() && episodes::holds(path) {
        return episodes::read_folder(path, part, progress);
    }
    let mut input = Input::open(path, progress)?;
    (input.part, input.extent) = (part, extent);
    ensure!(
        ![RECORDING_MAGIC, SQLITE_MAGIC].iter().any(|magic| input.head().starts_with(*magic)),
        "this is a recording, which is replayed rather than imported; if it is gzipped, unpack it first"
    );
    let by_content = FORMATS.iter().find(|format| (format.recognises)(input.head()));
    let format = by_content.or_else(|| FORMATS.iter().find(|format| has_extension(path, format.extensions)));
    let format = format.ok_or_else(|| fault!("unknown format; Agent Canvas opens .{}", EXTENSIONS.join(" .")))?;
    (format.read)(&mut input)
}
