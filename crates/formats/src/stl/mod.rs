//! STL meshes, binary and ASCII.

mod ascii;
mod binary;

use canvas_model::{Bounds, Mesh, MeshPart, UpAxis};
use glam::DVec3;

use crate::{
    Contents,
    error::{Result, ensure, fault},
    input::Input,
    mesh_rows::mesh_contents,
    origin::{is_placeable, origin_among},
};

/// Triangles that share no vertices, as STL has them.
#[derive(Default)]
struct Facets {
    corners: Vec<DVec3>,
    /// One for each triangle, or none.
    colors: Vec<[u8; 3]>,
    skipped: usize,
    warnings: Vec<String>,
}

impl Facets {
    fn push(&mut self, corners: [DVec3; 3], color: Option<[u8; 3]>) {
        if corners.into_iter().all(is_placeable) {
            self.corners.extend(corners);
            self.colors.extend(color);
        } else {
            self.skipped += 1;
        }
    }
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    ascii::recognises(head) || binary::recognises(head)
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    // Many binary files start with "solid" too.
    let is_ascii = !binary::fills(input.head(), input.remaining()) && ascii::is_text(input.head());
    let Facets { corners, colors, skipped, mut warnings } =
        if is_ascii { ascii::read(input) } else { binary::read(&input.rest()?) }?;
    ensure!(!corners.is_empty() || skipped == 0, "none of its {skipped} triangles is finite");
    let bounds = Bounds::around(corners.iter().copied()).ok_or_else(|| fault!("the file holds no triangles"))?;
    if skipped > 0 {
        warnings.push(format!("triangles that are not finite are left out: {skipped}"));
    }
    let origin = origin_among(&corners);
    let part = MeshPart {
        positions: corners.iter().map(|corner| (*corner - origin).as_vec3()).collect(),
        triangles: (0..corners.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect(),
        colors: colors.into_iter().flat_map(|color| [color; 3]).collect(),
        ..Default::default()
    };
    let mesh = Mesh { origin, parts: vec![part], textures: Vec::new() };
    Ok(Contents { warnings, ..mesh_contents(mesh, UpAxis::Z, bounds, [corners.len(), corners.len() / 3 + skipped]) })
}
