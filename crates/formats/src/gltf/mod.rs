//! GLB and glTF. Our own reader: the gltf crate panics on damaged files and refuses ones that we can show in part.

mod accessor;
mod bake;
mod container;
mod images;
mod meshopt;
mod nodes;
mod schema;

use std::path::Path;

use canvas_model::{Bounds, Entry, LayerData, Mesh, OrientedBox, Pose, Style, UpAxis};

use self::{
    bake::{Baked, bake},
    container::{Container, GLB_MAGIC},
};
use crate::{
    Contents, FormatError,
    cloud::Cloud,
    error::{Fault, Result, fault, quote},
    input::{Input, read_whole},
    json,
    mesh_rows::{abridged, mesh_entries},
    number::Number,
    places::folder_of,
    stage,
    vertex::{Attributes, Vertex},
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(GLB_MAGIC) || json::has_key(head, &["asset", "accessors", "bufferViews"])
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let bytes = input.rest()?;
    input.report(1, 2);
    let container = Container::open(&bytes, folder_of(input.path))?;
    let baked = bake(&container)?;
    let cloud = point_primitives(&baked);
    let bounds = baked.mesh.bounds().into_iter().chain(cloud.bounds()).chain(baked.outlines.iter().copied());
    let bounds = bounds.reduce(Bounds::union).ok_or_else(|| nothing_to_show(&baked))?;
    let mut contents = Contents::new("mesh", UpAxis::Y, bounds);

    let (document, parts) = (&container.document, &baked.mesh.parts);
    contents.state("vertices", parts.iter().chain(&baked.points).map(|part| part.positions.len()).sum::<usize>());
    contents.state("triangles", parts.iter().map(|part| part.triangles.len()).sum::<usize>());
    contents.state_bounds();
    contents.state("images", document.images.iter().map(schema::Image::media_type).collect::<Vec<_>>());
    contents.state("extensions_required", document.extensions_required.clone());
    contents.warnings = warnings(&baked);
    match stage::up_axis(input.path) {
        Ok(up) => contents.info.up = up.unwrap_or(UpAxis::Y),
        Err(error) => contents.warnings.push(format!("taken to be Y-up: {error}")),
    }
    contents.entries.extend(mesh_entries(baked.mesh));
    contents.entries.extend(outline_entries(&baked.outlines));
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

fn outline_entries(outlines: &[Bounds]) -> Vec<Entry> {
    let outline = |(index, bounds): (usize, &Bounds)| OrientedBox {
        center: Pose::at(bounds.center()),
        size: bounds.size().as_vec3(),
        label: if index == 0 { "Draco mesh, not decoded".into() } else { String::new() },
    };
    let boxes = LayerData::Boxes(outlines.iter().enumerate().map(outline).collect());
    if outlines.is_empty() { Vec::new() } else { Entry::fixed("undecoded", boxes, Style::default()).into() }
}

fn undecoded_names(baked: &Baked) -> Option<String> {
    let names: Vec<_> = baked.undecoded.iter().map(|name| quote(name)).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn warnings(baked: &Baked) -> Vec<String> {
    let extensions = undecoded_names(baked).map(|names| format!("shown without {names}, which cannot be decoded"));
    extensions.into_iter().chain(abridged(baked.warnings.iter().cloned().collect())).collect()
}

fn nothing_to_show(baked: &Baked) -> Fault {
    match undecoded_names(baked) {
        Some(names) => fault!("its geometry needs {names}, which cannot be decoded; export it uncompressed"),
        None => fault!("the scene has no triangles"),
    }
}
