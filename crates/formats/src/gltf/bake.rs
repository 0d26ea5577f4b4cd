//! Flattens a glTF scene into parts that stand in one frame.

use std::collections::BTreeSet;

use canvas_model::{Bounds, Mesh, MeshPart, limits};
use glam::{DAffine2, DAffine3, DVec2, DVec3, Vec3};
use serde::Deserialize;

use super::{
    container::Container,
    images,
    nodes::instances,
    schema::{Accessor, Document, Primitive, TextureUse, item},
};
use crate::{
    error::{Result, ensure},
    mesh_rows::VERTEX_BYTES,
    origin::{is_placeable, origin_among},
    pixels::srgb_byte,
};

const UNDERSTOOD_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "GOOGLE_texture_basis",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];
const DRACO: &str = "KHR_draco_mesh_compression";

const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

#[derive(Default)]
pub struct Baked {
    pub mesh: Mesh,
    /// Point primitives: parts without triangles, as offsets from the mesh's origin.
    pub points: Vec<MeshPart>,
    /// The extent of each primitive that cannot be decoded.
    pub outlines: Vec<Bounds>,
    /// Extensions that would have changed what is shown.
    pub undecoded: BTreeSet<String>,
    pub warnings: BTreeSet<String>,
}

struct Baker<'a> {
    container: &'a Container<'a>,
    baked: Baked,
    origin: Option<DVec3>,
}

pub fn bake(container: &Container) -> Result<Baked> {
    let document = &container.document;
    let mut baker = Baker { container, baked: Baked::default(), origin: None };
    let unknown = document.extensions_required.iter().filter(|name| !UNDERSTOOD_EXTENSIONS.contains(&name.as_str()));
    baker.baked.undecoded.extend(unknown.cloned());

    let shown: Vec<_> = document.meshes.iter().map(|mesh| baker.shown_primitives(&mesh.primitives)).collect();
    let instances = instances(container)?;
    for (mesh, _) in &instances {
        for (_, primitive) in item(&shown, "meshes", *mesh)? {
            container.spend(baked_bytes(document, primitive))?;
        }
    }
    for (mesh, transform) in instances {
        for (index, primitive) in &shown[mesh] {
            let place = format_args!("meshes[{mesh}].primitives[{index}]");
            baker.add(primitive, &transform).map_err(|fault| fault.at(place))?;
        }
    }
    baker.baked.mesh.origin = baker.origin.unwrap_or_default();
    images::attach(container, &mut baker.baked)?;
    Ok(baker.baked)
}

impl Baker<'_> {
    /// With their indices. Notes what cannot be shown of them.
    fn shown_primitives<'p>(&mut self, primitives: &'p [Primitive]) -> Vec<(usize, &'p Primitive)> {
        let mut shown = Vec::new();
        for (index, primitive) in primitives.iter().enumerate() {
            if hidden_positions(&self.container.document, primitive).is_some() {
                self.baked.undecoded.insert(DRACO.into());
            }
            if matches!(primitive.mode, None | Some(POINTS | TRIANGLES | STRIP | FAN)) {
                shown.push((index, primitive));
            } else {
                self.baked.warnings.insert("line primitives are not shown".into());
            }
        }
        shown
    }

    fn add(&mut self, primitive: &Primitive, transform: &DAffine3) -> Result<()> {
        if let Some(accessor) = hidden_positions(&self.container.document, primitive) {
            self.baked.outlines.extend(outline(accessor, transform));
            return Ok(());
        }
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        let Some(&accessor) = primitive.attributes.get("POSITION") else { return Ok(()) };
        let positions = self.container.read_accessor(accessor, |xyz| transform.transform_point3(xyz.into()))?;
        let placeable = positions.iter().copied().all(is_placeable);
        ensure!(placeable, "a position is not finite, or is beyond {:e} m", limits::DISTANCE);
        if positions.is_empty() {
            return Ok(());
        }
        let origin = *self.origin.get_or_insert_with(|| origin_among(&positions));

        let count = positions.len();
        let mut part = MeshPart {
            positions: positions.into_iter().map(|position| (position - origin).as_vec3()).collect(),
            colors: self.attribute(primitive, "COLOR_0", count, |rgb: [f64; 3]| rgb.map(srgb_byte))?.into(),
            ..Default::default()
        };
        if mode == POINTS {
            self.baked.points.push(part);
            return Ok(());
        }

        let indices = match primitive.indices {
            Some(accessor) => self.container.read_accessor(accessor, |[index]| index as u32)?,
            None => (0..count as u32).collect(),
        };
        ensure!(indices.iter().all(|&index| (index as usize) < count), "an index names a vertex beyond the {count}");
        part.triangles = triangles(mode, &indices).into();
        if transform.matrix3.determinant() < 0.0 {
            part.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let normal_matrix = transform.matrix3.inverse().transpose();
        let turn = |normal: [f64; 3]| (normal_matrix * DVec3::from(normal)).normalize_or_zero().as_vec3();
        part.normals = self.attribute(primitive, "NORMAL", count, turn)?.into();
        if part.normals.iter().all(|normal| *normal == Vec3::ZERO) {
            part.normals.clear();
        }
        self.apply_material(primitive, &mut part)?;
        if !part.triangles.is_empty() {
            self.baked.mesh.parts.push(part);
        }
        Ok(())
    }

    /// One value per vertex, or none if the primitive lacks the attribute.
    fn attribute<const N: usize, T: Clone>(
        &self,
        primitive: &Primitive,
        name: &str,
        vertices: usize,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let Some(&accessor) = primitive.attributes.get(name) else { return Ok(Vec::new()) };
        let count = item(&self.container.document.accessors, "accessors", accessor)?.count;
        ensure!(count == vertices, "{name} has {count} values for {vertices} positions");
        self.container.read_accessor(accessor, convert)
    }

    fn apply_material(&self, primitive: &Primitive, part: &mut MeshPart) -> Result<()> {
        let Some(index) = primitive.material else { return Ok(()) };
        let material = item(&self.container.document.materials, "materials", index)?;
        let base = material.extensions.specular_glossiness.as_ref().unwrap_or(&material.pbr_metallic_roughness);
        let [red, green, blue, _] = base.factor.unwrap_or([1.0; 4]);
        part.tint = [red, green, blue].map(|channel| channel.clamp(0.0, 1.0));
        part.alpha_cutoff = match material.alpha_mode.as_deref() {
            Some("MASK") => Some(material.alpha_cutoff.unwrap_or(0.5)),
            // Blending would need sorted triangles, so its clearest parts are cut away instead.
            Some("BLEND") => Some(0.25),
            _ => None,
        };
        part.unlit = material.extensions.unlit.is_some();

        let Some(texture) = &base.texture else { return Ok(()) };
        let set = texture.extensions.transform.tex_coord.unwrap_or(texture.tex_coord);
        let transform = uv_transform(texture);
        let place = |uv: [f64; 2]| transform.transform_point2(uv.into()).as_vec2().to_array();
        part.uvs = self.attribute(primitive, &format!("TEXCOORD_{set}"), part.positions.len(), place)?.into();
        part.texture = (!part.uvs.is_empty()).then_some(u32::try_from(texture.index).unwrap_or(u32::MAX));
        Ok(())
    }
}

fn baked_bytes(document: &Document, primitive: &Primitive) -> usize {
    if hidden_positions(document, primitive).is_some() {
        return size_of::<MeshPart>();
    }
    let count = |index: Option<&usize>| Some(document.accessors.get(*index?)?.count);
    let vertices = count(primitive.attributes.get("POSITION")).unwrap_or(0);
    let indices = count(primitive.indices.as_ref()).unwrap_or(vertices);
    let index_bytes = if matches!(primitive.mode, Some(STRIP | FAN)) { 12 } else { 4 };
    let lists = vertices.saturating_mul(VERTEX_BYTES).saturating_add(indices.saturating_mul(index_bytes));
    lists.saturating_add(size_of::<MeshPart>())
}

/// The primitive's positions, if only Draco's stream holds them.
fn hidden_positions<'a>(document: &'a Document, primitive: &Primitive) -> Option<&'a Accessor> {
    let accessor = document.accessors.get(*primitive.attributes.get("POSITION")?)?;
    (accessor.buffer_view.is_none() && primitive.extensions.contains_key(DRACO)).then_some(accessor)
}

/// Positions state their extent in the document, however they are stored.
fn outline(accessor: &Accessor, transform: &DAffine3) -> Option<Bounds> {
    let [min, max] = [&accessor.min, &accessor.max].map(|corner| DVec3::deserialize(corner).ok());
    let bounds = Bounds::around([min?, max?])?.transformed(transform);
    [bounds.min, bounds.max, bounds.size()].into_iter().all(is_placeable).then_some(bounds)
}

fn triangles(mode: u32, indices: &[u32]) -> Vec<[u32; 3]> {
    let threes = indices.windows(3);
    match mode {
        STRIP => threes.enumerate().map(|(n, ids)| [ids[0], ids[1 + n % 2], ids[2 - n % 2]]).collect(),
        FAN => threes.map(|ids| [indices[0], ids[1], ids[2]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    }
}

fn uv_transform(texture: &TextureUse) -> DAffine2 {
    let transform = &texture.extensions.transform;
    // V points down, so glTF's anticlockwise angle is a negative one.
    let scale = transform.scale.map_or(DVec2::ONE, DVec2::from);
    DAffine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into())
}
