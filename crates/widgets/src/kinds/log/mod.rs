mod lines;

use canvas_model::{Level, Text};
use egui::{Align, Align2, CursorIcon, FontId, Id, Rect, Sense, StrokeKind, Ui, WidgetInfo, WidgetType, vec2};
use egui_phosphor::regular as icons;
use serde_json::Value;

use self::lines::Lines;
use super::{
    Kind,
    rows::{self, CODE_WIDTH, LINE, Row, Scroll, code, items::flag, plain},
};
use crate::{
    cards::{Content, FeedData, Intent, Reader, Stage, fenced, fields},
    fonts, text,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "log",
    about: "Lines that follow their tail. `level` is debug, info, success, warn or error; an entry may be a string. \
            `append` adds entries, and `maxLines` keeps only the newest.",
    example: r#"{"entries":[{"time":"10:30:01","text":"Evaluation started","level":"info"}],"maxLines":500}"#,
    read,
    append: Some(lines::append),
};

/// How far back the line that a person is reading is looked for, when older ones have been dropped.
const SEARCHED: usize = 2000;

struct Log {
    lines: Lines,
    fed: bool,
    follows: bool,
}

#[derive(Default)]
struct Reading {
    scroll: Scroll,
    /// Stands for the first line in sight.
    top: Option<Id>,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let lines = if reader.fed { Lines::default() } else { Lines::read(data, reader)? };
    let follows = flag(fields::first(data, &["autoFollow", "auto_follow"])).unwrap_or(true);
    Ok(Box::new(Log { lines, fed: reader.fed, follows }))
}

impl Log {
    /// Where the numbers end, the times start and the text starts. A narrow log does without numbers.
    fn gutter(&self, width: f32) -> [f32; 3] {
        let times = if self.lines.time_length == 0 { 0.0 } else { self.lines.time_length as f32 * CODE_WIDTH + 10.0 };
        let digits = self.lines.entries.max(10).ilog10() + 1;
        let numbers = if width < 280.0 { 0.0 } else { digits as f32 * CODE_WIDTH };
        let start = if numbers > 0.0 { numbers + 10.0 } else { 0.0 };
        let icon = if self.lines.has_levels && numbers > 0.0 { 18.0 } else { 0.0 };
        [numbers, start, start + if times > width * 0.35 { 0.0 } else { times } + icon]
    }

    fn fill<'a>(&'a self, index: usize, row: &mut Row<'a>) {
        let (line, palette, [numbers, times, left]) = (&self.lines.all[index], row.palette, self.gutter(row.width));
        let color = if line.level == Level::Info { palette.text } else { palette.level(line.level) };
        let icon = match line.level {
            Level::Success => Some(icons::CHECK),
            Level::Warning => Some(icons::WARNING),
            Level::Error => Some(icons::X_CIRCLE),
            Level::Debug | Level::Info => None,
        };
        row.shade = (line.level == Level::Error).then(|| color.gamma_multiply(0.08));
        if let Some(number) = line.number.filter(|_| numbers > 0.0) {
            row.figures(numbers, Align::Max, number.to_string(), FontId::monospace(10.5), palette.muted);
            icon.into_iter().for_each(|icon| row.icon(left - 12.0, icon, 12.0, color));
        }
        let (time, words) = (self.lines.short_time(index), self.lines.text(index));
        if time.is_empty() || left - times > self.lines.time_length as f32 * CODE_WIDTH {
            row.words(times..=row.width, time, code(palette.muted), false);
            row.words(left..=row.width, words, code(color), true);
        } else {
            row.words(left..=row.width, time, code(palette.muted), true);
            row.words_below(left..=row.width, words, code(color));
        }
    }

    fn show_lines(&self, ui: &mut Ui, stage: &mut Stage, area: Rect, reading: &mut Reading) {
        let count = self.lines.all.len();
        let mark = |index: usize| {
            let line = |index| (index < count).then(|| (self.lines.time(index), self.lines.text(index)));
            Id::new((line(index), line(index + 1)))
        };
        let scroll = &mut reading.scroll;
        if scroll.left_tail && scroll.top > 0 {
            let moved = (0..=scroll.top).rev().take(SEARCHED).find(|index| Some(mark(*index)) == reading.top);
            scroll.top = moved.unwrap_or(scroll.top);
        }
        scroll.show(ui, stage, area, count, |index, row| self.fill(index, row));
        reading.top = Some(mark(scroll.top));
        if count == 0 {
            rows::empty(ui, area, "No entries yet");
        }
    }
}

/// The text layers of a world, in order of time. A click on a line goes to its moment.
fn show_feeds(ui: &mut Ui, stage: &mut Stage, area: Rect, scroll: &mut Scroll) {
    let mut lines: Vec<(f64, &Text)> = Vec::new();
    for feed in stage.feeds {
        let FeedData::Lines(rows) = &feed.data else {
            let problem = format!("A log needs text layers, and {:?} is not one", feed.path);
            ui.colored_label(Palette::current(ui).warning, problem);
            return;
        };
        lines.extend(rows);
    }
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    let clock = lines.last().map_or(String::new(), |(seconds, _)| text::clock(*seconds));
    let left = rows::rough_width(&clock) + 8.0;
    let clicked = scroll.show(ui, stage, area, lines.len(), |index, row| {
        let ((seconds, line), palette) = (lines[index], row.palette);
        let color = if line.level == Level::Info { palette.text } else { palette.level(line.level) };
        row.clickable = true;
        row.figures(0.0, Align::Min, text::clock(seconds), FontId::proportional(12.0), palette.muted);
        row.words(left..=row.width, &line.text, plain(12.5, color), row.width > 200.0);
    });
    stage.state.intents.extend(clicked.map(|index| Intent::Seek(lines[index].0)));
}

/// Returns whether it was clicked.
fn tail_button(ui: &Ui, area: Rect) -> bool {
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let rect = Align2::RIGHT_BOTTOM.anchor_size(area.right_bottom(), vec2(area.width().min(66.0), 22.0));
    let response = ui.interact(rect, ui.id().with("tail"), Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, "Latest"));
    let edge = if response.hovered() { palette.accent } else { palette.border };
    painter.rect(rect, 11, palette.raised, (1.0, edge), StrokeKind::Inside);
    let arrow = rect.left_center() + vec2(13.0, 0.0);
    painter.text(arrow, Align2::CENTER_CENTER, icons::ARROW_DOWN, fonts::icons(11.0), palette.accent);
    text::paint_line(painter, rect.with_min_x(arrow.x + 9.0), "Latest", FontId::proportional(11.5), palette.text);
    response.clicked()
}

impl Content for Log {
    fn columns(&self) -> u32 {
        if self.fed { 4 } else { 6 }
    }

    fn height(&self, width: f32) -> Option<f32> {
        let room = width - self.gutter(width)[2];
        let lines = (0..self.lines.all.len().min(14)).map(|index| rows::code_lines(self.lines.text(index), room));
        Some(lines.sum::<f32>().clamp(4.0, 14.0) * LINE)
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        // Whole lines only, so that the tail does not leave half a line under the title.
        let mut area = ui.available_rect_before_wrap();
        area.set_height((area.height() / LINE + 0.01).floor().max(1.0) * LINE);
        stage.remember(ui.id(), |reading: &mut Reading, stage| {
            reading.scroll.follows_tail = self.follows;
            if self.fed {
                show_feeds(ui, stage, area, &mut reading.scroll);
            } else {
                self.show_lines(ui, stage, area, reading);
            }
            if reading.scroll.left_tail && tail_button(ui, area) {
                reading.scroll.jump_to(usize::MAX);
                reading.scroll.left_tail = false;
                ui.ctx().request_repaint();
            }
        });
    }

    fn markdown(&self) -> String {
        let line = |(index, line): (usize, &lines::Line)| {
            let level = match line.level {
                _ if line.number.is_none() => "",
                Level::Info => "",
                Level::Debug => "DEBUG ",
                Level::Success => "OK ",
                Level::Warning => "WARN ",
                Level::Error => "ERROR ",
            };
            let time = self.lines.time(index);
            format!("{time}{}{level}{}\n", if time.is_empty() { "" } else { " " }, self.lines.text(index))
        };
        if self.fed {
            return "The text layers of a world.".into();
        }
        fenced("text", &self.lines.all.iter().enumerate().map(line).collect::<String>())
    }
}
