//! A large figure with its unit, fitted to its room.

use egui::{Align, Align2, Color32, FontId, Rect, Ui, pos2};
use serde_json::Value;

use super::{announce, cents, currency, guess_height, guess_width, joined, paint_words, priced, shown};
use crate::{cards::fields, fonts, text, theme::Palette};

/// A figure is rounded, and words wrap, rather than be smaller than this.
const SMALLEST: f32 = 17.0;

pub struct Figure {
    exact: String,
    /// Ever shorter forms, each marked as rounded.
    rounded: Vec<String>,
    unit: String,
}

impl Figure {
    pub fn words(words: String, unit: &str) -> Self {
        if let Some((exact, rest)) = currency(unit).and_then(|(sign, rest)| Some((priced(&words, sign)?, rest))) {
            return Self { exact, rounded: Vec::new(), unit: rest.into() };
        }
        Self {
            exact: if words.trim().is_empty() { "–".into() } else { words }, rounded: Vec::new(), unit: unit.into()
        }
    }

    /// A string stays as it was written, unless `decimals` asks otherwise.
    pub fn of(value: &Value, decimals: Option<usize>, unit: &str) -> Self {
        let Some(number) = fields::number(value) else { return Self::words(fields::text(value), unit) };
        let exact = match decimals.or(cents(number, unit)) {
            Some(decimals) if number.abs() < 1e15 => grouped(&format!("{number:.decimals$}")),
            _ if value.is_string() => fields::text(value),
            _ if value.is_f64() => digits(number),
            _ => grouped(&value.to_string()),
        };
        let rounded = [6, 4, 3].map(|figures| format!("≈{}", compact(round(number, figures))));
        let is_shorter = |form: &String| form.chars().count() < exact.chars().count();
        let signed = |form: String| currency(unit).and_then(|(sign, _)| priced(&form, sign)).unwrap_or(form);
        Self { rounded: rounded.into_iter().filter(is_shorter).map(signed).collect(), ..Self::words(exact, unit) }
    }

    /// With its unit.
    pub fn text(&self) -> String {
        self.with_unit(&self.exact)
    }

    /// Brief enough to be read from afar.
    pub fn headline(&self) -> String {
        let brief = self.rounded.get(1).filter(|_| self.exact.len() > 12);
        self.with_unit(shown(brief.unwrap_or(&self.exact)))
    }

    fn with_unit(&self, figure: &str) -> String {
        joined(&[figure, &self.unit], if self.unit == "%" { "" } else { " " })
    }

    /// The height that it takes if it must wrap, and else nothing.
    pub fn wrapped_height(&self, width: f32) -> f32 {
        let shortest = shown(self.rounded.last().unwrap_or(&self.exact));
        let guess = guess_width(shortest, SMALLEST) + guess_width(&self.unit, unit_size(SMALLEST));
        if guess <= width && !shortest.contains('\n') {
            return 0.0;
        }
        guess_height(&joined(&[shortest, shown(&self.unit)], " "), SMALLEST, width) + 4.0
    }

    /// Paints it in the middle of `rect`'s height, at a size of no more than `largest`.
    pub fn paint(&self, ui: &mut Ui, rect: Rect, largest: f32, color: Color32, align: Align) {
        let (painter, muted) = (ui.painter().clone(), Palette::current(ui).muted);
        let largest = largest.min(rect.height() * 0.92).max(11.0).floor();
        let smallest = if rect.width() < 100.0 { 11.0 } else { SMALLEST.min(largest) };
        let width = |words: &str, font| text::line(&painter, words, font, color, f32::INFINITY).size().x;
        let is_tabular =
            self.exact.len() < 32 && self.exact.chars().filter(|letter| letter.is_alphabetic()).count() < 3;
        let largest = if is_tabular { largest } else { (largest * 0.75).floor().max(smallest) };
        let widths = |form: &str, size: f32| {
            let widest = if is_tabular { &form.replace(|letter: char| letter.is_ascii_digit(), "0") } else { form };
            let unit = width(&self.unit, FontId::proportional(unit_size(size)));
            (width(widest, fonts::strong(size)), if unit > 0.0 { unit + size * 0.14 } else { 0.0 })
        };
        let mut forms = [&self.exact].into_iter().chain(&self.rounded).filter(|form| !shown(form).contains('\n'));
        let fitting = forms.find_map(|form| {
            let (figure, unit) = widths(shown(form), largest);
            let size = (largest * rect.width() / (figure + unit).max(1.0)).min(largest).floor();
            // The endless digits of a fraction such as 2/3 are not worth shrinking for.
            let is_endless = !self.rounded.is_empty() && form.split_once('.').is_some_and(|(_, tail)| tail.len() > 12);
            (size >= if is_endless { largest * 0.75 } else { smallest }).then_some((form, size))
        });
        let Some((form, size)) = fitting else {
            let words = joined(&[shown(self.rounded.last().unwrap_or(&self.exact)), shown(&self.unit)], " ");
            paint_words(ui, rect.with_min_y(rect.top() + 2.0), &words, fonts::strong(smallest), color, align);
            return;
        };
        let (figure, unit) = widths(form, size);
        let start = pos2(align.align_size_within_range(figure + unit, rect.x_range()).min, rect.center().y);
        let painted = if is_tabular {
            text::paint_figures(&painter, start, Align2::LEFT_CENTER, form, fonts::strong(size), color)
        } else {
            painter.text(start, Align2::LEFT_CENTER, form, fonts::strong(size), color)
        };
        // Inter's baseline lies 0.364 em below the middle of its row.
        let after = pos2(painted.right() + size * 0.14, start.y + 0.364 * (size - unit_size(size)));
        let room = Rect::from_min_max(after, pos2(rect.right() + 6.0, after.y));
        text::paint_line(&painter, room, &self.unit, FontId::proportional(unit_size(size)), muted);
        announce(ui, rect, &self.with_unit(form));
    }
}

fn unit_size(size: f32) -> f32 {
    (size * 0.5).round().max(11.0)
}

pub fn read_decimals(data: &Value) -> Option<usize> {
    fields::number(&data["decimals"]).map(|decimals| (decimals as usize).min(15))
}

/// All of a number's digits, but for the noise of single or double precision arithmetic.
pub fn digits(number: f64) -> String {
    let single = (number as f32).to_string().parse().unwrap_or(number);
    let was_single = f64::from(number as f32) == number && round(single, 6) == single && round(number, 12) != number;
    let clean = match round(number, 15) {
        _ if number.fract() == 0.0 && number.abs() < 1e15 => number,
        _ if was_single => single,
        double if double == round(number, 10) => double,
        _ => number,
    };
    if clean == 0.0 || (1e-6..1e15).contains(&clean.abs()) {
        grouped(&clean.to_string())
    } else {
        format!("{clean:e}").replace('-', "−")
    }
}

fn round(number: f64, figures: usize) -> f64 {
    format!("{number:.*e}", figures - 1).parse().ok().filter(|rounded: &f64| rounded.is_finite()).unwrap_or(number)
}

fn compact(number: f64) -> String {
    let scales = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e4, "k")];
    match scales.into_iter().find(|(from, _)| (*from..1e15).contains(&number.abs())) {
        Some((_, "k")) => digits(number / 1e3) + "k",
        Some((scale, suffix)) => digits(number / scale) + suffix,
        None => digits(number),
    }
}

/// Separates thousands from 10,000 up, so that years and ports stay as they are.
fn grouped(plain: &str) -> String {
    let bare = plain.trim_start_matches('-');
    let whole = bare.find('.').unwrap_or(bare.len());
    let is_negative = bare.len() < plain.len() && bare.contains(|digit| ('1'..='9').contains(&digit));
    let mut text = String::from(if is_negative { "−" } else { "" });
    for (index, digit) in bare.char_indices() {
        if whole > 4 && (1..whole).contains(&index) && (whole - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
