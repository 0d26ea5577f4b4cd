//! A viewer that presents: full screen, with no panels.

use std::sync::Arc;

use anyhow::{Context, Error, Result, bail, ensure};
use bevy::prelude::*;
use canvas_engine::{Connection, Home};
use canvas_link::Waker;
use canvas_model::{Event, Message, Standing};
use canvas_present::{Line, Plan, PresentPlugin, Role, SURVEY, Screen, Seating};
use winit::{
    application::ApplicationHandler,
    event_loop::{ActiveEventLoop, EventLoop},
    monitor::MonitorHandle,
};

use crate::commands::Remote;

/// Where a leader starts.
pub struct Start {
    pub tour: Option<String>,
    /// From 1.
    pub stop: Option<usize>,
    pub is_directed: bool,
}

pub fn run(remote: &Remote, show: &str, mut plan: Plan, start: &Start, seating: Seating, size: UVec2) -> Result<()> {
    let Connection { requests, messages } = remote.attach()?;
    let first = messages.recv()?;
    let Message::Event { event: Event::Snapshot(snapshot), .. } = &first else { bail!("the engine sent no snapshot") };
    let marks = &snapshot.marks;
    if plan.role == Role::Leader && !start.is_directed && (start.tour.is_some() || !marks.tours.is_empty()) {
        let id = marks.find_tour(start.tour.as_deref()).map_err(Error::msg)?;
        let (tour, stop) = (&marks.tours[id], start.stop.unwrap_or(1));
        ensure!(stop <= tour.stops.len().max(1), "there is no stop {stop}; {:?} has {}", tour.name, tour.stops.len());
        plan.opening.stop = Some((id.to_string(), stop - 1));
    } else if !plan.opening.is_unattended {
        plan.opening.stop = Some((SURVEY.into(), start.stop.unwrap_or(1) - 1));
    }

    let home = remote.engine.is_none().then(Home::locate).transpose()?;
    let is_running = move || home.as_ref().is_none_or(canvas_gateway::is_running);
    let waker = Waker::default();
    let (line, link, current) =
        Line::join(show, &plan, (requests, messages), vec![first], waker.clone(), is_running).map_err(Error::msg)?;
    // A leader that is started again goes on where the show is.
    let tour_of = |standing: &Standing| (standing.is_unattended, standing.stop.clone().map(|(tour, _)| tour));
    if let Some(Standing { stop, blank, .. }) =
        current.map(|cue| cue.standing).filter(|standing| tour_of(standing) == tour_of(&plan.opening))
    {
        (plan.opening.stop, plan.opening.blank) = (stop, blank);
    }

    let title = match (plan.role, plan.wall) {
        (Role::Notes, _) => "Agent Canvas presenter".into(),
        (_, Some(wall)) => format!("Agent Canvas tile {},{}", wall.tile.x, wall.tile.y),
        (_, None) => "Agent Canvas show".into(),
    };
    let mut window = Window { title, name: Some("agent-canvas".into()), visible: false, ..default() };
    // A wall's tiles must have the very size that they were given, and meet.
    window.resolution = size.into();
    if plan.wall.is_some() {
        (window.decorations, window.resolution) = (false, window.resolution.with_scale_factor_override(1.0));
    }
    let window = WindowPlugin { primary_window: Some(window), close_when_requested: false, ..default() };
    let mut app = super::window::bare(link, waker, window)?;
    if !plan.opening.is_unattended {
        app.add_plugins(canvas_overlays::egui_glue);
    }
    let failure = Arc::clone(&seating.failure);
    app.insert_resource(plan).insert_resource(line).insert_resource(seating).add_plugins(PresentPlugin);
    super::run_systems_on_one_thread(&mut app);
    ensure!(app.run().is_success(), "{}", failure.get().map_or("the window failed", String::as_str));
    Ok(())
}

/// In the order of their numbers.
pub fn monitors() -> Result<Vec<Screen>> {
    struct Lister(Vec<Screen>);

    impl ApplicationHandler for Lister {
        fn resumed(&mut self, events: &ActiveEventLoop) {
            let describe = |monitor: MonitorHandle| Screen {
                name: monitor.name().unwrap_or_default(),
                corner: <[i32; 2]>::from(monitor.position()).into(),
                size: <[u32; 2]>::from(monitor.size()).into(),
                is_primary: events.primary_monitor() == Some(monitor),
            };
            self.0 = events.available_monitors().map(describe).collect();
            events.exit();
        }

        fn window_event(&mut self, _: &ActiveEventLoop, _: winit::window::WindowId, _: winit::event::WindowEvent) {}
    }

    let mut lister = Lister(Vec::new());
    let listed = super::window::without_panic(|| EventLoop::new()?.run_app(&mut lister))?;
    listed.context("the display could not be opened")?;
    lister.0.sort_by_key(Screen::rank);
    Ok(lister.0)
}
