//! Seeing inside a world: its cut, its slice and its clipping box.

use bevy::math::DVec3;
use canvas_link::WorldRef;
use canvas_model::{Bounds, Cut, WorldLook};
use egui::{Area, Context, CursorIcon, DragValue, Id, Rect, Sense, Slider, SliderClamping, Ui, vec2};

use crate::{
    Shell,
    actions::Action,
    controls::{choice, property, tick_box},
};

/// In logical pixels.
const HANDLE: f32 = 22.0;
/// In metres.
const THINNEST: f64 = 0.001;

/// In the world's own frame.
fn extent(shell: &Shell, world: &WorldRef) -> Bounds {
    let (corners, to_own) = (shell.items.corners(world.entity, &shell.scene), world.state.to_canvas().inverse());
    let drawn = || Bounds::around(corners.iter().map(|corner| to_own.transform_point3(*corner)));
    world.state.info.bounds.or_else(drawn).unwrap_or(Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE })
}

/// From the bottom to the top, above the world's base.
fn heights(shell: &Shell, world: &WorldRef) -> (f64, f64) {
    let upright = extent(shell, world).transformed(&world.state.upright());
    (upright.min.y, upright.max.y.max(upright.min.y + THINNEST))
}

fn first_slice((bottom, top): (f64, f64)) -> Cut {
    Cut::Slice { middle: bottom + (top - bottom) * 0.4, thickness: ((top - bottom) / 8.0).max(THINNEST) }
}

pub(crate) fn toggle_slice(shell: &Shell, world: &WorldRef, look: WorldLook) -> WorldLook {
    let cut = if let Cut::Slice { .. } = look.cut { Cut::Auto } else { first_slice(heights(shell, world)) };
    WorldLook { cut, ..look }
}

/// A new box has the middle of the plan, at full height.
pub(crate) fn toggle_box(shell: &Shell, world: &WorldRef, look: WorldLook) -> WorldLook {
    let (whole, up) = (extent(shell, world), (world.state.up().to_y_up().inverse() * DVec3::Y).abs().round());
    let half = (whole.size() * (0.3 + 0.21 * up)).max(DVec3::splat(whole.size().max_element() * 0.01 + THINNEST));
    let fresh = Bounds { min: whole.center() - half, max: whole.center() + half };
    WorldLook { clip_box: look.clip_box.xor(Some(fresh)), ..look }
}

pub(crate) fn show(ui: &mut Ui, shell: &Shell, world: &WorldRef, look: &mut WorldLook) {
    let (bottom, top) = heights(shell, world);
    let shown =
        shell.stages.get(world.entity).ok().and_then(|stage| stage.cut).unwrap_or(bottom + (top - bottom) * 0.7);
    let fixed = if let Cut::At(_) = look.cut { look.cut } else { Cut::At(shown) };
    let slice = if let Cut::Slice { .. } = look.cut { look.cut } else { first_slice((bottom, top)) };
    let cuts = [(Cut::Auto, "Below the ceiling"), (fixed, "At a height"), (slice, "A slice"), (Cut::Off, "None")];
    choice(ui, "Cut", &mut look.cut, &cuts.map(|(cut, name)| (cut, name.into())));
    // Heights read as the data has them.
    let base = -world.state.upright().translation.y;
    let decimals = if top + base < 100.0 { 2 } else { 1 };
    let mut metres = |name, value: &mut f64, [low, high]: [f64; 2], offset: f64| {
        let mut shown = *value + offset;
        let slider = Slider::new(&mut shown, low + offset..=high + offset).clamping(SliderClamping::Edits);
        let add = |ui: &mut Ui| {
            // Surveys' heights have more digits.
            ui.spacing_mut().slider_width -= 20.0;
            ui.add(slider.custom_formatter(|metres, _| format!("{metres:.decimals$}")).suffix(" m"))
        };
        if property(ui, name, add).changed() {
            *value = (shown - offset).max(low);
        }
    };
    match &mut look.cut {
        Cut::At(height) => metres("Height", height, [bottom, top], base),
        Cut::Slice { middle, thickness } => {
            metres("Height", middle, [bottom, top], base);
            metres("Thickness", thickness, [THINNEST, top - bottom], 0.0);
        }
        Cut::Auto | Cut::Off => {}
    }
    if property(ui, "Clip box", |ui| tick_box(ui, &mut look.clip_box.is_some(), "")).changed() {
        *look = toggle_box(shell, world, look.clone());
    }
    let Some(bounds) = &mut look.clip_box else { return };
    let speed = extent(shell, world).size().max_element() / 400.0;
    for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
        let ranges = [-1e12..=bounds.max[axis] - THINNEST, bounds.min[axis] + THINNEST..=1e12];
        property(ui, name, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (value, range) in [&mut bounds.min[axis], &mut bounds.max[axis]].into_iter().zip(ranges) {
                let decimals = if value.abs() < 1e4 { 2 } else { 0 };
                let field = DragValue::new(value).speed(speed).range(range).clamp_existing_to_range(false);
                ui.add_sized([74.0, 24.0], field.fixed_decimals(decimals));
            }
        });
    }
}

/// Lets each face of the selected world's clipping box be dragged. Returns the rectangles that this takes from the canvas.
pub(crate) fn handles(context: &Context, free: Rect, shell: &Shell, asked: &mut Vec<Action>) -> Vec<Rect> {
    let Some(world) = shell.selection.0.and_then(|entity| shell.worlds.get(entity)) else { return Vec::new() };
    let Some(bounds) = world.state.look.clip_box.filter(|_| !shell.ruler.on) else { return Vec::new() };
    let (lens, to_canvas, scale) = (&shell.scene.lens, world.state.to_canvas(), context.pixels_per_point());
    let mut handle = |(face, center): (usize, DVec3)| {
        let (axis, id) = (face / 2, Id::new(("clip handle", face)));
        let at = egui::Pos2::from((lens.project(to_canvas.transform_point3(center))? / scale).to_array());
        let along = |pixel: egui::Pos2| {
            let ray = lens.ray(<[f32; 2]>::from(pixel * scale).into()).transformed(&to_canvas.inverse());
            let across = DVec3::AXES[axis].reject_from(ray.direction);
            // Seen end-on, a face cannot be dragged.
            (across.length_squared() > 0.01)
                .then(|| center[axis] + (ray.origin - center).dot(across) / across.length_squared())
        };
        along(at).filter(|_| free.contains(at) || context.is_being_dragged(id))?;
        let rect = Rect::from_center_size(at, vec2(HANDLE, HANDLE));
        let area = Area::new(id.with("area")).fixed_pos(rect.min).fade_in(false).constrain(false);
        let response =
            area.show(context, |ui| (ui.allocate_space(rect.size()), ui.interact(rect, id, Sense::drag())).1).inner;
        let pointer = response.interact_pointer_pos().filter(|_| response.dragged() || response.drag_stopped());
        if let Some(value) = pointer.and_then(along) {
            let mut moved = bounds;
            match face % 2 {
                0 => moved.min[axis] = value.min(bounds.max[axis] - THINNEST),
                _ => moved.max[axis] = value.max(bounds.min[axis] + THINNEST),
            }
            let look = WorldLook { clip_box: Some(moved), ..world.state.look.clone() };
            asked.extend((moved != bounds).then_some(Action::SetLook(world.state.id, look)));
        }
        Some(response.on_hover_cursor(CursorIcon::Grab).rect)
    };
    bounds.face_centers().into_iter().enumerate().filter_map(&mut handle).collect()
}
