//! The point rasteriser. Compute shaders keep each pixel's nearest point in a buffer, which a
//! fragment shader then puts into the picture with its depth.

use bevy::math::{DAffine3, DMat4, DVec4, IVec2, UVec2};
use bytemuck::{Pod, Zeroable};
use canvas_spatial::{
    cloud::{Cloud, Point},
    colormap::Colormap,
};
use offset_allocator::{Allocation, Allocator};

use crate::{
    CloudDraw, Drawn, Lens, PointColor, PointPath, Projection, Scene,
    gpu::{DepthUse, Gpu, Pipeline, Resident},
    shaders, textures,
    thinning::{self, LARGEST_THINNED},
};

const POINTS_PER_PAGE: u32 = 1 << 21;
/// Well within one dispatch. The allocator also needs a node for each gap between batches.
const BATCHES_PER_PAGE: u32 = 16_384;
const IDLE_FRAMES: u32 = 600;
/// In pixels.
const LARGEST_POINT: f32 = 96.0;
/// A software adapter ends a thread's loops after 65,535 turns, so a workgroup's 64 threads get at most this many pixels.
const PIXELS_PER_GROUP: usize = 64 * 52_000;
/// In logical pixels.
const LARGEST_AUTOMATIC: f32 = 7.0;
/// For a point with no neighbour to touch.
const SPARSE_POINT: f32 = 5.0;
/// In logical pixels: points win against a mesh of the same surface.
const LIFT: f32 = 4.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BatchDraw {
    pixel_from_local: [f32; 16],
    slabs: [[f32; 4]; 4],
    ramp: [f32; 4],
    first: u32,
    /// In the low 13 bits. Above them, how often it has been halved.
    count: u16,
    sizes: [u8; 2],
    spread: f32,
    paint: [u8; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BandUniform {
    corner: [i32; 2],
    size: [i32; 2],
    reach: i32,
    relief: f32,
    is_parallel: u32,
    padding: u32,
}

struct Page {
    buffer: wgpu::Buffer,
    allocator: Allocator,
    batches: usize,
}

/// A strip of the picture. A large picture takes several, since one binding cannot hold it.
#[derive(Clone, Copy)]
pub(crate) struct Band {
    corner: UVec2,
    size: UVec2,
}

/// This frame's batches by page, each with the rows that it may cover.
pub(crate) struct Plan {
    pages: Vec<Vec<(BatchDraw, [u32; 2])>>,
    pub bands: Vec<Band>,
    corner: UVec2,
}

pub(crate) struct Points {
    passes: Vec<wgpu::ComputePipeline>,
    pages: Vec<Option<Page>>,
    /// Each batch's page and place.
    resident: Resident<Cloud, Vec<(usize, Allocation)>>,
    pixels: Option<wgpu::Buffer>,
    colormap: wgpu::TextureView,
    pub most_band_bytes: u64,
}

impl Points {
    pub fn new(gpu: &Gpu, path: PointPath) -> Self {
        let (shader, entries): (_, &[_]) = match path {
            PointPath::Compute64 => (shaders::POINTS_U64, &["colors"]),
            PointPath::Fallback => (shaders::POINTS_U32, &["depths", "colors"]),
        };
        let module = gpu.module(shader);
        let passes = entries.iter().map(|entry| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(shader.name),
                layout: None,
                module: &module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let table = Colormap::Field.table().map(|[r, g, b]| [r, g, b, 255]);
        Self {
            passes: passes.collect(),
            pages: Vec::new(),
            resident: Resident::default(),
            pixels: None,
            colormap: textures::upload(gpu, [256, 1], table.as_flattened(), 1).create_view(&Default::default()),
            most_band_bytes: gpu.device.limits().max_storage_buffer_binding_size.min(128 << 20),
        }
    }

    /// Uploads new clouds and culls batches. The scene may be a tile that starts at `corner`: points are projected
    /// into the whole picture, so that every tile rounds them alike.
    pub fn plan(&mut self, gpu: &Gpu, scene: &Scene, corner: UVec2) -> Plan {
        for (page, allocation) in self.resident.sweep(IDLE_FRAMES).flatten() {
            self.pages[page].take_if(|page| {
                page.allocator.free(allocation);
                page.batches -= 1;
                page.batches == 0
            });
        }
        let lens = &scene.lens;
        let pixel_from_canvas = lens.lifted((LIFT * lens.scale).into());
        // Rounding adds half a pixel to a point, which closes no cracks where pixels are very small.
        let overlap = if lens.scale > 2.0 { 1.4 } else { 1.2 };
        let whole_from_tile = DMat4::from_translation(corner.as_dvec2().extend(0.0));
        let mut pages = Vec::new();
        let (mut low, mut high) = (UVec2::MAX, UVec2::ZERO);
        for Drawn { to_canvas, draw, .. } in &scene.clouds {
            let places = self.resident.get(&draw.cloud, || upload(gpu, &mut self.pages, &draw.cloud));
            pages.resize(self.pages.len(), Vec::new());
            let (pixel_from_cloud, clip) = (pixel_from_canvas * *to_canvas, draw.clip.in_frame(to_canvas));
            let sizes = sizes(draw, lens);
            // Points just outside the picture shade those at its edge.
            let margin = f64::from(sizes[1].max(LARGEST_THINNED)) / 2.0 + 1.0 + f64::from(reach(lens));
            let per_group = PIXELS_PER_GROUP / (usize::from(sizes[1]).pow(2) + 1);
            let pixels_per_unit = lens.focal() * to_canvas.matrix3.x_axis.length();
            for (batch, (page, allocation)) in draw.cloud.batches.iter().zip(places) {
                let cover = lens.cover(&pixel_from_cloud, &batch.bounds, margin);
                let Some((from, to)) = cover.filter(|_| !clip.removes(&batch.bounds)) else { continue };
                (low, high) = (low.min(from), high.max(to));
                let centered = DAffine3::from_translation(batch.bounds.center());
                let (paint, ramp) = match draw.color {
                    PointColor::Own => ([0; 4], DVec4::ZERO),
                    PointColor::Solid([r, g, b]) => ([r, g, b, 1], DVec4::ZERO),
                    PointColor::Height(plane) => ([0, 0, 0, 2], DMat4::from(*to_canvas * centered).transpose() * plane),
                    PointColor::Intensity => ([0, 0, 0, 3], DVec4::X / 255.0),
                };
                let thinned = scene
                    .detail
                    .point_gap
                    .and_then(|gap| thinning::thin(batch, &pixel_from_cloud, pixels_per_unit, gap));
                let (halvings, side, sizes) = match thinned {
                    Some(thinned) => (thinned.halvings, thinned.side, [sizes[0], sizes[1].max(LARGEST_THINNED)]),
                    None => (0, f64::from(batch.spacing) * overlap, sizes),
                };
                let batch_draw = BatchDraw {
                    pixel_from_local: (whole_from_tile * pixel_from_cloud * centered).as_mat4().to_cols_array(),
                    slabs: clip.in_frame(&centered).uniform(),
                    ramp: ramp.as_vec4().into(),
                    first: allocation.offset,
                    count: 0,
                    sizes,
                    spread: (side * pixels_per_unit) as f32,
                    paint,
                };
                let kept = batch.points.len().div_ceil(1 << halvings);
                pages[*page].extend((0..kept).step_by(per_group).map(|skipped| {
                    let count = (kept - skipped).min(per_group) as u16 | halvings << 13;
                    (
                        BatchDraw { first: batch_draw.first + (skipped << halvings) as u32, count, ..batch_draw },
                        [from.y, to.y],
                    )
                }));
            }
        }
        let (low, high) = (low.max(scene.visible_pixels().min), high.min(scene.visible_pixels().max));
        let mut bands = Vec::new();
        if low.cmplt(high).all() {
            let (width, apron) = (high.x - low.x, 2 * reach(lens));
            let rows = ((self.most_band_bytes / 8 / u64::from(width + apron)) as u32).saturating_sub(apron).max(1);
            let band = |top: u32| Band { corner: low.with_y(top), size: UVec2::new(width, rows.min(high.y - top)) };
            bands.extend((low.y..high.y).step_by(rows as usize).map(band));
        }
        Plan { pages, bands, corner }
    }

    pub fn rasterise(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, lens: &Lens, plan: &Plan, band: Band) {
        let (corner, size) = band.with_apron(lens);
        let bytes = 8 * size.as_u64vec2().element_product();
        self.pixels.take_if(|pixels| pixels.size() < bytes);
        let room = bytes.next_power_of_two().min(self.most_band_bytes).max(bytes);
        let pixels = self.pixels.get_or_insert_with(|| gpu.blank_buffer(room, wgpu::BufferUsages::STORAGE));
        encoder.clear_buffer(pixels, 0, Some(bytes));
        let frame = gpu.uniform([corner + plan.corner.as_ivec2(), size].map(<[i32; 2]>::from));
        let dispatches = self.pages.iter().zip(&plan.pages).filter_map(|(page, draws)| {
            let in_band = draws
                .iter()
                .filter(|(_, [top, bottom])| (*top as i32) < corner.y + size.y && *bottom as i32 > corner.y);
            let draws: Vec<_> = in_band.map(|(draw, _)| *draw).collect();
            let page = page.as_ref().filter(|_| !draws.is_empty())?;
            Some((&page.buffer, gpu.buffer(&draws, wgpu::BufferUsages::STORAGE), draws.len() as u32))
        });
        let dispatches: Vec<_> = dispatches.collect();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for pipeline in &self.passes {
            pass.set_pipeline(pipeline);
            for (points, draws, count) in &dispatches {
                let resources = [&frame, pixels, draws, points].map(wgpu::Buffer::as_entire_binding);
                pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
                pass.dispatch_workgroups(*count, 1, 1);
            }
        }
    }

    pub fn resolve(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, samples: u32, lens: &Lens, band: Band) {
        let Some(pixels) = &self.pixels else { return };
        let (corner, size) = band.with_apron(lens);
        let depth_in_pixels = match lens.projection {
            Projection::Perspective { .. } => lens.focal(),
            Projection::Parallel { depth, .. } => lens.focal() * depth,
        };
        let relief = (depth_in_pixels / f64::from(reach(lens))) as f32;
        let uniform = BandUniform {
            corner: corner.into(),
            size: size.into(),
            reach: reach(lens) as i32,
            relief,
            is_parallel: matches!(lens.projection, Projection::Parallel { .. }).into(),
            padding: 0,
        };
        let uniform = gpu.uniform(uniform);
        let pipeline = gpu.pipeline(Pipeline {
            depth: DepthUse::TestAndWrite,
            samples,
            ..Pipeline::new(shaders::POINTS_RESOLVE, &[])
        });
        let resources = [
            uniform.as_entire_binding(),
            pixels.as_entire_binding(),
            wgpu::BindingResource::TextureView(&self.colormap),
        ];
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
        pass.set_scissor_rect(band.corner.x, band.corner.y, band.size.x, band.size.y);
        pass.draw(0..3, 0..1);
    }
}

impl Band {
    /// The band and the pixels around it that its shading reads.
    fn with_apron(self, lens: &Lens) -> (IVec2, IVec2) {
        (self.corner.as_ivec2() - reach(lens) as i32, (self.size + 2 * reach(lens)).as_ivec2())
    }
}

fn reach(lens: &Lens) -> u32 {
    lens.scale.round().max(1.0) as u32
}

/// The least and the greatest side, in pixels.
fn sizes(draw: &CloudDraw, lens: &Lens) -> [u8; 2] {
    let pixels = |size: f32| (size * lens.scale).round().clamp(1.0, LARGEST_POINT) as u8;
    let least = if draw.cloud.batches.iter().all(|batch| batch.spacing == 0.0) { pixels(SPARSE_POINT) } else { 1 };
    draw.size.map_or([least, pixels(LARGEST_AUTOMATIC)], |size| [pixels(size); 2])
}

fn upload(gpu: &Gpu, pages: &mut Vec<Option<Page>>, cloud: &Cloud) -> Vec<(usize, Allocation)> {
    let point_bytes = size_of::<Point>() as u64;
    let mut index = 0;
    let places = cloud.batches.iter().map(|batch| {
        loop {
            if index == pages.len() {
                pages.push(None);
            }
            let page = pages[index].get_or_insert_with(|| Page {
                buffer: gpu.blank_buffer(u64::from(POINTS_PER_PAGE) * point_bytes, wgpu::BufferUsages::STORAGE),
                allocator: Allocator::with_max_allocs(POINTS_PER_PAGE, 2 * BATCHES_PER_PAGE + 4),
                batches: 0,
            });
            let has_room = page.batches < BATCHES_PER_PAGE as usize;
            if let Some(allocation) = has_room.then(|| page.allocator.allocate(batch.points.len() as u32)).flatten() {
                page.batches += 1;
                let offset = u64::from(allocation.offset) * point_bytes;
                gpu.queue.write_buffer(&page.buffer, offset, bytemuck::cast_slice(&batch.points));
                break (index, allocation);
            }
            index += 1;
        }
    });
    places.collect()
}
