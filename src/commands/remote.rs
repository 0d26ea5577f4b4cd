//! The options that name an engine on another machine.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail};
use canvas_engine::{Connection, Home};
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

    /// The id of the board that a person means by `name`.
    pub(super) fn find_board(&self, name: &str) -> Result<String> {
        if self.engine.is_none() {
            return Ok(super::export::find_board(name, None)?.board.id);
        }
        let Connection { requests, messages } = self.attach()?;
        let command = Command::FindBoard { name: name.into(), agent: canvas_tools::default_agent_name() };
        requests.send(Request { id: 0, command }).ok();
        for message in messages {
            if let Message::Outcome { outcome, .. } = message
                && let Reply::Board(placed) = outcome.map_err(Error::msg)?
            {
                return Ok(placed.board.id);
            }
        }
        bail!("the engine gave no board")
    }
}
