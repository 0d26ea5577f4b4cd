//! Odometry, poses and paths.

use canvas_model::{ColorBy, LayerData, LayerKind, LayerSpec, Mode, Pose, Style, Trajectory};
use canvas_spatial::colormap::categorical;

use super::{Stream, placed};
use crate::{
    Content, Result,
    piece::Rows,
    plan::Plan,
    schema::Value,
    topic::{Role, Topic},
};

/// Of a pose, or of a message that holds one, with a covariance or not.
pub(super) fn pose_of(value: &Value) -> Pose {
    let held = value.any(&["pose", "transform"]).or(value);
    held["pose"].or(held).pose()
}

pub(super) fn speed(topic: &Topic) -> LayerSpec {
    let style = Style { unit: Some("m/s".into()), ..Style::default() };
    LayerSpec::new(format!("{}/speed", topic.path()), LayerKind::Scalar, Mode::Latest, style)
}

fn own_color(topic: &Topic) -> Style {
    Style { color_by: ColorBy::Solid, color: Some(categorical(topic.id)), ..Style::default() }
}

pub(super) fn take_pose(topic: &Topic, stream: &mut Stream, value: &Value, nanos: u64, rows: &mut Rows) -> Result<()> {
    let pose = pose_of(value);
    rows.load(&placed(&stream.path, LayerKind::Pose, &stream.frame), nanos, LayerData::Pose(pose))?;
    stream.trail.push((nanos, pose.position));
    let velocity = value["twist"]["twist"]["linear"].or(&value["linear_velocity"]);
    if velocity.exists() {
        rows.load(&speed(topic), nanos, LayerData::Scalar(velocity.vector().length()))
    } else {
        Ok(())
    }
}

pub(super) fn flush_trail(plan: &Plan, topic: &Topic, stream: &mut Stream, rows: &mut Rows) {
    stream.trail.sort_by_key(|(nanos, _)| *nanos);
    let Some(&(first, _)) = stream.trail.first() else { return };
    let (times, positions): (Vec<_>, Vec<_>) = stream.trail.drain(..).unzip();
    // One trajectory has the colours of time, and the others are told from it. Goals are not a way that was taken.
    let mut style = if plan.lead == Some(topic.id) { Style::default() } else { own_color(topic) };
    style.hidden = ["goal", "initialpose"].iter().any(|word| topic.name.contains(word));
    let layer = placed(&format!("{}/trajectory", stream.path), LayerKind::Trajectory, &stream.frame);
    let row =
        LayerData::Trajectory(Trajectory { positions: positions.into(), times: times.into(), ..Default::default() });
    rows.add(&LayerSpec { mode: Mode::Accumulate, style, ..layer }, first, Content::Loaded(row));
}

pub(super) fn take_path(
    plan: &Plan,
    topic: &Topic,
    stream: &Stream,
    value: &Value,
    nanos: u64,
    rows: &mut Rows,
) -> Result<()> {
    let (corners, poses) = (value["polygon"]["points"].items(), value["poses"].items());
    let positions = match topic.role {
        Role::Polygon => corners.iter().chain(corners.first()).map(Value::vector).collect(),
        _ => poses.iter().map(|pose| pose["pose"]["position"].vector()).collect(),
    };
    let mut path = Trajectory { positions, ..Trajectory::default() };
    // Only comparing and saving need these, and a SLAM system's path is sent whole again and again.
    if plan.clock.follows_stamps {
        let stamps: Option<Vec<_>> = poses.iter().map(Value::stamp).collect();
        path.times = stamps.filter(|stamps| stamps.is_sorted()).unwrap_or_default().into();
        path.rotations = poses.iter().map(|pose| pose["pose"].pose().rotation).collect();
    }
    let spec = LayerSpec {
        style: own_color(topic),
        stays: true,
        ..placed(&stream.path, LayerKind::Trajectory, &stream.frame)
    };
    rows.load(&spec, nanos, LayerData::Trajectory(path))
}
