//! A world's layers in the outline. Where there are many, those that belong together are folded.

use bevy::prelude::Entity;
use canvas_link::WorldRef;
use canvas_model::{LayerData, LayerKey, LayerKind, Style, lineage};
use canvas_recording::Track;
use canvas_widgets::{text, theme::Palette};
use egui::{Align2, FontId, Id, Rect, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::paint_icon,
    outline::{ROW, Row, caret, is_open, kind_icon, selectable},
    styles,
};

/// A list of up to this many is shown as it is.
const LONGEST_FLAT: usize = 14;
const FEWEST_FOLDED: usize = 5;
const INDENT: f32 = 12.0;

type Listed<'a> = (Entity, &'a Track);

pub(crate) fn show(ui: &mut Ui, shell: &Shell, world: &WorldRef, asked: &mut Vec<Action>) {
    // A camera's own pose is its mount, and no layer to look at.
    let is_mount = |key: &LayerKey| key.kind == LayerKind::Pose && world.track(&key.path, LayerKind::Camera).is_some();
    let listed =
        world.tracks().filter(|(_, track)| track.spec.key.kind != LayerKind::Board && !is_mount(&track.spec.key));
    let (scalars, others): (Vec<Listed>, Vec<Listed>) =
        listed.partition(|(_, track)| track.spec.key.kind == LayerKind::Scalar);
    let mut list = |ui: &mut Ui, layers: &[Listed], depth: usize, folder_of: fn(&str) -> &str| {
        for group in layers.chunk_by(|a, b| folder_of(&a.1.spec.key.path) == folder_of(&b.1.spec.key.path)) {
            let folder = folder_of(&group[0].1.spec.key.path);
            let folds =
                layers.len() > LONGEST_FLAT && !folder.is_empty() && (group.len() >= FEWEST_FOLDED || depth > 0);
            if !folds || branch(ui, Id::new((world.entity, group[0].0)), folder, depth) {
                group.iter().for_each(|layer| layer_row(ui, shell, world, *layer, depth + usize::from(folds), asked));
            }
        }
    };
    list(ui, &others, 0, |path| path.split_once('/').map_or("", |(top, _)| top));
    if !scalars.is_empty() && branch(ui, Id::new((world.entity, "scalars")), "Scalars", 0) {
        list(ui, &scalars, 1, |path| path.rsplit_once('/').map_or("", |(parent, _)| parent));
    }
}

/// Returns whether it is open.
fn branch(ui: &mut Ui, id: Id, name: &str, depth: usize) -> bool {
    let row = Row::new(caret(is_open(ui, id, false, false)), name, 10.0 + INDENT * depth as f32);
    let toggled = row.show(ui, false).1.clicked();
    is_open(ui, id, false, toggled)
}

/// `depth` counts the branches that it is in.
fn layer_row(
    ui: &mut Ui,
    shell: &Shell,
    world: &WorldRef,
    (entity, track): Listed,
    depth: usize,
    asked: &mut Vec<Action>,
) {
    if !ui.is_rect_visible(Rect::from_min_size(ui.cursor().min, vec2(1.0, ROW))) {
        return ui.add_space(ROW);
    }
    let (key, style, palette) = (&track.spec.key, world.style(track), Palette::current(ui));
    let value = match track.until(world.now()).last().and_then(|row| row.loaded()) {
        Some(LayerData::Scalar(value)) => Some(text::number(*value, (value.fract() != 0.0).then_some(2))),
        _ => None,
    };
    let has_layer = |path: &&str| {
        world.layers.by_key.range(LayerKey::first_at(path)..).next().is_some_and(|(key, _)| key.path == *path)
    };
    let shown_parents =
        if key.kind == LayerKind::Scalar { 0 } else { lineage(&key.path).skip(1).filter(has_layer).count() };
    let name = match key.path.rsplit_once('/') {
        Some((_, name)) if shown_parents + depth > 0 => name,
        _ => key.path.as_str(),
    };
    let (trailing, indent) =
        (if value.is_some() { 44.0 } else { 24.0 }, 10.0 + INDENT * (depth + shown_parents).min(4) as f32);
    let row = Row { trailing, dim: style.hidden, ..Row::new(kind_icon(key.kind), name, indent) };
    let (rect, response) = row.show(ui, shell.is_selected(entity));
    let response = if name.len() > 16 { response.on_hover_text(&key.path) } else { response };
    selectable(&response, shell, entity, asked);
    if let Some(value) = value.filter(|_| !style.hidden && !response.contains_pointer()) {
        let at = rect.right_center() - vec2(6.0, 0.0);
        text::paint_figures(ui.painter(), at, Align2::RIGHT_CENTER, &value, FontId::proportional(11.5), palette.muted);
    } else if (style.hidden && key.kind != LayerKind::Scalar) || response.contains_pointer() {
        let eye = ui.interact(rect.with_min_x(rect.right() - 24.0), Id::new((entity, "eye")), Sense::CLICK);
        let color = if eye.hovered() { palette.text } else { palette.muted };
        paint_icon(ui, eye.rect.center(), if style.hidden { icon::EYE_SLASH } else { icon::EYE }, 14.0, color);
        asked.extend(
            eye.clicked().then(|| styles::restyle(world, track, Style { hidden: !style.hidden, ..style.clone() })),
        );
    }
}
