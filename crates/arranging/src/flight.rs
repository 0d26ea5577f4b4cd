//! The way from one view to another. It is van Wijk and Nuij's: out, across and in, at a steady speed on screen.

use std::f64::consts::{PI, TAU};

use canvas_model::Orbit;

/// How readily it zooms out rather than travels.
const RHO: f64 = 1.42;

/// `share` runs from 0 to 1.
pub fn between(from: &Orbit, to: &Orbit, share: f64) -> Orbit {
    let (near, far, distance) = (from.radius, to.radius, from.focus.distance(to.focus));
    let (travelled, radius) = if distance < 1e-9 * near.max(far) {
        (share, near * (far / near).powf(share))
    } else {
        let reach = RHO * RHO * distance;
        let phase = |radius: f64, sign: f64| {
            -((far * far - near * near + sign * reach * reach) / (2.0 * radius * reach)).asinh()
        };
        let (start, end) = (phase(near, 1.0), phase(far, -1.0));
        let now = start + (end - start) * share;
        // Written without a difference of large terms, which would lose all of a small view's precision.
        (near * (now - start).sinh() / now.cosh() / reach, near * start.cosh() / now.cosh())
    };
    let turn = (to.yaw - from.yaw + PI).rem_euclid(TAU) - PI;
    Orbit {
        focus: from.focus.lerp(to.focus, travelled),
        yaw: from.yaw + turn * share,
        pitch: from.pitch + (to.pitch - from.pitch) * share,
        radius,
    }
}
