use bevy::math::{DMat4, DVec4, Vec2};
use bytemuck::{Pod, Zeroable};

use crate::{
    Face, Quad,
    gpu::{DepthUse, Gpu, Pipeline},
    shaders,
    sheets::Sheets,
    textures::Textures,
};

const ATTRIBUTES: &[wgpu::VertexAttribute] = &wgpu::vertex_attr_array![
    0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Unorm8x4, 6 => Unorm8x4,
    7 => Float32
];
const PIPELINE: Pipeline = Pipeline { instanced: true, blended: true, ..Pipeline::new(shaders::QUAD, ATTRIBUTES) };

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Instance {
    frame: [[f32; 4]; 3],
    shape: [f32; 4],
    crop: [[f32; 2]; 2],
    fill: [u8; 4],
    border: [u8; 4],
    hairline: f32,
}

/// Draws quads in order, each with its transform to clip space. Runs of plain ones are one instanced call.
pub(crate) fn draw(
    gpu: &Gpu,
    pass: &mut wgpu::RenderPass,
    samples: u32,
    textures: &mut Textures,
    sheets: &mut Sheets,
    quads: &[(DMat4, &Quad, DepthUse)],
    hairline: f32,
) {
    if quads.is_empty() {
        return;
    }
    let instances: Vec<_> =
        quads.iter().map(|(clip_from_local, quad, _)| instance(clip_from_local, quad, hairline)).collect();
    pass.set_vertex_buffer(0, gpu.buffer(&instances, wgpu::BufferUsages::VERTEX).slice(..));
    let mut first = 0;
    for run in quads.chunk_by(|a, b| matches!((&a.1.face, &b.1.face), (Face::Plain, Face::Plain)) && a.2 == b.2) {
        let (_, quad, depth) = run[0];
        let view = match &quad.face {
            Face::Plain => None,
            Face::Picture(picture) => Some(textures.picture(gpu, picture)),
            Face::Sheet(sheet, _) => Some(sheets.texture(gpu, sheet).create_view(&Default::default())),
        };
        let fragment = if view.is_some() { "textured" } else { "plain" };
        let pipeline = gpu.pipeline(Pipeline { fragment, depth, samples, ..PIPELINE });
        pass.set_pipeline(&pipeline);
        view.iter().for_each(|view| textures.bind(gpu, pass, &pipeline, 0, view, false));
        pass.draw(0..4, first..first + run.len() as u32);
        first += run.len() as u32;
    }
}

fn instance(clip_from_local: &DMat4, quad: &Quad, hairline: f32) -> Instance {
    let (corner, size) = (quad.rect.min, quad.rect.size());
    let frame = [corner.as_dvec2().extend(0.0).extend(1.0), DVec4::X * f64::from(size.x), DVec4::Y * f64::from(size.y)];
    let crop = match &quad.face {
        Face::Sheet(_, region) => [(region.min - corner) / size, region.size() / size],
        _ => [Vec2::ZERO, Vec2::ONE],
    };
    Instance {
        frame: frame.map(|vector| (clip_from_local * vector).as_vec4().into()),
        shape: [size.x, size.y, quad.radius, quad.opacity],
        crop: crop.map(Into::into),
        fill: quad.fill.to_array(),
        border: quad.border.to_array(),
        hairline,
    }
}
