//! Turns a mesh into a layer, in rows that are small enough to record.

use std::collections::HashMap;

use canvas_model::{Array, Bounds, Entry, LayerData, LayerKind, Mesh, MeshPart, Mode, Style, Time, UpAxis, limits};

use crate::Contents;

const LAYER: &str = "mesh";
/// Position, normal, colour and texture coordinates, rounded up.
pub(crate) const VERTEX_BYTES: usize = 36;
const TRIANGLE_BYTES: usize = 12;
const MOST_WARNINGS: usize = 5;

pub(crate) fn mesh_entries(mesh: Mesh) -> Vec<Entry> {
    if mesh.parts.is_empty() {
        return Vec::new();
    }
    // A row is closed only after it passes this size, so half of the limit stays spare.
    let rows = split(mesh, limits::ROW_BYTES / 2).into_iter();
    let rows = rows.map(|row| Entry::row(LAYER, Time::default(), LayerData::Mesh(row)));
    [Entry::declare(LAYER, LayerKind::Mesh, Mode::Static, Style::default())].into_iter().chain(rows).collect()
}

/// A model that lacks a hundred textures must not raise a hundred warnings.
pub(crate) fn abridged(mut warnings: Vec<String>) -> Vec<String> {
    if warnings.len() > MOST_WARNINGS {
        let more = warnings.split_off(MOST_WARNINGS - 1).len();
        warnings.push(format!("there are {more} more warnings"));
    }
    warnings
}

/// A mesh file's layer and summary. `faces` counts polygons as the file has them.
pub(crate) fn mesh_contents(mesh: Mesh, up: UpAxis, bounds: Bounds, [vertices, faces]: [usize; 2]) -> Contents {
    let mut contents = Contents::new("mesh", up, bounds);
    contents.state("vertices", vertices);
    contents.state("faces", faces);
    contents.state("triangles", mesh.parts.iter().map(|part| part.triangles.len()).sum::<usize>());
    contents.state_bounds();
    contents.state_colors(&mesh.parts.iter().flat_map(|part| part.colors.iter().copied()).collect::<Vec<_>>());
    contents.entries = mesh_entries(mesh);
    contents
}

pub(crate) fn bytes(part: &MeshPart) -> usize {
    size_of::<MeshPart>() + part.positions.len() * VERTEX_BYTES + part.triangles.len() * TRIANGLE_BYTES
}

fn split(mut mesh: Mesh, row_bytes: usize) -> Vec<Mesh> {
    let texture_bytes: usize = mesh.textures.iter().map(|image| image.data.len()).sum();
    if texture_bytes + mesh.parts.iter().map(bytes).sum::<usize>() <= row_bytes {
        return vec![mesh];
    }
    // Keeps each texture in as few rows as possible.
    mesh.parts.sort_by_key(|part| part.texture);
    let triangles_per_piece = (row_bytes / 4 / (3 * VERTEX_BYTES + TRIANGLE_BYTES)).max(1);
    let mut rows: Vec<Mesh> = Vec::new();
    let (mut filled, mut last_texture) = (usize::MAX, None);
    for part in mesh.parts {
        for triangles in part.triangles.chunks(triangles_per_piece) {
            if filled > row_bytes {
                rows.push(Mesh { origin: mesh.origin, ..Default::default() });
                (filled, last_texture) = (0, None);
            }
            let row = rows.last_mut().expect("the first piece opens a row");
            if let Some(id) = part.texture.filter(|id| last_texture.replace(*id) != Some(*id)) {
                row.textures.push(mesh.textures[id as usize].clone());
                filled += mesh.textures[id as usize].data.len();
            }
            let piece =
                MeshPart { texture: part.texture.map(|_| row.textures.len() as u32 - 1), ..piece(&part, triangles) };
            filled += bytes(&piece);
            row.parts.push(piece);
        }
    }
    rows
}

/// Some of a part's triangles, with only the vertices that they use.
fn piece(part: &MeshPart, triangles: &[[u32; 3]]) -> MeshPart {
    fn pick<T: Copy>(values: &[T], ids: &[u32]) -> Array<T> {
        ids.iter().filter_map(|id| values.get(*id as usize).copied()).collect()
    }
    let (mut new_ids, mut kept) = (HashMap::new(), Vec::new());
    let mut renumber = |id: u32| {
        *new_ids.entry(id).or_insert_with(|| {
            kept.push(id);
            kept.len() as u32 - 1
        })
    };
    MeshPart {
        triangles: triangles.iter().map(|ids| ids.map(&mut renumber)).collect(),
        positions: pick(&part.positions, &kept),
        normals: pick(&part.normals, &kept),
        colors: pick(&part.colors, &kept),
        uvs: pick(&part.uvs, &kept),
        ..*part
    }
}

#[cfg(test)]
mod tests {
    use canvas_model::{Image, ImageEncoding};
    use glam::Vec3;

    use super::*;

    #[test]
    fn a_large_mesh_keeps_its_triangles_and_textures_over_several_rows() {
        let image = |shade| Image { width: 1, height: 1, encoding: ImageEncoding::Rgb8, data: vec![shade; 3].into() };
        let part = |texture: u32| MeshPart {
            positions: (0..202).map(|x| Vec3::new(x as f32, texture as f32, 0.0)).collect(),
            triangles: (0..200).map(|id| [id, id + 1, id + 2]).collect(),
            texture: Some(texture),
            ..Default::default()
        };
        let mesh = Mesh { parts: vec![part(0), part(1)], textures: vec![image(0), image(1)], ..Default::default() };
        let rows = split(mesh.clone(), 4000);
        assert!(rows.len() > 2);
        assert!(rows.iter().flat_map(Mesh::triangles).eq(mesh.triangles()));
        for row in &rows {
            assert!(row.parts.iter().map(bytes).sum::<usize>() < 8000);
            for part in &row.parts {
                assert_eq!(row.textures[part.texture.unwrap() as usize], image(part.positions[0].y as u8));
            }
        }
    }
}
