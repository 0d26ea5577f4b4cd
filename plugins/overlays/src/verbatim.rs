//! Text that a person may be agreeing to, shown letter for letter.

use std::time::Duration;

use canvas_link::Waker;
use canvas_widgets::theme::Palette;
use egui::{Frame, Label, RichText, ScrollArea, Ui};

/// The second half of a double click must not confirm.
const DEAF_FOR: Duration = Duration::from_millis(450);
const TALLEST: f32 = 200.0;

/// Whether a question that appeared at this time can be answered yet.
pub(crate) fn is_armed(context: &egui::Context, appeared: f64, waker: &Waker) -> bool {
    let left = DEAF_FOR.saturating_sub(Duration::from_secs_f64((context.time() - appeared).max(0.0)));
    if !left.is_zero() {
        waker.wake_after(left);
    }
    left.is_zero()
}

pub(crate) struct Verbatim(Vec<String>);

impl Verbatim {
    /// For a box of this width.
    pub fn new(text: &str, width: f32) -> Self {
        let letters_per_row = (((width - 28.0) / 7.25) as usize).max(8);
        // Letters that do not show, or that reorder the others, could hide part of what is agreed to.
        let visible = |letter: char| match letter {
            '"' | '\'' | '\\' => letter.to_string(),
            _ => letter.escape_debug().to_string(),
        };
        let wrapped = |line: &str| {
            let letters: Vec<_> = line.chars().map(visible).collect::<String>().chars().collect();
            let is_narrow = letters.iter().all(|letter| *letter < '\u{1100}');
            let per_row = if is_narrow { letters_per_row } else { letters_per_row / 2 };
            letters.chunks(per_row).map(String::from_iter).collect::<Vec<_>>()
        };
        Self(text.lines().flat_map(wrapped).collect())
    }

    pub fn show(&self, ui: &mut Ui) {
        let palette = Palette::current(ui);
        let frame = Frame::new().fill(palette.panel).stroke((1.0, palette.border)).corner_radius(6).inner_margin(8);
        frame.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let height = ui.text_style_height(&egui::TextStyle::Monospace);
            let area =
                ScrollArea::vertical().auto_shrink([false, true]).max_height(TALLEST).min_scrolled_height(TALLEST);
            area.show_rows(ui, height, self.0.len(), |ui, rows| {
                for row in &self.0[rows] {
                    ui.add(Label::new(RichText::new(row).monospace().color(palette.text)).extend());
                }
            });
        });
    }
}
