use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use bevy::math::UVec2;
use canvas_engine::{Connection, Engine, Home, Options};
use canvas_model::{Sight, Theme};
use image::{DynamicImage, ImageFormat};

use super::{Remote, open::Open};
use crate::app::capture::{Framing, Shot, Viewer};

const SIDES: std::ops::RangeInclusive<u32> = 16..=8192;

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    open: Open,
    /// Face this board of the home's canvas
    #[arg(long, value_name = "ID", conflicts_with = "files")]
    canvas: Option<String>,
    #[arg(short, long, value_name = "OUT.png", value_parser = png_path)]
    output: PathBuf,
    /// In pixels, up to 8192 a side
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = size)]
    size: UVec2,
    /// Seconds from the start of each world [default: its end]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    at: Option<f64>,
    #[arg(long, default_value = "fit")]
    view: Framing,
    /// Data only, on a plain background
    #[arg(long)]
    clean: bool,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    #[command(flatten)]
    remote: Remote,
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

pub(super) fn seconds(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0)
        .context("it must be a number, zero or more")
}

fn png_path(text: &str) -> Result<PathBuf> {
    ensure!(ImageFormat::from_path(text).is_ok_and(|format| format == ImageFormat::Png), "the name must end in .png");
    Ok(text.into())
}

impl Render {
    pub fn run(self) -> Result<()> {
        let theme = if self.light { Theme::Light } else { Theme::Dark };
        ensure!(
            self.remote.engine.is_none() || self.open.files.is_empty(),
            "--engine draws that engine's canvas, and takes no files"
        );
        let board = self.canvas.map(|name| self.remote.find_board(&name)).transpose()?;
        let shot = Shot {
            width: Some(self.size.x),
            height: Some(self.size.y),
            after: 0,
            look: None,
            cut_at: None,
            at: self.at,
            framing: self.view,
            sight: board.map(|id| Sight::Board { id, component: None }),
            clean: self.clean,
            theme,
            draws_what_it_can: self.open.files.is_empty(),
        };
        if self.open.files.is_empty() {
            draw(self.remote.attach()?, &shot, &self.output)
        } else {
            draw_files(&self.open, &shot, &self.output)
        }
    }
}

pub(super) fn default_shot() -> Shot {
    Shot { width: Some(1920), height: Some(1080), ..Shot::default() }
}

pub(super) fn draw_home(shot: &Shot, output: &Path) -> Result<()> {
    draw(canvas_gateway::attach(&Home::locate()?, &std::env::current_exe()?)?, shot, output)
}

/// Uses an engine of its own, in this process and a temporary home, so it is safe beside any other.
pub(super) fn draw_files(files: &Open, shot: &Shot, output: &Path) -> Result<()> {
    let home = tempfile::tempdir().context("no temporary folder")?;
    let engine = Engine::start(&Home::at(home.path()), Options::default())?;
    let opened = files.commands()?.into_iter().try_for_each(|command| engine.handle.call(command).map(drop));
    let drawn = opened.map_err(Error::msg).and_then(|()| draw(engine.handle.connect(), shot, output));
    drawn.and(engine.stop())
}

fn draw(connection: Connection, shot: &Shot, output: &Path) -> Result<()> {
    let picture = DynamicImage::from(Viewer::new(connection)?.take(shot)?.0).into_rgb8();
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png)?;
    canvas_reading::write_whole(output, |file| file.write_all(bytes.get_ref()))
}
