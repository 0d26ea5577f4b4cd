//! Cameras, and the layers of their images.

use canvas_model::{LayerData, LayerKind, LayerSpec, Mode, Pose, Style};
use glam::{DQuat, DVec3};

use super::{Stream, pinhole, placed};
use crate::{Result, piece::Rows, plan::Plan, schema::Value, topic::Topic};

/// An optical frame has Y down and Z forwards.
const OPTICAL_TO_OURS: Pose = Pose { position: DVec3::ZERO, rotation: DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0) };

fn turn_to_ours(path: &str, frame: &str, rows: &mut Rows) -> Result<()> {
    let style = Style { hidden: true, ..Style::default() };
    rows.load(
        &LayerSpec { mode: Mode::Static, style, ..placed(path, LayerKind::Pose, frame) },
        0,
        LayerData::Pose(OPTICAL_TO_OURS),
    )
}

/// Images lie below their camera's path. Those that it does not place get a pose of their own.
pub(super) fn picture_layer(
    plan: &Plan,
    topic: &Topic,
    stream: &Stream,
    kind: LayerKind,
    rows: &mut Rows,
) -> Result<LayerSpec> {
    let camera = plan.camera_of(topic, &stream.frame);
    let path = match camera.filter(|camera| !stream.path.starts_with(&format!("{}/", camera.path))) {
        Some(camera) => format!("{}/{}", camera.path, stream.path),
        None => stream.path.clone(),
    };
    if camera.is_some_and(|camera| camera.frame == stream.frame || stream.frame.is_empty()) {
        return Ok(LayerSpec::new(path, kind, Mode::Latest, Style::default()));
    }
    turn_to_ours(&path, &stream.frame, rows)?;
    Ok(placed(&path, kind, &stream.frame))
}

pub(super) fn take_camera(
    plan: &Plan,
    topic: &Topic,
    stream: &mut Stream,
    value: &Value,
    nanos: u64,
    rows: &mut Rows,
) -> Result<()> {
    // An uncalibrated camera publishes zeros.
    let Some(pinhole) = pinhole(value).filter(|pinhole| stream.pinhole != Some(*pinhole)) else { return Ok(()) };
    let path =
        plan.camera(topic).filter(|camera| camera.frame == stream.frame).map_or(&stream.path, |camera| &camera.path);
    if stream.pinhole.replace(pinhole).is_none() {
        turn_to_ours(path, &stream.frame, rows)?;
    }
    rows.load(&placed(path, LayerKind::Camera, &stream.frame), nanos, LayerData::Camera(pinhole))
}
