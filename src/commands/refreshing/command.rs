use anyhow::{Context, Result};
use canvas_engine::Home;
use canvas_model::{Act, AgentCall, Command, PlacedBoard};
use canvas_workers::{RefreshCommand, RefreshCommands};

use crate::commands::{printable, say, say_field};

#[derive(clap::Args)]
pub struct Setting {
    agent: String,
    /// The program and its arguments. The prompt goes on standard input, or in place of the argument {prompt}
    #[arg(last = true, value_name = "PROGRAM")]
    command: Vec<String>,
    /// End it after this long
    #[arg(long, default_value_t = RefreshCommand::USUAL_MINUTES, requires = "command")]
    minutes: u32,
    /// Remove it, so that refreshes go to the agent as events
    #[arg(long, conflicts_with = "command")]
    remove: bool,
}

impl Setting {
    pub fn run(self, home: &Home) -> Result<()> {
        let Self { agent, command, minutes, remove } = self;
        Command::Agent(AgentCall { agent: agent.clone(), canvas: None, act: Act::List }).check()?;
        let file = home.refresh_commands();
        let mut commands = RefreshCommands::read(&file)?;
        let missing = || format!("{agent} has no refresh command; give one after --");
        if remove {
            commands.agents.remove(&agent).with_context(missing)?;
            return commands.write(&file);
        }
        if !command.is_empty() {
            commands.agents.insert(agent.clone(), RefreshCommand::here(command, minutes)?);
            home.create().and_then(|()| commands.write(&file))?;
        }
        say_command(&agent, commands.agents.get(&agent).with_context(missing)?);
        Ok(())
    }
}

pub fn say_command(agent: &str, set: &RefreshCommand) {
    say(printable(&format!("agent {agent}")));
    say_field("  command", format!("{:?}", set.command));
    say_field("  folder", set.directory.display());
    say_field("  time limit", format!("{} min", set.minutes));
}

pub fn mention_if_missing(home: &Home, placed: &PlacedBoard) -> Result<()> {
    let commands = RefreshCommands::read(&home.refresh_commands())?;
    let is_unserved =
        |agent: &&str| !commands.agents.contains_key(*agent) && !(canvas_assistant::ASSISTANCE.serves)(home, agent);
    if let Some(agent) = placed.agent.as_deref().filter(is_unserved).map(printable) {
        eprintln!(
            "{agent} gets refreshes as events, so it must be running. \
             To have it started: agent-canvas refresh command {agent} -- PROGRAM"
        );
    }
    Ok(())
}
