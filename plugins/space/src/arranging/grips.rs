//! The frame around what is selected, and its handles.

use bevy::{math::DVec3, prelude::*};
use canvas_arranging::{Body, Plane};
use canvas_link::{MarksState, Preferences, Selection, Solo};
use canvas_render::{Quad, Scene};
use egui::CursorIcon;

use super::{Arranging, ArrowOf, Hold, arrows, carrying, hands::on_screen, marks::Strokes};
use crate::{Items, Pointer, Rig, Ruler};

/// In logical pixels.
const HANDLE: f32 = 9.0;
const REACH: f32 = 9.0;
const TURN_HANDLE_OFFSET: f32 = 24.0;
/// A frame that is smaller than this has no handles, which would leave nothing to drag it by.
const SMALLEST: f32 = 44.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Grip {
    /// By its index in the frame.
    Corner(usize),
    /// -1 for the left.
    Side(f64),
    Turn,
    ArrowEnd(String, usize),
}

pub(super) fn at(grips: &[(Vec2, Grip)], pixel: Vec2, scale: f32) -> Option<Grip> {
    grips.iter().find(|(at, _)| at.distance(pixel) <= REACH * scale).map(|(_, grip)| grip.clone())
}

pub(super) fn frame(bodies: &[Body]) -> Option<[DVec3; 4]> {
    match bodies {
        [] => None,
        [only] => Some(only.outline()),
        several => Some(Plane::of(several).frame(several)),
    }
}

pub(super) fn edges(frame: [DVec3; 4]) -> [[DVec3; 2]; 4] {
    std::array::from_fn(|corner| [frame[corner], frame[(corner + 1) % 4]])
}

pub(super) fn draw(
    (mut arranging, mut scene): (ResMut<Arranging>, ResMut<Scene>),
    (selection, preferences, marks): (Res<Selection>, Res<Preferences>, Res<MarksState>),
    (rig, ruler, pointer, solo): (Res<Rig>, Res<Ruler>, Res<Pointer>, Res<Solo>),
    (items, arrows): (Items, Query<&ArrowOf>),
    mut strokes: Local<Strokes>,
) {
    strokes.begin();
    let (lens, palette, mut grips) = (scene.lens, preferences.palette(), Vec::new());
    let bodies: Vec<_> = selection.all().into_iter().filter_map(|entity| items.body(entity)).collect();
    // A clipping box has handles of its own.
    let is_clipped = selection.count() == 1 && selection.0.is_some_and(|entity| items.is_clipped(entity));
    let is_free = rig.faced().is_none() && !ruler.on && solo.0.is_none() && !is_clipped;
    if let Some(frame) = frame(&bodies).filter(|_| is_free) {
        strokes.draw(&mut scene, None, edges(frame).into(), palette.accent, 1.5, 0.6);
        let corners = on_screen(&lens, frame).filter(|at| at[0].distance(at[2]) > SMALLEST * lens.scale);
        if let Some(corners) = corners.filter(|_| !matches!(arranging.hold, Some(Hold::Box(..)))) {
            grips.extend((0..4).map(|corner| (corners[corner], Grip::Corner(corner))));
            let between = |a: usize, b: usize| lens.project(frame[a].midpoint(frame[b])).unwrap_or_default();
            let outwards = (between(0, 1) - between(2, 3)).try_normalize().unwrap_or(Vec2::Y);
            grips.push((between(0, 1) + outwards * TURN_HANDLE_OFFSET * lens.scale, Grip::Turn));
            if matches!(bodies[..], [only] if only.is_board)
                && corners[0].distance(corners[3]) > 4.0 * HANDLE * lens.scale
            {
                grips.extend([(between(0, 3), Grip::Side(-1.0)), (between(1, 2), Grip::Side(1.0))]);
            }
        }
    }
    let chosen = selection.0.and_then(|entity| arrows.get(entity).ok()).filter(|_| arranging.hold.is_none());
    if let Some((ArrowOf(id), arrow)) = chosen.and_then(|of| Some((of, marks.arrows.get(&of.0)?))) {
        let ends = arrows::ends(arrow, &items).into_iter().flatten().enumerate();
        grips.extend(ends.filter_map(|(index, end)| Some((lens.project(end)?, Grip::ArrowEnd(id.clone(), index)))));
    }
    for (middle, grip) in &grips {
        let (size, radius) = match grip {
            Grip::Corner(_) => (Vec2::splat(HANDLE), 2.0),
            Grip::Side(_) => (Vec2::new(HANDLE - 2.0, 2.0 * HANDLE), 3.5),
            Grip::Turn | Grip::ArrowEnd(..) => (Vec2::splat(HANDLE + 2.0), HANDLE / 2.0 + 1.0),
        };
        for (inset, fill) in [(0.0, palette.accent), (1.5, egui::Color32::WHITE)] {
            let (size, radius) = ((size - 2.0 * inset) * lens.scale, (radius - inset) * lens.scale);
            scene.overlays.push(Quad { radius, fill, ..Quad::new(middle.round() - size / 2.0, size) });
        }
    }
    let card = pointer.hit.filter(|_| !arranging.is_busy() && !ruler.on).and_then(|hit| {
        let (board, slot) = items.slot_of(hit.owner)?;
        carrying::is_movable(board, items.card_index(hit.owner)?).then_some((board, slot, hit))
    });
    if let Some((board, slot, _)) = card {
        scene.quads.push(carrying::grip_mark(board, slot, palette.muted));
    }
    let on_card = card.is_some_and(|(board, slot, hit)| !pointer.drag_taken && carrying::is_on_grip(board, slot, hit));
    let hovered = pointer.position.and_then(|pixel| at(&grips, pixel, lens.scale));
    arranging.cursor = match (&arranging.hold, arranging.tool, hovered) {
        (Some(Hold::Box(..) | Hold::Arrow(..)), ..) => Some(CursorIcon::Crosshair),
        (Some(_), ..) => Some(CursorIcon::Grabbing),
        (_, Some(_), _) => pointer.position.map(|_| CursorIcon::Crosshair),
        (.., Some(Grip::Corner(0 | 1) | Grip::Side(_))) => Some(CursorIcon::ResizeHorizontal),
        (.., Some(Grip::Corner(2))) => Some(CursorIcon::ResizeNeSw),
        (.., Some(Grip::Corner(_))) => Some(CursorIcon::ResizeNwSe),
        (.., Some(_)) => Some(CursorIcon::Grab),
        _ => on_card.then_some(CursorIcon::Grab),
    };
    arranging.grips = grips;
}
