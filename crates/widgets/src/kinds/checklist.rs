use canvas_model::Level;
use egui::{Align2, FontId, Rect, Sense, StrokeKind, Ui, Vec2, vec2};
use serde_json::Value;

use super::{
    Kind,
    rows::{
        self, Row,
        items::{Item, List, Status, flag},
        plain,
    },
};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, escaped},
    text::{self, grouped},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "checklist",
    about: "Tasks under a progress bar; only you tick them. An item may have `detail`, and `status` (active, warning, \
            failed). `append` adds items.",
    example: r#"{"items":[{"label":"Unit tests pass","checked":true},{"label":"SPL above 0.8","checked":false}]}"#,
    read,
    append: Some(|data, added| Ok(vec![ITEMS.append(data, added, |_| false)?])),
};

const ITEMS: List = List {
    names: &["items", "tasks", "steps", "todos"],
    options: &[],
    item: r#"{"label": "Tag the release", "checked": false}"#,
};

struct Task {
    label: String,
    detail: String,
    status: Status,
}

struct Checklist {
    tasks: Vec<Task>,
    done: usize,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let task = |value| {
        let mut item = Item::new(value);
        let label = item.label(&["label", "text", "title", "name", "task", "content"]).into();
        let ticks = [["checked"], ["done"], ["completed"]].map(|name| item.take(&name, flag));
        let status = item.take(&["status", "state"], |value| Status::of(value.as_str()?)).unwrap_or(Status::Pending);
        let status = if ticks.contains(&Some(true)) { Status::Done } else { status };
        let detail = item.text(&["detail", "description", "note"]);
        item.text(&["id"]);
        Task { label, detail: item.rest(detail).into(), status }
    };
    let tasks: Vec<_> = ITEMS.read(data, reader)?.iter().map(task).collect();
    Ok(Box::new(Checklist { done: tasks.iter().filter(|task| task.status == Status::Done).count(), tasks }))
}

impl Checklist {
    fn tally(&self) -> String {
        format!("{} of {}", grouped(self.done), grouped(self.tasks.len()))
    }

    fn progress(&self, ui: &mut Ui) {
        let (palette, tally) = (Palette::current(ui), self.tally());
        let rect = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover()).0;
        let (painter, font) = (ui.painter(), FontId::proportional(11.5));
        let words =
            text::paint_figures(painter, rect.right_center(), Align2::RIGHT_CENTER, &tally, font, palette.muted);
        rows::name(ui, words, &tally);
        let track = rect.with_max_x(words.left() - 10.0).shrink2(vec2(0.0, 6.0));
        if track.width() > 8.0 {
            let filled = (track.width() * self.done as f32 / self.tasks.len() as f32).max(4.0);
            let color = if self.done == self.tasks.len() { palette.good } else { palette.accent };
            painter.rect_filled(track, 2, palette.raised);
            if self.done > 0 {
                painter.rect_filled(track.with_max_x(track.left() + filled), 2, color);
            }
        }
    }
}

fn tick_box(status: Status, row: &mut Row) {
    let (palette, middle) = (row.palette, row.middle());
    row.name(row.first_line(0.0..=14.0), status.name());
    row.mark(move |painter, rect| {
        let square = Rect::from_center_size(rect.min + vec2(7.0, middle), Vec2::splat(14.0));
        let color = if status == Status::Done { palette.accent } else { status.color(palette) };
        let stroke = |points: &[[f32; 2]], color| {
            painter.line(points.iter().map(|point| square.min + Vec2::from(point)).collect(), (1.5, color));
        };
        painter.rect_stroke(square, 4, (1.2, color), StrokeKind::Inside);
        match status {
            Status::Pending => {}
            Status::Active => _ = painter.rect_filled(square.shrink(4.0), 2, color),
            Status::Warning => stroke(&[[4.0, 7.0], [10.0, 7.0]], color),
            Status::Failed => {
                [[[4.5, 4.5], [9.5, 9.5]], [[9.5, 4.5], [4.5, 9.5]]].iter().for_each(|line| stroke(line, color))
            }
            Status::Done => {
                painter.rect_filled(square, 4, color);
                stroke(&[[3.6, 7.2], [6.0, 9.6], [10.4, 4.6]], palette.card);
            }
        }
    });
}

impl Content for Checklist {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        rows::flow_height(self.tasks.len())
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.tasks.is_empty() {
            return rows::empty(ui, ui.max_rect(), "No items yet");
        }
        self.progress(ui);
        rows::flow(ui, stage, self.tasks.len(), |index, row| {
            let (task, palette) = (&self.tasks[index], row.palette);
            row.pad(3.0);
            tick_box(task.status, row);
            let color = if task.status == Status::Done { palette.muted } else { palette.text };
            row.words(22.0..=row.width, &task.label, plain(12.5, color), true);
            row.words_below(22.0..=row.width, &task.detail, plain(12.0, palette.muted));
        });
    }

    fn markdown(&self) -> String {
        let line = |task: &Task| {
            let (tick, status) = match task.status {
                Status::Done => ('x', String::new()),
                Status::Pending => (' ', String::new()),
                other => (' ', format!(" ({})", other.name())),
            };
            let detail = if task.detail.is_empty() { String::new() } else { format!(": {}", escaped(&task.detail)) };
            format!("- [{tick}] {}{status}{detail}\n", escaped(&task.label))
        };
        self.tasks.iter().map(line).collect()
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        let level = (self.done == self.tasks.len()).then_some(Level::Success);
        (!self.tasks.is_empty()).then(|| Headline { name: String::new(), figure: self.tally(), level })
    }
}
