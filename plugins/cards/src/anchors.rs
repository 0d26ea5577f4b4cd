//! Leader lines from cards to the places in worlds that they speak of.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{BoardState, Directory, Preferences, Worlds};
use canvas_model::LayerKind;
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_space::{Annotations, Label, Viewport};
use canvas_widgets::{labels::Tag, theme::opaque};

use crate::boards::BoardFace;

type Leader = ([DVec3; 2], [u8; 3], Arc<Lines>);

pub(crate) fn draw(
    boards: Query<(&BoardState, &BoardFace)>,
    worlds: Worlds,
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    (preferences, viewport, directory): (Res<Preferences>, Res<Viewport>, Res<Directory>),
    mut leaders: Local<HashMap<Entity, Leader>>,
) {
    let (all, mut before, palette) = (worlds.all(), std::mem::take(&mut *leaders), preferences.palette());
    let shown = directory.boards().filter(|_| !viewport.clean && !viewport.hides_boards && !all.is_empty());
    for (board, face) in boards.iter_many(shown) {
        for ((entry, slot), (_, card)) in board.cards.iter().zip(&board.layout.cards).zip(&face.cards) {
            let Some(anchor) = &entry.component.anchor else { continue };
            let Some(world) = all.iter().rfind(|world| world.state.info.name == anchor.world) else { continue };
            if let Some(missing) = anchor.pose.as_ref().filter(|path| world.track(path, LayerKind::Pose).is_none()) {
                let poses = world.layers.by_key.keys().filter(|key| key.kind == LayerKind::Pose).take(3);
                let poses: Vec<_> = poses.map(|key| key.path.as_str()).collect();
                let tag = Tag::Note { text: format!("No pose {missing:?} among {poses:?}"), color: palette.warning };
                // Off the board, or the label would count as behind it.
                let anchor = board
                    .to_canvas()
                    .transform_point3((slot.min + slot.size * Vec2::new(0.5, 0.4)).as_dvec2().extend(40.0));
                annotations.labels.extend(world.layers.loaded.then_some(Label { anchor, tag, owner: *card }));
                continue;
            }
            let place = world.to_canvas(anchor.pose.as_deref().unwrap_or("")).transform_point3(anchor.point);
            let to_canvas = board.to_canvas();
            // From the board's side, level with the card's title, so that it crosses no other card.
            let is_left = to_canvas.inverse().transform_point3(place).x < f64::from(board.layout.size.x) / 2.0;
            let side = Vec2::new(if is_left { 0.0 } else { board.layout.size.x }, slot.min.y + 16.0);
            let (ends, color) =
                ([to_canvas.transform_point3(side.as_dvec2().extend(0.0)), place], opaque(palette.accent));
            let leader = before.remove(card).filter(|(known, known_color, _)| (*known, *known_color) == (ends, color));
            let leader = leader.unwrap_or_else(|| {
                (ends, color, Arc::new(Lines::plain([ends, [place, place.lerp(ends[0], 1e-4)]], color)))
            });
            for (range, width) in [(0..1, 1.5), (1..2, 8.0)] {
                let draw = LinesDraw { range, shows_through: 0.6, ..LinesDraw::new(leader.2.clone(), width) };
                scene.lines.push(Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw });
            }
            leaders.insert(*card, leader);
            let text = match entry.card.headline(&[]) {
                Some(headline) => format!("{}  {}", headline.name, headline.figure).trim().to_owned(),
                None => entry.card.title.clone(),
            };
            if !text.is_empty() {
                annotations.labels.push(Label {
                    anchor: place,
                    tag: Tag::Note { text, color: palette.accent },
                    owner: *card,
                });
            }
        }
    }
}
