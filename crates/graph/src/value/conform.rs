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

impl Tensor {
    /// As an IMAGE, or else as a DEPTH.
    pub fn into_picture(self, kind: WireKind) -> Result<Value, String> {
        let side = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
        let wanted = match (kind, self.dtype.as_str(), self.shape.as_slice()) {
            (WireKind::Image, "|u1", &[rows, columns, 3]) => {
                let (width, height) = (side(columns), side(rows));
                return Ok(Image { width, height, encoding: ImageEncoding::Rgb8, data: self.bytes }.into());
            }
            (WireKind::Depth, "<f4", &[rows, columns] | &[rows, columns, 1]) => {
                let metres = bytemuck::pod_collect_to_vec(&self.bytes).into();
                return Ok(Depth { width: side(columns), height: side(rows), metres }.into());
            }
            (WireKind::Image, ..) => "IMAGE (H×W×3 bytes)",
            _ => "DEPTH (H×W metres, as floats)",
        };
        Err(format!("expected {wanted}, got {}", Value::from(self).describe()))
    }
}

impl Value {
    /// This value as the wire carries it, or else why it does not fit.
    ///
    /// A record or a tensor of the right shape becomes the wire's own kind. A single value becomes a list of one.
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
            (WireKind::Image | WireKind::Depth, Self::Tensor(tensor)) => {
                return Tensor::clone(tensor).into_picture(kind)?.conform_one(kind);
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
