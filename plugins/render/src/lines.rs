use bevy::math::DAffine3;
use bytemuck::{Pod, Zeroable};

use crate::{
    Drawn, Lines, LinesDraw, Scene,
    gpu::{DepthUse, Gpu, Pipeline, Resident, rgba},
    renderer::scissor,
    shaders,
    strokes::Strokes,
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
/// One binding holds this many.
const DRAWS_PER_BUFFER: usize = 1 << 20;
const IDLE_FRAMES: u32 = 60;
/// Above points and maps, in logical pixels.
pub(crate) const LIFT: f32 = 12.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Look {
    clip_from_local: [f32; 16],
    veil: [f32; 4],
    half_viewport: [f32; 2],
    radius: f32,
    opacity: f32,
}

#[derive(Default)]
pub(crate) struct LineBuffers {
    resident: Resident<Lines, Vec<wgpu::Buffer>>,
    /// Takes the place of all else, while it suits the scene.
    strokes: Option<Strokes>,
}

impl LineBuffers {
    pub fn prepare(&mut self, gpu: &Gpu, scene: &Scene) {
        self.resident.sweep(IDLE_FRAMES).for_each(drop);
        self.strokes = Strokes::suits(gpu, scene).then(|| self.strokes.take().unwrap_or_default());
        self.strokes.iter_mut().for_each(|strokes| strokes.paint(gpu, scene));
    }

    /// Draws the parts that are in sight or, faintly, the parts that are `hidden`.
    pub fn draw(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass, samples: u32, scene: &Scene, hidden: bool) {
        if let Some(strokes) = &self.strokes {
            strokes.draw(gpu, pass, samples, hidden);
            return scissor(pass, scene);
        }
        let lens = &scene.lens;
        let clip_from_canvas = lens.clip_from_pixel() * lens.lifted((LIFT * lens.scale).into());
        let shows =
            |Drawn { draw, .. }: &&Drawn<LinesDraw>| !draw.range.is_empty() && (!hidden || draw.shows_through > 0.0);
        let look = |Drawn { to_canvas, draw, .. }: &&Drawn<LinesDraw>| Look {
            clip_from_local: (clip_from_canvas * (*to_canvas * DAffine3::from_translation(draw.lines.origin)))
                .as_mat4()
                .to_cols_array(),
            veil: rgba(scene.background, 1.0 - draw.strength),
            half_viewport: (lens.size.as_vec2() / 2.0).into(),
            radius: draw.width * lens.scale / 2.0,
            opacity: if hidden { draw.shows_through } else { 1.0 },
        };
        let depth = if hidden { DepthUse::OnlyHidden } else { DepthUse::Test };
        for draws in Vec::from_iter(scene.lines.iter().filter(shows)).chunks(DRAWS_PER_BUFFER) {
            // One buffer for all: the time to allocate one each grows with the square of their number.
            let looks = gpu.buffer(&Vec::from_iter(draws.iter().map(look)), wgpu::BufferUsages::STORAGE);
            let mut bound = None;
            for (Drawn { draw, .. }, corner) in draws.iter().zip((0..).step_by(4)) {
                // A rim has the background's colour, which would be a fringe where there is no background.
                let atop = scene.transparent && draw.is_rim();
                if bound.replace(atop) != Some(atop) {
                    let pipeline = gpu.pipeline(Pipeline { depth, samples, atop, ..PIPELINE });
                    pass.set_pipeline(&pipeline);
                    let group = gpu.bind(&pipeline.get_bind_group_layout(0), &[looks.as_entire_binding()]);
                    pass.set_bind_group(0, &group, &[]);
                }
                let parts = draw.lines.segments.chunks(SEGMENTS_PER_BUFFER);
                let upload = || parts.map(|part| gpu.buffer(part, wgpu::BufferUsages::VERTEX)).collect();
                for (buffer, first) in
                    self.resident.get(&draw.lines, upload).iter().zip((0..).step_by(SEGMENTS_PER_BUFFER))
                {
                    let within = |index: usize| index.saturating_sub(first).min(SEGMENTS_PER_BUFFER) as u32;
                    if within(draw.range.start) < within(draw.range.end) {
                        pass.set_vertex_buffer(0, buffer.slice(..));
                        pass.draw(corner..corner + 4, within(draw.range.start)..within(draw.range.end));
                    }
                }
            }
        }
    }
}
