//! A person's say over who sees what: `pin`, `share`, `key` and `audit`.

mod keys;
mod links;

use anyhow::{Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Actor, AuditEntry, Audited, Command, Reply, SharingOrder, SharingReply, Step};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Value, json};

use super::{export::find_board, printable, say};

#[derive(clap::Subcommand)]
pub enum Commands {
    /// Pin a board, which also saves it
    Pin {
        /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID
        canvas_id: String,
        /// Unpin it
        #[arg(long)]
        off: bool,
        /// Look among this agent's boards first [default: the current folder's]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Make a link to a web page of a board that stays current, or list or revoke links
    Share(links::Share),
    /// Issue, list and revoke the keys that agents and people use with `serve --http`
    #[command(subcommand)]
    Key(keys::Keys),
    /// Show who pinned, shared, revoked and deleted what, and when keys changed
    Audit {
        /// How many of the latest entries
        #[arg(long, value_name = "N", default_value_t = 100)]
        last: usize,
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
}

impl Commands {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Pin { canvas_id, off, agent } => {
                let board = find_board(&canvas_id, agent)?.board.id;
                call(Step::Pin { board: board.clone(), pinned: !off }.into())?;
                eprintln!("{} {}.", if off { "Unpinned" } else { "Pinned" }, printable(&board));
                Ok(())
            }
            Self::Share(share) => share.run(),
            Self::Key(keys) => keys.run(),
            Self::Audit { last, json } => audit(last, json),
        }
    }
}

fn audit(last: usize, as_json: bool) -> Result<()> {
    let SharingReply::Audit(entries) = ask(SharingOrder::Audit(last))? else { bail!(WRONG_ANSWER) };
    let who = |by: &Actor| match by {
        Actor::Owner => "owner".into(),
        Actor::Person(name) => format!("person {name}"),
        Actor::Agent(name) => format!("agent {name}"),
    };
    if as_json {
        let describe = |AuditEntry { time, by, deed, subject, detail }| {
            let time = canvas_web::timestamp(time);
            json!({"time": time, "by": who(&by), "action": deed, "subject": subject, "detail": detail})
        };
        say(json!({"entries": entries.into_iter().map(describe).collect::<Value>()}));
        return Ok(());
    }
    let row = |AuditEntry { time, by, deed, subject, detail }| {
        let deed = match deed {
            Audited::Pin => "pinned",
            Audited::Unpin => "unpinned",
            Audited::Delete => "deleted",
            Audited::Undelete => "brought back",
            Audited::Share => "shared",
            Audited::Revoke => "revoked",
            Audited::AddKey => "issued key",
            Audited::RevokeKey => "revoked key",
        };
        [local(time), who(&by), deed.into(), subject, detail]
    };
    table(["WHEN", "WHO", "DID", "WHAT", ""], entries.into_iter().map(row), "Nothing has been recorded.");
    Ok(())
}

const WRONG_ANSWER: &str = "the engine gave an answer of the wrong kind";

fn call(command: Command) -> Result<Reply> {
    Client::for_calls(&Home::locate()?, &std::env::current_exe()?)?.call(command)
}

fn ask(order: SharingOrder) -> Result<SharingReply> {
    match call(Command::Sharing(order))? {
        Reply::Sharing(reply) => Ok(reply),
        _ => bail!(WRONG_ANSWER),
    }
}

fn local(milliseconds: i64) -> String {
    let time = Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    time.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>, if_empty: &str) {
    let rows: Vec<_> = [head.map(String::from)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return eprintln!("{if_empty}");
    }
    let widths: [_; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        say(printable(cells.join("  ").trim_end()));
    }
}
