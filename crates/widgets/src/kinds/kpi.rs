//! A row of figures, which wraps.

use egui::{Rect, Ui, vec2};
use serde_json::Value;

use super::{Kind, metric::Reading, readout};
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, fields},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "kpi",
    about: "A row of figures in one card. Each tile takes a metric's fields.",
    example: r#"{"tiles":[{"label":"Builds","value":128},{"label":"Median time","value":6.4,"unit":"min","change":"-8%","good":"down"}]}"#,
    read,
    append: None,
};

const NARROWEST_TILE: f32 = 112.0;
const GAP: egui::Vec2 = vec2(28.0, 16.0);
/// Of this many tiles, the tallest sets the height of all.
const MEASURED: usize = 48;

struct Tiles(Vec<Reading>);

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let alone = data.get("value").map(|_| std::slice::from_ref(data));
    let tiles = fields::list(data, &["tiles", "items", "metrics", "kpis"]).or(alone);
    let tiles = tiles.ok_or("A kpi needs a list of `tiles`")?.iter().enumerate().map(|(index, tile)| {
        let reading = Reading::read(tile, reader).map_err(|reason| format!("In `tiles[{index}]`, {reason}"))?;
        // A null value is one that is not known yet.
        if !reading.has_value && tile.get("value").is_none() {
            return Err(format!("`tiles[{index}]` needs a `value`"));
        }
        Ok(reading.or_labelled(readout::read_words(tile, &["title"], reader)))
    });
    Ok(Box::new(Tiles(tiles.collect::<Result<_, String>>()?)))
}

impl Tiles {
    /// How many tiles lie across and down, and the size of each. Rows are as even as can be: 3 and 3, not 5 and 1.
    fn grid(&self, width: f32) -> (usize, usize, egui::Vec2) {
        let (count, most) = (self.0.len().max(1), ((width + GAP.x) / (NARROWEST_TILE + GAP.x)) as usize);
        let down = count.div_ceil(most.max(1));
        let across = count.div_ceil(down);
        let width = (width + GAP.x) / across as f32 - GAP.x;
        let height = self.0.iter().take(MEASURED).map(|tile| tile.height(width)).fold(40.0, f32::max);
        (across, down, vec2(width, height.min(readout::TALLEST)))
    }

    fn whole_height(&self, width: f32) -> f32 {
        let (_, down, tile) = self.grid(width);
        down as f32 * (tile.y + GAP.y) - GAP.y + 8.0
    }
}

impl Content for Tiles {
    fn columns(&self) -> u32 {
        (self.0.len().min(4) as u32 * 3).max(3)
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(self.whole_height(width).min(self.tallest()))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.0.is_empty() {
            ui.weak("No figures yet");
            return;
        }
        readout::fill(ui, stage, self.whole_height(ui.available_width()), |ui, rect| {
            let (rect, hairline) = (rect.shrink2(vec2(0.0, 4.0)), (1.0, Palette::current(ui).border));
            let (across, down, tile) = self.grid(rect.width());
            let pitch = vec2(tile.x + GAP.x, (rect.height() + GAP.y) / down as f32);
            let first = ((ui.clip_rect().top() - rect.top()) / pitch.y) as usize * across;
            for (index, reading) in self.0.iter().enumerate().skip(first) {
                let (column, row) = (index % across, index / across);
                let cell = Rect::from_min_size(rect.min + pitch * vec2(column as f32, row as f32), pitch - GAP);
                if cell.top() > ui.clip_rect().bottom() {
                    break;
                }
                if column > 0 {
                    ui.painter().vline(cell.left() - GAP.x / 2.0, cell.y_range(), hairline);
                }
                reading.paint(ui, cell, &reading.figure);
            }
        });
    }

    fn markdown(&self) -> String {
        self.0.iter().map(|tile| format!("- {}\n", tile.markdown())).collect()
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        self.0.first().map(|tile| tile.headline(&tile.figure))
    }
}
