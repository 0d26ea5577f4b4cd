//! A viewer with no window, which takes pictures and makes films.

mod aim;
mod draft;
pub mod ffmpeg;
mod film;
mod sieve;
mod still;

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Error, Result, ensure};
use bevy::{
    app::PluginsState, core_pipeline::CorePipelinePlugin, prelude::*,
    render::pipelined_rendering::PipelinedRenderingPlugin, window::ExitCondition, winit::WinitPlugin,
};
use canvas_engine::Connection;
use canvas_link::{Directory, EngineState, Layers, Link, Notices, Pace, Playhead, Preferences, Waker, WorldState};
use canvas_model::{Level, Message, Request, Sight, Theme};
use canvas_render::{Capture, Scene};
use canvas_space::{CameraMove, Viewport};
use crossbeam_channel::{Receiver, Sender};
pub use draft::Scratch;
pub use film::Film;

/// Hears how much of the work is done, from 0 to 1.
pub type Progress<'a> = &'a dyn Fn(f64);

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Framing {
    #[default]
    Fit,
    Top,
    Front,
    Side,
    Follow,
    /// As the window was left: its camera, playheads and theme
    Window,
}

#[derive(Clone, Default)]
pub struct Shot {
    /// What is left out follows from the shape of what is shown.
    pub width: Option<u32>,
    pub height: Option<u32>,
    /// Seconds from each world's start.
    pub at: Option<f64>,
    /// Without one, `framing` says how all is shown.
    pub sight: Option<Sight>,
    /// For a world: the eye, and what it looks at.
    pub look: Option<[bevy::math::DVec3; 2]>,
    pub framing: Framing,
    /// Takes the place of the three above.
    pub flight: Option<CameraMove>,
    /// A tour's name, and for a picture the index of its stop.
    pub tour: Option<(String, usize)>,
    pub clean: bool,
    /// Callouts of what agents thought.
    pub thoughts: bool,
    /// No background and no ground.
    pub transparent: bool,
    pub theme: Theme,
    /// A world that cannot be read is left out with a warning, and is no failure.
    pub draws_what_it_can: bool,
    /// The number of an event that the picture must include.
    pub after: u64,
    /// A picture whose height follows from a board's is cut off after this many rows.
    pub cut_at: Option<u32>,
    /// The most pixels that are drawn at a time, if not the usual.
    pub tile: Option<UVec2>,
    /// Only this world and its boards, by its name or as `#ID`. This and the next need [`Viewer::for_shot`].
    pub world: Option<String>,
    /// Boards show neither their refreshes nor what their buttons ask.
    pub as_exported: bool,
}

pub struct Viewer {
    app: App,
    wakes: Receiver<()>,
}

impl Viewer {
    pub fn new(connection: Connection) -> Result<Self> {
        Self::hearing(connection.requests, connection.messages.into_iter())
    }

    /// A viewer that hears only of what `shot` is to show.
    pub fn for_shot(connection: Connection, shot: &Shot) -> Result<Self> {
        Self::hearing(connection.requests, sieve::sift(connection.messages, shot)?)
    }

    fn hearing(requests: Sender<Request>, messages: impl Iterator<Item = Message> + Send + 'static) -> Result<Self> {
        let fonts = std::thread::spawn(canvas_widgets::fonts::load_system_fonts);
        let (waker, (woken, wakes)) = (Waker::default(), crossbeam_channel::bounded(1));
        waker.connect(move || _ = woken.try_send(()));
        let link = Link::new(requests, messages, 0, waker.clone(), false);
        let windowless = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
        // Without pipelining, the picture is there when `update` returns.
        let bevy = DefaultPlugins.set(windowless).disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>();
        // Only a window has a camera, and these would parse their shaders at every start.
        let bevy = bevy.disable::<CorePipelinePlugin>();
        let mut app = super::assemble(bevy, link, waker, Viewport::new(aim::USUAL_SIZE.as_uvec2(), 1.0, true))?;
        super::run_systems_on_one_thread(&mut app);
        while app.plugins_state() == PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        fonts.join().ok();
        Ok(Self { app, wakes })
    }

    pub fn ecs(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// Waits until the canvas has come and its worlds have been read, and from then on hears no news.
    pub fn load(&mut self, shot: &Shot) -> Result<()> {
        self.ecs().resource_mut::<Link>().paused = false;
        self.run_until(|ecs| {
            ecs.resource_mut::<Pace>().waiting = true;
            // Or each world's last moment would be made ready first, for nothing.
            if shot.at.is_some() {
                place_playheads(ecs, shot.at, &default());
            }
            let has_sketch = ecs.query::<&WorldState>().iter(ecs).any(|world| world.is_sketch);
            let engine = ecs.resource::<EngineState>();
            let is_importing = has_sketch && !engine.tasks.is_empty();
            let is_copying = engine.tasks.iter().any(|task| task.id == canvas_gateway::HISTORY_TASK);
            engine.known && engine.number >= shot.after && !is_copying && !is_importing
        })?;
        // This and the playheads hold a streaming board and a live world still, which would otherwise never settle.
        self.ecs().resource_mut::<Link>().paused = true;
        self.run_until(|ecs| ecs.query::<&Layers>().iter(ecs).all(|layers| layers.loaded && !layers.reading))?;
        let is_empty = self.ecs().resource::<Directory>().entities().next().is_none();
        ensure!(!is_empty, "the canvas is empty; name a file to draw");
        Ok(())
    }

    /// Sets the theme, the playheads and the camera, and returns the picture's size.
    fn stage(&mut self, shot: &Shot) -> Result<UVec2> {
        let (ecs, is_windows) = (self.ecs(), shot.framing == Framing::Window);
        ecs.resource_mut::<Scene>().transparent = shot.transparent;
        let mut preferences = ecs.resource_mut::<Preferences>();
        if !is_windows || shot.theme == Theme::Light {
            preferences.theme = shot.theme;
        }
        preferences.thoughts_shown = shot.thoughts || is_windows && preferences.thoughts_shown;
        let left_at = if is_windows { preferences.playheads.clone() } else { default() };
        place_playheads(ecs, shot.at, &left_at);
        // Twice: a world of unknown extent can be framed only once it has been drawn, and a board once it has narrowed.
        for _ in 0..if shot.look.is_some() { 1 } else { 2 } {
            aim::aim(self.ecs(), shot)?;
            self.settle()?;
        }
        if is_windows {
            aim::face_open_board(self.ecs());
            self.settle()?;
        }
        Ok(self.ecs().resource::<Viewport>().size)
    }

    /// The viewport's tile, or all of it.
    fn draw(&mut self) -> Result<image::RgbaImage> {
        loop {
            let (sender, picture) = crossbeam_channel::bounded(1);
            self.app.insert_resource(Capture(sender)).update();
            if !self.ecs().resource::<Scene>().trees.iter().any(|drawn| drawn.draw.tree.is_damaged()) {
                return picture.try_recv().context("the graphics adapter drew nothing")?.map_err(Error::msg);
            }
            // It is built again or, if that keeps happening, given up with an error.
            self.settle()?;
        }
    }

    /// Fails if something could not be read.
    fn check(&self, shot: &Shot) -> Result<()> {
        let mut notices = self.app.world().resource::<Notices>().0.iter();
        let failure = notices.find(|notice| notice.level == Level::Error && !shot.draws_what_it_can);
        failure.map_or(Ok(()), |failure| Err(Error::msg(failure.text.clone())))
    }

    /// As `check`, and tells of all that went less wrong.
    fn report(&mut self, shot: &Shot) -> Result<()> {
        let checked = self.check(shot);
        for notice in std::mem::take(&mut self.ecs().resource_mut::<Notices>().0) {
            if notice.level == Level::Warning || notice.level == Level::Error && shot.draws_what_it_can {
                tracing::warn!("{}", notice.text);
            }
        }
        checked
    }

    fn settle(&mut self) -> Result<()> {
        let mut calm = 0;
        self.run_until(|ecs| {
            calm = if ecs.resource::<Pace>().is_settled() { calm + 1 } else { 0 };
            calm == 2
        })
    }

    fn run_until(&mut self, mut done: impl FnMut(&mut World) -> bool) -> Result<()> {
        loop {
            self.app.update();
            ensure!(self.app.should_exit().is_none(), "the graphics adapter failed");
            if done(self.ecs()) {
                return Ok(());
            }
            let pace = self.app.world().resource::<Pace>();
            if pace.waiting && !pace.moving {
                self.wakes.recv_timeout(Duration::from_millis(100)).ok();
            }
        }
    }
}

/// To `seconds` from each world's start, else to where it was left, else to its end.
fn place_playheads(ecs: &mut World, seconds: Option<f64>, left_at: &BTreeMap<u32, u64>) {
    for (world, layers, mut playhead) in ecs.query::<(&WorldState, &Layers, &mut Playhead)>().iter_mut(ecs) {
        let wanted = seconds.map(|seconds| layers.nanos(seconds)).or(left_at.get(&world.id.0).copied());
        playhead.seek(wanted.unwrap_or(layers.time_range.unwrap_or_default().1));
    }
}
