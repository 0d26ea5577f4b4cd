//! Describes the leader's frame in a cue, and makes a frame as a cue describes it.

use std::collections::{BTreeMap, HashMap};

use bevy::{ecs::system::SystemParam, prelude::*};
use canvas_link::{Directory, Motion, Playhead, Preferences, WorldState};
use canvas_model::{CameraCue, Cue, Item, Optics, Orbit, Style, Tie, WorldId};
use canvas_render::{Lens, Projection, Scene};
use canvas_space::{Annotations, Aspect, CameraMode, Rig, Viewport};
use canvas_tours::Player;

use crate::{Line, Plan, Role, Show, beams::Mouse};

/// Between the camera's move and all drawing.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cueing;

/// What a cue speaks of.
#[derive(SystemParam)]
pub(crate) struct Stage<'w, 's> {
    rig: ResMut<'w, Rig>,
    annotations: ResMut<'w, Annotations>,
    preferences: ResMut<'w, Preferences>,
    worlds: Query<'w, 's, (Entity, &'static mut WorldState, &'static mut Playhead)>,
}

pub(crate) fn hear(line: Res<Line>, plan: Res<Plan>, mut show: ResMut<Show>, mut preferences: ResMut<Preferences>) {
    if let Some(cue) = line.hear() {
        if plan.role != Role::Leader {
            show.standing = cue.standing.clone();
        }
        show.cue = Some(cue);
    }
    preferences.theme = show.standing.theme;
}

pub(crate) fn give(
    (line, plan, mut show): (Res<Line>, Res<Plan>, ResMut<Show>),
    (scene, viewport, directory): (Res<Scene>, Res<Viewport>, Res<Directory>),
    (player, mouse): (Res<Player>, Res<Mouse>),
    Stage { rig, annotations, preferences, worlds }: Stage,
    mut last: Local<Option<Cue>>,
) {
    if rig.resting_orbit().is_none() && last.is_none() && show.cue.is_some() && directory.entities().next().is_some() {
        // A restarted leader leaves the wall as it is until it has found its place.
        return;
    }
    if let Some(run) = &player.run {
        (show.standing.stop, show.standing.is_interrupted) = (Some((run.tour.clone(), run.index)), run.is_interrupted);
    }
    let size = viewport.size.as_dvec2();
    let camera = CameraCue {
        pose: scene.lens.pose,
        optics: match scene.lens.projection {
            Projection::Perspective { spread, near } => Optics::Perspective { spread, near },
            Projection::Parallel { height, depth } => Optics::Parallel { height, depth },
        },
        shift: (scene.lens.center - size / 2.0) / size.y,
        orbit: rig.orbit,
        tie: match rig.mode {
            CameraMode::Follow(world) => Some(Tie::Follow(world)),
            CameraMode::Eye(world) => Some(Tie::Eye(world)),
            CameraMode::Facing(board) if let Some(Item::Board(id)) = directory.item(board) => Some(Tie::Board(id)),
            _ => None,
        },
        plan_is_top: rig.plan.filter(|_| !rig.is_flying()).map(|(aspect, _)| aspect == Aspect::Top),
    };
    let styled = worlds.iter().map(|(_, world, _)| world).filter(|world| !world.borrowed_styles.is_empty());
    let cue = Cue {
        standing: show.standing.clone(),
        camera,
        clocks: worlds
            .iter()
            .map(|(_, world, playhead)| (world.id, playhead.nanos, playhead.motion == Motion::Live))
            .collect(),
        styles: styled.map(|world| (world.id, world.borrowed_styles.clone())).collect(),
        active_world: preferences.active_world,
        caption: annotations.caption.clone(),
        aim: show.standing.beam.and(mouse.place),
    };
    if last.as_ref() != Some(&cue) {
        line.give(last.insert(cue.clone()).clone());
    }
    if plan.wall.is_none() {
        show.cue = Some(cue);
    }
}

pub(crate) fn take(
    (show, viewport, directory): (Res<Show>, Res<Viewport>, Res<Directory>),
    mut scene: ResMut<Scene>,
    Stage { mut rig, mut annotations, mut preferences, mut worlds }: Stage,
) {
    let Some(cue @ Cue { camera, .. }) = &show.cue else { return };
    let projection = match camera.optics {
        Optics::Perspective { spread, near } => Projection::Perspective { spread, near },
        Optics::Parallel { height, depth } => Projection::Parallel { height, depth },
    };
    let mut lens = Lens { scale: viewport.scale, ..Lens::new(camera.pose, projection, viewport.size) };
    lens.center += camera.shift * f64::from(viewport.size.y);
    scene.lens = viewport.tile.map_or(lens, |tile| lens.tile(tile.min, tile.size()));
    scene.grid.iter_mut().for_each(|grid| grid.focus = camera.orbit.focus);
    rig.orbit = camera.orbit;
    rig.plan = camera.plan_is_top.map(|is_top| (if is_top { Aspect::Top } else { Aspect::Front }, None));
    rig.mode = match &camera.tie {
        Some(Tie::Follow(world)) => CameraMode::Follow(*world),
        Some(Tie::Eye(world)) => CameraMode::Eye(*world),
        Some(Tie::Board(id)) => directory.get(&Item::Board(id.clone())).map_or(CameraMode::Free, CameraMode::Facing),
        None => CameraMode::Free,
    };
    (annotations.caption, preferences.active_world) = (cue.caption.clone(), cue.active_world);
    let clocks: HashMap<_, _> = cue.clocks.iter().map(|&(id, nanos, is_live)| (id, (nanos, is_live))).collect();
    for (_, mut world, mut playhead) in &mut worlds {
        if let Some(&(nanos, is_live)) = clocks.get(&world.id) {
            playhead.seek(nanos);
            playhead.motion = if is_live { Motion::Live } else { Motion::Paused };
        }
        let styles = cue.styles.iter().find(|(id, _)| *id == world.id);
        dress(&mut world, styles.map(|(_, styles)| styles.clone()).unwrap_or_default());
    }
}

fn dress(world: &mut Mut<WorldState>, styles: BTreeMap<String, Style>) {
    if world.borrowed_styles != styles {
        world.borrowed_styles = styles;
    }
}

/// A wall's leader draws the cue that comes back from the engine, so that it is not ahead of the other tiles.
/// Meanwhile this keeps where it has got to itself.
#[derive(Resource, Default)]
pub(crate) struct Own {
    camera: Option<(Orbit, CameraMode, Option<(Aspect, Option<Entity>)>)>,
    caption: Option<(String, f32)>,
    active_world: Option<WorldId>,
    worlds: Vec<(Entity, Playhead, BTreeMap<String, Style>)>,
}

pub(crate) fn set_aside(mut own: ResMut<Own>, Stage { rig, annotations, preferences, worlds }: Stage) {
    let worlds =
        worlds.iter().map(|(entity, world, playhead)| (entity, playhead.clone(), world.borrowed_styles.clone()));
    *own = Own {
        camera: Some((rig.orbit, rig.mode, rig.plan)),
        caption: annotations.caption.clone(),
        active_world: preferences.active_world,
        worlds: worlds.collect(),
    };
}

pub(crate) fn put_back(mut own: ResMut<Own>, mut stage: Stage) {
    let Own { camera: Some(camera), caption, active_world, worlds } = std::mem::take(&mut *own) else { return };
    (stage.rig.orbit, stage.rig.mode, stage.rig.plan) = camera;
    (stage.annotations.caption, stage.preferences.active_world) = (caption, active_world);
    for (entity, own_playhead, styles) in worlds {
        if let Ok((_, mut world, mut playhead)) = stage.worlds.get_mut(entity) {
            *playhead = own_playhead;
            dress(&mut world, styles);
        }
    }
}
