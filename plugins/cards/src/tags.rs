//! Labels and legends. They are part of the scene, so that pictures have them too.

use std::collections::HashMap;

use bevy::prelude::*;
use canvas_link::{Pace, Preferences};
use canvas_model::Theme;
use canvas_render::{Face, Quad, Scene};
use canvas_space::{Annotations, Label, Rig, Viewport};
use canvas_widgets::{
    fonts,
    labels::{THOUGHT_FOOT, Tag},
};

use crate::painter::{Job, Painter};

/// In logical pixels.
const GAP: f32 = 10.0;
/// Less than the gap, so that a label is clear of its own mark.
const MARK_RADIUS: f32 = 8.0;
const WIDEST_CAPTION: f32 = 760.0;
/// A caption leaves this free on each side, unless it would then be narrower than the next.
const LEGEND_ROOM: f32 = 176.0;
const NARROWEST_CAPTION: f32 = 480.0;
/// On a narrower canvas, legends stand above the camera's buttons.
const ROOM_BESIDE_BUTTONS: f32 = 740.0;
const MOST_LEGENDS: usize = 4;
const NEW_PER_FRAME: usize = 24;

#[derive(Default)]
pub(crate) struct Painted {
    look: (Theme, u32, f32),
    /// Each tag's face and size in pixels, and whether this frame used it.
    tags: HashMap<Tag, (Face, Vec2, bool)>,
}

/// Where a label that hides another's mark can slide to, if it hides none there.
fn clear_of(label: Rect, marks: &[Vec2], radius: f32) -> Option<Rect> {
    let hidden_by = |rect: Rect| marks.iter().find(move |mark| rect.inflate(radius).contains(**mark));
    let mark = hidden_by(label)?;
    // With room for an agent that stands on the mark.
    let room = 2.0 * radius;
    let shift = if mark.x < label.center().x { mark.x + room - label.min.x } else { mark.x - room - label.max.x };
    let shift = Vec2::X * shift.round();
    Some(Rect { min: label.min + shift, max: label.max + shift }).filter(|aside| hidden_by(*aside).is_none())
}

pub(crate) fn draw(
    (mut scene, mut annotations, mut pace): (ResMut<Scene>, ResMut<Annotations>, ResMut<Pace>),
    (painter, preferences, viewport, rig): (Res<Painter>, Res<Preferences>, Res<Viewport>, Res<Rig>),
    mut painted: Local<Painted>,
) {
    let (lens, look) = (scene.lens, (preferences.theme, fonts::generation(), viewport.scale));
    let outdated = std::mem::replace(&mut painted.look, look) != look;
    painted.tags.retain(|_, (.., used)| std::mem::take(used) && !outdated);
    let Annotations { labels, legends, placed, caption } = &mut *annotations;
    placed.clear();
    if viewport.clean {
        labels.clear();
        legends.clear();
    }
    let mut new = 0;
    let mut face_of = |scene: &mut Scene, tag: &Tag| {
        if !painted.tags.contains_key(tag) {
            new += 1;
            if new > NEW_PER_FRAME {
                pace.moving = true;
                return None;
            }
            let job = Job {
                id: Entity::PLACEHOLDER,
                theme: look.0,
                size: Vec2::new(WIDEST_CAPTION + 100.0, 400.0),
                pixels_per_point: lens.scale,
                slanted: false,
                seat: None,
            };
            let mut size = Vec2::ZERO;
            let sheet = painter.paint(scene, job, |ui| {
                size = <[f32; 2]>::from(tag.show(ui)).into();
                (Rect::from_corners(Vec2::ZERO, size), Vec::new())
            });
            let region = Rect::from_corners(Vec2::ZERO, sheet.region.max * lens.scale);
            painted.tags.insert(tag.clone(), (Face::Sheet(sheet.sheet, region), (size * lens.scale).ceil(), false));
        }
        let (face, size, used) = painted.tags.get_mut(tag)?;
        *used = true;
        Some((face.clone(), *size))
    };
    // On whole pixels, and with a margin, so that the quad's soft edge takes nothing from the picture.
    let put = |scene: &mut Scene, face, corner: Vec2, size: Vec2| {
        let Face::Sheet(sheet, region) = face else { return };
        let face = Face::Sheet(sheet, Rect::from_corners(corner, corner + region.max));
        scene.overlays.push(Quad { face, ..Quad::new(corner - 1.0, size + 2.0) });
    };
    let gap = GAP * lens.scale;
    let in_sight = |label: &Label| lens.project(label.anchor).filter(|pixel| viewport.free.contains(*pixel));
    let (shown, marked): (Vec<_>, Vec<_>) = labels.iter().filter_map(|label| Some((label, in_sight(label)?))).unzip();
    for (label, &pixel) in shown.into_iter().zip(&marked) {
        let Some((face, size)) = face_of(&mut scene, &label.tag) else { continue };
        let lift = if matches!(label.tag, Tag::Thought { .. }) { -THOUGHT_FOOT * lens.scale } else { gap };
        let corner = (pixel - Vec2::new(size.x / 2.0, size.y + lift)).max(viewport.free.min + gap / 2.0).round();
        let rect = Rect::from_corners(corner, corner + size);
        let behind_board = || {
            scene.board_at(rect.center()).is_some_and(|distance| distance < lens.pose.position.distance(label.anchor))
        };
        let is_free = |rect: &Rect| placed.iter().all(|(other, _)| other.intersect(*rect).is_empty());
        if is_free(&rect) && !behind_board() {
            // A thought's tail points at its agent, so it stays.
            let aside =
                matches!(label.tag, Tag::Note { .. }).then(|| clear_of(rect, &marked, MARK_RADIUS * lens.scale));
            let rect = aside
                .flatten()
                .filter(|aside| is_free(aside) && viewport.free.union(*aside) == viewport.free)
                .unwrap_or(rect);
            placed.push((rect, label.owner));
            put(&mut scene, face, rect.min, size);
        }
    }
    let first_legend = scene.overlays.len();
    let mut corner = Vec2::new(viewport.free.min.x + gap * 1.2, viewport.free.max.y - gap * 1.2);
    if viewport.free.width() < ROOM_BESIDE_BUTTONS * lens.scale {
        corner.y -= viewport.foot_room * lens.scale * 4.0 / 3.0;
    }
    let distinct = legends.iter().enumerate().filter(|(index, legend)| !legends[..*index].contains(legend));
    for (_, legend) in distinct.take(if rig.faced().is_some() { 0 } else { MOST_LEGENDS }) {
        let Some((face, size)) = face_of(&mut scene, legend) else { continue };
        put(&mut scene, face, (corner - Vec2::Y * size.y).round(), size);
        corner.y -= size.y + gap * 0.6;
    }
    let across = viewport.free.width() / lens.scale;
    let room = Some(across - 2.0 * LEGEND_ROOM).filter(|room| *room >= NARROWEST_CAPTION).unwrap_or(across * 0.8);
    let width = (room - 44.0).clamp(120.0, WIDEST_CAPTION) as u32;
    if let Some((text, opacity)) = caption.clone()
        && let Some((face, size)) = face_of(&mut scene, &Tag::Caption { text, width })
    {
        let foot = viewport.free.max.y - viewport.foot_room * lens.scale - 2.4 * gap;
        let corner = Vec2::new(viewport.free.center().x - size.x / 2.0, foot - size.y).round();
        // Where both do not fit, a legend gives way.
        let is_under =
            |legend: &&mut Quad| !legend.rect.intersect(Rect::from_corners(corner, corner + size)).is_empty();
        scene.overlays[first_legend..].iter_mut().filter(is_under).for_each(|legend| legend.opacity = 1.0 - opacity);
        put(&mut scene, face, corner, size);
        scene.overlays.last_mut().into_iter().for_each(|quad| quad.opacity = opacity);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_slides_the_short_way_off_a_mark_unless_it_would_hide_another() {
        let (label, own) = (Rect::new(0.0, 0.0, 100.0, 20.0), Vec2::new(50.0, 30.0));
        let left_edge = |others: &[f32]| {
            let marks: Vec<_> = others.iter().map(|x| Vec2::new(*x, 10.0)).chain([own]).collect();
            clear_of(label, &marks, MARK_RADIUS).map(|aside| aside.min.x)
        };
        assert_eq!([&[][..], &[90.0], &[10.0], &[10.0, 90.0]].map(left_edge), [None, Some(-26.0), Some(26.0), None]);
    }
}
