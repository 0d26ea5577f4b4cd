//! The camera, in f64: where it is, where it is flying, and whom it follows.

use std::time::Instant;

use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};
use canvas_link::{Arrived, Directory, EngineState, Pace, Preferences, Selection, WorldRef, Worlds};
use canvas_model::{LayerKind, Orbit, Pose, UpAxis, WorldId};
use canvas_render::{Grid, Lens, Projection, Scene};

use crate::{Aspect, Items, Viewport, framing, plans, reading, selection};

/// The height of the view at a distance of one: about 33 degrees.
pub const SPREAD: f64 = 0.6;
/// The spread, and the pixels by which the camera's axis is off the picture's middle.
const PLAIN_OPTICS: DVec3 = DVec3::new(SPREAD, 0.0, 0.0);
const FLIGHT_SECONDS: f64 = 0.4;
const OVERVIEW: Orbit = Orbit { focus: DVec3::ZERO, yaw: 0.0, pitch: canvas_model::OVERVIEW_PITCH, radius: 16.0 };
/// Things without a floor plan read better from lower down, and a depth camera's scan from near where it stood.
const LOW_PITCH: f64 = 0.4;
const WALL_PITCH: f64 = 0.12;
const SENSOR_PITCH: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CameraMode {
    #[default]
    Free,
    Follow(WorldId),
    /// Through the agent's camera.
    Eye(WorldId),
    /// In front of a board, to read it.
    Facing(Entity),
}

#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub enum CameraMove {
    FitAll,
    /// Without perspective, of one world or layer, or of everything.
    Plan(Aspect, Option<Entity>),
    /// Frames a world or a layer, or faces a board or a card.
    Focus(Entity),
    /// Frames a board and a world, square on to the board.
    Beside(Entity, WorldId),
    /// Frames all that is selected.
    FocusSelection,
    To(Orbit),
    /// Shows between the panels what this camera sees in a picture of this aspect; if `true`, without perspective.
    Frame(Orbit, f32, bool),
    /// Frames a world by itself, from the usual height.
    Overview(WorldId),
    /// With this orbit's turn, tilt and distance.
    FollowFrom(WorldId, Orbit),

    Follow(WorldId),
    Eye(WorldId),
    /// From the first point to the second, both in the world's own frame.
    Look(WorldId, [DVec3; 2]),
    /// Leaves the mode; from a board or the agent's eye it also flies back.
    Back,
}

#[derive(Resource)]
pub struct Rig {
    pub orbit: Orbit,
    pub mode: CameraMode,
    /// A view without perspective, and the world that it is of if it is not of all.
    pub plan: Option<(Aspect, Option<Entity>)>,
    /// When a person last moved the camera.
    pub touched: Option<Instant>,
    /// How many seconds the next flight takes, if not the usual moment.
    pub next_flight: Option<f64>,
    flight_seconds: f64,
    optics: DVec3,
    /// Where a flight began, with what optics, and how far along it is.
    flight: Option<(Orbit, DVec3, f64)>,
    goal: Orbit,
    /// Where Esc leads from a board or the agent's eye.
    pub way_back: Option<Orbit>,
    /// Worlds to frame, with their boards, once they have been read.
    pub(crate) arrivals: Vec<WorldId>,
    placed: bool,
    /// The flight to a board or a card that is under way, and the room that it was fitted in.
    aimed: Option<(CameraMove, Rect)>,
    followed: Option<DVec3>,
    /// Of the world that is followed or seen through.
    world_name: String,
}

impl Default for Rig {
    fn default() -> Self {
        Self {
            orbit: OVERVIEW,
            mode: CameraMode::Free,
            plan: None,
            touched: None,
            next_flight: None,
            flight_seconds: FLIGHT_SECONDS,
            optics: PLAIN_OPTICS,
            flight: None,
            goal: OVERVIEW,
            way_back: None,
            arrivals: Vec::new(),
            placed: false,
            aimed: None,
            followed: None,
            world_name: String::new(),
        }
    }
}

impl Rig {
    /// The view to come back to when the window opens again.
    pub fn resting_orbit(&self) -> Option<Orbit> {
        let borrowed = self.way_back.filter(|_| matches!(self.mode, CameraMode::Eye(_)));
        self.placed.then_some(borrowed.unwrap_or(if self.flight.is_some() { self.goal } else { self.orbit }))
    }

    /// What shows between the panels, as a camera of its own and its picture's aspect.
    pub fn framed(&self, viewport: &Viewport) -> (Orbit, f32) {
        let (orbit, free) = (self.resting_orbit().unwrap_or(self.orbit), viewport.free.size());
        let radius = orbit.radius * f64::from(free.y / viewport.size.y as f32);
        (Orbit { focus: orbit.focus + off_centre(&orbit, viewport), radius, ..orbit }, free.x / free.y)
    }

    pub fn is_flying(&self) -> bool {
        self.flight.is_some()
    }

    pub fn faced(&self) -> Option<Entity> {
        if let CameraMode::Facing(board) = self.mode { Some(board) } else { None }
    }

    /// Puts the point that is looked at over another place on the ground, at once.
    pub fn slide_to(&mut self, place: DVec3) {
        self.interrupt();
        (self.orbit.focus, self.mode) = (place.with_y(self.orbit.focus.y), CameraMode::Free);
    }

    /// Moves the camera, and where it is flying to.
    pub(crate) fn shift(&mut self, by: DVec3) {
        (self.orbit.focus, self.goal.focus) = (self.orbit.focus + by, self.goal.focus + by);
    }

    /// A person has moved the camera, which ends a flight and any mode but following.
    pub(crate) fn interrupt(&mut self) {
        (self.flight, self.placed, self.touched) = (None, true, Some(Instant::now()));
        self.aimed = None;
        self.arrivals.clear();
        if matches!(self.mode, CameraMode::Eye(_)) {
            self.mode = CameraMode::Free;
        }
    }

    /// Gives up framing the worlds that have just come.
    pub fn forget_arrivals(&mut self) {
        self.arrivals.clear();
    }

    fn fly(&mut self, goal: Orbit, mode: CameraMode) {
        if matches!(mode, CameraMode::Eye(_) | CameraMode::Facing(_)) {
            self.way_back = self.way_back.or(self.resting_orbit().filter(|_| self.faced().is_none()));
        } else {
            self.way_back = None;
        }
        self.flight_seconds = self.next_flight.take().unwrap_or(FLIGHT_SECONDS);
        let share = if self.placed && self.flight_seconds > 0.0 { 0.0 } else { 1.0 };
        (self.flight, self.goal, self.mode) = (Some((self.orbit, self.optics, share)), goal, mode);
        (self.placed, self.plan, self.followed, self.aimed) = (true, None, None, None);
    }
}

/// The slopes, from the camera's axis, of the edges of `area`.
fn slopes(viewport: &Viewport, area: Rect) -> (DVec2, DVec2) {
    let slope = |pixel: Vec2| {
        (pixel - viewport.size.as_vec2() / 2.0).as_dvec2() * DVec2::new(1.0, -1.0) * SPREAD / f64::from(viewport.size.y)
    };
    (slope(area.min).min(slope(area.max)), slope(area.min).max(slope(area.max)))
}

/// From an orbit's focus to what is in the middle between the panels.
fn off_centre(orbit: &Orbit, viewport: &Viewport) -> DVec3 {
    let (low, high) = slopes(viewport, viewport.free);
    framing::rotation(orbit) * (low.midpoint(high) * orbit.radius).extend(0.0)
}

pub(crate) fn direct(
    mut rig: ResMut<Rig>,
    mut moves: MessageReader<CameraMove>,
    mut arrived: MessageReader<Arrived>,
    mut started: Local<bool>,
    (engine, preferences, directory): (Res<EngineState>, Res<Preferences>, Res<Directory>),
    (viewport, scene, selection, pace): (Res<Viewport>, Res<Scene>, Res<Selection>, Res<Pace>),
    worlds: Worlds,
    items: Items,
) {
    rig.arrivals.extend(arrived.read().map(|Arrived(id)| *id));
    if !engine.known || viewport.free.is_empty() {
        return;
    }
    let mut opening = None;
    if !std::mem::replace(&mut *started, true) {
        match preferences.camera {
            Some(orbit) => {
                let open = preferences.active_tab.as_ref().and_then(|item| items.board_of(items.entity(item)?));
                rig.mode = open.map_or(CameraMode::Free, |(board, _)| CameraMode::Facing(board));
                (rig.orbit, rig.placed) = (orbit, true);
            }
            None if worlds.all().is_empty() => opening = directory.entities().next().map(|_| CameraMove::FitAll),
            None => rig.arrivals.extend(worlds.all().iter().map(|world| world.state.id)),
        }
    }
    // A panel often closes as a flight begins, and that of two agents may open only after a short one.
    let is_refitted = |(flight, room): &(CameraMove, Rect)| {
        *room != viewport.free && (rig.is_flying() || matches!(flight, CameraMove::Look(..))) && !viewport.headless
    };
    opening = opening.or(rig.aimed.filter(is_refitted).map(|(flight, _)| flight));
    let (low, high) = slopes(&viewport, viewport.fitted_area());
    let fit = |from: Orbit, entities: &mut dyn Iterator<Item = Entity>| {
        let points: Vec<_> = entities.flat_map(|entity| items.corners(entity, &scene)).collect();
        if points.is_empty() { from } else { framing::fit(&from, &points, low, high) }
    };
    let everything = || directory.entities().filter(|entity| !viewport.clean || worlds.get(*entity).is_some());
    // A world that has been read may bring the timeline with it, which changes the room to fit in.
    let read = rig.arrivals.iter().all(|id| {
        worlds.by_id(Some(*id)).is_none_or(|world| {
            (world.layers.loaded || world.layers.partial && world.state.info.bounds.is_some())
                && (world.state.footprint().is_some() || !world.is_live() || items.boards_of(*id).next().is_some())
        })
    });
    let is_sketch = |id: &_| worlds.by_id(Some(*id)).is_some_and(|world| world.state.is_sketch);
    if !rig.arrivals.is_empty() && (engine.tasks.is_empty() || rig.arrivals.iter().any(is_sketch)) && read {
        let new: Vec<_> =
            std::mem::take(&mut rig.arrivals).into_iter().filter_map(|id| worlds.by_id(Some(id))).collect();
        let mut shown = new.iter().flat_map(|world| items.boards_of(world.state.id).chain([world.entity]));
        rig.fly(fit(overview(&new), &mut shown), CameraMode::Free);
    }
    for request in opening.iter().chain(moves.read()) {
        let from = rig.way_back.unwrap_or(rig.orbit);
        match *request {
            CameraMove::FitAll => rig.fly(fit(overview(&worlds.all()), &mut everything()), CameraMode::Free),
            CameraMove::Plan(aspect, subject) => {
                let world = subject.and_then(|entity| worlds.get(entity));
                let turn = world.map_or(0.0, |world| world.state.placement.rotation.to_euler(EulerRot::YXZ).0);
                let square_on = aspect.orbit(turn, OVERVIEW);
                let shown = subject.map_or_else(|| everything().collect(), |entity| vec![entity]);
                let points: Vec<_> = shown.into_iter().flat_map(|entity| items.corners(entity, &scene)).collect();
                let points = plans::flattened(&square_on, &points);
                rig.fly(
                    if points.is_empty() { square_on } else { framing::fit(&square_on, &points, low, high) },
                    CameraMode::Free,
                );
                rig.plan = Some((aspect, world.map(|world| world.entity)));
            }
            CameraMove::Focus(entity) => match items.board_of(entity) {
                Some((board, placed)) => {
                    let square_on =
                        framing::from_pose(Pose { position: DVec3::ZERO, rotation: placed.placement.rotation }, 1.0);
                    let area = viewport.page_area();
                    let corners = match entity == board && (!viewport.headless || pace.is_stepped()) {
                        true => selection::corners_of(placed, reading::page(placed, area.size() / viewport.scale)),
                        false if viewport.headless || rig.next_flight.is_some() => items.corners(entity, &scene),
                        false => items.slot_of(entity).map_or(Vec::new(), |(_, slot)| {
                            selection::corners_of(placed, reading::around(slot, area.size() / viewport.scale))
                        }),
                    };
                    let (low, high) = slopes(&viewport, area);
                    rig.fly(framing::fit(&square_on, &corners, low, high), CameraMode::Facing(board));
                    rig.aimed = Some((*request, viewport.free));
                }
                None => rig.fly(fit(from, &mut [entity].into_iter()), CameraMode::Free),
            },
            CameraMove::Beside(entity, id) => {
                let Some((board, placed)) = items.board_of(entity) else { continue };
                let square_on =
                    framing::from_pose(Pose { position: DVec3::ZERO, rotation: placed.placement.rotation }, 1.0);
                rig.fly(fit(square_on, &mut directory.world(id).into_iter().chain([board])), CameraMode::Free);
                rig.aimed = Some((*request, viewport.free));
            }
            CameraMove::Follow(id) => {
                let Some(world) = worlds.by_id(Some(id)) else { continue };
                let radius = world.state.canvas_bounds().map_or(8.0, |bounds| (bounds.size().length() * 0.7).min(30.0));
                let focus = agent_position(&world).unwrap_or(from.focus);
                rig.fly(
                    Orbit { focus, radius: radius.max(0.1), pitch: from.pitch.clamp(0.6, 1.1), ..from },
                    CameraMode::Follow(id),
                );
            }
            CameraMove::Eye(id) => rig.fly(from, CameraMode::Eye(id)),
            CameraMove::Look(id, ends) => {
                let Some(world) = worlds.by_id(Some(id)) else { continue };
                let [eye, focus] = ends.map(|point| world.state.to_canvas().transform_point3(point));
                let back = eye - focus;
                let (yaw, pitch) = (back.x.atan2(back.z), back.y.atan2(back.with_y(0.0).length()));
                let orbit = Orbit { focus, yaw, pitch, radius: back.length().max(framing::NEAREST) };
                // Beside two agents' panel, the middle of the window is at the edge of what is in sight.
                let shift = world.state.contrast.as_ref().map_or(DVec3::ZERO, |_| off_centre(&orbit, &viewport));
                rig.fly(Orbit { focus: focus - shift, ..orbit }, CameraMode::Free);
                rig.aimed = world.state.contrast.as_ref().map(|_| (*request, viewport.free));
            }
            CameraMove::FocusSelection => {
                let bodies: Vec<_> = selection.all().into_iter().filter_map(|entity| items.body(entity)).collect();
                // A wall is looked at from the front, and the ground from above.
                let plane = canvas_arranging::Plane::of(&bodies);
                let pitch = if plane.up == DVec3::Y { WALL_PITCH } else { from.pitch.max(LOW_PITCH) };
                let square_on = Orbit { yaw: (-plane.right.z).atan2(plane.right.x), pitch, ..from };
                rig.fly(fit(square_on, &mut selection.all().into_iter()), CameraMode::Free);
            }
            CameraMove::To(orbit) => rig.fly(orbit, CameraMode::Free),
            CameraMove::Frame(orbit, aspect, is_plan) => {
                let free = viewport.free.size();
                let radius =
                    orbit.radius * f64::from(viewport.size.y as f32 / free.y * (aspect * free.y / free.x).max(1.0));
                let wider = Orbit { radius, ..orbit };
                rig.fly(Orbit { focus: orbit.focus - off_centre(&wider, &viewport), ..wider }, CameraMode::Free);
                rig.plan = is_plan.then_some((if orbit.pitch > 1.0 { Aspect::Top } else { Aspect::Front }, None));
            }
            CameraMove::Overview(id) => {
                let Some(world) = worlds.by_id(Some(id)) else { continue };
                rig.fly(fit(overview(&[world]), &mut [world.entity].into_iter()), CameraMode::Free);
            }
            CameraMove::FollowFrom(id, orbit) => {
                let focus = worlds.by_id(Some(id)).as_ref().and_then(agent_position).unwrap_or(from.focus);
                rig.fly(Orbit { focus, ..orbit }, CameraMode::Follow(id));
            }

            CameraMove::Back if rig.way_back.is_none() && rig.faced().is_some() => {
                rig.fly(fit(overview(&worlds.all()), &mut everything()), CameraMode::Free);
            }
            CameraMove::Back => rig.fly(from, CameraMode::Free),
        }
    }
}

fn overview(shown: &[WorldRef]) -> Orbit {
    let pitch = |world: &WorldRef| match world.state.canvas_bounds().map(|bounds| bounds.size()) {
        _ if world.state.up() == UpAxis::NegativeY && world.state.info.agent.is_none() => SENSOR_PITCH,
        Some(size) if size.y > 0.5 * size.x.max(size.z) => LOW_PITCH,
        _ => OVERVIEW.pitch,
    };
    Orbit { pitch: shown.iter().map(pitch).reduce(f64::max).unwrap_or(OVERVIEW.pitch), ..OVERVIEW }
}

fn agent_position(world: &WorldRef) -> Option<DVec3> {
    Some(world.to_canvas(world.agent()?).translation)
}

/// The pose of the agent's camera, and the optics that show the width of its view between the panels.
fn agent_eye(world: &WorldRef, viewport: &Viewport) -> Option<(Pose, DVec3)> {
    let camera = world.tracks().map(|(_, track)| track).find(|track| track.spec.key.kind == LayerKind::Camera);
    let path = camera.map(|track| track.spec.key.path.as_str()).or(world.agent())?;
    let (_, rotation, position) = world.to_canvas(path).to_scale_rotation_translation();
    let pinhole = camera.and_then(|_| world.pinhole(path));
    let across = pinhole.map_or(1.3, |pinhole| f64::from(pinhole.width as f32 / pinhole.fx));
    let offset = (viewport.free.center() - viewport.size.as_vec2() / 2.0).as_dvec2();
    let spread = across * f64::from(viewport.size.y) / f64::from(viewport.free.width().max(1.0));
    Some((Pose { position, rotation }, DVec3::new(spread, offset.x, offset.y)))
}

pub(crate) fn aim(
    mut rig: ResMut<Rig>,
    mut scene: ResMut<Scene>,
    mut pace: ResMut<Pace>,
    (viewport, preferences, directory): (Res<Viewport>, Res<Preferences>, Res<Directory>),
    (worlds, items): (Worlds, Items),
) {
    let rig = &mut *rig;
    let (mut optics, mut exact) = (PLAIN_OPTICS, None);
    let (mut awaits_agent, is_instant) = (false, viewport.headless && !pace.is_stepped());
    // A worker's next episode is a new world of the same name, and the camera goes on with it.
    if let CameraMode::Follow(id) | CameraMode::Eye(id) = &mut rig.mode {
        let successor = || worlds.all().into_iter().rfind(|world| world.state.info.name == rig.world_name);
        if let Some(world) = worlds.by_id(Some(*id)).or_else(successor) {
            (*id, awaits_agent) = (world.state.id, world.is_live());
            rig.world_name.clone_from(&world.state.info.name);
        }
    }
    match rig.mode {
        CameraMode::Follow(id) => match worlds.by_id(Some(id)).as_ref().and_then(agent_position) {
            Some(agent) => {
                // The camera trails the agent, and keeps whatever offset a person gives it.
                let last = rig.followed.unwrap_or(agent);
                let close = last.distance(agent) < rig.orbit.radius * 1e-4 || is_instant;
                let next = if close { agent } else { last.lerp(agent, 1.0 - (-pace.delta * 5.0).exp()) };
                pace.animate(!close);
                (rig.orbit.focus, rig.goal.focus) = (rig.orbit.focus + (next - last), rig.goal.focus + (next - last));
                rig.followed = Some(next);
            }
            None if awaits_agent => {}
            None => rig.mode = CameraMode::Free,
        },
        CameraMode::Eye(id) => match worlds.by_id(Some(id)).and_then(|world| agent_eye(&world, &viewport)) {
            Some((pose, wide)) => (rig.goal, optics, exact) = (framing::from_pose(pose, 2.0), wide, Some(pose)),
            None if awaits_agent => optics = rig.optics,
            None => rig.mode = CameraMode::Free,
        },
        CameraMode::Free | CameraMode::Facing(_) => {}
    }
    if let Some((from, from_optics, share)) = rig.flight {
        let share = if is_instant || share >= 1.0 { 1.0 } else { (share + pace.delta / rig.flight_seconds).min(1.0) };
        let eased = share * share * (3.0 - 2.0 * share);
        rig.orbit = if share < 1.0 { canvas_arranging::between(&from, &rig.goal, eased) } else { rig.goal };
        optics = from_optics.lerp(optics, eased);
        rig.flight = (share < 1.0).then_some((from, from_optics, share));
        exact = exact.filter(|_| share >= 1.0);
        pace.animate(true);
        pace.moving |= share >= 1.0;
    } else if exact.is_some() {
        rig.orbit = rig.goal;
    }
    rig.optics = optics;
    let spread = optics.x;

    let (mut pose, radius) = (exact.unwrap_or(framing::pose(&rig.orbit)), rig.orbit.radius);
    let projection = if let Some((aspect, subject)) = rig.plan.filter(|_| rig.flight.is_none()) {
        // From above, things stand clear of each other.
        let alone = subject.filter(|world| aspect != Aspect::Top && items.contains(*world));
        let shown = alone.map_or_else(|| directory.entities().collect(), |world| vec![world]);
        let mut corners: Vec<_> = shown.into_iter().flat_map(|entity| items.corners(entity, &scene)).collect();
        let is_seen = |owner| alone.is_none() || worlds.get(owner).map(|world| world.entity) == alone;
        corners.extend(scene.extents().filter(|(owner, _)| is_seen(*owner)).flat_map(|(_, bounds)| bounds.corners()));
        Projection::Parallel { height: spread * radius, depth: plans::enclose(&mut pose, &corners, radius) }
    } else {
        Projection::Perspective { spread, near: radius * 0.004 }
    };
    let palette = preferences.palette();
    scene.lens = Lens { scale: viewport.scale, ..Lens::new(pose, projection, viewport.size) };
    scene.lens.center += optics.yz();
    if let Some(tile) = viewport.tile {
        scene.lens = scene.lens.tile(tile.min, tile.size());
    }
    scene.background = palette.ground;
    scene.grid = (!viewport.clean).then_some(Grid { color: palette.grid, focus: rig.orbit.focus });
    scene.uncovered = Some((
        URect { min: viewport.free.min.round().as_uvec2(), max: viewport.free.max.round().as_uvec2() },
        palette.panel,
    ));
    scene.refined = true;
}
