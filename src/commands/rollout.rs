use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::{printable, progress_bar, say};

#[derive(Clone, clap::ValueEnum)]
enum Environment {
    Builtin,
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
        let Environment::Builtin = self.env;
        let bar = progress_bar("Playing episodes".into());
        let played = match &self.out {
            Some(out) => canvas_engine::write_rollout(&self.episodes, &self.actions, self.scenes.as_deref(), out)?,
            None => canvas_sim::rollout(&self.episodes, &self.actions, self.scenes.as_deref(), &mut |_, _| Ok(()))?,
        };
        drop(bar);
        if self.json {
            say(json!({ "episodes": played }));
            return Ok(());
        }
        let row = |name: &str, values: [f64; 4]| {
            say(format!("{:<16}{}", printable(name), values.map(|value| format!("{value:>10.3}")).concat()))
        };
        say(format!("{:<16}{:>10}{:>10}{:>10}{:>10}", "episode", "success", "spl", "soft spl", "to goal"));
        let mut means = [0.0; 4];
        for episode in &played {
            let metrics = &episode.metrics;
            let values = [metrics.success, metrics.spl, metrics.soft_spl, metrics.distance_to_goal];
            means.iter_mut().zip(values).for_each(|(mean, value)| *mean += value / played.len() as f64);
            row(&episode.episode_id, values);
        }
        row("mean", means);
        Ok(())
    }
}
