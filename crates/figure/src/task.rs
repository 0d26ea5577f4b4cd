//! What an episode asks for, under the names that each source gives it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use canvas_model::{LayerData, LayerKey, LayerKind};
use canvas_recording::Track;
use glam::DVec3;

use crate::{
    Choices,
    source::{Source, holder},
    walk::{self, Walk},
};

/// The best first, each with its name in the legend.
const REFERENCES: [(&str, &str); 4] = [
    ("reference_path", "Reference path"),
    ("reference", "Reference path"),
    ("ground_truth", "Ground truth"),
    ("shortest_path", "Shortest path"),
];
const PLANS: [&str; 2] = ["plan", "global_plan"];
const GOAL_KINDS: [LayerKind; 3] = [LayerKind::Text, LayerKind::Pose, LayerKind::Boxes];
const GOALS: [&str; 4] = ["goal", "goals", "goal_pose", "move_base_simple/goal"];

pub struct Reference {
    pub name: &'static str,
    pub positions: Vec<DVec3>,
}

/// Whether a layer tells of the task or of a plan, and not of a way that was taken.
pub fn is_given(path: &str) -> bool {
    REFERENCES.iter().any(|(name, _)| *name == path) || PLANS.contains(&path) || path.contains("goal")
}

pub fn reference(sources: &[Source], choices: &Choices) -> Result<Option<Reference>> {
    let line = |source: &Source, key: LayerKey, name| -> Result<Reference> {
        Ok(Reference { name, positions: Walk::read(0, source, key)?.positions })
    };
    match choices.reference.as_deref() {
        Some("") => Ok(None),
        Some(file) if Path::new(file).is_file() => {
            let source = Source::open(file.as_ref(), choices)?;
            crate::episode::same_up(&sources[0], &source)?;
            let key = Walk::usual_layer(&source)?.with_context(|| format!("--reference: {file} has no path"))?;
            line(&source, key, "Reference path").map(Some)
        }
        Some(path) => {
            let (source, key) = holder(sources, "--reference is neither a file nor a layer", path, &walk::KINDS)?;
            line(source, key, "Reference path").map(Some)
        }
        None => {
            let known = REFERENCES.iter().find_map(|(path, name)| {
                sources.iter().find_map(|source| line(source, LayerKey::new(*path, LayerKind::Trajectory), name).ok())
            });
            Ok(known.or_else(|| sources.iter().find_map(first_plan)))
        }
    }
}

/// Later plans start from wherever the robot has got to.
fn first_plan(source: &Source) -> Option<Reference> {
    let track = PLANS.iter().find_map(|path| source.track(path, LayerKind::Trajectory))?;
    track.samples().iter().find_map(|row| {
        let LayerData::Trajectory(plan) = row.loaded()? else { return None };
        let place = source.place(&track.spec.key.path, row.nanos);
        let positions: Vec<_> = plan.positions.iter().map(|position| place.transform_point3(*position)).collect();
        (positions.len() > 1).then_some(Reference { name: "First plan", positions })
    })
}

/// Each source's goals.
pub fn goals(sources: &[Source], choices: &Choices) -> Result<Vec<Vec<DVec3>>> {
    let named = choices.goal.as_deref();
    if let Some(path) = named.filter(|path| !path.is_empty()) {
        let (source, key) = holder(sources, "--goal", path, &GOAL_KINDS)?;
        let places = source.track(&key.path, key.kind).map(|track| places(source, track)).unwrap_or_default();
        ensure!(!places.is_empty(), "--goal: {}: {} has no position", source.name(), key.path);
    }
    let is_goal = |path: &str| match named {
        Some(name) => path == name.trim_start_matches('/'),
        None => GOALS.contains(&path) || path.strip_prefix("goal/").is_some_and(|rest| rest.parse::<u32>().is_ok()),
    };
    let of_source = |source: &Source| {
        let tracks = GOAL_KINDS.iter().flat_map(|kind| source.tracks(*kind));
        tracks.filter(|track| is_goal(&track.spec.key.path)).flat_map(|track| places(source, track)).collect()
    };
    Ok(sources.iter().map(of_source).collect())
}

fn places(source: &Source, track: &Track) -> Vec<DVec3> {
    let Some(row) = track.until(source.now).last() else { return Vec::new() };
    let own = match row.loaded() {
        Some(LayerData::Text(text)) => Vec::from_iter(text.position),
        Some(LayerData::Boxes(boxes)) => boxes.iter().map(|one| one.center.position).collect(),
        // A pose is its path's frame.
        _ => vec![DVec3::ZERO],
    };
    let place = source.place(&track.spec.key.path, row.nanos);
    own.into_iter().map(|position| place.transform_point3(position)).collect()
}

pub fn goal_radius(source: &Source) -> Option<f64> {
    // An episode set draws a ring about its frame's origin.
    let ring = || match source.latest("goal_radius", LayerKind::Trajectory)? {
        LayerData::Trajectory(ring) => ring.positions.first().map(|corner| corner.length()),
        _ => None,
    };
    source.scalar(&["goal/radius", "goal_radius"]).or_else(ring)
}

pub fn instruction(source: &Source) -> Option<String> {
    let text = |data: &LayerData| if let LayerData::Text(text) = data { Some(text.text.clone()) } else { None };
    let own = source.latest("instruction", LayerKind::Text).and_then(text).filter(|text| !text.trim().is_empty());
    // A Gymnasium episode says it among the first lines of its log.
    let remark = || {
        let mut lines = source.track("log", LayerKind::Text)?.samples().iter().take(16);
        lines.find_map(|row| Some(text(row.loaded()?)?.strip_prefix("Task: ")?.to_owned()))
    };
    let category = || match source.latest("goals", LayerKind::Boxes)? {
        LayerData::Boxes(goals) if source.shelf.info.is_list => {
            goals.first().filter(|goal| goal.label != "Goal").map(|goal| format!("Find: {}", goal.label))
        }
        _ => None,
    };
    own.or_else(remark).or_else(category)
}
