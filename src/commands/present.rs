use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use bevy::math::UVec2;
use canvas_model::{Standing, Theme};
use canvas_present::{Plan, Presenter, Role, Seating, Wall};
use clap::value_parser;

use super::{Remote, open::Open};
use crate::app::{self, present::Start};

const WINDOW_SIZE: UVec2 = UVec2::new(1280, 720);
const UNATTENDED_RATE: u32 = 30;
const PRESENTER_RATE: u32 = 20;
/// Text has its usual size for an audience that is this many screen heights away.
const USUAL_DISTANCE: f32 = 3.0;

#[derive(clap::Args)]
pub struct Present {
    #[command(flatten)]
    open: Open,
    /// The tour's name or id, if the canvas has several
    #[arg(long, value_name = "NAME")]
    tour: Option<String>,
    /// Start at this stop, counted from 1
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    stop: Option<u32>,
    /// Where the show goes; by default on the monitor that is not the primary one
    #[arg(long, value_name = "N|NAME")]
    monitor: Option<String>,
    /// List the monitors
    #[arg(long, exclusive = true)]
    monitors: bool,
    /// Show in a window, and not full screen
    #[arg(long, value_name = "WxH", num_args = 0..=1, value_parser = |text: &str| pair(text, 'x', 64..=8192))]
    windowed: Option<Option<UVec2>>,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    /// Multiplies the size of text and lines, by 0.25 to 4
    #[arg(long, value_name = "X", conflicts_with = "distance", value_parser = |text: &str| number(text, Standing::TEXT_SCALES))]
    text_scale: Option<f32>,
    /// Size text and lines for a back row this far away
    #[arg(long, value_name = "METRES", requires = "screen_height", value_parser = |text: &str| number(text, 0.1..=1000.0))]
    distance: Option<f32>,
    /// The height of the whole picture
    #[arg(long, value_name = "METRES", requires = "distance", value_parser = |text: &str| number(text, 0.05..=100.0))]
    screen_height: Option<f32>,
    /// Open the presenter window, as is done by default when there are two monitors
    #[arg(long, value_name = "MONITOR", num_args = 0..=1, require_equals = true, conflicts_with = "no_presenter")]
    presenter: Option<Option<String>>,
    /// Open no presenter window
    #[arg(long)]
    no_presenter: bool,
    /// Be only the presenter window, of the show that --show names
    #[arg(long, requires = "show", conflicts_with_all = ["files", "wall", "unattended", "presenter", "tour", "stop"])]
    notes: bool,
    /// Leave when standard input ends
    #[arg(long, hide = true)]
    tethered: bool,
    /// Loop the tour, or direct if there is none, and take no input. Ctrl+Alt+Shift+Q ends it
    #[arg(long, conflicts_with = "presenter")]
    unattended: bool,
    /// Cut between live agents, even if there is a tour
    #[arg(long, requires = "unattended", conflicts_with_all = ["tour", "stop"])]
    director: bool,
    /// Draw at most this many frames a second; 30 by default when unattended
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=480))]
    fps: Option<u32>,
    /// Be one screen of a wall with this many columns and rows
    #[arg(long, value_name = "CxR", requires = "tile", value_parser = |text: &str| pair(text, 'x', 1..=16))]
    wall: Option<UVec2>,
    /// Which screen: its column and row, from 0,0 at the top left
    #[arg(long, value_name = "C,R", requires = "wall", value_parser = |text: &str| pair(text, ',', 0..=15))]
    tile: Option<UVec2>,
    /// The tile that leads; 0,0 by default
    #[arg(long, value_name = "C,R", requires = "wall", value_parser = |text: &str| pair(text, ',', 0..=15))]
    leader: Option<UVec2>,
    /// How many pixels would fit between one screen's picture and the next
    #[arg(long, value_name = "PIXELS", requires = "wall", value_parser = value_parser!(u32).range(0..=2000))]
    bezel: Option<u32>,
    /// Keeps two shows on one engine apart; a wall's is `wall` by default
    #[arg(long, value_name = "NAME")]
    show: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

fn pair(text: &str, between: char, range: RangeInclusive<u32>) -> Result<UVec2, String> {
    let read = |part: &str| part.trim().parse().ok().filter(|number| range.contains(number));
    let pair = text.split_once([between, between.to_ascii_uppercase()]).and_then(|(x, y)| read(x).zip(read(y)));
    let (least, most) = (range.start(), range.end());
    pair.map(UVec2::from)
        .ok_or_else(|| format!("give two numbers from {least} to {most}, with '{between}' between them"))
}

fn number(text: &str, range: RangeInclusive<f32>) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

impl Present {
    pub fn run(self) -> Result<()> {
        let plan = self.plan()?;
        ensure!(app::has_display(), "there is no display to present on; `render --tour` makes a video without one");
        if self.monitors {
            for (number, screen) in (1..).zip(app::present::monitors()?) {
                let ([width, height], [x, y]) = (screen.size.to_array(), screen.corner.to_array());
                let primary = if screen.is_primary { "  primary" } else { "" };
                println!("{number}  {}  {width}x{height} at {x},{y}{primary}", screen.name);
            }
            return Ok(());
        }
        if self.tethered {
            std::thread::spawn(|| {
                std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
                canvas_system::processes::ask(std::process::id(), canvas_system::Plea::End);
            });
        }
        // Every tile of a wall may be given the same files, and they are to be opened once.
        if plan.role == Role::Leader {
            self.open.commands()?.into_iter().try_for_each(|command| self.remote.call(command).map(drop))?;
        }
        let own_name = || format!("talk-{}-{}", std::process::id(), jiff::Timestamp::now().subsec_nanosecond());
        let show = self.show.clone().unwrap_or_else(|| if self.wall.is_some() { "wall".into() } else { own_name() });
        let mut presenter_command = self.remote.command_line("present")?;
        presenter_command.extend(["--notes".into(), "--tethered".into(), format!("--show={show}").into()]);
        let is_talk = !(self.no_presenter || self.unattended || self.wall.is_some());
        let presenter = match self.presenter {
            _ if plan.role != Role::Leader => Presenter::Never,
            Some(monitor) => Presenter::Always(monitor),
            None if is_talk => Presenter::IfThereIsRoom,
            None => Presenter::Never,
        };
        let (monitor, is_windowed) = (self.monitor, self.windowed.is_some());
        let seating = Seating { monitor, is_windowed, presenter, presenter_command, failure: Default::default() };
        let start = Start { tour: self.tour, stop: self.stop.map(|stop| stop as usize), is_directed: self.director };
        app::present::run(&self.remote, &show, plan, &start, seating, self.windowed.flatten().unwrap_or(WINDOW_SIZE))
    }

    fn plan(&self) -> Result<Plan> {
        let wall = self.wall.zip(self.tile).map(|(grid, tile)| Wall { grid, tile, bezel: self.bezel.unwrap_or(0) });
        let leader = self.leader.unwrap_or_default();
        for (Wall { grid, .. }, tile) in wall.iter().flat_map(|wall| [(wall, wall.tile), (wall, leader)]) {
            let ([columns, rows], [column, row]) = (grid.to_array(), tile.to_array());
            ensure!(tile.cmplt(*grid).all(), "a wall of {columns}x{rows} has no tile {column},{row}; count from 0,0");
        }
        let role = match wall {
            _ if self.notes => Role::Notes,
            Some(wall) if wall.tile != leader => Role::Follower,
            _ => Role::Leader,
        };
        let (least, most) = Standing::TEXT_SCALES.into_inner();
        let for_distance = self.distance.zip(self.screen_height).map(|(away, tall)| away / tall / USUAL_DISTANCE);
        let opening = Standing {
            is_unattended: self.unattended,
            theme: if self.light { Theme::Light } else { Theme::Dark },
            text_scale: self.text_scale.or(for_distance).unwrap_or(1.0).clamp(least, most),
            ..Default::default()
        };
        let usual_rate = self.unattended.then_some(UNATTENDED_RATE).or(self.notes.then_some(PRESENTER_RATE));
        Ok(Plan { role, wall, opening, most_frames_a_second: self.fps.or(usual_rate) })
    }
}
