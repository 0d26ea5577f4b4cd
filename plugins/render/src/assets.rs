//! Immutable things to draw. They are made off the frame, and stay on the GPU for as long as they are drawn.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    color::{ColorToComponents, LinearRgba, Srgba},
    math::{DVec3, Vec3},
};
use bytemuck::{Pod, Zeroable};
use canvas_model::{Bounds, Mesh, MeshPart};
use canvas_spatial::{strokes::Segment, surface::Surface};

/// Every adapter takes textures of this size, and buffers of this many vertices.
const LARGEST_SIDE: u32 = 8192;
const VERTICES_PER_PIECE: usize = 1 << 20;

/// For a mesh with no colour of any kind. Pure white would leave no room for shading.
const CLAY: Vec3 = Vec3::new(0.72, 0.75, 0.81);

/// sRGB pixels with premultiplied alpha.
#[derive(Debug)]
pub struct Picture(pub(crate) image::RgbaImage);

impl Picture {
    pub fn new(pixels: image::RgbaImage) -> Self {
        let shrink = pixels.width().max(pixels.height()).div_ceil(LARGEST_SIDE);
        if shrink <= 1 {
            return Self(pixels);
        }
        Self(image::imageops::thumbnail(&pixels, pixels.width().div_ceil(shrink), pixels.height().div_ceil(shrink)))
    }

    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Vertex {
    pub position: Vec3,
    normal: [i8; 4],
    color: [u8; 4],
    uv: [f32; 2],
}

/// Triangles that are drawn with one call.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub texture: Option<Arc<Picture>>,
    /// Its texture is clear in places.
    pub has_holes: bool,
}

#[derive(Debug)]
pub struct Model {
    pub surface: Surface,
    pub(crate) pieces: Vec<Piece>,
}

impl Model {
    /// A texture that cannot be decoded is left out.
    pub fn new(mesh: &Mesh) -> Self {
        let cutoff = |id| mesh.parts.iter().filter(|part| part.texture == Some(id)).find_map(|part| part.alpha_cutoff);
        let textures = (0..).zip(&mesh.textures).map(|(id, image)| {
            let mut pixels = canvas_formats::decode_image(image).inspect_err(|cause| tracing::warn!("{cause}")).ok()?;
            let least = cutoff(id).unwrap_or(0.0) * 255.0;
            pixels.pixels_mut().for_each(|pixel| pixel[3] = if f32::from(pixel[3]) < least { 0 } else { 255 });
            Some((Arc::new(Picture::new(pixels)), least > 0.0))
        });
        let textures: Vec<_> = textures.collect();
        let mut pieces: Vec<Piece> = Vec::new();
        let mut filling = HashMap::new();
        for part in &mesh.parts {
            let texture = part.texture.filter(|_| !part.uvs.is_empty());
            let is_blank = texture.is_none() && part.colors.is_empty() && part.tint == [1.0; 3];
            let tint =
                if is_blank { CLAY } else { Srgba::from(LinearRgba::from_f32_array_no_alpha(part.tint)).to_vec3() };
            // For each vertex of the part: the piece that last took it, and its index there.
            let mut placed = vec![(usize::MAX, 0); part.positions.len()];
            for triangles in part.triangles.chunks(1024) {
                let has_room = |&index: &usize| pieces[index].indices.len() < 4 * VERTICES_PER_PIECE;
                let index = filling.get(&texture).copied().filter(has_room).unwrap_or(pieces.len());
                if index == pieces.len() {
                    let (picture, has_holes) = texture.and_then(|id| textures[id as usize].clone()).unzip();
                    pieces.push(Piece { texture: picture, has_holes: has_holes == Some(true), ..Piece::default() });
                    filling.insert(texture, index);
                }
                let piece = &mut pieces[index];
                for &id in triangles.as_flattened() {
                    let placed = &mut placed[id as usize];
                    if placed.0 != index {
                        *placed = (index, piece.vertices.len() as u32);
                        piece.vertices.push(vertex(part, id as usize, tint));
                    }
                    piece.indices.push(placed.1);
                }
            }
        }
        Self { surface: Surface::new(mesh), pieces }
    }

    pub fn bytes(&self) -> usize {
        let piece = |piece: &Piece| {
            size_of_val(&*piece.vertices)
                + size_of_val(&*piece.indices)
                + piece.texture.as_ref().map_or(0, |t| t.bytes())
        };
        self.pieces.iter().map(piece).sum::<usize>() + size_of_val(&*self.surface.triangles)
    }
}

fn vertex(part: &MeshPart, id: usize, tint: Vec3) -> Vertex {
    let normal = part.normals.get(id).and_then(|normal| normal.try_normalize()).filter(|_| !part.unlit);
    let color = Vec3::from(part.colors.get(id).unwrap_or(&[255; 3]).map(f32::from)) * tint;
    let faceted = !part.unlit && normal.is_none();
    Vertex {
        position: part.positions[id],
        normal: normal.map_or([0; 4], |normal| (normal.extend(1.0) * 127.0).to_array().map(|value| value as i8)),
        color: color.extend(if faceted { 255.0 } else { 0.0 }).to_array().map(|value| value.round() as u8),
        uv: part.uvs.get(id).copied().unwrap_or_default(),
    }
}

#[derive(Debug, Default)]
pub struct Lines {
    pub origin: DVec3,
    pub segments: Vec<Segment>,
    pub bounds: Option<Bounds>,
}

impl Lines {
    pub fn new(segments: impl IntoIterator<Item = [(DVec3, [u8; 3]); 2]>) -> Self {
        let ends: Vec<_> = segments.into_iter().collect();
        let bounds = Bounds::around(ends.as_flattened().iter().map(|(place, _)| *place));
        let origin = bounds.map_or(DVec3::ZERO, |bounds| bounds.center());
        let segments = ends.into_iter().map(|ends| {
            let [(start, start_color), (end, end_color)] =
                ends.map(|(p, [r, g, b])| ((p - origin).as_vec3(), [r, g, b, 255]));
            Segment { start, start_color, end, end_color }
        });
        Self { origin, segments: segments.collect(), bounds }
    }

    pub fn plain(segments: impl IntoIterator<Item = [DVec3; 2]>, color: [u8; 3]) -> Self {
        Self::new(segments.into_iter().map(|ends| ends.map(|end| (end, color))))
    }

    /// The twelve edges of a box.
    pub fn edges(corners: [DVec3; 8]) -> impl Iterator<Item = [DVec3; 2]> {
        let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit)));
        pairs.filter(|(from, to)| from != to).map(move |(from, to)| [corners[from], corners[to]])
    }
}
