mod drawing;
mod look;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use egui::{Color32, Pos2, Rect, ScrollArea, Sense, Ui, Vec2, WidgetInfo, WidgetType, emath::GuiRounding, pos2, vec2};
use image::RgbaImage;
use serde_json::Value;

use self::drawing::Drawing;
use super::{
    Kind,
    document::{Block, Document},
};
use crate::{
    cards::{
        Content, Reader, Stage, Texture, fenced, fields,
        print::{self, Inset},
    },
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "diagram",
    about: "Mermaid: flowchart, sequence, state, class, ER, gantt, mindmap and others. Up to 300 nodes and edges; best with 20 edges or fewer.",
    example: r#"{"mermaid":"flowchart LR\n  Sense --> Plan --> Act"}"#,
    read,
    append: None,
};

/// In points to the diagram's unit. It shrinks to fit only while its text stays legible, and then it scrolls.
const SMALLEST: f32 = 0.7;
const LARGEST: f32 = 0.95;
const TALLEST: f32 = 520.0;
/// It is rendered in squares of this many pixels, and only those in sight, so it is sharp at any size.
const TILE: f32 = 1024.0;

struct Diagram {
    source: String,
    key: u64,
    drawing: Arc<Drawing>,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let source = data.as_str().or(fields::first(data, &["mermaid", "source", "code"]).as_str());
    let source = source.ok_or("\"mermaid\" must be a string of Mermaid source")?.trim();
    let source = source.strip_prefix("```mermaid").and_then(|inner| inner.strip_suffix("```")).unwrap_or(source).trim();

    Ok(match Drawing::of(source) {
        Ok(drawing) => Box::new(Diagram { source: source.into(), key: hash(source), drawing }),
        // As an error, it would be shown in its JSON, with its lines run together.
        Err(reason) => {
            let reason = &reason[..reason.floor_char_boundary(600)];
            reader.warn(format!("{reason}. Valid data for a diagram: {}", KIND.example));
            Box::new(Document::of(Block::faulty(reason, "mermaid", source)))
        }
    })
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Content for Diagram {
    fn columns(&self) -> u32 {
        self.drawing.size.map_or(12, |size| ((size.x * 0.85 + 32.0) / 80.0).ceil().clamp(3.0, 12.0) as u32)
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(
            self.drawing
                .size
                .map_or(TALLEST, |size| (size.y * scale(size, vec2(width, TALLEST)) + 8.0).clamp(48.0, TALLEST)),
        )
    }

    fn printed_height(&self, width: f32) -> Option<f32> {
        let size = self.drawing.lay_out().ok()?.size;
        Some(size.y * printed_scale(size, vec2(width, TALLEST)) + 8.0)
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if print::is_on(ui) {
            return self.print(ui).unwrap_or_else(|reason| self.show_problem(ui, &reason, stage));
        } else if self.drawing.laid_out().is_none() {
            // Laying out is a picture's job, so that the host runs it on another thread and then draws this again.
            stage.host.picture(hash((self.key, self.drawing.serial)), &|| {
                let drawing = self.drawing.clone();
                Box::new(move || drawing.lay_out().map(|_| RgbaImage::new(1, 1)))
            });
        }
        let (size, room) = match self.drawing.laid_out() {
            None => {
                ui.centered_and_justified(|ui| ui.weak("Laying out…"));
                return;
            }
            Some(Err(reason)) => return self.show_problem(ui, reason, stage),
            Some(Ok(laid_out)) => (laid_out.size, ui.available_size()),
        };
        let scale = scale(size, room);
        // The whole of it, coarsely, stands in for the tiles that are not ready.
        let coarse = (TILE / 2.0 / size.max_elem()).min(1.0);
        let whole = match self.tile(ui, coarse, Vec2::ZERO, (size * coarse).ceil(), stage) {
            Some(Err(reason)) => return self.show_problem(ui, &reason, stage),
            made => made.and_then(Result::ok),
        };
        stage.scroll(ui, ScrollArea::both(), |ui, _, stage| {
            let (area, response) = ui.allocate_exact_size((size * scale - Vec2::splat(0.5)).max(room), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, &self.source));
            let corner = (area.center() - size * scale / 2.0).round_to_pixels(ui.pixels_per_point());
            self.paint(ui, Rect::from_min_size(corner, size * scale), scale, whole, stage);
        });
    }

    fn markdown(&self) -> String {
        fenced("mermaid", &self.source)
    }
}

/// To a fiftieth, so that a card that is being resized seldom needs new tiles.
fn scale(size: Vec2, room: Vec2) -> f32 {
    (((room / size).min_elem() * 50.0).floor() / 50.0).clamp(SMALLEST, LARGEST)
}

/// Nothing scrolls in a file, so there it shrinks as far as its width needs.
fn printed_scale(size: Vec2, room: Vec2) -> f32 {
    scale(size, room).min(room.x / size.x)
}

impl Diagram {
    fn print(&self, ui: &Ui) -> Result<(), String> {
        let (size, room) = (self.drawing.lay_out()?.size, ui.available_rect_before_wrap());
        let rect = Rect::from_center_size(room.center(), size * printed_scale(size, room.size()));
        print::inset(ui, rect, Inset::Diagram(self.drawing.tree(ui.visuals().dark_mode)?.clone()));
        self.drawing.keep();
        Ok(())
    }

    fn paint(&self, ui: &Ui, rect: Rect, scale: f32, whole: Option<Texture>, stage: &mut Stage) {
        let (density, seen) = (ui.pixels_per_point().min(16.0), rect.intersect(ui.clip_rect()));
        if !seen.is_positive() {
            return;
        }
        let pixels = (rect.size() * density).ceil();
        let [first, last] = [seen.min, seen.max].map(|corner| (corner - rect.min) * density / TILE);
        for row in first.y as u32..last.y.ceil() as u32 {
            for column in first.x as u32..last.x.ceil() as u32 {
                let corner = vec2(column as f32, row as f32) * TILE;
                let size = (pixels - corner).clamp(Vec2::splat(1.0), Vec2::splat(TILE));
                let part = Rect::from_min_size((corner / pixels).to_pos2(), size / pixels);
                let sharp = self.tile(ui, scale * density, corner, size, stage).and_then(Result::ok);
                let sharp = sharp.map(|tile| (tile, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0))));
                if let Some((texture, part)) = sharp.or(whole.map(|whole| (whole, part))) {
                    let place = Rect::from_min_size(rect.min + corner / density, size / density);
                    ui.painter().image(texture.id, place, part, Color32::WHITE);
                }
            }
        }
    }

    fn tile(
        &self,
        ui: &Ui,
        scale: f32,
        corner: Vec2,
        size: Vec2,
        stage: &mut Stage,
    ) -> Option<Result<Texture, String>> {
        let is_dark = ui.visuals().dark_mode;
        let key = hash((self.key, is_dark, [scale, corner.x, corner.y, size.x, size.y].map(f32::to_bits)));
        stage.host.picture(key, &|| {
            let drawing = self.drawing.clone();
            Box::new(move || drawing.render(is_dark, scale, corner, size))
        })
    }

    fn show_problem(&self, ui: &mut Ui, reason: &str, stage: &mut Stage) {
        stage.scroll(ui, ScrollArea::vertical(), |ui, _, _| {
            ui.colored_label(Palette::current(ui).warning, reason);
            ui.monospace(&self.source);
        });
    }
}
