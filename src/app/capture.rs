//! A viewer with no window, which takes pictures.

use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use bevy::{
    app::PluginsState, ecs::system::SystemState, prelude::*, render::pipelined_rendering::PipelinedRenderingPlugin,
    window::ExitCondition, winit::WinitPlugin,
};
use canvas_engine::Connection;
use canvas_link::{Directory, EngineState, Layers, Link, Notices, Pace, Playhead, Preferences, Waker, WorldState};
use canvas_model::{Level, Sight, Theme, limits};
use canvas_render::{Capture, Lens, Scene};
use canvas_space::{Aspect, CameraMove, Items, Viewport};
use crossbeam_channel::Receiver;
use image::GenericImage;

/// A picture taller than this has its text and lines scaled up with it.
const LOGICAL_HEIGHT: f32 = 720.0;
const USUAL_SIZE: Vec2 = Vec2::new(1280.0, 720.0);
/// A picture is drawn in strips of this many rows.
const STRIP: u32 = 2048;
const TALLEST: f32 = 65_000.0;
/// For a board or a card whose picture has no given size.
const PIXELS_PER_POINT: f32 = 1.4;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Framing {
    #[default]
    Fit,
    Top,
    Front,
    Side,
    Follow,
}

#[derive(Default)]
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
    pub clean: bool,
    pub theme: Theme,
    /// A world that cannot be read is left out with a warning, and is no failure.
    pub draws_what_it_can: bool,
    /// The number of an event that the picture must include.
    pub after: u64,
    /// A picture whose height follows from a board's is cut off after this many rows.
    pub cut_at: Option<u32>,
}

pub struct Viewer {
    app: App,
    wakes: Receiver<()>,
}

impl Viewer {
    pub fn new(connection: Connection) -> Result<Self> {
        let fonts = std::thread::spawn(canvas_widgets::fonts::load_system_fonts);
        let (waker, (woken, wakes)) = (Waker::default(), crossbeam_channel::bounded(1));
        waker.connect(move || _ = woken.try_send(()));
        let link = Link::new(connection.requests, connection.messages.into_iter(), 0, waker.clone(), false);
        let windowless = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
        // Without pipelining, the picture is there when `update` returns.
        let bevy = DefaultPlugins.set(windowless).disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>();
        let mut app = super::assemble(bevy, link, waker, Viewport::new(USUAL_SIZE.as_uvec2(), 1.0, true))?;
        super::run_systems_on_one_thread(&mut app);
        while app.plugins_state() == PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        fonts.join().ok();
        Ok(Self { app, wakes })
    }

    /// Also returns how tall the picture would be if it were not cut off.
    pub fn take(&mut self, shot: &Shot) -> Result<(image::RgbaImage, u32)> {
        self.app.world_mut().resource_mut::<Link>().paused = false;
        self.run_until(|ecs| {
            ecs.resource_mut::<Pace>().waiting = true;
            let engine = ecs.resource::<EngineState>();
            let is_copying = engine.tasks.iter().any(|task| task.id == canvas_gateway::HISTORY_TASK);
            engine.known && engine.number >= shot.after && !is_copying
        })?;
        // This and the playheads hold a streaming board and a live world still, which would otherwise never settle.
        self.app.world_mut().resource_mut::<Link>().paused = true;
        self.run_until(|ecs| ecs.query::<&Layers>().iter(ecs).all(|layers| layers.loaded && !layers.reading))?;
        let ecs = self.app.world_mut();
        ensure!(ecs.resource::<Directory>().entities().next().is_some(), "the canvas is empty; name a file to draw");
        ecs.resource_mut::<Preferences>().theme = shot.theme;
        for (layers, mut playhead) in ecs.query::<(&Layers, &mut Playhead)>().iter_mut(ecs) {
            playhead.seek(shot.at.map_or(layers.time_range.unwrap_or_default().1, |seconds| layers.nanos(seconds)));
        }
        // Twice: a world of unknown extent can be framed only once it has been drawn, and a board once it has narrowed.
        for _ in 0..2 {
            aim(self.app.world_mut(), shot)?;
            self.settle()?;
        }
        let size = self.app.world().resource::<Viewport>().size;
        let height = shot.cut_at.filter(|_| shot.height.is_none()).unwrap_or(u32::MAX).min(size.y);
        let mut whole = image::RgbaImage::new(size.x, height);
        let rows = if shot.height.is_some() { height } else { STRIP };
        for top in (0..height).step_by(rows as usize) {
            if height > rows || height < size.y {
                self.app.world_mut().resource_mut::<Viewport>().tile =
                    Some(URect::new(0, top, size.x, height.min(top + rows)));
                self.settle()?;
            }
            let (sender, strip) = crossbeam_channel::bounded(1);
            self.app.insert_resource(Capture(sender)).update();
            let strip = strip.try_recv().context("the graphics adapter drew nothing")?.map_err(Error::msg)?;
            whole.copy_from(&strip, 0, top)?;
        }
        let notices = std::mem::take(&mut self.app.world_mut().resource_mut::<Notices>().0);
        for failure in notices.iter().filter(|notice| matches!(notice.level, Level::Warning | Level::Error)) {
            ensure!(shot.draws_what_it_can || failure.level == Level::Warning, "{}", failure.text);
            tracing::warn!("{}", failure.text);
        }
        Ok((whole, size.y))
    }

    /// Of the whole last picture.
    pub fn lens(&self) -> Lens {
        Lens { tile: None, ..self.app.world().resource::<Scene>().lens }
    }

    pub fn ecs(&mut self) -> &mut World {
        self.app.world_mut()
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
            if done(self.app.world_mut()) {
                return Ok(());
            }
            let pace = self.app.world().resource::<Pace>();
            if pace.waiting && !pace.moving {
                self.wakes.recv_timeout(Duration::from_millis(100)).ok();
            }
        }
    }
}

/// Sizes the picture, and points the camera.
fn aim(ecs: &mut World, shot: &Shot) -> Result<()> {
    let mut worlds = ecs.query::<&WorldState>();
    let with_agent = worlds.iter(ecs).filter(|world| world.info.agent.is_some()).map(|world| world.id).max();
    let newest = worlds.iter(ecs).map(|world| world.id).max().and_then(|id| ecs.resource::<Directory>().world(id));
    let mut state = SystemState::<Items>::new(ecs);
    let items = state.get(ecs)?;
    let flight = match (&shot.sight, shot.framing) {
        (Some(Sight::World(id)), _) if let Some(ends) = shot.look => CameraMove::Look(*id, ends),
        (Some(sight), _) => items.flight_to(sight).context("what was to be drawn has left the canvas")?,
        (None, Framing::Fit) => CameraMove::FitAll,
        (None, Framing::Top) => CameraMove::Plan(Aspect::Top, None),
        (None, Framing::Front) => CameraMove::Plan(Aspect::Front, newest),
        (None, Framing::Side) => CameraMove::Plan(Aspect::Side, newest),
        (None, Framing::Follow) => {
            CameraMove::Follow(with_agent.context("--view follow needs an agent, and there is none")?)
        }
    };
    let page = if let CameraMove::Focus(entity) = flight { items.slot_of(entity) } else { None };
    let shape = page.map_or(USUAL_SIZE, |(_, slot)| slot.size * PIXELS_PER_POINT);
    let (least, most) = (*limits::SCREENSHOT_SIDE.start() as f32, *limits::SCREENSHOT_SIDE.end() as f32);
    let size = match (shot.width.map(|side| side as f32), shot.height.map(|side| side as f32)) {
        (Some(width), Some(height)) => Vec2::new(width, height),
        (Some(width), None) => Vec2::new(width, (width * shape.y / shape.x).clamp(least, TALLEST)),
        (None, Some(height)) => Vec2::new((height * shape.x / shape.y).clamp(least, most), height),
        (None, None) => (shape * (Vec2::new(most, TALLEST) / shape).min_element().min(1.0)).max(Vec2::splat(least)),
    };
    let scale = (size.min_element() / LOGICAL_HEIGHT).max(1.0);
    let narrows = shot.width.is_some() && matches!(shot.sight, Some(Sight::Board { component: None, .. }));
    let size = size.round().as_uvec2();
    let tile = (shot.height.is_none() && size.y > STRIP).then(|| URect::new(0, 0, size.x, STRIP));
    ecs.insert_resource(Viewport {
        tile,
        hides_boards: matches!(shot.sight, Some(Sight::World(_))),
        clean: shot.clean && page.is_none(),
        narrows,
        ..Viewport::new(size, scale, true)
    });
    ecs.write_message(flight);
    Ok(())
}
