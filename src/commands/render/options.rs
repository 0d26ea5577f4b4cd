//! What `render` takes, and the checks on it that need no engine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bevy::math::{DVec3, UVec2};
use canvas_model::{SHOWCASE, Theme, limits};

use crate::{
    app::capture::{
        Film, Framing, Shot,
        ffmpeg::{Encoder, Format},
    },
    commands::{Remote, open::Open},
};

const SIDES: std::ops::RangeInclusive<u32> = 16..=16_384;
const LONGEST_VIDEO_SIDE: u32 = 8192;
/// Browsers slow a faster GIF down.
const FASTEST_GIF: f64 = 50.0;

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    pub(super) open: Open,
    /// Its ending gives the format: .png, or with ffmpeg .mp4, .webm or .gif
    #[arg(short, long, value_name = "OUT", value_parser = output)]
    pub(super) output: (PathBuf, Option<Format>),
    /// Face this board of the home's canvas
    #[arg(long, value_name = "ID", conflicts_with = "files")]
    pub(super) canvas: Option<String>,
    /// Only this world, with its boards
    #[arg(long, value_name = "NAME|#ID", conflicts_with = "canvas")]
    world: Option<String>,
    /// Film this tour, or draw one of its stops
    #[arg(long, value_name = "NAME", group = "toured", conflicts_with_all = ["canvas", "world", "view", "at"])]
    tour: Option<String>,
    /// As --tour, of the tour that shows the product, on a canvas of its own
    #[arg(long, group = "toured", conflicts_with_all = ["files", "engine", "canvas", "world", "view", "at"])]
    pub(super) showcase: bool,
    /// For a picture of a tour [default: 1]
    #[arg(long, value_name = "N", requires = "toured", value_parser = clap::value_parser!(u32).range(1..))]
    stop: Option<u32>,
    /// In pixels: up to 16384 a side, and 8192 for a video [default: 1920x1080, and 960x540 for a GIF]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<UVec2>,
    /// For a picture: seconds from the start of each world [default: its end]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    at: Option<f64>,
    /// Start a video this far into the tour, or into each world
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    from: Option<f64>,
    /// End it there
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    to: Option<f64>,
    /// The seconds that pass in a second of video [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| within(text, 0.001, 10_000.0))]
    speed: Option<f64>,
    /// Frames a second [default: 30, and 20 for a GIF]
    #[arg(long, value_name = "RATE", value_parser = |text: &str| within(text, 1.0, 240.0))]
    fps: Option<f64>,
    #[arg(long, default_value = "fit")]
    view: Framing,
    /// Look from this point of the newest world, in its own frame, and leave boards out
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    #[arg(requires = "target", conflicts_with_all = ["canvas", "toured", "view"])]
    eye: Option<DVec3>,
    /// At this one
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, requires = "eye")]
    target: Option<DVec3>,
    /// Data only, on a plain background
    #[arg(long)]
    clean: bool,
    /// For a picture: no background and no ground
    #[arg(long)]
    transparent: bool,
    /// Show what agents thought, as callouts along their paths
    #[arg(long, conflicts_with = "clean")]
    thoughts: bool,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    /// Print how much is done, from 0 to 1, a line at a time
    #[arg(long, hide = true)]
    pub(super) report_progress: bool,
    /// Draw a picture in tiles of this size
    #[arg(long, hide = true, value_parser = size)]
    tile: Option<UVec2>,
    #[command(flatten)]
    pub(super) remote: Remote,
}

fn size(text: &str) -> Result<UVec2> {
    let (width, height) = text.split_once(['x', 'X', '×']).context("write it as 1920x1080")?;
    let size = UVec2::new(width.trim().parse()?, height.trim().parse()?);
    ensure!(
        SIDES.contains(&size.x) && SIDES.contains(&size.y),
        "each side must be {} to {}",
        SIDES.start(),
        SIDES.end()
    );
    Ok(size)
}

fn point(text: &str) -> Result<DVec3> {
    let parts = text.split(',').map(|part| within(part.trim(), -limits::DISTANCE, limits::DISTANCE));
    <[f64; 3]>::try_from(parts.collect::<Result<Vec<_>>>()?).ok().map(DVec3::from).context("write it as 4,3,-2.5")
}

pub fn seconds(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0)
        .context("it must be a number, zero or more")
}

fn within(text: &str, least: f64, most: f64) -> Result<f64> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.with_context(|| format!("it must be a number from {least} to {most}"))
}

fn output(text: &str) -> Result<(PathBuf, Option<Format>)> {
    let ending = Path::new(text).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let video = Format::ALL.into_iter().find(|format| format.ending() == ending);
    ensure!(video.is_some() || ending == "png", "the name must end in .png, .mp4, .webm or .gif");
    Ok((text.into(), video))
}

impl Render {
    /// Why these options do not go together.
    pub(super) fn conflict(&self) -> Option<String> {
        let video = self.output.1;
        let of_videos = [("from", self.from), ("to", self.to), ("speed", self.speed), ("fps", self.fps)];
        let of_pictures = [("at", self.at.is_some()), ("stop", self.stop.is_some()), ("transparent", self.transparent)];
        Some(match video {
            _ if self.eye.is_some() && self.eye == self.target => "--eye and --target must differ".into(),
            None => {
                format!("--{} is for a video: .mp4, .webm or .gif", of_videos.iter().find(|one| one.1.is_some())?.0)
            }
            _ if let Some((name, _)) = of_pictures.iter().find(|one| one.1) => format!("--{name} is for a .png"),
            _ if self.size.is_some_and(|size| size.max_element() > LONGEST_VIDEO_SIDE) => {
                format!("a video has at most {LONGEST_VIDEO_SIDE} pixels a side")
            }
            _ if self.to.is_some_and(|to| to <= self.from.unwrap_or(0.0)) => "--to must be after --from".into(),
            Some(Format::Gif) if self.fps > Some(FASTEST_GIF) => {
                format!("a GIF has at most {FASTEST_GIF} frames a second")
            }
            _ => return None,
        })
    }

    pub(super) fn shot(&self) -> Shot {
        let (video, is_gif) = (self.output.1, self.output.1 == Some(Format::Gif));
        let mut size = self.size.unwrap_or(if is_gif { UVec2::new(960, 540) } else { UVec2::new(1920, 1080) });
        if video.is_some() && !is_gif && size % 2 != UVec2::ZERO {
            size += size % 2;
            tracing::warn!("a video needs even sides, so it is {}x{}", size.x, size.y);
        }
        let tour = self.tour.clone().or(self.showcase.then(|| SHOWCASE.into()));
        Shot {
            width: (self.size.is_some() || self.view != Framing::Window).then_some(size.x),
            height: Some(size.y),
            at: self.at,
            framing: self.view,
            look: self.eye.zip(self.target).map(Into::into),
            tour: tour.map(|name| (name, self.stop.map_or(0, |number| number as usize - 1))),
            world: self.world.clone(),
            clean: self.clean,
            thoughts: self.thoughts,
            transparent: self.transparent,
            theme: if self.light { Theme::Light } else { Theme::Dark },
            draws_what_it_can: self.open.files.is_empty() && self.world.is_none() && !self.showcase,
            tile: self.tile,
            ..Shot::default()
        }
    }

    /// Fails if ffmpeg cannot write it.
    pub(super) fn film(&self) -> Result<Option<Film>> {
        let Some(format) = self.output.1 else { return Ok(None) };
        Ok(Some(Film {
            encoder: Encoder::find(format)?,
            frames_per_second: self.fps.unwrap_or(if format == Format::Gif { 20.0 } else { 30.0 }),
            speed: self.speed.unwrap_or(1.0),
            from: self.from.unwrap_or(0.0),
            to: self.to,
        }))
    }
}
