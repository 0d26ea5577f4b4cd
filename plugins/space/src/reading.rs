//! In front of a board the camera acts like a page's scroll position.

use bevy::{
    input::mouse::{MouseScrollUnit, MouseWheel},
    math::DVec3,
    prelude::*,
};
use canvas_link::{BoardState, Link, Pace, Preferences};
use canvas_model::{BoardLayout, NARROW_COLUMNS, Slot, WorldId};
use canvas_render::Scene;

use crate::{CameraMode, CameraMove, Pointer, Rig, SPREAD, Viewport, controls::ZOOM_KEYS};

/// In logical pixels per point: a board that would be smaller than the first if shown whole is shown from its top, at
/// no more than the second.
const SMALLEST: f32 = 0.72;
const LARGEST: f32 = 1.3;
/// With less room than this, in logical pixels, the board that is faced falls to one column.
const NARROW_ROOM: f32 = 640.0;
const POINTS_PER_NOTCH: f32 = 72.0;

/// A world's board is sized to be seen whole, as is a card that stands alone.
fn is_page(board: &BoardState) -> bool {
    (board.agent.is_some() || board.keeping.saved.is_some() && board.world.is_none()) && !board.layout.is_bare()
}

fn is_long(board: &BoardState, room: Vec2) -> bool {
    let fitting = room / board.layout.size;
    is_page(board) && fitting.y < SMALLEST.min(fitting.x)
}

/// The part of `board` to frame in a `room` of logical pixels. An agent's board starts at the top, with space to grow.
pub(crate) fn page(board: &BoardState, room: Vec2) -> Slot {
    let size = board.layout.size;
    if !is_page(board) {
        return Slot { min: Vec2::ZERO, size };
    }
    let fitting = room / size;
    let magnification = if is_long(board, room) { fitting.x } else { fitting.min_element() }.min(LARGEST);
    let framed = room / magnification;
    Slot { min: Vec2::new((size.x - framed.x) / 2.0, 0.0), size: framed }
}

/// A card, with enough around it that it is not blown up.
pub(crate) fn around(card: Slot, room: Vec2) -> Slot {
    let size = card.size.max(room / LARGEST);
    Slot { min: card.min - (size - card.size) / 2.0, size }
}

/// A card that is an application fills the window while its board is faced, and its world is then on the timeline.
pub(crate) fn open_faced(
    (mut rig, mut preferences): (ResMut<Rig>, ResMut<Preferences>),
    (viewport, pointer): (Res<Viewport>, Res<Pointer>),
    mut boards: Query<&mut BoardState>,
    mut moves: MessageWriter<CameraMove>,
    mut open: Local<Option<(Entity, Rect, Option<WorldId>)>>,
) {
    let is_for_work = !viewport.headless && !pointer.only_looks && viewport.free.size().min_element() > 1.0;
    let faced = rig.faced().filter(|entity| is_for_work && boards.get(*entity).is_ok_and(BoardState::opens));
    let before = open.take();
    let left = before.filter(|(entity, ..)| Some(*entity) != faced);
    left.and_then(|(entity, ..)| boards.get_mut(entity).ok()).into_iter().for_each(|mut board| board.open_to(None));
    let Some((entity, mut board)) = faced.and_then(|entity| Some((entity, boards.get_mut(entity).ok()?))) else {
        return;
    };
    let (area, before) = (viewport.page_area(), before.filter(|(known, ..)| *known == entity));
    if before.is_none_or(|(_, known, _)| known != area) {
        board.open_to(Some(area.size() / viewport.scale));
        // It follows a panel or the window's edge at once.
        rig.next_flight = rig.next_flight.or((before.is_some() && !rig.is_flying()).then_some(0.0));
        moves.write(CameraMove::Focus(entity));
    }
    if before.is_none_or(|(.., world)| world != board.world) {
        preferences.active_world = board.world.or(preferences.active_world);
    }
    *open = Some((entity, area, board.world));
}

/// What was on screen of the board that is faced, a frame ago.
pub(crate) struct Place {
    board: Entity,
    size: Vec2,
    /// Once the top has been scrolled away: the first card that starts in sight, and how far down the board it lay.
    card: Option<(String, f32)>,
}

/// A board grows up from its bottom edge. The camera goes with what is being read, so that it holds still.
pub(crate) fn hold_still(
    mut rig: ResMut<Rig>,
    (mut link, mut pace, viewport): (ResMut<Link>, ResMut<Pace>, Res<Viewport>),
    boards: Query<&BoardState>,
    mut moves: MessageWriter<CameraMove>,
    scene: Res<Scene>,
    mut last: Local<Option<Place>>,
) {
    let faced = rig.faced().and_then(|entity| Some((entity, boards.get(entity).ok()?)));
    let is_narrow = |board: &&BoardState| {
        let room = viewport.free.width() / viewport.scale;
        viewport.narrows
            && is_page(board)
            && room < NARROW_ROOM
            && board.board.columns > NARROW_COLUMNS
            && BoardLayout::width(board.board.columns) > room
    };
    let narrow = faced.map(|(_, board)| board).filter(is_narrow);
    link.narrow(narrow.map(|board| board.board.id.as_str()));
    let before = last.take();
    let Some((entity, board)) = faced else {
        if rig.faced().is_some() {
            rig.mode = CameraMode::Free;
        }
        return;
    };
    pace.waiting |= board.narrowed != narrow.is_some();
    let (size, to_canvas, mut card) = (board.layout.size, board.to_canvas(), None);
    let cards = || board.cards.iter().zip(&board.layout.cards).filter(|(entry, _)| !entry.is_prompt);
    let mut shift = DVec3::ZERO;
    match before.filter(|before| before.board == entity) {
        _ if board.opened().is_some() => {}
        Some(before) if before.size.x != size.x => _ = moves.write(CameraMove::Focus(entity)),
        Some(before) => {
            let moved = |(id, y): (String, f32)| Some(cards().find(|(entry, _)| entry.component.id == id)?.1.min.y - y);
            let down = before.card.and_then(moved).unwrap_or(0.0) - (size.y - before.size.y);
            shift = to_canvas.transform_vector3(DVec3::Y * f64::from(down));
            rig.shift(shift);
        }
        None => {}
    }
    // The lens is still where it was before the shift.
    let is_below_top_edge = |y: f32| {
        let pixel = scene.lens.project(to_canvas.transform_point3(DVec3::new(0.0, y.into(), 0.0)) - shift);
        pixel.is_some_and(|pixel| pixel.y >= viewport.free.min.y)
    };
    if !viewport.headless && !is_below_top_edge(board.layout.header.max().y) {
        let in_sight = cards().filter(|(_, slot)| is_below_top_edge(slot.min.y));
        card = in_sight
            .min_by(|a, b| a.1.min.y.total_cmp(&b.1.min.y))
            .map(|(entry, slot)| (entry.component.id.clone(), slot.min.y));
    }
    *last = Some(Place { board: entity, size, card });
}

/// The wheel scrolls a long board. With Ctrl or Cmd it still zooms.
pub(crate) fn scroll(
    (mut rig, mut pointer): (ResMut<Rig>, ResMut<Pointer>),
    (viewport, keys): (Res<Viewport>, Res<ButtonInput<KeyCode>>),
    boards: Query<&BoardState>,
    mut wheel: MessageReader<MouseWheel>,
) {
    let notches: f32 = wheel.read().filter(|turn| turn.unit == MouseScrollUnit::Line).map(|turn| turn.y).sum();
    let room = viewport.page_area().size() / viewport.scale;
    let board = rig.faced().and_then(|entity| boards.get(entity).ok()).filter(|board| is_long(board, room));
    let is_ours = notches != 0.0 && pointer.position.is_some() && !pointer.wheel_taken && !keys.any_pressed(ZOOM_KEYS);
    let Some(board) = board.filter(|_| is_ours) else { return };
    pointer.wheel_taken = true;
    let to_canvas = board.to_canvas();
    let points_per_pixel = rig.orbit.radius * SPREAD / to_canvas.matrix3.y_axis.length() / f64::from(viewport.size.y);
    let middle = to_canvas.inverse().transform_point3(rig.orbit.focus).y;
    let at = |pixel: f32| middle + f64::from(pixel - viewport.size.y as f32 / 2.0) * points_per_pixel;
    let (above, below) =
        (at(viewport.page_area().min.y), f64::from(board.layout.size.y) - at(viewport.page_area().max.y));
    let points = f64::from(-notches * POINTS_PER_NOTCH).clamp(-above.max(0.0), below.max(0.0));
    rig.interrupt();
    rig.shift(to_canvas.transform_vector3(DVec3::Y * points));
}
