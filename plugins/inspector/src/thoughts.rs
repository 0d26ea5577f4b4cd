//! What an agent thought, as callouts along its path.

use bevy::{math::DVec3, prelude::*};
use canvas_digest::{Clock, Digest, Key, Round};
use canvas_link::{Directory, Playhead, Preferences, WorldRef, Worlds};
use canvas_model::{LayerData, LayerKind, WorldId};
use canvas_render::Scene;
use canvas_space::{Annotations, CameraMode, Click, Label, Rig};
use canvas_widgets::labels::Tag;

use crate::{Subject, Traces};

/// Of a longer episode, every so many rounds are tried.
const MOST_TRIED: usize = 128;
const MOST_SHOWN: usize = 10;
/// The room that an earlier thought keeps clear, in logical pixels.
const ROOM: Vec2 = Vec2::new(170.0, 76.0);

/// This frame's: each one's foot in pixels, its world and its span.
#[derive(Resource, Default)]
pub(crate) struct Callouts(Vec<(Vec2, WorldId, Key)>);

/// Where the agent was, or else the end that its trail had then.
fn place(world: &WorldRef, nanos: u64) -> Option<DVec3> {
    let of_kind = |kind| world.tracks().map(|(_, track)| track).filter(move |track| track.spec.key.kind == kind);
    let moving = || of_kind(LayerKind::Pose).find(|track| track.samples().len() > 1).map(|track| &*track.spec.key.path);
    let trail = || {
        let track = of_kind(LayerKind::Trajectory).max_by_key(|track| track.samples().len())?;
        let LayerData::Trajectory(part) = track.until(nanos).last()?.loaded()? else { return None };
        let reached = if part.times.is_empty() {
            part.positions.len()
        } else {
            part.times.partition_point(|time| *time <= nanos)
        };
        Some(world.pose(&track.spec.key.path, nanos).transform_point3(*part.positions.get(reached.saturating_sub(1))?))
    };
    let own = world.agent().or_else(moving).map(|path| world.pose(path, nanos).translation).or_else(trail)?;
    Some(world.state.to_canvas().transform_point3(own))
}

fn label(world: &WorldRef, digest: &Digest, round: &Round, is_current: bool) -> Option<Label> {
    let item = &digest.items[round.item];
    let (moment, text) = (item.moment?, Some(item.entry.thought()).filter(|text| !text.is_empty())?);
    let tag = Tag::Thought { title: format!("Step {}", moment.step), text, is_current };
    Some(Label { anchor: place(world, moment.nanos)?, tag, owner: world.entity })
}

pub(crate) fn draw(
    worlds: Worlds,
    (mut traces, mut annotations, mut callouts): (ResMut<Traces>, ResMut<Annotations>, ResMut<Callouts>),
    (preferences, scene, rig): (Res<Preferences>, Res<Scene>, Res<Rig>),
) {
    callouts.0.clear();
    if !preferences.thoughts_shown {
        return;
    }
    let (lens, mut current, mut earlier) = (&scene.lens, Vec::new(), Vec::new());
    // Two agents' thoughts are in their panel.
    let has_thoughts =
        |world: &&WorldRef| world.layers.time_range.is_some() && !world.state.is_log && world.state.contrast.is_none();
    for world in worlds.all().iter().filter(has_thoughts) {
        let (id, clock) = (world.state.id, Clock { now: world.now(), range: world.time_range() });
        traces.want(Subject::World(id));
        let Some(digest) = traces.digest(Subject::World(id)).filter(|_| rig.mode != CameraMode::Eye(id)) else {
            continue;
        };
        let glance = digest.at(Some(clock), traces.chosen);
        // From the start on and in fixed strides, so that those on show stay as the playhead moves.
        let stride = digest.rounds.len().div_ceil(MOST_TRIED).next_power_of_two();
        let past = glance.rounds().iter().step_by(stride).map(|round| (round, false));
        let mut feet = Vec::<Vec2>::new();
        let now = glance.round.map(|round| (round, true));
        for (round, is_current) in
            past.filter(|(round, _)| Some(round.item) != glance.round.map(|now| now.item)).chain(now)
        {
            let Some(label) = label(world, digest, round, is_current) else { continue };
            let Some(foot) = lens
                .project(label.anchor)
                .filter(|foot| foot.cmpge(Vec2::ZERO).all() && foot.cmple(lens.size.as_vec2()).all())
            else {
                continue;
            };
            if is_current || feet.iter().all(|other| (*other - foot).abs().cmpge(ROOM * lens.scale).any()) {
                feet.push(foot);
                callouts.0.push((foot, id, glance.entry(round.item).key()));
                if is_current { &mut current } else { &mut earlier }.push(label);
            }
        }
    }
    earlier.drain(..earlier.len().saturating_sub(MOST_SHOWN));
    annotations.labels.splice(..0, current);
    annotations.labels.extend(earlier.into_iter().rev());
}

pub(crate) fn seek_to_click(
    mut clicks: MessageReader<Click>,
    (callouts, annotations, directory): (Res<Callouts>, Res<Annotations>, Res<Directory>),
    mut traces: ResMut<Traces>,
    mut playheads: Query<&mut Playhead>,
) {
    for click in clicks.read() {
        let Some((rect, _)) = annotations.placed.iter().find(|(rect, _)| rect.contains(click.pixel)) else { continue };
        let away = |foot: &Vec2| foot.distance(Vec2::new(rect.center().x, rect.max.y));
        let within = callouts.0.iter().filter(|(foot, ..)| rect.contains(*foot));
        if let Some((_, world, span)) = within.min_by(|a, b| away(&a.0).total_cmp(&away(&b.0)))
            && let Some((world, nanos)) = traces.choose(Subject::World(*world), Some(*span))
            && let Some(mut playhead) = directory.world(world).and_then(|entity| playheads.get_mut(entity).ok())
        {
            playhead.seek(nanos);
        }
    }
}
