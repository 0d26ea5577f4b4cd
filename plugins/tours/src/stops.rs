//! What a stop means on this canvas, and the stop for what is in view.

use canvas_link::{Motion, WorldRef, Worlds};
use canvas_model::{LayerKind, Sight, Stop, StopTime, StopView, Tour, WorldName};
use canvas_render::Scene;
use canvas_space::{CameraMode, CameraMove, Items, Rig, Viewport};

/// A stop keeps what is shown of this many layers of a world, and of this many worlds.
const MOST_LAYERS: usize = 150;
const MOST_WORLDS: usize = 12;

pub(crate) fn find<'a>(name: &WorldName, worlds: &'a Worlds) -> Option<WorldRef<'a>> {
    worlds.by_id(Some(name.find(worlds.all().iter().map(|world| world.state))?.id))
}

/// `None` if what it shows is not on the canvas.
pub fn flight_to(view: &StopView, items: &Items, worlds: &Worlds) -> Option<CameraMove> {
    let id = |name| find(name, worlds).map(|world| world.state.id);
    Some(match view {
        StopView::Camera { orbit, aspect, is_plan } => CameraMove::Frame(*orbit, *aspect, *is_plan),
        StopView::Board { id, component } => {
            items.flight_to(&Sight::Board { id: id.clone(), component: component.clone() })?
        }
        StopView::World(world) => CameraMove::Overview(id(world)?),
        StopView::Look(world, ends) => CameraMove::Look(id(world)?, *ends),
        StopView::Follow(world, Some(orbit)) => CameraMove::FollowFrom(id(world)?, *orbit),
        StopView::Follow(world, None) => CameraMove::Follow(id(world)?),
        StopView::Eye(world) => CameraMove::Eye(id(world)?),
        StopView::Everything => CameraMove::FitAll,
    })
}

/// A stop that is not is skipped.
pub fn is_whole(stop: &Stop, items: &Items, worlds: &Worlds) -> bool {
    flight_to(&stop.view, items, worlds).is_some()
}

/// In seconds, when it runs once by itself and starts at its first stop.
pub fn length(tour: &Tour, items: &Items, worlds: &Worlds) -> f64 {
    let whole = tour.stops.iter().filter(|stop| is_whole(stop, items, worlds));
    whole.enumerate().map(|(index, stop)| stop.stay + if index == 0 { 0.0 } else { stop.flight }).sum()
}

pub fn stop_here(rig: &Rig, viewport: &Viewport, scene: &Scene, items: &Items, worlds: &Worlds) -> Stop {
    let name = |id| worlds.by_id(Some(id)).map(|world| WorldName::of(world.state));
    let faced = rig.faced().and_then(|board| items.board_of(board)).map(|(_, board)| board);
    let tied = match rig.mode {
        CameraMode::Follow(id) => name(id).map(|world| StopView::Follow(world, Some(rig.orbit))),
        CameraMode::Eye(id) => name(id).map(StopView::Eye),
        _ => faced.map(|board| StopView::Board { id: board.board.id.clone(), component: None }),
    };
    let (orbit, aspect) = rig.framed(viewport);
    let mut stop = Stop::new(tied.unwrap_or(StopView::Camera { orbit, aspect, is_plan: rig.plan.is_some() }));
    // What is in sight, itself or on a board.
    let is_shown = |world: &WorldRef| {
        let mut cards = items.boards().filter(|(_, board)| board.in_view).flat_map(|(_, board)| &board.cards);
        let in_sight = |bounds| scene.lens.cover(&scene.lens.pixel_from_canvas(), &bounds, 0.0).is_some();
        world.state.footprint().is_none_or(in_sight) || cards.any(|card| card.world == Some(world.state.id))
    };
    for world in worlds.all().iter().rev().filter(|world| is_shown(world)).take(MOST_WORLDS) {
        let (name, now, end) =
            (WorldName::of(world.state), world.seconds(world.now()), world.seconds(world.time_range().1));
        let time = match world.playhead.motion {
            Motion::Live => StopTime::Live,
            Motion::Playing if now < end => StopTime::Range(now, end),
            _ => StopTime::At(now),
        };
        if let StopTime::Range(from, to) = time {
            stop.stay = ((to - from) / world.playhead.speed).clamp(1.0, canvas_model::limits::STOP_SECONDS);
        }
        stop.clocks.extend((world.layers.time_range.is_some() || world.is_live()).then(|| (name.clone(), time)));
        let drawn = world.tracks().map(|(_, track)| track);
        let drawn = drawn.filter(|track| !matches!(track.spec.key.kind, LayerKind::Scalar | LayerKind::Board));
        stop.layers.push((
            name,
            drawn.take(MOST_LAYERS).map(|track| (track.spec.key.to_string(), !world.style(track).hidden)).collect(),
        ));
    }
    stop
}
