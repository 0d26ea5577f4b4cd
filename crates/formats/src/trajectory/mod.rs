//! Trajectories, with a line for each pose: TUM, KITTI, EuRoC, and tables with named columns.

mod bearing;
mod calendar;
mod clock;
mod kind;
mod layout;
mod poses;
mod rotation;
pub(crate) mod stamp;

use std::path::Path;

use canvas_model::{Bounds, ColorBy, Entry, LayerData, LayerKind, Mode, Pose, Style, Time, Trajectory, UpAxis};
use glam::DQuat;

pub(crate) use self::poses::Poses;
use self::{kind::is_trajectory, layout::TUM_COLUMNS};
use crate::{
    Contents,
    error::{Result, ensure, fault, one_line},
    input::{Input, has_extension},
    rgbd,
    table::Table,
    xyz,
};

const TRAJECTORY_LAYER: &str = "trajectory";
/// Whatever the format, this holds the file's rotations times [`OPTICAL_TURN`], so that any two files compare and
/// convert as they are written.
pub(crate) const POSE_LAYER: &str = "pose";
/// Turns the marker of a frame that is not a camera's to face forwards.
const BODY_LAYER: &str = "pose/body";
/// Half a turn about X. An optical frame looks along +Z with +Y down; ours look along −Z with +Y up.
pub(crate) const OPTICAL_TURN: DQuat = DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0);
/// Poses without stamps play at 10 Hz, as KITTI's were taken.
pub(crate) const UNSTAMPED_STEP_NANOS: u64 = 100_000_000;
/// With more columns than this to plot, those that never change are clutter, as a ROS covariance is.
const FEW_SERIES: usize = 16;
const MOST_NAME_BYTES: usize = 256;

pub(crate) fn recognises(head: &[u8]) -> bool {
    Table::survey(head).is_some_and(|table| table.is_plain && is_trajectory(&table, Path::new("")))
}

/// Reads any table, and hands over those that are not trajectories.
pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    if rgbd::is_list(input.head()) {
        return rgbd::read_list(input);
    }
    let table = survey(input)?;
    if !is_trajectory(&table, input.path) {
        return xyz::read_table(input, &table);
    }
    let mut poses = Poses::read(input, &table)?;
    let series = std::mem::take(&mut poses.series);
    let (mut contents, times) = (poses.contents(), poses.times);
    let is_cluttered = series.len() > FEW_SERIES;
    let mut paths: Vec<String> = Vec::new();
    for (column, values) in series {
        let mut known = values.iter().filter(|value| value.is_finite());
        if known.next().is_none_or(|first| is_cluttered && known.all(|value| value == first)) {
            continue;
        }
        let name = one_line(&table.name(column)).replace('/', ".");
        let name = name[..name.floor_char_boundary(MOST_NAME_BYTES)].to_owned();
        let path = if paths.contains(&name) { format!("{name} (column {})", column + 1) } else { name };
        let style =
            Style { unit: table.headings.get(column).and_then(|heading| heading.unit.clone()), ..Default::default() };
        contents.entries.push(Entry::declare(&path, LayerKind::Scalar, Mode::Latest, style));
        let rows = timed(&times).zip(values).filter(|(_, value)| value.is_finite());
        contents.entries.extend(rows.map(|(time, value)| Entry::row(&path, time, LayerData::Scalar(value))));
        paths.push(path);
    }
    Ok(contents)
}

pub(crate) fn survey(input: &Input) -> Result<Table> {
    let is_raster = input.head().trim_ascii_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"ncols"));
    ensure!(!is_raster, "this is an Esri ASCII grid, which is not read; export its cells as x y z");
    if let Some(at) = memchr::memchr(0, input.head()) {
        return Err(fault!("byte {at}: a zero byte is not text; if the file is UTF-16, save it as UTF-8"));
    }
    Table::survey(input.head()).ok_or_else(|| match has_extension(input.path, xyz::EXTENSIONS) {
        true => fault!("no line holds a point, \"x y z\""),
        false => fault!("no line holds a TUM pose, \"{TUM_COLUMNS}\", a point, or a row below a header with x and y"),
    })
}

fn timed(times: &[u64]) -> impl Iterator<Item = Time> {
    times.iter().zip(0..).map(|(nanos, step)| Time { step, nanos: *nanos })
}

impl Poses {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.poses.iter().map(|pose| pose.position)).expect("there is at least one pose")
    }

    pub fn up(&self) -> UpAxis {
        match (self.is_oriented, self.is_body) {
            (false, _) => bearing::up_of_positions(self.bounds()),
            (_, true) => UpAxis::Z,
            _ => bearing::up_of_poses(&self.poses, self.bounds()),
        }
    }

    /// The line that they follow.
    pub fn line(&self) -> [Entry; 2] {
        let style = Style { color_by: ColorBy::Time, ..Default::default() };
        let positions = self.poses.iter().map(|pose| pose.position).collect();
        let line =
            LayerData::Trajectory(Trajectory { positions, times: self.times.clone().into(), ..Default::default() });
        [
            Entry::declare(TRAJECTORY_LAYER, LayerKind::Trajectory, Mode::Static, style),
            Entry::row(TRAJECTORY_LAYER, Time { step: 0, nanos: self.times[0] }, line),
        ]
    }

    pub fn length(&self) -> f64 {
        bearing::length(&self.poses)
    }

    fn contents(&self) -> Contents {
        let up = self.up();
        let mut contents =
            Contents { warnings: self.warnings.clone(), ..Contents::new("trajectory", up, self.bounds()) };
        contents.state("poses", self.poses.len());
        contents.state("length_m", self.length());
        contents.state_bounds();
        contents.state("duration_s", (self.times[self.times.len() - 1] - self.times[0]) as f64 / 1e9);
        contents.state_skipped(self.skipped as u64);
        for (key, _) in [("stamped", self.is_stamped), ("oriented", self.is_oriented)].iter().filter(|(_, is)| !is) {
            contents.state(key, false);
        }

        (contents.info.is_unstamped, contents.info.is_unoriented) = (!self.is_stamped, !self.is_oriented);
        contents.entries.extend(self.line());
        let body = bearing::body_turn(&self.poses, up, self.is_body).filter(|_| self.is_oriented);
        contents.info.agent = Some(if body.is_some() { BODY_LAYER } else { POSE_LAYER }.into());
        if let Some(turn) = body {
            let hidden = Style { hidden: true, ..Default::default() };
            let marker = LayerData::Pose(Pose { rotation: OPTICAL_TURN.conjugate() * turn, ..Default::default() });
            contents.entries.extend([
                Entry::declare(POSE_LAYER, LayerKind::Pose, Mode::Latest, hidden),
                Entry::declare(BODY_LAYER, LayerKind::Pose, Mode::Static, Style::default()),
                Entry::row(BODY_LAYER, Time { step: 0, nanos: self.times[0] }, marker),
            ]);
        }
        let mut poses: Vec<Pose> = self.poses.iter().map(from_optical).collect();
        if !self.is_oriented {
            bearing::face_forwards(&mut poses, up);
        }
        let rows = timed(&self.times).zip(poses);
        contents.entries.extend(rows.map(|(time, pose)| Entry::row(POSE_LAYER, time, LayerData::Pose(pose))));
        contents
    }
}

pub(crate) fn from_optical(pose: &Pose) -> Pose {
    Pose { position: pose.position, rotation: pose.rotation * OPTICAL_TURN }
}
