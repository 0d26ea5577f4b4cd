//! The tiles in their groups. It costs what is in sight.

use canvas_field::Arrangement;
use egui::{FontId, Pos2, Rect, Ui, Vec2, pos2, vec2};

use super::{
    Reading,
    look::Colouring,
    tiles::{MAPPED, Tiles},
};
use crate::{
    cards::Stage,
    fonts,
    kinds::{graph::View, rows},
    text::{self, grouped},
    theme::Palette,
};

/// From one tile to the next at a zoom of one, in points.
pub const PITCH: f32 = 120.0;
/// More tiles than this are never drawn as maps, however fine the screen.
const MOST_MAPS: f32 = 6000.0;

pub fn bounds(arrangement: &Arrangement) -> Rect {
    Rect::from_min_size(Pos2::ZERO, Vec2::from(arrangement.size.to_array()) * PITCH)
}

/// Of the tile whose corner is at `place`.
pub fn rect(view: &View, place: glam::Vec2) -> Rect {
    let pitch = PITCH * view.zoom;
    let gap = if pitch < 4.0 { 0.0 } else { (pitch * 0.07).clamp(1.0, 10.0) };
    Rect::from_min_size(view.point(pos2(place.x, place.y) * PITCH), Vec2::splat(pitch)).shrink(gap / 2.0)
}

pub fn place_at(view: &View, point: Pos2) -> glam::Vec2 {
    <[f32; 2]>::from(view.in_graph(point) / PITCH).into()
}

pub struct Grid<'a> {
    pub reading: &'a Reading,
    pub arrangement: &'a Arrangement,
    pub colouring: Colouring,
    pub view: View,
    /// Tiles are this far along their way from where they stood.
    pub glide: Option<(&'a Arrangement, f32)>,
}

impl Grid<'_> {
    /// Within `ui`'s clipping.
    pub fn paint(&self, ui: &Ui, stage: &mut Stage) {
        let Self { reading, arrangement, view, .. } = self;
        let (room, fineness) = (ui.clip_rect(), ui.pixels_per_point().clamp(1.0, 2.0));
        let mapped = (MAPPED / fineness).max((room.area() / MOST_MAPS).sqrt());
        let side = rect(&View { offset: Vec2::ZERO, ..*view }, glam::Vec2::ZERO).width();
        let mut tiles = Tiles::new(ui, reading, self.colouring, side, side < mapped);
        let pixels = ui.pixels_per_point();
        // Edges that are not smoothed would shimmer between pixels.
        let snapped =
            |rect: Rect| Rect { min: (rect.min * pixels).round() / pixels, max: (rect.max * pixels).round() / pixels };
        for (place, index) in arrangement.within(place_at(view, room.min), place_at(view, room.max)) {
            match index {
                None => tiles.add_awaited(snapped(rect(view, place))),
                Some(index) if self.glide.is_none() => {
                    tiles.add(ui, stage, &reading.field.tiles[index], snapped(rect(view, place)))
                }
                Some(_) => {}
            }
        }
        if let Some((before, share)) = self.glide {
            for (index, to) in
                arrangement.order.iter().filter_map(|index| Some((*index, arrangement.place_of(*index)?)))
            {
                let rect = rect(view, before.place_of(index).unwrap_or(to).lerp(to, share));
                room.intersects(rect).then(|| tiles.add(ui, stage, &reading.field.tiles[index], rect));
            }
        }
        tiles.paint(ui);
        self.headings(ui);
    }

    fn headings(&self, ui: &Ui) {
        let (pitch, palette, room) = (PITCH * self.view.zoom, Palette::current(ui), ui.clip_rect());
        let height = (self.arrangement.heading() * pitch).min(28.0);
        let size = (height * 0.7).floor().min(13.0);
        let is_telling = self.reading.field.is_scored();
        for group in self.arrangement.groups.iter().filter(|_| size >= 7.0) {
            let corner = rect(&self.view, group.corner).min - vec2(0.0, height);
            let mut row = Rect::from_min_size(corner, vec2(self.arrangement.columns() as f32 * pitch, height));
            if !room.intersects(row) {
                continue;
            }
            // It stays in sight for as long as its group's width does.
            row.min.x = row.left().max(room.left() + 8.0);
            let (count, mut words) = (group.members.len(), grouped(group.members.len()));
            let is_mixed =
                || self.arrangement.groups.iter().any(|other| (1..other.members.len()).contains(&other.successes));
            if is_telling && is_mixed() {
                words += &format!(" · {:.0}% success", 100.0 * group.successes as f32 / count as f32);
            }
            let title = text::paint_line(ui.painter(), row, &group.title, fonts::strong(size), palette.text);
            let rest = row.with_min_x(title.right() + size * 0.6);
            (rest.width() > 2.0 * size)
                .then(|| text::paint_line(ui.painter(), rest, &words, FontId::proportional(size), palette.muted));
            rows::name(ui, row, &format!("{}: {words}", group.title));
        }
    }
}
