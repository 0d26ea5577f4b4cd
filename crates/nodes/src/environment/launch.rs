//! The command of a simulator that runs as a process of its own.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use canvas_model::UpAxis;
use canvas_sim::{Episode, Scene};
use canvas_workers::Manifest;
use serde_json::json;
use tempfile::TempDir;

use super::{builtin, episode_log::CAMERA, reset::Settings};
use crate::Host;

const HABITAT: &str = "habitat";
const GYMNASIUM: &str = "gymnasium";
const HABITAT_PYTHON: &str = "AGENT_CANVAS_HABITAT_PYTHON";

/// Also gives the folder of any files that were made for it. A reset that would be left to chance gets a seed.
pub(super) fn command(settings: &mut Settings, host: &Host) -> Result<(Command, Option<TempDir>)> {
    let (name, home) = (settings.simulator.as_str(), std::env::current_dir()?.join(&host.place().home));
    let folder = home.join("workers");
    builtin::admit_scenes(settings, host)?;
    let (mut manifest, folder) = match Manifest::read_all(&folder).remove(name) {
        Some(manifest) => (manifest.map_err(anyhow::Error::msg)?, folder),
        // Python imports from the folder that it runs in, so that must be one that no agent writes to.
        None => (stand_in(name)?, "/".into()),
    };
    let runs = |module: &str| manifest.command.iter().any(|word| *word == format!("agent_canvas.{module}"));
    let (is_habitat, is_gymnasium) = (runs(HABITAT), runs(GYMNASIUM));
    // Any other program may drive a real robot.
    ensure!(
        is_habitat || is_gymnasium || host.place().workspace.is_none(),
        "an agent's graph may not start the worker {name:?}: a person can, by opening or running the graph's file"
    );
    ensure!(
        is_habitat
            || is_gymnasium
            || host.place().lent.as_ref().is_none_or(|lent| lent.worker.as_deref() == Some(name)),
        "a recording may not start the worker {name:?}, which could drive a robot: `branch --worker {name}` allows it"
    );
    let is_told = |flag: &str| manifest.command.iter().any(|word| word.starts_with(&format!("--{flag}")));
    let has_scene = ["scene", "episodes"].iter().any(|key| manifest.settings.contains_key(*key) || is_told(key));
    let is_described = settings.scene.to_lowercase().ends_with(".toml");
    let names_none = settings.scene.is_empty() && settings.episodes.is_empty();

    let is_seeded = manifest.settings.contains_key("seed") || is_told("seed") || settings.episode_id().is_some();
    if is_gymnasium && !is_seeded && settings.seed.is_none() {
        settings.seed = Some(fastrand::u64(..1 << 31));
    }

    let own = &mut manifest.settings;
    // These are for a worker that plays by itself.
    own.retain(|key, _| !["record", "paused", "count", "policy"].contains(&key) || !(is_habitat || is_gymnasium));
    if !names_none {
        own.retain(|key, _| !["episodes", "scene", "only"].contains(&key));
    }
    let made =
        (is_habitat && (is_described || names_none && !has_scene)).then(|| export(settings, host)).transpose()?;
    let size = settings.size().or(made.as_ref().map(|_| CAMERA));
    match &made {
        Some(made) => _ = own.insert("episodes".into(), made.path().join("episodes.json").display().to_string().into()),
        None => {
            let files = [("episodes", &settings.episodes), ("scene", &settings.scene), ("scenes", &settings.scenes)];
            for (key, named) in files.into_iter().filter(|(_, named)| !named.is_empty()) {
                let path = if key == "scenes" { host.folder(named) } else { host.file(named) };
                own.insert(key.into(), path?.display().to_string().into());
            }
        }
    }
    if !settings.env.is_empty() {
        let imports = settings.env.contains(':') && !settings.env.starts_with("libero:");
        ensure!(!imports, "an `env` with a colon imports a module, so it belongs in a worker manifest");
        own.insert("env".into(), settings.env.clone().into());
    }
    own.extend(settings.seed.map(i64::try_from).transpose()?.map(|seed| ("seed".into(), seed.into())));
    own.extend(size.map(|size| ("size".into(), size.to_vec().into())));
    let limit = if is_gymnasium { "max_steps" } else { "step_limit" };
    own.extend(settings.step_limit.map(|steps| (limit.into(), steps.into())));
    Ok((manifest.launcher(name, &folder, &home)?, made))
}

/// For a simulator that has no manifest.
fn stand_in(name: &str) -> Result<Manifest> {
    let interpreter = match name {
        HABITAT => std::env::var(HABITAT_PYTHON).ok().filter(|python| !python.is_empty()).with_context(|| {
            let add = "agent-canvas worker add habitat --interpreter PYTHON -- -m agent_canvas.habitat";
            format!("name the Python that has Habitat: run `{add}`, or set {HABITAT_PYTHON}")
        })?,
        GYMNASIUM => canvas_system::processes::PYTHON.into(),
        _ => bail!("there is no simulator {name:?}: use builtin, habitat, gymnasium or a worker manifest's name"),
    };
    let mut manifest = Manifest::new(vec!["-m".into(), format!("agent_canvas.{name}")]);
    let is_path = interpreter.contains(std::path::is_separator) && !interpreter.starts_with('~');
    manifest.interpreter =
        Some(if is_path { std::path::absolute(interpreter)?.display().to_string() } else { interpreter });
    Ok(manifest)
}

/// Writes the scene and the episode that the built-in simulator would play, as Habitat reads them.
fn export(settings: &Settings, host: &Host) -> Result<TempDir> {
    // To a worker, an episode's number is its seed.
    let numbered = settings.episode_id().and_then(|id| id.parse().ok());
    let seeded = numbered.map(|seed| Settings { seed: Some(seed), episode: Default::default(), ..settings.clone() });
    let (scene, Episode { id, start, goal, .. }) = builtin::drawn(seeded.as_ref().unwrap_or(settings), host)?;
    let (folder, file) = (tempfile::tempdir()?, format!("{}.glb", stem(&scene)));
    std::fs::write(folder.path().join(&file), canvas_formats::write::glb::glb(scene.mesh(), UpAxis::Z))?;
    let episode = json!({
        "episode_id": id,
        "scene_id": file,
        "start_position": start.position,
        "start_rotation": start.rotation,
        "goals": [{"position": goal}],
    });
    std::fs::write(folder.path().join("episodes.json"), json!({"episodes": [episode]}).to_string())?;
    Ok(folder)
}

fn stem(scene: &Scene) -> String {
    scene.name().chars().take(64).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect()
}
