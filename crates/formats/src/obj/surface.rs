//! An OBJ file's faces, as a mesh with one part for each material.

use std::collections::HashMap;

use canvas_model::{Bounds, Mesh, MeshPart};
use glam::{DVec3, Vec2, Vec3};

use super::{
    materials::{Library, Material},
    model::{ABSENT, Corner, Model},
};
use crate::{
    Contents,
    error::{Result, fault},
    mesh_rows::mesh_contents,
    origin::{is_placeable, origin_among},
    ply::{triangulate, up_axis},
};

pub fn contents(model: &Model, library: Library, warnings: &mut Vec<String>) -> Result<Contents> {
    let (groups, skipped) = triangles_by_material(model);
    let triangles: Vec<_> = groups.iter().flatten().map(|corners| corners.map(|[position, ..]| position)).collect();
    let used = triangles.as_flattened().iter().map(|id| model.positions[*id as usize]);
    let bounds = Bounds::around(used).ok_or_else(|| fault!("no face has three finite vertices"))?;
    if skipped > 0 {
        warnings.push(format!("faces with a vertex that is not finite are left out: {skipped}"));
    }
    let firsts: Vec<_> = triangles.iter().map(|ids| model.positions[ids[0] as usize]).collect();
    let (origin, colors) = (origin_among(&firsts), model.vertex_colors());
    let groups = groups.iter().zip(&library.materials).filter(|(triangles, _)| !triangles.is_empty());
    let parts = groups.map(|(triangles, material)| part(model, triangles, material, &colors, origin)).collect();
    let mesh = Mesh { origin, parts, textures: library.textures };
    let up = up_axis(&model.positions, &triangles);
    Ok(mesh_contents(mesh, up, bounds, [model.positions.len(), model.faces.len()]))
}

/// Also counts the faces that cannot be placed.
fn triangles_by_material(model: &Model) -> (Vec<Vec<[Corner; 3]>>, usize) {
    let (mut groups, mut skipped, mut start) = (vec![Vec::new(); model.materials.len()], 0, 0);
    let (mut ring, mut positions, mut cut) = (Vec::new(), Vec::new(), Vec::new());
    for face in &model.faces {
        let corners = &model.corners[std::mem::replace(&mut start, face.end)..face.end];
        positions.clear();
        positions.extend(corners.iter().map(|[position, ..]| model.positions[*position as usize]));
        if !positions.iter().copied().all(is_placeable) {
            skipped += 1;
            continue;
        }
        ring.extend(ring.len() as u32..corners.len() as u32);
        triangulate(&ring[..corners.len()], &positions, &mut cut);
        groups[face.material].extend(cut.drain(..).map(|ids| ids.map(|id| corners[id as usize])));
    }
    (groups, skipped)
}

fn part(model: &Model, triangles: &[[Corner; 3]], material: &Material, colors: &[[u8; 3]], origin: DVec3) -> MeshPart {
    let has = |list: usize, count: usize| triangles.as_flattened().iter().any(|ids| (ids[list] as usize) < count);
    let map = material.map.as_ref().filter(|_| material.texture.is_some() && has(1, model.uvs.len()));
    let (mut ids, mut vertices) = (HashMap::new(), Vec::new());
    let mut id = |[position, uv, normal]: Corner| {
        *ids.entry([position, if map.is_some() { uv } else { ABSENT }, normal]).or_insert_with_key(|corner| {
            vertices.push(corner.map(|index| index as usize));
            vertices.len() as u32 - 1
        })
    };
    let mut part = MeshPart {
        triangles: triangles.iter().map(|corners| corners.map(&mut id)).collect(),
        positions: vertices.iter().map(|[position, ..]| (model.positions[*position] - origin).as_vec3()).collect(),
        ..Default::default()
    };
    if has(2, model.normals.len()) {
        part.normals = vertices.iter().map(|[.., id]| model.normals.get(*id).copied().unwrap_or(Vec3::ZERO)).collect();
    }
    // Writers leave a grey or black Kd, or colours sampled from the texture, beside what they mean to be seen.
    if let Some(map) = map {
        let place = |[_, uv, _]: &[usize; 3]| {
            let uv = Vec2::from(model.uvs.get(*uv).copied().unwrap_or_default()) * map.scale + map.offset;
            [uv.x, 1.0 - uv.y]
        };
        part.uvs = vertices.iter().map(place).collect();
        (part.texture, part.alpha_cutoff) = (material.texture, material.has_holes.then_some(0.5));
    } else if !colors.is_empty() {
        part.colors = vertices.iter().map(|[position, ..]| colors[*position]).collect();
    } else if let Some(color) = material.color.filter(|color| material.map.is_none() || *color != [0.0; 3]) {
        part.tint = color;
    }
    part
}
