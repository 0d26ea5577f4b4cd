//! Charts. `source` finds the series in an agent's data, `reading` lays them on an axis, and `plot` draws them.
//! Pies and heat maps have no axis to zoom, and stand apart.

mod append;
mod axis;
mod bars;
mod dates;
mod fed;
mod frame;
mod heatmap;
mod histogram;
mod hover;
mod legend;
mod lines;
mod pie;
mod plot;
mod reading;
mod readout;
mod scatter;
mod series;
mod sideways;
mod source;
mod tabulate;
mod view;

pub(crate) use self::axis::round_step;
use std::sync::Arc;

use egui::{Align, Color32, FontId, Galley, Painter, Rect, Ui, UiBuilder, text::LayoutJob};
use serde_json::Value;

use self::{fed::Fed, heatmap::Heatmap, pie::Pie};
use super::Kind;
use crate::{
    cards::{Content, Reader, fields},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "chart",
    about: "type: line, area, bar, stacked_bar, pie, donut, scatter, histogram, heatmap or sparkline. A series has \
        values (one per label; null is a gap) or points ([x,y] or {ts,value}; ISO dates make a time axis), and may have \
        unit and a hex color. Also x_label, y_label, y_min, y_max. bar: horizontal. pie: series [{label,value}]. histogram: raw values, \
        bins. heatmap: values as rows, x_labels, y_labels. append: {label,values:[one per series]} or {series,points}.",
    example: r#"{"type":"line","unit":"min","labels":["Mon","Tue","Wed"],"series":[{"name":"Build","values":[6.2,5.8,4.9]},{"name":"Tests","values":[11,12.5,9]}]}"#,
    read,
    append: Some(append::append),
};

const SMALL: FontId = FontId::proportional(11.0);
const LABEL: FontId = FontId::proportional(11.5);

#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    #[default]
    Line,
    Area,
    Bar,
    StackedBar,
    Pie,
    Donut,
    Scatter,
    Histogram,
    Heatmap,
    Sparkline,
}

impl Form {
    fn of(data: &Value) -> Result<Self, String> {
        let (name, word, _) = type_of(data);
        Ok(match &word[..] {
            "" if data["horizontal"] == true => Self::Bar,
            "" | "line" => Self::Line,
            "area" => Self::Area,
            "bar" | "column" if data["stacked"] == true => Self::StackedBar,
            "bar" | "column" | "groupedbar" => Self::Bar,
            "stackedbar" | "stackedcolumn" => Self::StackedBar,
            "pie" => Self::Pie,
            "donut" | "doughnut" => Self::Donut,
            "scatter" => Self::Scatter,
            // With labels, the values have been counted already.
            "histogram" if data["labels"].is_array() => Self::Bar,
            "histogram" => Self::Histogram,
            "heatmap" => Self::Heatmap,
            "sparkline" => Self::Sparkline,
            _ => {
                let known = "line, area, bar, stacked_bar, pie, donut, scatter, histogram, heatmap or sparkline";
                return Err(format!("A chart's type is {known}, and not {:?}", brief(&name)));
            }
        })
    }

    fn has_bars(self) -> bool {
        matches!(self, Self::Bar | Self::StackedBar | Self::Histogram)
    }

    /// The fields that it reads besides its values and those that every form reads.
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Pie | Self::Donut => &["colors"],
            Self::Heatmap => &["x_labels", "y_labels", "y", "columns", "matrix", "rows", "z", "min", "max"],
            Self::Histogram => &["colors", "bins", "x_label", "y_label", "y_min", "y_max"],
            Self::Bar | Self::StackedBar => {
                &["colors", "stacked", "horizontal", "x_label", "x_unit", "y_label", "y_min", "y_max"]
            }
            _ => &["colors", "x_label", "x_unit", "y_label", "y_min", "y_max"],
        }
    }
}

/// The type as it was written; as one plain word; and whether it was a name for horizontal bars.
fn type_of(data: &Value) -> (String, String, bool) {
    let name = fields::text(fields::first(data, &["chart_type", "chartType", "type"]));
    let word: String = name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
    let word = word.trim_end_matches("chart").trim_end_matches("plot").trim_end_matches('s');
    let upright = word.replace("horizontal", "").replace("hbar", "bar").replace("barh", "bar");
    let is_horizontal = upright != word && upright.contains("bar");
    let word = if is_horizontal { upright.replace("barstacked", "stackedbar") } else { word.into() };
    (name, word, is_horizontal)
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let form = Form::of(data)?;
    let common = ["type", "chart_type", "chartType", "title", "name", "unit", "color"];
    let known = [&common, source::SERIES, source::LISTS, source::LABELS, form.options()].concat();
    warn_of_unread(data, &known, "this type of chart", reader);
    Ok(match form {
        _ if reader.fed => Box::new(Fed::read(form, data, reader)),
        Form::Pie | Form::Donut => Box::new(Pie::read(form == Form::Donut, data, reader)?),
        Form::Heatmap => Box::new(Heatmap::read(data, reader)?),
        _ => Box::new(reading::plot(form, data, reader)?),
    })
}

fn warn_of_unread(object: &Value, known: &[&str], what: &str, reader: &mut Reader) {
    let given = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != false);
    let unread: Vec<_> =
        given.filter(|(key, _)| !known.contains(&&key[..])).map(|(key, _)| brief(key)).take(8).collect();
    if !unread.is_empty() {
        reader.warn(format!("These are not fields of {what}, and are not drawn: {}", unread.join(", ")));
    }
}

/// As much of an agent's text as a label or a message has use for.
fn brief(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

/// A name on up to `lines` lines, in whatever colour it is painted with.
fn wrapped(painter: &Painter, name: &str, font: FontId, width: f32, lines: usize, align: Align) -> Arc<Galley> {
    let mut job = LayoutJob::simple(brief(name).into(), font, Color32::PLACEHOLDER, width.max(0.0));
    (job.wrap.max_rows, job.wrap.break_anywhere, job.halign) = (lines, lines == 1, align);
    job.break_on_newline = false;
    painter.layout_job(job)
}

/// The agent's colour if it can be seen on the card, or else the palette's, shaded on each further round.
fn color(palette: &Palette, index: usize, own: Option<Color32>) -> Color32 {
    let (round, base) = (index / palette.series.len(), palette.series[index % palette.series.len()]);
    match own {
        Some(own) if (own.intensity() - palette.card.intensity()).abs() < 0.15 => own.lerp_to_gamma(palette.text, 0.4),
        Some(own) => own,
        None => [base, base.lerp_to_gamma(palette.card, 0.45), base.lerp_to_gamma(palette.text, 0.4)][round % 3],
    }
}

/// Says why there is nothing to draw, in the middle of `area`.
fn note(ui: &mut Ui, area: Rect, words: &str) {
    ui.new_child(UiBuilder::new().max_rect(area)).centered_and_justified(|ui| ui.weak(words));
}
