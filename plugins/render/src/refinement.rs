//! Under a resting camera, every leaf of the scene's trees that is in view passes once through memory and the
//! rasteriser. Each pixel keeps its nearest point from frame to frame, so the picture ends as if all were drawn at once.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use bevy::math::{URect, UVec2};
use canvas_clouds::Wake;
use canvas_spatial::cloud::Cloud;
use crossbeam_channel::{Receiver, TryRecvError};

use crate::{
    CloudDraw, Detail, Drawn, Gpu, Lens, Scene,
    points::{Piece, Points},
};

/// About half a million points.
const LEAVES_PER_PARCEL: usize = 160;
const PARCELS_AHEAD: usize = 8;
/// Drawing the picture costs more than a step does.
const STEPS_PER_PICTURE: u32 = 16;

/// A tree's index in the scene, and one of its nodes. All leaves before that have been drawn.
type Place = (usize, u32);

const END: Place = (usize::MAX, 0);

struct Parcel {
    leaves: Arc<Cloud>,
    reaches: Place,
    progress: f32,
}

/// All that decides where the trees' points fall, and their colours.
#[derive(PartialEq)]
struct View(Lens, URect, Vec<Drawn<CloudDraw>>);

impl View {
    fn of(scene: &Scene) -> Self {
        let wholes =
            scene.trees.iter().map(|one| Drawn { owner: None, to_canvas: one.to_canvas, draw: one.draw.whole.clone() });
        Self(scene.lens, scene.visible_pixels(), wholes.collect())
    }
}

/// Reads leaves on a thread, until it is dropped.
pub struct Refinement {
    view: View,
    parcels: Receiver<Parcel>,
    parcels_per_step: usize,
    /// The bits of an f32 from 0 to 1, or of NaN once it has ended.
    progress: AtomicU32,
    /// Asks for the frame that takes the next step.
    wake: Wake,
}

impl Refinement {
    pub fn start(scene: &Scene, is_software: bool, wake: Wake) -> Arc<Self> {
        let ((sender, parcels), loaded) = (crossbeam_channel::bounded(PARCELS_AHEAD), wake.clone());
        let trees =
            Vec::from_iter(scene.trees.iter().map(|one| (one.draw.tree.clone(), one.sight(scene.lens.drawn()))));
        std::thread::spawn(move || {
            let leaves = Vec::from_iter(trees.iter().map(|(tree, is_in_sight)| tree.leaves(is_in_sight)));
            let (count, mut done) = (leaves.iter().map(Vec::len).sum::<usize>(), 0);
            let mut parts =
                (0..).zip(&leaves).flat_map(|(tree, all)| all.chunks(LEAVES_PER_PARCEL).map(move |part| (tree, part)));
            parts.try_for_each(|(tree, part): (usize, _)| {
                let batches = part.iter().map(|leaf| trees[tree].0.read(*leaf, false)).collect::<Option<_>>()?;
                let leaves = Arc::new(Cloud { batches, ..Default::default() });
                done += part.len();
                let parcel = Parcel { leaves, reaches: (tree, part.last()? + 1), progress: done as f32 / count as f32 };
                sender.send(parcel).ok().map(|()| loaded())
            });
            drop(sender);
            loaded();
        });
        let parcels_per_step = if is_software { 2 } else { PARCELS_AHEAD };
        Arc::new(Self { view: View::of(scene), parcels, parcels_per_step, progress: 0.into(), wake })
    }

    pub fn serves(&self, scene: &Scene) -> bool {
        scene.detail == Detail::FULL && self.view == View::of(scene)
    }

    /// From 0 to 1, until the picture has every point.
    pub fn progress(&self) -> Option<f32> {
        Some(f32::from_bits(self.progress.load(Ordering::Relaxed))).filter(|share| !share.is_nan())
    }
}

impl Scene {
    /// Whether a [`Refinement`] of the other would serve this one.
    pub fn has_trees_of(&self, other: &Self) -> bool {
        View::of(self) == View::of(other)
    }
}

/// What a refinement has drawn so far.
pub(crate) struct Refined {
    pub refinement: Arc<Refinement>,
    /// For each strip of the picture.
    pub pixels: Vec<wgpu::Buffer>,
    reached: Place,
    steps: u32,
}

impl Refined {
    pub fn new(refinement: Arc<Refinement>) -> Self {
        Self { refinement, pixels: Vec::new(), reached: (0, 0), steps: 0 }
    }

    pub fn has_ended(&self) -> bool {
        self.reached == END
    }

    /// Whether all the leaves that a node stands in for have been drawn.
    pub fn covers(&self, tree: usize, node: &canvas_clouds::Node) -> bool {
        (tree, node.end) <= self.reached
    }

    /// Draws the leaves that have been read, and returns whether the picture should be drawn again to show them.
    pub fn step(&mut self, gpu: &Gpu, points: &mut Points, (tile, corner): (&Scene, UVec2), waits: bool) -> bool {
        let Refinement { parcels, parcels_per_step, progress, wake, .. } = &*self.refinement;
        if self.has_ended() {
            return false;
        }
        let mut taken = Vec::new();
        while taken.len() < *parcels_per_step && self.reached != END {
            match if waits { parcels.recv().map_err(TryRecvError::from) } else { parcels.try_recv() } {
                Ok(parcel) => {
                    self.reached = parcel.reaches;
                    progress.store(parcel.progress.to_bits(), Ordering::Relaxed);
                    taken.push(parcel);
                }
                Err(TryRecvError::Disconnected) => self.reached = END,
                Err(TryRecvError::Empty) => break,
            }
        }
        if self.reached == END {
            tracing::trace!(target: "frames", "refined to every point");
            progress.store(f32::NAN.to_bits(), Ordering::Relaxed);
        } else if taken.is_empty() {
            return false;
        }
        let pieces = taken.iter().map(|parcel| Piece::of_tree(&tile.trees[parcel.reaches.0], &parcel.leaves, false));
        let plan = points.plan(gpu, tile, corner, pieces, true);
        points.accumulate(gpu, &tile.lens, &plan, &mut self.pixels);
        wake();
        self.steps += 1;
        self.has_ended() || self.steps.is_multiple_of(STEPS_PER_PICTURE)
    }
}
