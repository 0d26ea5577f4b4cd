use std::path::PathBuf;

use anyhow::{Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Command, DemoOptions, Event, Item, LayerData, Reply, UpAxis, WorldStatus};
use canvas_recording::Recording;
use serde_json::{Map, json};

use super::{Up, open::Open, progress_bar, render, say, say_field};
use crate::app;

#[derive(clap::Args)]
pub struct Demo {
    /// Run at full speed with no window, and save a picture beside the recording
    #[arg(long)]
    headless: bool,
    /// Chooses the furniture, the start and the goal
    #[arg(long, default_value_t = canvas_overlays::FIRST_SEED)]
    seed: u64,
    /// Record to this new file, not to the home
    #[arg(long, value_name = "OUT.mcap")]
    record: Option<PathBuf>,
    /// A GLB or a scene description to walk in, in place of the apartment
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    /// The GLB's up axis: z for Habitat's scanned scenes
    #[arg(long, default_value = "y", requires = "scene")]
    up: Up,
    /// Run headless, and print one JSON value
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let up = UpAxis::from(self.up);
        let options = DemoOptions {
            seed: self.seed,
            scene: self.scene.map(std::path::absolute).transpose()?.map(|path| (path, up)),
            record_to: self.record.map(std::path::absolute).transpose()?,
            unpaced: self.headless || self.json || !app::has_display(),
        };
        if !options.unpaced {
            return app::window::run(vec![Command::StartDemo(options)], None);
        }
        let bar = progress_bar("Running the episode".into());
        let recording = record(options)?;
        let picture = picture_beside(&recording);
        // The episode is safe, so a machine that cannot draw still gets its result.
        let drawn = render::draw_files(
            &Open { files: vec![recording.clone()], up: None, reading: None },
            &render::default_shot(),
            &picture,
        );
        drop(bar);
        let picture =
            drawn.inspect_err(|error| tracing::warn!("there is no picture: {error:#}")).is_ok().then_some(picture);
        let metrics = final_metrics(&Recording::open(&recording)?);
        if self.json {
            say(json!({"seed": self.seed, "recording": recording, "picture": picture, "metrics": metrics}));
        } else {
            metrics.iter().for_each(|(name, value)| {
                say_field(name, canvas_widgets::text::number(value.as_f64().unwrap_or(f64::NAN), None))
            });
            say_field("recording", recording.display());
            picture.iter().for_each(|picture| say_field("picture", picture.display()));
        }
        Ok(())
    }
}

/// Runs the episode in the home's engine, and returns its finished recording.
fn record(options: DemoOptions) -> Result<PathBuf> {
    let mut client = Client::connect(&Home::locate()?, &std::env::current_exe()?)?;
    let Reply::World(id) = client.call(Command::StartDemo(options))? else { bail!("the engine started no episode") };
    loop {
        let world = match client.event()? {
            Event::World(world) => Some(*world).filter(|world| world.id == id),
            Event::Snapshot(snapshot) => snapshot.worlds.into_iter().find(|world| world.id == id),
            Event::Closed(item) if item == Item::World(id) => bail!("the episode was taken off the canvas"),
            _ => None,
        };
        match world.map(|world| (world.status, world.recording)) {
            Some((WorldStatus::Finished, recording)) => return Ok(recording),
            Some((WorldStatus::Stopped(cause), recording)) => {
                bail!("{}: recording stopped: {cause}", recording.display())
            }
            _ => {}
        }
    }
}

/// Nobody named this file, so it replaces none.
fn picture_beside(recording: &std::path::Path) -> PathBuf {
    let mut names =
        (1..).map(|number| recording.with_extension(if number == 1 { "png".into() } else { format!("{number}.png") }));
    names.find(|path| !path.exists()).unwrap_or_default()
}

fn final_metrics(recording: &Recording) -> Map<String, serde_json::Value> {
    let last = recording.tracks.iter().filter_map(|(key, track)| match track.samples().last()?.loaded()? {
        LayerData::Scalar(value) => Some((key.path.strip_prefix("metrics/")?.to_owned(), json!(value))),
        _ => None,
    });
    last.collect()
}
