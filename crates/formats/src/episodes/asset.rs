//! The mesh file of a scene or an object that another file names.

use std::path::Path;

use canvas_model::{Bounds, Entry, LayerData, Mesh};
use glam::{DAffine3, DMat3};

use crate::{
    FormatError,
    error::{Result, ensure, fault},
    gltf,
    input::{Input, has_extension},
    obj,
    origin::is_placeable,
    ply, stl,
};

#[derive(Clone)]
pub(crate) struct Asset {
    /// Each is small enough for one row.
    pub meshes: Vec<Mesh>,
    pub bounds: Bounds,
    pub warnings: Vec<String>,
}

impl Asset {
    pub fn read(path: &Path) -> Result<Self, FormatError> {
        Self::read_unnamed(path).map_err(|fault| fault.in_file(path))
    }

    /// Goes by the name, as Habitat does. By content, a replay could name itself without end.
    fn read_unnamed(path: &Path) -> Result<Self> {
        let readers: [(&[&str], fn(&mut Input) -> _); 4] =
            [(&["glb", "gltf"], gltf::read), (&["obj"], obj::read), (&["stl"], stl::read), (&["ply"], ply::read)];
        let reader = readers.iter().find(|(extensions, _)| has_extension(path, extensions));
        let (_, read) = reader.ok_or_else(|| fault!("only glTF, OBJ, STL and PLY meshes are read here"))?;
        let contents = read(&mut Input::open(path, &mut |_| {})?)?;
        let rows = contents
            .entries
            .into_iter()
            .filter_map(|entry| if let Entry::Row(row) = entry { Some(row.data) } else { None });
        let meshes: Vec<_> =
            rows.filter_map(|data| if let LayerData::Mesh(mesh) = data { Some(mesh) } else { None }).collect();
        let bounds = meshes.iter().filter_map(Mesh::bounds).reduce(Bounds::union);
        let why = contents.warnings.first().map(|warning| format!(": {warning}")).unwrap_or_default();
        Ok(Self {
            meshes,
            bounds: bounds.ok_or_else(|| fault!("it has no triangles{why}"))?,
            warnings: contents.warnings,
        })
    }

    /// Turned, scaled or mirrored about the origin of its frame.
    pub fn transformed(mut self, matrix: DMat3) -> Result<Self> {
        self.bounds = self.bounds.transformed(&DAffine3::from_mat3(matrix));
        let origins = self.meshes.iter().map(|mesh| matrix * mesh.origin);
        ensure!(origins.chain(self.bounds.corners()).all(is_placeable), "its scale puts it beyond the distance limit");
        let normal_matrix = matrix.inverse().transpose();
        for mesh in &mut self.meshes {
            mesh.origin = matrix * mesh.origin;
            for part in &mut mesh.parts {
                part.positions.iter_mut().for_each(|position| *position = (matrix * position.as_dvec3()).as_vec3());
                for normal in part.normals.iter_mut() {
                    *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
                }
                if matrix.determinant() < 0.0 {
                    part.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
                }
            }
        }
        Ok(self)
    }
}
