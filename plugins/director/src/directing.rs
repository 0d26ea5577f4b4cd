//! Carries out the editor's shots: the camera, the caption and the playheads.

use std::time::Duration;

use bevy::{math::DVec3, prelude::*};
use canvas_link::{EngineState, Layers, Motion, Pace, Playhead, Preferences, Waker, WorldRef, WorldState, Worlds};
use canvas_model::{Health, Orbit, WorldId, WorldStatus};
use canvas_render::Scene;
use canvas_space::{Annotations, CameraMode, CameraMove, Items, Rig, Viewport};

use crate::{
    Director,
    cast::{Cast, Role},
    chase::Chase,
    editor::{Editor, Framing, Shot},
    losses::Losses,
    sight::Sight,
};

/// In seconds: a move from one view of a world to another, a caption's fading, and how long news stays in it.
const MOVE: f64 = 1.6;
const FADE: f64 = 0.3;
const NEWS_SHOWS: f64 = 5.0;
/// How often a still picture is looked at again.
const GLANCE: Duration = Duration::from_millis(250);
/// An overview turns by this many radians a second.
const DRIFT: f64 = 0.012;
/// The chase camera's distance in metres, or for a small world this share of its diagonal.
const CHASE_DISTANCE: (f64, f64) = (9.0, 0.9);
/// In logical pixels.
const CAPTION_ROOM: f32 = 64.0;

#[derive(Resource)]
pub(crate) struct Booth {
    now: f64,
    editor: Editor,
    cast: Cast,
    take: Option<Take>,
    replayed: Option<WorldId>,
    was_on: bool,
}

impl Default for Booth {
    fn default() -> Self {
        Self { now: 0.0, editor: Editor::new(0), cast: Cast::default(), take: None, replayed: None, was_on: false }
    }
}

/// A shot as the camera has been set up for it. If what it shows changes, it is set up again.
struct Take {
    shot: Shot,
    /// The world, the board, whether the world has been read, and the picture's free part.
    setting: (Option<WorldId>, Option<Entity>, bool, Rect),
    /// Where a move to the chase camera began.
    from: Option<Orbit>,
    chase: Option<Chase>,
    /// When its subject came on.
    entered: f64,
}

pub(crate) fn direct(
    (director, mut booth, losses): (Res<Director>, ResMut<Booth>, Res<Losses>),
    (mut rig, mut pace, mut annotations): (ResMut<Rig>, ResMut<Pace>, ResMut<Annotations>),
    (mut viewport, mut preferences): (ResMut<Viewport>, ResMut<Preferences>),
    (engine, scene, waker): (Res<EngineState>, Res<Scene>, Res<Waker>),
    (worlds, items): (Worlds, Items),
    mut moves: MessageWriter<CameraMove>,
) {
    let booth = &mut *booth;
    if std::mem::replace(&mut booth.was_on, director.is_on) && !director.is_on {
        (annotations.caption, viewport.caption_room, booth.take) = (None, 0.0, None);
    }
    if !director.is_on || !engine.known || viewport.free.is_empty() {
        return;
    }
    rig.forget_arrivals();
    waker.wake_after(GLANCE);
    booth.now += pace.passed;
    let (now, subjects) = (booth.now, booth.cast.subjects(booth.now, &worlds, &items, &losses));
    let Some(shot) = booth.editor.update(now, &subjects) else {
        (annotations.caption, booth.take) = (Some((awaited(&engine), 0.7)), None);
        return;
    };
    let Some(role) = booth.cast.roles.get(&shot.key) else { return };
    let world = worlds.by_id(role.world);
    let setting = (role.world, role.board, world.is_some_and(|world| world.layers.time_range.is_some()), viewport.free);
    viewport.caption_room = if role.world.is_some() { CAPTION_ROOM } else { 0.0 };
    if booth.take.as_ref().is_none_or(|take| take.shot.began != shot.began || take.setting != setting) {
        let last = booth.take.take().filter(|last| last.shot.key == shot.key);
        // A move into or out of the agent's eye would pass through walls.
        let eases = last.as_ref().is_some_and(|last| {
            last.setting == setting && last.shot.framing != Framing::Eye && shot.framing != Framing::Eye
        });
        let flight = match shot.framing {
            Framing::Chase => Some(CameraMove::To(rig.orbit)),
            Framing::Overview => role.world.map(CameraMove::Overview),
            Framing::Eye => role.world.map(CameraMove::Eye),
            Framing::Board => role.board.map(CameraMove::Focus),
        };
        rig.next_flight = flight.map(|_| if eases && shot.framing != Framing::Chase { MOVE } else { 0.0 });
        moves.write_batch(flight);
        let (from, entered) = (eases.then_some(rig.orbit), last.map_or(now, |last| last.entered));
        booth.take = Some(Take { shot: shot.clone(), setting, from, chase: None, entered });
        preferences.active_world = role.world.or(preferences.active_world);
        debug!(target: "canvas_director", "{:?} of {}", shot.framing, role.name);
    }
    let Some(take) = &mut booth.take else { return };
    match (shot.framing, world) {
        (Framing::Chase, Some(world)) => {
            // What was drawn for the agent's eye still has its ceilings.
            let nothing = Scene::default();
            let drawn = if matches!(rig.mode, CameraMode::Eye(_)) { &nothing } else { &*scene };
            if let Some(orbit) = take.follow(pace.delta, &world, drawn, (&worlds, &items)) {
                let share = ((now - shot.began) / MOVE).min(1.0);
                let eased = |from| canvas_arranging::between(&from, &orbit, share * share * (3.0 - 2.0 * share));
                let orbit = take.from.filter(|_| share < 1.0).map_or(orbit, eased);
                let eye = |orbit| canvas_space::orbit_pose(orbit).position;
                pace.animate(eye(&orbit).distance(eye(&rig.orbit)) > 1e-5 * orbit.radius);
                rig.next_flight = Some(0.0);
                moves.write(CameraMove::To(orbit));
            }
        }
        (Framing::Overview, _) if !rig.is_flying() => {
            rig.orbit.yaw += DRIFT * pace.delta;
            pace.animate(true);
        }
        _ => {}
    }
    let opacity = ((now - take.entered) / FADE).min(1.0);
    annotations.caption = caption(now, shot, role).map(|words| (words, opacity as f32));
    pace.animate(opacity < 1.0);
}

impl Take {
    fn follow(&mut self, seconds: f64, world: &WorldRef, scene: &Scene, all: (&Worlds, &Items)) -> Option<Orbit> {
        let agent = world.to_canvas(world.agent()?);
        let usual = CHASE_DISTANCE.0 * world.state.placement.scale;
        let diagonal = world.state.canvas_bounds().map(|bounds| bounds.size().length()).filter(|length| *length > 0.0);
        let distance = diagonal.map_or(usual, |diagonal| usual.min(diagonal * CHASE_DISTANCE.1));
        let sight = Sight::new(scene, world, all, distance);
        let start = || Chase::new(agent.translation, agent.transform_vector3(DVec3::NEG_Z), distance, &sight);
        Some(self.chase.get_or_insert_with(start).advance(seconds, agent.translation, &sight))
    }
}

/// Who, and why. A board that stands alone has its title on it.
fn caption(now: f64, shot: &Shot, role: &Role) -> Option<String> {
    let news = shot.news.as_ref().filter(|(_, since)| now - since < NEWS_SHOWS).map(|(news, _)| news.words.as_str());
    let view = (shot.framing == Framing::Eye).then_some("What the agent sees");
    let parts = [Some(role.name.as_str()), role.is_replay.then_some("Replay"), news.or(view)];
    role.world.map(|_| Vec::from_iter(parts.into_iter().flatten()).join("  ·  "))
}

fn awaited(engine: &EngineState) -> String {
    let coming = engine.workers.iter().find(|worker| worker.health != Health::Stopped);
    format!("Waiting for {}", coming.map_or("an agent", |worker| &worker.name))
}

/// Live worlds stay live, and a finished one plays while it is on show, from where it was left.
pub(crate) fn play(
    (director, mut booth): (Res<Director>, ResMut<Booth>),
    mut worlds: Query<(&WorldState, &Layers, &mut Playhead)>,
) {
    let role = booth.take.as_ref().and_then(|take| booth.cast.roles.get(&take.shot.key));
    let replayed = role.filter(|role| role.is_replay).and_then(|role| role.world);
    let last = std::mem::replace(&mut booth.replayed, replayed);
    for (world, layers, mut playhead) in &mut worlds {
        if world.status == WorldStatus::Live && director.is_on {
            playhead.motion = Motion::Live;
        } else if Some(world.id) == replayed && playhead.motion == Motion::Paused {
            playhead.toggle(layers.time_range.unwrap_or_default(), false);
        } else if Some(world.id) == last && last != replayed {
            playhead.motion = Motion::Paused;
        }
    }
}
