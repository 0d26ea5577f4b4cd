//! What last went along each wire: words at its start, and pictures wherever along it they hide nothing.

use egui::{Align2, FontId, Id, Rect, StrokeKind, Vec2, vec2};

use super::{Detail, Picture};
use crate::{
    cards::Stage,
    fonts,
    kinds::graph::{
        look::Hue,
        plan::{Pin, Side},
        values::{self, Thumbnail},
    },
    text,
};

/// Where no node is in the way.
const WIDEST_WORDS: f32 = 130.0;
const THUMBNAILS: [Vec2; 3] = [vec2(112.0, 84.0), vec2(72.0, 54.0), vec2(48.0, 36.0)];
const SMALLEST_THUMBNAIL: Vec2 = vec2(28.0, 20.0);

impl Picture<'_> {
    pub(super) fn last_values(&self, seen: &[usize], stage: &mut Stage) {
        let zoom = self.view.zoom;
        let (mut taken, mut pictured): (Vec<_>, Vec<_>) =
            (seen.iter().map(|at| self.rect(*at).expand(4.0 * zoom)).collect(), Vec::new());
        for &at in seen {
            let block = &self.plan.blocks[at];
            for (row, socket) in block.outputs.iter().enumerate().filter(|(_, socket)| socket.is_wired) {
                let Some(value) = self.moment.output(block, socket) else { continue };
                let (start, color) =
                    (self.place(at, block.anchor(Side::Out, row)), Hue::of_wire(socket.port.wire).color(self.ui));
                if let Some(thumbnail) = Thumbnail::of(value) {
                    pictured.push(((at, row), thumbnail, start, color));
                } else if self.detail == Detail::All {
                    let (words, font) =
                        (values::brief(value), fonts::figures(&FontId::proportional(self.text_size(10.5))));
                    let ahead = taken
                        .iter()
                        .filter(|other: &&Rect| other.left() > start.x && other.y_range().contains(start.y));
                    let width =
                        ahead.map(|other| other.left() - start.x - 22.0 * zoom).fold(WIDEST_WORDS * zoom, f32::min);
                    let galley = text::line(&self.painter, &words, font, self.palette.text, width.max(16.0 * zoom));
                    let rect = Align2::LEFT_CENTER.anchor_size(start + vec2(15.0 * zoom, 0.0), galley.size());
                    let pill = rect.expand2(vec2(5.0 * zoom, (9.0 * zoom - rect.height() / 2.0).max(0.0)));
                    let edge = (zoom.min(1.0), self.tint(color, 0.5));
                    self.painter.rect(pill, 5.0 * zoom, self.tint(color, 0.12), edge, StrokeKind::Inside);
                    self.painter.galley(rect.min, galley, self.palette.text);
                    self.announce(pill, || format!("{} of {} is {words}", socket.label, block.title));
                    taken.push(pill);
                }
            }
        }
        for (pin, thumbnail, start, color) in pictured {
            let beside = Align2::LEFT_CENTER
                .anchor_size(start + vec2(10.0 * zoom, 0.0), thumbnail.size_within(SMALLEST_THUMBNAIL * zoom));
            let (rect, block) = (self.free_place(pin, &thumbnail, &taken).unwrap_or(beside), &self.plan.blocks[pin.0]);
            thumbnail.paint(&self.painter, Id::new((&block.flat, pin.1)), rect, 5.0 * zoom, stage);
            self.painter.rect_stroke(rect, 5.0 * zoom, (1.5 * zoom.min(1.0), color), StrokeKind::Middle);
            self.announce(rect, || format!("Picture of {} of {}", block.outputs[pin.1].label, block.title));
            taken.push(rect.expand(2.0 * zoom));
        }
    }

    fn free_place(&self, from: Pin, thumbnail: &Thumbnail, taken: &[Rect]) -> Option<Rect> {
        let wires = self.plan.lines.iter().filter(|line| line.from == from).take(3);
        let along = |line| [0.5, 0.4, 0.6, 0.3, 0.7, 0.2].map(|share| self.curve(line).at(share));
        let points: Vec<_> = wires.flat_map(along).collect();
        THUMBNAILS.iter().find_map(|room| {
            let size = thumbnail.size_within(*room * self.view.zoom);
            // It may also stand on the wire, or hang from it.
            let around = |lift: f32| {
                points.iter().map(move |point| Rect::from_center_size(*point + vec2(0.0, lift * size.y), size))
            };
            [0.0, -0.45, 0.45]
                .into_iter()
                .flat_map(around)
                .find(|rect| taken.iter().all(|other| !other.intersects(*rect)))
        })
    }
}
