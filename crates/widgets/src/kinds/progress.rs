//! How far along one task is.

use canvas_model::Level;
use egui::{Align, Ui};
use serde_json::Value;

use super::{
    Kind,
    readout::{self, Figure, cut, digits, note_height, paint_note, read_number, read_words},
};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, fields},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "progress",
    about: "A bar for one task: `percentage` from 0 to 100, or `value` and `total`. Also `unit`, `detail` and `level`.",
    example: r#"{"label":"Evaluating","value":310,"total":500,"unit":"episodes","eta":"12 min"}"#,
    read,
    append: None,
};

const BAR: f32 = 6.0;
const BAR_ROW: f32 = BAR + 7.0;

struct Progress {
    label: String,
    figure: Figure,
    share: f32,
    /// The count, the time left and the detail.
    note: String,
    level: Option<Level>,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let given = read_number(data, &["percentage", "percent", "progress"])?;
    let (value, total) = (read_number(data, &["value", "current", "done"])?, read_number(data, &["total", "max"])?);
    let percentage = match (given, value, total) {
        (Some(percentage), ..) | (_, Some(percentage), None) => percentage,
        (_, Some(0.0), Some(0.0)) => 0.0,
        // Rounded down, so that only what is finished reads 100%.
        (_, Some(value), Some(total)) if total > 0.0 && (value / total * 1000.0).is_finite() => {
            (value / total * 1000.0 + 1e-9).floor() / 10.0
        }
        (_, Some(_), _) => return Err("`total` must be more than 0".into()),
        _ if fields::is_unknown(data) => 0.0,
        _ => return Err("A progress needs a `percentage`, or a `value` and a `total`".into()),
    };
    let (unit, eta) = (read_words(data, &["unit"], reader), read_words(data, &["eta"], reader));
    let count = match (value, total) {
        (Some(value), Some(total)) => format!("{} of {} {unit}", digits(value), digits(total)),
        (Some(value), None) if given.is_some() => format!("{} {unit}", digits(value)),
        (None, Some(total)) => format!("of {} {unit}", digits(total)),
        _ => String::new(),
    };
    let is_bare = !eta.is_empty() && !["eta", "left", "remaining"].iter().any(|word| eta.to_lowercase().contains(word));
    let eta = if is_bare { format!("ETA {eta}{}", if data["eta"].is_number() { " s" } else { "" }) } else { eta };
    Ok(Box::new(Progress {
        label: read_words(data, &["label", "text"], reader),
        figure: Figure::of(&given.or(value).map(|_| percentage).into(), readout::read_decimals(data), "%"),
        share: (percentage / 100.0).clamp(0.0, 1.0) as f32,
        note: readout::joined(&[count.trim_end(), &eta, &read_words(data, &["detail"], reader)], " · "),
        level: readout::read_level(data, reader).or((percentage == 100.0).then_some(Level::Success)),
    }))
}

impl Progress {
    /// Of all but the figure.
    fn other_height(&self, width: f32) -> f32 {
        note_height(&self.label, width) + BAR_ROW + note_height(&self.note, width)
    }
}

impl Content for Progress {
    fn columns(&self) -> u32 {
        3
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some((self.other_height(width) + 40.0).clamp(readout::USUAL_HEIGHT, readout::TALLEST))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        readout::fill(ui, stage, self.other_height(ui.available_width()) + 15.0, |ui, mut rect| {
            let (palette, width) = (Palette::current(ui), rect.width());
            let row = (rect.height() - self.other_height(width)).min(40.0);
            readout::paint_label(ui, &mut rect, &self.label);
            self.figure.paint(ui, cut(&mut rect, row), 32.0, palette.text, Align::Min);
            let track = cut(&mut cut(&mut rect, BAR_ROW), BAR).translate(egui::Vec2::Y);
            ui.painter().rect_filled(track, 3, palette.raised);
            if self.share > 0.0 {
                let done = track.with_max_x(track.left() + (width * self.share).max(BAR));
                ui.painter().rect_filled(done, 3, readout::mark_color(palette, self.level));
            }
            paint_note(ui, rect, &self.note, Align::Min);
        });
    }

    fn markdown(&self) -> String {
        readout::summary(&self.label, &self.figure.text(), self.level, &[&self.note])
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        Some(Headline { name: readout::shown(&self.label).into(), figure: self.figure.headline(), level: self.level })
    }
}
