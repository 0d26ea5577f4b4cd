//! A viewer with no window, which takes one picture.

use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use bevy::{
    app::PluginsState, prelude::*, render::pipelined_rendering::PipelinedRenderingPlugin, window::ExitCondition,
    winit::WinitPlugin,
};
use canvas_engine::Connection;
use canvas_link::{Directory, EngineState, Layers, Link, Notices, Pace, Playhead, Preferences, Waker, WorldState};
use canvas_model::{Item, Level, Theme};
use canvas_render::Capture;
use canvas_space::{CameraMove, Viewport};
use crossbeam_channel::Receiver;

/// A picture taller than this has its text and lines scaled up with it.
const LOGICAL_HEIGHT: f32 = 720.0;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Framing {
    Fit,
    Top,
    Follow,
}

pub struct Shot {
    pub size: UVec2,
    /// Seconds from each world's start.
    pub at: Option<f64>,
    pub framing: Framing,
    pub board: Option<String>,
    pub clean: bool,
    pub theme: Theme,
    /// A world that cannot be read is left out with a warning, and is no failure.
    pub draws_what_it_can: bool,
}

pub fn take(connection: Connection, shot: &Shot) -> Result<image::RgbaImage> {
    let fonts = std::thread::spawn(canvas_widgets::fonts::load_system_fonts);
    let (waker, (woken, wakes)) = (Waker::default(), crossbeam_channel::bounded(1));
    waker.connect(move || _ = woken.try_send(()));
    let link = Link::new(connection.requests, connection.messages.into_iter(), 0, waker.clone());
    let windowless = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let scale = (shot.size.min_element() as f32 / LOGICAL_HEIGHT).max(1.0);
    let viewport = Viewport { clean: shot.clean && shot.board.is_none(), ..Viewport::new(shot.size, scale, true) };
    // Without pipelining, the picture is there when `update` returns.
    let bevy = DefaultPlugins.set(windowless).disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>();
    let mut app = super::assemble(bevy, link, waker, viewport)?;
    super::run_systems_on_one_thread(&mut app);
    while app.plugins_state() == PluginsState::Adding {
        std::thread::yield_now();
    }
    app.finish();
    app.cleanup();
    fonts.join().ok();

    let has_read_worlds = |app: &mut App| {
        let ecs = app.world_mut();
        ecs.resource::<EngineState>().known && ecs.query::<&Layers>().iter(ecs).all(|layers| layers.loaded)
    };
    run_until(&mut app, &wakes, has_read_worlds)?;
    let ecs = app.world_mut();
    ensure!(ecs.resource::<Directory>().entities().next().is_some(), "the canvas is empty; name a file to draw");
    ecs.resource_mut::<Preferences>().theme = shot.theme;
    // This also holds a live world still, which would otherwise never settle.
    for (layers, mut playhead) in ecs.query::<(&Layers, &mut Playhead)>().iter_mut(ecs) {
        playhead.seek(shot.at.map_or(layers.time_range.unwrap_or_default().1, |seconds| layers.nanos(seconds)));
    }
    let flight = flight(ecs, shot)?;
    // Twice: a world of unknown extent can be framed only once it has been drawn.
    for _ in 0..2 {
        app.world_mut().write_message(flight);
        let mut calm = 0;
        run_until(&mut app, &wakes, |app| {
            calm = if app.world().resource::<Pace>().is_settled() { calm + 1 } else { 0 };
            calm == 2
        })?;
    }
    for failure in app.world().resource::<Notices>().0.iter().filter(|notice| notice.level == Level::Error) {
        ensure!(shot.draws_what_it_can, "{}", failure.text);
        tracing::warn!("{}", failure.text);
    }
    let (sender, picture) = crossbeam_channel::bounded(1);
    app.insert_resource(Capture(sender)).update();
    picture.try_recv().context("the graphics adapter drew nothing")?.map_err(Error::msg)
}

fn flight(ecs: &mut World, shot: &Shot) -> Result<CameraMove> {
    if let Some(id) = &shot.board {
        let board = ecs.resource::<Directory>().get(&Item::Board(id.clone()));
        return board.map(CameraMove::Focus).with_context(|| format!("there is no board {id:?}"));
    }
    Ok(match shot.framing {
        Framing::Fit => CameraMove::FitAll,
        Framing::Top => CameraMove::Top,
        Framing::Follow => {
            let with_agent = ecs
                .query::<&WorldState>()
                .iter(ecs)
                .filter(|world| world.info.agent.is_some())
                .map(|world| world.id)
                .max();
            CameraMove::Follow(with_agent.context("--view follow needs an agent, and there is none")?)
        }
    })
}

fn run_until(app: &mut App, wakes: &Receiver<()>, mut done: impl FnMut(&mut App) -> bool) -> Result<()> {
    loop {
        app.update();

        ensure!(app.should_exit().is_none(), "the graphics adapter failed");
        if done(app) {
            return Ok(());
        }
        let pace = app.world().resource::<Pace>();
        if pace.waiting && !pace.moving {
            wakes.recv_timeout(Duration::from_millis(100)).ok();
        }
    }
}
