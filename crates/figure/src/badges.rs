//! Finds room on the plan for numbers and the scale bar.

use std::f32::consts::TAU;

use egui::{Pos2, Rect, Vec2, emath::inverse_lerp};

/// From a place to its badge, in the badge's radii.
const DISTANCES: [f32; 7] = [1.9, 2.5, 3.2, 4.2, 5.5, 7.5, 10.0];
const DIRECTIONS: u8 = 24;
/// A line is held as points this far apart.
const SPACING: f32 = 1.5;
const MOST_POINTS: f32 = 20_000.0;
const COLLISION: f32 = 1000.0;

pub struct Room {
    panel: Rect,
    /// Better left uncovered.
    lines: Vec<Pos2>,
    /// Never to be covered, each with its radius.
    marks: Vec<(Pos2, f32)>,
    boxes: Vec<Rect>,
}

impl Room {
    pub fn new(panel: Rect) -> Self {
        Self { panel, lines: Vec::new(), marks: Vec::new(), boxes: Vec::new() }
    }

    pub fn add_line(&mut self, points: &[Pos2]) {
        self.lines.extend(resampled(points, SPACING));
    }

    pub fn add_mark(&mut self, center: Pos2, radius: f32) {
        self.marks.push((center, radius));
    }

    /// Takes the emptiest corner, the lower left by choice.
    pub fn corner_for(&mut self, size: Vec2, inset: f32) -> Rect {
        use egui::Align2;
        let corners = [Align2::LEFT_BOTTOM, Align2::RIGHT_BOTTOM, Align2::LEFT_TOP, Align2::RIGHT_TOP];
        let places = corners.map(|corner| corner.align_size_within_rect(size, self.panel.shrink(inset)));
        let covered = |place: &Rect| {
            let marks = self.marks.iter().filter(|(center, radius)| place.distance_to_pos(*center) < radius + inset);
            100 * marks.count() + self.lines.iter().filter(|point| place.expand(inset).contains(**point)).count()
        };
        let best = places.into_iter().min_by_key(covered).unwrap_or(places[0]);
        self.boxes.push(best);
        best
    }

    /// Takes the nearest clear place for a badge that points at `anchor`.
    pub fn beside(&mut self, anchor: Pos2, radius: f32) -> Pos2 {
        let around = |distance: f32| {
            let turn = |step: u8| Vec2::angled(TAU * f32::from(step) / f32::from(DIRECTIONS));
            (0..DIRECTIONS).map(move |step| anchor + turn(step) * distance * radius)
        };
        let rated = DISTANCES.into_iter().flat_map(around).map(|place| (self.cost(anchor, place, radius), place));
        let best = rated.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(anchor, |(_, place)| place);
        self.add_mark(best, radius);
        self.add_line(&[anchor, best]);
        best
    }

    fn cost(&self, anchor: Pos2, place: Pos2, radius: f32) -> f32 {
        let is_outside = !self.panel.shrink(1.2 * radius).contains(place);
        let on_marks = self.marks.iter().filter(|(center, own)| center.distance(place) < own + 1.15 * radius).count();
        let on_boxes = self.boxes.iter().filter(|rect| rect.distance_to_pos(place) < 1.15 * radius).count();
        // A leader that runs under another mark would seem to be that one's.
        let hides_leader = |(center, own): &&(Pos2, f32)| {
            center.distance(anchor) > *own
                && (1..8_u8).any(|step| anchor.lerp(place, f32::from(step) / 8.0).distance(*center) < *own)
        };
        let nearest = self.lines.iter().map(|point| point.distance_sq(place)).fold(f32::MAX, f32::min).sqrt();
        let crowding = inverse_lerp(1.8 * radius..=0.0, nearest).unwrap_or(0.0).max(0.0);
        COLLISION * (2 * usize::from(is_outside) + on_marks + on_boxes) as f32
            + 5.0 * self.marks.iter().filter(hides_leader).count() as f32
            + 12.0 * crowding
            + anchor.distance(place) / radius
    }
}

pub fn length(points: &[Pos2]) -> f32 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

/// Points along a line, `spacing` apart unless that would be too many.
pub fn resampled(points: &[Pos2], spacing: f32) -> Vec<Pos2> {
    let (spacing, mut ahead, mut found) = (spacing.max(length(points) / MOST_POINTS), 0.0, Vec::new());
    for pair in points.windows(2) {
        let length = pair[0].distance(pair[1]);
        while ahead < length {
            found.push(pair[0].lerp(pair[1], ahead / length));
            ahead += spacing;
        }
        ahead -= length;
    }
    found
}
