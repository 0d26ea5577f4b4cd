//! Pies and donuts, with a list of their slices beside them.

mod list;

use std::f32::consts::TAU;

use egui::{
    Align2, Color32, Mesh, Painter, Pos2, Rect, Sense, Shape, Stroke, Ui, UiBuilder, Vec2, WidgetInfo, WidgetType,
    pos2, vec2,
};
use serde_json::Value;

use self::list::{List, ROW};
use super::{
    SMALL,
    axis::{exact, figure},
    brief,
    dates::Calendar,
    legend::{self, Key, Legend},
    note,
    plot::shared,
    readout::{self, Row},
    source,
    tabulate::head,
};
use crate::{
    cards::{Content, Reader, Stage, Tabulation, fields, print},
    fonts, text,
    theme::Palette,
};

/// The radius of a donut's hole, as a share of its own.
const HOLE: f32 = 0.66;
/// The list stands beside the disc in a card that is this many times wider than tall.
const BESIDE: f32 = 1.15;
/// Of the disc above a long list, in a file.
const PRINTED_SIDE: f32 = 120.0;

struct Slice {
    name: String,
    unit: String,
    /// NaN if it has none.
    value: f64,
    color: Option<Color32>,
}

pub struct Pie {
    donut: bool,
    slices: Vec<Slice>,
    keys: Vec<Key>,
    /// If all the slices have the same.
    unit: Option<String>,
}

impl Pie {
    /// A slice for each series, from its last value; or for each value of an only series, unless they are dated.
    pub fn read(donut: bool, data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let (sources, labels) = (source::sources(data)?, source::labels(data));
        let (values, mut slices) = (source::values(&sources, &["color"], reader)?, Vec::new());
        let is_dated = |item| Calendar::default().read(source::split(item).0, true).is_some();
        if let [one] = &sources[..]
            && !one.lone
            && (one.name.is_empty() || !labels.is_empty() || !one.items.iter().all(is_dated))
        {
            for (index, (item, value)) in one.items.iter().zip(&values[0]).enumerate() {
                let name =
                    [Some(source::split(item).0), labels.get(index)].into_iter().flatten().find(|name| !name.is_null());
                let unnamed = || if one.items.len() == 1 { one.name.clone() } else { format!("Slice {}", index + 1) };
                let color = source::own_color(item, data, index, reader);
                slices.push(Slice {
                    name: name.map_or_else(unnamed, fields::text),
                    unit: one.unit(data),
                    value: *value,
                    color,
                });
            }
        } else {
            if sources.len() > 1 && labels.len() > 1 {
                reader.warn("A pie of several series shows only the last value of each, and no labels".into());
            }
            for (index, (one, values)) in sources.iter().zip(&values).enumerate() {
                let value = values.iter().copied().rfind(|value| !value.is_nan()).unwrap_or(f64::NAN);
                let color = source::own_color(one.about, data, index, reader);
                slices.push(Slice { name: one.title(index, sources.len()), unit: one.unit(data), value, color });
            }
        }
        if let Some(negative) = slices.iter().find(|slice| slice.value < 0.0) {
            reader.warn(format!(
                "A negative value, like that of {:?}, is listed but has no slice",
                brief(&negative.name)
            ));
        }
        let (keys, unit) = (
            legend::keys(slices.iter().map(|slice| &slice.name)),
            shared(slices.iter().map(|slice| &slice.unit)).cloned(),
        );
        Ok(Self { donut, slices, keys, unit })
    }

    fn color(&self, palette: &Palette, index: usize) -> Color32 {
        super::color(palette, index, self.slices[index].color)
    }

    fn total(&self, shown: impl Iterator<Item = usize>) -> f64 {
        shown.map(|index| self.slices[index].value.max(0.0)).sum()
    }

    /// Returns the slice that the pointer is on.
    fn disc(&self, ui: &Ui, square: Rect, shown: &[usize], total: f64, listed: Option<usize>) -> Option<(usize, Pos2)> {
        let (painter, palette, centre) = (ui.painter(), Palette::current(ui), square.center());
        let radius = (square.width() / 2.0 - 3.0).max(1.0);
        let hole = if self.donut { radius * HOLE } else { 0.0 };
        let response = ui.interact(square, ui.id().with("disc"), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Chart"));
        let pointer = response.hover_pos().filter(|pointer| (hole..=radius + 3.0).contains(&pointer.distance(centre)));
        let turn = pointer.map(|pointer| ((pointer - centre).angle() / TAU + 0.25).rem_euclid(1.0));
        let (mut sum, mut start, mut pointed, mut seams) = (0.0, 0.0, None, Vec::new());
        for &index in shown.iter().filter(|index| self.slices[**index].value > 0.0) {
            sum += self.slices[index].value;
            let end = (sum / total) as f32;
            // Slivers are gathered until they can be seen.
            let arc = (end - start) * TAU * radius;
            if arc >= 1.0 || end >= 1.0 {
                pointed = pointed.or(turn.filter(|turn| *turn <= end).map(|_| index));
                let lift = if pointed.or(listed) == Some(index) { 3.0 } else { 0.0 };
                wedge(painter, centre, [hole, radius + lift], [start, end], self.color(palette, index));
                seams.extend([start, end].into_iter().filter(|_| arc > 4.0 && end - start < 1.0));
                start = end;
            }
        }
        for seam in seams {
            painter.line_segment(
                [hole - 1.0, radius + 4.0].map(|out| centre + direction(seam) * out),
                (1.5, palette.card),
            );
        }
        if total <= 0.0 {
            wedge(painter, centre, [hole, radius], [0.0, 1.0], palette.raised);
        }
        if let Some(unit) = self.unit.as_ref().filter(|_| hole > 26.0) {
            let words = figure(total, unit);
            let size = (hole * 2.7 / words.chars().count() as f32).clamp(10.0, 20.0).round();
            let galley = text::line(painter, &words, fonts::strong(size), palette.text, hole * 1.8);
            painter.galley(centre + vec2(-galley.size().x / 2.0, 5.0 - galley.size().y), galley, palette.text);
            painter.text(centre + vec2(0.0, 5.0), Align2::CENTER_TOP, "Total", SMALL, palette.muted);
        }
        pointed.zip(pointer)
    }
}

fn percent(value: f64, total: f64) -> String {
    match value / total * 100.0 {
        share if !(0.0..=101.0).contains(&share) => String::new(),
        share if share > 0.0 && share < 0.1 => "<0.1%".into(),
        share if share > 0.0 && share < 1.0 => format!("{share:.1}%"),
        share => format!("{share:.0}%"),
    }
}

/// Clockwise from the top.
fn direction(turn: f32) -> Vec2 {
    Vec2::angled((turn - 0.25) * TAU)
}

fn wedge(painter: &Painter, centre: Pos2, radii: [f32; 2], [start, end]: [f32; 2], color: Color32) {
    let steps = ((end - start) * 96.0).ceil().max(1.0) as u32;
    let rim = |radius: f32| -> Vec<_> {
        (0..=steps)
            .map(|step| centre + direction(egui::lerp(start..=end, step as f32 / steps as f32)) * radius)
            .collect()
    };
    let (rims, mut mesh) = (radii.map(rim), Mesh::default());
    rims[0].iter().zip(&rims[1]).flat_map(|(a, b)| [a, b]).for_each(|corner| mesh.colored_vertex(*corner, color));
    (0..2 * steps).for_each(|corner| mesh.add_triangle(corner, corner + 1, corner + 2));
    painter.add(mesh);
    // A mesh has hard edges, which these lines smooth.
    let curved = rims.into_iter().zip(radii).filter(|(_, radius)| *radius > 0.0);
    painter.extend(curved.map(|(rim, _)| Shape::line(rim, Stroke::new(1.0, color))));
}

impl Content for Pie {
    fn columns(&self) -> u32 {
        if self.slices.iter().any(|slice| slice.name.len() > 14) { 6 } else { 4 }
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(if width < 240.0 { 130.0 + ROW * self.slices.len().min(5) as f32 } else { 160.0 })
    }

    fn printed_height(&self, width: f32) -> Option<f32> {
        let (list, usual) = (ROW * self.slices.len() as f32, self.height(width)?);
        Some(if width >= list.max(usual) * BESIDE { list.max(usual) } else { list + 8.0 + width.min(PRINTED_SIDE) })
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let area = ui.available_rect_before_wrap();
        if self.slices.is_empty() {
            return note(ui, area, "No data yet");
        }
        let list;
        let (square, beside) = if area.width() >= area.height() * BESIDE {
            let side = area.height().min(area.width() * 0.42);
            let gap = (side * 0.14).min(28.0);
            let wide = (area.width() - side - gap).min(280.0);
            list = List::new(ui.painter(), &self.slices, wide, area.height());
            let left = pos2(area.center().x - (side + gap + wide) / 2.0, area.center().y);
            let place = |at, size| Align2::LEFT_CENTER.anchor_size(at, size);
            (
                place(left, Vec2::splat(side)),
                place(left + vec2(side + gap, 0.0), vec2(wide, list.height.min(area.height()))),
            )
        } else {
            let least = if print::is_on(ui) { PRINTED_SIDE } else { area.height() * 0.5 };
            let room = area.height() - area.width().min(least) - 8.0;
            list = List::new(ui.painter(), &self.slices, area.width(), room);
            let side = area.width().min((area.height() - list.height - 8.0).max(least));
            let square = Align2::CENTER_TOP.anchor_size(area.center_top(), Vec2::splat(side));
            (square, area.with_min_y((square.bottom() + 8.0).min(area.bottom())))
        };
        stage.remember(ui.id(), |legend: &mut Legend, stage| {
            let shown = legend.shown(&self.keys);
            let total = self.total(shown.iter().copied());
            let beside = &mut ui.new_child(UiBuilder::new().id_salt("list").max_rect(beside));
            let listed = list.show(beside, stage, self, legend, &shown);
            if let Some((index, pointer)) = self.disc(ui, square, &shown, total, listed) {
                let (slice, color) = (&self.slices[index], Some(self.color(Palette::current(ui), index)));
                let row = Row { color, name: &percent(slice.value, total), value: figure(slice.value, &slice.unit) };
                readout::show(ui, pointer, 12.0, &slice.name, &[row]);
            }
        });
    }

    fn markdown(&self) -> String {
        self.tabulation().map(|table| table.markdown()).unwrap_or_default()
    }

    fn tabulation(&self) -> Option<Tabulation> {
        let total = self.total(0..self.slices.len());
        let row = |slice: &Slice| {
            let unit = if self.unit.is_some() { "" } else { &slice.unit };
            [head(&slice.name, "", unit), exact(slice.value), percent(slice.value, total)]
        };
        Some(Tabulation::new(
            &["Label", &head("", "Value", self.unit.as_deref().unwrap_or("")), "Share"],
            self.slices.iter().map(row),
        ))
    }
}
