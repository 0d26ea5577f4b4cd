//! The ways in for agents: `mcp`, `call` and `pipe`.

use std::{
    io::{IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use canvas_engine::Home;
use canvas_tools::{Agent, Launch, Options};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Identity {
    /// Whose boards these are [default: $AGENT_CANVAS_AGENT, or a name made from the current folder]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The one folder whose images the agent may show [default: its own, in the home]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The agent that a command speaks for, unless it is the current folder's.
pub(super) fn named_agent(given: Option<String>) -> Option<String> {
    given.or_else(|| variable("AGENT_CANVAS_AGENT"))
}

impl Identity {
    fn launch(self) -> Result<Launch> {
        let (home, program, agent) = (Home::locate()?, std::env::current_exe()?, named_agent(self.agent));
        // A refresh names one agent's board, which means nothing to another.
        let refreshes =
            variable("AGENT_CANVAS_BOARD").filter(|_| named_agent(None).is_none_or(|its| Some(its) == agent));
        let options =
            Options { home, program, agent, workspace: self.workspace, has_display: crate::app::has_display() };
        Ok(Launch { options, refreshes })
    }

    pub fn serve_mcp(self) -> Result<()> {
        canvas_tools::serve_mcp(self.launch()?)
    }
}

#[derive(clap::Args)]
pub struct Pipe {
    #[command(flatten)]
    identity: Identity,
    /// The board that lines without a canvas_id are for [default: $AGENT_CANVAS_BOARD, or main]
    #[arg(long, value_name = "ID")]
    canvas: Option<String>,
}

impl Pipe {
    pub fn run(self) -> Result<()> {
        canvas_tools::serve_pipe(self.identity.launch()?, self.canvas)
    }
}

#[derive(clap::Args)]
pub struct Call {
    #[arg(required_unless_present = "list")]
    tool: Option<String>,
    /// The tool's arguments, or - to read them from standard input
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// List the tools, with their schemas
    #[arg(long, conflicts_with = "tool")]
    list: bool,
    /// Save a screenshot here, and leave it out of the JSON
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Accepted as on other commands: the result is always JSON
    #[arg(long, hide = true)]
    json: bool,
    #[command(flatten)]
    identity: Identity,
}

fn print(value: &Value) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    if out.is_terminal() { writeln!(out, "{value:#}") } else { writeln!(out, "{value}") }.and_then(|()| out.flush())
}

impl Call {
    pub fn run(self) -> Result<()> {
        let Some(tool) = self.tool else {
            print(&canvas_tools::list()).ok();
            return Ok(());
        };
        let text = match self.arguments {
            Some(dash) if dash == "-" => std::io::read_to_string(std::io::stdin()).context("standard input")?,
            given => given.unwrap_or("{}".into()),
        };
        let arguments = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .context(r#"the arguments are not JSON, such as {"type": "metric", "data": {"value": 1}}"#)?;
        Agent::new(self.identity.launch()?)?.call(&tool, arguments, |output| {
            let mut json = output.json.clone();
            match (&output.png, &self.output) {
                (Some(png), Some(path)) => {
                    std::fs::write(path, png)
                        .map_err(|error| std::io::Error::other(format!("{}: {error}", path.display())))?;
                    json["path"] = path.display().to_string().into();
                }
                (Some(png), None) => {
                    json["png_base64"] = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, png).into()
                }
                (None, _) => {}
            }
            print(&json)
        })
    }
}
