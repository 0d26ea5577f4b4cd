//! What egui painted, as SVG that can be cut between its lines.

mod diagram;
pub mod markup;
mod mesh;
mod shapes;
mod text;

use std::{collections::BTreeMap, fmt::Write, sync::Arc};

use egui::{Rangef, Rect, Vec2};

use self::markup::{Number, Place, escaped};
pub use self::shapes::{Tracer, rectangle};
use crate::pictures::Picture;

/// A page ends at least this far below its start, in points, even if that cuts something.
const LEAST_PIECE: f32 = 48.0;

#[derive(Default)]
pub struct Drawing {
    pub size: Vec2,
    pub(crate) marks: Vec<Mark>,
    pub(crate) links: Vec<(Rect, Arc<str>)>,
    /// What a page should not end within, besides a line of text.
    pub(crate) wholes: Vec<Rangef>,
    /// Each table's head, and where the table ends.
    pub(crate) heads: Vec<(Rangef, f32)>,
}

pub struct Mark {
    markup: String,
    bounds: Rect,
    /// Only if it cuts the mark.
    clip: Option<Rect>,
    is_text: bool,
    picture: Option<Arc<Picture>>,
}

impl Mark {
    /// A line of text is in one part only, so that no page holds words that it does not show.
    fn is_in(&self, part: Rangef) -> bool {
        match self.is_text {
            true => (part.min..part.max).contains(&self.bounds.center().y),
            false => self.bounds.bottom() > part.min && self.bounds.top() < part.max,
        }
    }
}

impl Drawing {
    /// With a margin above it and to its left.
    pub fn inset(mut self, margin: f32) -> Self {
        for mark in &mut self.marks {
            mark.markup = markup::moved([margin; 2].into(), &mark.markup);
            mark.bounds = mark.bounds.translate(Vec2::splat(margin));
        }
        self
    }

    /// Where the last thing that is drawn ends.
    pub fn bottom(&self) -> f32 {
        self.marks.iter().map(|mark| mark.bounds.bottom()).fold(0.0, f32::max)
    }

    /// All of it, with its links.
    pub fn whole(&self) -> String {
        let mut markup = self.marks_in(Rangef::EVERYTHING);
        for (rect, address) in &self.links {
            let (place, address) = (Place(*rect), escaped(address));
            _ = write!(
                markup,
                r#"<a href="{address}" rel="noopener noreferrer" aria-label="{address}"><rect{place} fill-opacity="0"/></a>"#
            );
        }
        markup
    }

    /// What lies between two heights.
    pub fn part(&self, part: Rangef) -> String {
        clipped(Rect::from_x_y_ranges(0.0..=self.size.x, part), &self.marks_in(part))
    }

    fn marks_in(&self, part: Rangef) -> String {
        let marks: Vec<_> = self.marks.iter().filter(|mark| mark.is_in(part)).collect();
        let run = |marks: &[&Mark]| {
            let markup: String = marks.iter().map(|mark| mark.markup.as_str()).collect();
            if let Some(clip) = marks[0].clip { clipped(clip, &markup) } else { markup }
        };
        marks.chunk_by(|a, b| a.clip == b.clip).map(run).collect()
    }

    pub fn pictures(&self, part: Rangef) -> impl Iterator<Item = &Arc<Picture>> {
        self.marks.iter().filter(move |mark| mark.is_in(part)).filter_map(|mark| mark.picture.as_ref())
    }

    pub fn links(&self, part: Rangef) -> impl Iterator<Item = &(Rect, Arc<str>)> {
        self.links.iter().filter(move |(rect, _)| part.contains(rect.center().y))
    }

    /// The head of the table that goes on at this height.
    pub fn head_at(&self, y: f32) -> Option<Rangef> {
        let mut heads = self.heads.iter().filter(|(head, until)| head.max <= y + 1.0 && y < until - 1.0);
        // Tables that stand side by side have no one head.
        heads.next().filter(|_| heads.next().is_none()).map(|(head, _)| *head)
    }

    /// The lowest place in `part` at which a page can end. What is taller than `room` is cut anyway.
    pub fn break_within(&self, part: Rangef, room: f32) -> f32 {
        let lines = self.marks.iter().filter(|mark| mark.is_text).map(|mark| mark.bounds.y_range());
        let spans: Vec<_> = lines.chain(self.wholes.iter().copied()).filter(|span| span.intersects(part)).collect();
        let lowest = |tallest: f32| {
            let is_cut = |span: &&Rangef, y: f32| span.span() <= tallest && span.min + 0.05 < y && y < span.max - 0.05;
            let higher = |y: &f32| spans.iter().filter(|span| is_cut(span, *y)).map(|span| span.min).reduce(f32::min);
            std::iter::successors(Some(part.max), higher).last().filter(|y| *y >= part.min + LEAST_PIECE)
        };
        [room * 0.9, room / 4.0, 24.0].into_iter().find_map(lowest).unwrap_or(part.max)
    }
}

/// An `<svg>` within another clips what it holds, and needs no id for that.
fn clipped(rect: Rect, markup: &str) -> String {
    let [x, y, width, height] = [rect.left(), rect.top(), rect.width(), rect.height()].map(Number);
    format!(r#"<svg{} viewBox="{x} {y} {width} {height}">{markup}</svg>"#, Place(rect))
}

/// Each of the pictures once, for marks to refer to.
pub fn definitions<'a>(pictures: impl Iterator<Item = &'a Arc<Picture>>) -> String {
    let by_id: BTreeMap<_, _> = pictures.map(|picture| (&picture.id, picture.definition.as_str())).collect();
    if by_id.is_empty() { String::new() } else { format!("<defs>{}</defs>", String::from_iter(by_id.into_values())) }
}
