//! Boxes, and text that has a place.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Layer, Preferences, Worlds};
use canvas_model::{Bounds, LayerData, Level, Theme};
use canvas_recording::Sample;
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_space::{Annotations, Label};
use canvas_widgets::{
    labels::Tag,
    theme::{Palette, opaque},
};
use egui::Color32;

use crate::{Memo, Stage, in_order};

/// Of one layer, the newest this many.
const MOST_LABELS: usize = 200;

struct Marks {
    lines: std::sync::Arc<Lines>,
    labels: Vec<(DVec3, Tag)>,
}

#[derive(Component, Default)]
pub(crate) struct MarkLayer(Memo<(usize, u32, Option<[u8; 3]>, Theme), Marks>);

fn marks(rows: &[Sample], own: Option<Color32>, palette: &Palette) -> Marks {
    let (mut segments, mut labels) = (Vec::new(), Vec::new());
    let mut add = |lines: &mut dyn Iterator<Item = [DVec3; 2]>, color: Color32, anchor, text: &str| {
        segments.extend(lines.map(|ends| ends.map(|end| (end, opaque(color)))));
        if labels.len() < MOST_LABELS && !text.is_empty() {
            labels.push((anchor, Tag::Note { text: text.replace(char::is_control, " "), color }));
        }
    };
    for data in rows.iter().rev().filter_map(Sample::loaded) {
        match data {
            LayerData::Boxes(boxes) => {
                for one in boxes {
                    let half = one.size.as_dvec3() / 2.0;
                    let corners =
                        Bounds { min: -half, max: half }.corners().map(|c| one.center.affine().transform_point3(c));
                    add(&mut Lines::edges(corners), own.unwrap_or(palette.series[1]), one.center.position, &one.label);
                }
            }
            LayerData::Text(text) => {
                let color =
                    own.unwrap_or(if text.level == Level::Info { palette.text } else { palette.level(text.level) });
                text.position.into_iter().for_each(|at| add(&mut [[at; 2]].into_iter(), color, at, &text.text));
            }
            _ => {}
        }
    }
    Marks { lines: Lines::new(segments).into(), labels }
}

pub(crate) fn draw(
    worlds: Worlds,
    stages: Query<&Stage>,
    mut layers: Query<(Entity, &Layer, &mut MarkLayer)>,
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    preferences: Res<Preferences>,
) {
    for (entity, Layer { world, track }, mut layer) in in_order(layers.iter_mut(), &worlds) {
        let (Some(world), Ok(stage)) = (worlds.get(*world), stages.get(*world)) else { continue };
        let style = world.style(track);
        if style.hidden {
            continue;
        }
        let key = (track.until(world.now()).len(), track.reorderings(), style.color, preferences.theme);
        let own = style.color.map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
        let marks = layer.0.get(key, || marks(track.shown(world.now()), own, preferences.palette()));
        if marks.lines.segments.is_empty() {
            continue;
        }
        let is_text = track.spec.key.kind == canvas_model::LayerKind::Text;
        let width = style.size.unwrap_or(if !is_text {
            1.5
        } else if style.marks {
            6.0
        } else {
            11.0
        });
        let to_canvas = world.place(track);
        let draw =
            LinesDraw { shows_through: if is_text { 0.9 } else { 0.0 }, ..LinesDraw::new(marks.lines.clone(), width) };
        let rim = is_text.then(|| draw.rim());
        scene.lines.extend(rim.into_iter().chain([draw]).map(|draw| Drawn { owner: Some(entity), to_canvas, draw }));
        // Timeline marks come in crowds, and speak through their colour.
        if stage.close && !style.marks {
            let label = |(at, tag): &(DVec3, Tag)| Label {
                anchor: to_canvas.transform_point3(*at),
                tag: tag.clone(),
                owner: entity,
            };
            annotations.labels.extend(marks.labels.iter().map(label));
        }
    }
}
