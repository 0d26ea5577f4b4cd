//! Clouds' points on the adapter.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use canvas_model::Bounds;
use canvas_spatial::cloud::{Batch, Cloud, Point};
use offset_allocator::{Allocation, Allocator};

use crate::gpu::{Gpu, Resident};

/// Later pages are larger, since each takes a dispatch of its own, and a small one leaves most of a GPU idle.
const POINTS_PER_PAGE: Range<u64> = 1 << 20..1 << 26;
/// The allocator also needs a node for each gap between runs.
const RUNS_PER_PAGE: u32 = 16_384;
const IDLE_FRAMES: u32 = 600;
pub(crate) const BATCHES_PER_RUN: usize = 64;
/// In a cloud with fewer, each batch is a run of its own.
const MANY_BATCHES: usize = 2048;
/// What is uploaded is first copied aside. It is sent on after this many points, so that no cloud is there twice.
const MOST_STAGED: u32 = 1 << 18;
const POINT_BYTES: u64 = size_of::<Point>() as u64;

/// A line of the table with which a run of several batches starts. It takes the room of two points.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Member {
    /// From the run's centre to the batch's.
    shift: [f32; 3],
    first: u32,
    count: u32,
    spacing: f32,
    padding: [u32; 2],
}

/// Neighbouring batches. Seen from afar they are culled and placed as one, so a frame's work here does not grow with
/// the number of batches.
pub(crate) struct Run {
    pub page: usize,
    allocation: Allocation,
    pub batches: Range<usize>,
    pub bounds: Bounds,
}

impl Run {
    /// Where its table lies in the page, if it has one.
    pub fn table(&self) -> Option<u32> {
        (self.batches.len() > 1).then_some(self.allocation.offset)
    }

    /// Each of its batches, with the place of its first point in the page.
    pub fn members<'a>(&self, cloud: &'a Cloud) -> impl Iterator<Item = (&'a Batch, u32)> + use<'a> {
        let start = self.allocation.offset + table_points(self.batches.len());
        cloud.batches[self.batches.clone()]
            .iter()
            .scan(start, |next, batch| Some((batch, std::mem::replace(next, *next + batch.points.len() as u32))))
    }
}

fn table_points(batches: usize) -> u32 {
    if batches > 1 { 2 * BATCHES_PER_RUN as u32 } else { 0 }
}

struct Page {
    buffer: wgpu::Buffer,
    allocator: Allocator,
    runs: u32,
}

#[derive(Default)]
pub(crate) struct Pages {
    pages: Vec<Option<Page>>,
    resident: Resident<Cloud, Vec<Run>>,
    /// Points since the last were sent on.
    staged: u32,
}

impl Pages {
    /// Frees the room of clouds that have gone, or have long gone undrawn.
    pub fn sweep(&mut self) {
        for Run { page, allocation, .. } in self.resident.sweep(IDLE_FRAMES).flatten() {
            let Some(page) = &mut self.pages[page] else { continue };
            page.allocator.free(allocation);
            page.runs -= 1;
        }
    }

    /// Comes after a frame's uploads, which may have a use for them.
    pub fn drop_empty(&mut self) {
        self.pages.iter_mut().for_each(|page| _ = page.take_if(|page| page.runs == 0));
    }

    /// Uploads a cloud that is new.
    pub fn runs(&mut self, gpu: &Gpu, cloud: &Arc<Cloud>) -> &[Run] {
        self.resident.get(cloud, || upload(gpu, &mut self.pages, &mut self.staged, cloud))
    }

    pub fn buffer(&self, page: usize) -> Option<&wgpu::Buffer> {
        Some(&self.pages.get(page)?.as_ref()?.buffer)
    }
}

fn upload(gpu: &Gpu, pages: &mut Vec<Option<Page>>, staged: &mut u32, cloud: &Cloud) -> Vec<Run> {
    let (length, mut page) = (if cloud.batches.len() < MANY_BATCHES { 1 } else { BATCHES_PER_RUN }, 0);
    let runs = cloud.batches.chunks(length).enumerate().map(|(index, batches)| {
        let size = table_points(batches.len()) + batches.iter().map(|batch| batch.points.len() as u32).sum::<u32>();
        let (buffer, allocation) = allocate(gpu, pages, &mut page, size);
        let bounds = batches.iter().map(|batch| batch.bounds).fold(batches[0].bounds, Bounds::union);
        let run = Run { page, allocation, batches: index * length..index * length + batches.len(), bounds };
        let write = |at: u32, bytes: &[u8]| gpu.queue.write_buffer(&buffer, u64::from(at) * POINT_BYTES, bytes);
        run.members(cloud).for_each(|(batch, first)| write(first, bytemuck::cast_slice(&batch.points)));
        if let Some(start) = run.table() {
            let mut table = [Member::zeroed(); BATCHES_PER_RUN];
            for (member, (batch, first)) in table.iter_mut().zip(run.members(cloud)) {
                let (shift, count) = ((batch.bounds.center() - bounds.center()).as_vec3(), batch.points.len() as u32);
                *member = Member { shift: shift.into(), first, count, spacing: batch.spacing, padding: [0; 2] };
            }
            write(start, bytemuck::cast_slice(&table));
        }
        *staged += size;
        if *staged > MOST_STAGED {
            *staged = 0;
            send_on(gpu);
        }
        run
    });
    runs.collect()
}

/// A GPU keeps up by itself. Software has the same processors as we do, so waiting for it loses nothing.
fn send_on(gpu: &Gpu) {
    gpu.queue.submit([]);
    let is_software = Gpu::is_software(&gpu.device.adapter_info());
    gpu.device.poll(if is_software { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll }).ok();
}

/// In the first page from `index` on that has room.
fn allocate(gpu: &Gpu, pages: &mut Vec<Option<Page>>, index: &mut usize, points: u32) -> (wgpu::Buffer, Allocation) {
    loop {
        if pages.get(*index).is_none_or(Option::is_none) {
            let limits = gpu.device.limits();
            let most = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / POINT_BYTES;
            let held: u64 = pages.iter().flatten().map(|page| page.buffer.size() / POINT_BYTES).sum();
            let size = (held / 4).clamp(POINTS_PER_PAGE.start, POINTS_PER_PAGE.end).min(most);
            pages.resize_with(pages.len().max(*index + 1), || None);
            pages[*index] = Some(Page {
                buffer: gpu.blank_buffer(size * POINT_BYTES, wgpu::BufferUsages::STORAGE),
                allocator: Allocator::with_max_allocs(size as u32, 2 * RUNS_PER_PAGE + 4),
                runs: 0,
            });
        }
        if let Some(page) = pages[*index].as_mut().filter(|page| page.runs < RUNS_PER_PAGE)
            && let Some(allocation) = page.allocator.allocate(points)
        {
            page.runs += 1;
            return (page.buffer.clone(), allocation);
        }
        *index += 1;
    }
}
