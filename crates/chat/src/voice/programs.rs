//! Finding and running the programs that record and play.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
    process::{ChildStdin, ChildStdout, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use canvas_providers::Settings;
use canvas_system::processes::{Apart, kill_with_children};
use crossbeam_channel::{Receiver, RecvTimeoutError};

const LOOK: Duration = Duration::from_millis(15);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Writes 16-bit little-endian mono samples at 16 kHz to its standard output, until it is killed.
    Recorder,
    /// Plays the WAV file on its standard input.
    Player,
}

impl Role {
    fn known(self) -> &'static [&'static str] {
        match (self, cfg!(target_os = "macos")) {
            (Self::Recorder, false) => &[
                "parec --raw --format=s16le --rate=16000 --channels=1 --latency-msec=30",
                "pw-record --format=s16 --rate=16000 --channels=1 -",
                "arecord -q -t raw -f S16_LE -r 16000 -c 1 -B 100000",
                "ffmpeg -nostdin -loglevel error -f pulse -fragment_size 4096 -i default -ac 1 -ar 16000 -f s16le -",
            ],
            (Self::Recorder, true) => &[
                "rec -q -t raw -e signed -b 16 -L -r 16000 -c 1 -",
                "ffmpeg -nostdin -loglevel error -f avfoundation -i :default -ac 1 -ar 16000 -f s16le -",
            ],
            (Self::Player, _) => {
                &["paplay", "aplay -q", "play -q -t wav -", "ffplay -nodisp -autoexit -loglevel error -"]
            }
        }
    }

    pub fn setting(self) -> &'static str {
        if self == Self::Recorder { "recorder" } else { "player" }
    }

    pub const INSTALL_HINT: &str =
        if cfg!(target_os = "macos") { "brew install sox" } else { "apt install pulseaudio-utils, or alsa-utils" };

    /// The one that the settings name, or else each that is installed. There is at least one.
    pub fn commands(self, home: &Path) -> Result<Vec<Vec<String>>> {
        let Settings { recorder, player, .. } = Settings::read(home)?;
        let named = if self == Self::Recorder { recorder } else { player };
        if let Some(program) = named.first() {
            which::which(program).with_context(|| format!("the settings' {}, {program:?}", self.setting()))?;
            return Ok(vec![named]);
        }
        let known = self.known().iter().map(|line| line.split(' ').map(String::from).collect::<Vec<_>>());
        let installed: Vec<_> = known.filter(|words| which::which(&words[0]).is_ok()).collect();
        if installed.is_empty() {
            bail!("no {} is installed; try {}", self.setting(), Self::INSTALL_HINT);
        }
        Ok(installed)
    }

    /// Has `work` use a program's pipes, until the program ends or `stop` is sent to or dropped.
    /// A program can be installed without its sound server, so after one that fails the next is tried.
    pub(super) fn run(
        self,
        home: &Path,
        stop: &Receiver<()>,
        mut work: impl FnMut(ChildStdin, ChildStdout) + Send,
    ) -> Result<()> {
        let mut first_failure = None;
        for words in self.commands(home)? {
            match run(&words, stop, &mut work) {
                Ok(()) => return Ok(()),
                Err(error) => _ = first_failure.get_or_insert(error.context(words[0].clone())),
            }
        }
        first_failure.map_or(Ok(()), Err)
    }
}

fn run(words: &[String], stop: &Receiver<()>, work: &mut (impl FnMut(ChildStdin, ChildStdout) + Send)) -> Result<()> {
    if stop.try_recv() != Err(crossbeam_channel::TryRecvError::Empty) {
        return Ok(());
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.apart().spawn()?;
    let (pipes, log) = (child.stdin.take().zip(child.stdout.take()), child.stderr.take());
    std::thread::scope(|scope| {
        scope.spawn(|| pipes.map(|(input, output)| work(input, output)));
        let complaint = scope.spawn(|| {
            let lines = BufReader::new(log?.take(1 << 20)).lines().map_while(Result::ok);
            lines.filter(|line| !line.trim().is_empty()).last()
        });
        let ending = loop {
            match child.try_wait() {
                Ok(None) if stop.recv_timeout(LOOK) == Err(RecvTimeoutError::Timeout) => {}
                ending => break ending,
            }
        };
        // With its children, since a script in the settings has some.
        kill_with_children(&child);
        child.wait()?;
        match ending?.filter(|status| !status.success()) {
            Some(status) => Err(anyhow!(complaint.join().ok().flatten().unwrap_or_else(|| status.to_string()))),
            None => Ok(()),
        }
    })
}
