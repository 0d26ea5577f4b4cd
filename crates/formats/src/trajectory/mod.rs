//! TUM trajectories: a line of "timestamp tx ty tz qx qy qz qw" for each pose of a camera.

mod stamp;
mod table;

use canvas_model::{Bounds, ColorBy, Entry, LayerData, LayerKind, Mode, Pose, Style, Time, Trajectory, UpAxis, limits};
use glam::{DQuat, DVec3};

use self::{
    stamp::{SECONDS, Unit, billionths},
    table::{Cells, Headings, Layout},
};
use crate::{
    Contents,
    error::{Result, ensure, fault, quote},
    input::{Input, Line, line_ending, text},
    number::parse_float,
    origin::is_placeable,
};

const TRAJECTORY_LAYER: &str = "trajectory";
pub(crate) const POSE_LAYER: &str = "pose";
/// Half a turn about X.
pub(crate) const OPTICAL_TURN: DQuat = DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0);
/// Poses without stamps play at 10 Hz, as KITTI's were taken.
pub(crate) const UNSTAMPED_STEP_NANOS: u64 = 100_000_000;
/// The trajectory is one row, at 32 bytes a pose.
const MOST_POSES: usize = 30_000_000;
const MOST_LINE_BYTES: usize = 1 << 16;
/// Allows for rounded digits, but not for columns that are something else.
const UNIT_LENGTH_TOLERANCE: f64 = 0.1;
const IDENTITY_TOLERANCE: f64 = 1e-6;
/// Cells that start as comments do, but stand where a stamp was lost.
const SPREADSHEET_ERRORS: &[&str] = &["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"];

struct Sample {
    /// In billionths of the file's unit.
    stamp: i128,
    /// In the optical convention. A zero rotation means that none is known.
    pose: Pose,
}

#[derive(Default)]
struct Table {
    headings: Headings,
    layout: Option<Layout>,
    samples: Vec<Sample>,
    skipped: u64,
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let mut rows = head.split(['\r', '\n']).map(|line| Cells::split(without_comment(line)));
    // EuRoC and KITTI rows are claimed too, to be refused by name.
    !head.contains('\0') && rows.find(Cells::is_data).is_some_and(|row| matches!(row.numbers(), 8 | 12 | 17))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let bytes = input.rest()?;
    let text = text(&bytes);
    let (mut table, mut done) = (Table::default(), 0);
    for (line, number) in text.split(char::from(line_ending(text.as_bytes()))).zip(1..) {
        Line { number, text: line.into() }.parse(|line| table.add(line))?;
        done += line.len() as u64;
        input.report(done, text.len() as u64);
    }
    table.into_contents()
}

fn without_comment(line: &str) -> &str {
    let start = line.trim_start_matches([' ', '\t', '"']);
    let is_marked = start.starts_with(['#', '%']) || start.starts_with("//");
    let is_comment = is_marked && !SPREADSHEET_ERRORS.iter().any(|error| start.starts_with(error));
    // A mark within a word, as in 1.#INF, starts no comment.
    if is_comment { "" } else { line.split_once("# ").map_or(line, |(data, _)| data) }
}

impl Table {
    fn add(&mut self, line: &str) -> Result<()> {
        ensure!(line.len() <= MOST_LINE_BYTES, "the line is too long for a TUM trajectory");
        let cells = Cells::split(without_comment(line));
        let layout = match &self.layout {
            Some(_) if cells.values.is_empty() => return Ok(()),
            Some(layout) => layout,
            None if cells.is_data() => self.layout.insert(Layout::of(&self.headings, &cells)?),
            None => {
                if let Some(headings) = Headings::parse(line) {
                    self.headings = headings;
                }
                return Ok(());
            }
        };
        match parse_sample(&cells, layout) {
            Ok(Some(sample)) => self.samples.push(sample),
            Ok(None) => self.skipped += 1,
            // Files that were joined end to end repeat their header.
            Err(_) if Headings::parse(line).is_some() => {}
            Err(fault) => return Err(fault),
        }
        ensure!(self.samples.len() <= MOST_POSES, "the trajectory has more than the limit of {MOST_POSES} poses");
        Ok(())
    }

    fn into_contents(mut self) -> Result<Contents> {
        let mut warnings = Vec::new();
        if !self.samples.is_sorted_by_key(|sample| sample.stamp) {
            self.samples.sort_by_key(|sample| sample.stamp);
            warnings.push("the poses were not in order of time, and have been sorted".into());
        }
        let positions: Vec<DVec3> = self.samples.iter().map(|sample| sample.pose.position).collect();
        let bounds = Bounds::around(positions.iter().copied()).ok_or_else(|| match self.skipped {
            0 => fault!("no line holds a TUM pose, \"timestamp tx ty tz qx qy qz qw\""),
            count => fault!("none of its {count} poses is finite"),
        })?;
        let times = self.nanoseconds(&mut warnings)?;
        let unturned = self.samples.iter().filter(|sample| !sample.pose.is_valid()).count();
        if unturned > 0 {
            warnings.push(format!("{unturned} poses have a zero quaternion, and are shown unrotated"));
        }

        // Visual SLAM reports poses in the optical frame of its first image. Odometry starts there too, but is level in Z.
        let is_level = bounds.size().z < 0.25 * bounds.size().y;
        let up = if is_identity(&self.samples[0].pose) && !is_level { UpAxis::NegativeY } else { UpAxis::Z };
        let mut contents = Contents { warnings, ..Contents::new("trajectory", up, bounds) };
        contents.info.agent = Some(POSE_LAYER.into());
        contents.state("poses", positions.len());
        contents.state("length_m", positions.windows(2).fold(0.0, |sum, pair| sum + pair[0].distance(pair[1])));
        contents.state_bounds();
        contents.state("duration_s", (times[times.len() - 1] - times[0]) as f64 / 1e9);
        contents.state_skipped(self.skipped);

        let style = Style { color_by: ColorBy::Time, ..Default::default() };
        let trajectory = Trajectory { positions: positions.into(), times: times.clone().into() };
        contents.entries = vec![
            Entry::declare(TRAJECTORY_LAYER, LayerKind::Trajectory, Mode::Static, style),
            Entry::row(TRAJECTORY_LAYER, Time { step: 0, nanos: times[0] }, LayerData::Trajectory(trajectory)),
        ];
        contents.entries.extend(self.samples.iter().zip(times).zip(0..).map(|((sample, nanos), step)| {
            Entry::row(POSE_LAYER, Time { step, nanos }, LayerData::Pose(from_optical(&sample.pose)))
        }));
        Ok(contents)
    }

    fn nanoseconds(&self, warnings: &mut Vec<String>) -> Result<Vec<u64>> {
        let stamps: Vec<i128> = self.samples.iter().map(|sample| sample.stamp).collect();
        let unit = self.layout.as_ref().and_then(|layout| layout.unit).unwrap_or_else(|| Unit::of(&stamps));
        if unit != SECONDS {
            warnings.push(format!("the time stamps were read as {}, not seconds", unit.name));
        }
        let start = stamps[0].min(0);
        if start < 0 {
            warnings.push("the time stamps start below zero, and have been shifted to start at zero".into());
        }
        let nanos = |stamp: &i128| {
            u64::try_from((stamp - start) / unit.per_second).ok().filter(|nanos| *nanos <= limits::NANOS)
        };
        let times: Option<_> = stamps.iter().map(nanos).collect();
        times.ok_or_else(|| fault!("the last time stamp, read as {}, is after the year 2262", unit.name))
    }
}

/// None for a pose that is not finite, as trackers write when they are lost.
fn parse_sample(cells: &Cells, layout: &Layout) -> Result<Option<Sample>> {
    let given = cells.values.len();
    ensure!(
        given <= layout.cells && layout.places.iter().all(|place| *place < given),
        "found {given} columns, but need {}: timestamp tx ty tz qx qy qz qw",
        layout.cells
    );
    let [stamp, numbers @ ..] = layout.places.map(|place| cells.values[place].as_ref());
    let stamp = billionths(stamp).ok_or_else(|| fault!("{} is not a time stamp in seconds", quote(stamp)))?;
    let [x, y, z, qx, qy, qz, qw] = numbers.map(parse_float);
    let pose = Pose { position: DVec3::new(x?, y?, z?), rotation: DQuat::from_xyzw(qx?, qy?, qz?, qw?) };
    if !is_placeable(pose.position) || !pose.rotation.is_finite() {
        return Ok(None);
    }
    let length = pose.rotation.length();
    let is_rotation = length == 0.0 || (length - 1.0).abs() <= UNIT_LENGTH_TOLERANCE;
    ensure!(is_rotation, "qx qy qz qw is not a rotation: its length is {length:.3}, not 1");
    Ok(Some(Sample { stamp, pose }))
}

fn is_identity(pose: &Pose) -> bool {
    pose.is_valid() && pose.position.abs().max(pose.rotation.xyz().abs()).max_element() < IDENTITY_TOLERANCE
}

/// An optical frame looks along +Z with +Y down; ours look along −Z with +Y up.
fn from_optical(pose: &Pose) -> Pose {
    let rotation = if pose.is_valid() { pose.rotation.normalize() } else { DQuat::IDENTITY };
    Pose { position: pose.position, rotation: rotation * OPTICAL_TURN }
}
