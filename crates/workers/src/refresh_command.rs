//! The commands that a person has set for refreshing agents' boards. They are code, so only a person writes them.

use std::{
    collections::BTreeMap,
    io::{ErrorKind, Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// The argument that stands for the prompt.
const PROMPT: &str = "{prompt}";
const LONGEST_MINUTES: u32 = 24 * 60;
const SHELLS: &[&str] = &["sh", "ash", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefreshCommands {
    version: u32,
    #[serde(default)]
    pub agents: BTreeMap<String, RefreshCommand>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefreshCommand {
    /// The program, then its arguments.
    pub command: Vec<String>,
    pub directory: PathBuf,
    /// Its `PATH`, since a service's is not the person's.
    pub path: Option<String>,
    #[serde(default = "usual_minutes")]
    pub minutes: u32,
}

fn usual_minutes() -> u32 {
    RefreshCommand::USUAL_MINUTES
}

impl RefreshCommands {
    pub fn read(file: &Path) -> Result<Self> {
        match std::fs::read_to_string(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self { version: VERSION, agents: BTreeMap::new() }),
            text => text.map_err(Into::into).and_then(|text| Self::parse(&text)),
        }
        .with_context(|| file.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let locate = |error: toml::de::Error| {
            let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|b| *b == b'\n').count());
            anyhow!("line {}: {}", line + 1, error.message().trim().replace('\n', "; "))
        };
        let Versioned { version } = toml::from_str(text).map_err(locate)?;
        ensure!(version == VERSION, "it has version {version}, and this program reads version {VERSION}");
        toml::from_str(text).map_err(locate)
    }

    /// Replaces the file whole, or not at all. Only its owner can read it.
    pub fn write(&self, file: &Path) -> Result<()> {
        canvas_files::write_private(file, toml::to_string(self)?)
    }
}

impl RefreshCommand {
    pub const USUAL_MINUTES: u32 = 15;

    /// As it would run from here: in the current folder, with the current `PATH`.
    pub fn here(mut command: Vec<String>, minutes: u32) -> Result<Self> {
        let program = command.first_mut().context("the command is empty")?;
        let found = which::which(&*program).map_err(|_| match program.contains(' ') {
            true => anyhow!("there is no program {program:?}; give the command as separate words, without quotes"),
            false => anyhow!("there is no program {program:?}, or it is not executable"),
        })?;
        *program = std::path::absolute(found)?.to_str().context("the program's path is not UTF-8")?.into();
        let new = Self { command, directory: std::env::current_dir()?, path: std::env::var("PATH").ok(), minutes };
        new.check().map(|()| new)
    }

    fn check(&self) -> Result<()> {
        let words = &self.command;
        ensure!(words.first().is_some_and(|program| program != PROMPT), "the command names no program");
        ensure!((1..=LONGEST_MINUTES).contains(&self.minutes), "the time limit must be 1 to {LONGEST_MINUTES} minutes");
        let is_plain = |word: &String| word == PROMPT || !word.contains(PROMPT);
        ensure!(words.iter().all(is_plain), "{PROMPT} must be a whole argument");
        // A shell runs its first argument that is no option or, without one, its input.
        if words[0].rsplit('/').next().is_some_and(|name| SHELLS.contains(&name)) {
            let script = words[1..].iter().find(|word| !word.starts_with('-'));
            ensure!(script.is_some_and(|script| script != PROMPT), "a shell would run the prompt; give it a script");
        }
        Ok(())
    }

    /// With its standard input, which is a nameless file in `scratch`, so that a command need not read it.
    pub fn launcher(&self, prompt: &str, scratch: &Path) -> Result<(Command, Stdio)> {
        self.check()?;
        ensure!(self.directory.is_dir(), "its folder {} does not exist", self.directory.display());
        // Programs give a leading -, + or @ a meaning, and none does a space.
        let argument = if prompt.starts_with(char::is_alphanumeric) { prompt.into() } else { format!(" {prompt}") };
        let mut command = Command::new(&self.command[0]);
        command.args(self.command[1..].iter().map(|word| if word == PROMPT { &argument } else { word }));
        command.current_dir(&self.directory).envs(self.path.iter().map(|path| ("PATH", path)));
        if self.command.iter().any(|word| word == PROMPT) {
            return Ok((command, Stdio::null()));
        }
        let mut input = tempfile::tempfile_in(scratch)?;
        input.write_all(prompt.as_bytes()).and_then(|()| input.rewind())?;
        Ok((command, input.into()))
    }
}
