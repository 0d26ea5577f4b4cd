//! Gathers a PLY file's vertices and faces, in either order, into a mesh.

use canvas_model::{Bounds, Mesh, MeshPart, UpAxis};
use glam::{DVec3, Vec3};

use super::{body::STRIP_END, polygon::triangulate};
use crate::{
    Contents,
    error::{Result, ensure, fault},
    mesh_rows::mesh_entries,
    origin::{is_placeable, origin_among},
    vertex::{Attributes, Colors, Vertex},
};

pub struct Surface {
    positions: Vec<DVec3>,
    normals: Option<Vec<Vec3>>,
    colors: Colors,
    /// Of every face, end to end.
    corners: Vec<u32>,
    corners_per_face: Vec<usize>,
}

impl Surface {
    pub fn new(attributes: Attributes) -> Self {
        let (normals, colors) = (attributes.normal.then(Vec::new), Colors::new(attributes.color));
        Self { positions: Vec::new(), normals, colors, corners: Vec::new(), corners_per_face: Vec::new() }
    }

    pub fn push_vertex(&mut self, vertex: &Vertex) {
        self.positions.push(vertex.position);
        self.colors.push(vertex.color);
        if let Some(normals) = &mut self.normals {
            normals.push(vertex.normal.normalize_or_zero());
        }
    }

    pub fn push_face(&mut self, corners: &[u32]) {
        self.corners.extend_from_slice(corners);
        self.corners_per_face.push(corners.len());
    }

    /// Every other triangle of a strip is listed clockwise.
    pub fn push_strips(&mut self, corners: &[u32]) {
        for (index, ids) in corners.split(|id| *id == STRIP_END).flat_map(|strip| strip.windows(3).enumerate()) {
            self.push_face(&[ids[index % 2], ids[1 - index % 2], ids[2]]);
        }
    }

    pub fn into_contents(self) -> Result<Contents> {
        let mut triangles = self.triangles();
        let placeable: Vec<bool> = self.positions.iter().copied().map(is_placeable).collect();
        let mut new_ids = vec![0; placeable.len()];
        (0..placeable.len()).filter(|id| placeable[*id]).zip(0..).for_each(|(id, new_id)| new_ids[id] = new_id);
        triangles.retain(|ids| ids.iter().all(|id| placeable[*id as usize]));
        triangles.as_flattened_mut().iter_mut().for_each(|id| *id = new_ids[*id as usize]);

        let positions = keep(self.positions, &placeable);
        let colors = keep(self.colors.into_bytes(), &placeable);
        // Some writers declare normals and leave them all zero.
        let normals = self.normals.filter(|normals| normals.iter().any(|normal| *normal != Vec3::ZERO));
        let bounds = Bounds::around(positions.iter().copied()).ok_or_else(|| fault!("no vertex is finite"))?;
        ensure!(!triangles.is_empty(), "no face has three finite vertices");

        let mut contents = Contents::new("mesh", up_axis(&positions, &triangles), bounds);
        contents.state("vertices", positions.len());
        contents.state("faces", self.corners_per_face.len());
        contents.state("triangles", triangles.len());
        contents.state_bounds();
        contents.state_colors(&colors);
        contents.state_skipped((placeable.len() - positions.len()) as u64);

        let origin = origin_among(&positions);
        let part = MeshPart {
            positions: positions.iter().map(|position| (*position - origin).as_vec3()).collect(),
            triangles: triangles.into(),
            normals: keep(normals.unwrap_or_default(), &placeable).into(),
            colors: colors.into(),
            ..Default::default()
        };
        contents.entries = mesh_entries(Mesh { origin, parts: vec![part], textures: Vec::new() });
        Ok(contents)
    }

    fn triangles(&self) -> Vec<[u32; 3]> {
        let (mut triangles, mut start) = (Vec::new(), 0);
        for count in &self.corners_per_face {
            triangulate(&self.corners[start..start + count], &self.positions, &mut triangles);
            start += count;
        }
        triangles
    }
}

/// Scans of places are Z-up, and have floors or ground to show it. Models of things are mostly Y-up.
pub(crate) fn up_axis(positions: &[DVec3], triangles: &[[u32; 3]]) -> UpAxis {
    let (mut total, mut level) = (0.0, DVec3::ZERO);
    for [a, b, c] in triangles.iter().map(|ids| ids.map(|id| positions[id as usize])) {
        let normal = (b - a).cross(c - a).abs();
        total += normal.length();
        level += DVec3::select(normal.cmpgt(DVec3::splat(0.95 * normal.length())), normal, DVec3::ZERO);
    }
    if level.z > 0.2 * total && level.z >= level.y { UpAxis::Z } else { UpAxis::Y }
}

fn keep<T>(mut values: Vec<T>, wanted: &[bool]) -> Vec<T> {
    let mut wanted = wanted.iter();
    values.retain(|_| wanted.next() == Some(&true));
    values
}
