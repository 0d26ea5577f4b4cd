//! The engine as a user service, under systemd or launchd.

mod definition;

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
pub use definition::Definition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    Systemd,
    Launchd,
}

pub struct Service {
    pub manager: Manager,
    /// As its manager knows it.
    pub name: String,
    /// Holds its definition, once it is installed.
    pub file: PathBuf,
}

impl Service {
    /// For this system and this user.
    pub fn named(name: &str) -> Result<Self> {
        anyhow::ensure!(cfg!(unix), "on Windows, have the Task Scheduler run `agent-canvas serve` at logon");
        let home = std::env::home_dir().context("there is no home folder")?;
        if cfg!(target_os = "macos") {
            let file = home.join("Library/LaunchAgents").join(format!("{name}.plist"));
            return Ok(Self { manager: Manager::Launchd, name: name.into(), file });
        }
        let configuration = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let name = format!("{name}.service");
        let file = configuration.unwrap_or(home.join(".config")).join("systemd/user").join(&name);
        Ok(Self { manager: Manager::Systemd, name, file })
    }

    pub fn is_installed(&self) -> bool {
        self.file.exists()
    }

    pub fn require_manager(&self) -> Result<()> {
        let answer = match self.manager {
            Manager::Systemd => self.ask(&["show-environment"]),
            Manager::Launchd => self.ask(&["print", &domain()]),
        };
        let Err(cause) = answer else { return Ok(()) };
        bail!(
            "there is no service manager for this user ({cause:#}); \
             have `agent-canvas serve --headless` started in another way, such as from cron's @reboot"
        )
    }

    /// Starts it now, in place of any that runs, and at each login.
    pub fn install(&self, definition: &Definition) -> Result<()> {
        let text = match self.manager {
            Manager::Systemd => definition.unit()?,
            Manager::Launchd => definition.property_list(&self.name)?,
        };
        let folder = self.file.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(&self.file, text)).with_context(|| self.file.display().to_string())?;
        if self.manager == Manager::Launchd {
            self.ask(&["bootout", &self.target()]).ok();
            self.ask(&["enable", &self.target()])?;
            return self.ask(&["bootstrap", &domain(), &self.file.to_string_lossy()]).map(drop);
        }
        self.ask(&["daemon-reload"])?;
        self.ask(&["enable", &self.name])?;
        self.ask(&["reset-failed", &self.name]).ok();
        self.ask(&["restart", &self.name]).map(drop)
    }

    /// The definition goes even if the manager cannot be reached.
    pub fn uninstall(&self) -> Result<()> {
        match self.manager {
            Manager::Systemd => self.ask(&["disable", "--now", &self.name]).ok(),
            Manager::Launchd => self.ask(&["bootout", &self.target()]).ok(),
        };
        std::fs::remove_file(&self.file).with_context(|| self.file.display().to_string())?;
        if self.manager == Manager::Systemd {
            self.ask(&["daemon-reload"]).ok();
        }
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        match self.manager {
            Manager::Systemd => self.ask(&["is-active", &self.name]).is_ok(),
            Manager::Launchd => self.ask(&["print", &self.target()]).is_ok_and(|said| said.contains("state = running")),
        }
    }

    fn target(&self) -> String {
        format!("{}/{}", domain(), self.name)
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let (program, scope) = match self.manager {
            Manager::Systemd => ("systemctl", Some("--user")),
            Manager::Launchd => ("launchctl", None),
        };
        let output = Command::new(program).args(scope).args(arguments).stdin(Stdio::null()).output();
        let output = output.ok().with_context(|| format!("{program} is not installed"))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{program} {}: {}", arguments[0], complaint.trim().replace('\n', " "));
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}

/// launchd's name for this user's login session.
fn domain() -> String {
    format!("gui/{}", canvas_system::processes::user())
}
