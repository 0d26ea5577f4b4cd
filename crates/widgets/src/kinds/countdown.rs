//! The time left until a moment.

use std::time::Duration;

use egui::{Align, Align2, FontId, Rect, Ui, pos2};
use jiff::{Timestamp, Zoned, civil::DateTime, tz::TimeZone};
use serde_json::Value;

use super::{
    Kind,
    readout::{self, Figure, cut, note_height, paint_note, read_words},
};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, fields},
    fonts, text,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "countdown",
    about: "A live count down to `target`, an ISO date or date and time (local, unless it has an offset). `format` is \
            dhms, hms or d.",
    example: r#"{"target":"2030-03-01T17:00:00Z","label":"Code freeze"}"#,
    read,
    append: None,
};

/// Each unit's name, and its seconds.
const UNITS: &[(&str, u64)] = &[("days", 86_400), ("hrs", 3600), ("min", 60), ("sec", 1)];
const PASSED: &str = "Time is up";
const CAPTIONS: f32 = 14.0;

struct Countdown {
    target: Timestamp,
    /// The target, in local time.
    date: String,
    label: String,
    units: &'static [(&'static str, u64)],
}

fn moment(target: &Value) -> Option<Timestamp> {
    if let Some(count) = target.as_f64() {
        // Seconds would not reach this count until the year 5138.
        return Timestamp::from_millisecond(if count.abs() < 1e11 { count * 1000.0 } else { count } as i64).ok();
    }
    let text = target.as_str()?.trim().replace(" UTC", "Z");
    let zoned = || text.parse().or_else(|_| text.parse::<DateTime>()?.to_zoned(TimeZone::system())).ok();
    text.parse().ok().or_else(|| zoned().as_ref().map(Zoned::timestamp))
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let target = moment(fields::first(data, &["target", "date", "deadline"]))
        .ok_or("`target` must be an ISO date, such as 2030-03-01 or 2030-03-01T17:00:00Z")?;
    let units = match read_words(data, &["format"], reader).to_lowercase().as_str() {
        "" | "dhms" => UNITS,
        "dhm" => &UNITS[..3],
        "hms" => &UNITS[1..],
        "d" | "days" => &UNITS[..1],
        _ => {
            reader.warn(format!(
                "The format {} is not dhms, hms or d, so dhms is used",
                readout::quoted(&data["format"])
            ));
            UNITS
        }
    };
    let date = target.to_zoned(TimeZone::system()).strftime("%-d %b %Y, %H:%M %Z").to_string();
    Ok(Box::new(Countdown { target, date, label: read_words(data, &["label"], reader), units }))
}

/// `left` in each of `units`. A second that has begun counts as a whole one, so zero is never shown early.
fn split(left: Duration, units: &[(&'static str, u64)]) -> Vec<(u64, &'static str)> {
    let mut seconds = left.as_secs() + u64::from(left.subsec_nanos() > 0);
    let take = |&(name, length): &(&'static str, u64)| {
        let count = seconds / length;
        seconds %= length;
        (count, if count == 1 && name == "days" { "day" } else { name })
    };
    units.iter().map(take).collect()
}

/// The `most` largest parts, from the first that is not zero.
fn leading<'a>(parts: &'a [(u64, &'a str)], most: usize) -> &'a [(u64, &'a str)] {
    let first = parts.iter().position(|(count, _)| *count > 0).unwrap_or(parts.len() - 1);
    &parts[first..parts.len().min(first + most)]
}

fn spelled(parts: &[(u64, &str)]) -> String {
    parts.iter().map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(" ")
}

fn paint_clock(ui: &mut Ui, rect: Rect, parts: &[(u64, &str)]) {
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let figures: Vec<_> = parts.iter().map(|(count, _)| format!("{count:02}")).collect();
    let ems = figures.iter().map(|figure| figure.len() as f32 * 0.64 + 0.5).sum::<f32>() - 0.5;
    let size = (rect.width() / ems).min((rect.height() - CAPTIONS) * 0.8).max(6.0).floor();
    let (mut left, middle) = (rect.left(), rect.center().y - CAPTIONS / 2.0);
    for (figure, (_, name)) in figures.iter().zip(parts) {
        if left > rect.left() {
            let at = pos2(left - size * 0.25, middle - size * 0.06);
            painter.text(at, Align2::CENTER_CENTER, ":", FontId::proportional(size), palette.muted.gamma_multiply(0.6));
        }
        let font = fonts::strong(size);
        let cell = text::paint_figures(painter, pos2(left, middle), Align2::LEFT_CENTER, figure, font, palette.text);
        let caption = FontId::proportional((size * 0.7).floor().min(11.0));
        painter.text(pos2(cell.center().x, middle + size * 0.52), Align2::CENTER_TOP, name, caption, palette.muted);
        left = cell.right() + size * 0.5;
    }
    readout::announce(ui, rect, &spelled(parts));
}

impl Countdown {
    fn left(&self, now: Timestamp) -> Option<Duration> {
        Duration::try_from(self.target.duration_since(now)).ok().filter(|left| !left.is_zero())
    }

    /// The two largest units that are left now.
    fn roughly(&self) -> String {
        let Some(left) = self.left(Timestamp::now()) else { return PASSED.into() };
        spelled(leading(&split(left, UNITS), 2))
    }

    fn notes_height(&self, width: f32) -> f32 {
        note_height(&self.label, width) + note_height(&self.date, width)
    }
}

impl Content for Countdown {
    fn columns(&self) -> u32 {
        3
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some((self.notes_height(width) + 44.0 + CAPTIONS).min(readout::TALLEST))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let left = self.left(stage.now);
        if let Some(left) = left {
            let (step, nanos) = (u128::from(self.units[self.units.len() - 1].1) * 1_000_000_000, left.as_nanos());
            let until_change = (nanos + 999_999_999) % step + 1;
            stage.draw_again_in(Duration::from_nanos(until_change.min(nanos) as u64));
        }
        let notes = self.notes_height(ui.available_width());
        readout::fill(ui, stage, notes + 24.0 + CAPTIONS, |ui, mut rect| {
            let (ink, spare) = (Palette::current(ui).text, rect.height() - notes - CAPTIONS);
            let figures = spare.min(40.0 + ((spare - 104.0) * 0.5).clamp(0.0, 40.0)).min(rect.width() / 4.0 + 12.0);
            readout::paint_label(ui, &mut rect, &self.label);
            let figure = match left.map(|left| split(left, self.units)).as_deref() {
                None => Figure::words(PASSED.into(), ""),
                Some([(0, _)]) => Figure::words("<1".into(), "day"),
                Some([(count, name)]) => Figure::of(&(*count).into(), None, name),
                Some(parts) if rect.width() < 100.0 => Figure::words(spelled(leading(parts, 1)), ""),
                Some(parts) => {
                    paint_clock(ui, cut(&mut rect, figures + CAPTIONS), parts);
                    paint_note(ui, rect.translate(egui::vec2(0.0, 3.0)), &self.date, Align::Min);
                    return;
                }
            };
            figure.paint(ui, cut(&mut rect, figures), figures * 0.8, ink, Align::Min);
            paint_note(ui, rect, &self.date, Align::Min);
        });
    }

    fn markdown(&self) -> String {
        readout::summary(&self.label, &self.roughly(), None, &[&self.date])
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        Some(Headline { name: readout::shown(&self.label).into(), figure: self.roughly(), level: None })
    }
}
