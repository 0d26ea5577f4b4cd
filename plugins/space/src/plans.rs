//! Views without perspective, in which lengths can be read off a scale bar.

use std::f64::consts::FRAC_PI_2;

use bevy::{math::DVec3, prelude::*};
use canvas_link::Worlds;
use canvas_model::{Orbit, Pose};
use canvas_render::{Projection, Scene};
use canvas_widgets::labels::Tag;

use crate::{Annotations, Rig, framing};

/// In logical pixels.
const LONGEST_BAR: f64 = 170.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Top,
    Front,
    Side,
}

impl Aspect {
    /// `turn` is that of what is looked at, about the vertical.
    pub(crate) fn orbit(self, turn: f64, from: Orbit) -> Orbit {
        let (yaw, pitch) = match self {
            Self::Top => (0.0, FRAC_PI_2),
            Self::Front => (0.0, 0.0),
            Self::Side => (FRAC_PI_2, 0.0),
        };
        Orbit { yaw: yaw + turn, pitch, ..from }
    }
}

/// Without perspective depth takes no room, so `points` are fitted as if they lay in the plane of the nearest.
pub(crate) fn flattened(orbit: &Orbit, points: &[DVec3]) -> Vec<DVec3> {
    let back = framing::rotation(orbit) * DVec3::Z;
    let nearest = points.iter().map(|point| point.dot(back)).fold(f64::MIN, f64::max);
    points.iter().map(|point| *point + back * (nearest - point.dot(back))).collect()
}

/// Moves the camera to just before `corners`, and returns how deep it must see to pass them.
/// So zooming cuts nothing away, and what stands before or behind them is not in the way.
pub(crate) fn enclose(pose: &mut Pose, corners: &[DVec3], radius: f64) -> f64 {
    let back = pose.rotation * DVec3::Z;
    let along = corners.iter().map(|corner| (*corner - pose.position).dot(back));
    let (far, near) = along
        .fold(None, |span, at| Some(span.map_or((at, at), |(far, near): (f64, f64)| (far.min(at), near.max(at)))))
        .unwrap_or((-radius, -radius));
    let margin = 0.04 * (near - far) + 0.03 * radius;
    pose.position += back * (near + margin);
    near - far + 2.0 * margin
}

pub(crate) fn scale_bar(scene: Res<Scene>, mut annotations: ResMut<Annotations>, rig: Res<Rig>, worlds: Worlds) {
    if let Projection::Parallel { .. } = scene.lens.projection {
        // A world that has been resized has metres of its own, and no one bar suits worlds of several scales.
        let subject = rig.plan.and_then(|(_, subject)| worlds.get(subject?));
        let shown = subject.map_or_else(|| worlds.all(), |world| vec![world]);
        let scale = shown.first().map_or(1.0, |world| world.state.placement.scale);
        if shown.iter().any(|world| world.state.placement.scale != scale) {
            return;
        }
        let per_metre = scale * scene.lens.focal() / f64::from(scene.lens.scale);
        let power = 10_f64.powf((LONGEST_BAR / per_metre).log10().floor());
        let metres = [5.0, 2.0]
            .map(|step| step * power)
            .into_iter()
            .find(|metres| metres * per_metre <= LONGEST_BAR)
            .unwrap_or(power);
        let (unit, name) = [(1e3, "km"), (1.0, "m"), (1e-2, "cm")]
            .into_iter()
            .find(|(unit, _)| metres >= unit * 0.99)
            .unwrap_or((1e-3, "mm"));
        let length = format!("{} {name}", canvas_widgets::text::number((metres / unit * 1e3).round() / 1e3, None));
        annotations.legends.insert(0, Tag::Scale { length, width: (metres * per_metre).round() as u32 });
    }
}
