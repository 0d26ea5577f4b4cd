//! The options that name an engine on another machine.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, Error, Result};
use canvas_engine::{Connection, Home};
use canvas_gateway::Client;
use canvas_model::{Command, Message, Reply, Request};

#[derive(clap::Args, Default)]
pub struct Remote {
    /// Use the engine that listens there, with the token in AGENT_CANVAS_TOKEN or --token-file
    #[arg(long, value_name = "HOST:PORT")]
    pub engine: Option<String>,
    /// A copy of the file `token` in that engine's home
    #[arg(long, value_name = "FILE", requires = "engine")]
    token_file: Option<PathBuf>,
}

impl Remote {
    /// To the home's own engine, if no other is named.
    pub fn attach(&self) -> Result<Connection> {
        let Some(address) = &self.engine else {
            return canvas_gateway::attach(&Home::locate()?, &std::env::current_exe()?);
        };
        let token = match &self.token_file {
            Some(path) => std::fs::read_to_string(path).with_context(|| path.display().to_string())?,
            None => std::env::var("AGENT_CANVAS_TOKEN")
                .ok()
                .context("--engine needs that engine's token: set AGENT_CANVAS_TOKEN, or give --token-file")?,
        };
        canvas_gateway::attach_remote(address, &token)
    }

    /// What starts a popped-out window on the same engine, but for the window's id.
    pub fn pop_out_command(&self) -> Result<Vec<OsString>> {
        self.command_line("pop-out")
    }

    /// What runs a subcommand of this program on the same engine.
    pub fn command_line(&self, subcommand: &str) -> Result<Vec<OsString>> {
        let mut words = vec![std::env::current_exe()?.into(), subcommand.into()];
        words.extend(self.engine.iter().flat_map(|address| ["--engine".into(), address.into()]));
        words.extend(self.token_file.iter().flat_map(|path| ["--token-file".into(), path.into()]));
        Ok(words)
    }

    /// The id of the board that a person means by `name`.
    pub(super) fn find_board(&self, name: &str) -> Result<String> {
        match self.call(Command::FindBoard { name: name.into(), agent: canvas_tools::default_agent_name() })? {
            Reply::Board(placed) => Ok(placed.board.id),
            _ => anyhow::bail!("the engine gave no board"),
        }
    }

    pub(super) fn call(&self, command: Command) -> Result<Reply> {
        if self.engine.is_none() {
            return Client::for_calls(&Home::locate()?, &std::env::current_exe()?)?.call(command);
        }
        let Connection { requests, messages } = self.attach()?;
        requests.send(Request { id: 0, command }).ok();
        let outcome = |message| if let Message::Outcome { outcome, .. } = message { Some(outcome) } else { None };
        messages.into_iter().find_map(outcome).context("the engine did not answer")?.map_err(Error::msg)
    }
}
