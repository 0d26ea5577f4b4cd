//! A TUM RGB-D sequence: a folder of colour and depth images, with lists of their times and the camera's true poses.

mod camera;
mod lists;

use std::{path::Path, sync::Arc};

use canvas_model::{Bounds, Entry, LayerData, LayerKind, Level, Mode, Pinhole, Pose, Style, Text, Time, UpAxis};
use canvas_spatial::unproject;
use glam::DVec3;

use self::lists::{ASSOCIATIONS, Frame, LISTS};
use crate::{
    Contents, Frames,
    error::{Fault, Result, fault},
    input::Input,
    origin::is_placeable,
    trajectory::{self, POSE_LAYER, Poses, from_optical},
};

const GROUND_TRUTH: &str = "groundtruth.txt";
const CAMERA_LAYER: &str = "pose/camera";
const COLOR_LAYER: &str = "pose/camera/rgb";
const DEPTH_LAYER: &str = "pose/camera/depth";
const FAULTS_LAYER: &str = "faults";
/// The motion capture loses the camera at times. Over a longer gap, a blended pose would smear the cloud.
const LONGEST_GAP_NANOS: u64 = 250_000_000;
const SAMPLED_FRAMES: usize = 12;
const SAMPLED_POINTS: usize = 5000;
/// The share of sampled points left outside the bounds on each side, since far depths are noise.
const STRAY_SHARE: f64 = 0.01;

pub(crate) fn holds(folder: &Path) -> bool {
    LISTS.iter().chain(&ASSOCIATIONS).any(|name| folder.join(name).is_file())
}

pub(crate) fn is_list(head: &[u8]) -> bool {
    lists::images_per_line(head) > 0
}

/// Opens the folder that a list is in.
pub(crate) fn read_list(input: &mut Input) -> Result<Contents> {
    let path = input.path;
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let associations = (lists::images_per_line(input.head()) == 2).then_some(path);
    if associations.is_none() && !holds(folder) {
        return Err(fault!("this lists images, but an RGB-D folder names its lists {}", LISTS.join(" and ")));
    }
    read(folder, associations, &mut |done| input.report(done as u64, SAMPLED_FRAMES as u64))
}

pub(crate) fn read_folder(folder: &Path, _: Option<&str>, progress: &mut dyn FnMut(f32)) -> Result<Contents> {
    let has_lists = LISTS.iter().all(|name| folder.join(name).is_file());
    let associations = ASSOCIATIONS.iter().map(|name| folder.join(name)).find(|list| !has_lists && list.is_file());
    read(folder, associations.as_deref(), &mut |done| progress(done as f32 / SAMPLED_FRAMES as f32))
}

fn read(folder: &Path, associations: Option<&Path>, sampled: &mut dyn FnMut(usize)) -> Result<Contents> {
    let mut warnings = Vec::new();
    let mut frames = match associations {
        Some(list) => lists::from_associations(list, folder, &mut warnings)?,
        None => lists::from_lists(folder, &mut warnings)?,
    };
    let count = |frames: &[Frame]| frames.iter().filter(|frame| frame.depth.is_some()).count();
    let depths = count(&frames);
    let pinhole = camera::pinhole(folder, image_size(&frames)?, &mut warnings)?;
    let truth = ground_truth(folder, &mut warnings).map_err(|fault| fault.at(GROUND_TRUTH))?;
    let truth = truth.filter(|truth| place(&mut frames, truth, &mut warnings));
    let pose_of = |frame: &Frame| truth.as_ref().map_or(Some(Pose::default()), |truth| pose_at(truth, frame.nanos));
    let poses: Vec<Option<Pose>> = frames.iter().map(|frame| pose_of(frame).as_ref().map(from_optical)).collect();

    let seen = extent(&frames, &poses, &pinhole, sampled, &mut warnings);
    let path = truth.as_ref().map_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO }, Poses::bounds);
    let up = truth.as_ref().map_or(UpAxis::NegativeY, Poses::up);
    let mut contents = Contents { warnings, ..Contents::new("rgbd", up, seen.map_or(path, |seen| seen.union(path))) };
    contents.state("frames", frames.len());
    contents.state("images", frames.iter().filter(|frame| frame.color.is_some()).count());
    contents.state("depth_images", depths);
    contents.state("fused_frames", if truth.is_some() { count(&frames) } else { 0 });
    contents.state("poses", truth.as_ref().map_or(0, |truth| truth.poses.len()));
    contents.state("length_m", truth.as_ref().map_or(0.0, Poses::length));
    contents.state("duration_s", (frames[frames.len() - 1].nanos - frames[0].nanos) as f64 / 1e9);
    contents.state("width", pinhole.width);
    contents.state("height", pinhole.height);

    contents.info.agent = Some(POSE_LAYER.into());
    contents.entries.extend(truth.iter().flat_map(Poses::line));
    let mode = if truth.is_some() { Mode::Accumulate } else { Mode::Latest };
    contents.entries.push(Entry::declare(DEPTH_LAYER, LayerKind::Depth, mode, Style::default()));
    let time = |step: usize, frame: &Frame| Time { step: step as u32, nanos: frame.nanos };
    contents.entries.push(Entry::declare(CAMERA_LAYER, LayerKind::Camera, Mode::Static, Style::default()));
    contents.entries.push(Entry::row(CAMERA_LAYER, time(0, &frames[0]), LayerData::Camera(pinhole)));
    for (step, (frame, pose)) in frames.iter().zip(poses).enumerate() {
        contents.entries.extend(pose.map(|pose| Entry::row(POSE_LAYER, time(step, frame), LayerData::Pose(pose))));
    }
    contents.frames = Some(Frames {
        count: frames.len(),
        at_once: 16,
        read: Arc::new(move |step| Ok(frames.get(step).map_or(Vec::new(), |frame| frame.entries(time(step, frame))))),
    });
    Ok(contents)
}

impl Frame {
    /// A damaged image is logged, so that it does not cost the frames after it.
    fn entries(&self, time: Time) -> Vec<Entry> {
        let row = |layer, path: &Path, data: Result<LayerData>| match data {
            Ok(data) => Entry::row(layer, time, data),
            Err(fault) => {
                let text = Text { text: fault.in_file(path).to_string(), level: Level::Error, position: None };
                Entry::row(FAULTS_LAYER, time, LayerData::Text(text))
            }
        };
        let color = self.color.iter().map(|path| row(COLOR_LAYER, path, camera::color(path).map(LayerData::Image)));
        let depth = self.depth.iter().map(|path| row(DEPTH_LAYER, path, camera::depth(path).map(LayerData::Depth)));
        color.chain(depth).collect()
    }
}

fn in_image(fault: Fault, path: &Path) -> Fault {
    fault.at(path.file_name().unwrap_or_default().to_string_lossy())
}

/// Of the first image that can be read. Intrinsics are those of the colour camera.
fn image_size(frames: &[Frame]) -> Result<[u32; 2]> {
    let paths = frames.iter().flat_map(|frame| &frame.color).chain(frames.iter().flat_map(|frame| &frame.depth));
    let mut outcome = Err(fault!("no images are listed"));
    for path in paths.take(SAMPLED_FRAMES) {
        outcome = outcome.or_else(|_| camera::color(path).map_err(|fault| in_image(fault, path)));
    }
    outcome.map(|image| [image.width, image.height])
}

fn ground_truth(folder: &Path, warnings: &mut Vec<String>) -> Result<Option<Poses>> {
    let (path, progress) = (folder.join(GROUND_TRUTH), &mut |_| {});
    if !path.exists() {
        warnings.push(format!("there is no {GROUND_TRUTH}, so the frames are shown one at a time, and not fused"));
        return Ok(None);
    }
    let mut input = Input::open(&path, progress)?;
    let table = trajectory::survey(&input)?;
    let poses = Poses::read(&mut input, &table)?;
    warnings.extend(poses.warnings.iter().map(|warning| format!("{GROUND_TRUTH}: {warning}")));
    if !poses.is_stamped || !poses.is_oriented {
        return Err(fault!("fusing needs a time stamp and a rotation for each pose"));
    }
    Ok(Some(poses))
}

/// Takes the depth from frames that have no pose. If none has one, leaves them all, and returns false.
fn place(frames: &mut [Frame], truth: &Poses, warnings: &mut Vec<String>) -> bool {
    let is_placed = |frame: &Frame| pose_at(truth, frame.nanos).is_some();
    if !frames.iter().any(is_placed) {
        warnings.push(format!("{GROUND_TRUTH} has no poses at the times of the images, so they are not fused"));
        return false;
    }
    let lost = frames.iter_mut().filter(|frame| !is_placed(frame)).filter_map(|frame| frame.depth.take()).count();
    if lost > 0 {
        warnings.push(format!("{lost} depth images lie outside the ground truth or in its gaps, and are not fused"));
    }
    true
}

fn pose_at(truth: &Poses, nanos: u64) -> Option<Pose> {
    let after = truth.times.partition_point(|time| *time < nanos);
    let end = *truth.times.get(after)?;
    if end == nanos {
        return Some(truth.poses[after]);
    }
    let start = truth.times[after.checked_sub(1)?];
    let share = (nanos - start) as f64 / (end - start) as f64;
    (end - start <= LONGEST_GAP_NANOS).then(|| truth.poses[after - 1].blend(&truth.poses[after], share))
}

/// About how far the cloud reaches, from a few frames.
fn extent(
    frames: &[Frame],
    poses: &[Option<Pose>],
    pinhole: &Pinhole,
    sampled: &mut dyn FnMut(usize),
    warnings: &mut Vec<String>,
) -> Option<Bounds> {
    let placed: Vec<_> = frames.iter().zip(poses).filter_map(|(frame, pose)| frame.depth.as_ref().zip(*pose)).collect();
    let (mut points, mut faults) = (Vec::new(), Vec::new());
    for (done, (path, pose)) in placed.iter().step_by(placed.len().div_ceil(SAMPLED_FRAMES).max(1)).enumerate() {
        sampled(done);
        match camera::depth(path) {
            Ok(depth) => {
                let some = unproject::points(&depth, pinhole).step_by(depth.metres.len() / SAMPLED_POINTS + 1);
                points.extend(some.map(|(_, point)| pose.position + pose.rotation * point.as_dvec3()));
            }
            Err(fault) => faults.push(format!("a depth image is left out: {}", in_image(fault, path))),
        }
    }
    warnings.extend(faults.into_iter().next());
    points.retain(|point| is_placeable(*point));
    let last = points.len().checked_sub(1)?;
    let strays = (last as f64 * STRAY_SHARE) as usize;
    let mut ranked = |rank: usize| {
        DVec3::from(
            [0, 1, 2].map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        )
    };
    Some(Bounds { min: ranked(strays), max: ranked(last - strays) })
}
