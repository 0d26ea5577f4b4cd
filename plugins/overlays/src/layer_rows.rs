//! A world's layers in the outline. Where there are many, those that belong together are folded.

use bevy::prelude::Entity;
use canvas_link::WorldRef;
use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec, Style, lineage};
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
const DEEPEST: usize = 5;
const PARTS: [char; 3] = ['/', '.', '['];

type Listed<'a> = (Entity, &'a Track);

pub(crate) fn show(ui: &mut Ui, shell: &Shell, world: &WorldRef, asked: &mut Vec<Action>) {
    // A camera's own pose is its mount, and no layer to look at. Nor is a hidden one that only places a line.
    let is_mount = |spec: &LayerSpec| {
        let carries = |kind| spec.key.kind == LayerKind::Pose && world.track(&spec.key.path, kind).is_some();
        carries(LayerKind::Camera) || spec.style.hidden && carries(LayerKind::Trajectory)
    };
    let listed = world.tracks().filter(|(_, track)| track.spec.key.kind != LayerKind::Board && !is_mount(&track.spec));
    let (scalars, others): (Vec<Listed>, Vec<Listed>) =
        listed.partition(|(_, track)| track.spec.key.kind == LayerKind::Scalar);
    let mut list = List { shell, world, asked };
    for group in others.chunk_by(|a, b| top(a) == top(b)) {
        let folds = others.len() > LONGEST_FLAT && !top(&group[0]).is_empty() && group.len() >= FEWEST_FOLDED;
        if !folds || branch(ui, Id::new(group[0].0), top(&group[0]), 0) {
            group.iter().for_each(|layer| list.placed(ui, *layer, usize::from(folds)));
        }
    }
    if scalars.is_empty() || !branch(ui, Id::new((world.entity, "scalars")), "Scalars", 0) {
        return;
    }
    if scalars.len() > LONGEST_FLAT {
        return list.fields(ui, &scalars, 0, 1);
    }
    scalars.iter().for_each(|layer| list.row(ui, *layer, path(layer).rsplit('/').next().unwrap_or_default(), 1));
}

fn path<'a>((_, track): &Listed<'a>) -> &'a str {
    &track.spec.key.path
}

fn top<'a>(layer: &Listed<'a>) -> &'a str {
    path(layer).split_once('/').map_or("", |(top, _)| top)
}

struct List<'a, 'w, 's> {
    shell: &'a Shell<'w, 's>,
    world: &'a WorldRef<'a>,
    asked: &'a mut Vec<Action>,
}

impl List<'_, '_, '_> {
    /// A tree of the parts of names, such as `odom/twist.linear.x`. The first `told` bytes of each are its branches'.
    fn fields(&mut self, ui: &mut Ui, layers: &[Listed], told: usize, depth: usize) {
        let next_part =
            |layer: &Listed| path(layer)[told..].find(PARTS).map(|length| path(layer)[..=told + length].to_owned());
        for group in layers.chunk_by(|a, b| next_part(a).is_some() && next_part(a) == next_part(b)) {
            let (first, last) = (path(&group[0]), path(&group[group.len() - 1]));
            let shared = first.match_indices(PARTS).map(|(at, _)| at).rfind(|at| last.starts_with(&first[..=*at]));
            // An index whose bracket opened in a branch is not closed here.
            let label = |end| first[told..end].replacen(']', "", usize::from(first[..told].ends_with('[')));
            match shared.filter(|_| group.len() > 1) {
                None => self.row(ui, group[0], &label(first.len()), depth),
                Some(end) if branch(ui, Id::new((group[0].0, depth)), &label(end), depth) => {
                    let mut group = group.to_vec();
                    // Indices go in the order of their numbers.
                    first[..=end].ends_with('[').then(|| group.sort_by_key(|layer| path(layer)[end..].find(']')));
                    self.fields(ui, &group, end + 1, depth + 1);
                }
                Some(_) => {}
            }
        }
    }

    /// Under the layers that carry it. `depth` counts the branches that it is in.
    fn placed(&mut self, ui: &mut Ui, layer: Listed, depth: usize) {
        let keys = &self.world.layers.by_key;
        let has_layer =
            |path: &&str| keys.range(LayerKey::first_at(path)..).next().is_some_and(|(key, _)| key.path == *path);
        let depth = depth + lineage(path(&layer)).skip(1).filter(has_layer).count();
        let name = path(&layer).rsplit_once('/').filter(|_| depth > 0).map_or(path(&layer), |(_, name)| name);
        self.row(ui, layer, name, depth);
    }

    fn row(&mut self, ui: &mut Ui, layer: Listed, name: &str, depth: usize) {
        if ui.is_rect_visible(Rect::from_min_size(ui.cursor().min, vec2(1.0, ROW))) {
            layer_row(ui, self.shell, self.world, layer, (name, depth), self.asked);
        } else {
            ui.add_space(ROW);
        }
    }
}

/// Returns whether it is open.
fn branch(ui: &mut Ui, id: Id, name: &str, depth: usize) -> bool {
    let row = Row::new(caret(is_open(ui, id, false, false)), name, 10.0 + INDENT * depth.min(DEEPEST) as f32);
    let toggled = row.show(ui, false).1.clicked();
    is_open(ui, id, false, toggled)
}

fn layer_row(
    ui: &mut Ui,
    shell: &Shell,
    world: &WorldRef,
    (entity, track): Listed,
    (name, depth): (&str, usize),
    asked: &mut Vec<Action>,
) {
    let (key, style, palette) = (&track.spec.key, world.style(track), Palette::current(ui));
    let value = match track.until(world.now()).last().and_then(|row| row.loaded()) {
        Some(LayerData::Scalar(value)) => Some(text::number(*value, (value.fract() != 0.0).then_some(2))),
        _ => None,
    };
    let (trailing, indent) = (if value.is_some() { 44.0 } else { 24.0 }, 10.0 + INDENT * depth.min(DEEPEST) as f32);
    let row = Row { trailing, dim: style.hidden, ..Row::new(kind_icon(key.kind), name, indent) };
    let (rect, response) = row.show(ui, shell.is_selected(entity));
    let response = if name.len() > 16 { response.on_hover_text(&key.path) } else { response };
    selectable(&response, shell, entity, asked);
    if response.interact(Sense::drag()).drag_started() {
        let hint = Action::Hint("Only images, maps, scalars and text make cards");
        asked
            .push(canvas_space::card_of_layer(key).map_or(hint, |_| Action::Hand(canvas_space::Handed::Layer(entity))));
    }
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
