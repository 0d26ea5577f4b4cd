//! Accumulates a layer's rows into a growing cloud, on a thread.

use std::sync::Arc;

use bevy::math::DAffine3;
use canvas_link::{Waker, WorldRef};
use canvas_model::{LayerData, LayerKind, Mode, Pinhole, Points, lineage};
use canvas_recording::{Sample, Track};
use canvas_spatial::{cloud::Cloud, unproject, voxels::Accumulator};
use crossbeam_channel::{Receiver, Sender};

use crate::read;

const VOXEL_METRES: f64 = 0.04;
const QUEUE: usize = 256;
/// Habitat's default, for depth that comes with no camera.
const ASSUMED_HFOV: f32 = 90.0;

/// A row of points or depth, with all that it takes to place and colour it.
pub(crate) struct Frame {
    row: Sample,
    image: Option<Sample>,
    camera: Option<Pinhole>,
    pub pose: DAffine3,
}

/// The camera and the image layer that go with a depth layer.
fn optics<'a>(world: &WorldRef<'a>, track: &Track) -> (Option<&'a Track>, Option<&'a Track>) {
    let camera = world.camera_of(&track.spec.key.path).filter(|_| track.spec.key.kind == LayerKind::Depth);
    (camera, camera.and_then(|camera| world.image_of(camera)).map(|(_, image)| image))
}

impl Frame {
    pub fn new(world: &WorldRef, track: &Track, row: &Sample) -> Self {
        let (camera, image) = optics(world, track);
        Self {
            row: row.clone(),
            image: image.and_then(|image| image.until(row.nanos).last()).cloned(),
            camera: camera.and_then(|camera| WorldRef::pinhole(camera, row.nanos)),
            pose: world.pose(&track.spec.key.path, row.nanos),
        }
    }

    /// Changes when a camera or an image arrives after the depth.
    pub fn companions(&self) -> impl std::hash::Hash + use<> {
        (
            self.image.as_ref().and_then(Sample::address).map(|address| address.id()),
            self.camera.map(|camera| camera.fx.to_bits()),
        )
    }

    /// In the layer's own frame.
    pub fn points(&self) -> Result<Points, String> {
        let depth = match read(&self.row)? {
            LayerData::Points(points) => return Ok(points),
            LayerData::Depth(depth) => depth,
            other => return Err(format!("a cloud holds a {} row", other.kind().name())),
        };
        let image = match self.image.as_ref().map(read).transpose()? {
            Some(LayerData::Image(image)) => Some(canvas_formats::decode_image(&image)?),
            _ => None,
        };
        let camera = self.camera.unwrap_or(Pinhole::from_hfov(ASSUMED_HFOV, depth.width, depth.height));
        let mut points = Points::default();
        for (pixel, position) in unproject::points(&depth, &camera) {
            points.positions.push(position);
            if let Some(image) = &image {
                let (x, y) = (pixel as u32 % depth.width, pixel as u32 / depth.width);
                let [red, green, blue, _] =
                    image[(x * image.width() / depth.width, y * image.height() / depth.height)].0;
                points.colors.push([red, green, blue]);
            }
        }
        Ok(points)
    }
}

pub(crate) struct Fusion {
    frames: Sender<Frame>,
    results: Receiver<(u64, Result<Cloud, String>)>,
    /// What the rows added, in the world's frame, and when. One that added nothing is left out.
    added: Vec<Arc<Cloud>>,
    times: Vec<u64>,
    /// These count the rows that the track has been thinned of, so thinning what was fused undoes nothing.
    sent: usize,
    done: usize,
    /// The time of the last row that was sent, and how many rows then bore on the cloud up to it.
    basis: (u64, usize),
}

impl Fusion {
    pub fn new(waker: Waker) -> Self {
        let (frames, queue) = crossbeam_channel::bounded::<Frame>(QUEUE);
        let (done, results) = crossbeam_channel::unbounded();
        std::thread::spawn(move || {
            let mut accumulator = Accumulator::new(VOXEL_METRES);
            for frame in &queue {
                let cloud = frame.points().map(|points| accumulator.add(&points, &frame.pose));
                if done.send((frame.row.nanos, cloud)).is_err() {
                    return;
                }
                // Working through a backlog, frames would only compete for the processor.
                if queue.len() % 32 == 0 {
                    waker.wake();
                }
            }
        });
        Self { frames, results, added: Vec::new(), times: Vec::new(), sent: 0, done: 0, basis: (0, 0) }
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent
    }

    /// How many of the track's rows have been fused.
    pub fn rows(&self, track: &Track) -> usize {
        self.done.saturating_sub(track.thinned())
    }

    pub fn until(&self, nanos: u64) -> &[Arc<Cloud>] {
        &self.added[..self.times.partition_point(|time| *time <= nanos)]
    }

    /// Takes in what is done, and sends on new rows. Returns a failure, if there was one.
    pub fn update(&mut self, world: &WorldRef, track: &Track, waker: &Waker) -> Option<String> {
        let (camera, image) = optics(world, track);
        let poses = lineage(&track.spec.key.path).filter_map(|frame| world.track(frame, LayerKind::Pose));
        let sources: Vec<_> = poses.chain(image).collect();
        let rows_until = |nanos| -> usize {
            sources.iter().chain(&camera).chain([&track]).map(|one| one.until(nanos).len() + one.thinned()).sum()
        };
        if self.basis.1 > 0 && rows_until(self.basis.0) != self.basis.1 {
            // A row came late, and changes what was already fused.
            *self = Self::new(waker.clone());
        }
        let mut failure = None;
        for (nanos, result) in self.results.try_iter() {
            self.done += 1;
            match result {
                Ok(cloud) if cloud.is_empty() => {}
                Ok(cloud) => {
                    self.added.push(cloud.into());
                    self.times.push(nanos);
                }
                Err(cause) => failure = Some(cause),
            }
        }
        if world.layers.partial {
            return failure;
        }
        if self.basis.1 == 0 {
            (self.sent, self.done) = (track.thinned(), track.thinned());
        }
        // In a live world, the newest row waits for the pose and the image of its own moment.
        let has_reached = |one: &&Track, nanos| {
            one.spec.mode == Mode::Static || one.time_range().is_some_and(|(_, end)| end >= nanos)
        };
        let is_complete = |nanos| {
            !world.is_live() || world.time_range().1 > nanos || sources.iter().all(|one| has_reached(one, nanos))
        };
        let fresh = track.samples().get(self.sent.saturating_sub(track.thinned())..).unwrap_or_default();
        for row in fresh.iter().take_while(|row| is_complete(row.nanos)) {
            if self.frames.try_send(Frame::new(world, track, row)).is_err() {
                break;
            }
            (self.sent, self.basis) = (self.sent + 1, (row.nanos, rows_until(row.nanos)));
        }
        failure
    }
}
