use std::sync::Arc;

use bevy::math::UVec2;

use crate::{
    PointPath, Refinement, Scene,
    backdrop::{self, Backdrop},
    gpu::{COLOR, DEPTH, DepthUse, Gpu, Pipeline},
    ground,
    lines::LineBuffers,
    meshes::Meshes,
    points::{Piece, Points},
    quads,
    refinement::Refined,
    shaders,
    sheets::Sheets,
    textures::{self, Textures},
};

const REFINED_SAMPLES: u32 = 4;

struct Target {
    samples: u32,
    /// Absent when drawing goes straight to the picture.
    color: Option<wgpu::Texture>,
    depth: wgpu::Texture,
}

/// Draws scenes into a texture of its own, with or without an app.
pub struct Renderer {
    gpu: Gpu,
    picture: wgpu::Texture,
    composed: Option<wgpu::Texture>,
    targets: Vec<Target>,
    backdrop: Backdrop,
    textures: Textures,
    sheets: Sheets,
    meshes: Meshes,
    points: Points,
    refined: Option<Refined>,
    lines: LineBuffers,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            picture: gpu.texture([1, 1], COLOR, 1, 1),
            composed: None,
            targets: Vec::new(),
            backdrop: Backdrop::default(),
            textures: Textures::new(&gpu),
            sheets: Sheets::default(),
            meshes: Meshes::default(),
            points: Points::new(&gpu, PointPath::choose(gpu.device.features())),
            refined: None,
            lines: LineBuffers::default(),
            gpu,
        }
    }

    /// Lowers the memory that points are rasterised in at a time; the picture then takes more strips.
    pub fn limit_point_strips(&mut self, bytes: u64) {
        self.points.most_band_bytes = self.points.most_band_bytes.min(bytes);
        self.refined = None;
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
        let Self { gpu, picture, composed, textures, sheets, .. } = self;
        let lens = scene.lens.drawn();
        composed.take_if(|composed| [composed.width(), composed.height()] != lens.size.to_array());
        let composed = composed.get_or_insert_with(|| gpu.texture(lens.size.into(), COLOR, 1, 1));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if picture.size() == composed.size() {
            backdrop::copy(&mut encoder, picture, composed);
        } else {
            let (mut pass, tile) = (textures::begin_level(&mut encoder, composed, 0, true), scene.tile());
            textures.stretch(gpu, &mut pass, &picture.create_view(&Default::default()));
            scissor(&mut pass, &tile);
            let overlays = tile.overlays.iter().map(|quad| (lens.clip_from_pixel(), quad, DepthUse::Absent));
            quads::draw(gpu, &mut pass, 1, textures, sheets, &overlays.collect::<Vec<_>>(), lens.hairline());
        }
        gpu.queue.submit([encoder.finish()]);
        scene.panels.iter().for_each(|panels| sheets.paint(gpu, textures, panels, composed, false));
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

    /// Takes a step of the scene's refinement, and returns whether the picture should be drawn again. It never waits.
    pub fn refine(&mut self, scene: &Scene) -> bool {
        let refinement = scene.refinement.as_ref().filter(|refinement| refinement.serves(scene));
        self.refined.take_if(|refined| refinement.is_none_or(|one| !Arc::ptr_eq(one, &refined.refinement)));
        let Some(refinement) = refinement else { return false };
        let refined = self.refined.get_or_insert_with(|| Refined::new(refinement.clone()));
        !refined.has_ended() && refined.step(&self.gpu, &mut self.points, (&scene.tile(), corner(scene)), false)
    }

    /// As [`Self::draw`], with every point of the scene's trees. It waits for the disk and for the adapter.
    pub fn draw_whole(&mut self, scene: &Scene) {
        self.refined.take_if(|refined| !refined.refinement.serves(scene));
        if !scene.trees.is_empty() {
            let start = || Refined::new(Refinement::start(scene, true, Arc::new(|| {})));
            let (refined, tile) = (self.refined.get_or_insert_with(start), scene.tile());
            while !refined.has_ended() {
                refined.step(&self.gpu, &mut self.points, (&tile, corner(scene)), true);
                // Or uploads would pile up ahead of it.
                self.gpu.device.poll(wgpu::PollType::wait_indefinitely()).ok();
            }
        }
        self.draw(scene);
    }

    pub fn draw(&mut self, scene: &Scene) {
        self.refined.take_if(|refined| !refined.refinement.serves(scene));
        let (tile, corner) = (scene.tile(), corner(scene));
        let scene = &*tile.coarse();
        // Points, lines and the ground have smooth edges of their own.
        let has_edges = !(scene.meshes.is_empty() && scene.quads.is_empty());
        let (lens, samples) = (&scene.lens, if scene.refined && has_edges { REFINED_SAMPLES } else { 1 });
        let target = self.target(lens.size, samples);
        let Self { gpu, picture, targets, backdrop, textures, sheets, meshes, points, refined, lines, .. } = self;
        let (target, accumulated) = (&targets[target], refined.as_ref().map_or(&[][..], |refined| &refined.pixels));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let plan = points.plan(gpu, scene, corner, Piece::all(scene, refined.as_ref()), !accumulated.is_empty());
        lines.prepare(gpu, scene);
        // Multisampled targets cannot be copied everywhere, and only adapters that are fast anyway draw every frame to one.
        let keeps_backdrop = backdrop.repeats(scene) && samples == 1;
        let mut draw_backdrop = |pass: &mut wgpu::RenderPass| {
            meshes.draw(gpu, pass, samples, textures, scene);
            let grid = scene.grid.iter().filter(|_| !scene.transparent);
            grid.for_each(|grid| ground::draw(gpu, pass, samples, lens, grid, scene.background));
        };
        if keeps_backdrop && !backdrop.restore(&mut encoder, [picture, &target.depth]) {
            draw_backdrop(&mut begin(&mut encoder, target, picture, scene, true, false));
            backdrop.keep(gpu, &mut encoder, [picture, &target.depth]);
        }
        // The strips share one buffer, so each has a pass of its own. Most pictures are one strip, and one pass.
        let passes = plan.bands.len().max(1);
        let mut strip = |index: usize| {
            let (band, blank) = (plan.bands.get(index).copied(), index == 0 && !keeps_backdrop);
            band.into_iter()
                .for_each(|band| points.rasterise(gpu, &mut encoder, lens, (&plan, band), accumulated.get(index)));
            let mut pass = begin(&mut encoder, target, picture, scene, blank, index + 1 == passes);
            if blank {
                draw_backdrop(&mut pass);
            }
            band.into_iter().for_each(|band| points.resolve(gpu, &mut pass, samples, lens, band));
            pass
        };
        (0..passes - 1).for_each(|index| drop(strip(index)));
        let mut pass = strip(passes - 1);
        scissor(&mut pass, scene);
        // Before the boards, which must hide these too.
        if !(scene.meshes.is_empty() && plan.bands.is_empty()) {
            lines.draw(gpu, &mut pass, samples, scene, true);
        }
        let placed = |solid: bool| {
            scene.quads.iter().filter(move |drawn| drawn.draw.solid == solid).map(move |drawn| {
                let lifted = lens.lifted((drawn.draw.lift * lens.scale).into());
                let depth = if solid { DepthUse::TestAndWrite } else { DepthUse::Test };
                (lens.clip_from_pixel() * lifted * drawn.to_canvas, &drawn.draw, depth)
            })
        };
        let placed: Vec<_> = placed(true).chain(placed(false)).collect();
        quads::draw(gpu, &mut pass, samples, textures, sheets, &placed, lens.hairline());
        lines.draw(gpu, &mut pass, samples, scene, false);
        let overlays = scene.overlays.iter().map(|quad| (lens.clip_from_pixel(), quad, DepthUse::Ignore));
        quads::draw(gpu, &mut pass, samples, textures, sheets, &overlays.collect::<Vec<_>>(), lens.hairline());
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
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
            let texture = |format| self.gpu.texture(size.into(), format, 1, samples);
            self.targets.push(Target { samples, color: (samples > 1).then(|| texture(COLOR)), depth: texture(DEPTH) });
            self.targets.len() - 1
        })
    }
}

fn corner(scene: &Scene) -> UVec2 {
    scene.lens.tile.map_or(UVec2::ZERO, |tile| tile.min)
}

pub(crate) fn scissor(pass: &mut wgpu::RenderPass, scene: &Scene) {
    let visible = scene.visible_pixels();
    pass.set_scissor_rect(visible.min.x, visible.min.y, visible.width(), visible.height());
}

fn begin(
    encoder: &mut wgpu::CommandEncoder,
    target: &Target,
    picture: &wgpu::Texture,
    scene: &Scene,
    clears: bool,
    resolves: bool,
) -> wgpu::RenderPass<'static> {
    fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
        wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store: wgpu::StoreOp::Store }
    }
    // With a grid, the ground covers whatever else does not.
    let color = scene.uncovered.filter(|_| scene.grid.is_some()).map_or(scene.background, |(_, panel)| panel);
    let [r, g, b, a] = if scene.transparent { [0.0; 4] } else { color.to_normalized_gamma_f32().map(f64::from) };
    let view = |texture: &wgpu::Texture| texture.create_view(&Default::default());
    let resolved = target.color.as_ref().filter(|_| resolves).map(|_| view(picture));
    let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("canvas"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &view(target.color.as_ref().unwrap_or(picture)),
            depth_slice: None,
            resolve_target: resolved.as_ref(),
            ops: operations(clears.then_some(wgpu::Color { r, g, b, a })),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &view(&target.depth),
            depth_ops: Some(operations(clears.then_some(0.0))),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    let mut pass = pass.forget_lifetime();
    scissor(&mut pass, scene);
    pass
}
