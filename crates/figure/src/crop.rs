//! Which part of the plan is shown. The plan is the upright frame's X and Z.

use egui::{Pos2, Rangef, Vec2, pos2, vec2};
use glam::{DAffine2, DVec2, DVec3, UVec2, Vec3Swizzles};

use crate::Episode;

/// All of the ground is shown if that leaves the episode at least this share of the size that it could have.
const WORTH_SHOWING_ALL: f64 = 0.68;
/// Of a room around the episode, in metres.
const SURROUNDINGS: f64 = 1.4;

/// A rectangle along the page's axes, in metres.
#[derive(Clone, Copy)]
struct Extent {
    min: DVec2,
    max: DVec2,
}

impl Extent {
    fn around(points: impl Iterator<Item = DVec2>) -> Option<Self> {
        points.map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn size(self) -> DVec2 {
        self.max - self.min
    }
}

/// What is to be fitted on the page.
pub struct Subject {
    /// The direction in the plan that points right on the page.
    right: DVec2,
    episode: Extent,
    ground: Option<Extent>,
    is_whole: bool,
}

pub struct Crop {
    pub center: DVec2,
    pub right: DVec2,
    pub metres_per_point: f64,
    /// Of the panel, whose corner is at (0, 0).
    pub size: Vec2,
    /// The ground ends within it.
    pub holds_all: bool,
}

impl Subject {
    /// `turn` is counter-clockwise, in degrees.
    pub fn of(episode: &Episode, turn: f64, is_whole: bool) -> Self {
        let right = DVec2::from_angle(turn.to_radians());
        let turned = |point: DVec2| DVec2::new(point.dot(right), point.dot(right.perp()));
        // Of the many goals of a search, those that were sought.
        let ends = episode
            .lines()
            .filter_map(|line| line.last())
            .chain(episode.starts.iter().filter(|_| episode.walks.is_empty()));
        let nearest = |end: &DVec3| episode.goals.iter().min_by(|a, b| a.distance(*end).total_cmp(&b.distance(*end)));
        let radius = episode.goal_radius.unwrap_or(0.0);
        let goals = ends.filter_map(nearest).flat_map(|goal| [-radius, radius].map(|side| turned(goal.xz()) + side));
        let places = episode.lines().flatten().chain(&episode.starts).map(|place| turned(place.xz()));
        let nowhere = Extent { min: DVec2::ZERO, max: DVec2::ZERO };
        let ground = Extent::around(episode.ground.outline().into_iter().map(turned));
        Self { right, episode: Extent::around(places.chain(goals)).unwrap_or(nowhere), ground, is_whole }
    }

    /// The episode's width over its height.
    pub fn aspect(&self) -> f32 {
        let size = self.episode.size() + 2.0 * self.surroundings() + 1e-9;
        (size.x / size.y) as f32
    }

    /// An agent that never moved still gets a panel of some size.
    fn surroundings(&self) -> f64 {
        let otherwise = if self.episode.size().max_element() < 1e-3 { SURROUNDINGS } else { 0.0 };
        self.ground.map_or(0.0, |ground| SURROUNDINGS.min(0.3 * ground.size().max_element())).max(otherwise)
    }

    /// The episode stays `margin` points from the panel's edge, to leave room for its marks.
    pub fn fit(&self, width: f32, heights: Rangef, margin: f32) -> Crop {
        let fitted = |size: DVec2, margin: f32| {
            let (width, rim) = (f64::from(width), f64::from(2.0 * margin.min(width.min(heights.max) / 4.0)));
            let scale = (size.x / (width - rim)).max(size.y / (f64::from(heights.max) - rim));
            (scale, heights.clamp((size.y / scale + rim) as f32))
        };
        let (bare, roomy) = (
            fitted(self.episode.size() + 1e-6, margin),
            fitted(self.episode.size() + 2.0 * self.surroundings() + 1e-6, 0.0),
        );
        let (mut scale, mut height) = (bare.0.max(roomy.0), bare.1.max(roomy.1));
        let mut center = self.episode.min.midpoint(self.episode.max);
        let mut holds_all = false;
        if let Some(ground) = self.ground {
            let reach = DVec2::splat(f64::from(margin) * scale / 2.0);
            let needed = Extent { min: self.episode.min - reach, max: self.episode.max + reach };
            let all = ground.union(needed);
            let whole = fitted(all.size(), 0.5);
            holds_all = self.is_whole || scale >= WORTH_SHOWING_ALL * whole.0;
            if holds_all {
                ((scale, height), center) = (whole, all.min.midpoint(all.max));
                // Spare height goes under the ground, where the scale bar then covers nothing.
                let spare = f64::from(height) * scale - all.size().y;
                center.y += (spare.min(f64::from(margin) * scale) - spare / 2.0).max(0.0);
            } else {
                // As little as can be of what lies beyond the ground.
                let half = DVec2::new(width.into(), height.into()) * scale / 2.0;
                let middle = all.min.midpoint(all.max);
                center = center.clamp((all.min + half).min(middle), (all.max - half).max(middle));
            }
        }
        let center = self.right * center.x + self.right.perp() * center.y;
        Crop { center, right: self.right, metres_per_point: scale, size: vec2(width, height), holds_all }
    }
}

impl Crop {
    pub fn project(&self, place: DVec3) -> Pos2 {
        pos2(0.0, 0.0) + self.size / 2.0 + self.direction((place.xz() - self.center) / self.metres_per_point)
    }

    pub fn direction(&self, along: DVec2) -> Vec2 {
        vec2(along.dot(self.right) as f32, along.dot(self.right.perp()) as f32)
    }

    /// For a picture that fills the panel.
    pub fn plan_from_pixel(&self, pixels: UVec2) -> DAffine2 {
        let metres = DVec2::new(self.size.x.into(), self.size.y.into()) * self.metres_per_point;
        let (across, down) = (self.right * metres.x, self.right.perp() * metres.y);
        let corner = self.center - (across + down) / 2.0;
        DAffine2::from_cols(across / f64::from(pixels.x), down / f64::from(pixels.y), corner)
    }
}
