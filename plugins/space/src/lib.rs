//! The canvas itself: the camera, the ground, and what the pointer does there.

mod annotations;
mod arranging;
mod controls;
mod framing;
mod plans;
mod pointer;
mod reading;
mod refine;
mod rig;
mod ruler;
mod selection;

use bevy::{camera::CameraUpdateSystems, prelude::*};
use bevy_panorbit_camera::{PanOrbitCameraPlugin, PanOrbitCameraSystemSet};
use canvas_render::SceneSystems;

pub use annotations::{Annotations, Label};
pub use arranging::{Arranging, ArrowOf, Handed, Tool, card_of_layer, new_id, on_its_own, standing_at};
pub use controls::{ZOOM_KEYS, orbit_controls};
pub use framing::pose as orbit_pose;
pub use plans::Aspect;
pub use pointer::{CardButton, Click, DOUBLE_CLICK, MenuClick, Pointer};
pub use rig::{CameraMode, CameraMove, Rig, SPREAD};
pub use ruler::Ruler;
pub use selection::{CardOf, Items, with_groups};

/// Kept free under what is fitted, for the camera's buttons, in logical pixels.
const TOOLBAR: f32 = 36.0;
/// And over it, for a world's name.
const TITLE: f32 = 20.0;

/// In `PostUpdate`, once the [`Pointer`] is known: what is under it may claim the wheel or a drag before the camera does.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct PointerClaims;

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
    /// A board that is faced falls to one column if there is little room.
    pub narrows: bool,
    pub hides_boards: bool,
    /// Kept free at the foot for the camera's buttons, in logical pixels.
    pub foot_room: f32,
    /// The same for captions, above that.
    pub caption_room: f32,
    /// Only these pixels are drawn, so that a picture can be larger than any texture.
    pub tile: Option<URect>,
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
            narrows: true,
            hides_boards: false,
            foot_room: if headless { 0.0 } else { TOOLBAR },
            caption_room: 0.0,
            tile: None,
        }
    }

    /// The pixels that fitted things go in.
    fn fitted_area(&self) -> Rect {
        let mut area = self.free.inflate(-self.free.size().min_element() * 0.045);
        let room = |logical: f32| (logical * self.scale).min(self.free.height() / 6.0);
        if !self.clean {
            area.min.y += room(TITLE);
        }
        area.max.y -= room(self.foot_room) + room(self.caption_room);
        area
    }

    /// The pixels that a board is read in.
    fn page_area(&self) -> Rect {
        let area = self.free.inflate(-(12.0 * self.scale).min(self.free.size().min_element() / 16.0));
        let toolbar = (self.foot_room * 4.0 / 3.0 + self.caption_room) * self.scale;
        Rect { min: area.min.round(), max: (area.max - Vec2::Y * toolbar.min(area.height() / 4.0)).round() }
    }

    /// Arrows and groups.
    fn shows_marks(&self) -> bool {
        !self.clean && !self.hides_boards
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
            .init_resource::<Ruler>()
            .add_message::<CameraMove>()
            .add_message::<Click>()
            .add_message::<MenuClick>()
            .add_plugins(arranging::plugin)
            .add_systems(
                PostUpdate,
                (reading::open_faced, reading::hold_still, rig::direct, rig::aim).chain().in_set(SceneSystems::Camera),
            )
            .add_systems(PostUpdate, (plans::scale_bar, ruler::draw).chain().in_set(SceneSystems::Boards))
            .add_systems(PostUpdate, selection::outline.in_set(SceneSystems::Labels));
        if app.world().resource::<Viewport>().headless {
            return;
        }
        app.add_plugins(PanOrbitCameraPlugin)
            .configure_sets(
                PostUpdate,
                PanOrbitCameraSystemSet.in_set(SceneSystems::Camera).before(CameraUpdateSystems),
            )
            .configure_sets(PostUpdate, PointerClaims.in_set(SceneSystems::Camera))
            .add_systems(PreUpdate, controls::measure_window)
            .add_systems(
                PostUpdate,
                (
                    (pointer::track, selection::click, ruler::mark).chain().before(PointerClaims),
                    (reading::scroll, controls::lend).chain().after(PointerClaims).before(PanOrbitCameraSystemSet),
                    (controls::take_back, controls::fly)
                        .chain()
                        .after(PanOrbitCameraSystemSet)
                        .before(reading::open_faced),
                )
                    .in_set(SceneSystems::Camera),
            )
            .add_systems(PostUpdate, refine::choose_quality.in_set(SceneSystems::Done));
    }
}
