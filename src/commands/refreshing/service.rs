use std::{
    net::{SocketAddr, TcpListener},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use canvas_engine::Home;
use canvas_workers::service::{Definition, Manager, Service};
use serde_json::json;

use crate::commands::{say, say_field};

const PATIENCE: Duration = Duration::from_secs(20);
/// What the engine, and the programs that it starts, would otherwise lose.
const KEPT_VARIABLES: [&str; 2] = ["PATH", "AGENT_CANVAS_DISK_RESERVE_MB"];

#[derive(clap::Subcommand)]
pub enum Order {
    /// Start the engine now and at each login, in place of any that is running
    Install {
        /// Also serve the API and shared pages, at HOST:PORT or at a port on loopback
        #[arg(long, value_name = "ADDR", value_parser = canvas_gateway::listen_address)]
        http: Option<SocketAddr>,
    },
    /// Stop the service and remove it. Boards and schedules stay
    Uninstall,
    /// Say whether it is installed and running
    Status {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
}

impl Order {
    pub fn run(self, home: &Home) -> Result<()> {
        if matches!(self, Self::Install { .. }) {
            home.create()?;
        }
        let service = Service::named(&home.service_name())?;
        match self {
            Self::Install { http } => install(&service, home, http)?,
            Self::Uninstall if service.is_installed() => {
                service.uninstall()?;
                eprintln!("The service has been removed.");
            }
            Self::Uninstall => eprintln!("No service was installed."),
            Self::Status { json } => status(&service, home, json),
        }
        Ok(())
    }
}

fn definition(home: &Home, http: Option<SocketAddr>) -> Result<Definition> {
    let text = |path: &Path| path.to_str().map(String::from).with_context(|| format!("{path:?} is not UTF-8"));
    let http = http.into_iter().flat_map(|address| ["--http".into(), address.to_string()]);
    let kept = KEPT_VARIABLES.into_iter().filter_map(|name| Some((name.into(), std::env::var(name).ok()?)));
    Ok(Definition {
        program: text(&std::env::current_exe()?)?,
        arguments: ["serve".into(), "--headless".into()].into_iter().chain(http).collect(),
        environment: [("AGENT_CANVAS_HOME".into(), text(home.path())?)].into_iter().chain(kept).collect(),
        log: text(&home.log_file())?,
    })
}

fn install(service: &Service, home: &Home, http: Option<SocketAddr>) -> Result<()> {
    service.require_manager()?;
    let definition = definition(home, http)?;
    if canvas_gateway::stop(home)? {
        eprintln!("The engine that was running has stopped.");
    }
    http.map(|address| TcpListener::bind(address).with_context(|| format!("cannot listen on {address}")))
        .transpose()?;
    if let Err(error) = service.install(&definition).and_then(|()| await_engine(service, home)) {
        service.uninstall().ok();
        return Err(error.context("the service was not installed"));
    }
    eprintln!("The engine runs as {}, now and at each login.", service.name);
    if service.manager == Manager::Systemd {
        eprintln!("To keep it running while you are logged out: loginctl enable-linger");
    }
    Ok(())
}

fn await_engine(service: &Service, home: &Home) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !(canvas_gateway::is_running(home) && service.is_running()) {
        ensure!(Instant::now() < deadline, "its engine does not answer; see {}", log(service, home));
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn log(service: &Service, home: &Home) -> String {
    match service.manager {
        Manager::Systemd => format!("journalctl --user -u {}", service.name),
        Manager::Launchd => home.log_file().display().to_string(),
    }
}

fn status(service: &Service, home: &Home, json: bool) {
    let (installed, engine_running) = (service.is_installed(), canvas_gateway::is_running(home));
    let running = installed && service.is_running();
    if json {
        let (name, file) = (&service.name, service.file.to_string_lossy());
        return say(
            json!({"name": name, "file": file, "installed": installed, "running": running, "engine_running": engine_running}),
        );
    }
    let state = match (installed, running) {
        (false, _) => "not installed",
        (true, true) => "running",
        (true, false) => "stopped until the next login; `agent-canvas service install` starts it now",
    };
    say_field("service", state);
    if installed {
        say_field("file", service.file.display());
        say_field("log", log(service, home));
    }
    if !running {
        say_field("engine", if engine_running { "running, outside the service" } else { "not running" });
    }
}
