//! A picture that has not changed is not drawn again. In software, edges are smoothed only once it has come to rest.

use std::time::{Duration, Instant};

use bevy::{prelude::*, render::renderer::RenderAdapterInfo};
use canvas_link::Waker;
use canvas_render::{Gpu, Scene};

const REST: Duration = Duration::from_millis(400);

#[derive(Default)]
pub(crate) struct Shown {
    scene: Scene,
    since: Option<Instant>,
}

pub(crate) fn choose_quality(
    mut scene: ResMut<Scene>,
    adapter: Res<RenderAdapterInfo>,
    waker: Res<Waker>,
    mut shown: Local<Shown>,
) {
    let same = scene.looks_like(&shown.scene);
    // Rest is counted from the frame after the change, so that a slow frame does not pass for it.
    let still_for = if same { shown.since.get_or_insert_with(Instant::now).elapsed() } else { Duration::ZERO };
    scene.refined = !Gpu::is_software(&adapter) || still_for >= REST;
    scene.unchanged = same && scene.refined == shown.scene.refined;
    if !scene.refined {
        waker.wake_after(if same { REST - still_for } else { REST / 2 });
    }
    *shown = Shown {
        since: shown.since.filter(|_| same),
        scene: Scene { paints: Vec::new(), panels: None, ..scene.clone() },
    };
}
