use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use canvas_engine::{Home, Options};
use canvas_gateway::{Call, Deliver, RunTool, Workers};

const IDLE_EXIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Serve {
    /// Open no window for an agent's first write
    #[arg(long)]
    headless: bool,
    /// Leave after a minute with no client, worker or open port, as an engine that was started on demand does
    #[arg(long)]
    exit_when_idle: bool,
    /// Also take workers and windows over TCP, at HOST:PORT or at a port on loopback. They need the home's token
    #[arg(long, value_name = "ADDR", value_parser = canvas_gateway::listen_address)]
    listen: Option<SocketAddr>,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let options = Options {
            idle_exit: self.exit_when_idle.then_some(IDLE_EXIT),
            opens_windows: !self.headless,
            ..Options::from_environment()?
        };
        let home = Home::locate()?;
        let listen = self.listen.map(|address| open_port(address, &home)).transpose()?;
        let run_tool = Some(tools(home.clone(), !self.headless)?);
        canvas_gateway::serve_with(&home, options, Workers { listen, run_tool })
    }
}

fn open_port(address: SocketAddr, home: &Home) -> Result<TcpListener> {
    let port = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    eprintln!("Listening on tcp://{}; the token is in {}", port.local_addr()?, home.path().join("token").display());
    if !address.ip().is_loopback() {
        eprintln!("warning: this port is not encrypted; on a network that you do not trust, use an SSH tunnel");
    }
    Ok(port)
}

/// A worker calls tools as any agent does, through the engine's socket.
fn tools(home: Home, opens_windows: bool) -> Result<RunTool> {
    let (program, has_display) = (std::env::current_exe()?, opens_windows && crate::app::has_display());
    Ok(Arc::new(move |Call { tool, arguments, agent, workspace }: Call, deliver: Deliver| {
        let (home, program) = (home.clone(), program.clone());
        let agent = canvas_tools::Agent::new(canvas_tools::Options { home, program, agent, workspace, has_display })?;
        agent.call(&tool, arguments, |output| deliver(&output.json, output.png.as_deref()))
    }))
}

pub fn stop() -> Result<()> {
    let stopped = canvas_gateway::stop(&Home::locate()?)?;
    eprintln!("{}", if stopped { "The engine has stopped." } else { "No engine was running." });
    Ok(())
}
