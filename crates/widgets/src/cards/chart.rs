use egui::{Align2, FontId, Rect, Sense, TextStyle, Ui, WidgetInfo, WidgetType, pos2, vec2};
use egui_plot::{AxisHints, GridInput, GridMark, Line, Plot, PlotTransform};

use super::{Card, CardState, FeedData, as_number, as_text};
use crate::{text, theme::Palette};

/// A longer series is drawn by the least and greatest value of each of this many stretches.
const STRETCHES: usize = 600;

struct Series {
    name: String,
    unit: String,
    points: Vec<[f64; 2]>,
}

/// The series, and where the horizontal axis ends.
fn series(card: &Card) -> Result<(Vec<Series>, f64), String> {
    let (mut all, mut end) = (Vec::new(), 1.0_f64);
    for feed in &card.feeds {
        let FeedData::Series { points, until } = &feed.data else {
            return Err(format!("A chart needs scalar layers, and {:?} is not one", feed.path));
        };
        end = end.max(*until);
        all.push(Series { name: text::caption(feed.path), unit: feed.unit.into(), points: thinned(points) });
    }
    if !card.is_fed() {
        for one in card.field("series").as_array().ok_or("A chart needs a list of series")? {
            let values = one["values"].as_array().ok_or("Each series needs a list of values")?;
            let points: Vec<_> = (0..).zip(values).filter_map(|(x, y)| Some([f64::from(x), as_number(y)?])).collect();
            end = end.max(values.len() as f64 - 1.0);
            all.push(Series { name: as_text(&one["name"]), unit: as_text(&one["unit"]), points: thinned(&points) });
        }
    }
    Ok((all, end))
}

fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let stretches = points.chunks(points.len().div_ceil(STRETCHES).max(1));
    let mut kept: Vec<_> = (stretches.flat_map(|stretch| {
        let finite = || stretch.iter().filter(|[_, value]| value.abs() < 1e300);
        let by_value = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
        let (low, high) = (finite().min_by(by_value), finite().max_by(by_value));
        if low.map(|point| point[0]) <= high.map(|point| point[0]) { [low, high] } else { [high, low] }
    }))
    .flatten()
    .copied()
    .collect();
    kept.dedup();
    kept
}

/// About `count` marks at round values.
fn round_marks(input: &GridInput, count: f64, least_step: f64) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let rough = ((high - low) / count).max(least_step).max(high.abs() * 1e-12);
    let magnitude = 10_f64.powf(rough.log10().floor());
    let step_size = magnitude * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * magnitude >= rough).unwrap_or(10.0);
    let marks = (0..=count as u32).map(|index| ((low / step_size).ceil() + f64::from(index)) * step_size);
    marks.filter(|value| *value <= high).map(|value| GridMark { value, step_size }).collect()
}

pub(super) fn show(ui: &mut Ui, card: &Card, state: &mut CardState) -> Result<(), String> {
    let (all, end) = series(card)?;
    let palette = Palette::current(ui);
    legend(ui, card, &all, state);
    let shown: Vec<_> = all
        .iter()
        .zip(palette.series.iter().cycle())
        .filter(|(one, _)| !state.hidden_series.contains(&one.name))
        .collect();
    let unit =
        shown.first().map(|(one, _)| one.unit.as_str()).filter(|unit| shown.iter().all(|(one, _)| one.unit == *unit));
    let x_label = |x: f64| match card.field("labels").get(x as usize) {
        _ if card.is_fed() => format!("{} s", text::number(x, None)),
        Some(label) => as_text(label),
        None => text::number(x, None),
    };
    let y_label = |y: f64, unit: &str| format!("{} {unit}", text::number(y, None)).trim_end().to_owned();
    let (columns, rows) = ((ui.available_width() / 70.0).max(2.0), (ui.available_height() / 26.0).max(2.0));
    ui.style_mut().text_styles.insert(TextStyle::Body, FontId::proportional(11.0));
    ui.visuals_mut().override_text_color = Some(palette.muted);
    let plot = Plot::new("chart")
        .reset()
        .min_size(vec2(1.0, 1.0))
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
        .show_background(false)
        .show_grid([false, true])
        .grid_color(palette.border)
        .grid_spacing(1.0..=2.0)
        .set_margin_fraction(vec2(0.015, 0.12))
        .include_x(0.0)
        .include_x(end)
        .x_grid_spacer(move |input| round_marks(&input, columns.into(), if card.is_fed() { 0.0 } else { 1.0 }))
        .y_grid_spacer(move |input| round_marks(&input, rows.into(), 0.0))
        .custom_x_axes(vec![AxisHints::new_x().label_spacing(1.0..=2.0).formatter(|mark, _| x_label(mark.value))])
        .custom_y_axes(vec![
            AxisHints::new_y()
                .label_spacing(1.0..=2.0)
                .min_thickness(38.0)
                .formatter(|mark, _| y_label(mark.value, unit.unwrap_or(""))),
        ])
        .show(ui, |plot| {
            shown
                .iter()
                .for_each(|(one, color)| plot.line(Line::new(&one.name, one.points.clone()).color(**color).width(2.0)))
        });

    let pointed =
        plot.response.hover_pos().map(|pointer| plot.transform.value_from_position(pointer).x.clamp(0.0, end));
    for (index, (one, color)) in shown.iter().enumerate() {
        let nearest = |x: f64| one.points.iter().min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()));
        let Some(&point) = pointed.map_or(one.points.last(), nearest) else { continue };
        let label = pointed.map(|_| y_label(point[1], &one.unit));
        mark_point(ui, &plot.transform, point, **color, label, index);
    }
    if plot.response.clicked() && card.is_fed() {
        state.seek = pointed;
    }
    Ok(())
}

fn mark_point(
    ui: &Ui,
    transform: &PlotTransform,
    point: [f64; 2],
    color: egui::Color32,
    label: Option<String>,
    row: usize,
) {
    let (at, frame, painter) = (transform.position_from_point(&point.into()), transform.frame(), ui.painter());
    painter.circle_filled(at, 3.5, color);
    let Some(label) = label else { return };
    let palette = Palette::current(ui);
    painter.vline(at.x, frame.y_range(), (1.0, palette.muted.gamma_multiply(0.4)));
    let galley = painter.layout_no_wrap(label, FontId::proportional(11.5), color);
    let (anchor, gap) = if at.x > frame.center().x { (Align2::RIGHT_TOP, -10.0) } else { (Align2::LEFT_TOP, 10.0) };
    let rect = anchor.anchor_size(pos2(at.x + gap, frame.top() + 4.0 + 18.0 * row as f32), galley.size());
    painter.rect_filled(rect.expand2(vec2(4.0, 1.5)), 4, palette.panel);
    painter.galley(rect.min, galley, color);
}

/// In the title's row, from the right. A click hides or shows a series.
fn legend(ui: &mut Ui, card: &Card, all: &[Series], state: &mut CardState) {
    let palette = Palette::current(ui);
    if all.len() < 2 {
        return;
    } else if card.component.title.is_empty() {
        ui.add_space(super::TITLE_HEIGHT);
    }
    let mut end = pos2(ui.max_rect().right(), ui.cursor().top() - 12.0);
    let widest = ui.max_rect().width() * 0.75 / all.len() as f32 - 24.0;
    for (index, one) in all.iter().enumerate().rev() {
        let hidden = state.hidden_series.contains(&one.name);
        let galley = text::line(ui.painter(), &one.name, FontId::proportional(11.5), palette.muted, widest);
        let words = Align2::RIGHT_CENTER.anchor_size(end, galley.size());
        let (dot, color) = (words.left_center() - vec2(8.0, 0.0), palette.series[index % palette.series.len()]);
        let area = Rect::from_min_max(words.min - vec2(14.0, 3.0), words.max + vec2(2.0, 3.0));
        let response = ui.interact(area, ui.id().with(index), Sense::click());
        response.widget_info(|| WidgetInfo::selected(WidgetType::Checkbox, true, !hidden, &one.name));
        ui.painter().circle(dot, 3.0, if hidden { palette.card } else { color }, (1.0, color));
        ui.painter().galley_with_override_text_color(
            words.min,
            galley,
            if response.hovered() { palette.text } else { palette.muted },
        );
        if response.clicked() && !state.hidden_series.remove(&one.name) {
            state.hidden_series.insert(one.name.clone());
        }
        end.x = area.left() - 10.0;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn thinning_keeps_a_spike() {
        let points: Vec<_> = (0..100_000).map(|x| [f64::from(x), if x == 54_321 { 9.0 } else { 1.0 }]).collect();
        let thinned = super::thinned(&points);
        assert!(thinned.len() <= 2 * super::STRETCHES && thinned.contains(&[54_321.0, 9.0]));
        assert!(thinned.is_sorted_by_key(|point| point[0]));
    }
}
