use std::{path::Path, sync::OnceLock};

use canvas_model::{Depth, Image, LayerData, Mesh, OrientedBox, Pinhole, Pose, UpAxis};
use glam::{DQuat, DVec3, Mat3, Vec3};

use crate::{
    SimError,
    camera::{self, Materials},
    interior,
    navmesh::NavMesh,
    rays::Surfaces,
};

const APARTMENT: &str = include_str!("../../../scenes/apartment.toml");
/// Metres from the origin. Beyond this, single precision is coarser than half a millimetre.
const MAX_DISTANCE: f32 = 5000.0;

/// A place to walk in. It never changes, so simulators share it.
pub struct Scene {
    name: String,
    mesh: Mesh,
    objects: Vec<OrientedBox>,
    warnings: Vec<String>,
    pub(crate) navmesh: NavMesh,
    pub(crate) surfaces: Surfaces,
    /// Made for the first frame, so that playing without a camera decodes no textures.
    materials: OnceLock<Materials>,
}

impl Scene {
    /// The built-in apartment. The seed chooses its colours and furniture.
    pub fn apartment(seed: u64) -> Result<Self, SimError> {
        Self::described(APARTMENT, seed).map_err(|cause| SimError::new("scenes/apartment.toml", cause))
    }

    /// Reads a GLB or glTF file whose up axis is `up`, or a `.toml` description, which is always Y-up.
    pub fn load(path: &Path, up: UpAxis) -> Result<Self, SimError> {
        Self::load_seeded(path, up, 0)
    }

    /// As [`Self::load`], with the seed that furnishes a description.
    pub fn load_seeded(path: &Path, up: UpAxis, seed: u64) -> Result<Self, SimError> {
        Self::read(path, up.to_y_up(), seed)
    }

    /// A scene from a Y-up mesh.
    pub fn from_mesh(name: &str, mesh: Mesh) -> Result<Self, SimError> {
        Self::assemble(name, mesh, DQuat::IDENTITY).map_err(|cause| SimError::new(name, cause))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Y-up, in the frame that the agent's poses are in.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The furniture of a described scene.
    pub fn objects(&self) -> &[OrientedBox] {
        &self.objects
    }

    /// What the file's reader had to leave out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Colour and planar depth from any pose.
    pub fn render(&self, camera: &Pinhole, pose: &Pose) -> (Image, Depth) {
        camera::render(&self.surfaces, self.materials.get_or_init(|| Materials::new(&self.mesh)), camera, pose)
    }

    /// The nearest place where the agent can stand, if one is within 2 m across and 4 m up or down.
    pub fn snap(&self, point: DVec3) -> Option<DVec3> {
        self.navmesh.snap(point.as_vec3()).map(|spot| spot.position.as_dvec3())
    }

    /// The corners of the geodesic, if one place can be reached from the other.
    pub fn path(&self, from: DVec3, to: DVec3) -> Option<Vec<DVec3>> {
        Some(self.navmesh.path(from.as_vec3(), to.as_vec3())?.iter().map(|corner| corner.as_dvec3()).collect())
    }

    /// The triangles of all that the agent can stand on.
    pub fn walkable(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.navmesh.triangles().map(|(_, corners)| corners)
    }

    pub(crate) fn read(path: &Path, upright: DQuat, seed: u64) -> Result<Self, SimError> {
        let refuse = |cause| SimError::new(path, cause);
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return Self::described(&crate::text::read(path)?, seed).map_err(refuse);
        }
        let (mesh, warnings) = canvas_formats::read_gltf(path).map_err(SimError::located)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self { warnings, ..Self::assemble(&name, mesh, upright).map_err(refuse)? })
    }

    fn described(text: &str, seed: u64) -> Result<Self, String> {
        let built = interior::build(text, seed)?;
        Ok(Self { objects: built.objects, ..Self::assemble(&built.name, built.mesh, DQuat::IDENTITY)? })
    }

    fn assemble(name: &str, mesh: Mesh, upright: DQuat) -> Result<Self, String> {
        let layer = LayerData::Mesh(mesh);
        layer.check().map_err(|refusal| refusal.0)?;
        let LayerData::Mesh(mut mesh) = layer else { unreachable!("it was made a mesh above") };
        stand_upright(&mut mesh, upright);
        let (mut positions, mut triangles) = (Vec::<Vec3>::new(), Vec::new());
        for part in &mesh.parts {
            let first = positions.len() as u32;
            triangles.extend(part.triangles.iter().map(|ids| ids.map(|id| first + id)));
            positions.extend(part.positions.iter());
        }
        if positions.iter().any(|position| position.abs().max_element() > MAX_DISTANCE) {
            return Err(format!("the scene reaches further than the limit of {MAX_DISTANCE} m from its origin"));
        }
        let navmesh = NavMesh::build(&positions, &triangles)?;
        let surfaces = Surfaces::new(&positions, triangles).ok_or("the scene has no triangles")?;
        let materials = OnceLock::new();
        Ok(Self { name: name.into(), mesh, objects: vec![], warnings: vec![], navmesh, surfaces, materials })
    }
}

/// Rotates in single precision, as Habitat does: the rounding decides which voxel holds a wall that lies on a boundary.
fn stand_upright(mesh: &mut Mesh, upright: DQuat) {
    let (origin, rotation) = (std::mem::take(&mut mesh.origin), Mat3::from_quat(upright.as_quat().normalize()));
    for part in &mut mesh.parts {
        part.positions.iter_mut().for_each(|position| *position = rotation * (origin + position.as_dvec3()).as_vec3());
        part.normals.iter_mut().for_each(|normal| *normal = rotation * *normal);
    }
}
