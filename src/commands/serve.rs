use std::time::Duration;

use anyhow::Result;
use canvas_engine::{Home, Options};

const IDLE_EXIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Serve {
    /// Open no window for an agent's first write
    #[arg(long)]
    headless: bool,
    /// Leave after a minute with no client and no live episode, as an engine that was started on demand does
    #[arg(long)]
    exit_when_idle: bool,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let options = Options {
            idle_exit: self.exit_when_idle.then_some(IDLE_EXIT),
            opens_windows: !self.headless,
            ..Options::from_environment()?
        };
        canvas_gateway::serve(&Home::locate()?, options)
    }
}

pub fn stop() -> Result<()> {
    let stopped = canvas_gateway::stop(&Home::locate()?)?;
    eprintln!("{}", if stopped { "The engine has stopped." } else { "No engine was running." });
    Ok(())
}
