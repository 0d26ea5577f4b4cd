//! How well a window's frame is drawn. One that has not changed is not drawn again. While the camera moves, detail
//! gives way to the frame rate. In software, edges are smoothed only once the picture has come to rest.
//! At rest, large clouds are refined to every point.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::{prelude::*, render::renderer::RenderAdapterInfo};
use canvas_link::{Pace, Waker};
use canvas_render::{Detail, FrameCosts, Governor, Gpu, Refinement, Scene};

use crate::Viewport;

struct Aim {
    /// The seconds that drawing may take, which leaves some of the frame for showing it.
    budget: f64,
    /// How long the picture must hold still before it is refined.
    rest: Duration,
}

/// For 60 frames a second.
const ON_A_GPU: Aim = Aim { budget: 0.014, rest: Duration::from_millis(150) };
/// For 30.
const IN_SOFTWARE: Aim = Aim { budget: 0.028, rest: Duration::from_millis(400) };

#[derive(Default)]
pub(crate) struct Shown {
    scene: Scene,
    picture: Stillness,
    camera: Stillness,
    trees: Stillness,
}

#[derive(Default)]
struct Stillness(Option<Instant>);

impl Stillness {
    /// How long until it is at rest. That is counted from the frame after a change, so that a slow frame does not pass for it.
    fn left(&mut self, is_same: bool, rest: Duration) -> Duration {
        self.0 = is_same.then(|| self.0.unwrap_or_else(Instant::now));
        rest.saturating_sub(self.0.map_or(Duration::ZERO, |since| since.elapsed()))
    }
}

pub(crate) fn choose_quality(
    (mut scene, mut pace, viewport): (ResMut<Scene>, ResMut<Pace>, Res<Viewport>),
    (adapter, waker, costs): (Res<RenderAdapterInfo>, Res<Waker>, Res<FrameCosts>),
    mut shown: Local<Shown>,
    mut governor: Local<Option<Option<Governor>>>,
) {
    let (is_software, shown) = (Gpu::is_software(&adapter), &mut *shown);
    let Aim { budget, rest } = if is_software { IN_SOFTWARE } else { ON_A_GPU };
    let is_wanted = || std::env::var_os("AGENT_CANVAS_STEADY").is_none_or(|setting| setting != "off");
    let governor = governor.get_or_insert_with(|| is_wanted().then(|| Governor::new(budget)));
    // A wall's tiles must agree at their edges.
    let mut governor = governor.as_mut().filter(|_| !scene.keeps_detail && scene.lens.tile.is_none());
    for (detail, seconds) in costs.0.try_iter() {
        trace!(target: "frames", "drawn in {:.1} ms at {detail:?}", seconds * 1e3);
        governor.iter_mut().for_each(|governor| governor.observe(detail, seconds));
    }

    let (same, before) = (scene.looks_like(&shown.scene), &shown.scene);
    let moves = (scene.lens.pose, scene.lens.projection) != (before.lens.pose, before.lens.projection);
    // The camera comes to rest last, so that one frame both restores the detail and smooths the edges.
    let picture_left = shown.picture.left(same, rest);
    let camera_left = shown.camera.left(!moves, rest);
    scene.detail = match &governor {
        Some(governor) if moves => governor.detail(),
        Some(_) if !camera_left.is_zero() => before.detail,
        _ => Detail::FULL,
    };
    // Other frames may be copied in part, and say nothing of what a moving one costs.
    scene.is_timed = governor.is_some() && (moves || scene.detail != before.detail);
    // A picture that is still being filled in is not worth smoothing.
    let is_final = picture_left.is_zero() && (before.refined || !pace.waiting);
    scene.refined = !is_software || is_final && scene.detail == Detail::FULL;
    scene.unchanged = same && (scene.refined, scene.detail) == (before.refined, before.detail);
    if scene.detail != Detail::FULL {
        waker.wake_after(if moves { rest / 4 } else { camera_left });
    } else if !scene.refined && !picture_left.is_zero() {
        waker.wake_after(if same { picture_left } else { rest / 2 });
    }

    // A capture draws every point by itself.
    let has_trees = !scene.trees.is_empty() && !viewport.headless;
    let trees_left = shown.trees.left(has_trees && scene.has_trees_of(before), rest);
    scene.refinement = scene.refinement.take().filter(|refinement| refinement.serves(&scene));
    if has_trees && scene.refinement.is_none() {
        let wakes = waker.clone();
        match trees_left.is_zero() && scene.detail == Detail::FULL {
            true => scene.refinement = Some(Refinement::start(&scene, is_software, Arc::new(move || wakes.wake()))),
            false => waker.wake_after(trees_left.min(rest / 2)),
        }
    }
    pace.waiting |= has_trees && scene.refinement.as_ref().is_none_or(|refinement| refinement.progress().is_some());
    shown.scene = scene.without_paintings();
}
