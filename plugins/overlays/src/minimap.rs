//! The whole canvas from above, with where the camera is. A click or a drag goes there.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use canvas_widgets::theme::Palette;
use egui::{Align2, Area, Context, Id, Mesh, Pos2, Rect, Sense, Shape, vec2};

use crate::{Shell, actions::Action, controls::floating_frame};

const SIZE: egui::Vec2 = vec2(168.0, 108.0);
/// With fewer things than this, nothing gets lost.
const FEWEST: usize = 3;
const THINNEST: f32 = 2.0;
const NARROWEST_ROOM: f32 = 760.0;

/// Returns the rectangle that it covers.
pub(crate) fn show(context: &Context, free: Rect, shell: &Shell, asked: &mut Vec<Action>) -> Option<Rect> {
    if shell.preferences.minimap_hidden
        || shell.rig.faced().is_some()
        || shell.replayed().is_some()
        || shell.player.run.is_some()
        || free.width() < NARROWEST_ROOM
    {
        return None;
    }
    let bodies: Vec<_> = shell.items.all().filter_map(|entity| Some((entity, shell.items.body(entity)?))).collect();
    let corners = bodies.iter().flat_map(|(_, body)| body.outline());
    let all = canvas_model::Bounds::around(corners).filter(|_| bodies.len() >= FEWEST)?;
    let area =
        Area::new(Id::new("minimap")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(free.right_bottom() - vec2(12.0, 12.0));
    let shown = area.fade_in(false).show(context, |ui| {
        floating_frame(ui.style(), 2).show(ui, |ui| {
            let (rect, response) = ui.allocate_exact_size(SIZE, Sense::click_and_drag());
            let (painter, palette) = (ui.painter_at(rect), Palette::current(ui));
            let scale = (DVec2::new(SIZE.x.into(), SIZE.y.into()) * 0.8 / all.size().xz().max(DVec2::splat(1e-6)))
                .min_element();
            let on_map =
                |point: DVec3| rect.center() + ((point - all.center()).xz() * scale).as_vec2().to_array().into();
            let mut mesh = Mesh::default();
            for (entity, body) in &bodies {
                let color = match () {
                    () if shell.is_selected(*entity) => palette.accent,
                    () if body.is_board => palette.muted.gamma_multiply(0.7),
                    () => palette.series[2].gamma_multiply(0.7),
                };
                // What is upright or tiny still shows.
                let [near_left, near_right, far_right, far_left] = body.outline().map(on_map);
                let across = (near_right - near_left).normalized();
                let widen = across * (THINNEST - near_left.distance(near_right)).max(0.0);
                let deepen = across.rot90() * (THINNEST - near_left.distance(far_left)).max(0.0);
                let first = mesh.vertices.len() as u32;
                let corners = [near_left, near_right + widen, far_right + widen + deepen, far_left + deepen];
                corners.into_iter().for_each(|corner| mesh.colored_vertex(corner, color));
                mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
            }
            painter.add(mesh);
            let sight: Vec<Pos2> = [free.left_top(), free.right_top(), free.right_bottom(), free.left_bottom()]
                .map(|corner| {
                    let ray = shell.scene.lens.ray(<[f32; 2]>::from(corner * context.pixels_per_point()).into());
                    let farthest = 2.5 * shell.rig.orbit.radius;
                    on_map(ray.at(ray.hit_plane(DVec3::ZERO, DVec3::Y).unwrap_or(farthest).min(farthest)))
                })
                .map(|corner| corner.clamp(rect.shrink(1.5).min, rect.shrink(1.5).max))
                .into();
            painter.add(Shape::closed_line(sight, (1.0, palette.accent)));
            if let Some(at) = response.interact_pointer_pos() {
                let offset = DVec2::new((at - rect.center()).x.into(), (at - rect.center()).y.into()) / scale;
                asked.push(Action::SlideTo(all.center() + DVec3::new(offset.x, 0.0, offset.y)));
            }
        })
    });
    Some(shown.response.rect)
}
