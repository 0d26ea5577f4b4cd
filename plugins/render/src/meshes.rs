use std::{collections::HashMap, ops::Range, sync::Arc};

use bevy::math::{DAffine3, DVec3};
use bytemuck::{Pod, Zeroable};

use crate::{
    Clip, Drawn, Model, Scene,
    assets::Piece,
    gpu::{DepthUse, Gpu, Pipeline, Resident, rgba},
    shaders,
    textures::Textures,
};

const PIPELINE: Pipeline = Pipeline {
    depth: DepthUse::TestAndWrite,
    ..Pipeline::new(
        shaders::MESH,
        &wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2],
    )
};
/// A piece with more indices than this would hold up the frame in which its cut moves.
const MOST_SORTED: usize = 300_000;
const IDLE_FRAMES: u32 = 600;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    clip_from_local: [f32; 16],
    slabs: [[f32; 4]; 4],
    up: [f32; 4],
    light: [f32; 4],
    solid: [f32; 4],
    veil: [f32; 4],
}

struct Uploaded {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    texture: Option<wgpu::TextureView>,
    /// The indices of the triangles that the clip leaves whole, and of those that it may cut.
    ranges: [Range<u32>; 2],
    clip: Option<Clip>,
}

impl Uploaded {
    /// Leaves out what the clip removes, and parts the rest, since a shader that can discard is much slower.
    fn sort(&mut self, gpu: &Gpu, piece: &Piece, clip: Clip) {
        if self.clip.replace(clip) == Some(clip) {
            return;
        }
        let count = piece.indices.len() as u32;
        if piece.indices.len() > MOST_SORTED || piece.has_holes {
            self.ranges = if clip == Clip::NONE && !piece.has_holes { [0..count, 0..0] } else { [0..0, 0..count] };
            return;
        }
        let (mut whole, mut cut) = (Vec::new(), Vec::new());
        for triangle in piece.indices.chunks(3) {
            let [a, b, c] =
                [0, 1, 2].map(|corner| clip.sides_passed(piece.vertices[triangle[corner] as usize].position.into()));
            if a | b | c == 0 {
                whole.extend(triangle);
            } else if a & b & c == 0 {
                cut.extend(triangle);
            }
        }
        self.ranges = [0..whole.len() as u32, whole.len() as u32..(whole.len() + cut.len()) as u32];
        // One more index, since a buffer cannot be empty.
        self.indices = gpu.buffer::<u32>(&[whole, cut, vec![0]].concat(), wgpu::BufferUsages::INDEX);
    }
}

#[derive(Default)]
pub(crate) struct Meshes(Resident<Model, Vec<Uploaded>>);

impl Meshes {
    pub fn draw(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass, samples: u32, textures: &Textures, scene: &Scene) {
        let lens = &scene.lens;
        let pixel_from_canvas = lens.pixel_from_canvas();
        // Over the viewer's left shoulder, so that shape reads from every side.
        let light = (lens.pose.rotation * DVec3::new(-0.45, 0.35, 0.8) + DVec3::Y * 0.4).normalize();
        for Drawn { to_canvas, draw, .. } in &scene.meshes {
            let surface = &draw.model.surface;
            if surface.bounds.and_then(|bounds| lens.cover(&(pixel_from_canvas * *to_canvas), &bounds, 0.0)).is_none() {
                continue;
            }
            let to_canvas = *to_canvas * DAffine3::from_translation(surface.origin);
            let direction =
                |world| to_canvas.inverse().transform_vector3(world).normalize().extend(0.0).as_vec4().into();
            let clip = draw.clip.in_frame(&to_canvas);
            let uniform = Uniform {
                clip_from_local: (lens.clip_from_pixel() * pixel_from_canvas * to_canvas).as_mat4().to_cols_array(),
                slabs: clip.uniform(),
                up: direction(DVec3::Y),
                light: direction(light),
                solid: draw.solid.map_or([0.0; 4], |[r, g, b]| rgba(egui::Color32::from_rgb(r, g, b), 1.0)),
                veil: rgba(scene.background, 1.0 - draw.strength),
            };
            let uploaded = self.0.get(&draw.model, || upload(gpu, textures, &draw.model));
            for (piece, uploaded) in draw.model.pieces.iter().zip(uploaded) {
                uploaded.sort(gpu, piece, clip);
                pass.set_vertex_buffer(0, uploaded.vertices.slice(..));
                pass.set_index_buffer(uploaded.indices.slice(..), wgpu::IndexFormat::Uint32);
                let fragments =
                    if uploaded.texture.is_some() { ["textured", "textured_cut"] } else { ["plain", "plain_cut"] };
                for (fragment, range) in
                    fragments.into_iter().zip(uploaded.ranges.clone()).filter(|(_, range)| !range.is_empty())
                {
                    let pipeline = gpu.begin(
                        pass,
                        Pipeline { fragment, samples, culls_backs: draw.hides_backs, ..PIPELINE },
                        uniform,
                    );
                    uploaded.texture.iter().for_each(|view| textures.bind(gpu, pass, &pipeline, 1, view, true));
                    pass.draw_indexed(range, 0, 0..1);
                }
            }
        }
        self.0.sweep(IDLE_FRAMES).for_each(drop);
    }
}

fn upload(gpu: &Gpu, textures: &Textures, model: &Model) -> Vec<Uploaded> {
    let mut views = HashMap::new();
    let pieces = model.pieces.iter().map(|piece| Uploaded {
        ranges: [0..0, 0..0],
        clip: None,
        vertices: gpu.buffer(&piece.vertices, wgpu::BufferUsages::VERTEX),
        indices: gpu.buffer(&piece.indices, wgpu::BufferUsages::INDEX),
        texture: (piece.texture.as_ref()).map(|picture| {
            views.entry(Arc::as_ptr(picture)).or_insert_with(|| textures.mipmapped(gpu, picture)).clone()
        }),
    });
    pieces.collect()
}
