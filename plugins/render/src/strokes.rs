//! A crowd of lines on a software adapter: painted on the processor, and put into the picture by one triangle.

use bevy::math::{DAffine3, URect, UVec2, Vec2};
use canvas_spatial::strokes::{self, Area, Pixel, Stroke};

use crate::{
    Drawn, Projection, Scene,
    gpu::{DepthUse, Gpu, Pipeline, rgba},
    lines::LIFT,
    shaders,
};

/// From this many segments, their triangles cost a software adapter more than a pass over the whole picture.
const CROWD: usize = 8192;

#[derive(Default)]
pub(crate) struct Strokes {
    pixels: Vec<Pixel>,
    texture: Option<wgpu::Texture>,
    /// What this frame's lines cover.
    painted: URect,
}

impl Strokes {
    /// It counts those out of sight too, so that the tiles of a picture agree.
    pub fn suits(gpu: &Gpu, scene: &Scene) -> bool {
        let segments: usize = scene.lines.iter().map(|drawn| drawn.draw.range.len()).sum();
        // Without a background, a rim needs to know what lies under it.
        segments >= CROWD && gpu.is_in_software && !scene.transparent
    }

    pub fn paint(&mut self, gpu: &Gpu, scene: &Scene) {
        let lens = &scene.lens;
        let lift = f64::from(LIFT * lens.scale);
        let (pixel_from_canvas, mut covered) = (lens.lifted(lift), URect::EMPTY);
        let mut all = Vec::new();
        for Drawn { to_canvas, draw, .. } in scene.lines.iter().filter(|drawn| !drawn.draw.range.is_empty()) {
            let (pixel_from_lines, radius) = (pixel_from_canvas * *to_canvas, draw.width * lens.scale / 2.0);
            let cover = |bounds| lens.cover(&pixel_from_lines, &bounds, f64::from(radius) + 1.0);
            let Some((min, max)) = draw.lines.bounds.and_then(cover) else { continue };
            covered = covered.union(URect { min, max });
            all.push(Stroke {
                segments: draw.lines.segments.get(draw.range.clone()).unwrap_or_default(),
                pixel_from_local: (pixel_from_lines * DAffine3::from_translation(draw.lines.origin)).as_mat4(),
                radius,
                veil: rgba(scene.background, 1.0 - draw.strength).into(),
                shows_through: draw.shows_through,
                rows: [min.y, max.y],
            });
        }
        self.painted = covered.intersect(scene.visible_pixels());
        if self.painted.is_empty() {
            return;
        }
        let slack = match lens.projection {
            Projection::Perspective { .. } => Vec2::new(1.0 + (lift / lens.focal()) as f32, 0.0),
            Projection::Parallel { depth, .. } => Vec2::new(1.0, (lift / lens.focal() / depth) as f32),
        };
        let UVec2 { x: width, y: height } = self.painted.size();
        strokes::paint(&all, Area { corner: self.painted.min, size: self.painted.size(), slack }, &mut self.pixels);
        self.texture.take_if(|texture| [texture.width(), texture.height()] != lens.size.to_array());
        let format = wgpu::TextureFormat::Rg32Uint;
        gpu.queue.write_texture(
            self.texture.get_or_insert_with(|| gpu.texture(lens.size.into(), format, 1, 1)).as_image_copy(),
            bytemuck::cast_slice(&self.pixels),
            wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(size_of::<Pixel>() as u32 * width),
                ..Default::default()
            },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    /// Draws the parts that are in sight or, faintly, the parts that are `hidden`. It leaves the pass scissored.
    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, samples: u32, hidden: bool) {
        let Some(texture) = self.texture.as_ref().filter(|_| !self.painted.is_empty()) else { return };
        let (corner, size) = (self.painted.min, self.painted.size());
        let depth = if hidden { DepthUse::OnlyHidden } else { DepthUse::Test };
        let pipeline = gpu.pipeline(Pipeline { depth, samples, blended: true, ..Pipeline::new(shaders::STROKES, &[]) });
        let (area, view) =
            (gpu.uniform([corner.x, corner.y, hidden.into(), 0]), texture.create_view(&Default::default()));
        let resources = [area.as_entire_binding(), wgpu::BindingResource::TextureView(&view)];
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
        pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
        pass.draw(0..3, 0..1);
    }
}
