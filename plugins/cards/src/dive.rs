//! From a field's tile into its episode in 3D, and back, as one move.
//!
//! The tile grows until it is all that is in sight. Behind it, the camera cuts to where the episode's world, seen from
//! above, lies exactly under the map. The map then fades as the camera tilts. The way back is the same in reverse.

mod veil;

use std::f64::consts::FRAC_PI_2;

use bevy::{ecs::system::SystemParam, prelude::*};
use canvas_link::{Link, Notices, Pace, Preferences, RowCache, Solo, WorldRef, Worlds};
use canvas_model::{Command, Item, LayerKind, Level, Orbit, Reply, RunOrder, Step, WorldId};
use canvas_render::Scene;
use canvas_space::{CameraMode, CameraMove, Items, Pointer, Rig, SPREAD};
use canvas_widgets::kinds::field::Walk;

use self::veil::Veil;
pub(crate) use self::veil::draw;
use crate::card::CardFace;

const GROWING_SECONDS: f64 = 0.22;
const FADING_SECONDS: f64 = 0.3;
const LANDING_SECONDS: f64 = 0.9;
const RISING_SECONDS: f64 = 0.45;
/// Behind the map, a world has this long to get its meshes ready, and a field to open.
const LONGEST_COVER: f64 = 1.5;
/// A cut takes the camera, the panels and the cards this many frames.
const CUT_FRAMES: u32 = 3;
/// Zooming out to this many times the distance at which the camera landed leads back to the field.
const FAR_ENOUGH: f64 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiveWish {
    /// The next episode, or the previous.
    Turn(bool),
    Return,
}

#[derive(Resource, Default)]
pub struct Dive {
    under_way: Option<UnderWay>,
    /// A field's board and card, and what it asked for.
    pub(crate) asked: Option<(Entity, Entity, Walk)>,
    pub wishes: Vec<DiveWish>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Growing,
    /// The world is behind the map.
    Arriving,
    Fading,
    Watching,
    Rising,
    /// The field is behind the map.
    Returning,
    Shrinking,
}

struct UnderWay {
    board: Entity,
    card: Entity,
    walk: Walk,
    phase: Phase,
    /// In this phase.
    seconds: f64,
    frames: u32,
    /// The replay that the engine has been asked for.
    asked: Option<(u64, Walk)>,
    /// With whether it was on the canvas before.
    world: Option<(WorldId, bool)>,
    /// The world's bounds that the camera was sent to, and the distance at which it came to rest.
    framed: Option<Option<canvas_model::Bounds>>,
    landing: Option<f64>,
    /// To be put back.
    way_back: Option<Orbit>,
    opened_inspector: bool,
    veil: Veil,
}

impl Dive {
    /// The episode that is being replayed, if its world is the one on the timeline.
    pub fn watched(&self, active: Option<WorldId>) -> Option<&Walk> {
        let is_shown = |dive: &&UnderWay| dive.asked.is_some() || dive.world.map(|(id, _)| id) == active;
        let is_inside = |dive: &&UnderWay| !matches!(dive.phase, Phase::Growing | Phase::Shrinking);
        self.under_way.as_ref().filter(is_inside).filter(is_shown).map(|dive| &dive.walk)
    }
}

#[derive(SystemParam)]
pub(crate) struct Around<'w, 's> {
    link: ResMut<'w, Link>,
    rig: ResMut<'w, Rig>,
    preferences: ResMut<'w, Preferences>,
    notices: ResMut<'w, Notices>,
    moves: MessageWriter<'w, CameraMove>,
    faces: Query<'w, 's, &'static mut CardFace>,
    scene: Res<'w, Scene>,
    cache: Res<'w, RowCache>,
}

pub(crate) fn steer(
    (mut dive, mut pace, mut pointer): (ResMut<Dive>, ResMut<Pace>, ResMut<Pointer>),
    (worlds, items, solo): (Worlds, Items, Res<Solo>),
    mut around: Around,
) {
    let Dive { under_way, asked, wishes } = &mut *dive;
    if asked.take_if(|_| solo.0.is_some()).is_some() {
        around.notices.tell(Level::Info, "Put the field back in a tab to replay its episodes");
    }
    if let Some((board, card, walk)) =
        asked.take().filter(|_| under_way.as_ref().is_none_or(|dive| dive.phase != Phase::Growing))
    {
        let (asked, world, framed, landing, veil) = default();
        let (phase, seconds, frames, way_back, opened_inspector) = (Phase::Growing, 0.0, 0, around.rig.way_back, false);
        let new = UnderWay {
            board,
            card,
            walk,
            phase,
            seconds,
            frames,
            asked,
            world,
            framed,
            landing,
            way_back,
            opened_inspector,
            veil,
        };
        let dive = under_way.insert(new);
        dive.ask(dive.walk.clone(), &items, &mut around);
    }
    let Some(dive) = under_way else { return wishes.clear() };
    (dive.seconds, dive.frames) = (dive.seconds + pace.delta, dive.frames + 1);
    dive.hear(&mut around);
    let goes_on = items.contains(dive.board) && dive.advance(wishes, &worlds, &items, &mut around);
    // What is left of the gesture that began a move must not end it.
    let is_moving = dive.phase != Phase::Watching || dive.landing.is_none();
    (pointer.wheel_taken, pace.moving) = (pointer.wheel_taken || is_moving, pace.moving || is_moving);
    under_way.take_if(|_| !goes_on);
}

impl UnderWay {
    fn enter(&mut self, phase: Phase) {
        (self.phase, self.seconds, self.frames) = (phase, 0.0, 0);
    }

    fn ask(&mut self, walk: Walk, items: &Items, around: &mut Around) {
        if let Some(Item::Board(board)) = items.item(self.board) {
            self.asked = Some((around.link.ask(Command::Run(RunOrder::Replay { board, episode: walk.key() })), walk));
        }
    }

    fn hear(&mut self, around: &mut Around) {
        let Some(outcome) = self.asked.as_ref().and_then(|(ticket, _)| around.link.answer(*ticket)) else { return };
        // An episode that cannot be opened is walked past all the same.
        self.asked.take().into_iter().for_each(|(_, walk)| (self.walk, self.veil.face) = (walk, None));
        match outcome {
            Ok(Reply::Run(reply)) => {
                self.world = reply["world"].as_u64().map(|id| (WorldId(id as u32), reply["was_open"] == true));
                around.preferences.active_world = self.world.map(|(id, _)| id);
            }
            Ok(_) => {}
            Err(cause) => around.notices.tell(Level::Error, cause),
        }
    }

    /// Returns whether there is more to do.
    fn advance(&mut self, wishes: &mut Vec<DiveWish>, worlds: &Worlds, items: &Items, around: &mut Around) -> bool {
        let (world, has_cut) = (worlds.by_id(self.world.map(|(id, _)| id)), self.frames >= CUT_FRAMES);
        match (self.phase, world) {
            _ if self.asked.is_some() => {}
            (Phase::Growing, None) => self.enter(Phase::Shrinking),
            (Phase::Growing, Some(world)) if self.seconds >= GROWING_SECONDS && world.layers.loaded => {
                let has_spans = world.tracks().any(|(_, track)| track.spec.key.kind == LayerKind::Span);
                self.opened_inspector = has_spans && !std::mem::replace(&mut around.preferences.traces_shown, true);
                around.fly(self.above(&world, around).unwrap_or_else(|| overview(&world, items)), 0.0);
                self.enter(Phase::Arriving);
            }
            (Phase::Arriving, Some(world))
                if has_cut && around.shows(&world, worlds) || self.seconds > LONGEST_COVER =>
            {
                trace!(target: "frames", "replay shown");
                self.frame(&world, items, around, LANDING_SECONDS);
                self.enter(Phase::Fading);
            }
            (Phase::Fading, _) if self.seconds >= FADING_SECONDS => self.enter(Phase::Watching),
            (Phase::Arriving | Phase::Watching, None) => return false,
            (Phase::Watching, Some(world)) => self.watch(&world, wishes, items, around),
            (Phase::Rising, _) if self.seconds >= RISING_SECONDS => {
                around.fly(CameraMove::Focus(self.board), 0.0);
                self.leave(world, around);
                self.enter(Phase::Returning);
            }
            (Phase::Returning, _) => {
                let has_heard = around.faces.get(self.card).is_ok_and(|face| face.state.told.is_empty());
                let is_open = has_cut && has_heard && !around.rig.is_flying() || self.seconds > LONGEST_COVER;
                (around.rig.next_flight, around.rig.way_back) = ((!is_open).then_some(0.0), self.way_back);
                is_open.then(|| self.enter(Phase::Shrinking));
                wishes.clear();
            }
            (Phase::Shrinking, _) => return self.seconds < GROWING_SECONDS,
            _ => {}
        }
        // A person may go back by the field's tab.
        let is_back = self.phase == Phase::Watching && around.rig.faced() == Some(self.board) && self.asked.is_none();
        is_back.then(|| self.leave(world, around)).is_none()
    }

    fn watch(&mut self, world: &WorldRef, wishes: &mut Vec<DiveWish>, items: &Items, around: &mut Around) {
        if self.framed != Some(world.state.canvas_bounds()) {
            self.frame(world, items, around, RISING_SECONDS);
            return;
        }
        let (radius, is_flying) = (around.rig.orbit.radius, around.rig.is_flying());
        // Only a person's own zooming leads back, and no flight.
        self.landing = match self.landing {
            Some(landing) if is_flying => around.rig.resting_orbit().map(|goal| landing.max(goal.radius).max(radius)),
            landing => landing.or((!is_flying).then_some(radius)),
        };
        let is_far = self.landing.is_some_and(|landing| radius > landing * FAR_ENOUGH)
            && around.rig.mode == CameraMode::Free
            && around.preferences.active_world == Some(world.state.id);
        if is_far || wishes.contains(&DiveWish::Return) {
            self.above(world, around).into_iter().for_each(|above| around.fly(above, RISING_SECONDS));
            wishes.clear();
            return self.enter(Phase::Rising);
        }
        let mut next = None;
        for forwards in wishes.drain(..).map(|wish| wish == DiveWish::Turn(true)) {
            match next.as_ref().unwrap_or(&self.walk).beside(forwards) {
                Some(beside) => next = Some(beside),
                None => around.notices.tell(
                    Level::Info,
                    format!("No {} episode has a recording", if forwards { "later" } else { "earlier" }),
                ),
            }
        }
        next.into_iter().for_each(|next| self.ask(next, items, around));
    }

    fn frame(&mut self, world: &WorldRef, items: &Items, around: &mut Around, seconds: f64) {
        (self.framed, self.landing) = (Some(world.state.canvas_bounds()), None);
        around.fly(overview(world, items), seconds);
    }

    /// The view in which the world lies under its map, if it has one.
    fn above(&self, world: &WorldRef, around: &Around) -> Option<CameraMove> {
        let lens = &around.scene.lens;
        let frame = self.walk.frame(veil::points(lens))?;
        let focus = world.state.to_canvas().transform_point3(world.state.up().to_y_up().inverse() * frame.middle);
        let radius = f64::from(lens.size.y as f32 / lens.scale) / frame.scale / SPREAD;
        Some(CameraMove::To(Orbit { focus, yaw: 0.0, pitch: FRAC_PI_2, radius }))
    }

    /// A replay that a person has moved stays, as does one that they had opened themselves.
    fn leave(&mut self, world: Option<WorldRef>, around: &mut Around) {
        let is_passing =
            |world: &WorldRef| self.world == Some((world.state.id, false)) && !world.state.placed_by_person;
        world.filter(is_passing).map(|world| around.link.send(Step::Delete(Item::World(world.state.id)).into()));
        around.preferences.traces_shown &= !self.opened_inspector;
        around.faces.get_mut(self.card).into_iter().for_each(|mut face| face.tell(self.walk.way_back()));
    }
}

fn overview(world: &WorldRef, items: &Items) -> CameraMove {
    let id = world.state.id;
    items.boards_of(id).next().map_or(CameraMove::Overview(id), |board| CameraMove::Beside(board, id))
}

impl Around<'_, '_> {
    /// Its meshes are enough, since fusing its depth frames takes longer.
    fn shows(&self, world: &WorldRef, worlds: &Worlds) -> bool {
        let mut owners = self.scene.meshes.iter().filter_map(|mesh| worlds.get(mesh.owner?));
        !self.cache.is_busy() || owners.any(|owner| owner.entity == world.entity)
    }

    fn fly(&mut self, flight: CameraMove, seconds: f64) {
        self.rig.next_flight = Some(seconds);
        self.moves.write(flight);
    }
}
