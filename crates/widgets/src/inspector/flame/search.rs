//! Finding spans by their names, their errors and the start of what they were given and gave.

use canvas_digest::{Digest, Glance};
use egui::{Rect, Ui, vec2};
use egui_phosphor::regular as icons;

use crate::{
    cards::Stage,
    inspector::look::{self, SMALL},
    kinds::Controls,
    text::grouped,
    theme::Palette,
};

#[derive(Default)]
pub struct Search {
    field: Controls,
    typed: String,
    /// The digest's version and the words that the next two are for.
    done: (u64, String),
    items: Vec<usize>,
    tally: Vec<u32>,
}

impl Search {
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage, glance: &Glance, mut row: Rect) {
        let field = Rect::from_min_size(
            row.left_center() - vec2(0.0, 10.0),
            vec2((row.width() * 0.5).clamp(60.0, 200.0), 20.0),
        );
        self.field.filter(ui, stage, field, "Find spans", &mut self.typed);
        let (digest, wanted) = (glance.digest, (glance.digest.version, self.typed.trim().to_lowercase()));
        if self.done != wanted && !wanted.1.is_empty() {
            let is_found: Vec<_> = digest.items.iter().map(|item| item.entry.words.contains(&wanted.1)).collect();
            self.items = (0..is_found.len()).filter(|item| is_found[*item]).collect();
            self.tally = digest.flame.tally(|item| is_found[item]);
        }
        self.done = wanted;
        if self.tally(digest).is_none() {
            return;
        }
        row = row.with_min_x(field.right() + 4.0).with_max_x(field.right() + 50.0);
        let (count, place) =
            (self.items.len(), glance.chosen.and_then(|chosen| self.items.binary_search(&chosen).ok()));
        let after = Rect::from_min_size(row.right_top() + vec2(2.0, 0.0), vec2(110.0, row.height()));
        let words = match place {
            Some(place) => format!("{} of {}", grouped(place + 1), grouped(count)),
            None => format!("{} found", grouped(count)),
        };
        look::say(ui, after, &words, SMALL, Palette::current(ui).muted);
        for (icon, name, by) in [(icons::CARET_DOWN, "Next", 1), (icons::CARET_UP, "Previous", count.max(1) - 1)] {
            if look::button(ui, &mut row, icon, name, false).clicked() && count > 0 {
                let first = if name == "Next" { 0 } else { count - 1 };
                look::choose(stage, glance, Some(self.items[place.map_or(first, |place| (place + by) % count)]));
            }
        }
    }

    /// Of the flame's bars, if something is looked for.
    pub fn tally(&self, digest: &Digest) -> Option<&[u32]> {
        (self.done.0 == digest.version && !self.done.1.is_empty()).then_some(&self.tally)
    }
}
