mod patch;

use egui::{Align, Align2, FontId, Rect, TextFormat, Ui, vec2};
use egui_phosphor::regular as icons;

use self::patch::{Patch, Sort};
use super::{
    Kind,
    rows::{self, CODE_WIDTH, LINE, Row, Scroll, code},
};
use crate::{
    cards::{Content, Stage, escaped, fenced},
    fonts,
    text::{self, grouped},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "diff",
    about: "Changes to files: `diff` is the text of a unified diff. Or give `hunks`: \
            [{header, lines: [{type: add, remove or context, text}]}].",
    example: r#"{"filename":"planner.toml","diff":"@@ -4,2 +4,2 @@\n [costs]\n-inflation = 0.20\n+inflation = 0.35"}"#,
    read: |data, reader| Ok(Box::new(Patch::read(data, reader)?)),
    append: None,
};

const SUMMARY_HEIGHT: f32 = 26.0;
const MOST_LINES: usize = 22;

impl Patch {
    /// The width of one column of line numbers.
    fn number_width(&self, width: f32) -> f32 {
        let digits = self.highest_number.max(10).ilog10() + 1;
        let wanted = digits as f32 * CODE_WIDTH + 8.0;
        if self.highest_number == 0 || wanted > width / 6.0 { 0.0 } else { wanted }
    }

    /// The file's name, and how many lines it gained and lost.
    fn summary(&self, ui: &Ui, mut rect: Rect) {
        let (painter, palette) = (ui.painter(), Palette::current(ui));
        for (sign, count, color) in [('−', self.removed, palette.bad), ('+', self.added, palette.good)] {
            let (words, color) = (format!("{sign}{}", grouped(count)), if count == 0 { palette.muted } else { color });
            let place =
                painter.text(rect.right_center(), Align2::RIGHT_CENTER, &words, FontId::proportional(12.0), color);
            rows::name(ui, place, &words);
            rect.max.x = place.left() - 8.0;
        }
        if !self.name.is_empty() && rect.width() > 40.0 {
            painter.text(rect.left_center(), Align2::LEFT_CENTER, icons::FILE, fonts::icons(14.0), palette.muted);
            let place = text::paint_line(
                painter,
                rect.with_min_x(rect.left() + 20.0),
                &self.name,
                fonts::strong(12.5),
                palette.text,
            );
            rows::name(ui, place, &self.name[..self.name.floor_char_boundary(400)]);
        }
    }

    fn fill<'a>(&'a self, index: usize, row: &mut Row<'a>) {
        let (line, words, palette) = (&self.lines[index], self.texts.get(index), row.palette);
        let column = self.number_width(row.width);
        let left = 2.0 * column + 14.0;
        match line.sort {
            Sort::File => {
                row.pad(4.0);
                row.words(0.0..=row.width, words, TextFormat::simple(fonts::strong(12.0), palette.text), true);
            }
            Sort::Hunk => {
                row.shade = Some(palette.accent.gamma_multiply(0.08));
                row.words(0.0..=row.width, words, code(palette.muted), true);
            }
            Sort::Note => _ = row.words(left..=row.width, words, code(palette.muted), true),
            Sort::Context | Sort::Added | Sort::Removed => {
                if line.sort != Sort::Context {
                    let color = if line.sort == Sort::Added { palette.good } else { palette.bad };
                    row.shade = Some(color.gamma_multiply(0.11));
                    row.words(2.0 * column..=left, line.sort.sign(), code(color), false);
                }
                for (right, number) in [column, 2.0 * column].into_iter().zip(line.numbers) {
                    if let Some(number) = number.filter(|_| column > 0.0) {
                        row.figures(
                            right - 8.0,
                            Align::Max,
                            number.to_string(),
                            FontId::monospace(10.5),
                            palette.muted,
                        );
                    }
                }
                row.words(left..=row.width, words, code(palette.text), true);
            }
        }
    }
}

impl Content for Patch {
    fn columns(&self) -> u32 {
        6
    }

    fn height(&self, width: f32) -> Option<f32> {
        let room = width - 2.0 * self.number_width(width) - 14.0;
        let height = |index: usize| {
            let padding = if self.lines[index].sort == Sort::File { 8.0 } else { 0.0 };
            rows::code_lines(self.texts.get(index), room) * LINE + padding
        };
        let lines: f32 = (self.first_shown()..self.lines.len()).take(MOST_LINES).map(height).sum();
        Some(SUMMARY_HEIGHT + lines.clamp(2.0 * LINE, MOST_LINES as f32 * LINE))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let (whole, first) = (ui.available_rect_before_wrap(), self.first_shown());
        self.summary(ui, Rect::from_min_size(whole.min, vec2(whole.width(), SUMMARY_HEIGHT - 4.0)));
        let (area, count) = (whole.with_min_y(whole.top() + SUMMARY_HEIGHT), self.lines.len() - first);
        if count == 0 {
            return rows::empty(ui, area, "No changes");
        }
        stage.remember(ui.id(), |scroll: &mut Scroll, stage| {
            scroll.show(ui, stage, area, count, |index, row| self.fill(first + index, row));
        });
    }

    fn markdown(&self) -> String {
        let name = if self.name.trim().is_empty() { String::new() } else { format!("**{}**\n\n", escaped(&self.name)) };
        name + &fenced("diff", &self.source)
    }
}
