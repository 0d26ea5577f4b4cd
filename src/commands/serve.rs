use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::{Home, Options};
use canvas_gateway::{Call, Client, Deliver, OpenSite, RunTool, Web, Workers};
use canvas_model::{Command, Reply, SharingOrder, SharingReply, TraceOrder, TraceReply, WebPort};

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
    /// Also serve shared pages and the REST API, at HOST:PORT or at a port on loopback. Joins an engine that is running
    #[arg(long, value_name = "ADDR", value_parser = canvas_gateway::listen_address)]
    http: Option<SocketAddr>,
    /// Also take OpenTelemetry traces over HTTP, at HOST:PORT or at a port on loopback, such as 4318. Joins an engine that is running
    #[arg(long, value_name = "ADDR", value_parser = canvas_gateway::listen_address)]
    otlp: Option<SocketAddr>,
    /// What browsers call the server, if that is not its address, such as https://boards.example.com behind a proxy
    #[arg(long, value_name = "URL", requires = "http", value_parser = canvas_web::public_url)]
    public_url: Option<String>,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let mut options = Options {
            idle_exit: self.exit_when_idle.then_some(IDLE_EXIT),
            opens_windows: !self.headless,
            assistance: Some(canvas_assistant::ASSISTANCE),
            ..Options::from_environment()?
        };
        let home = Home::locate()?;
        let port = self.http.map(|address| WebPort { address, public_url: self.public_url });
        if (port.is_some() || self.otlp.is_some()) && canvas_gateway::is_running(&home) {
            ensure!(
                self.listen.is_none(),
                "an engine already serves {}, and --listen needs a new one; run `agent-canvas stop` first",
                home.path().display()
            );
            return join(&home, port, self.otlp);
        }
        if let Some(address) = self.otlp {
            announce_otlp(options.otlp.insert(canvas_otlp::bind(address)?.into()).local_addr()?);
        }
        let listen = self.listen.map(|address| open_port(address, &home)).transpose()?;
        let run_tool = Some(tools(home.clone(), !self.headless)?);
        let web = Web { open: site(home.clone())?, port };
        canvas_gateway::serve_all(&home, options, Workers { listen, run_tool }, Some(web))
    }
}

fn site(home: Home) -> Result<OpenSite> {
    let program = std::env::current_exe()?;
    Ok(Arc::new(move |engine, port| {
        let site = canvas_web::serve(engine, &home, &program, &port)?;
        announce(site.address, &site.url, &port);
        Ok(site)
    }))
}

/// Has the running engine open these ports until this process ends, so that its windows and recordings go on.
fn join(home: &Home, port: Option<WebPort>, otlp: Option<SocketAddr>) -> Result<()> {
    let mut client = Client::for_calls(home, &std::env::current_exe()?)?;
    let pages = port.clone().map(SharingOrder::Serve).map(Command::Sharing);
    for command in pages.into_iter().chain(otlp.map(TraceOrder::Listen).map(Command::Traces)) {
        match (client.call(command)?, &port) {
            (Reply::Sharing(SharingReply::Serving { address, url }), Some(port)) => announce(address, &url, port),
            (Reply::Traces(TraceReply::Listening(address)), _) => announce_otlp(address),
            _ => bail!("the engine gave no address"),
        }
    }
    eprintln!("The engine was running already. Ending this command closes the port, and leaves the engine be.");
    while client.event().is_ok() {}
    // An engine that is stopped takes its address away before it lets its clients go.
    ensure!(!home.address_file().exists(), "the engine ended unexpectedly; see {}", home.log_file().display());
    Ok(())
}

fn announce(address: SocketAddr, url: &str, port: &WebPort) {
    let inner = port.public_url.as_ref().map(|_| format!(", from http://{address}"));
    eprintln!("Serving pages at {url}{}", inner.unwrap_or_default());
    if address.ip().is_unspecified() && port.public_url.is_none() {
        eprintln!("warning: links will work only on this machine; give --public-url http://HOST:{}", address.port());
    }
    if !address.ip().is_loopback() {
        eprintln!("warning: the web port is not encrypted; on a network that you do not trust, put HTTPS before it");
    }
}

fn announce_otlp(address: SocketAddr) {
    eprintln!("Taking traces at http://{address}; give that to your agent as OTEL_EXPORTER_OTLP_ENDPOINT");
    if !address.ip().is_loopback() {
        eprintln!("warning: anyone who reaches this port can add traces, and it is not encrypted");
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
