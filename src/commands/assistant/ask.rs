use std::{
    collections::BTreeMap,
    io::{IsTerminal, Write},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, anyhow, bail};
use canvas_engine::Home;
use canvas_model::*;
use canvas_providers::Settings;
use serde_json::{Value, json};

use super::{Chat, lend_keys};
use crate::commands::{printable, say};

const WAIT_MS: u64 = 60_000;
const SHOWN_CHARACTERS: usize = 160;

#[derive(clap::Args)]
pub struct Ask {
    /// What to say, or - to read it from standard input
    #[arg(required = true)]
    words: Vec<String>,
    /// Go on with the latest conversation
    #[arg(short, long = "continue")]
    continues: bool,
    /// One of those in `agent-canvas model list`, in place of the default
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Ask the AG-UI agent at this address, in place of the assistant
    #[arg(long, value_name = "URL", conflicts_with = "model")]
    agent_url: Option<String>,
    /// The board that "this" means: its canvas_id, or AGENT/ID
    #[arg(long, value_name = "ID")]
    board: Option<String>,
    /// Print one JSON value when the answer is whole, and open no window
    #[arg(long)]
    json: bool,
}

impl Ask {
    pub fn run(self, home: &Home) -> Result<()> {
        let text = match &self.words[..] {
            [dash] if dash == "-" => std::io::read_to_string(std::io::stdin()).context("standard input")?,
            words => words.join(" "),
        };
        let settings = Settings::read(home.path())?;
        let (agent, partner) = match self.agent_url {
            Some(url) => (canvas_assistant::agent_name(&url, &settings)?, Partner::Remote(url)),
            None => settings.model(self.model.as_deref()).map(|_| (ASSISTANT.into(), Partner::Assistant))?,
        };
        let saying = |conversation, about| ChatOrder::Say { conversation, text: text.clone(), about, is_spoken: false };
        Command::Chat(saying(ConversationId(0), About::default())).check()?;
        let mut chat = Chat::open(home)?;
        lend_keys(&mut chat.0, home)?;
        let board = self.board.map(|name| match chat.0.call(Command::FindBoard { name, agent: agent.clone() })? {
            Reply::Board(placed) => Ok(placed.board.id),
            _ => bail!("the engine gave no board"),
        });
        let about = About { board: board.transpose()?, ..Default::default() };
        let id = if self.continues { chat.latest(&partner)? } else { chat.begin(partner)? };
        if let Some(model) = self.model {
            chat.order(ChatOrder::Choose { conversation: id, model })?;
        }
        let (earlier, before) = chat.read(id, 0, 0)?;
        // The turn runs in the engine, and would go on without this process.
        let own = home.clone();
        crate::commands::stopping::on_stop(move || {
            _ = Chat::open(&own).and_then(|mut chat| chat.order(ChatOrder::Stop(Some(id))))
        })?;
        chat.order(saying(id, about))?;

        let mut terminal =
            Terminal { home, id, streams: !self.json, lines: BTreeMap::new(), is_midline: false, question: None };
        let mut conversation = before.clone();
        loop {
            let lines;
            (lines, conversation) = chat.read(id, conversation.revision, WAIT_MS)?;
            let has_ended = matches!(conversation.state, ChatState::Idle | ChatState::Interrupted);
            // A failure's note is printed as the error.
            let failure = lines.last().map(|line| line.number).filter(|_| conversation.state == ChatState::Interrupted);
            for line in lines.into_iter().filter(|line| line.number as usize >= earlier.len()) {
                terminal.take(Some(line.number) == failure, line, &mut chat)?;
            }
            if has_ended {
                break;
            }
        }
        terminal.end_line();
        let error = (conversation.state == ChatState::Interrupted).then(|| match terminal.lines.values().last() {
            Some(Said::Note(_, why)) => why.clone(),
            _ => "stopped".into(),
        });
        if self.json {
            say(report(&terminal.lines, &before, &conversation, error.as_deref()));
        } else if let Some(board) = terminal.board_written() {
            show(home, agent, &board)?;
        }
        error.map_or(Ok(()), |why| Err(anyhow!(why)))
    }
}

impl Chat {
    fn begin(&mut self, partner: Partner) -> Result<ConversationId> {
        match self.order(ChatOrder::Begin(partner))? {
            Some(ChatReply::Conversation(id)) => Ok(id),
            _ => bail!("the engine began no conversation"),
        }
    }

    fn latest(&mut self, partner: &Partner) -> Result<ConversationId> {
        let Some(ChatReply::Status(status)) = self.order(ChatOrder::Status)? else {
            bail!("the engine gave no status")
        };
        let is_own = |one: &&Conversation| one.partner == *partner && !one.is_errand && !one.title.is_empty();
        Ok(status.conversations.iter().find(is_own).context("there is no conversation to continue")?.id)
    }

    fn read(&mut self, conversation: ConversationId, after: u64, wait_ms: u64) -> Result<(Vec<Line>, Conversation)> {
        match self.order(ChatOrder::Read { conversation, after, wait_ms })? {
            Some(ChatReply::Lines { lines, conversation }) => Ok((lines, conversation)),
            _ => bail!("the engine gave no lines"),
        }
    }
}

/// Answers go to standard output, and all else to standard error.
struct Terminal<'a> {
    home: &'a Home,
    id: ConversationId,
    streams: bool,
    /// Of this turn.
    lines: BTreeMap<u32, Said>,
    is_midline: bool,
    /// The line that the next thing typed decides. Absent until there has been a question.
    question: Option<Arc<Mutex<Option<u32>>>>,
}

fn clipped(text: &str) -> String {
    let start: String = text.chars().take(SHOWN_CHARACTERS).collect();
    printable(&start.replace('\n', " ")) + if start.len() < text.len() { "…" } else { "" }
}

impl Terminal<'_> {
    fn take(&mut self, is_failure: bool, Line { number, said }: Line, chat: &mut Chat) -> Result<()> {
        match (&said, self.lines.insert(number, said.clone())) {
            (Said::Answer(text), old) if self.streams => {
                let printed = if let Some(Said::Answer(old)) = old {
                    old.len()
                } else {
                    self.end_line();
                    0
                };
                let new = text
                    .get(printed..)
                    .unwrap_or_default()
                    .replace(|c: char| c.is_control() && !"\n\t".contains(c), "");
                self.is_midline = new.chars().last().map_or(self.is_midline, |last| last != '\n');
                let mut out = std::io::stdout();
                out.write_all(new.as_bytes()).and_then(|()| out.flush()).ok();
            }
            (Said::Tool { name, arguments, state }, old) => {
                let name = printable(name);
                match state {
                    ToolState::Asking => return self.ask(number, &name, arguments, chat),
                    // An AG-UI agent's arguments follow the tool's name.
                    ToolState::Running if arguments.is_empty() => {}
                    _ if old.is_none_or(|old| matches!(old, Said::Tool { arguments, .. } if arguments.is_empty())) => {
                        self.remark(format!("· {name} {}", clipped(arguments)))
                    }
                    _ => {}
                }
                if let ToolState::Failed(why) = state {
                    self.remark(format!("  failed: {}", clipped(why)));
                }
            }
            (Said::Note(_, text), _) if !is_failure => self.remark(printable(text)),
            _ => {}
        }
        Ok(())
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_midline) {
            say("");
        }
    }

    fn remark(&mut self, text: String) {
        self.end_line();
        crate::commands::remark(text);
    }

    /// Another thread reads the answer, since a window may give it first, or the turn be stopped.
    fn ask(&mut self, line: u32, tool: &str, arguments: &str, chat: &mut Chat) -> Result<()> {
        let (conversation, home) = (self.id, self.home.clone());
        if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            self.remark(format!(
                "· {tool} was declined, since there is no terminal to ask on; see allowed_tools in assistant.toml"
            ));
            chat.order(ChatOrder::Decide { conversation, line, verdict: Verdict::Decline }).ok();
            return Ok(());
        }
        self.remark(format!("· {tool} {}", printable(arguments)));
        eprint!("  Allow it? [y]es, [a]lways, [N]o: ");
        if let Some(question) = &self.question {
            *question.lock().unwrap() = Some(line);
            return Ok(());
        }
        let question = self.question.insert(Arc::new(Mutex::new(Some(line)))).clone();
        std::thread::spawn(move || -> Result<()> {
            let mut chat = Chat::open(&home)?;
            loop {
                let mut typed = String::new();
                std::io::stdin().read_line(&mut typed)?;
                let verdict = match typed.trim().to_lowercase().as_str() {
                    "y" | "yes" => Verdict::Once,
                    "a" | "always" => Verdict::Always,
                    _ => Verdict::Decline,
                };
                if let Some(line) = question.lock().unwrap().take() {
                    chat.order(ChatOrder::Decide { conversation, line, verdict }).ok();
                }
            }
        });
        Ok(())
    }

    /// The last on which it put or changed a card.
    fn board_written(&self) -> Option<String> {
        self.lines.values().rev().find_map(|said| {
            let Said::Tool { name, state: ToolState::Done(result), .. } = said else { return None };
            let result: Value = serde_json::from_str(result).ok().filter(|_| !name.contains("__"))?;
            let names_cards = result.get("component_id").or(result.get("component_ids")).is_some();
            result["canvas_id"].as_str().filter(|_| names_cards).map(Into::into)
        })
    }
}

/// It is this process that has the person's display.
fn show(home: &Home, agent: String, canvas: &str) -> Result<()> {
    eprintln!("{}", Address::of_board(&Board::id_of(&agent, canvas)));
    let (home, program, agent) = (home.clone(), std::env::current_exe()?, Some(agent));
    let options =
        canvas_tools::Options { home, program, agent, workspace: None, has_display: crate::app::has_display() };
    canvas_tools::Agent::for_run(options)?.show(canvas).iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(())
}

fn report(lines: &BTreeMap<u32, Said>, before: &Conversation, after: &Conversation, error: Option<&str>) -> Value {
    let (mut answers, mut tools) = (Vec::new(), Vec::new());
    let parsed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
    for said in lines.values() {
        match said {
            Said::Answer(text) if !text.is_empty() => answers.push(text.trim()),
            Said::Tool { name, arguments, state } => {
                let (status, result) = match state {
                    ToolState::Done(result) => ("done", parsed(result)),
                    ToolState::Failed(why) => ("failed", json!(why)),
                    _ => ("declined", Value::Null),
                };
                tools.push(json!({"name": name, "arguments": parsed(arguments), "status": status, "result": result}));
            }
            _ => {}
        }
    }
    let (old, new) = (before.spending, after.spending);
    json!({
        "conversation": after.id, "answer": answers.join("\n\n"), "tools": tools, "error": error, "trace": after.trace,
        "model_calls": new.calls - old.calls, "input_tokens": new.tokens.input - old.tokens.input,
        "output_tokens": new.tokens.output - old.tokens.output,
        "dollars": (new.unpriced == old.unpriced).then_some(new.dollars - old.dollars),
    })
}
