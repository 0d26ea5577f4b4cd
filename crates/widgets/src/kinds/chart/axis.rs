//! What the horizontal axis measures, and how numbers read on axes and under the pointer.

use super::{brief, dates::Calendar, series::Span};

#[derive(Default)]
pub enum Axis {
    /// Values in order, counted from 0.
    #[default]
    Index,
    /// With their unit.
    Numbers(String),
    Dates(Calendar),
    /// The nth name stands at n.
    Names(Vec<String>),
}

impl Axis {
    pub fn label(&self, x: f64) -> String {
        match self {
            Self::Index => figure(x, ""),
            Self::Numbers(unit) => figure(x, unit),
            Self::Dates(calendar) => calendar.label(x, false),
            Self::Names(names) => names.get(x as usize).map_or("", |name| brief(name)).into(),
        }
    }

    /// With nothing rounded or cut.
    pub fn exact_label(&self, x: f64) -> String {
        match self {
            Self::Index | Self::Numbers(_) => exact(x),
            Self::Dates(calendar) => calendar.label(x, true),
            Self::Names(names) => names.get(x as usize).cloned().unwrap_or_default(),
        }
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, at any magnitude, that is `rough` or more.
pub fn round_step(rough: f64) -> f64 {
    let magnitude = 10_f64.powf(rough.log10().floor());
    magnitude * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * magnitude >= rough * 0.9999).unwrap_or(10.0)
}

/// A span with some width, however little `span` has.
pub fn widened([low, high]: Span) -> Span {
    let size = low.abs().max(high.abs());
    match high - low {
        _ if low > high || size < 1e-290 => [0.0, 1.0],
        width if width <= size * 1e-13 => [low - size * 0.1, high + size * 0.1],
        _ => [low, high],
    }
}

/// The multiples of `step` in a span, each with as many digits as tell it from the next.
pub fn number_ticks([low, high]: Span, step: f64, unit: &str) -> Vec<(f64, String)> {
    let size = low.abs().max(high.abs());
    let digits = |scale: f64| (-((step / scale).log10() + 1e-9).floor()).clamp(0.0, 15.0) as usize;
    let mut prefixes = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter();
    let (scale, prefix) =
        prefixes.find(|(scale, _)| size >= f64::max(*scale, 1e4) && step >= scale / 10.0).unwrap_or((1.0, ""));
    let label = |value: f64| match size {
        _ if value == 0.0 => "0".into(),
        1e-5..1e15 => format!("{:.*}{prefix}", digits(scale), value / scale),
        _ => format!("{value:.*e}", digits(10_f64.powf(size.log10().floor()))),
    };
    let values = (0..200).map(|index| ((low / step - 1e-6).ceil() + f64::from(index)) * step);
    values
        .take_while(|value| *value <= high + step * 1e-6)
        .map(|value| (value, with_unit(&label(value), unit)))
        .collect()
}

/// To five significant figures, or to the unit if it has more before the point.
pub fn figure(value: f64, unit: &str) -> String {
    let whole = (1e4..1e15).contains(&value.abs());
    let rounded = if whole { value.round() } else { format!("{value:.4e}").parse().unwrap_or(value) };
    if value.is_nan() { "–".into() } else { with_unit(&exact(rounded), unit) }
}

/// A gap is empty.
pub fn exact(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e-5..1e15 => value.to_string(),
        size if size.is_nan() => String::new(),
        _ => format!("{value:e}"),
    }
}

fn with_unit(number: &str, unit: &str) -> String {
    let number = number.replace('-', "−");
    match (unit, number.strip_prefix('−')) {
        ("$" | "€" | "£" | "¥", Some(size)) => format!("−{unit}{size}"),
        ("$" | "€" | "£" | "¥", None) => format!("{unit}{number}"),
        ("" | "%" | "°", _) => number + unit,
        _ => format!("{number} {}", brief(unit)),
    }
}
