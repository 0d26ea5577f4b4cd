//! The point rasteriser. Compute shaders keep each pixel's nearest point in a buffer, which a
//! fragment shader then puts into the picture with its depth.

use std::sync::Arc;

use bevy::math::{DAffine3, DMat4, DVec4, IVec2, UVec2};
use bytemuck::{Pod, Zeroable};
use canvas_model::Bounds;
use canvas_spatial::{
    cloud::{Cloud, POINTS_PER_BATCH},
    colormap::Colormap,
};

use crate::{
    CloudDraw, Drawn, Lens, PointColor, PointPath, Projection, Scene, TreeDraw,
    gpu::{DepthUse, Gpu, Pipeline},
    pages::{BATCHES_PER_RUN, Pages},
    refinement::Refined,
    shaders, textures,
    thinning::{self, LARGEST_THINNED},
};

/// Every adapter can dispatch this many along one axis.
const DRAWS_PER_DISPATCH: usize = 65_535;
/// In pixels. A run that looks no larger is drawn as one, for f32 then places its points as well as a batch's.
const LARGEST_RUN: f64 = 1024.0;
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
    /// In the low 13 bits. Above them, how often it has been halved. Zero for a run, whose table is at `first`.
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

/// Batches, and how to draw them.
pub(crate) struct Piece<'a> {
    cloud: &'a Arc<Cloud>,
    to_canvas: &'a DAffine3,
    look: &'a CloudDraw,
    /// Its points stand in for more.
    is_sample: bool,
}

impl<'a> Piece<'a> {
    pub fn of_tree(tree: &'a Drawn<TreeDraw>, cloud: &'a Arc<Cloud>, is_sample: bool) -> Self {
        Self { cloud, to_canvas: &tree.to_canvas, look: &tree.draw.whole, is_sample }
    }

    /// The scene's clouds, and the nodes that stand in for what has yet to be refined of its trees.
    pub fn all(scene: &'a Scene, refined: Option<&'a Refined>) -> impl Iterator<Item = Self> {
        let nodes = scene.trees.iter().enumerate().flat_map(move |(index, drawn)| {
            let TreeDraw { tree, cut, .. } = &drawn.draw;
            let is_due =
                move |node: u32| refined.is_none_or(|refined| !refined.covers(index, &tree.nodes[node as usize]));
            cut.iter()
                .filter(move |(node, _)| is_due(*node))
                .map(|(node, cloud)| Self::of_tree(drawn, cloud, !tree.is_leaf(*node)))
        });
        let whole = |Drawn { to_canvas, draw, .. }: &'a Drawn<CloudDraw>| Self {
            cloud: &draw.cloud,
            to_canvas,
            look: draw,
            is_sample: false,
        };
        scene.clouds.iter().map(whole).chain(nodes)
    }
}

/// A strip of the picture. A large picture takes several, since one binding cannot hold it.
#[derive(Clone, Copy)]
pub(crate) struct Band {
    corner: UVec2,
    size: UVec2,
}

/// This frame's batches by page, and apart from them its runs, each with the rows that it may cover.
pub(crate) struct Plan {
    pages: Vec<[Vec<(BatchDraw, [u32; 2])>; 2]>,
    pub bands: Vec<Band>,
    corner: UVec2,
}

pub(crate) struct Points {
    passes: Vec<wgpu::ComputePipeline>,
    pages: Pages,
    pixels: Option<wgpu::Buffer>,
    colormap: wgpu::TextureView,
    pub most_band_bytes: u64,
}

impl Points {
    pub fn new(gpu: &Gpu, path: PointPath) -> Self {
        let (shader, entries): (_, &[_]) = match path {
            PointPath::Compute64 if gpu.device.features().contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS) => {
                (shaders::POINTS_U64_TESTED, &["colors"])
            }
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
            pages: Pages::default(),
            pixels: None,
            colormap: textures::upload(gpu, [256, 1], table.as_flattened(), 1).create_view(&Default::default()),
            most_band_bytes: gpu.device.limits().max_storage_buffer_binding_size.min(128 << 20),
        }
    }

    /// Uploads new clouds and culls batches. The scene may be a tile that starts at `corner`: points are projected
    /// into the whole picture, so that every tile rounds them alike.
    /// The strips span what the pieces cover or, to fit those of other frames, all that is visible.
    pub fn plan<'a>(
        &mut self,
        gpu: &Gpu,
        scene: &Scene,
        corner: UVec2,
        pieces: impl Iterator<Item = Piece<'a>>,
        spans_all: bool,
    ) -> Plan {
        self.pages.sweep();
        let lens = &scene.lens;
        let pixel_from_canvas = lens.lifted((LIFT * lens.scale).into());
        // Rounding adds half a pixel to a point, which closes no cracks where pixels are very small.
        let overlap = if lens.scale > 2.0 { 1.4 } else { 1.2 };
        let whole_from_tile = DMat4::from_translation(corner.as_dvec2().extend(0.0));
        let mut pages: Vec<[Vec<_>; 2]> = Vec::new();
        let (mut low, mut high) = if spans_all { (UVec2::ZERO, UVec2::MAX) } else { (UVec2::MAX, UVec2::ZERO) };
        for Piece { cloud, to_canvas, look, is_sample } in pieces {
            let (pixel_from_cloud, clip) = (pixel_from_canvas * *to_canvas, look.clip.in_frame(to_canvas));
            let own = sizes(look, lens);
            let grown = [own[0], own[1].max(LARGEST_THINNED)];
            let sizes = if is_sample { grown } else { own };
            // Points just outside the picture shade those at its edge.
            let margin = f64::from(grown[1]) / 2.0 + 1.0 + f64::from(reach(lens));
            let per_group = PIXELS_PER_GROUP / (usize::from(sizes[1]).pow(2) + 1);
            let pixels_per_unit = lens.focal() * to_canvas.matrix3.x_axis.length();
            let cover =
                |bounds: &Bounds| lens.cover(&pixel_from_cloud, bounds, margin).filter(|_| !clip.removes(bounds));
            let placed = |bounds: &Bounds, first: u32, sizes: [u8; 2], side: f64| {
                let centered = DAffine3::from_translation(bounds.center());
                let (paint, ramp) = match look.color {
                    PointColor::Own => ([0; 4], DVec4::ZERO),
                    PointColor::Solid([r, g, b]) => ([r, g, b, 1], DVec4::ZERO),
                    PointColor::Height(plane) => ([0, 0, 0, 2], DMat4::from(*to_canvas * centered).transpose() * plane),
                    PointColor::Intensity => ([0, 0, 0, 3], DVec4::X / 255.0),
                };
                BatchDraw {
                    pixel_from_local: (whole_from_tile * pixel_from_cloud * centered).as_mat4().to_cols_array(),
                    slabs: clip.in_frame(&centered).uniform(),
                    ramp: ramp.as_vec4().into(),
                    first,
                    count: 0,
                    sizes,
                    spread: (side * pixels_per_unit) as f32,
                    paint,
                }
            };
            let is_afar = |bounds: &Bounds| {
                bounds.size().length() * pixels_per_unit < LARGEST_RUN * thinning::nearest(bounds, &pixel_from_cloud)
            };
            let draws_all = scene.detail.point_gap.is_none() && per_group >= POINTS_PER_BATCH;
            for run in self.pages.runs(gpu, cloud) {
                let Some((from, to)) = cover(&run.bounds) else { continue };
                pages.resize(pages.len().max(run.page + 1), Default::default());
                let [batches, runs] = &mut pages[run.page];
                if let Some(table) = run.table().filter(|_| draws_all && is_afar(&run.bounds)) {
                    (low, high) = (low.min(from), high.max(to));
                    runs.push((placed(&run.bounds, table, sizes, overlap), [from.y, to.y]));
                    continue;
                }
                for (batch, first) in run.members(cloud) {
                    let covered = if run.table().is_some() { cover(&batch.bounds) } else { Some((from, to)) };
                    let Some((from, to)) = covered else { continue };
                    (low, high) = (low.min(from), high.max(to));
                    let thinned = scene
                        .detail
                        .point_gap
                        .and_then(|gap| thinning::thin(batch, &pixel_from_cloud, pixels_per_unit, gap));
                    let (halvings, side, sizes) = match thinned {
                        Some(thinned) => (thinned.halvings, thinned.side, grown),
                        None => (0, f64::from(batch.spacing) * overlap, sizes),
                    };
                    let (draw, kept) =
                        (placed(&batch.bounds, first, sizes, side), batch.points.len().div_ceil(1 << halvings));
                    batches.extend((0..kept).step_by(per_group).map(|skipped| {
                        let count = (kept - skipped).min(per_group) as u16 | halvings << 13;
                        (BatchDraw { first: first + (skipped << halvings) as u32, count, ..draw }, [from.y, to.y])
                    }));
                }
            }
        }
        self.pages.drop_empty();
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

    /// Draws a strip for [`Self::resolve`], over what earlier frames have accumulated of it.
    pub fn rasterise(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        lens: &Lens,
        (plan, band): (&Plan, Band),
        accumulated: Option<&wgpu::Buffer>,
    ) {
        let bytes = band.bytes(lens);
        self.pixels.take_if(|pixels| pixels.size() < bytes);
        let room = bytes.next_power_of_two().min(self.most_band_bytes).max(bytes);
        let pixels = self.pixels.get_or_insert_with(|| gpu.blank_buffer(room, wgpu::BufferUsages::STORAGE)).clone();
        match accumulated {
            Some(accumulated) => encoder.copy_buffer_to_buffer(accumulated, 0, &pixels, 0, bytes),
            None => encoder.clear_buffer(&pixels, 0, Some(bytes)),
        }
        self.dispatch(gpu, encoder, lens, (plan, band), &pixels);
    }

    /// Adds to `strips`, which start out as none.
    pub fn accumulate(&self, gpu: &Gpu, lens: &Lens, plan: &Plan, strips: &mut Vec<wgpu::Buffer>) {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        strips.extend(plan.bands[strips.len()..].iter().map(|band| gpu.blank_buffer(band.bytes(lens), usage)));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for (band, pixels) in plan.bands.iter().zip(strips) {
            self.dispatch(gpu, &mut encoder, lens, (plan, *band), pixels);
        }
        gpu.queue.submit([encoder.finish()]);
    }

    fn dispatch(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        lens: &Lens,
        (plan, band): (&Plan, Band),
        pixels: &wgpu::Buffer,
    ) {
        let (corner, size) = band.with_apron(lens);
        let frame = gpu.uniform([corner + plan.corner.as_ivec2(), size].map(<[i32; 2]>::from));
        let mut dispatches = Vec::new();
        for (page, kinds) in plan.pages.iter().enumerate() {
            let Some(points) = self.pages.buffer(page) else { continue };
            for (draws, groups_each) in kinds.iter().zip([1, BATCHES_PER_RUN as u32]) {
                let in_band = draws
                    .iter()
                    .filter(|(_, [top, bottom])| (*top as i32) < corner.y + size.y && *bottom as i32 > corner.y);
                dispatches.extend(Vec::from_iter(in_band.map(|(draw, _)| *draw)).chunks(DRAWS_PER_DISPATCH).map(
                    |draws| (points, gpu.buffer(draws, wgpu::BufferUsages::STORAGE), [draws.len() as u32, groups_each]),
                ));
            }
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for pipeline in &self.passes {
            pass.set_pipeline(pipeline);
            for (points, draws, [count, groups_each]) in &dispatches {
                let resources = [&frame, pixels, draws, points].map(wgpu::Buffer::as_entire_binding);
                pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
                pass.dispatch_workgroups(*count, *groups_each, 1);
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
    fn bytes(self, lens: &Lens) -> u64 {
        8 * self.with_apron(lens).1.as_u64vec2().element_product()
    }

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
