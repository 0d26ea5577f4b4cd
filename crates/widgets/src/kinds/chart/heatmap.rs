//! A matrix as colours.

use canvas_spatial::colormap::Colormap;
use egui::{Align2, Color32, Mesh, Rect, Sense, StrokeKind, Ui, WidgetInfo, WidgetType, pos2, vec2};
use serde_json::Value;

use super::{
    SMALL,
    axis::{exact, figure, widened},
    frame::NameRow,
    note,
    readout::{self, Row},
    series::{Span, span},
    source::{self, Source, named_list},
    tabulate::head,
};
use crate::{
    cards::{Content, Reader, Stage, Tabulation, fields},
    labels::paint_ramp,
    text,
    theme::Palette,
};

pub const MATRIX: &[&str] = &["values", "matrix", "data", "z", "rows"];
pub const ROW_NAMES: &[&str] = &["y_labels", "y", "rows"];
const COLUMN_NAMES: &[&str] = &["x_labels", "x", "columns", "labels", "categories"];
/// A larger matrix is drawn in this many blocks across and down.
const MOST_BLOCKS: [usize; 2] = [160, 80];
const MAP: Colormap = Colormap::Field;

pub struct Heatmap {
    /// A row may be short, and NaN is a gap.
    rows: Vec<Vec<f64>>,
    /// Of the columns and of the rows, one for each.
    names: [Vec<String>; 2],
    unit: String,
    range: Span,
    /// The colour of the greatest value in each block, by rows.
    blocks: Vec<Vec<Option<Color32>>>,
}

/// The first of `names` that is a list of rows, or else an empty one.
pub fn matrix(data: &Value) -> Option<(&'static str, &[Value])> {
    let lists = || MATRIX.iter().filter_map(|key| named_list(data, &[key]));
    lists().find(|(_, rows)| rows.first().is_some_and(Value::is_array)).or(lists().find(|(_, rows)| rows.is_empty()))
}

/// The first of `keys` that is a list of names.
pub fn names<'a>(data: &'a Value, keys: &[&'static str]) -> Option<(&'static str, &'a [Value])> {
    let taken = matrix(data).map(|(key, _)| key);
    keys.iter().filter(|key| Some(**key) != taken).find_map(|key| named_list(data, &[key]))
}

impl Heatmap {
    pub fn read(data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let refusal = "A heatmap needs values, a list of rows that are each a list of numbers";
        let sources = match matrix(data) {
            Some((key, rows)) => (rows.iter().enumerate())
                .map(|(index, row)| {
                    let (items, pointer) = (row.as_array().ok_or(refusal)?, format!("/{key}/{index}"));
                    Ok(Source { name: String::new(), about: row, items, pointer, lone: false })
                })
                .collect::<Result<_, String>>()?,
            None if data["series"].is_null() => return Err(refusal.into()),
            None => source::sources(data)?,
        };
        if sources.iter().flat_map(|row| row.items).any(|item| !source::split(item).0.is_null()) {
            return Err(refusal.into());
        }
        let rows = source::values(&sources, &[], reader)?;
        let counts = [rows.iter().map(Vec::len).max().unwrap_or(0), rows.len()];
        let names = [0, 1].map(|side| {
            let (key, given) = names(data, [COLUMN_NAMES, ROW_NAMES][side]).unwrap_or_default();
            if !given.is_empty() && given.len() < counts[side] {
                reader.warn(format!("{key} names {} of {}, so the rest are numbered", given.len(), counts[side]));
            }
            let own = |index: usize| {
                sources.get(index).map(|row| row.name.clone()).filter(|name| side == 1 && !name.is_empty())
            };
            let name =
                |index| given.get(index).map(fields::text).or_else(|| own(index)).unwrap_or_else(|| index.to_string());
            (0..counts[side].max(given.len())).map(name).collect::<Vec<_>>()
        });
        let [low, high] = span(rows.iter().flatten().copied());
        let range =
            widened([source::number(&data["min"]).unwrap_or(low), source::number(&data["max"]).unwrap_or(high)]);
        let mut map = Self { rows, names, unit: fields::text(&data["unit"]), range, blocks: Vec::new() };
        if low <= high {
            map.pool(reader);
        }
        Ok(map)
    }

    fn counts(&self) -> [usize; 2] {
        self.names.each_ref().map(Vec::len)
    }

    fn pool(&mut self, reader: &mut Reader) {
        let counts = self.counts();
        let [across, down] = [0, 1].map(|side| counts[side].min(MOST_BLOCKS[side]));
        if [across, down] != counts {
            reader.warn(format!(
                "The heatmap is drawn as {across} by {down} blocks, each coloured by its greatest value"
            ));
        }
        let mut greatest = vec![vec![f64::NAN; across]; down];
        for (y, row) in self.rows.iter().enumerate() {
            for (x, value) in row.iter().enumerate() {
                let block = &mut greatest[y * down / counts[1]][x * across / counts[0]];
                *block = block.max(*value);
            }
        }
        self.blocks = greatest.iter().map(|row| row.iter().map(|value| self.color(*value)).collect()).collect();
    }

    fn value(&self, x: usize, y: usize) -> f64 {
        self.rows.get(y).and_then(|row| row.get(x)).copied().unwrap_or(f64::NAN)
    }

    fn color(&self, value: f64) -> Option<Color32> {
        let [red, green, blue] = MAP.color((value - self.range[0]) / (self.range[1] - self.range[0]));
        (!value.is_nan()).then_some(Color32::from_rgb(red, green, blue))
    }

    fn legend(&self, ui: &mut Ui, stage: &mut Stage) {
        let (muted, room) = (Palette::current(ui).muted, ui.available_width());
        let [low, high] = [figure(self.range[0], ""), figure(self.range[1], &self.unit)]
            .map(|words| text::line(ui.painter(), &words, SMALL, muted, room * 0.45));
        let rect = stage.take_header(ui, low.size().x + high.size().x + 76.0);
        let ramp = rect.with_min_x(rect.left() + low.size().x + 6.0).with_max_x(rect.right() - high.size().x - 6.0);
        paint_ramp(ui.painter(), Rect::from_center_size(ramp.center(), vec2(ramp.width().max(0.0), 6.0)), MAP);
        for (galley, anchor) in [(low, Align2::LEFT_CENTER), (high, Align2::RIGHT_CENTER)] {
            ui.painter().galley(anchor.align_size_within_rect(galley.size(), rect).min, galley, muted);
        }
    }

    /// Paints the names round the cells, and returns the room that is left for those.
    fn axes(&self, ui: &Ui, area: Rect) -> Rect {
        let (painter, palette, [columns, rows]) = (ui.painter(), Palette::current(ui), self.counts());
        let stride = (rows as f32 * 14.0 / (area.height() - 32.0).max(1.0)).ceil() as usize;
        let name =
            |row: usize| (row, text::line(painter, &self.names[1][row], SMALL, palette.muted, area.width() * 0.28));
        let sides: Vec<_> = (0..rows).step_by(stride.max(1)).map(name).collect();
        let left = area.left() + sides.iter().map(|(_, galley)| galley.size().x).fold(0.0, f32::max) + 8.0;
        let (window, width) = ([-0.5, columns as f64 - 0.5], (area.right() - left).max(1.0));
        let foot = NameRow::new(painter, &self.names[0], window, width, area.height() > 110.0);
        let grid = Rect::from_min_size(
            pos2(left, area.top()),
            vec2(width, (area.height() - 4.0 - 14.0 * foot.rows as f32).max(1.0)),
        );
        let ticks =
            foot.ticks.iter().map(|(x, name)| (left + (*x as f32 + 0.5) / columns as f32 * width, name.clone()));
        foot.paint(painter, palette, ticks, area.with_min_y(grid.bottom() + 4.0));
        for (row, galley) in sides {
            let end = grid.lerp_inside(vec2(0.0, (row as f32 + 0.5) / rows as f32)) - vec2(8.0, 0.0);
            painter.galley(Align2::RIGHT_CENTER.anchor_size(end, galley.size()).min, galley, palette.muted);
        }
        grid
    }

    fn cells(&self, ui: &Ui, grid: Rect) {
        let (painter, palette, mut mesh) = (ui.painter(), Palette::current(ui), Mesh::default());
        let counts = [self.blocks[0].len(), self.blocks.len()];
        let size = grid.size() / vec2(counts[0] as f32, counts[1] as f32);
        let mut figures = Vec::new();
        for (y, row) in self.blocks.iter().enumerate() {
            for (x, color) in row.iter().enumerate() {
                let cell = Rect::from_min_size(grid.min + size * vec2(x as f32, y as f32), size);
                if size.min_elem() < 10.0 {
                    mesh.add_colored_rect(cell, color.unwrap_or(palette.raised));
                    continue;
                }
                painter.rect_filled(cell.shrink(1.0), 2, color.unwrap_or(palette.raised));
                if let Some(color) = color.filter(|_| size.x >= 26.0 && size.y >= 16.0 && counts == self.counts()) {
                    let ink = if egui::Rgba::from(color).g() > 0.24 { Color32::BLACK } else { Color32::WHITE };
                    figures.push((
                        cell.center(),
                        painter.layout_no_wrap(text::number(self.value(x, y), None), SMALL, ink),
                    ));
                }
            }
        }
        painter.add(mesh);
        if figures.iter().all(|(_, galley)| galley.size().x <= size.x - 6.0) {
            figures.into_iter().for_each(|(at, galley)| painter.galley(at - galley.size() / 2.0, galley, palette.text));
        }
    }
}

impl Content for Heatmap {
    fn columns(&self) -> u32 {
        6
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some((self.counts()[1] as f32 * 26.0 + 40.0).clamp(110.0, 320.0))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.blocks.is_empty() {
            return note(ui, ui.available_rect_before_wrap(), "No data yet");
        }
        self.legend(ui, stage);
        let area = ui.available_rect_before_wrap();
        let grid = self.axes(ui, area.with_min_y(area.top() + 4.0));
        self.cells(ui, grid);
        let response = ui.interact(grid, ui.id().with("grid"), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Chart"));
        if let Some(pointer) = response.hover_pos() {
            let counts = self.counts();
            let size = grid.size() / vec2(counts[0] as f32, counts[1] as f32);
            let [x, y] = [0, 1].map(|side| (((pointer - grid.min) / size)[side] as usize).min(counts[side] - 1));
            let cell = Rect::from_min_size(grid.min + size * vec2(x as f32, y as f32), size);
            ui.painter().rect_stroke(cell, 3, (1.5, Palette::current(ui).text), StrokeKind::Middle);
            let value = self.value(x, y);
            let row = Row { color: self.color(value), name: &self.names[0][x], value: figure(value, &self.unit) };
            readout::show(ui, pointer, 12.0, &self.names[1][y], &[row]);
        }
    }

    fn markdown(&self) -> String {
        self.tabulation().map(|table| table.markdown()).unwrap_or_default()
    }

    fn tabulation(&self) -> Option<Tabulation> {
        let heads: Vec<_> = [head("", "Value", &self.unit)].into_iter().chain(self.names[0].iter().cloned()).collect();
        let rows = self.names[1].iter().enumerate().map(|(y, name)| {
            [name.clone()].into_iter().chain(self.rows.get(y).into_iter().flatten().map(|value| exact(*value)))
        });
        Some(Tabulation::new(&heads, rows))
    }
}
