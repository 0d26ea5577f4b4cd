//! Templates, and boards' earlier versions.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{
    ASSISTANT, Act, Address, AgentCall, AgentReply, Board, Body, Command, LibraryOrder, LibraryReply, Reply, Step,
    TemplateSummary, VersionSummary, limits,
};
use serde_json::{Value, json};

use super::{printable, say};

#[derive(clap::Subcommand)]
pub enum Commands {
    /// List, import, export and delete dashboard templates, or make a board from one
    #[command(subcommand)]
    Template(Templates),
    /// List a board's earlier versions, or with no board those that were deleted
    Versions {
        /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID
        canvas_id: Option<String>,
        /// Print the version with this number as Markdown
        #[arg(long, value_name = "N", requires = "canvas_id", conflicts_with = "json")]
        show: Option<u64>,
        #[command(flatten)]
        whose: Whose,
        #[arg(long)]
        json: bool,
    },
    /// Bring back an earlier version of a board, or a deleted board
    Restore {
        /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID
        canvas_id: String,
        /// A number that `versions` lists [default: the latest]
        #[arg(value_name = "N")]
        number: Option<u64>,
        #[command(flatten)]
        whose: Whose,
    },
}

#[derive(clap::Args)]
pub struct Whose {
    /// Whose board it is [default: the current folder's agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Templates {
    /// List the templates
    List {
        #[arg(long)]
        json: bool,
    },
    /// Add the template in a JSON manifest, and print its id
    Import { file: PathBuf },
    /// Print a template's manifest
    Export {
        id: String,
        /// Save it here instead
        #[arg(short, long, value_name = "OUT.json")]
        output: Option<PathBuf>,
    },
    /// Delete a template. Boards that were made from it stay
    Delete { id: String },
    /// Make a saved board from a template, ask its agent to fill it, and print its link
    New {
        id: String,
        #[command(flatten)]
        whose: Whose,
    },
}

struct Library(Client);

impl Library {
    fn open() -> Result<Self> {
        Client::for_calls(&Home::locate()?, &std::env::current_exe()?).map(Self)
    }

    fn order(&mut self, order: LibraryOrder) -> Result<Option<LibraryReply>> {
        Ok(if let Reply::Library(reply) = self.0.call(Command::Library(order))? { Some(reply) } else { None })
    }

    /// Who fills a template in: the assistant, if it has a model and no other agent is named or works in this folder.
    fn filler(&mut self, whose: Whose) -> Result<String> {
        let (home, is_named) = (Home::locate()?, super::agent::named_agent(whose.agent.clone()).is_some());
        super::assistant::lend_keys(&mut self.0, &home)?;
        let agent = whose.name();
        if is_named || !super::assistant::readiness(&home)["model"].is_string() {
            return Ok(agent);
        }
        Ok(match self.0.call(Command::Agent(AgentCall { agent: agent.clone(), canvas: None, act: Act::List }))? {
            Reply::Agent(AgentReply { body: Body::Listing { boards, .. }, .. }) if boards.is_empty() => {
                ASSISTANT.into()
            }
            _ => agent,
        })
    }

    fn templates(&mut self, order: LibraryOrder) -> Result<Vec<TemplateSummary>> {
        let Some(LibraryReply::Templates(all)) = self.order(order)? else { bail!("the engine gave no templates") };
        Ok(all)
    }

    fn versions(&mut self, order: LibraryOrder) -> Result<Vec<VersionSummary>> {
        let Some(LibraryReply::Versions(all)) = self.order(order)? else { bail!("the engine gave no versions") };
        Ok(all)
    }

    /// The whole id of a board that may have been deleted.
    fn find(&mut self, name: &str, whose: Whose) -> Result<String> {
        let agent = whose.name();
        let deleted: Vec<_> = self.versions(LibraryOrder::Deleted)?.into_iter().map(|last| last.board).collect();
        if let Some(id) = [Board::id_of(&agent, name), name.into()].into_iter().find(|id| deleted.contains(id)) {
            return Ok(id);
        }
        let named: Vec<_> =
            deleted.iter().filter(|id| id.split_once('/').is_some_and(|(_, its)| its == name)).collect();
        match (self.0.call(Command::FindBoard { name: name.into(), agent }), &named[..]) {
            (Ok(Reply::Board(placed)), _) => Ok(placed.board.id),
            (_, [only]) => Ok(only.to_string()),
            (Err(error), []) => Err(error),
            _ => bail!("several agents had a board {name:?}, so give a whole id; `agent-canvas versions` lists them"),
        }
    }
}

impl Whose {
    fn name(self) -> String {
        super::agent::named_agent(self.agent).unwrap_or_else(canvas_tools::default_agent_name)
    }
}

impl Commands {
    pub fn run(self) -> Result<()> {
        let mut library = Library::open()?;
        match self {
            Self::Template(command) => return command.run(library),
            Self::Versions { canvas_id: None, json, .. } => {
                list_versions(&library.versions(LibraryOrder::Deleted)?, json)
            }
            Self::Versions { canvas_id: Some(name), show, whose, json } => {
                let board = library.find(&name, whose)?;
                let Some(number) = show else {
                    list_versions(&library.versions(LibraryOrder::Versions(board))?, json);
                    return Ok(());
                };
                if let Some(LibraryReply::Version(placed)) = library.order(LibraryOrder::Version { board, number })? {
                    canvas_widgets::cards::board_markdown(&placed).lines().for_each(|line| say(printable(line)));
                }
            }
            Self::Restore { canvas_id, number, whose } => {
                let board = library.find(&canvas_id, whose)?;
                let versions = library.versions(LibraryOrder::Versions(board.clone()))?;
                let version = versions.iter().find(|version| number.is_none_or(|number| version.number == number));
                let which = number.map_or("earlier version".into(), |number| format!("version {number}"));
                let VersionSummary { number, updated, .. } =
                    version.with_context(|| format!("{board:?} has no {which}"))?;
                library.0.call(Step::Restore { board: board.clone(), number: *number }.into())?;
                eprintln!("{} is as it was at {}.", printable(&board), local_time(*updated));
            }
        }
        Ok(())
    }
}

impl Templates {
    fn run(self, mut library: Library) -> Result<()> {
        match self {
            Self::List { json } => list_templates(&library.templates(LibraryOrder::Templates)?, json),
            Self::Import { file } => {
                let imported = read_manifest(&file).and_then(|text| library.templates(LibraryOrder::Import(text)));
                imported.with_context(|| file.display().to_string())?.iter().for_each(|template| say(&template.id));
            }
            Self::Export { id, output } => match (library.order(LibraryOrder::Export(id))?, output) {
                (Some(LibraryReply::Manifest(text)), None) => say(text.trim_end()),
                (Some(LibraryReply::Manifest(text)), Some(path)) => {
                    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
                    folder.and_then(|()| std::fs::write(&path, text)).with_context(|| path.display().to_string())?;
                }
                _ => bail!("the engine gave no manifest"),
            },
            Self::Delete { id } => drop(library.order(LibraryOrder::DeleteTemplate(id))?),
            Self::New { id, whose } => {
                let agent = library.filler(whose)?;
                let made = library.order(LibraryOrder::FromTemplate { template: id, agent })?;
                let Some(LibraryReply::Made(board)) = made else { bail!("the engine gave no board") };
                say(Address::of_board(&board));
                let placed = library.0.call(Command::FindBoard { name: board, agent: String::new() })?;
                let origin = if let Reply::Board(placed) = placed { placed.keeping.from_template } else { None };
                let is_unread = |one: &TemplateSummary| one.is_imported && Some(&one.id) == origin.as_ref();
                if let Some(template) = library.templates(LibraryOrder::Templates)?.into_iter().find(is_unread) {
                    eprintln!("The template was imported, so its agent has not been asked to fill the board.");
                    if !template.setup_prompt.is_empty() {
                        eprintln!("If you trust its setup prompt, pass that on:");
                        template.setup_prompt.lines().for_each(|line| eprintln!("  {}", printable(line)));
                    }
                }
            }
        }
        Ok(())
    }
}

fn read_manifest(path: &Path) -> Result<String> {
    let (mut bytes, most) = (Vec::new(), limits::MANIFEST_BYTES);
    std::fs::File::open(path)?.take(most as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= most, "a manifest must be at most {} KB", most >> 10);
    String::from_utf8(bytes).context("it must be saved as UTF-8")
}

fn list_templates(templates: &[TemplateSummary], as_json: bool) {
    if as_json {
        return say(json!({"templates": templates.iter().map(canvas_tools::template_json).collect::<Value>()}));
    }
    let width = templates.iter().map(|template| template.id.chars().count()).max().unwrap_or(0);
    for template in templates {
        say(printable(&format!("{:<width$}  {:<8}  {}", template.id, template.source(), template.name)));
    }
}

fn list_versions(versions: &[VersionSummary], as_json: bool) {
    if as_json {
        let time = |milliseconds| jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default().to_string();
        let describe = |VersionSummary { board, number, title, updated, components, kept }: &VersionSummary| {
            json!({
                "board": board, "number": number, "title": title, "block_count": components,
                "updated_at": time(*updated), "kept_at": time(*kept),
            })
        };
        return say(json!({"versions": versions.iter().map(describe).collect::<Value>()}));
    }
    if versions.is_empty() {
        eprintln!("There are none.");
    }
    for VersionSummary { board, number, title, updated, components, .. } in versions {
        let cards = if *components == 1 { "card " } else { "cards" };
        say(printable(&format!("{number:>6}  {}  {components:>3} {cards}  {board}  {title}", local_time(*updated))));
    }
}

fn local_time(milliseconds: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
