//! The column of figures: each metric's difference, and where the regressions and the improvements are.

use canvas_contrast::{Head, MetricRow};
use egui::{Align2, Color32, CursorIcon, FontId, Rect, Sense, Ui, WidgetInfo, WidgetType, pos2, vec2};

use super::{Filter, figure, interval, scene_name, signed};
use crate::{
    fonts,
    kinds::{
        controls::paragraph,
        rows::{self},
    },
    text::{self, counted, grouped},
    theme::Palette,
};

const SMALL: FontId = FontId::proportional(11.5);
const BODY: FontId = FontId::proportional(12.5);
/// The other metrics come after the lists, so that those are in sight.
const FIRST_METRICS: usize = 4;
const MOST_ROWS: usize = 300;

fn strip(ui: &mut Ui, height: f32) -> Rect {
    ui.allocate_space(vec2(ui.available_width(), height)).1
}

fn heading(ui: &mut Ui, title: &str, aside: &str) {
    let (row, palette) = (strip(ui, 38.0), Palette::current(ui));
    let row = row.with_min_y(row.top() + 14.0);
    let title = text::paint_line(ui.painter(), row, title, fonts::strong(12.5), palette.text);
    let aside = text::line(ui.painter(), aside, SMALL, palette.muted, row.right() - title.right() - 12.0);
    ui.painter().galley(Align2::RIGHT_CENTER.anchor_size(row.right_center(), aside.size()).min, aside, palette.muted);
}

pub fn show(ui: &mut Ui, head: &Head, filter: &mut Filter) {
    let palette = Palette::current(ui);
    strip(ui, 10.0);
    names(ui, head);
    for warning in head.warnings.iter().take(8) {
        strip(ui, 6.0);
        paragraph(ui, warning, SMALL, palette.warning);
    }
    if head.pairs() == 0 {
        heading(ui, "The runs share no episode", "");
        paragraph(ui, "Episodes are paired by their scene and their id.", BODY, palette.muted);
    }
    let (first, others) = head.metrics.split_at(head.metrics.len().min(FIRST_METRICS));
    metrics(ui, "Metrics", first);

    let totals = head
        .failures
        .iter()
        .map(|(_, counts)| *counts)
        .chain(head.scenes.iter().map(|one| [one.counts[0], one.counts[1]]));
    let most = totals.flatten().max().unwrap_or(0);
    (!head.failures.is_empty()).then(|| heading(ui, "By kind of failure", "regressions, improvements"));
    for (outcome, counts) in head.failures.iter().take(MOST_ROWS) {
        let is_on = filter.failure == Some(*outcome);
        if tally(ui, [outcome.label(), ""], *counts, most, is_on) {
            *filter = Filter { failure: (!is_on).then_some(*outcome), change: None, ..*filter };
        }
    }
    (!head.scenes.is_empty() && head.is_scored).then(|| heading(ui, "By scene", "regressions, improvements"));
    for (place, scene) in head.scenes.iter().enumerate().take(if head.is_scored { MOST_ROWS } else { 0 }) {
        let (is_on, pairs) =
            (filter.scene == Some(place), grouped(scene.counts.iter().fold(0, |sum, one| one.saturating_add(sum))));
        if tally(ui, [scene_name(&scene.name), &pairs], [scene.counts[0], scene.counts[1]], most, is_on) {
            *filter = Filter { scene: (!is_on).then_some(place), change: None, ..*filter };
        }
    }
    if head.is_scored && head.scenes.len() > MOST_ROWS {
        paragraph(ui, &format!("and {}", counted(head.scenes.len() - MOST_ROWS, "more scene")), SMALL, palette.muted);
    }
    metrics(ui, "More metrics", others);
    for side in (0..2).filter(|side| head.unpaired[*side] > 0) {
        heading(ui, &format!("Only in {}", head.names[side]), &counted(head.unpaired[side], "episode"));
        let more = if head.unpaired[side] > head.unpaired_ids[side].len() { ", …" } else { "" };
        paragraph(ui, &(head.unpaired_ids[side].join(", ") + more), SMALL, palette.muted);
    }
    strip(ui, 14.0);
}

/// The runs in the colours of their trails, and how many episodes they share.
fn names(ui: &mut Ui, head: &Head) {
    let (mut row, palette) = (strip(ui, 30.0), Palette::current(ui));
    for side in 0..2 {
        ui.painter().circle_filled(row.left_center() + vec2(5.0, 0.5), 5.0, palette.series[side]);
        let room = row.with_min_x(row.left() + 16.0).with_max_x(if side == 0 { row.center().x } else { row.right() });
        row.min.x =
            text::paint_line(ui.painter(), room, &head.names[side], fonts::strong(16.0), palette.text).right() + 10.0;
        if side == 0 {
            row.min.x =
                text::paint_line(ui.painter(), row, "→", FontId::proportional(15.0), palette.muted).right() + 10.0;
        }
    }
    let unpaired = match head.unpaired[0].saturating_add(head.unpaired[1]) {
        0 => "none unpaired".into(),
        count => format!("{} unpaired", grouped(count)),
    };
    let (row, words) = (strip(ui, 18.0), format!("{} of episodes, {unpaired}", counted(head.pairs(), "pair")));
    rows::name(ui, text::paint_line(ui.painter(), row, &words, BODY, palette.muted), &words);
}

/// A forest plot. Each difference is drawn as a share of its metric's size, so that all have one scale.
fn metrics(ui: &mut Ui, title: &str, metrics: &[MetricRow]) {
    let share = |value: f64, metric: &MetricRow| value / metric.a.abs().max(metric.b.abs()).max(f64::MIN_POSITIVE);
    let ends = |metric: &MetricRow| metric.ci95.unwrap_or([metric.b - metric.a; 2]).map(|end| share(end, metric));
    let reach = metrics.iter().flat_map(ends).fold(0.05, |reach: f64, end| reach.max(end.abs().min(2.0)));
    (!metrics.is_empty()).then(|| heading(ui, title, "difference, with its paired 95% interval"));
    for metric in metrics.iter().take(MOST_ROWS) {
        let (row, palette) = (strip(ui, 42.0), Palette::current(ui));
        if !ui.is_rect_visible(row) {
            continue;
        }
        let (painter, delta) = (ui.painter(), metric.b - metric.a);
        let color =
            metric.is_better().map_or(palette.muted, |is_better| if is_better { palette.good } else { palette.bad });
        let plot = Rect::from_x_y_ranges(row.lerp_inside(vec2(0.36, 0.0)).x..=row.right() - 118.0, row.y_range());
        let [upper, lower] = [13.0, 30.0]
            .map(|y| Rect::from_x_y_ranges(row.left()..=plot.left() - 6.0, row.top() + y - 8.0..=row.top() + y + 8.0));
        text::paint_line(painter, upper, &text::metric_name(&metric.name), fonts::strong(12.5), palette.text);
        let values = format!("{} → {}", figure(metric.a, metric), figure(metric.b, metric));
        text::paint_line(painter, lower, &values, fonts::figures(&SMALL), palette.muted);
        let right = |line: Rect| pos2(row.right(), line.center().y);
        let ink = if metric.is_better().is_some() { color } else { palette.text };
        painter.text(
            right(upper),
            Align2::RIGHT_CENTER,
            signed(delta, metric),
            fonts::figures(&fonts::strong(13.5)),
            ink,
        );
        painter.text(right(lower), Align2::RIGHT_CENTER, interval(metric), fonts::figures(&SMALL), palette.muted);

        let at = |share: f64| {
            plot.center() + vec2((share / reach).clamp(-1.0, 1.0) as f32 * (plot.width() / 2.0 - 4.0), 0.0)
        };
        painter.vline(plot.center().x, row.y_range(), (1.0, palette.border.lerp_to_gamma(palette.muted, 0.3)));
        let [low, high] = ends(metric).map(at);
        painter.rect_filled(Rect::from_two_pos(low, high).expand2(vec2(1.0, 3.0)), 3, color.gamma_multiply(0.38));
        painter.circle_filled(at(share(delta, metric)), 4.5, color);
        rows::name(ui, row, &format!("{}: {values}, {}, {}", metric.name, signed(delta, metric), interval(metric)));
    }
}

/// Regressions grow to the left, and improvements to the right. Returns whether it was pressed.
fn tally(ui: &mut Ui, [name, aside]: [&str; 2], counts: [usize; 2], most: usize, is_on: bool) -> bool {
    let ((row, response), palette) =
        (ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::CLICK), Palette::current(ui));
    if !ui.is_rect_visible(row) {
        return false;
    }
    let label = || format!("{name}: {}, {}", counted(counts[0], "regression"), counted(counts[1], "improvement"));
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_on, label()));
    let painter = ui.painter();
    let fill = if is_on { palette.accent.gamma_multiply(0.18) } else { palette.raised };
    (is_on || response.hovered()).then(|| painter.rect_filled(row.expand2(vec2(4.0, 0.0)), 5, fill));
    let plot = row.with_min_x(row.lerp_inside(vec2(0.4, 0.0)).x);
    let words = text::paint_line(painter, row.with_max_x(plot.left() - 4.0), name, BODY, palette.text);
    text::paint_line(painter, row.with_min_x(words.right() + 6.0).with_max_x(plot.left()), aside, SMALL, palette.muted);
    painter.vline(plot.center().x, row.y_range(), (1.0, palette.border.lerp_to_gamma(palette.muted, 0.3)));
    let bars: [(f32, Color32, Align2); 2] =
        [(-1.0, palette.bad, Align2::RIGHT_CENTER), (1.0, palette.good, Align2::LEFT_CENTER)];
    for (count, (way, color, anchor)) in counts.into_iter().zip(bars).filter(|(count, _)| *count > 0) {
        let length = (count as f32 / most as f32 * (plot.width() / 2.0 - 38.0)).max(2.0);
        let [from, to] = [1.0, 1.0 + length].map(|away| plot.center() + vec2(way * away, 0.0));
        painter.rect_filled(Rect::from_two_pos(from, to).expand2(vec2(0.0, 5.0)), 2, color);
        painter.text(to + vec2(way * 5.0, 0.0), anchor, grouped(count), fonts::figures(&SMALL), color);
    }
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}
