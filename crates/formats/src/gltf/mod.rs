//! GLB and glTF. Our own reader: the gltf crate panics on damaged files and refuses ones that we can show in part.

mod accessor;
mod bake;
mod container;
mod schema;

use std::path::Path;

use canvas_model::{Bounds, Mesh, UpAxis};

use self::{
    bake::{Baked, bake},
    container::{Container, GLB_MAGIC},
};
use crate::{
    Contents, FormatError,
    cloud::Cloud,
    error::{Fault, Result, fault, quote},
    input::{Input, read_whole, text},
    mesh_rows::mesh_entries,
    number::Number,
    vertex::{Attributes, Vertex},
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    let json = text(head);
    let has_key = ["\"asset\"", "\"accessors\"", "\"bufferViews\""].iter().any(|key| json.contains(key));
    head.starts_with(GLB_MAGIC) || (json.trim_start().starts_with('{') && has_key)
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let bytes = input.rest()?;
    input.report(1, 2);
    let container = Container::open(&bytes, folder_of(input.path))?;
    let baked = bake(&container)?;
    let cloud = point_primitives(&baked);
    let bounds = baked.mesh.bounds().into_iter().chain(cloud.bounds()).reduce(Bounds::union);
    let mut contents = Contents::new("mesh", UpAxis::Y, bounds.ok_or_else(|| nothing_to_show(&baked))?);

    let (document, parts) = (&container.document, &baked.mesh.parts);
    contents.state("vertices", parts.iter().chain(&baked.points).map(|part| part.positions.len()).sum::<usize>());
    contents.state("triangles", parts.iter().map(|part| part.triangles.len()).sum::<usize>());
    contents.state_bounds();
    contents.state("images", document.images.iter().map(schema::Image::media_type).collect::<Vec<_>>());
    contents.state("extensions_required", document.extensions_required.clone());
    contents.warnings = warnings(&baked);
    contents.entries.extend(mesh_entries(baked.mesh));
    if let Ok(points) = cloud.into_contents(UpAxis::Y) {
        contents.entries.extend(points.entries);
    }
    Ok(contents)
}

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

fn point_primitives(baked: &Baked) -> Cloud {
    let color = baked.points.iter().any(|part| !part.colors.is_empty()).then_some(Number::U8);
    let mut cloud = Cloud::new(Attributes { color, ..Default::default() });
    for part in &baked.points {
        for (index, offset) in part.positions.iter().enumerate() {
            let color = part.colors.get(index).unwrap_or(&[u8::MAX; 3]).map(f32::from);
            cloud.push(&Vertex { position: baked.mesh.origin + offset.as_dvec3(), color, ..Default::default() });
        }
    }
    cloud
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
