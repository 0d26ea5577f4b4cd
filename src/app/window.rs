use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use bevy::{
    prelude::*,
    window::{Monitor, PrimaryWindow, WindowResizeConstraints},
    winit::{EventLoopProxyWrapper, UpdateMode, WinitSettings, WinitUserEvent},
};
use canvas_engine::{Connection, Home};
use canvas_link::{EngineState, Link, Solo, Waker, only_for_window};
use canvas_model::{Command, DemoOptions, Event, Geometry, Invitation, Message, Request, Sight};
use canvas_overlays::{ChatHome, FIRST_SEED, Orphaned, OverlaysPlugin, PopOutCommand};
use canvas_space::Viewport;

use super::device::Restart;
use crate::commands::{Remote, Told, complain};

const DEFAULT_SIZE: [u32; 2] = [1280, 720];
/// If everything that was asked for fails within this time, no window opens.
const GRACE: Duration = Duration::from_millis(700);

const SMALLEST: UVec2 = UVec2::new(640, 400);
const POPPED_SIZE: [u32; 2] = [900, 700];
const SMALLEST_POPPED: UVec2 = UVec2::new(320, 240);

/// Opens the window as it was left, having sent `commands`, or in front of `board`.
pub fn run(commands: Vec<Command>, board: Option<String>) -> Result<()> {
    run_on(&Remote::default(), commands, board.map(|id| Sight::Board { id, component: None }))
}

/// Shows one of the engine's popped-out items, until it is closed or standard input ends.
pub fn run_popped_out(remote: &Remote, id: u32) -> Result<()> {
    let Connection { requests, messages } = remote.attach()?;
    let (first, solo) = (messages.recv()?, Solo(Some(id)));
    let Message::Event { event: Event::Snapshot(snapshot), .. } = &first else { bail!("the engine sent no snapshot") };
    let geometry = solo.window(&snapshot.tabs).context("there is no such window")?.geometry;
    let messages = only_for_window(solo, std::iter::once(first).chain(messages));
    let (waker, orphaned) = (Waker::default(), Orphaned::default());
    let (flag, alarm) = (orphaned.0.clone(), waker.clone());
    std::thread::spawn(move || {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        flag.store(true, Ordering::Relaxed);
        alarm.wake();
    });
    let link = Link::new(requests, messages, 0, waker.clone(), true);
    let geometry = geometry.unwrap_or(Geometry { position: None, size: POPPED_SIZE });
    let mut app = build(link, waker, remote, window_at(geometry, SMALLEST_POPPED))?;
    ensure!(app.insert_resource(solo).insert_resource(orphaned).run().is_success(), "the window failed");
    Ok(())
}

/// As [`run`], on the engine that `remote` names.
pub fn run_on(remote: &Remote, mut commands: Vec<Command>, sight: Option<Sight>) -> Result<()> {
    ensure!(
        super::has_display(),
        "there is no display to open a window on; `render`, `info` and `demo` work without one"
    );
    let Connection { requests, messages } = remote.attach()?;
    let mut backlog = vec![messages.recv()?];
    let Message::Event { event: Event::Snapshot(snapshot), .. } = &backlog[0] else {
        bail!("the engine sent no snapshot")
    };
    let view = snapshot.view.clone().unwrap_or_default();
    let geometry = Geometry { position: view.window_position, size: view.window_size.unwrap_or(DEFAULT_SIZE) };
    let is_new = snapshot.view.is_none() && snapshot.worlds.is_empty() && snapshot.boards.is_empty();
    if commands.is_empty() && is_new && remote.engine.is_none() {
        commands.push(Command::StartDemo(DemoOptions { seed: FIRST_SEED, ..default() }));
    }
    let sent = commands.len() as u64;
    for (id, command) in (1..).zip(commands) {
        requests.send(Request { id, command }).ok().context("the engine has gone")?;
    }

    let refusal = move |message: &Message| match message {
        Message::Outcome { id, outcome: Err(cause) } if *id <= sent => Some(cause.clone()),
        _ => None,
    };
    let (deadline, mut refused) = (Instant::now() + GRACE, 0);
    while refused < sent
        && let Ok(message) = messages.recv_deadline(deadline)
    {
        let succeeded = matches!(message, Message::Outcome { outcome: Ok(_), .. });
        refused += u64::from(refusal(&message).is_some());
        backlog.push(message);
        if succeeded {
            break;
        }
    }
    if sent > 0 && refused == sent {
        backlog.iter().filter_map(refusal).for_each(|cause| complain(&cause));
        bail!(Told);
    }
    let invitation = sight.map(|sight| Invitation { agent: String::new(), sight, unasked: false });
    backlog.extend(invitation.map(|invitation| Message::Event { number: 0, event: Event::Invited(invitation) }));
    let failed = Arc::new(AtomicBool::new(false));
    let noticed = failed.clone();
    let messages = backlog.into_iter().chain(messages).inspect(move |message| {
        if let Some(cause) = refusal(message) {
            complain(&cause);
            noticed.store(true, Ordering::Relaxed);
        }
    });
    let waker = Waker::default();
    let link = Link::new(requests, messages, sent, waker.clone(), true);
    let mut app = build(link, waker, remote, window_at(geometry, SMALLEST))?;
    app.world_mut().resource_mut::<EngineState>().is_first_launch = is_new;
    // Its files and its demo are on the canvas by now.
    app.insert_resource(Restart(remote.command_line("open")?));
    ensure!(app.run().is_success(), "the window failed");
    ensure!(!failed.load(Ordering::Relaxed), Told);
    Ok(())
}

fn window_at(Geometry { position, size }: Geometry, smallest: UVec2) -> Window {
    let (min_width, min_height) = smallest.as_vec2().into();
    Window {
        position: position.map_or(WindowPosition::Automatic, |corner| WindowPosition::At(corner.into())),
        title: "Agent Canvas".into(),
        name: Some("agent-canvas".into()),
        resolution: UVec2::from(size).clamp(smallest, UVec2::splat(8192)).into(),
        resize_constraints: WindowResizeConstraints { min_width, min_height, ..default() },
        ..default()
    }
}

fn build(link: Link, waker: Waker, remote: &Remote, window: Window) -> Result<App> {
    let mut app = bare(link, waker, WindowPlugin { primary_window: Some(window), ..default() })?;
    app.insert_resource(PopOutCommand(remote.pop_out_command()?));
    app.insert_resource(ChatHome { path: Home::locate()?.path().into(), is_served: remote.engine.is_none() });
    app.add_plugins(OverlaysPlugin).add_systems(Update, fit_on_monitor);
    super::run_systems_on_one_thread(&mut app);
    Ok(app)
}

/// A viewer in a window, with no panels.
pub(super) fn bare(link: Link, waker: Waker, window: WindowPlugin) -> Result<App> {
    let size = window.primary_window.as_ref().map_or(UVec2::ONE, Window::physical_size);
    let bevy = DefaultPlugins.set(window);
    let mut app = without_panic(|| super::assemble(bevy, link, waker.clone(), Viewport::new(size, 1.0, false)))??;
    app.insert_resource(Restart(
        [std::env::current_exe()?.into()].into_iter().chain(std::env::args_os().skip(1)).collect(),
    ));
    let event_loop = (**app.world().resource::<EventLoopProxyWrapper>()).clone();
    waker.connect(move || _ = event_loop.send_event(WinitUserEvent::WakeUp));
    std::thread::spawn(move || {
        canvas_widgets::fonts::load_system_fonts();
        waker.wake();
    });
    // Nothing but input and the waker draws a frame.
    let asleep = UpdateMode::reactive_low_power(Duration::from_secs(24 * 3600));
    app.insert_resource(WinitSettings { focused_mode: asleep, unfocused_mode: asleep });
    app.world_mut().spawn((canvas_render::canvas_camera(), canvas_space::orbit_controls()));
    Ok(app)
}

/// The stored size may come from a larger screen than any that is here now, and the place from one that has gone.
fn fit_on_monitor(
    monitors: Query<&Monitor>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
    mut done: Local<bool>,
) {
    let logical = |monitor: &Monitor| monitor.physical_size().as_vec2() / monitor.scale_factor as f32;
    let largest = monitors.iter().max_by_key(|monitor| logical(monitor).element_product() as u64);
    let Some(largest) = largest.filter(|_| !std::mem::replace(&mut *done, true)) else { return };
    if window.size().cmpgt(logical(largest)).any() {
        let size = window.size().min(logical(largest) * 0.92);
        window.resolution.set(size.x, size.y);
    }
    let WindowPosition::At(corner) = window.position else { return };
    // Its title bar must be within reach.
    let title = IRect::from_corners(corner, corner.saturating_add(IVec2::new(window.physical_width() as i32, 32)));
    let shows = |monitor: &Monitor| {
        let screen = IRect::from_corners(
            monitor.physical_position,
            monitor.physical_position + monitor.physical_size().as_ivec2(),
        );
        screen.intersect(title).size().cmpge(IVec2::new(100, 16)).all()
    };
    if !monitors.iter().any(shows) {
        let spare = largest.physical_size().saturating_sub(window.physical_size()).as_ivec2();
        window.position = WindowPosition::At(largest.physical_position + spare / 2);
    }
}

/// Bevy panics when the display refuses it or lacks a library, which is the user's to mend.
pub(super) fn without_panic<T>(build: impl FnOnce() -> T) -> Result<T> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let built = std::panic::catch_unwind(std::panic::AssertUnwindSafe(build));
    std::panic::set_hook(hook);
    built.map_err(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map_or("", |text| text.rsplit("error: ").next().unwrap_or(text).trim_end_matches(" })"));
        anyhow::anyhow!(
            "the window could not be opened; check DISPLAY, and that libxkbcommon-x11 is installed: {cause}"
        )
    })
}
