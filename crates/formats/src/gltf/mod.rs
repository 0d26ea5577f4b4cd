//! GLB and glTF. Our own reader: the gltf crate panics on damaged files and refuses ones that we can show in part.

mod accessor;
mod bake;
mod container;
mod schema;

use std::path::Path;

use canvas_model::Mesh;

use self::{
    bake::{Baked, bake},
    container::Container,
};
use crate::{
    FormatError,
    error::{Fault, fault, quote},
    input::read_whole,
};

/// The default scene's triangles in the file's own frame, with node transforms baked in, and any warnings.
pub fn read_gltf(path: &Path) -> Result<(Mesh, Vec<String>), FormatError> {
    let read = || {
        let bytes = read_whole(path)?;
        let baked = bake(&Container::open(&bytes, folder_of(path))?)?;
        if baked.mesh.parts.is_empty() {
            return Err(nothing_to_show(&baked));
        }
        let warnings = warnings(&baked);
        Ok((baked.mesh, warnings))
    };
    read().map_err(|fault| fault.in_file(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn undecoded_names(baked: &Baked) -> Option<String> {
    let names: Vec<_> = baked.undecoded.iter().map(|name| quote(name)).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn warnings(baked: &Baked) -> Vec<String> {
    let extensions = undecoded_names(baked).map(|names| format!("shown without {names}, which cannot be decoded"));
    extensions.into_iter().chain(baked.warnings.iter().cloned()).collect()
}

fn nothing_to_show(baked: &Baked) -> Fault {
    match undecoded_names(baked) {
        Some(names) => fault!("its geometry needs {names}, which cannot be decoded; export it uncompressed"),
        None => fault!("the scene has no triangles"),
    }
}
