//! One agent, as one process speaks for it.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, atomic::AtomicBool},
};

use anyhow::{Context, Result};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Act, AgentCall, Command};
use crossbeam_channel::{Receiver, Sender};
use serde_json::Value;

use crate::{Interrupt, call::Call, tools};

const IDLE_CONNECTIONS: usize = 4;

#[derive(Clone, Debug)]
pub struct Options {
    pub home: Home,
    /// This program, which is run as `serve` and as `open`.
    pub program: PathBuf,
    /// Without it, [`default_agent_name`].
    pub agent: Option<String>,
    /// Without it, the agent's own under the home.
    pub workspace: Option<PathBuf>,
    pub has_display: bool,
}

/// How an agent's process was started.
#[derive(Clone, Debug)]
pub struct Launch {
    pub options: Options,
    /// The board that it is to refresh. Calls mean that one by default, and open no window.
    pub refreshes: Option<String>,
}

impl From<Options> for Launch {
    fn from(options: Options) -> Self {
        Self { options, refreshes: None }
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    pub json: Value,
    pub png: Option<Vec<u8>>,
}

/// The current folder's name, and a hash of its path that tells it from others of that name.
pub fn default_agent_name() -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    // FNV-1a: boards are kept under this name, so the hash must never change.
    let bytes = folder.as_os_str().as_encoded_bytes().iter();
    let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193));
    let name = folder.file_name().map_or("agent".into(), |name| name.to_string_lossy());
    let name: String = name.chars().filter(|c| !c.is_control()).take(30).collect();
    format!("{name}-{:06x}", hash >> 8)
}

pub struct Agent(Arc<Link>);

impl Agent {
    /// Makes the workspace. The engine is not needed until the first call.
    pub fn new(launch: impl Into<Launch>) -> Result<Self> {
        Link::new(launch.into(), false).map(Self)
    }

    /// For a run of the agent, which ends when this is dropped.
    pub fn for_run(launch: impl Into<Launch>) -> Result<Self> {
        Link::new(launch.into(), true).map(Self)
    }

    /// Brings a board to the person's notice, as a first write does. Returns what went wrong.
    pub fn show(&self, canvas: &str) -> Vec<String> {
        let mut call = Call::new(&self.0);
        call.aim(Some(canvas.into())).summon();
        std::mem::take(&mut call.warnings)
    }

    /// As [`Self::call`], for a caller that may lose interest.
    pub fn call_until(&self, tool: &str, arguments: Value, interrupt: Arc<Interrupt>) -> Result<Output> {
        let mut call = Call::new(&self.0);
        call.interrupt = interrupt;
        let output = tools::find(tool)?.perform(&mut call, arguments)?;
        if !call.interrupt.is_raised() {
            call.acknowledge();
        }
        Ok(output)
    }

    /// Events in the output count as read only if `deliver` succeeds.
    pub fn call(
        &self,
        tool: &str,
        arguments: Value,
        deliver: impl FnOnce(&Output) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut call = Call::new(&self.0);
        deliver(&tools::find(tool)?.perform(&mut call, arguments)?)?;
        call.acknowledge();
        Ok(())
    }
}

/// What an agent's calls share.
pub(crate) struct Link {
    pub name: String,
    pub workspace: PathBuf,
    pub options: Options,
    /// The process lasts as long as the agent's work, so its first write opens a window that was closed.
    pub is_session: bool,
    pub has_written: AtomicBool,
    /// What calls mean by default, if that is not for the engine to say.
    pub board: Mutex<Option<String>>,
    started: i64,
    /// A session is a run of its agent, which lasts as long as this connection.
    run: Mutex<Option<Client>>,
    pub idle: (Sender<Client>, Receiver<Client>),
}

impl Link {
    pub fn new(Launch { options, refreshes }: Launch, is_session: bool) -> Result<Arc<Self>> {
        let name = options.agent.clone().unwrap_or_else(default_agent_name);
        Command::Agent(AgentCall { agent: name.clone(), canvas: refreshes.clone(), act: Act::List }).check()?;
        options.home.create()?;
        let workspace = std::path::absolute(options.workspace.clone().unwrap_or(options.home.workspace(&name)))?;
        std::fs::create_dir_all(&workspace).with_context(|| format!("workspace {}", workspace.display()))?;
        let idle = crossbeam_channel::bounded(IDLE_CONNECTIONS);
        let (has_written, board) = (refreshes.is_some().into(), refreshes.into());
        let (started, run) = (jiff::Timestamp::now().as_millisecond(), Mutex::default());
        Ok(Arc::new(Self { name, workspace, options, is_session, has_written, board, started, run, idle }))
    }

    pub fn connection(&self) -> Result<Client> {
        self.idle.1.try_recv().or_else(|_| self.connect().inspect(|_| self.announce_run()))
    }

    fn connect(&self) -> Result<Client> {
        Client::for_calls(&self.options.home, &self.options.program)
    }

    /// Any new connection may be to a new engine. If this fails, only a stale mark is lost.
    fn announce_run(&self) {
        let act = Act::Run { started: self.started };
        let command = Command::Agent(AgentCall { agent: self.name.clone(), canvas: None, act });
        let announce = |mut client: Client| client.call(command.clone()).is_ok().then_some(client);
        if self.is_session {
            let mut run = self.run.lock().unwrap_or_else(PoisonError::into_inner);
            *run = run.take().and_then(announce).or_else(|| self.connect().ok().and_then(announce));
        }
    }
}
