use bevy::math::DAffine3;
use bytemuck::{Pod, Zeroable};

use crate::{
    Drawn, Lines, Scene,
    gpu::{DepthUse, Gpu, Pipeline, Resident, rgba},
    shaders,
};

const PIPELINE: Pipeline = Pipeline {
    instanced: true,
    blended: true,
    ..Pipeline::new(
        shaders::LINES,
        &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4, 2 => Float32x3, 3 => Unorm8x4],
    )
};
const SEGMENTS_PER_BUFFER: usize = 1 << 22;
const IDLE_FRAMES: u32 = 60;
/// Above points and maps, in logical pixels.
const LIFT: f32 = 12.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    clip_from_local: [f32; 16],
    veil: [f32; 4],
    half_viewport: [f32; 2],
    radius: f32,
    opacity: f32,
}

#[derive(Default)]
pub(crate) struct LineBuffers(Resident<Lines, Vec<wgpu::Buffer>>);

impl LineBuffers {
    /// Draws the parts that are in sight or, faintly, the parts that are `hidden`.
    pub fn draw(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass, samples: u32, scene: &Scene, hidden: bool) {
        let lens = &scene.lens;
        let clip_from_canvas = lens.clip_from_pixel() * lens.lifted((LIFT * lens.scale).into());
        for Drawn { to_canvas, draw, .. } in &scene.lines {
            if draw.range.is_empty() || (hidden && draw.shows_through == 0.0) {
                continue;
            }
            let to_canvas = *to_canvas * DAffine3::from_translation(draw.lines.origin);
            let uniform = Uniform {
                clip_from_local: (clip_from_canvas * to_canvas).as_mat4().to_cols_array(),
                veil: rgba(scene.background, 1.0 - draw.strength),
                half_viewport: (lens.size.as_vec2() / 2.0).into(),
                radius: draw.width * lens.scale / 2.0,
                opacity: if hidden { draw.shows_through } else { 1.0 },
            };
            let depth = if hidden { DepthUse::OnlyHidden } else { DepthUse::Test };
            // A rim has the background's colour, which would be a fringe where there is no background.
            let atop = scene.transparent && draw.is_rim();
            gpu.begin(pass, Pipeline { depth, samples, atop, ..PIPELINE }, uniform);
            let parts = draw.lines.segments.chunks(SEGMENTS_PER_BUFFER);
            let buffers =
                self.0.get(&draw.lines, || parts.map(|part| gpu.buffer(part, wgpu::BufferUsages::VERTEX)).collect());
            for (buffer, first) in buffers.iter().zip((0..).step_by(SEGMENTS_PER_BUFFER)) {
                let within = |index: usize| index.saturating_sub(first).min(SEGMENTS_PER_BUFFER) as u32;
                if within(draw.range.start) < within(draw.range.end) {
                    pass.set_vertex_buffer(0, buffer.slice(..));
                    pass.draw(0..4, within(draw.range.start)..within(draw.range.end));
                }
            }
        }
    }

    pub fn sweep(&mut self) {
        self.0.sweep(IDLE_FRAMES).for_each(drop);
    }
}
