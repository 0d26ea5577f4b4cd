//! The `agent-canvas` program: a file per subcommand, and the assembly of the app.

mod app;
mod commands;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;
use tracing_subscriber::{EnvFilter, Layer, layer::SubscriberExt, util::SubscriberInitExt};

use crate::commands::{Subcommand, Told};

/// One infinite, zoomable 3D canvas where an agent's work becomes visible.
///
/// With no command, opens the window as it was left. The first launch shows the demo.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Subcommand>,
}

fn main() -> ExitCode {
    quieten_mesa();
    canvas_system::memory::give_back_large_blocks();
    // Each world keeps its recording open, and a Mac allows 256 open files unless asked.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let command = Arguments::parse().command.unwrap_or_default();
    let level = if matches!(command, Subcommand::Serve(_)) { "info" } else { "warn" };
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| format!("error,rfd=off,canvas={level},agent_canvas={level}").into());
    // These log what servers answer, which can repeat a key.
    let filter =
        ["genai=off", "rmcp::transport=off"].iter().flat_map(|off| off.parse()).fold(filter, EnvFilter::add_directive);
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let log = log.with_ansi(std::io::stderr().is_terminal());
    // A person who is watching a command knows the time.
    let is_watched = std::io::stderr().is_terminal() && !matches!(command, Subcommand::Serve(_));
    let log = if is_watched { log.without_time().boxed() } else { log.boxed() }.with_filter(filter);
    let export = if command.makes_spans() { canvas_otlp::export::start() } else { Ok(None) };
    let (export, unstarted) = export.map_or_else(|error| (None, Some(error)), |layer| (layer, None));
    tracing_subscriber::registry().with(export).with(log).init();
    unstarted.inspect(|error| tracing::warn!("our spans are not exported: {error:#}"));
    let result = command.run();
    canvas_otlp::export::finish();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if !error.is::<Told>() {
                commands::complain(&format!("{error:#}"));
            }
            ExitCode::FAILURE
        }
    }
}

/// Mesa prints an error of its own whenever this variable is missing, as it is on servers.
#[expect(unsafe_code)]
fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this is the first thing that `main` does, so there is no other thread.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
}
