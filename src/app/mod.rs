//! The viewer, with a window or without. Both draw through the same plugins.

pub mod capture;
pub mod window;

use anyhow::{Error, Result};
use bevy::{
    app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin},
    log::LogPlugin,
    prelude::*,
    render::pipelined_rendering::PipelinedRenderingPlugin,
};
use canvas_link::{Link, Waker};
use canvas_space::Viewport;

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "macos") { !is_set("SSH_CONNECTION") } else { is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") }
}

fn assemble(bevy: PluginGroupBuilder, link: Link, waker: Waker, viewport: Viewport) -> Result<App> {
    // Bevy would panic.
    canvas_render::Gpu::adapter().map_err(Error::msg)?;
    let bevy = bevy
        .set(bevy::render::RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<LogPlugin>()
        // Its flag would go unread while the window sleeps.
        .disable::<TerminalCtrlCHandlerPlugin>()
        // Drawing a frame late would leave a window that falls asleep one frame behind.
        .disable::<PipelinedRenderingPlugin>();
    let mut app = App::new();
    app.insert_resource(link).insert_resource(waker).insert_resource(viewport).add_plugins(bevy).add_plugins((
        canvas_render::RenderPlugin,
        canvas_link::LinkPlugin,
        canvas_space::SpacePlugin,
        canvas_layers::LayersPlugin,
        canvas_cards::CardsPlugin,
    ));
    Ok(app)
}
