//! One figure, from the agent or from a world's layer.

mod reading;
mod sparkline;

use canvas_model::Addition;
use egui::Ui;
use serde_json::{Value, json};

pub(super) use self::reading::Reading;
use super::{
    Kind,
    readout::{self, Figure},
};
use crate::{
    cards::{Content, Feed, FeedData, Headline, Reader, Stage, fields},
    text,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "metric",
    about: "One figure: `value` is a number or any short text. Also `label`, `decimals`, `trend` (up, down, flat) and \
            `level` (ok, warning, error). A change is grey unless `good` names the better direction. `append` takes \
            numbers for the sparkline, whose last number is the figure if there is no `value`.",
    example: r#"{"value":94.2,"unit":"%","change":"+1.8","good":"up","detail":"since Monday","sparkline":[90,92.4,91,94.2]}"#,
    read,
    append: Some(append),
};

struct Metric(Reading);

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let reading = if data.is_object() { data } else { &json!({ "value": data }) };
    let reading = Reading::read(reading, reader)?;
    if !reading.has_value && !reader.fed && !fields::is_unknown(data) {
        return Err("A metric needs a `value`".into());
    }
    Ok(Box::new(Metric(reading)))
}

fn append(data: &Value, more: Value) -> Result<Vec<Addition>, String> {
    let more =
        if more.is_object() { fields::first(&more, &["sparkline", "history", "values", "value"]) } else { &more };
    let items = more.as_array().cloned().unwrap_or_else(|| vec![more.clone()]);
    if more.is_null() || !items.iter().all(|item| item.is_null() || fields::number(item).is_some()) {
        return Err("A metric's `append` is numbers for its sparkline, such as [94.2, 95]".into());
    }
    if !data.is_object() || !(data["sparkline"].is_null() || data["sparkline"].is_array()) {
        return Err(r#"To take `append`, a metric's data must be like {"value": 1, "sparkline": [0, 1]}"#.into());
    }
    Ok(vec![Addition { list: format!("/{}", sparkline::field(data)), items, keep: None }])
}

impl Metric {
    /// The layer's value at the playhead, if there is a layer.
    fn live(&self, feeds: &[Feed]) -> Result<Option<Figure>, String> {
        let Some(feed) = feeds.first() else { return Ok(None) };
        let FeedData::Series { points, .. } = &feed.data else {
            return Err(format!("A metric needs a scalar layer, and {:?} is not one", feed.path));
        };
        let value = points.last().map_or(f64::NAN, |[_, value]| *value);
        let unit = if self.0.unit.is_empty() { feed.unit } else { &self.0.unit };
        Ok(Some(Figure::words(text::number(value, self.0.decimals.or(readout::cents(value, unit))), unit)))
    }
}

impl Content for Metric {
    fn columns(&self) -> u32 {
        3
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(self.0.height(width).clamp(readout::USUAL_HEIGHT, readout::TALLEST))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        match self.live(stage.feeds) {
            Ok(live) => readout::fill(ui, stage, self.0.least_height(ui.available_width()), |ui, rect| {
                self.0.paint(ui, rect, live.as_ref().unwrap_or(&self.0.figure));
            }),
            Err(problem) => _ = ui.colored_label(Palette::current(ui).warning, problem),
        }
    }

    fn markdown(&self) -> String {
        self.0.markdown()
    }

    fn headline(&self, feeds: &[Feed]) -> Option<Headline> {
        Some(self.0.headline(self.live(feeds).ok()?.as_ref().unwrap_or(&self.0.figure)))
    }
}
