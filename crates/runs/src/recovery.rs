//! What a summary of version 1 lacks, read from its recordings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canvas_model::{LayerData, LayerKey, LayerKind, Mesh};
use canvas_recording::{Recording, Sample, files_of};

use crate::{Choice, Episode, FloorPlan};

/// Returns the file of its scene, if it has one.
pub(crate) fn complete(episode: &mut Episode, folder: &Path) -> Result<Option<PathBuf>> {
    let Some(path) = episode.recording_in(folder) else { return Ok(None) };
    let recording = Recording::open(&path)?;
    let rows = |path: &str, kind| {
        let track = recording.tracks.get(&LayerKey::new(path, kind));
        track.into_iter().flat_map(|track| track.samples()).filter_map(Sample::loaded)
    };
    let texts = |path: &str| {
        let rows = rows(path, LayerKind::Text);
        rows.filter_map(|row| if let LayerData::Text(text) = row { Some(text) } else { None }).collect::<Vec<_>>()
    };
    episode.up = recording.info.up;
    episode.has_default_id = recording.info.name == episode.episode_id;
    episode.actions = texts("action").iter().map(|row| Choice::from_text(&row.text)).collect();
    if episode.actions.is_empty() {
        episode.actions = numeric_actions(&recording);
    }
    let goals = recording.tracks.keys().filter(|key| key.path.split('/').next() == Some("goal"));
    let goals = goals.filter(|key| key.kind == LayerKind::Text);
    episode.goals = goals.filter_map(|key| texts(&key.path).last()?.position).collect();
    episode.instruction = texts("instruction").last().map(|row| row.text.clone());
    if let Some(LayerData::Scalar(radius)) = rows("goal/radius", LayerKind::Scalar).next_back() {
        episode.success_distance = Some(*radius);
    }
    let scene = files_of(&path)?.into_iter().nth(1);
    // Habitat's episodes say where they are. A rollout's scene has a name, and any other only a digest.
    let said = texts("summary").first().and_then(|row| row.text.strip_prefix("**On its way** in ")?.strip_suffix('.'));
    let stem = scene.as_ref().and_then(|file| file.file_stem()?.to_str());
    episode.scene = match (said, &scene, stem) {
        (Some(name), ..) => name.into(),
        (_, _, Some(stem)) if crate::pairing::is_unnamed(stem) => stem.into(),
        (_, Some(file), _) => canvas_recording::Scanner::open(file)?.info.name,
        _ => String::new(),
    };
    Ok(scene)
}

/// Gymnasium's are the scalar `action`, or one under it for each number.
fn numeric_actions(recording: &Recording) -> Vec<Choice> {
    let is_part = |key: &LayerKey| key.kind == LayerKind::Scalar && key.path.split('/').next() == Some("action");
    let mut parts: Vec<_> = recording.tracks.iter().filter(|(key, _)| is_part(key)).collect();
    // So that 10 comes after 9.
    parts.sort_by_key(|(key, _)| (key.path.len(), &key.path));
    let parts: Vec<_> = parts.into_iter().map(|(_, track)| track.samples()).collect();
    let number = |sample: &Sample| if let Some(LayerData::Scalar(value)) = sample.loaded() { *value } else { f64::NAN };
    let at = |step: usize| match &parts.iter().map(|part| number(&part[step])).collect::<Vec<_>>()[..] {
        &[one] if one.fract() == 0.0 => Choice::Number(one as i64),
        numbers => Choice::Vector(numbers.into()),
    };
    (0..parts.iter().map(|part| part.len()).min().unwrap_or(0)).map(at).collect()
}

pub(crate) fn plans(scene: &Path) -> Result<Vec<FloorPlan>> {
    let recording = Recording::open(scene)?;
    let mut meshes: Vec<(bool, Mesh)> = Vec::new();
    for (key, track) in recording.tracks.iter().filter(|(key, _)| key.kind == LayerKind::Mesh) {
        for sample in track.samples() {
            if let (_, LayerData::Mesh(mesh)) = sample.read()? {
                meshes.push((key.path == "navmesh", mesh));
            }
        }
    }
    let (has_navmesh, turn) = (meshes.iter().any(|(is_navmesh, _)| *is_navmesh), recording.info.up.to_y_up());
    let triangles = meshes.iter().filter(|(is_navmesh, _)| *is_navmesh == has_navmesh).flat_map(|(_, mesh)| {
        mesh.triangles().map(move |corners| corners.map(|corner| turn * (mesh.origin + corner.as_dvec3())))
    });
    Ok(if has_navmesh { FloorPlan::of_navmesh(triangles) } else { FloorPlan::of_mesh(triangles) })
}
