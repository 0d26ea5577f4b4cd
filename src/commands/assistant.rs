//! The assistant from a terminal: `ask`, `model` and `memory`.

mod ask;
mod models;

use anyhow::{Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{ChatOrder, ChatReply, Command, Reply};
pub(super) use models::readiness;
use serde_json::json;

use super::{printable, say};

#[derive(clap::Subcommand)]
pub enum Commands {
    /// Ask the assistant, which can show its answer on the canvas
    Ask(ask::Ask),
    /// Set up the models that the assistant and graphs call
    #[command(subcommand)]
    Model(models::Order),
    /// List what the assistant remembers: its notes, and the tools that it may use without asking
    #[command(args_conflicts_with_subcommands = true)]
    Memory {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
        #[command(subcommand)]
        order: Option<Forgetting>,
    },
}

#[derive(clap::Subcommand)]
pub enum Forgetting {
    /// Delete a note
    Forget { number: u64 },
    /// Have a tool ask for confirmation again
    Disallow { tool: String },
}

impl Commands {
    pub fn run(self) -> Result<()> {
        let home = Home::locate()?;
        match self {
            Self::Ask(ask) => ask.run(&home),
            Self::Model(order) => order.run(&home),
            Self::Memory { order: Some(Forgetting::Forget { number }), .. } => {
                Chat::open(&home)?.order(ChatOrder::ForgetNote(number)).map(drop)
            }
            Self::Memory { order: Some(Forgetting::Disallow { tool }), .. } => {
                Chat::open(&home)?.order(ChatOrder::Disallow(tool)).map(drop)
            }
            Self::Memory { order: None, json } => list_memory(&home, json),
        }
    }
}

struct Chat(Client);

impl Chat {
    fn open(home: &Home) -> Result<Self> {
        Client::for_calls(home, &std::env::current_exe()?).map(Self)
    }

    fn order(&mut self, order: ChatOrder) -> Result<Option<ChatReply>> {
        Ok(if let Reply::Chat(reply) = self.0.call(Command::Chat(order))? { Some(*reply) } else { None })
    }
}

/// For a command that may set the assistant to work. The engine may have been started without this shell's keys.
pub(super) fn lend_keys(client: &mut Client, home: &Home) -> Result<()> {
    canvas_providers::lending(home.path()).map_or(Ok(()), |order| client.call(Command::Chat(order)).map(drop))
}

fn list_memory(home: &Home, as_json: bool) -> Result<()> {
    let Some(ChatReply::Memory { notes, allowed }) = Chat::open(home)?.order(ChatOrder::Memory)? else {
        bail!("the engine gave no notes")
    };
    if as_json {
        let notes: Vec<_> = notes
            .iter()
            .map(|note| json!({"number": note.id, "text": note.text, "always": note.is_standing}))
            .collect();
        say(json!({"notes": notes, "allowed_tools": allowed}));
        return Ok(());
    }
    for note in &notes {
        say(format!("{:>4}  {}{}", note.id, printable(&note.text), if note.is_standing { " (always)" } else { "" }));
    }
    if notes.is_empty() {
        eprintln!("The assistant has no notes.");
    }
    if !allowed.is_empty() {
        say(format!("Allowed without asking: {}", printable(&allowed.join(", "))));
    }
    Ok(())
}
