use std::{collections::HashMap, sync::Arc};

use bevy::math::{DAffine3, DVec3};
use bytemuck::{Pod, Zeroable};

use crate::{
    Drawn, Model, Scene,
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
const IDLE_FRAMES: u32 = 600;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    clip_from_local: [f32; 16],
    planes: [[f32; 4]; 2],
    up: [f32; 4],
    light: [f32; 4],
    solid: [f32; 4],
    veil: [f32; 4],
    hide_backs: [u32; 4],
}

struct Uploaded {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    texture: Option<wgpu::TextureView>,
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
            let uniform = Uniform {
                clip_from_local: (lens.clip_from_pixel() * pixel_from_canvas * to_canvas).as_mat4().to_cols_array(),
                planes: draw.clip.in_frame(&to_canvas).0.map(|plane| plane.as_vec4().into()),
                up: direction(DVec3::Y),
                light: direction(light),
                solid: draw.solid.map_or([0.0; 4], |[r, g, b]| rgba(egui::Color32::from_rgb(r, g, b), 1.0)),
                veil: rgba(scene.background, 1.0 - draw.strength),
                hide_backs: [draw.hides_backs().into(); 4],
            };
            for piece in self.0.get(&draw.model, || upload(gpu, textures, &draw.model)) {
                let fragment = if piece.texture.is_some() { "textured" } else { "plain" };
                let pipeline = gpu.begin(pass, Pipeline { fragment, samples, ..PIPELINE }, uniform);
                piece.texture.iter().for_each(|view| textures.bind(gpu, pass, &pipeline, 1, view, true));
                pass.set_vertex_buffer(0, piece.vertices.slice(..));
                pass.set_index_buffer(piece.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..(piece.indices.size() / 4) as u32, 0, 0..1);
            }
        }
        self.0.sweep(IDLE_FRAMES).for_each(drop);
    }
}

fn upload(gpu: &Gpu, textures: &Textures, model: &Model) -> Vec<Uploaded> {
    let mut views = HashMap::new();
    let pieces = model.pieces.iter().map(|piece| Uploaded {
        vertices: gpu.buffer(&piece.vertices, wgpu::BufferUsages::VERTEX),
        indices: gpu.buffer(&piece.indices, wgpu::BufferUsages::INDEX),
        texture: (piece.texture.as_ref()).map(|picture| {
            views.entry(Arc::as_ptr(picture)).or_insert_with(|| textures.mipmapped(gpu, picture)).clone()
        }),
    });
    pieces.collect()
}
