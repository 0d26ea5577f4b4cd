//! What a viewer does when its graphics device is lost, as when a driver resets.
//!
//! All that it shows is the engine's, so a window starts afresh in the same process. It does so from within the call
//! that found the loss, since wgpu panics on much of what would follow.

use std::{ffi::OsString, process::Command};

use bevy::{prelude::*, render::renderer::RenderDevice};
use canvas_link::Notices;
use canvas_model::Level;
use canvas_system::processes::replace_with;

use crate::commands::complain;

/// The process that lost its device, and the second at which it did. Its children inherit it, and must not heed it.
const LAST_LOSS: &str = "AGENT_CANVAS_DEVICE_LOST";
/// A window that loses it again within this many seconds would only flicker.
const TOO_SOON: i64 = 20;

/// The program and arguments that bring this viewer back. Without them it leaves.
#[derive(Resource)]
pub(super) struct Restart(pub Vec<OsString>);

pub(super) struct DeviceLossPlugin;

impl Plugin for DeviceLossPlugin {
    fn build(&self, app: &mut App) {
        if last_loss().is_some() {
            let text = "The graphics device was lost, so this window started again. Recordings went on meanwhile.";
            app.world_mut().resource_mut::<Notices>().tell(Level::Warning, text);
        }
    }

    fn finish(&self, app: &mut App) {
        let restart = app.world_mut().remove_resource::<Restart>();
        let device = app.world().resource::<RenderDevice>().wgpu_device();
        device.set_device_lost_callback(move |_, _| restart_or_leave(restart.as_ref()));
    }
}

fn last_loss() -> Option<i64> {
    let told = std::env::var(LAST_LOSS).ok()?;
    let (process, second) = told.split_once(' ')?;
    // On Windows it is a new process.
    second.parse().ok().filter(|_| cfg!(windows) || process == std::process::id().to_string())
}

fn restart_or_leave(restart: Option<&Restart>) -> ! {
    let now = jiff::Timestamp::now().as_second();
    let is_repeated = last_loss().is_some_and(|last| now - last < TOO_SOON);
    if let Some((program, arguments)) = restart.filter(|_| !is_repeated).and_then(|words| words.0.split_first()) {
        tracing::warn!("the graphics device was lost, so the window starts again");
        let failure =
            replace_with(Command::new(program).args(arguments).env(LAST_LOSS, format!("{} {now}", std::process::id())));
        tracing::warn!("it could not: {failure}");
    }
    complain("the graphics device was lost. No recording is affected; try again, or run `agent-canvas doctor`");
    std::process::exit(1)
}
