//! A value between two limits, on a half circle.

use std::f32::consts::PI;

use canvas_model::Level;
use egui::{Align, Color32, FontId, Painter, Pos2, Rect, Ui, Vec2, pos2, vec2};
use serde_json::Value;

use super::{
    Kind,
    readout::{self, Figure, digits, note_height, read_number, read_words},
};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, fields},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "gauge",
    about: "A value on a half circle from `min` (0) to `max` (100). `level` is ok, warning or error.",
    example: r#"{"value":61,"max":80,"unit":"GB","label":"GPU memory","level":"warning"}"#,
    read,
    append: None,
};

/// The room under the arc for its round ends and its limits.
const LIMITS_ROW: f32 = 24.0;

struct Gauge {
    figure: Figure,
    share: f32,
    limits: [String; 2],
    label: String,
    level: Option<Level>,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let value = read_number(data, &["value"])?;
    if value.is_none() && !fields::is_unknown(data) {
        return Err("A gauge needs a `value`".into());
    }
    let (min, max) = (read_number(data, &["min"])?.unwrap_or(0.0), read_number(data, &["max"])?.unwrap_or(100.0));
    // Halved, so that the widest range does not overflow.
    let span = max / 2.0 - min / 2.0;
    if span <= 0.0 {
        return Err(format!("`max` ({}) must be more than `min` ({})", digits(max), digits(min)));
    }
    let unit = read_words(data, &["unit"], reader);
    let is_percent = unit.is_empty() && data["value"].as_str().is_some_and(|value| value.contains('%'));
    let figure = Figure::of(&value.into(), readout::read_decimals(data), if is_percent { "%" } else { &unit });
    let value = value.unwrap_or(min);
    let beyond = if value > max {
        "above the range"
    } else if value < min {
        "below the range"
    } else {
        ""
    };
    let [label, detail] = ["label", "detail"].map(|name| read_words(data, &[name], reader));
    Ok(Box::new(Gauge {
        figure,
        share: ((value / 2.0 - min / 2.0) / span).clamp(0.0, 1.0) as f32,
        limits: [min, max].map(digits),
        label: readout::joined(&[&label, &detail, beyond], " · "),
        level: readout::read_level(data, reader),
    }))
}

fn paint_arc(painter: &Painter, center: Pos2, radius: f32, thickness: f32, share: f32, color: Color32) {
    let steps = (share * 64.0).ceil().max(1.0);
    let at = |step: f32| center + Vec2::angled(PI * (1.0 + share * step / steps)) * radius;
    if share * radius > 0.1 {
        painter.line((0..=steps as u32).map(|step| at(step as f32)).collect(), (thickness, color));
    }
    for end in [0.0, steps] {
        painter.circle_filled(at(end), thickness / 2.0, color);
    }
}

impl Content for Gauge {
    fn columns(&self) -> u32 {
        3
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(((width / 2.0).min(80.0) + LIMITS_ROW + note_height(&self.label, width)).min(readout::TALLEST))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let below = LIMITS_ROW + note_height(&self.label, ui.available_width());
        readout::fill(ui, stage, (ui.available_width() / 2.0).min(40.0) + below, |ui, rect| {
            let palette = Palette::current(ui);
            let outer = (rect.width() / 2.0).min(rect.height() - below - 4.0).clamp(8.0, 160.0);
            let thickness = (outer * 0.13).max(4.0);
            let (center, radius) = (rect.center() + vec2(0.0, (outer - below + 4.0) / 2.0), outer - thickness / 2.0);
            paint_arc(ui.painter(), center, radius, thickness, 1.0, palette.raised);
            if self.share > 0.0 {
                paint_arc(
                    ui.painter(),
                    center,
                    radius,
                    thickness,
                    self.share,
                    readout::mark_color(palette, self.level),
                );
            }
            let within = Rect::from_center_size(center - vec2(0.0, outer * 0.17), vec2(outer * 1.4, outer * 0.5));
            self.figure.paint(ui, within, outer * 0.38, palette.text, Align::Center);
            for (limit, side) in self.limits.iter().zip([-1.0, 1.0]) {
                let width = (rect.width() / 2.0 - 2.0).min(radius * 2.0 - 8.0);
                let galley = crate::text::line(ui.painter(), limit, FontId::proportional(11.0), palette.muted, width);
                let left = center.x + side * radius - galley.size().x / 2.0;
                let at =
                    pos2(left.min(rect.right() - galley.size().x).max(rect.left()), center.y + thickness / 2.0 + 2.0);
                ui.painter().galley(at, galley, palette.muted);
            }
            readout::paint_note(ui, rect.with_min_y(center.y + LIMITS_ROW), &self.label, Align::Center);
        });
    }

    fn markdown(&self) -> String {
        let range = format!("on a scale of {} to {}", self.limits[0], self.limits[1]);
        readout::summary(&self.label, &self.figure.text(), self.level, &[&range])
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        Some(Headline { name: readout::shown(&self.label).into(), figure: self.figure.headline(), level: self.level })
    }
}
