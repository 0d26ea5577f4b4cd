use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Command, PlacedBoard, Reply, Sight, Theme};

use canvas_widgets::cards::Card;

use crate::app::capture::Shot;

#[derive(clap::Args)]
pub struct Export {
    /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID
    canvas_id: String,
    /// Its ending gives the format: .md, .json, .png, or .csv for a chart's data

    #[arg(short, long, value_name = "OUT", value_parser = output)]
    output: (PathBuf, Format),
    /// For .csv: the id of the chart, if the board has several
    #[arg(long, value_name = "ID")]
    component: Option<String>,
    /// Look among this agent's boards first [default: the current folder's]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Draw a picture in the light theme
    #[arg(long)]
    light: bool,
}

#[derive(Clone, Copy)]
enum Format {
    Markdown,
    Json,
    Png,
    Csv,
}

fn output(text: &str) -> Result<(PathBuf, Format)> {
    let format = match Path::new(text).extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "md" | "markdown" => Format::Markdown,
        "json" => Format::Json,
        "png" => Format::Png,
        "csv" => Format::Csv,
        _ => bail!("the name must end in .md, .json, .png or .csv"),
    };
    Ok((text.into(), format))
}

/// The board that a person means by `name`.
pub(super) fn find_board(name: &str, agent: Option<String>) -> Result<PlacedBoard> {
    let find = Command::FindBoard { name: name.into(), agent: agent.unwrap_or_else(canvas_tools::default_agent_name) };
    match Client::for_calls(&Home::locate()?, &std::env::current_exe()?)?.call(find)? {
        Reply::Board(board) => Ok(*board),
        _ => bail!("the engine gave no board"),
    }
}

fn chart_data(placed: &PlacedBoard, id: Option<&str>) -> Result<String> {
    let cards = placed.board.components.iter().filter(|card| id.is_none_or(|id| card.id == id));
    let charts: Vec<_> = cards.filter_map(|card| Some((card.id.as_str(), Card::read(card).tabulation()?))).collect();
    match &charts[..] {
        [(_, table)] => Ok(table.csv()),
        [] => {
            bail!("there is no such chart with data of its own; for a world's scalars, use `convert` on its recording")
        }
        several => {
            let ids: Vec<_> = several.iter().map(|(id, _)| *id).collect();
            bail!("the board has several charts; name one with --component: {}", ids.join(", "))
        }
    }
}

impl Export {
    pub fn run(self) -> Result<()> {
        let (placed, (path, format)) = (find_board(&self.canvas_id, self.agent)?, self.output);
        let text = match format {
            Format::Markdown => canvas_widgets::cards::board_markdown(&placed),
            Format::Json => format!("{:#}\n", canvas_tools::board_json(placed)),
            Format::Csv => chart_data(&placed, self.component.as_deref())?,
            Format::Png => {
                let (sight, theme) = (
                    Sight::Board { id: placed.board.id, component: None },
                    if self.light { Theme::Light } else { Theme::Dark },
                );
                return super::render::draw_home(
                    &Shot { sight: Some(sight), theme, draws_what_it_can: true, ..Shot::default() },
                    &path,
                );
            }
        };
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(&path, text)).with_context(|| path.display().to_string())
    }
}
