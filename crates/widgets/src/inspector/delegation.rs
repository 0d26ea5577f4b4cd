//! Who set whom to work, from left to right.

use canvas_digest::{Delegation, Glance};
use egui::{Align2, Color32, CursorIcon, Rect, Sense, Shape, StrokeKind, Ui, epaint::CubicBezierShape, vec2};

use super::look::{self, SMALL};
use crate::{
    cards::{Stage, escaped},
    text::{self, counted},
    theme::Palette,
};

const MOST_MEMBERS: usize = 40;
const MOST_COLUMNS: usize = 4;
const PITCH: f32 = 34.0;
const GAP: f32 = 36.0;

/// Those that have happened, with how often.
fn delegations<'a>(glance: &Glance<'a>) -> impl Iterator<Item = (&'a Delegation, usize)> {
    let all = glance.digest.team.delegations.iter().map(|one| (one, glance.past(&one.runs).len()));
    all.filter(|(_, count)| *count > 0)
}

pub fn show(ui: &mut Ui, stage: &mut Stage, glance: &Glance) {
    let (palette, all) = (Palette::current(ui), &glance.digest.team.members);
    let members = &all[..all.len().min(MOST_MEMBERS)];
    let column_of = |place: usize| members[place].depth.min(MOST_COLUMNS - 1);
    let (mut counts, mut rows) = ([0_u8; MOST_COLUMNS], Vec::new());
    for place in 0..members.len() {
        rows.push(f32::from(counts[column_of(place)]));
        counts[column_of(place)] += 1;
    }
    let columns = counts.iter().rposition(|count| *count > 0).unwrap_or(0) as f32 + 1.0;
    let area = look::strip(ui, f32::from(counts.into_iter().max().unwrap_or(0)) * PITCH);
    let width = ((area.width() - GAP * (columns - 1.0)) / columns).clamp(16.0, 170.0);
    let across = ((area.width() - width) / (columns - 1.0).max(1.0)).min(width + 3.0 * GAP);
    let node = |place: usize| {
        let (column, height) = (column_of(place), PITCH - 8.0);
        let middle = area.center().y + (rows[place] + 0.5 - f32::from(counts[column]) / 2.0) * PITCH;
        Rect::from_min_size(
            egui::pos2(area.left() + column as f32 * across, middle - height / 2.0),
            vec2(width, height),
        )
    };
    for (one, count) in delegations(glance).filter(|(one, _)| one.from.max(one.to) < members.len()) {
        let (from, to) = (node(one.from), node(one.to));
        let is_forwards = to.left() > from.left();
        let (start, end, way) = match () {
            () if is_forwards => (from.right_center(), to.left_center(), 1.0),
            // Below the way there.
            () if to.left() < from.left() => {
                (from.left_center() + vec2(0.0, 7.0), to.right_center() + vec2(0.0, 7.0), -1.0)
            }
            () => (from.left_center() + vec2(0.0, 7.0), to.left_center() + vec2(0.0, 7.0), 1.0),
        };
        let (pull, color) = (vec2(((end.x - start.x).abs() / 2.0).max(14.0), 0.0), palette.muted.gamma_multiply(0.8));
        let points =
            [start, start + if is_forwards { pull } else { -pull }, end - way * pull, end - vec2(way * 4.0, 0.0)];
        ui.painter().add(CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, (1.2, color)));
        let head = [vec2(0.0, 0.0), vec2(-6.0, 3.5), vec2(-6.0, -3.5)].map(|corner| end + way * corner);
        ui.painter().add(Shape::convex_polygon(head.into(), color, egui::Stroke::NONE));
        if count > 1 {
            let at = end + vec2(-way * 12.0, -8.0);
            ui.painter().text(at, Align2::CENTER_CENTER, format!("{count}×"), SMALL, palette.muted);
        }
    }
    for (place, member) in members.iter().enumerate() {
        let (rect, run) = (node(place), glance.past(&member.runs).last().copied());
        let response = ui.interact(rect, ui.id().with(place), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
        let dot = run.map(|run| match () {
            () if glance.is_running(run) => palette.accent,
            () if glance.entry(run).span.error.is_some() => palette.bad,
            () => palette.good,
        });
        let is_chosen = glance.chosen.is_some_and(|chosen| glance.digest.team.member_of[chosen] == Some(place));
        let fill = if response.hovered() { palette.raised } else { palette.card };
        ui.painter().rect(
            rect,
            6,
            fill,
            (1.0, if is_chosen { palette.accent } else { palette.border }),
            StrokeKind::Inside,
        );
        ui.painter().circle_filled(rect.left_center() + vec2(11.0, 0.0), 3.0, dot.unwrap_or(palette.border));
        let (room, ink) = (rect.shrink2(vec2(4.0, 0.0)), if run.is_some() { palette.text } else { palette.muted });
        text::paint_line(
            ui.painter(),
            room.with_min_x(rect.left() + 20.0),
            &member.name,
            egui::FontId::proportional(12.0),
            ink,
        );
        response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &member.name));
        if response.clicked() {
            look::choose(stage, glance, run.or(member.runs.first().copied()));
        }
    }
    if all.len() > members.len() {
        let row = look::strip(ui, 18.0);
        look::say(
            ui,
            row,
            &format!("{} left out", counted(all.len() - members.len(), "more agent")),
            SMALL,
            palette.muted,
        );
    }
}

pub fn markdown(glance: &Glance) -> String {
    let name = |member: usize| escaped(&glance.digest.team.members[member].name);
    let line = |(one, count): (&Delegation, _)| {
        format!("- {} → {}, {}\n", name(one.from), name(one.to), counted(count, "time"))
    };
    delegations(glance).map(line).collect()
}
