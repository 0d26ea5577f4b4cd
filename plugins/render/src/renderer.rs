use bevy::math::UVec2;

use crate::{
    PointPath, Scene,
    gpu::{COLOR, DEPTH, DepthUse, Gpu, Pipeline},
    ground,
    lines::LineBuffers,
    meshes::Meshes,
    points::Points,
    quads, shaders,
    sheets::Sheets,
    textures::Textures,
};

const REFINED_SAMPLES: u32 = 4;

struct Target {
    samples: u32,
    /// Absent when drawing goes straight to the picture.
    color: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
}

/// Draws scenes into a texture of its own, with or without an app.
pub struct Renderer {
    gpu: Gpu,
    picture: wgpu::Texture,
    composed: Option<wgpu::Texture>,
    targets: Vec<Target>,
    textures: Textures,
    sheets: Sheets,
    meshes: Meshes,
    points: Points,
    lines: LineBuffers,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            picture: gpu.texture([1, 1], COLOR, 1, 1),
            composed: None,
            targets: Vec::new(),
            textures: Textures::new(&gpu),
            sheets: Sheets::default(),
            meshes: Meshes::default(),
            points: Points::new(&gpu, PointPath::choose(gpu.device.features())),
            lines: LineBuffers::default(),
            gpu,
        }
    }

    /// Lowers the memory that points are rasterised in at a time; the picture then takes more strips.
    pub fn limit_point_strips(&mut self, bytes: u64) {
        self.points.most_band_bytes = self.points.most_band_bytes.min(bytes);
    }

    pub fn paint_sheets(&mut self, scene: &Scene) {
        self.sheets.sweep();
        for (sheet, painting) in &scene.paints {
            let texture = self.sheets.texture(&self.gpu, sheet);
            self.sheets.paint(&self.gpu, &mut self.textures, painting, &texture, true);
        }
        self.textures.sweep();
    }

    /// Lays the panels over a copy of the picture, so that the picture can serve the next frame too.
    pub(crate) fn compose(&mut self, scene: &Scene) {
        let size = self.picture.size();
        self.composed.take_if(|composed| composed.size() != size);
        let composed = self.composed.get_or_insert_with(|| self.gpu.texture([size.width, size.height], COLOR, 1, 1));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(self.picture.as_image_copy(), composed.as_image_copy(), size);
        self.gpu.queue.submit([encoder.finish()]);
        scene
            .panels
            .iter()
            .for_each(|panels| self.sheets.paint(&self.gpu, &mut self.textures, panels, composed, false));
    }

    pub(crate) fn present(&self, window: wgpu::RenderPassColorAttachment, format: wgpu::TextureFormat) {
        let Some(composed) = &self.composed else { return };
        let pipeline = self.gpu.pipeline(Pipeline { format, ..Pipeline::new(shaders::PRESENT, &[]) });
        // The window encodes what it is given as sRGB, so the picture is read as such.
        let decoded = wgpu::TextureViewDescriptor { format: Some(COLOR.add_srgb_suffix()), ..Default::default() };
        let resources = [wgpu::BindingResource::TextureView(&composed.create_view(&decoded))];
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(window)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &self.gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }

    pub fn draw(&mut self, scene: &Scene) {
        let (lens, samples) = (&scene.lens, if scene.refined { REFINED_SAMPLES } else { 1 });
        let target = self.target(lens.size, samples);
        let Self { gpu, picture, targets, textures, sheets, meshes, points, lines, .. } = self;
        let (target, picture) = (&targets[target], picture.create_view(&Default::default()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let plan = points.plan(gpu, scene);
        // The strips share one buffer, so each has a pass of its own. Most pictures are one strip, and one pass.
        let passes = plan.bands.len().max(1);
        for index in 0..passes {
            let band = plan.bands.get(index).copied();
            band.into_iter().for_each(|band| points.rasterise(gpu, &mut encoder, lens, &plan, band));
            let (first, last) = (index == 0, index + 1 == passes);
            let pass = &mut begin(&mut encoder, target, &picture, first.then_some(scene.background), last);
            let uncovered = scene.visible_pixels();
            let scissor = |pass: &mut wgpu::RenderPass| {
                pass.set_scissor_rect(uncovered.min.x, uncovered.min.y, uncovered.width(), uncovered.height())
            };
            scissor(pass);
            if first {
                meshes.draw(gpu, pass, samples, textures, scene);
            }
            band.into_iter().for_each(|band| points.resolve(gpu, pass, samples, lens, band));
            if last {
                scissor(pass);
                // Before the boards, which must hide these too.
                lines.draw(gpu, pass, samples, scene, true);
                let mut draw_quads = |pass: &mut wgpu::RenderPass, solid: bool| {
                    let chosen = scene.quads.iter().filter(|drawn| drawn.draw.solid == solid).map(|drawn| {
                        let lifted = lens.lifted((drawn.draw.lift * lens.scale).into());
                        let depth = if solid { DepthUse::TestAndWrite } else { DepthUse::Test };
                        (lens.clip_from_pixel() * lifted * drawn.to_canvas, &drawn.draw, depth)
                    });
                    quads::draw(gpu, pass, samples, textures, sheets, &chosen.collect::<Vec<_>>());
                };
                scene.grid.iter().for_each(|grid| ground::draw(gpu, pass, samples, lens, grid));
                draw_quads(pass, true);
                draw_quads(pass, false);
                lines.draw(gpu, pass, samples, scene, false);
                let overlays = scene.overlays.iter().map(|quad| (lens.clip_from_pixel(), quad, DepthUse::Ignore));
                quads::draw(gpu, pass, samples, textures, sheets, &overlays.collect::<Vec<_>>());
            }
        }
        gpu.queue.submit([encoder.finish()]);
        lines.sweep();
    }

    /// Waits for the GPU, and returns what was last drawn.
    pub fn read(&self) -> Result<image::RgbaImage, String> {
        let (gpu, size) = (&self.gpu, self.picture.size());
        let stride = (4 * size.width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.blank_buffer(u64::from(stride) * u64::from(size.height), wgpu::BufferUsages::MAP_READ);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            self.picture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            size,
        );
        gpu.queue.submit([encoder.finish()]);
        let (sender, mapped) = crossbeam_channel::bounded(1);
        buffer.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap_or_default());
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| error.to_string())?;
        mapped.recv().map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        let mut pixels = image::RgbaImage::new(size.width, size.height);
        for (row, padded) in
            pixels.chunks_mut(4 * size.width as usize).zip(buffer.get_mapped_range(..).chunks(stride as usize))
        {
            row.copy_from_slice(&padded[..row.len()]);
        }
        Ok(pixels)
    }

    fn target(&mut self, size: UVec2, samples: u32) -> usize {
        if [self.picture.width(), self.picture.height()] != size.to_array() {
            self.picture = self.gpu.texture(size.into(), COLOR, 1, 1);
            self.targets.clear();
        }
        self.targets.iter().position(|target| target.samples == samples).unwrap_or_else(|| {
            let view = |format| self.gpu.texture(size.into(), format, 1, samples).create_view(&Default::default());
            self.targets.push(Target { samples, color: (samples > 1).then(|| view(COLOR)), depth: view(DEPTH) });
            self.targets.len() - 1
        })
    }
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    target: &Target,
    picture: &wgpu::TextureView,
    clear: Option<egui::Color32>,
    last: bool,
) -> wgpu::RenderPass<'a> {
    let color = clear.map(|color| {
        let [r, g, b, a] = color.to_normalized_gamma_f32().map(f64::from);
        wgpu::Color { r, g, b, a }
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("canvas"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target.color.as_ref().unwrap_or(picture),
            depth_slice: None,
            resolve_target: (last && target.color.is_some()).then_some(picture),
            ops: wgpu::Operations {
                load: color.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
                store: wgpu::StoreOp::Store,
            },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &target.depth,
            depth_ops: Some(wgpu::Operations {
                load: clear.map_or(wgpu::LoadOp::Load, |_| wgpu::LoadOp::Clear(0.0)),
                store: wgpu::StoreOp::Store,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
