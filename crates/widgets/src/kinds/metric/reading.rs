//! A figure with its label, change, detail and sparkline: a metric, or one tile of a KPI row.

use canvas_model::Level;
use egui::{Align, Align2, Color32, Rect, Ui, vec2};
use egui_phosphor::regular as icon;
use serde_json::Value;

use super::sparkline::Sparkline;
use crate::{
    cards::{Headline, Reader, fields},
    fonts,
    kinds::readout::{self, Figure, NOTE_SIZE, cut, note_height, paint_note, read_words},
    theme::Palette,
};

const FIGURE_ROW: f32 = 40.0;
const LEAST_FIGURE_ROW: f32 = 24.0;
const SPARKLINE: f32 = 40.0;
const LEAST_SPARKLINE: f32 = 16.0;
const ARROW: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Up,
    Down,
    Flat,
}

impl Trend {
    fn named(value: &Value) -> Option<Self> {
        Some(match value.as_str()?.trim().to_lowercase().as_str() {
            "up" | "rising" | "higher" | "increase" => Self::Up,
            "down" | "falling" | "lower" | "decrease" => Self::Down,
            "flat" | "stable" | "steady" | "neutral" => Self::Flat,
            _ => return None,
        })
    }

    fn of_change(change: &str) -> Option<Self> {
        let is_zero = change.contains('0') && !change.contains(|digit| ('1'..='9').contains(&digit));
        match change.chars().next()? {
            _ if is_zero => Some(Self::Flat),
            '+' => Some(Self::Up),
            '-' | '−' => Some(Self::Down),
            _ => None,
        }
    }

    fn word_and_arrow(self) -> (&'static str, &'static str) {
        match self {
            Self::Up => ("up", icon::ARROW_UP_RIGHT),
            Self::Down => ("down", icon::ARROW_DOWN_RIGHT),
            Self::Flat => ("flat", icon::ARROW_RIGHT),
        }
    }
}

pub struct Reading {
    pub figure: Figure,
    pub has_value: bool,
    pub unit: String,
    pub decimals: Option<usize>,
    label: String,
    change: String,
    trend: Option<Trend>,
    detail: String,
    level: Option<Level>,
    /// Whether the change is for the better.
    verdict: Option<Level>,
    sparkline: Option<Sparkline>,
}

impl Reading {
    pub fn read(data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let (unit, decimals) = (read_words(data, &["unit"], reader), readout::read_decimals(data));
        let sparkline = Sparkline::read(data)?;
        let figure = match (&data["value"], sparkline.as_ref().and_then(|line| line.last)) {
            (Value::Array(_) | Value::Object(_), _) => return Err("`value` must be a number or text".into()),
            (Value::Null, Some(last)) => Figure::of(&last.into(), decimals, &unit),
            (Value::Null, None) => Figure::words("–".into(), &unit),
            (Value::Number(_), _) => Figure::of(&data["value"], decimals, &unit),
            _ => Figure::of(&read_words(data, &["value"], reader).into(), decimals, &unit),
        };
        let mut change = match fields::first(data, &["change", "delta"]).as_f64() {
            Some(number) => format!("{}{}", if number > 0.0 { "+" } else { "" }, readout::digits(number)),
            None => read_words(data, &["change", "delta"], reader),
        };
        let (trend, good) = (Trend::named(&data["trend"]), Trend::named(&data["good"]));
        if trend.is_none() && !data["trend"].is_array() {
            // A trend such as "+5%" is a change.
            change = readout::joined(&[&change, &read_words(data, &["trend"], reader)], " ");
        }
        if good.is_none() && !data["good"].is_null() {
            reader.warn(format!(r#"`good` is "up" or "down", not {}"#, readout::quoted(&data["good"])));
        }
        let (trend, level) = (trend.or_else(|| Trend::of_change(&change)), readout::read_level(data, reader));
        let judged = trend.zip(good).and_then(|(trend, good)| match trend {
            _ if trend == good => Some(Level::Success),
            Trend::Flat => None,
            _ => Some(Level::Error),
        });
        Ok(Self {
            has_value: !data["value"].is_null() || sparkline.is_some(),
            label: read_words(data, &["label", "name"], reader),
            detail: read_words(data, &["detail", "description", "subtitle"], reader),
            verdict: judged.or(level),
            figure,
            unit,
            decimals,
            change,
            trend,
            level,
            sparkline,
        })
    }

    /// A tile with no label of its own is named by its `title`.
    pub fn or_labelled(self, label: String) -> Self {
        if self.label.is_empty() { Self { label, ..self } } else { self }
    }

    /// The words beside the arrow.
    fn change_words(&self) -> &str {
        self.trend.filter(|_| self.change.is_empty()).map_or(&self.change, |trend| trend.word_and_arrow().0)
    }

    fn arrow_width(&self) -> f32 {
        if self.trend.is_some() { ARROW } else { 0.0 }
    }

    /// The heights of the change and, unless it fits beside that, of the detail.
    fn footer(&self, width: f32) -> (f32, f32) {
        let [change, detail] = [self.change_words(), &self.detail].map(|words| readout::guess_width(words, NOTE_SIZE));
        let is_beside = change > 0.0 && self.arrow_width() + change + 6.0 + detail <= width;
        let below = if is_beside { 0.0 } else { note_height(&self.detail, width) };
        (note_height(self.change_words(), width - self.arrow_width()), below)
    }

    fn height_with(&self, width: f32, figure: f32, sparkline: f32) -> f32 {
        let ((change, detail), line) = (self.footer(width), self.sparkline.as_ref().map_or(0.0, |_| sparkline));
        note_height(&self.label, width) + self.figure.wrapped_height(width).max(figure) + change + detail + line
    }

    pub fn height(&self, width: f32) -> f32 {
        self.height_with(width, FIGURE_ROW, SPARKLINE)
    }

    pub fn least_height(&self, width: f32) -> f32 {
        self.height_with(width, LEAST_FIGURE_ROW, LEAST_SPARKLINE)
    }

    pub fn paint(&self, ui: &mut Ui, mut rect: Rect, figure: &Figure) {
        let (palette, width) = (Palette::current(ui), rect.width());
        let status = |level: Option<Level>| level.filter(|level| !matches!(level, Level::Debug | Level::Info));
        let color = |level, plain| status(level).map_or(plain, |level| palette.level(level));
        let spare = rect.height() - self.height(width);
        // A little spare room changes nothing, so that the figures of one row have one size.
        let grown = if self.sparkline.is_none() { ((spare - 64.0) * 0.5).clamp(0.0, 40.0) } else { 0.0 };
        let squeezed = rect.height() - self.height_with(width, 0.0, LEAST_SPARKLINE);
        let row = squeezed.clamp(LEAST_FIGURE_ROW, FIGURE_ROW + grown).max(figure.wrapped_height(width));
        readout::paint_label(ui, &mut rect, &self.label);
        let ink =
            color(self.level.filter(|level| *level != Level::Success || self.change_words().is_empty()), palette.text);
        figure.paint(ui, cut(&mut rect, row), 32.0 + grown * 0.8, ink, Align::Min);

        let (change, detail) = self.footer(width);
        if change > 0.0 {
            let row = cut(&mut rect, change);
            let end = self.paint_change(ui, row, color(self.verdict, palette.muted));
            if detail == 0.0 {
                paint_note(ui, row.with_min_x(end + 6.0), &self.detail, Align::Min);
            }
        }
        if detail > 0.0 {
            let room = if self.sparkline.is_some() { rect.with_max_y(rect.top() + detail) } else { rect };
            rect.min.y += paint_note(ui, room, &self.detail, Align::Min);
        }
        if let Some(sparkline) = &self.sparkline {
            let top = (rect.top() + 4.0).max(rect.bottom() - (SPARKLINE - 4.0).max(spare));
            sparkline.paint(ui.painter(), rect.with_min_y(top), readout::mark_color(palette, self.level));
        }
    }

    /// Returns where it ends.
    fn paint_change(&self, ui: &mut Ui, row: Rect, color: Color32) -> f32 {
        if let Some((_, arrow)) = self.trend.map(Trend::word_and_arrow) {
            ui.painter().text(row.min + vec2(-1.0, 7.5), Align2::LEFT_CENTER, arrow, fonts::icons(14.0), color);
        }
        let room = row.with_min_x(row.left() + self.arrow_width());
        let galley = readout::wrap(ui, self.change_words(), fonts::strong(NOTE_SIZE), color, room.size(), Align::Min);
        let end = room.left() + galley.size().x;
        ui.painter().galley(room.min, galley, color);
        readout::announce(ui, row.with_max_x(end), &self.spoken_change());
        end
    }

    fn spoken_change(&self) -> String {
        let word = self.trend.map_or("", |trend| trend.word_and_arrow().0);
        readout::joined(&[word, readout::shown(&self.change)], " ")
    }

    pub fn headline(&self, figure: &Figure) -> Headline {
        Headline { name: readout::shown(&self.label).into(), figure: figure.headline(), level: self.level }
    }

    pub fn markdown(&self) -> String {
        let history = self.sparkline.as_ref().map(Sparkline::summary).unwrap_or_default();
        readout::summary(&self.label, &self.figure.text(), self.level, &[&self.spoken_change(), &self.detail, &history])
    }
}
