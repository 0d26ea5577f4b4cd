//! Agreement with recordings of real Habitat, which are kept beside the repository.

use std::path::{Path, PathBuf};

use canvas_model::{Depth, Pinhole, Pose, UpAxis};
use canvas_sim::{Scene, rollout};
use canvas_spatial::unproject;
use glam::{DQuat, DVec3};
use serde::Deserialize;

#[derive(Deserialize)]
struct Recorded {
    episodes: Vec<RecordedEpisode>,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct RecordedEpisode {
    episode_id: String,
    positions: Vec<DVec3>,
    distance_to_goal: Vec<f64>,
    metrics: RecordedMetrics,
}

#[derive(Deserialize)]
struct RecordedMetrics {
    success: f64,
    spl: f64,
    soft_spl: f64,
    collisions: u32,
}

#[derive(Deserialize)]
struct Frame {
    depth: PathBuf,
    camera_position: DVec3,
    camera_rotation_xyzw: DQuat,
}

impl Frame {
    fn pose(&self) -> Pose {
        Pose { position: self.camera_position, rotation: self.camera_rotation_xyzw }
    }

    /// The file is a NumPy array of 256 × 256 floats, in which 1 is 10 m.
    fn depth(&self, folder: &Path) -> Depth {
        let bytes = std::fs::read(folder.join(&self.depth)).unwrap();
        let values = bytes[bytes.len() - 256 * 256 * 4..].as_chunks().0.iter();
        Depth { width: 256, height: 256, metres: values.map(|&value| f32::from_le_bytes(value) * 10.0).collect() }
    }
}

fn recordings() -> Option<(PathBuf, Recorded)> {
    let folder = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data/habitat");
    let Ok(bytes) = std::fs::read(folder.join("expected.json")) else {
        eprintln!("SKIPPED: Habitat's recordings are not in {}", folder.display());
        return None;
    };
    Some((folder, serde_json::from_slice(&bytes).unwrap()))
}

fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

#[test]
fn rollouts_agree_with_habitat() {
    let Some((folder, recorded)) = recordings() else { return };
    let mut distances: Vec<Vec<f64>> = vec![];
    let played =
        rollout(&folder.join("episodes.json.gz"), &folder.join("actions.json"), None, &mut |simulator, action| {
            distances.extend(action.is_none().then(Vec::new));
            distances.last_mut().unwrap().push(simulator.metrics().distance_to_goal);
            Ok(())
        });
    let played = played.unwrap();
    assert_eq!(played.len(), recorded.episodes.len());
    let pairs = || played.iter().zip(&recorded.episodes);
    assert!(
        pairs().all(|(ours, real)| ours.episode_id == real.episode_id && ours.positions.len() == real.positions.len())
    );

    let strays =
        pairs().map(|(ours, real)| worst(ours.positions.iter().zip(&real.positions).map(|(a, b)| a.distance(*b))));
    let mut strays: Vec<f64> = strays.collect();
    strays.sort_by(f64::total_cmp);
    let (median, furthest) = (strays[strays.len() / 2], strays[strays.len() - 1]);
    let geodesics = || distances.iter().zip(&recorded.episodes).map(|(ours, real)| (ours, &real.distance_to_goal));
    let at_start = worst(geodesics().map(|(ours, real)| ours[0] / real[0] - 1.0));
    let on_the_way = worst(geodesics().flat_map(|(ours, real)| ours.iter().zip(real).map(|(a, b)| a - b)));
    let scores = || pairs().map(|(ours, real)| (ours.metrics, &real.metrics));
    let same_success = scores().filter(|(ours, real)| ours.success == real.success).count();
    let same_collisions = scores().filter(|(ours, real)| ours.collisions == real.collisions).count();
    let spl = worst(scores().map(|(ours, real)| (ours.spl - real.spl) * ours.success * real.success));
    let soft_spl = worst(scores().map(|(ours, real)| ours.soft_spl - real.soft_spl));
    println!("position: median {median:.1e} m, worst {furthest:.1e} m");
    println!("geodesic: {at_start:.1e} of itself at the start, {on_the_way:.1e} m on the way");
    println!(
        "equal success {same_success}, equal collisions {same_collisions}; SPL {spl:.1e}, soft SPL {soft_spl:.1e}"
    );
    assert!(furthest <= 0.3 && median <= 0.05);
    assert!(at_start <= 0.07);
    assert!(same_success >= 27 && same_collisions >= 27);
    assert!(spl <= 0.07 && soft_spl <= 0.07);
}

#[test]
fn habitats_depth_unprojects_to_its_floor_and_ceiling() {
    let Some((folder, recorded)) = recordings() else { return };
    let mut heights = vec![];
    for frame in &recorded.frames {
        let (depth, to_world) = (frame.depth(&folder), frame.pose().affine());
        let points = unproject::points(&depth, &Pinhole::from_hfov(90.0, 256, 256)).collect::<Vec<_>>();
        heights.extend(points.iter().map(|(_, point)| to_world.transform_point3(point.as_dvec3()).y));
    }
    heights.sort_by(f64::total_cmp);
    let (floor, ceiling) = (heights[0], heights[heights.len() - 1]);
    println!("floor {floor:.4} m, ceiling {ceiling:.4} m");
    assert!(floor.abs() <= 0.01 && (ceiling - 2.6).abs() <= 0.01);
}

#[test]
fn depth_agrees_with_habitats() {
    let Some((folder, recorded)) = recordings() else { return };
    let scene = Scene::load(&folder.join("house.glb"), UpAxis::Z).unwrap();
    let mut errors = vec![];
    for frame in &recorded.frames {
        let (_, ours) = scene.render(&Pinhole::from_hfov(90.0, 256, 256), &frame.pose());
        errors.extend(ours.metres.iter().zip(frame.depth(&folder).metres.iter()).map(|(a, b)| (a.min(10.0) - b).abs()));
    }
    let wrong = errors.iter().filter(|&&error| error > 0.001).count();
    println!("{wrong} of {} pixels differ by more than 1 mm", errors.len());
    assert!(wrong * 200 < errors.len());
}
