use anyhow::{Context, Result, bail};
use canvas_model::{Command, PlacedBoard, Scope, SharingOrder, SharingReply};
use canvas_web::share_json;
use jiff::{Span, Timestamp, Zoned, civil::Date};
use serde_json::{Value, json};

use super::{WRONG_ANSWER, ask, call, find_board, local, printable, say, table};

#[derive(clap::Args)]
pub struct Share {
    /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID
    #[arg(required_unless_present_any = ["list", "revoke"])]
    canvas_id: Option<String>,
    /// Anyone with the link sees the board. Otherwise they sign in with a key that may see it
    #[arg(long)]
    public: bool,
    /// When the link stops working: after 30m, 12h or 7d, at the end of 2027-06-30, or at 2027-06-30T17:00Z
    #[arg(long, value_name = "WHEN", value_parser = expiry)]
    expires: Option<i64>,
    /// List the links that work, of the board or of all
    #[arg(long, conflicts_with_all = ["public", "expires"])]
    list: bool,
    /// Turn off the link that has this id in the list
    #[arg(long, value_name = "LINK_ID", conflicts_with_all = ["canvas_id", "public", "expires", "list"])]
    revoke: Option<String>,
    /// Look among this agent's boards first [default: the current folder's]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

fn expiry(text: &str) -> Result<i64> {
    let now = Zoned::now();
    let after = || now.checked_add(text.parse::<Span>().ok()?).ok();
    let day = || text.parse::<Date>().ok().filter(|_| !text.contains(':'));
    let end_of_day = || day()?.tomorrow().ok()?.to_zoned(now.time_zone().clone()).ok();
    let time = text.parse::<Timestamp>().ok().or_else(|| Some(after().or_else(end_of_day)?.timestamp()));
    Ok(time.context("give a span such as 7d, a date such as 2027-06-30, or 2027-06-30T17:00Z")?.as_millisecond())
}

impl Share {
    pub fn run(self) -> Result<()> {
        if let Some(id) = self.revoke {
            call(Command::Sharing(SharingOrder::Revoke(id.clone())))?;
            if self.json {
                say(json!({"id": id, "revoked": true}));
            }
            eprintln!("Revoked the link {id}.");
            return Ok(());
        }
        match self.canvas_id.as_ref().map(|name| find_board(name, self.agent.clone())).transpose()? {
            Some(placed) if !self.list => self.make(&placed),
            placed => self.show_list(placed.map(|placed| placed.board.id)),
        }
    }

    fn make(&self, placed: &PlacedBoard) -> Result<()> {
        let (board, scope) = (placed.board.id.clone(), if self.public { Scope::Public } else { Scope::Authorized });
        let order = SharingOrder::Share { board: board.clone(), scope, expires: self.expires };
        let SharingReply::Link { share, url } = ask(order)? else { bail!(WRONG_ANSWER) };
        say(if self.json { share_json(&share, Some(&url)).to_string() } else { url });
        let who = if self.public { "Anyone with this link sees" } else { "People who sign in see" };
        let until = share.expires.map(|time| format!(", until {}", local(time))).unwrap_or_default();
        eprintln!("{who} {} as it changes{until}. The link cannot be shown again.", printable(&board));
        eprintln!("To turn it off: agent-canvas share --revoke {}", share.id);

        if let SharingReply::Shares { address: None, .. } = ask(SharingOrder::Shares(Some(board)))? {
            eprintln!("warning: no pages are being served; the link works once `agent-canvas serve --http` runs again");
        }
        if let SharingReply::Keys(keys) = ask(SharingOrder::Keys)?
            && !self.public
            && !keys.iter().any(|key| key.opens(placed.agent.as_deref(), placed.audience))
        {
            eprintln!("warning: no person has a key that may see this board yet; see `agent-canvas key add --help`");
        }
        Ok(())
    }

    fn show_list(&self, board: Option<String>) -> Result<()> {
        let SharingReply::Shares { shares, address } = ask(SharingOrder::Shares(board))? else { bail!(WRONG_ANSWER) };
        if self.json {
            let shares: Value = shares.iter().map(|share| share_json(share, None)).collect();
            say(json!({"shares": shares, "served_at": address}));
        } else {
            let rows = shares.into_iter().map(|share| {
                let expires = share.expires.map_or("never".into(), local);
                [share.id, share.board, share.scope.name().into(), local(share.created), expires]
            });
            table(["LINK", "BOARD", "SCOPE", "MADE", "EXPIRES"], rows, "There are no links.");
        }
        Ok(())
    }
}
