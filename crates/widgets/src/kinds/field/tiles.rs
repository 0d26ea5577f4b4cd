//! Paints tiles in as much detail as their size deserves: as marks, as maps, and as maps with labels.

use canvas_field::Tile;
use canvas_runs::Outcome;
use egui::{Align, Align2, Color32, FontId, Mesh, Rect, Shape, StrokeKind, Ui, remap_clamp, vec2};
use egui_phosphor::regular as icon;

use super::{
    Reading,
    look::{self, Colouring},
};
use crate::{
    cards::Stage,
    fonts,
    kinds::readout,
    maps::{Frame, Maps},
    text,
    theme::Palette,
};

/// The sides, in points, from which a tile is a map; has round corners and a symbol; has its id; and has all its words.
pub const MAPPED: f32 = 16.0;
const ROUNDED: f32 = 44.0;
const NAMED: f32 = 88.0;
pub const WORDED: f32 = 150.0;
/// A smaller mark has no room for the hole that tells a failure, which its strength then does.
const HOLED: f32 = 5.0;
const LINE: f32 = 22.0;

pub struct Tiles<'a> {
    reading: &'a Reading,
    colouring: Colouring,
    palette: &'static Palette,
    /// Of each tile. Their rectangles may differ by a pixel, and their detail must not.
    side: f32,
    are_marks: bool,
    plain: Mesh,
    rounded: Vec<Shape>,
    maps: Maps,
    lettered: Vec<(&'a Tile, Rect)>,
}

/// How a tile's map lies in it, if it has one.
pub fn frame_of(reading: &Reading, tile: &Tile, rect: Rect) -> Option<Frame> {
    let (bounds, floor) = (tile.bounds()?, reading.floor_of(tile));
    // The labels' rows open gradually, so that the map never jumps.
    let row = |from: f32| remap_clamp(rect.width(), from * 0.7..=from, 0.0..=LINE - 4.0);
    let inner = Rect::from_min_max(rect.min + vec2(0.0, row(NAMED)), rect.max - vec2(0.0, row(WORDED)));
    Some(Frame::fitting(floor.map_or(bounds, |floor| floor.around(bounds)), inner))
}

impl<'a> Tiles<'a> {
    pub fn new(ui: &Ui, reading: &'a Reading, colouring: Colouring, side: f32, are_marks: bool) -> Self {
        let (plain, rounded, maps, lettered) = Default::default();
        Self { reading, colouring, palette: Palette::current(ui), side, are_marks, plain, rounded, maps, lettered }
    }

    /// The place of an episode that has yet to come.
    pub fn add_awaited(&mut self, rect: Rect) {
        let fill = self.palette.muted.gamma_multiply(0.09);
        match self.side < ROUNDED {
            true => self.plain.add_colored_rect(rect, fill),
            false => self.rounded.push(Shape::rect_filled(rect, 6, fill)),
        }
    }

    pub fn add(&mut self, ui: &Ui, stage: &mut Stage, tile: &'a Tile, rect: Rect) {
        let (palette, side, has_failed) = (self.palette, self.side, tile.outcome.is_failure());
        let color = self.colouring.of(&self.reading.field, tile, palette);
        let tinted = |share: f32| palette.card.lerp_to_gamma(color, share);
        let is_strong = has_failed || self.colouring.0.is_some();
        if self.are_marks {
            self.plain.add_colored_rect(rect, tinted(if is_strong { 1.0 } else { 0.36 }));
            if has_failed && side >= HOLED {
                self.plain.add_colored_rect(rect.shrink(side * 0.33), palette.card);
            }
            return;
        }
        let frame = frame_of(self.reading, tile, rect);
        // Under a map, a strong tint would drown the trail.
        let tint = remap_clamp(side, MAPPED..=WORDED, if frame.is_some() { 0.17..=0.07 } else { 0.5..=0.2 });
        let fill = tinted(if is_strong { tint } else { tint * 0.45 });
        if side < ROUNDED {
            has_failed.then(|| self.plain.add_colored_rect(rect, tinted(0.85)));
            self.plain.add_colored_rect(rect.shrink(if has_failed { 1.0 } else { 0.0 }), fill);
        } else {
            let edge = if is_strong { tinted(0.7) } else { palette.border };
            let shape =
                egui::epaint::RectShape::new(rect, (side / 14.0).min(8.0), fill, (1.0, edge), StrokeKind::Inside);
            self.rounded.push(shape.into());
        }
        frame.iter().for_each(|frame| self.add_map(ui, stage, tile, frame, color));
        if side >= ROUNDED || frame.is_none() {
            self.lettered.push((tile, rect));
        }
    }

    fn add_map(&mut self, ui: &Ui, stage: &mut Stage, tile: &Tile, frame: &Frame, color: Color32) {
        let (maps, ink) = (&mut self.maps, self.palette.text);
        self.reading.floor_of(tile).into_iter().for_each(|floor| maps.floor(ui, stage, frame, floor));
        // The ends of a colour map would vanish on one ground or the other.
        maps.trail(frame, tile.trail(), if self.colouring.0.is_some() { color.lerp_to_gamma(ink, 0.3) } else { color });
        if self.side >= MAPPED * 1.8 {
            tile.trail().take(1).for_each(|start| maps.start(frame, start, color));
            tile.goals().for_each(|goal| maps.goal(frame, goal, ink));
            tile.spot().filter(|_| tile.outcome.is_failure()).into_iter().for_each(|spot| maps.cross(frame, spot, ink));
        }
    }

    pub fn paint(mut self, ui: &Ui) {
        (!self.plain.is_empty()).then(|| ui.painter().add(std::mem::take(&mut self.plain)));
        ui.painter().extend(std::mem::take(&mut self.rounded));
        std::mem::take(&mut self.maps).paint(ui);
        self.lettered.iter().for_each(|(tile, rect)| self.letter(ui, tile, *rect));
    }

    fn letter(&self, ui: &Ui, tile: &Tile, rect: Rect) {
        let (painter, palette, field, side) = (ui.painter(), self.palette, &self.reading.field, self.side);
        let (symbol, color, is_mapped) =
            (look::symbol(tile.outcome), look::color(tile.outcome, palette), tile.spot().is_some());
        let shown = self.colouring.0.or(self.reading.lead).and_then(|index| Some((index, tile.metric(index)?)));
        if side < ROUNDED {
            let size = (side * 0.2).round() * 3.0;
            let is_telling = tile.outcome != Outcome::Unscored;
            is_telling.then(|| painter.text(rect.center(), Align2::CENTER_CENTER, symbol, fonts::icons(size), color));
            return;
        }
        let mut body = rect.shrink2(if side < NAMED { vec2(3.0, 0.0) } else { vec2(8.0, 3.0) });
        let mut head = readout::cut(&mut body, if side < NAMED { LINE - 4.0 } else { LINE });
        if tile.outcome != Outcome::Unscored && (side >= NAMED || tile.outcome != Outcome::Success || !is_mapped) {
            let font = fonts::icons(if side < NAMED { 12.0 } else { 14.0 });
            head.max.x = painter.text(head.right_center(), Align2::RIGHT_CENTER, symbol, font, color).left() - 4.0;
            if side >= WORDED {
                let (label, font) = (tile.outcome.label(), FontId::proportional(11.5));
                head.max.x = painter.text(head.right_center(), Align2::RIGHT_CENTER, label, font, color).left() - 6.0;
            }
        }
        if side >= NAMED {
            text::paint_line(painter, head, &tile.id, fonts::strong(12.0), palette.text);
        } else if !is_mapped {
            let head = head.with_min_x(head.left() + 3.0);
            text::paint_line(painter, head, &tile.id, FontId::proportional(10.0), ui.visuals().text_color());
        }
        if side >= WORDED {
            let mut foot = body.with_min_y(body.bottom() - LINE);
            body.max.y = foot.top();
            let (small, muted) = (FontId::proportional(11.0), palette.muted);
            if let Some((index, value)) = shown.filter(|_| is_mapped) {
                let words = format!("{} {}", look::caption(&field.metrics[index].name), look::value(value));
                let galley = text::line(painter, &words, small.clone(), palette.text, foot.width() * 0.6);
                foot.max.x -= galley.size().x + 8.0;
                painter.galley(foot.right_center() + vec2(8.0, -galley.size().y / 2.0), galley, muted);
            }
            if tile.recording.is_none() {
                let mark = painter.text(
                    foot.left_center(),
                    Align2::LEFT_CENTER,
                    icon::VIDEO_CAMERA_SLASH,
                    fonts::icons(13.0),
                    muted,
                );
                foot.min.x = mark.right() + 5.0;
            }
            let scene = &field.scenes[tile.scene];
            (!scene.name.is_empty()).then(|| text::paint_line(painter, foot, scene.title(), small, muted));
        }
        let cause = field.cause(tile).map(look::gist).filter(|_| side >= NAMED);
        match cause {
            Some(cause) => self.write(ui, body, cause, palette.bad, true),
            None if is_mapped => {}
            None => self.figures(ui, tile, shown, if side < NAMED { rect } else { body }, side),
        }
    }

    /// At the foot of `room`.
    fn write(&self, ui: &Ui, room: Rect, words: &str, color: Color32, is_backed: bool) {
        let size = vec2(room.width() - 8.0, room.height().min(64.0));
        let galley = readout::wrap(ui, words, FontId::proportional(11.0), color, size, Align::Min);
        let place = Align2::LEFT_BOTTOM.anchor_size(room.left_bottom() + vec2(0.0, -3.0), galley.size());
        let place = place.translate(vec2(if is_backed { 4.0 } else { 0.0 }, 0.0));
        is_backed.then(|| ui.painter().rect_filled(place.expand2(vec2(4.0, 2.0)), 4, self.palette.card));
        ui.painter().galley(place.min, galley, color);
    }

    /// In the place of a map.
    fn figures(&self, ui: &Ui, tile: &Tile, shown: Option<(usize, f32)>, mut room: Rect, side: f32) {
        let (painter, palette) = (ui.painter(), self.palette);
        if side >= WORDED && !tile.notes.is_empty() {
            self.write(ui, room.with_min_y(room.center().y), &tile.notes, ui.visuals().text_color(), false);
            room.max.y = room.center().y;
        }
        let Some((index, value)) = shown else { return };
        let font = fonts::strong((side * 0.05).round().clamp(3.0, 9.0) * 4.0);
        let middle = room.center() - vec2(0.0, if side < NAMED { -2.0 } else { 7.0 });
        let figure = painter.text(middle, Align2::CENTER_CENTER, look::value(value), font, palette.text);
        if side >= NAMED {
            let name = look::caption(&self.reading.field.metrics[index].name);
            let galley = text::line(painter, &name, FontId::proportional(11.0), palette.muted, room.width());
            painter.galley(figure.center_bottom() - vec2(galley.size().x / 2.0, 0.0), galley, palette.muted);
        }
    }
}
