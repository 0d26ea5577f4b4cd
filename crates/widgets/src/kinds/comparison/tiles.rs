//! The episodes, as small maps with both trails. Only the rows in sight are drawn.

use canvas_contrast::Couple;
use canvas_model::Bounds;
use egui::{
    Align2, CursorIcon, FontId, Rect, ScrollArea, Sense, StrokeKind, TextFormat, Ui, UiBuilder, WidgetInfo, WidgetType,
    text::{LayoutJob, TextWrapping},
    vec2,
};

use super::{Comparison, Filter, scene_name};
use crate::{
    cards::{Intent, Stage, print},
    fonts,
    kinds::rows::{self},
    maps::{Frame, Maps},
    text::{self, grouped},
    theme::{Palette, RADIUS},
};

const NARROWEST: f32 = 186.0;
const GAP: f32 = 10.0;
/// Below a map.
const CAPTION: f32 = 62.0;

pub fn show(ui: &mut Ui, stage: &mut Stage, comparison: &Comparison, filter: &mut Filter) {
    let (sheet, mut counts) = (&comparison.sheet, [0; 4]);
    let mut shown: Vec<_> = sheet.couples.iter().filter(|couple| filter.admits(couple)).collect();
    shown.iter().for_each(|couple| counts[couple.change] += 1);
    let change = filter.change.or(counts.iter().position(|count| *count > 0)).unwrap_or(0);
    shown.retain(|couple| couple.change == change);
    let is_filtered = filter.scene.is_some() || filter.failure.is_some();
    tabs(ui, comparison, if is_filtered { counts } else { sheet.head.counts }, change, filter);

    let room = ui.available_rect_before_wrap();
    if shown.is_empty() {
        return rows::empty(ui, room, &format!("No {}", sheet.head.change_names(change)[1].to_lowercase()));
    }
    let across = ((room.width() - 16.0 + GAP) / (NARROWEST + GAP)).max(1.0) as usize;
    let width = (room.width() - 16.0 + GAP) / across as f32 - GAP;
    let pitch = vec2(width, (width * 0.72).round() + CAPTION) + vec2(GAP, GAP);
    let fitting = if print::is_on(ui) { (room.height() / pitch.y) as usize * across } else { shown.len() };
    let left_out =
        if is_filtered { shown.len() } else { sheet.head.counts[change] }.saturating_sub(fitting.min(shown.len()));
    shown.truncate(fitting);
    // Each choice of episodes keeps its own place.
    let ui = &mut ui.new_child(UiBuilder::new().id_salt((change, filter.scene, filter.failure)).max_rect(room));
    stage.scroll(ui, ScrollArea::vertical(), |ui, in_sight, stage| {
        let height = shown.len().div_ceil(across) as f32 * pitch.y;
        let all = ui.allocate_space(vec2(room.width() - 16.0, height + if left_out > 0 { 24.0 } else { 6.0 })).1;
        let [first, last] = [in_sight.top(), in_sight.bottom() + pitch.y].map(|y| (y / pitch.y) as usize * across);
        let mut maps = Maps::default();
        for (place, couple) in shown.iter().enumerate().take(last).skip(first) {
            let corner = all.min + pitch * vec2((place % across) as f32, (place / across) as f32);
            tile(
                ui,
                stage,
                &mut maps,
                comparison,
                couple,
                (place, Rect::from_min_size(corner, pitch - vec2(GAP, GAP))),
            );
        }
        maps.paint(ui);
        (left_out > 0)
            .then(|| rows::empty(ui, all.with_min_y(all.top() + height), &format!("and {} more", grouped(left_out))));
    });
}

fn tabs(ui: &mut Ui, comparison: &Comparison, counts: [usize; 4], chosen: usize, filter: &mut Filter) {
    let (head, palette) = (&comparison.sheet.head, Palette::current(ui));
    let row = ui.allocate_space(vec2(ui.available_width() - 16.0, 76.0)).1.shrink2(vec2(0.0, 12.0));
    let width = ((row.width() + GAP) / 4.0).min(NARROWEST + 40.0) - GAP;
    let inks = [palette.bad, palette.good, palette.text, palette.text];
    for (place, change) in (0..4).filter(|change| head.is_scored || head.counts[*change] > 0).enumerate() {
        let rect = Rect::from_min_size(row.min + vec2(place as f32 * (width + GAP), 0.0), vec2(width, row.height()));
        let (name, count, is_on) = (head.change_names(change)[1], grouped(counts[change]), change == chosen);
        let response = ui.interact(rect, ui.id().with(change), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_on, format!("{name}: {count}")));
        let ink = if counts[change] == 0 { palette.muted } else { inks[change] };
        let (fill, edge) = match () {
            () if is_on => (palette.card.lerp_to_gamma(ink, 0.1), ink.gamma_multiply(0.7)),
            () if response.hovered() => (palette.raised, palette.border),
            () => (palette.card, palette.border),
        };
        ui.painter().rect(rect, RADIUS, fill, (1.0, edge), StrokeKind::Inside);
        let inner = rect.shrink2(vec2(12.0, 6.0));
        let [upper, lower] = [inner.with_max_y(inner.top() + 22.0), inner.with_min_y(inner.top() + 23.0)];
        text::paint_line(ui.painter(), upper, &count, fonts::figures(&fonts::strong(19.0)), ink);
        text::paint_line(
            ui.painter(),
            lower,
            name,
            FontId::proportional(12.0),
            if is_on { palette.text } else { palette.muted },
        );
        filter.change = response.clicked().then_some(change).or(filter.change);
    }
}

fn tile(
    ui: &Ui,
    stage: &mut Stage,
    maps: &mut Maps,
    comparison: &Comparison,
    couple: &Couple,
    (place, rect): (usize, Rect),
) {
    let (sheet, palette, painter) = (&comparison.sheet, Palette::current(ui), ui.painter());
    let response = ui.interact(rect, ui.id().with(place), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("Episode {}", couple.id)));
    if response.clicked() {
        stage.state.intents.push(Intent::Contrast(sheet.key(couple)));
    }
    let edge = if response.hovered() { palette.accent } else { palette.border };
    painter.rect(rect, RADIUS, palette.panel, (1.0, edge), StrokeKind::Inside);
    map(ui, stage, maps, comparison, couple, rect.with_max_y(rect.bottom() - CAPTION).shrink(4.0));

    let line = |index: f32| {
        Rect::from_min_size(rect.left_bottom() + vec2(10.0, index * 18.0 - CAPTION), vec2(rect.width() - 20.0, 18.0))
    };
    let (small, failing) = (FontId::proportional(11.5), couple.outcomes.iter().rfind(|outcome| outcome.is_failure()));
    let (verdict, ink) = match (couple.change, failing, couple.values.zip(sheet.head.lead.as_ref())) {
        (0, Some(outcome), _) => (outcome.label().into(), palette.bad),
        (1, Some(outcome), _) => (format!("Was {}", outcome.label().to_lowercase()), palette.good),
        (.., Some(([a, b], name))) => (
            format!("{} {} → {}", text::metric_name(name), text::number(a, Some(2)), text::number(b, Some(2))),
            palette.muted,
        ),
        _ => (String::new(), palette.muted),
    };
    let verdict = text::line(painter, &verdict, fonts::strong(11.5), ink, line(0.0).width() * 0.66);
    let taken = Align2::RIGHT_CENTER.anchor_size(line(0.0).right_center(), verdict.size());
    painter.galley(taken.min, verdict, ink);
    let id = if couple.id.len() <= 4 { format!("Episode {}", couple.id) } else { couple.id.clone() };
    text::paint_line(painter, line(0.0).with_max_x(taken.left() - 6.0), &id, fonts::strong(12.5), palette.text);
    let scene = scene_name(&sheet.head.scenes[couple.scene].name);
    let parted = couple.parting.as_ref().map_or("Same actions".into(), |(step, _)| format!("Parted at step {step}"));
    text::paint_line(painter, line(1.0), &format!("{parted} · {scene}"), small.clone(), palette.muted);
    if let Some((_, actions)) =
        couple.parting.as_ref().filter(|(_, actions)| actions.iter().any(|name| !name.is_empty()))
    {
        let [a, b] = actions.each_ref().map(|name| if name.is_empty() { "ended" } else { name });
        let mut job = LayoutJob { wrap: TextWrapping::truncate_at_width(line(2.0).width()), ..Default::default() };
        for (words, ink) in [(a, palette.series[0]), (" → ", palette.muted), (b, palette.series[1])] {
            job.append(&words.replace('_', " "), 0.0, TextFormat::simple(small.clone(), ink));
        }
        let galley = painter.layout_job(job);
        painter.galley(
            Align2::LEFT_CENTER.anchor_size(line(2.0).left_center(), galley.size()).min,
            galley,
            palette.text,
        );
    }
}

fn map(ui: &Ui, stage: &mut Stage, maps: &mut Maps, comparison: &Comparison, couple: &Couple, rect: Rect) {
    let palette = Palette::current(ui);
    let Some(episode) = couple.marks.iter().filter_map(|marks| marks.bounds()).reduce(Bounds::union) else {
        ui.painter().text(
            rect.center(),
            Align2::CENTER_CENTER,
            "No positions",
            FontId::proportional(11.5),
            palette.muted,
        );
        return;
    };
    let start = couple.marks.iter().find_map(|marks| marks.trail().next()).unwrap_or_default();
    let apart = |storey: &&(f64, _)| (storey.0 - start.y).abs();
    let floor =
        comparison.floors[couple.scene].iter().min_by(|a, b| apart(a).total_cmp(&apart(b))).map(|(_, floor)| floor);
    let frame = &Frame::fitting(floor.map_or(episode, |floor| floor.around(episode)), rect);
    floor.into_iter().for_each(|floor| maps.floor(ui, stage, frame, floor));
    // What they walked together lies under A's colour, so B's shows only where it went its own way.
    for side in [1, 0] {
        maps.trail(frame, couple.marks[side].trail(), palette.series[side]);
    }
    couple.marks[0].goals().for_each(|goal| maps.goal(frame, goal, palette.good));
    maps.start(frame, start, palette.series[0]);
    for side in (0..2).filter(|side| couple.outcomes[*side].is_failure()) {
        couple.marks[side].trail().last().into_iter().for_each(|end| maps.cross(frame, end, palette.series[side]));
    }
    couple.spot.into_iter().for_each(|spot| maps.parting(frame, spot, palette.text, palette.panel));
}
