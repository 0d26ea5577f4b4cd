//! An agent's first write opens a window.

use std::{
    fs::File,
    process::{Command, Stdio},
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use canvas_model::{Act, Board, Body};
use canvas_system::processes::Apart;

use crate::call::Call;

const PATIENCE: Duration = Duration::from_secs(15);
const POLL_MS: u64 = 200;

impl Call {
    /// The write is stored, so nothing here fails it.
    pub fn summon(&mut self) {
        self.summon_to(self.canvas.as_ref().map(|canvas| Board::id_of(&self.link.name, canvas)));
    }

    /// With a board's whole id.
    pub fn summon_to(&mut self, board: Option<String>) {
        if !self.link.has_written.swap(true, Ordering::Relaxed)
            && let Err(error) = self.open_window(board)
        {
            self.warnings.push(format!("No window opened: {error:#}"));
        }
    }

    fn open_window(&mut self, board: Option<String>) -> Result<()> {
        let link = self.link.clone();
        let summon = Act::Summon { new_session: link.is_session, has_display: link.options.has_display };
        if self.read(summon)? != Body::OpenWindow(true) {
            return Ok(());
        }
        let (home, program) = (&link.options.home, &link.options.program);
        let log = home.log_file();
        let mut window = Command::new(program)
            .arg("open")
            .args(board.iter().flat_map(|board| ["--canvas", board]))
            .env("AGENT_CANVAS_HOME", home.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::options().create(true).append(true).open(&log).with_context(|| log.display().to_string())?)
            // The window outlasts the agent, and Ctrl+C in its terminal.
            .apart()
            .spawn()
            .with_context(|| format!("could not start {}", program.display()))?;
        let (reaper, deadline) = (std::thread::spawn(move || window.wait()), Instant::now() + PATIENCE);
        while !self.watched && Instant::now() < deadline {
            ensure!(!reaper.is_finished(), "it ended at once; see {}", log.display());
            self.read(Act::AwaitWindow { wait_ms: POLL_MS })?;
        }
        Ok(())
    }
}
