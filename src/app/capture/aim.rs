//! Sizes a picture, and points the camera.

use anyhow::{Context, Result};
use bevy::{ecs::system::SystemState, prelude::*};
use canvas_link::{Directory, Preferences, WorldState};
use canvas_model::{Item, Sight, limits};
use canvas_space::{Aspect, CameraMode, CameraMove, Items, Rig, Viewport};

use super::{Framing, Shot, still};

pub const USUAL_SIZE: Vec2 = Vec2::new(1280.0, 720.0);
/// A picture taller than this has its text and lines scaled up with it.
const LOGICAL_HEIGHT: f32 = 720.0;
/// A tour in a picture lower than this has them scaled down, or its captions would cover it.
const SMALL_HEIGHT: f32 = 540.0;
const SMALLEST_SCALE: f32 = 0.7;
const TALLEST: f32 = 65_000.0;
/// For a board or a card whose picture has no given size.
const PIXELS_PER_POINT: f32 = 1.4;

pub fn aim(ecs: &mut World, shot: &Shot) -> Result<()> {
    let mut worlds = ecs.query::<&WorldState>();
    let with_agent = worlds.iter(ecs).filter(|world| world.info.agent.is_some()).map(|world| world.id).max();
    let newest_id = worlds.iter(ecs).map(|world| world.id).max();
    let newest = newest_id.and_then(|id| ecs.resource::<Directory>().world(id));
    let mut state = SystemState::<(Items, Res<Preferences>)>::new(ecs);
    let (items, view) = state.get(ecs)?;
    let window = view.window_size.filter(|_| shot.framing == Framing::Window);
    let window = window.map(|size| UVec2::from(size).max(UVec2::ONE).as_vec2());
    let flight = match (&shot.sight, shot.framing) {
        _ if let Some(flight) = shot.flight => flight,
        (Some(Sight::World(id)), _) if let Some(ends) = shot.look => CameraMove::Look(*id, ends),
        (Some(sight), _) => items.flight_to(sight).context("what was to be drawn has left the canvas")?,
        (None, _) if let Some(ends) = shot.look => {
            CameraMove::Look(newest_id.context("--eye needs a world, and there is none")?, ends)
        }
        (None, Framing::Fit) => CameraMove::FitAll,
        (None, Framing::Top) => CameraMove::Plan(Aspect::Top, None),
        (None, Framing::Front) => CameraMove::Plan(Aspect::Front, newest),
        (None, Framing::Side) => CameraMove::Plan(Aspect::Side, newest),
        (None, Framing::Follow) => {
            CameraMove::Follow(with_agent.context("--view follow needs an agent, and there is none")?)
        }
        (None, Framing::Window) => {
            let orbit = view.camera.context("--view window needs a window to have been open on this canvas")?;
            let shape = window.unwrap_or(USUAL_SIZE);
            CameraMove::Frame(orbit, shape.x / shape.y, false)
        }
    };
    let page = if let CameraMove::Focus(entity) = flight { items.slot_of(entity) } else { None };
    let shape = page.map(|(_, slot)| slot.size * PIXELS_PER_POINT).or(window).unwrap_or(USUAL_SIZE);
    let size = size(shot, shape);
    // What the window showed in detail is shown in detail.
    let scale = window.map_or(size.min_element() / LOGICAL_HEIGHT, |window| (size / window).min_element());
    let least = if shot.tour.is_some() { (size.min_element() / SMALL_HEIGHT).clamp(SMALLEST_SCALE, 1.0) } else { 1.0 };
    let size = size.round().as_uvec2();
    let viewport = Viewport {
        tile: still::first_tile(size, shot),
        hides_boards: matches!(shot.sight, Some(Sight::World(_))) || shot.look.is_some(),
        clean: shot.clean && page.is_none(),
        narrows: shot.width.is_some() && matches!(shot.sight, Some(Sight::Board { component: None, .. })),
        ..Viewport::new(size, scale.max(least), true)
    };
    ecs.insert_resource(viewport);
    ecs.resource_mut::<Rig>().forget_arrivals();
    ecs.write_message(flight);
    Ok(())
}

fn size(shot: &Shot, shape: Vec2) -> Vec2 {
    let (least, most) = (*limits::SCREENSHOT_SIDE.start() as f32, *limits::SCREENSHOT_SIDE.end() as f32);
    match (shot.width.map(|side| side as f32), shot.height.map(|side| side as f32)) {
        (Some(width), Some(height)) => Vec2::new(width, height),
        (Some(width), None) => Vec2::new(width, (width * shape.y / shape.x).clamp(least, TALLEST)),
        (None, Some(height)) => {
            let width = (height * shape.x / shape.y).clamp(least, most);
            // It may be a video's.
            Vec2::new(if shot.framing == Framing::Window { (width / 2.0).round() * 2.0 } else { width }, height)
        }
        (None, None) => (shape * (Vec2::new(most, TALLEST) / shape).min_element().min(1.0)).max(Vec2::splat(least)),
    }
}

/// In front of a board, the window hides those that stand in the way.
pub fn face_open_board(ecs: &mut World) {
    let open = ecs.resource::<Preferences>().active_tab.as_ref().filter(|item| matches!(item, Item::Board(_)));
    if let Some(board) = open.and_then(|item| ecs.resource::<Directory>().get(item)) {
        ecs.resource_mut::<Rig>().mode = CameraMode::Facing(board);
    }
}
