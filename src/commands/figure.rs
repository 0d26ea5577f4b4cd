mod top_view;

use std::{ops::RangeInclusive, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canvas_figure::{Choices, Episode, Format, Frames, MOST_FRAMES, Over, Page};

use super::{Up, printable, progress_bar};

#[derive(clap::Args)]
pub struct Figure {
    /// Recordings, runs, ROS 2 logs or trajectories, one for each agent; and any map, scan or episode set that goes with them
    #[arg(required = true, value_name = "RECORDING")]
    files: Vec<PathBuf>,
    #[arg(short, long, value_name = "OUT.svg|.pdf", value_parser = output)]
    output: (PathBuf, Format),
    /// Of the page: 3.3 is one column of a paper, and 6.9 two
    #[arg(long, value_name = "INCHES", default_value = "3.3", value_parser = within(1.0..=60.0))]
    width: f64,
    /// Of all text
    #[arg(long, value_name = "POINTS", default_value = "8", value_parser = within(3.0..=96.0))]
    font_size: f64,
    /// A path's name in the legend: once for each, in order
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    label: Vec<String>,
    /// What lies under the paths [default: a mesh, else a map, else a cloud]
    #[arg(long)]
    over: Option<Ground>,
    /// How many of each agent's pictures to show, spread along its path [default: what fits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=MOST_FRAMES as i64))]
    frames: Option<u8>,
    /// Show the pictures of these steps
    #[arg(long, value_name = "0,12,40", value_delimiter = ',', conflicts_with = "frames")]
    steps: Vec<u32>,
    /// Which episode of a run or an episode set
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
    /// In place of the recording's; "" for none
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    instruction: Option<String>,
    /// Show all of the map or the scene, and do not crop to the episode
    #[arg(long)]
    whole: bool,
    /// Turn the plan counter-clockwise
    #[arg(long, value_name = "DEGREES", default_value = "0", allow_negative_numbers = true, value_parser = within(-360.0..=360.0))]
    turn: f64,
    /// The path's height on the floor to show [default: where most of it runs]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = within(-1e7..=1e7))]
    level: Option<f64>,
    /// The layer or topic of an agent's path; give it again for several in one file
    #[arg(long, value_name = "LAYER")]
    path: Vec<String>,
    /// The reference path; "" for none
    #[arg(long, value_name = "LAYER|FILE")]
    reference: Option<String>,
    /// A label, a pose or boxes; "" for none
    #[arg(long, value_name = "LAYER")]
    goal: Option<String>,
    /// How near to the goal counts as there
    #[arg(long, value_name = "METRES", value_parser = within(0.0..=1e4))]
    goal_radius: Option<f64>,
    /// The occupancy map to draw over
    #[arg(long, value_name = "LAYER", conflicts_with = "over")]
    map: Option<String>,
    /// The images for the strip
    #[arg(long, value_name = "LAYER")]
    camera: Option<String>,
    /// The files' up axis, if it is not the one that they state
    #[arg(long, allow_hyphen_values = true)]
    up: Option<Up>,
    /// How to read them, as for `open`: an episode set's scene, for one
    #[arg(long = "as", value_name = "READING")]
    reading: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ground {
    Map,
    Scene,
    None,
}

fn output(text: &str) -> Result<(PathBuf, Format)> {
    let path = PathBuf::from(text);
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("svg") => Ok((path, Format::Svg)),
        Some("pdf") => Ok((path, Format::Pdf)),
        _ => bail!("the name must end in .svg or .pdf"),
    }
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.with_context(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

impl Figure {
    pub fn run(self) -> Result<()> {
        ensure!(self.steps.len() <= MOST_FRAMES, "--steps takes at most {MOST_FRAMES} steps");
        let frames = match self.frames {
            Some(count) => Frames::Evenly(count.into()),
            None if self.steps.is_empty() => Frames::Auto,
            None => Frames::Steps(self.steps),
        };
        let page = Page {
            inches: self.width as f32,
            font_size: self.font_size as f32,
            frames,
            turn: self.turn,
            is_whole: self.whole,
        };
        page.check()?;
        let choices = Choices {
            files: self.files,
            episode: self.episode,
            up: self.up.map(Into::into),
            reading: self.reading,
            labels: self.label,
            paths: self.path,
            reference: self.reference,
            goal: self.goal,
            goal_radius: self.goal_radius,
            instruction: self.instruction,
            map: self.map,
            camera: self.camera,
            over: self.over.map(|over| match over {
                Ground::Map => Over::Map,
                Ground::Scene => Over::Scene,
                Ground::None => Over::Nothing,
            }),
            level: self.level,
        };
        let ((path, format), bar) = (self.output, progress_bar("Drawing the figure".into()));
        let mut episode = Episode::read(&choices)?;
        let bytes = page.draw(&mut episode, format, |view| {
            let drawn = top_view::draw(view, choices.reading.clone());
            drawn.with_context(|| {
                format!("{}: its scene could not be drawn (--over map or none does without it)", view.file.display())
            })
        })?;
        drop(bar);
        episode.warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        canvas_files::write(&path, &bytes)
    }
}
