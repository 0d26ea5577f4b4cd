use std::collections::BTreeMap;

use anyhow::{Result, bail};
use canvas_model::{AccessKey, Clearance, Command, EVERY_AGENT, KeyHolder, SharingOrder, SharingReply};
use serde_json::{Value, json};

use super::{WRONG_ANSWER, ask, call, local, say, table};

#[derive(clap::Subcommand)]
pub enum Keys {
    /// Issue a key, and print it. It cannot be shown again
    Add {
        /// What the key is called in lists and in the audit log, such as its person's name
        name: String,
        #[command(flatten)]
        holder: Holder,
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// List the keys that work
    List {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// Turn a key off, and with it every page that is open by it
    Revoke { name: String },
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Holder {
    /// An agent's key: it reads, writes and refreshes this agent's boards
    #[arg(long, value_name = "AGENT", conflicts_with_all = ["sees", "operates", "owns", "admin"])]
    agent: Option<String>,
    /// A person who reads this agent's boards whose audience is roster. Repeat it for more, or give '*' for all
    #[arg(long, value_name = "AGENT")]
    sees: Vec<String>,
    /// A person who reads, writes and refreshes all of this agent's boards
    #[arg(long, value_name = "AGENT")]
    operates: Vec<String>,
    /// A person who also pins, shares and deletes them
    #[arg(long, value_name = "AGENT")]
    owns: Vec<String>,
    /// A person who owns every agent
    #[arg(long)]
    admin: bool,
}

impl From<Holder> for KeyHolder {
    fn from(Holder { agent, sees, operates, mut owns, admin }: Holder) -> Self {
        owns.extend(admin.then(|| EVERY_AGENT.into()));
        let mut all = BTreeMap::new();
        for (agents, clearance) in [(sees, Clearance::Sees), (operates, Clearance::Operates), (owns, Clearance::Owns)] {
            all.extend(agents.into_iter().map(|agent| (agent, clearance)));
        }
        agent.map_or(Self::Person(all), Self::Agent)
    }
}

fn describe(AccessKey { name, holder, created }: &AccessKey) -> Value {
    let created = canvas_web::timestamp(*created);
    match holder {
        KeyHolder::Agent(agent) => json!({"name": name, "kind": "agent", "agent": agent, "created_at": created}),
        KeyHolder::Person(all) => json!({"name": name, "kind": "person", "agents": all, "created_at": created}),
    }
}

impl Keys {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Add { name, holder, json } => {
                let order = SharingOrder::AddKey { name, holder: holder.into() };
                let SharingReply::Key { key, token } = ask(order)? else { bail!(WRONG_ANSWER) };
                if json {
                    let mut fields = describe(&key);
                    fields["key"] = token.into();
                    say(fields);
                } else {
                    say(token);
                    eprintln!("Copy this key now: it cannot be shown again. Its holder {}.", key.holder);
                }
            }
            Self::List { json } => {
                let SharingReply::Keys(keys) = ask(SharingOrder::Keys)? else { bail!(WRONG_ANSWER) };
                if json {
                    say(json!({"keys": keys.iter().map(describe).collect::<Value>()}));
                } else {
                    let rows = keys.into_iter().map(|key| [key.name, local(key.created), key.holder.to_string()]);
                    table(["NAME", "ISSUED", "HOLDER"], rows, "There are no keys.");
                }
            }
            Self::Revoke { name } => {
                call(Command::Sharing(SharingOrder::RevokeKey(name.clone())))?;
                eprintln!("Revoked the key {name}.");
            }
        }
        Ok(())
    }
}
