//! The canvas itself: the camera, the ground, and what the pointer does there.

mod annotations;
mod controls;
mod framing;
mod pointer;
mod refine;
mod rig;
mod selection;

use bevy::{camera::CameraUpdateSystems, prelude::*};
use bevy_panorbit_camera::{PanOrbitCameraPlugin, PanOrbitCameraSystemSet};
use canvas_render::SceneSystems;

pub use annotations::{Annotations, Label};
pub use controls::orbit_controls;
pub use framing::pose as orbit_pose;
pub use pointer::{Click, Pointer};
pub use rig::{CameraMode, CameraMove, Rig, SPREAD};
pub use selection::{CardOf, Items};

/// The picture that the canvas is drawn in.
#[derive(Resource, Clone, Debug)]
pub struct Viewport {
    /// In pixels.
    pub size: UVec2,
    /// Pixels per logical pixel.
    pub scale: f32,
    /// The part that no panel covers, in pixels. Empty until the panels have been laid out.
    pub free: Rect,
    /// What floats over the free part.
    pub floating: Vec<Rect>,
    /// A menu is open, or a panel is being used: the pointer is not the canvas's.
    pub pointer_taken: bool,
    pub keyboard_taken: bool,
    /// Data only: no grid, boards, labels or legends.
    pub clean: bool,
    /// There is no window, so nothing eases and every frame is final.
    pub headless: bool,
}

impl Viewport {
    pub fn new(size: UVec2, scale: f32, headless: bool) -> Self {
        let free = if headless { Rect::from_corners(Vec2::ZERO, size.as_vec2()) } else { Rect::default() };
        Self {
            size,
            scale,
            free,
            floating: Vec::new(),
            pointer_taken: false,
            keyboard_taken: false,
            clean: false,
            headless,
        }
    }

    fn is_canvas_at(&self, pixel: Vec2) -> bool {
        !self.pointer_taken && self.free.contains(pixel) && !self.floating.iter().any(|rect| rect.contains(pixel))
    }
}

/// Needs a [`Viewport`].
pub struct SpacePlugin;

impl Plugin for SpacePlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Annotations>()
            .init_resource::<Pointer>()
            .init_resource::<Rig>()
            .add_message::<CameraMove>()
            .add_message::<Click>()
            .add_systems(PostUpdate, (rig::direct, rig::aim).chain().in_set(SceneSystems::Camera))
            .add_systems(PostUpdate, selection::outline.in_set(SceneSystems::Labels));
        if app.world().resource::<Viewport>().headless {
            return;
        }
        app.add_plugins(PanOrbitCameraPlugin)
            .configure_sets(
                PostUpdate,
                PanOrbitCameraSystemSet.in_set(SceneSystems::Camera).before(CameraUpdateSystems),
            )
            .add_systems(PreUpdate, controls::measure_window)
            .add_systems(
                PostUpdate,
                (
                    (pointer::track, selection::click, controls::lend).chain().before(PanOrbitCameraSystemSet),
                    (controls::take_back, controls::fly).chain().after(PanOrbitCameraSystemSet).before(rig::direct),
                )
                    .in_set(SceneSystems::Camera),
            )
            .add_systems(PostUpdate, refine::choose_quality.in_set(SceneSystems::Done));
    }
}
