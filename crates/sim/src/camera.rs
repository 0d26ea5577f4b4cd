//! Colour and depth frames, by one ray through the centre of each pixel.

use canvas_model::{Depth, Image, ImageEncoding, Mesh, Pinhole, Pose};
use glam::{Mat3, Vec2, Vec3};

use crate::{
    color,
    rays::{BUNDLE_SIDE, Hit, Surfaces},
};

/// Habitat's far plane, in metres.
const FAR: f32 = 1000.0;
/// Towards the light that shades parts whose colours hold none.
const SUN: Vec3 = Vec3::new(0.36, 0.8, 0.48);

/// A mesh's colours, indexed as its [`Surfaces`] are.
pub struct Materials {
    /// Linear and tinted, per vertex.
    colors: Vec<Vec3>,
    uvs: Vec<Vec2>,
    /// Per triangle.
    finishes: Vec<Finish>,
    /// A texture that cannot be decoded is left white.
    textures: Vec<Option<Texture>>,
}

#[derive(Clone, Copy)]
struct Finish {
    texture: Option<u32>,
    unlit: bool,
}

struct Texture {
    width: usize,
    height: usize,
    rgba: Vec<u8>,
}

impl Texture {
    fn decode(image: &Image) -> Option<Self> {
        let pixels = canvas_formats::decode_image(image).ok().filter(|pixels| !pixels.is_empty())?;
        Some(Self { width: pixels.width() as usize, height: pixels.height() as usize, rgba: pixels.into_raw() })
    }

    /// The nearest texel; the texture repeats.
    fn sample(&self, uv: Vec2) -> Vec3 {
        let texel = |along: f32, count: usize| (((along - along.floor()) * count as f32) as usize).min(count - 1);
        let start = 4 * (texel(uv.y, self.height) * self.width + texel(uv.x, self.width));
        color::to_linear([self.rgba[start], self.rgba[start + 1], self.rgba[start + 2]])
    }
}

impl Materials {
    pub fn new(mesh: &Mesh) -> Self {
        let textures = mesh.textures.iter().map(Texture::decode).collect();
        let mut all = Self { colors: vec![], uvs: vec![], finishes: vec![], textures };
        for part in &mesh.parts {
            for vertex in 0..part.positions.len() {
                let own = part.colors.get(vertex).map_or(Vec3::ONE, |&srgb| color::to_linear(srgb));
                all.colors.push(own * Vec3::from(part.tint));
                all.uvs.push(part.uvs.get(vertex).map_or(Vec2::ZERO, |&uv| uv.into()));
            }
            let finish = Finish { texture: part.texture, unlit: part.unlit };
            all.finishes.extend(std::iter::repeat_n(finish, part.triangles.len()));
        }
        all
    }

    fn shade(&self, hit: &Hit, corners: [u32; 3]) -> Vec3 {
        let ([a, b, c], weights) = (corners.map(|id| id as usize), hit.weights);
        let finish = self.finishes[hit.triangle as usize];
        let mut color = self.colors[a] * weights.x + self.colors[b] * weights.y + self.colors[c] * weights.z;
        if let Some(texture) = finish.texture.and_then(|id| self.textures[id as usize].as_ref()) {
            color *= texture.sample(self.uvs[a] * weights.x + self.uvs[b] * weights.y + self.uvs[c] * weights.z);
        }
        if finish.unlit { color } else { color * (0.7 + 0.3 * hit.normal.dot(SUN)) }
    }
}

pub fn render(surfaces: &Surfaces, materials: &Materials, camera: &Pinhole, pose: &Pose) -> (Image, Depth) {
    let Pinhole { width, height, .. } = *camera;
    let (eye, rotation) = (pose.position.as_vec3(), Mat3::from_quat(pose.rotation.normalize().as_quat()));
    let mut rgb = vec![[0; 3]; width as usize * height as usize];
    let mut metres = vec![0.0; rgb.len()];
    let (right, down) = (rotation.x_axis / camera.fx, -rotation.y_axis / camera.fy);
    let (columns, rows) = (width as usize, height as usize);
    for top in (0..rows).step_by(BUNDLE_SIDE) {
        for left in (0..columns).step_by(BUNDLE_SIDE) {
            // Each direction is one unit deep, so a distance along it is a planar depth.
            let first = rotation * camera.ray(left as f32 + 0.5, top as f32 + 0.5);
            surfaces.cast_bundle(eye, Mat3::from_cols(right, down, first), FAR, |index, hit| {
                let (column, row) = (left + index % BUNDLE_SIDE, top + index / BUNDLE_SIDE);
                if column < columns && row < rows {
                    metres[row * columns + column] = hit.distance;
                    rgb[row * columns + column] = color::to_srgb(materials.shade(hit, surfaces.corners(hit.triangle)));
                }
            });
        }
    }
    let image = Image { width, height, encoding: ImageEncoding::Rgb8, data: rgb.into_flattened().into() };
    (image, Depth { width, height, metres: metres.into() })
}
