//! Flattens a glTF scene into parts that stand in one frame.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use canvas_model::{Image, Mesh, MeshPart, limits};
use glam::{DAffine2, DAffine3, DVec2, DVec3, Vec3};

use super::{
    container::Container,
    schema::{self, Document, Primitive, TextureUse, item},
};
use crate::{
    error::{Result, ensure, fault, one_line, quote},
    mesh_rows::VERTEX_BYTES,
    origin::{is_placeable, origin_among},
    pixels::{encoded_image, srgb_byte},
};

const UNDERSTOOD_EXTENSIONS: &[&str] =
    &["KHR_materials_unlit", "KHR_materials_pbrSpecularGlossiness", "KHR_mesh_quantization", "KHR_texture_transform"];
const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// Instancing lets a small file describe a vast mesh, so the flattened size is bounded by the file's.
const LEAST_BUDGET_BYTES: usize = 512 << 20;
const BUDGET_PER_HELD_BYTE: usize = 64;

#[derive(Default)]
pub struct Baked {
    pub mesh: Mesh,
    /// Point primitives: parts without triangles, as offsets from the mesh's origin.
    pub points: Vec<MeshPart>,
    /// Extensions that would have changed what is shown.
    pub undecoded: BTreeSet<String>,
    pub warnings: BTreeSet<String>,
}

/// Where an image's bytes are. Images that share a file load it once.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Embedded(usize),
    File(PathBuf),
}

struct Baker<'a> {
    container: &'a Container<'a>,
    baked: Baked,
    origin: Option<DVec3>,
    /// None for one that cannot be shown.
    ids_by_texture: HashMap<usize, Option<u32>>,
    ids_by_source: HashMap<Source, Option<u32>>,
    budget_bytes: usize,
}

pub fn bake(container: &Container) -> Result<Baked> {
    let document = &container.document;
    let budget_bytes = container.held_bytes.saturating_mul(BUDGET_PER_HELD_BYTE).max(LEAST_BUDGET_BYTES);
    let mut baker = Baker {
        container,
        baked: Baked::default(),
        origin: None,
        ids_by_texture: HashMap::new(),
        ids_by_source: HashMap::new(),
        budget_bytes,
    };
    baker.note_extensions(&document.extensions_required);
    document.nodes.iter().for_each(|node| {
        baker.note_extensions(node.extensions.keys().filter(|name| name.ends_with("_gpu_instancing")));
    });

    let shown: Vec<_> = document.meshes.iter().map(|mesh| baker.shown_primitives(&mesh.primitives)).collect();
    let instances = instances(document)?;
    for (mesh, _) in &instances {
        for (_, primitive) in item(&shown, "meshes", *mesh)? {
            baker.spend(baked_bytes(document, primitive))?;
        }
    }
    for (mesh, transform) in instances {
        for (index, primitive) in &shown[mesh] {
            let place = format_args!("meshes[{mesh}].primitives[{index}]");
            baker.add(primitive, &transform).map_err(|fault| fault.at(place))?;
        }
    }
    baker.baked.mesh.origin = baker.origin.unwrap_or_default();
    Ok(baker.baked)
}

/// Each use of a mesh, with its transform. Walks without recursion, since a hierarchy may be very deep.
fn instances(document: &Document) -> Result<Vec<(usize, DAffine3)>> {
    if document.nodes.is_empty() {
        return Ok((0..document.meshes.len()).map(|mesh| (mesh, DAffine3::IDENTITY)).collect());
    }
    let roots: Vec<usize> = if document.scenes.is_empty() {
        let children: BTreeSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
        (0..document.nodes.len()).filter(|node| !children.contains(node)).collect()
    } else {
        item(&document.scenes, "scenes", document.scene.unwrap_or(0))?.nodes.clone()
    };
    let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, DAffine3::IDENTITY)).collect();
    let mut visited = vec![false; document.nodes.len()];
    let mut instances = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&document.nodes, "nodes", index)?;
        ensure!(
            !std::mem::replace(&mut visited[index], true),
            "nodes[{index}] has two parents, or is its own ancestor"
        );
        let transform = parent * node.transform();
        instances.extend(node.mesh.map(|mesh| (mesh, transform)));
        pending.extend(node.children.iter().rev().map(|child| (*child, transform)));
    }
    Ok(instances)
}

impl Baker<'_> {
    fn note_extensions<'n>(&mut self, names: impl IntoIterator<Item = &'n String>) {
        let unknown = names.into_iter().filter(|name| !UNDERSTOOD_EXTENSIONS.contains(&name.as_str()));
        self.baked.undecoded.extend(unknown.cloned());
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        ensure!(bytes <= self.budget_bytes, "the scene claims far more data than the file holds");
        self.budget_bytes -= bytes;
        Ok(())
    }

    /// With their indices. Notes why the others are left out.
    fn shown_primitives<'p>(&mut self, primitives: &'p [Primitive]) -> Vec<(usize, &'p Primitive)> {
        let mut shown = Vec::new();
        for (index, primitive) in primitives.iter().enumerate() {
            if let Some(extension) = compression(self.container, primitive) {
                self.baked.undecoded.insert(extension.into());
            } else if matches!(primitive.mode, None | Some(POINTS | TRIANGLES | STRIP | FAN)) {
                shown.push((index, primitive));
            } else {
                self.baked.warnings.insert("line primitives are not shown".into());
            }
        }
        shown
    }

    fn add(&mut self, primitive: &Primitive, transform: &DAffine3) -> Result<()> {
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

    fn apply_material(&mut self, primitive: &Primitive, part: &mut MeshPart) -> Result<()> {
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
        let Some(id) = self.texture_id(texture.index)? else { return Ok(()) };
        let set = texture.extensions.transform.tex_coord.unwrap_or(texture.tex_coord);
        let transform = uv_transform(texture);
        let place = |uv: [f64; 2]| transform.transform_point2(uv.into()).as_vec2().to_array();
        part.uvs = self.attribute(primitive, &format!("TEXCOORD_{set}"), part.positions.len(), place)?.into();
        part.texture = (!part.uvs.is_empty()).then_some(id);
        Ok(())
    }

    fn texture_id(&mut self, index: usize) -> Result<Option<u32>> {
        if let Some(id) = self.ids_by_texture.get(&index) {
            return Ok(*id);
        }
        let texture = item(&self.container.document.textures, "textures", index)?;
        let id = texture.source.map(|image| self.image_id(image)).transpose()?.flatten();
        if id.is_none() {
            self.note_extensions(texture.extensions.keys());
        }
        self.ids_by_texture.insert(index, id);
        Ok(id)
    }

    /// An image that cannot be shown costs a warning, not the model.
    fn image_id(&mut self, index: usize) -> Result<Option<u32>> {
        let image = item(&self.container.document.images, "images", index)?;
        let file =
            image.uri.as_deref().filter(|_| image.buffer_view.is_none()).and_then(|uri| self.container.file(uri));
        let source = file.map_or(Source::Embedded(index), Source::File);
        if let Some(id) = self.ids_by_source.get(&source) {
            return Ok(*id);
        }
        if let Some(view) = image.buffer_view {
            self.spend(self.container.view(view).map_or(0, <[u8]>::len))?;
        }
        let id = match self.image(image) {
            Ok(image) => {
                self.baked.mesh.textures.push(image);
                Some(self.baked.mesh.textures.len() as u32 - 1)
            }
            Err(fault) => {
                self.baked.warnings.insert(one_line(&format!("images[{index}] is not shown: {fault}")));
                None
            }
        };
        self.ids_by_source.insert(source, id);
        Ok(id)
    }

    fn image(&self, image: &schema::Image) -> Result<Image> {
        let decoded = match (image.buffer_view, &image.uri) {
            (Some(view), _) => encoded_image(self.container.view(view)?),
            (None, Some(uri)) => encoded_image(&self.container.read_uri(uri)?),
            (None, None) => Err("it has no data".into()),
        };
        decoded.map_err(|cause| match &image.mime_type {
            Some(mime_type) => fault!("{cause} (its type is {})", quote(mime_type)),
            None => fault!("{cause}"),
        })
    }
}

fn baked_bytes(document: &Document, primitive: &Primitive) -> usize {
    let count = |index: Option<&usize>| Some(document.accessors.get(*index?)?.count);
    let vertices = count(primitive.attributes.get("POSITION")).unwrap_or(0);
    let indices = count(primitive.indices.as_ref()).unwrap_or(vertices);
    let index_bytes = if matches!(primitive.mode, Some(STRIP | FAN)) { 12 } else { 4 };
    let lists = vertices.saturating_mul(VERTEX_BYTES).saturating_add(indices.saturating_mul(index_bytes));
    lists.saturating_add(size_of::<MeshPart>())
}

/// The extension that holds the primitive's positions, if the file has no plain copy of them.
fn compression(container: &Container, primitive: &Primitive) -> Option<&'static str> {
    let document = &container.document;
    let names = match document.accessors.get(*primitive.attributes.get("POSITION")?)?.buffer_view {
        None => &primitive.extensions,
        Some(view) => &document.buffer_views.get(view).filter(|view| !container.has_buffer(view.buffer))?.extensions,
    };
    COMPRESSIONS.into_iter().find(|name| names.contains_key(*name))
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
