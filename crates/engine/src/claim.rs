//! Which machine serves a home.
//!
//! A lock settles it among the processes of one machine. On a network file system, each machine may be given the same
//! lock, so the engine also makes a file that only one can make. Another machine's is never taken over: no wait can
//! tell an engine that has died from one that is suspended, and will write again.

use std::{fs::File, io::ErrorKind, path::PathBuf, sync::LazyLock};

use anyhow::{Context, Error, Result, anyhow};
use canvas_system::{files, processes};
use serde::{Deserialize, Serialize};

use crate::Home;

/// Every version must be able to read these.
#[derive(Serialize, Deserialize)]
struct Owner {
    host: String,
    /// The same in all containers of a machine, until it starts again.
    boot: String,
    process: u32,
    /// The mount through which it sees the home.
    device: u64,
    is_local: bool,
}

impl Owner {
    fn here(home: &Home) -> Self {
        // Read once: a machine is renamed when it joins another network, and its engine is still the owner.
        static HOST: LazyLock<String> = LazyLock::new(canvas_system::host_name);
        let host = HOST.clone();
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or(host.clone()).trim().into();
        let device = files::identity_at(home.path()).map_or(0, |(device, _)| device);
        Self { host, boot, process: std::process::id(), device, is_local: files::is_local(home.path()) }
    }

    fn of(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.claim_file()).ok()?).ok()
    }

    fn is(&self, other: &Self) -> bool {
        (&self.host, &self.boot, self.process) == (&other.host, &other.boot, other.process)
    }

    /// Whether it may be running, although `we` could get the home's lock.
    fn is_beyond_locks(&self, we: &Self) -> bool {
        let is_same_boot = self.boot == we.boot;
        let shares_locks = self.is_local && we.is_local || is_same_boot && self.device == we.device;
        !(shares_locks || self.host == we.host && (!is_same_boot || processes::is_gone(self.process)))
    }
}

fn in_use(home: &Home, owner: Option<&Owner>) -> Error {
    let who = owner.map_or("another machine".into(), |owner| format!("{} (process {})", owner.host, owner.process));
    anyhow!(
        "{} is in use on {who}. Run `agent-canvas stop` there, or set AGENT_CANVAS_HOME to another folder. \
         If no engine runs there any more, remove {}",
        home.path().display(),
        home.claim_file().display()
    )
}

/// Makes an engine its home's only one, until it is dropped.
pub struct Claim {
    home: Home,
    _lock: File,
}

impl Claim {
    pub(crate) fn make(home: &Home, lock: File) -> Result<Self> {
        let (we, path) = (Owner::here(home), home.claim_file());
        let text = serde_json::to_vec(&we)?;
        // SFTP has no word for a name that is taken, so sshfs denies whoever loses the race.
        let is_taken = |kind| kind == ErrorKind::AlreadyExists || kind == ErrorKind::PermissionDenied && path.exists();
        match canvas_files::begin(&path, &text) {
            Err(error) if is_taken(error.kind()) => match Owner::of(home) {
                Some(owner) if owner.is_beyond_locks(&we) => return Err(in_use(home, Some(&owner))),
                // It is being written. On a local disk, a power cut has emptied it.
                None if !we.is_local => return Err(in_use(home, None)),
                _ => canvas_files::write(&path, text)?,
            },
            made => drop(made.with_context(|| path.display().to_string())?),
        }
        Ok(Self { home: home.clone(), _lock: lock })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.home.is_claimed_by_another() {
            std::fs::remove_file(self.home.claim_file()).ok();
        }
    }
}

impl Home {
    fn claim_file(&self) -> PathBuf {
        self.path().join("engine.owner")
    }

    /// For an engine that is running: its lock or its claim was removed, and another has started.
    pub fn is_claimed_by_another(&self) -> bool {
        Owner::of(self).is_some_and(|owner| !owner.is(&Owner::here(self)))
    }

    /// Fails if the home's engine is on another machine, where it would be waited for in vain.
    pub fn require_within_reach(&self) -> Result<()> {
        let owner = Owner::of(self).filter(|owner| owner.is_beyond_locks(&Owner::here(self)));
        owner.map_or(Ok(()), |owner| Err(in_use(self, Some(&owner))))
    }
}
