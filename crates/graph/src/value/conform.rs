//! The check of a value against its wire.

use canvas_model::ImageEncoding;
use glam::{DQuat, DVec3};

use super::*;
use crate::{Wire, WireKind};

#[derive(Deserialize)]
struct WrittenPose {
    position: DVec3,
    orientation: DQuat,
}

impl Value {
    /// This value as the wire carries it, or else why it does not fit.
    ///
    /// A record with the right fields becomes a pose, a control or metrics. A single value becomes a list of one.
    pub fn conform(self, wire: Wire) -> Result<Self, String> {
        match self {
            Self::Null => Ok(self),
            _ if !wire.is_list => self.conform_one(wire.kind),
            Self::List(_) if wire.kind == WireKind::Any => Ok(self),
            Self::List(items) => {
                let item = |(index, item): (usize, &Self)| {
                    item.clone().conform(Wire::of(wire.kind)).map_err(|cause| format!("item {index}: {cause}"))
                };
                items.iter().enumerate().map(item).collect()
            }
            single => Ok(vec![single.conform_one(wire.kind)?].into()),
        }
    }

    fn conform_one(self, kind: WireKind) -> Result<Self, String> {
        let misfit = |error: serde_json::Error| format!("expected {}: {error}", kind.name());
        let area = |width: u32, height: u32| u128::from(width) * u128::from(height);
        let fault = match (kind, &self) {
            (WireKind::Any, _)
            | (WireKind::Text, Self::Text(_))
            | (WireKind::Bool, Self::Bool(_))
            | (WireKind::Metrics, Self::Metrics(_))
            | (WireKind::DiscreteAction, Self::Int(_) | Self::Text(_)) => None,
            (WireKind::Image, Self::Image(image)) => (image.encoding != ImageEncoding::Rgb8
                || image.data.len() as u128 != area(image.width, image.height) * 3)
                .then_some("an IMAGE must have three bytes, RGB, for each pixel"),
            (WireKind::Depth, Self::Depth(depth)) => (depth.metres.len() as u128 != area(depth.width, depth.height))
                .then_some("a DEPTH must have one number for each pixel"),
            (WireKind::Pose, Self::Pose(pose)) => {
                (!pose.is_valid()).then_some("a POSE must be finite, and its orientation not zero")
            }
            (WireKind::Control, Self::Control(control)) => {
                let mut numbers = control.pos.iter().chain(&control.rot).chain(control.joint_position.iter().flatten());
                (!numbers.all(|number| number.is_finite()) || !(-1.0..=1.0).contains(&control.gripper))
                    .then_some("a CONTROL must be finite, with its gripper from −1 to 1")
            }
            (WireKind::Pose, Self::Record(_)) => {
                let WrittenPose { position, orientation } = serde_json::from_value(self.to_json()).map_err(misfit)?;
                return Self::Pose(Pose { position, rotation: orientation }).conform_one(kind);
            }
            (WireKind::Control, Self::Record(_)) => {
                let control: Control = serde_json::from_value(self.to_json()).map_err(misfit)?;
                return Self::from(control).conform_one(kind);
            }
            (WireKind::Metrics, Self::Record(fields)) => {
                let metric = |(name, field): (&str, &Self)| match field.as_number().or(field.as_bool().map(f64::from)) {
                    Some(number) => Ok((name.to_owned(), number)),
                    None => Err(format!("expected METRICS, but {name:.60} is {}", field.describe())),
                };
                return fields.iter().map(metric).collect::<Result<Metrics, _>>().map(Self::from);
            }
            _ => return Err(format!("expected {}, got {}", kind.name(), self.describe())),
        };
        fault.map_or(Ok(self), |fault| Err(fault.into()))
    }
}
