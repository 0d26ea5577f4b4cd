//! Puts the show on its monitor, keeps that awake, and starts the presenter window on another.

use std::{
    ffi::OsString,
    process::{ChildStdin, Command, Stdio},
    sync::{Arc, OnceLock},
};

use bevy::{
    prelude::*,
    window::{Monitor, PrimaryMonitor, PrimaryWindow, WindowMode},
};
use canvas_link::Pace;

/// Programs that keep a screen awake for as long as the one that they run does. Whichever are installed are used.
const WAKEFUL: [&[&str]; 3] = [
    &["caffeinate", "-d", "cat"],
    &["gnome-session-inhibit", "--inhibit", "idle", "--reason", "A show is running", "cat"],
    &["systemd-inhibit", "--what=idle", "--who=Agent Canvas", "--why=A show is running", "cat"],
];
/// With no monitor by this frame, the window opens wherever it will.
const LAST_LOOK: u64 = 3;

#[derive(Clone, Debug)]
pub struct Screen {
    pub name: String,
    pub corner: IVec2,
    pub size: UVec2,
    pub is_primary: bool,
}

impl Screen {
    /// Monitors are numbered from 1 in this order.
    pub fn rank(&self) -> [i32; 2] {
        self.corner.into()
    }

    fn find(all: &[Self], wanted: &str) -> Result<usize, String> {
        let by_number =
            wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).filter(|at| *at < all.len());
        by_number.or(all.iter().position(|screen| screen.name.eq_ignore_ascii_case(wanted))).ok_or_else(|| {
            let listed: Vec<_> = (1..).zip(all).map(|(number, screen)| format!("{number} ({})", screen.name)).collect();
            format!("there is no monitor {wanted:?}; choose from {}", listed.join(", "))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Presenter {
    Never,
    IfThereIsRoom,
    /// On this monitor, if one is named.
    Always(Option<String>),
}

/// Why the show could not start.
pub type Failure = Arc<OnceLock<String>>;

/// The window is made hidden, and shown once the monitors are known.
#[derive(Resource)]
pub struct Seating {
    /// A number or a name.
    pub monitor: Option<String>,
    pub is_windowed: bool,
    pub presenter: Presenter,
    /// Starts the presenter window, but for saying where. It leaves when its standard input is closed.
    pub presenter_command: Vec<OsString>,
    pub failure: Failure,
}

impl Seating {
    /// The show's monitor, and if there is to be a presenter window, that of its own if it has one.
    pub fn choose(&self, all: &[Screen]) -> Result<(usize, Option<Option<usize>>), String> {
        let named = |name: &Option<String>| name.as_deref().map(|name| Screen::find(all, name)).transpose();
        let notes = if let Presenter::Always(name) = &self.presenter { named(name)? } else { None };
        let primary = all.iter().position(|screen| screen.is_primary).unwrap_or(0);
        // Mirrored monitors are one.
        let apart_from = |taken: usize| {
            let others = (0..all.len()).filter(|index| all[*index].corner != all[taken].corner);
            others.min_by_key(|index| *index != primary)
        };
        // The presenter sits at the primary one.
        let usual = if self.is_windowed { None } else { apart_from(notes.unwrap_or(primary)) };
        let show = named(&self.monitor)?.or(usual).unwrap_or(primary);
        let notes = notes.or(apart_from(show).filter(|_| !self.is_windowed)).filter(|notes| *notes != show);
        Ok(match self.presenter {
            Presenter::Never => (show, None),
            Presenter::IfThereIsRoom => (show, notes.map(Some)),
            Presenter::Always(_) => (show, Some(notes)),
        })
    }
}

/// The child is to leave when what is returned is dropped.
fn start(command: &mut Command) -> std::io::Result<Option<ChildStdin>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    let lifeline = child.stdin.take();
    std::thread::spawn(move || child.wait());
    Ok(lifeline)
}

pub(crate) fn seat(
    mut window: Single<&mut Window, With<PrimaryWindow>>,
    monitors: Query<(Entity, &Monitor, Has<PrimaryMonitor>)>,
    (seating, mut pace): (Res<Seating>, ResMut<Pace>),
    mut exit: MessageWriter<AppExit>,
    mut lifelines: Local<Vec<ChildStdin>>,
) {
    pace.moving |= !window.visible;
    if window.visible || monitors.is_empty() && pace.frames < LAST_LOOK {
        return;
    }
    let describe = |(entity, monitor, is_primary): (Entity, &Monitor, bool)| {
        let name = monitor.name.clone().unwrap_or_default();
        (entity, Screen { name, corner: monitor.physical_position, size: monitor.physical_size(), is_primary })
    };
    let mut found: Vec<_> = monitors.iter().map(describe).collect();
    found.sort_by_key(|(_, screen)| screen.rank());
    let (entities, screens): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let (show, notes) = match seating.choose(&screens) {
        Ok(chosen) => chosen,
        Err(cause) => {
            seating.failure.set(cause).ok();
            exit.write(AppExit::error());
            return;
        }
    };
    let monitor = entities.get(show).map_or(MonitorSelection::Current, |entity| MonitorSelection::Entity(*entity));
    window.visible = true;
    if seating.monitor.is_some() || !seating.is_windowed {
        window.position = WindowPosition::Centered(monitor);
    }
    if !seating.is_windowed {
        window.mode = WindowMode::BorderlessFullscreen(monitor);
        let keep_awake = |words: &[&str]| start(Command::new(words[0]).args(&words[1..]).stderr(Stdio::null())).ok()?;
        lifelines.extend(WAKEFUL.into_iter().filter_map(keep_awake));
    }
    if let Some((monitor, (program, words))) = notes.zip(seating.presenter_command.split_first()) {
        let place = monitor.map_or("--windowed".into(), |index| format!("--monitor={}", index + 1));
        match start(Command::new(program).args(words).arg(place)) {
            Ok(lifeline) => lifelines.extend(lifeline),
            Err(error) => warn!("the presenter window did not start: {error}"),
        }
    }
}
