//! ROS maps: a YAML file and the image that it names.

mod bmp;
mod description;
mod grid;
mod picture;
mod pnm;

use std::path::{Path, PathBuf};

use self::{description::Description, picture::Picture};
use crate::{
    Contents,
    error::{Result, ensure, fault, quote},
    input::{Input, has_extension, text},
};

const YAML_EXTENSIONS: [&str; 2] = ["yaml", "yml"];
const CORRECTION: &str = "unknown-grey";
const AS_WRITTEN: &str = "written";
/// How many YAML files beside an image are asked whether they name it.
const MOST_NEIGHBOURS: usize = 256;
/// Above the largest map as text.
const MOST_IMAGE_BYTES: u64 = 2 << 30;

pub(crate) fn recognises(head: &[u8]) -> bool {
    let has_key = |head: &str, key: &str| head.lines().any(|line| line.starts_with(key));
    let is_yaml = |head: &str| ["image:", "resolution:", "origin:"].iter().all(|key| has_key(head, key));
    picture::recognises(head) || is_yaml(&text(&head[..head.len().min(4096)]))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    if let Some(other) = input.part.filter(|part| ![AS_WRITTEN, CORRECTION].contains(part)) {
        return Err(fault!("a map's only option is \"{CORRECTION}\", not {}", quote(other)));
    }
    let (description, picture) = if picture::recognises(input.head()) || has_extension(input.path, &["pgm"]) {
        let description = describing(input.path)?;
        (description, read_picture(input)?)
    } else {
        let description = read_description(input)?;
        let picture = opened(&description.image_path(input.path), read_picture);
        let picture = picture.map_err(|fault| fault.at(format_args!("its image {}", quote(&description.image))))?;
        (description, picture)
    };
    grid::contents(description, &picture, input.part == Some(CORRECTION))
}

fn opened<T>(path: &Path, read: fn(&mut Input) -> Result<T>) -> Result<T> {
    read(&mut Input::open(path, &mut |_| {})?)
}

fn read_description(input: &mut Input) -> Result<Description> {
    ensure!(input.remaining() <= description::MOST_BYTES, "a YAML file of over 1 MiB is not a ROS map's");
    Description::parse(&input.rest()?)
}

fn read_picture(input: &mut Input) -> Result<Picture> {
    ensure!(input.remaining() <= MOST_IMAGE_BYTES, "a map's image may have at most 2 GiB");
    Picture::decode(&input.rest()?)
}

/// The YAML beside an image that names it. The one with the image's own name comes first.
fn describing(image: &Path) -> Result<Description> {
    let image = image.parent().filter(|folder| folder.is_dir()).map_or(Path::new(".").join(image), |_| image.into());
    let entries = image.with_file_name("").read_dir().into_iter().flatten().flatten();
    let mut neighbours: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| has_extension(path, &YAML_EXTENSIONS)).collect();
    let is_namesake = |path: &Path| path.file_stem() == image.file_stem();
    neighbours.sort_by_cached_key(|path| (!is_namesake(path), path.clone()));

    let (mut namesake_fault, own) = (None, image.canonicalize()?);
    for yaml in neighbours.iter().take(MOST_NEIGHBOURS) {
        let name = quote(&yaml.file_name().unwrap_or_default().to_string_lossy());
        let fault = match opened(yaml, read_description) {
            Ok(found) if found.image_path(yaml).canonicalize().is_ok_and(|named| named == own) => return Ok(found),
            Ok(found) => fault!("{name} beside it names another image, {}", quote(&found.image)),
            Err(fault) => fault.at(format_args!("{name} beside it")),
        };
        namesake_fault = namesake_fault.or(is_namesake(yaml).then_some(fault));
    }
    Err(namesake_fault.unwrap_or_else(|| {
        fault!(
            "an image opens only as a ROS map, which needs a YAML file beside it with its image, resolution and origin"
        )
    }))
}
