//! A branch on the timeline: its own time in its own colour, and the original's future as a ghost beside it.

use canvas_branch::{BRANCH_COLOR, FORK_SECONDS, FORK_TEXT, ORIGINAL_END, ORIGINAL_SECONDS};
use canvas_link::WorldRef;
use canvas_model::{LayerData, LayerKind};
use canvas_widgets::theme::Palette;
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, epaint::CubicBezierShape, pos2};

/// How far the ghost runs above the rail, and how long its bend is, in points.
const RISE: f32 = 13.0;
const BEND: f32 = 16.0;
const REACH: f32 = 6.0;

pub(crate) struct Fork<'a> {
    pub seconds: f64,
    pub original_seconds: f64,
    words: [&'a str; 2],
}

impl<'a> Fork<'a> {
    pub fn of(world: &WorldRef<'a>) -> Option<Self> {
        let first = |path, kind| world.track(path, kind)?.samples().first()?.loaded();
        let [seconds, original_seconds] =
            [FORK_SECONDS, ORIGINAL_SECONDS].map(|path| match first(path, LayerKind::Scalar) {
                Some(LayerData::Scalar(seconds)) if (0.0..1e9).contains(seconds) => Some(*seconds),
                _ => None,
            });
        let words = [FORK_TEXT, ORIGINAL_END].map(|path| match first(path, LayerKind::Text) {
            Some(LayerData::Text(text)) => text.text.as_str(),
            _ => "",
        });
        Some(Self { seconds: seconds?, original_seconds: original_seconds?, words })
    }

    /// Over the rail, whose part up to `now` is filled. Gives the moment and the words of what is pointed at.
    pub fn paint(
        &self,
        (painter, palette): (&Painter, &Palette),
        (rail, now): (Rect, f32),
        x_of: impl Fn(f64) -> f32,
        pointer: Option<Pos2>,
    ) -> Option<(f64, &'a str)> {
        let [red, green, blue] = BRANCH_COLOR;
        let (own, ghost) = (Color32::from_rgb(red, green, blue), Stroke::new(1.5, palette.muted));
        let fork = pos2(x_of(self.seconds), rail.center().y);
        let end = pos2(x_of(self.original_seconds).max(fork.x), fork.y - RISE);
        let level = pos2((fork.x + BEND).min(end.x), end.y);
        let middle = fork.x.midpoint(level.x);
        let bend = [fork, pos2(middle, fork.y), pos2(middle, end.y), level];
        painter.add(CubicBezierShape::from_points_stroke(bend, false, Color32::TRANSPARENT, ghost));
        painter.extend(Shape::dashed_line(&[level, end], ghost, 4.0, 3.0));
        painter.circle(end, 2.5, palette.panel, ghost);
        (now > fork.x).then(|| painter.rect_filled(rail.with_min_x(fork.x).with_max_x(now), 2, own));
        painter.circle(fork, 4.5, own, (1.5, palette.panel));
        let marks = [(fork, self.seconds), (end, self.original_seconds)].into_iter().zip(self.words);
        let mut pointed = marks.filter(|((at, _), _)| pointer.is_some_and(|pointer| pointer.distance(*at) < REACH));
        pointed.next().map(|((_, seconds), words)| (seconds, words))
    }
}
