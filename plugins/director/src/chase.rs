//! A camera that follows an agent, and moves to where it can see before a wall comes between them.
//!
//! Lengths are shares of the distance that the camera likes, so a desk is filmed as a house is.

use std::f64::consts::{PI, TAU};

use canvas_model::Orbit;
use glam::{DQuat, DVec3};

/// The point that is kept in sight is this high over the agent's feet.
pub const AIM_HEIGHT: f64 = 0.06;
/// Kept between the camera and a wall.
const CLEARANCE: f64 = 0.025;
const PITCHES: [f64; 4] = [0.7, 0.95, 1.2, 1.45];
/// Under a roof, the camera comes this close, at this pitch.
const INDOORS: [(f64, f64); 3] = [(0.45, 0.35), (0.25, 0.5), (0.14, 0.9)];
const TURNS: [f64; 8] = [0.0, 0.35, -0.35, 0.8, -0.8, 1.5, -1.5, PI];
/// In radians a second.
const FASTEST_TURN: f64 = 1.3;
/// The camera is a little lower than planned until it has risen.
const PITCH_MARGIN: f64 = 0.08;
/// Where the agent may go: how far it turns, for how many seconds it goes on, and how much that matters.
const WAYS: [(f64, f64, f64); 8] = [
    (0.0, 0.0, 3.0),
    (0.0, 0.3, 1.5),
    (0.0, 0.6, 1.0),
    (0.0, 0.9, 0.6),
    (0.7, 0.5, 0.5),
    (-0.7, 0.5, 0.5),
    (1.4, 0.3, 0.3),
    (-1.4, 0.3, 0.3),
];
/// In seconds, as are the next three.
const PLAN_EVERY: f64 = 0.125;
/// How far the picture's middle trails the agent.
const TRAIL: f64 = 0.25;
/// How long the view must have been clear before the camera gives up its place for a prettier one.
const HOLD: f64 = 2.0;
/// The time constants of rising, and of every other move.
const EASE: (f64, f64) = (0.13, 0.45);
/// The agent is never further than this from the middle of the picture.
const LEASH: f64 = 0.1;
/// The most rays that one plan casts, so that a huge scan costs a frame little.
const MOST_RAYS: usize = 320;

/// What stands in the way.
pub trait Obstacles {
    /// The share of the way from `from` to `to` that is free: 1 if all is.
    fn free(&self, from: DVec3, to: DVec3) -> f64;
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Angle {
    yaw: f64,
    pitch: f64,
    radius: f64,
}

impl Angle {
    fn offset(&self) -> DVec3 {
        DQuat::from_rotation_y(self.yaw) * DVec3::new(0.0, self.pitch.sin(), self.pitch.cos()) * self.radius
    }
}

/// A place where the agent is, or may soon be.
struct Prospect {
    place: DVec3,
    /// The share of a turn that the camera can have made by then.
    turned: f64,
    weight: f64,
}

pub struct Chase {
    distance: f64,
    target: DVec3,
    velocity: DVec3,
    focus: DVec3,
    /// The yaw from which the agent is seen from behind.
    behind: f64,
    goal: Angle,
    /// It eases towards the goal, and the camera towards it, so that no move starts with a jolt.
    lead: Angle,
    angle: Angle,
    since_plan: f64,
    since_change: f64,
}

impl Chase {
    /// Starts from a place where the agent, who stands at `agent` and faces along `forward`, is in sight.
    pub fn new(agent: DVec3, forward: DVec3, distance: f64, obstacles: &dyn Obstacles) -> Self {
        let (target, behind) = (agent + DVec3::Y * AIM_HEIGHT * distance, (-forward.x).atan2(-forward.z));
        let angle = Angle { yaw: behind, pitch: PITCHES[0], radius: distance };
        let mut chase = Self {
            distance,
            target,
            velocity: forward.normalize_or_zero() * 0.1 * distance,
            focus: target,
            behind,
            goal: angle,
            lead: angle,
            angle,
            since_plan: 0.0,
            since_change: HOLD,
        };
        chase.plan(obstacles, true);
        (chase.lead, chase.angle) = (chase.goal, chase.goal);
        chase
    }

    /// Moves on by `seconds`, to an agent that now stands at `agent`.
    pub fn advance(&mut self, seconds: f64, agent: DVec3, obstacles: &dyn Obstacles) -> Orbit {
        let share = |constant: f64| 1.0 - (-seconds / constant).exp();
        let target = agent + DVec3::Y * AIM_HEIGHT * self.distance;
        let moved = target - std::mem::replace(&mut self.target, target);
        if seconds > 0.0 {
            self.velocity = self.velocity.lerp(moved / seconds, share(0.3)).clamp_length_max(self.distance);
        }
        if self.velocity.with_y(0.0).length() > 0.03 * self.distance {
            self.behind = (-self.velocity.x).atan2(-self.velocity.z);
        }
        self.focus =
            target + (self.focus - target).lerp(DVec3::ZERO, share(TRAIL)).clamp_length_max(LEASH * self.angle.radius);
        (self.since_plan, self.since_change) = (self.since_plan + seconds, self.since_change + seconds);
        if self.since_plan >= PLAN_EVERY {
            self.plan(obstacles, false);
        }
        let ease = |from: Angle, to: Angle| Angle {
            yaw: from.yaw + (to.yaw - from.yaw) * share(EASE.1),
            pitch: from.pitch + (to.pitch - from.pitch) * share(if to.pitch > from.pitch { EASE.0 } else { EASE.1 }),
            radius: from.radius
                + (to.radius - from.radius) * share(if to.radius < from.radius { EASE.0 } else { EASE.1 }),
        };
        let (yaw, most) = (self.lead.yaw, FASTEST_TURN * seconds);
        self.lead = ease(self.lead, self.goal);
        self.lead.yaw = self.lead.yaw.clamp(yaw - most, yaw + most);
        self.angle = ease(self.angle, self.lead);
        if self.goal.radius < self.distance {
            // Among the walls, a camera that is late must not be behind one.
            let room = self.angle.radius + CLEARANCE * self.distance;
            let free = obstacles.free(target, self.focus + Angle { radius: room, ..self.angle }.offset());
            self.angle.radius = (room * free - CLEARANCE * self.distance).max(room * free / 2.0);
        }
        let Angle { yaw, pitch, radius } = self.angle;
        Orbit { focus: self.focus, yaw, pitch, radius: radius.max(1e-3 * self.distance) }
    }

    fn prospects(&self, obstacles: &dyn Obstacles) -> Vec<Prospect> {
        let reach = |(turn, seconds, weight): (f64, f64, f64)| {
            let way = DQuat::from_rotation_y(turn) * self.velocity * seconds;
            let free = obstacles.free(self.target, self.target + way) * way.length();
            let place = self.target + way.clamp_length_max((free - CLEARANCE * self.distance).max(0.0));
            Prospect { place, turned: 1.0 - (-seconds / (3.0 * EASE.1)).exp(), weight }
        };
        let settled = Prospect { place: self.target, turned: 1.0, weight: 2.0 };
        WAYS.into_iter().map(reach).chain([settled]).collect()
    }

    fn plan(&mut self, obstacles: &dyn Obstacles, can_jump: bool) {
        self.since_plan = 0.0;
        let prospects = self.prospects(obstacles);
        let rays = std::cell::Cell::new(0);
        // It stops counting at `enough`.
        let hidden = |angle: Angle, enough: f64| {
            let trail = (self.velocity * TRAIL).clamp_length_max(LEASH * angle.radius);
            let mut sum = 0.0;
            for Prospect { place, turned, weight } in &prospects {
                if sum < enough {
                    let yaw = if can_jump { angle.yaw } else { self.angle.yaw + (angle.yaw - self.angle.yaw) * turned };
                    let (pitch, radius) = (angle.pitch - PITCH_MARGIN, angle.radius + CLEARANCE * self.distance);
                    let eye = *place + Angle { yaw, pitch, radius }.offset() - trail;
                    rays.set(rays.get() + 1);
                    sum += if obstacles.free(*place, eye) < 1.0 { *weight } else { 0.0 };
                }
            }
            sum
        };
        let now_hidden = hidden(self.goal, f64::MAX);
        if now_hidden == 0.0 && self.since_change < HOLD {
            return;
        }
        let plainness = |angle: &Angle| {
            let aside = ((angle.yaw - self.behind + PI).rem_euclid(TAU) - PI).abs();
            0.5 * (angle.pitch - PITCHES[0]).abs() + 0.2 * aside + 2.0 * (1.0 - angle.radius / self.distance)
        };
        let effort =
            |angle: &Angle| 0.05 + (angle.yaw - self.angle.yaw).abs() * if now_hidden > 0.0 { 0.5 } else { 0.1 };
        let heights = PITCHES.map(|pitch| (1.0, pitch)).into_iter().chain(INDOORS);
        let angles = heights.flat_map(|(share, pitch)| {
            TURNS.map(|turn| Angle { yaw: self.angle.yaw + turn, pitch, radius: share * self.distance })
        });
        // Under a roof, the rays are spent on near places first.
        let is_roofed = obstacles.free(self.target, self.target + DVec3::Y * self.distance) < 1.0;
        let doubt = |angle: &Angle| if is_roofed && angle.radius == self.distance { 4.0 } else { 0.0 };
        let mut angles: Vec<_> =
            angles.map(|angle| (plainness(&angle) + effort(&angle) + doubt(&angle), angle)).collect();
        angles.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut best = (plainness(&self.goal) + now_hidden, self.goal);
        for (cost, angle) in angles {
            if cost >= best.0 || rays.get() > MOST_RAYS {
                break;
            }
            let cost = cost + hidden(angle, best.0 - cost);
            best = if cost < best.0 { (cost, angle) } else { best };
        }
        if best.1 != self.goal {
            (self.goal, self.since_change) = (best.1, 0.0);
        }
    }
}
