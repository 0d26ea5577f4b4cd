use egui::{Align, FontId, TextFormat, Ui, vec2};
use serde_json::Value;

use super::{
    Kind,
    rows::{
        self, Row,
        items::{Item, List, Status, moment},
        plain,
    },
};
use crate::{
    cards::{Content, Reader, Stage, escaped},
    fonts,
};

pub(super) const KIND: Kind = Kind {
    name: "timeline",
    about: "Events or stages, in the order given. An event may have `detail`. \
            `status` is done, active, pending, warning or failed. `append` adds events.",
    example: r#"{"events":[{"label":"Build","time":"10:02","status":"done"},{"label":"Evaluate","status":"active"}]}"#,
    read,
    append: Some(|data, added| Ok(vec![EVENTS.append(data, added, |_| false)?])),
};

const EVENTS: List = List {
    names: &["events", "items", "entries", "steps", "milestones"],
    options: &[],
    item: r#"{"label": "Deploy", "time": "10:31", "status": "active"}"#,
};
const TEXT_LEFT: f32 = 22.0;

struct Event {
    label: String,
    time: String,
    detail: String,
    status: Option<Status>,
}

struct Timeline(Vec<Event>);

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let event = |value| {
        let mut item = Item::new(value);
        let label = item.label(&["label", "title", "name", "text", "event"]).into();
        let time = item.take(&["time", "ts", "date", "timestamp", "at"], |time| Some(moment(time))).unwrap_or_default();
        let status = item.take(&["status", "state", "level"], |value| Status::of(value.as_str()?));
        let detail = item.text(&["detail", "description", "body"]);
        item.text(&["id"]);
        Event { label, time: without_zero_seconds(&time), detail: item.rest(detail).into(), status }
    };
    Ok(Box::new(Timeline(EVENTS.read(data, reader)?.iter().map(event).collect())))
}

fn without_zero_seconds(time: &str) -> String {
    match time.strip_suffix(":00 UTC") {
        Some(minute) if minute.contains(':') => format!("{minute} UTC"),
        _ => time.into(),
    }
}

impl Timeline {
    fn rail(&self, index: usize, row: &mut Row) {
        let (status, palette, middle) = (self.0[index].status, row.palette, row.middle());
        let (is_first, is_last) = (index == 0, index + 1 == self.0.len());
        row.mark(move |painter, rect| {
            let (dot, line) = (rect.min + vec2(7.0, middle), (1.0, palette.muted.gamma_multiply(0.35)));
            if !is_first {
                painter.vline(dot.x, rect.top()..=dot.y - 8.0, line);
            }
            if !is_last {
                painter.vline(dot.x, dot.y + 8.0..=rect.bottom(), line);
            }
            if status == Some(Status::Active) {
                painter.circle_filled(dot, 7.0, palette.accent.gamma_multiply(0.25));
            }
            match status {
                Some(Status::Pending) => painter.circle_stroke(dot, 3.2, (1.2, palette.muted)),
                Some(status) => painter.circle_filled(dot, 4.0, palette.mark(status.color(palette))),
                None => painter.circle_filled(dot, 3.0, palette.muted),
            };
        });
        if let Some(status) = status {
            row.name(row.first_line(0.0..=14.0), status.name());
        }
    }
}

impl Content for Timeline {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        rows::flow_height(self.0.len())
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.0.is_empty() {
            return rows::empty(ui, ui.max_rect(), "No events yet");
        }
        rows::flow(ui, stage, self.0.len(), |index, row| {
            let (event, palette, width) = (&self.0[index], row.palette, row.width);
            row.pad(5.0);
            self.rail(index, row);
            let format = match event.status {
                Some(Status::Active) => TextFormat::simple(fonts::strong(12.5), palette.text),
                Some(Status::Pending) => plain(12.5, palette.muted),
                Some(Status::Failed) => plain(12.5, palette.bad),
                _ => plain(12.5, palette.text),
            };
            let time_width = rows::rough_width(&event.time) * 11.5 / 12.5;
            let is_beside = !event.time.is_empty() && time_width < (width * 0.33).max(width - 320.0).min(200.0);
            let right = if is_beside { width - time_width - 12.0 } else { width };
            row.words(TEXT_LEFT..=right, &event.label, format, true);
            if is_beside {
                row.figures(width, Align::Max, &event.time, FontId::proportional(11.5), palette.muted);
                row.name(row.first_line(right..=width), &event.time);
            } else {
                row.words_below(TEXT_LEFT..=width, &event.time, plain(11.5, palette.muted));
            }
            row.words_below(TEXT_LEFT..=width, &event.detail, plain(12.0, palette.muted));
        });
    }

    fn markdown(&self) -> String {
        let line = |event: &Event| {
            let time =
                if event.time.trim().is_empty() { String::new() } else { format!("**{}** ", escaped(&event.time)) };
            let status = event.status.map_or(String::new(), |status| format!(" ({})", status.name()));
            let detail = if event.detail.is_empty() { String::new() } else { format!(": {}", escaped(&event.detail)) };
            format!("- {time}{}{status}{detail}\n", escaped(&event.label))
        };
        self.0.iter().map(line).collect()
    }
}
