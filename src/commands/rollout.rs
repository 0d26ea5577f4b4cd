use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{printable, progress_bar, say};

const HABITAT_PYTHON: &str = "AGENT_CANVAS_HABITAT_PYTHON";

#[derive(Clone, clap::ValueEnum)]
enum Environment {
    Builtin,
    Habitat,
}

#[derive(clap::Args)]
pub struct Rollout {
    /// Habitat episodes, as .json or .json.gz
    #[arg(long, value_name = "FILE")]
    episodes: PathBuf,
    /// Each episode's actions: {"episode id": [1, 2, 0]}
    #[arg(long, value_name = "FILE")]
    actions: PathBuf,
    /// The simulator to play them in
    #[arg(long, default_value = "builtin")]
    env: Environment,
    /// A Python with Habitat and the agent_canvas package [default: $AGENT_CANVAS_HABITAT_PYTHON]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// Where the scenes are, if not beside the episodes
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// Write a recording of each episode, and a summary, to this new folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Rollout {
    pub fn run(self) -> Result<()> {
        let bar = progress_bar("Playing episodes".into());
        let played = match self.env {
            Environment::Builtin => self.play_built_in()?,
            Environment::Habitat => self.play_habitat()?,
        };
        drop(bar);
        if self.json {
            say(played);
            return Ok(());
        }
        let row = |name: &str, values: [f64; 4]| {
            say(format!("{:<16}{}", printable(name), values.map(|value| format!("{value:>10.3}")).concat()))
        };
        say(format!("{:<16}{:>10}{:>10}{:>10}{:>10}", "episode", "success", "spl", "soft spl", "to goal"));
        let mut means = [0.0; 4];
        let episodes = played["episodes"].as_array().context("the rollout listed no episodes")?;
        for episode in episodes {
            // JSON has null for the distance to a goal that cannot be reached, and for Habitat's SPL then.
            let [success, spl, soft_spl, distance] =
                ["success", "spl", "soft_spl", "distance_to_goal"].map(|name| episode["metrics"][name].as_f64());
            let values = [
                success.unwrap_or(0.0),
                spl.unwrap_or(0.0),
                soft_spl.unwrap_or(0.0),
                distance.unwrap_or(f64::INFINITY),
            ];
            means.iter_mut().zip(values).for_each(|(mean, value)| *mean += value / episodes.len() as f64);
            row(episode["episode_id"].as_str().unwrap_or_default(), values);
        }
        row("mean", means);
        Ok(())
    }

    fn play_built_in(&self) -> Result<Value> {
        if self.python.is_some() {
            bail!("--python is for --env habitat");
        }
        let played = match &self.out {
            Some(out) => canvas_engine::write_rollout(&self.episodes, &self.actions, self.scenes.as_deref(), out)?,
            None => canvas_sim::rollout(&self.episodes, &self.actions, self.scenes.as_deref(), &mut |_, _| Ok(()))?,
        };
        Ok(json!({ "episodes": played }))
    }

    fn play_habitat(&self) -> Result<Value> {
        let named = std::env::var_os(HABITAT_PYTHON).filter(|name| !name.is_empty()).map(PathBuf::from);
        let Some(python) = self.python.clone().or(named) else {
            bail!("--env habitat needs a Python that has Habitat: give --python, or set {HABITAT_PYTHON}");
        };
        let result = tempfile::NamedTempFile::new()?;
        let mut command = Command::new(&python);
        command.args(["-m", "agent_canvas.habitat.rollout"]).stdin(Stdio::null()).stdout(Stdio::null());
        let paths: [(&str, Option<&Path>); 5] = [
            ("--episodes=", Some(self.episodes.as_path())),
            ("--actions=", Some(self.actions.as_path())),
            ("--scenes=", self.scenes.as_deref()),
            ("--out=", self.out.as_deref()),
            ("--result=", Some(result.path())),
        ];
        for (flag, path) in paths {
            if let Some(path) = path {
                let mut word = std::ffi::OsString::from(flag);
                word.push(path);
                command.arg(word);
            }
        }
        let output = command.output().with_context(|| python.display().to_string())?;
        let complaints = String::from_utf8_lossy(&output.stderr);
        let last = complaints.lines().last().unwrap_or_default();
        if let Some(cause) = last.strip_prefix("error: ").filter(|_| !output.status.success()) {
            bail!("{cause}");
        }
        if last.contains("No module named") && last.contains("agent_canvas") {
            bail!("{} lacks the agent_canvas package: install it there with pip", python.display());
        }
        // Habitat chatters. All of it helps after a crash; otherwise only our own warnings do.
        for line in complaints.lines().filter(|line| !output.status.success() || line.contains("CanvasWarning: ")) {
            eprintln!("{}", printable(line));
        }
        if !output.status.success() {
            bail!("Habitat ended with {}", output.status);
        }
        serde_json::from_slice(&std::fs::read(result.path())?)
            .with_context(|| format!("{} gave no result", python.display()))
    }
}
