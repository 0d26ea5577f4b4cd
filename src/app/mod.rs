//! The viewer, with a window or without. Both draw through the same plugins.

pub mod capture;
mod clouds;
mod device;
pub mod present;
pub mod window;

use anyhow::{Error, Result};
use bevy::{
    app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin},
    ecs::schedule::SingleThreadedExecutor,
    log::LogPlugin,
    prelude::*,
    render::settings::WgpuSettings,
};
use canvas_link::{Link, Waker};
use canvas_space::Viewport;

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(any(windows, target_os = "macos")) {
        !is_set("SSH_CONNECTION")
    } else {
        is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
    }
}

fn assemble(bevy: PluginGroupBuilder, link: Link, waker: Waker, viewport: Viewport) -> Result<App> {
    // Without one, Bevy would panic. While it is held, its driver is not unloaded and loaded again.
    let _adapter = canvas_render::Gpu::adapter().map_err(Error::msg)?;
    // A block stays until it is empty, so large ones keep what was only staged in them.
    let memory_hints = wgpu::MemoryHints::Manual { suballocated_device_memory_block_size: 8 << 20..16 << 20 };
    let render_creation = WgpuSettings { memory_hints, ..default() }.into();
    let bevy = bevy
        .set(bevy::render::RenderPlugin { render_creation, synchronous_pipeline_compilation: true, ..default() })
        .disable::<LogPlugin>()
        // Its flag would go unread while the window sleeps.
        .disable::<TerminalCtrlCHandlerPlugin>();
    let mut app = App::new();
    app.insert_resource(clouds::room()?);
    app.insert_resource(link).insert_resource(waker).insert_resource(viewport).add_plugins(bevy).add_plugins((
        canvas_render::RenderPlugin,
        canvas_link::LinkPlugin,
        canvas_space::SpacePlugin,
        canvas_layers::LayersPlugin,
        canvas_inspector::InspectorPlugin,
        canvas_cards::CardsPlugin,
        canvas_tours::ToursPlugin,
    ));
    app.add_plugins(device::DeviceLossPlugin);
    Ok(app)
}

/// Our systems are small and run in one order, so waking other threads for them costs more than it saves.
fn run_systems_on_one_thread(app: &mut App) {
    for app in app.sub_apps_mut().iter_mut() {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
}
