//! Layers out again, as other programs' files.

use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use canvas_files::write_whole;
use canvas_formats::write;
use canvas_model::{LayerData, LayerKey, LayerKind, Mode, Points, UpAxis};
use canvas_recording::{Track, is_foreign, read_range};
use canvas_spatial::{alignment::Route, voxels::Accumulator};
use glam::DAffine3;

use crate::{Shelf, Sweep, frames, voxel_metres};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Tum,
    Csv,
    Ply,
    RosMap,
}

impl Output {
    /// What a layer of this kind can be saved as, the usual one first.
    pub fn of_kind(kind: LayerKind) -> &'static [Self] {
        match kind {
            LayerKind::Trajectory | LayerKind::Pose => &[Self::Tum, Self::Csv],
            LayerKind::Points | LayerKind::Depth => &[Self::Ply],
            LayerKind::Occupancy => &[Self::RosMap],
            LayerKind::Scalar => &[Self::Csv],
            _ => &[],
        }
    }

    pub fn of_name(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "txt" | "tum" => Self::Tum,
            "csv" => Self::Csv,
            "ply" => Self::Ply,
            "yaml" | "yml" => Self::RosMap,
            _ => bail!("the name must end in .txt or .tum, .csv, .ply or .yaml"),
        })
    }

    /// The kinds that it can hold, the usual one first.
    pub fn kinds(self) -> &'static [LayerKind] {
        match self {
            Self::Tum => &[LayerKind::Trajectory, LayerKind::Pose],
            Self::Csv => &[LayerKind::Trajectory, LayerKind::Pose, LayerKind::Scalar],
            Self::Ply => &[LayerKind::Points, LayerKind::Depth],
            Self::RosMap => &[LayerKind::Occupancy],
        }
    }

    pub fn name(self) -> &'static str {
        ["TUM", "CSV", "PLY", "ROS map"][self as usize]
    }

    pub fn extension(self) -> &'static str {
        ["txt", "csv", "ply", "yaml"][self as usize]
    }
}

/// Saves a layer in the format that the name of `out` gives. A cloud or a map is saved as it is at `nanos`.
pub fn save(shelf: &Shelf, key: &LayerKey, nanos: u64, up: UpAxis, out: &Path) -> Result<()> {
    let output = Output::of_name(out).with_context(|| out.display().to_string())?;
    ensure!(output.kinds().contains(&key.kind), "a {} layer cannot be saved as {}", key.kind.name(), output.name());
    match output {
        Output::Csv if key.kind == LayerKind::Scalar => {
            save_series(&shelf.recording, std::slice::from_ref(&key.path), out)
        }
        Output::Tum | Output::Csv => {
            let route =
                if is_foreign(&shelf.recording) { stamped_route(shelf, key, nanos) } else { shelf.route(key, nanos) }?;
            let put = if output == Output::Tum { write::trajectory::tum } else { write::trajectory::csv };
            write_whole(out, |file| put(file, &route))
        }
        Output::Ply => {
            let clouds = clouds(shelf, shelf.layer(key)?, nanos)?;
            ensure!(clouds.iter().any(|(_, row)| !row.positions.is_empty()), "{} has no points at that time", key.path);
            let placed: Vec<_> = clouds.iter().map(|(pose, points)| (*pose, points)).collect();
            write_whole(out, |file| write::cloud::ply(file, &placed))
        }
        Output::RosMap => {
            let row = shelf.layer(key)?.until(nanos).last().map(|row| row.read()).transpose()?;
            let Some((_, LayerData::Occupancy(map))) = row else { bail!("{} has no map at that time", key.path) };
            let image = out.with_extension("pgm");
            // The person agreed to replace the YAML and, with it, only an image that is its own.
            let name = image.file_name().unwrap_or_default().to_string_lossy();
            let is_own = || std::fs::read_to_string(out).is_ok_and(|yaml| yaml.contains(&*name));
            ensure!(!image.exists() || is_own(), "{} exists, and the map's image would replace it", image.display());
            let (yaml, pixels) =
                write::map::ros(&map, frames::pose(shelf, &key.path, nanos), up, &name).map_err(Error::msg)?;
            canvas_files::write(&image, pixels)?;
            canvas_files::write(out, yaml)
        }
    }
}

/// A log's route with its headers' stamps. `nanos` is on the timeline, and chooses among a plan's rows.
fn stamped_route(log: &Shelf, key: &LayerKey, nanos: u64) -> Result<Route> {
    let (stamped, past) = (Shelf::by_stamps(&log.recording)?, log.layer(key)?.until(nanos).len());
    let same_row = past.checked_sub(1).and_then(|last| stamped.layer(key).ok()?.samples().get(last));
    stamped.route(key, same_row.map_or(0, |row| row.nanos))
}

/// Saves every row of these scalar layers as one table.
pub fn save_series(recording: &Path, paths: &[String], out: &Path) -> Result<()> {
    let read = |path: &String| {
        let track = read_range(recording, &LayerKey::new(path, LayerKind::Scalar), 0, u64::MAX, usize::MAX)?;
        let track = track.with_context(|| format!("there is no scalar layer {path:?}"))?;
        let rows = track.samples().iter().filter_map(|row| match row.loaded()? {
            LayerData::Scalar(value) => Some((row.nanos, *value)),
            _ => None,
        });
        Ok((path.clone(), rows.collect()))
    };
    let series = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    write_whole(out, |file| write::series::csv(file, &series))
}

/// The points that the window shows, uncut, each row with its place in the world.
fn clouds(shelf: &Shelf, track: &Track, nanos: u64) -> Result<Vec<(DAffine3, Points)>> {
    let mut accumulator = Accumulator::new(voxel_metres(&shelf.info));
    let place = |row| {
        let sweep = Sweep::new(shelf, track, row);
        let points = sweep.points().map_err(Error::msg)?;
        Ok(match track.spec.mode {
            Mode::Accumulate => (DAffine3::IDENTITY, accumulator.sift(&points, &sweep.pose)),
            Mode::Latest => (sweep.pose, points),
            Mode::Static => (frames::pose(shelf, &track.spec.key.path, nanos), points),
        })
    };
    track.shown(nanos).iter().map(place).collect()
}
