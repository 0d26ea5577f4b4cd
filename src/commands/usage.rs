use anyhow::{Result, bail};
use canvas_model::{Address, Command, Reply, TraceOrder, TraceReply};
use canvas_traces::{word_seconds, word_tokens};
use serde_json::Value;

use super::{Remote, say, say_field};

#[derive(clap::Args)]
pub struct Usage {
    /// Print every figure as one JSON value, and leave the canvas as it is
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Usage {
    pub fn run(self) -> Result<()> {
        let Reply::Traces(TraceReply::Usage(usage)) = self.remote.call(Command::Traces(TraceOrder::Usage))? else {
            bail!("the engine gave no figures");
        };
        usage["prices"]["mistake"].as_str().inspect(|mistake| tracing::warn!("{mistake}"));
        if self.json {
            say(usage);
            return Ok(());
        }
        say_field("today", line(&usage["today"]));
        say_field("this week", line(&usage["this_week"]));
        for model in usage["prices"]["missing"].as_array().into_iter().flatten() {
            say_field(
                "no price",
                format!("{model}; add one to {}", usage["prices"]["file"].as_str().unwrap_or_default()),
            );
        }
        let Reply::Traces(TraceReply::Board(id)) = self.remote.call(Command::Traces(TraceOrder::ShowUsage))? else {
            bail!("the engine made no board");
        };
        match self.remote.call(Command::Navigate(Address::of_board(&id)))? {
            Reply::Shown(sight, false) if crate::app::has_display() => {
                crate::app::window::run_on(&self.remote, Vec::new(), Some(sight))
            }
            Reply::Shown(_, false) => {
                eprintln!("The Usage board is on the canvas. `agent-canvas export {id} -o usage.pdf` saves it.");
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

fn line(figures: &Value) -> String {
    let tokens = |side: &str| word_tokens(figures["tokens"][side].as_u64().unwrap_or(0));
    let first = figures["first_token_s"].as_f64().map(|mean| format!(", first token in {}", word_seconds(mean)));
    let (cost, calls) = (figures["cost"].as_str().unwrap_or_default(), &figures["calls"]);
    format!(
        "{cost} for {calls} calls, {} tokens in and {} out{}",
        tokens("input"),
        tokens("output"),
        first.unwrap_or_default()
    )
}
