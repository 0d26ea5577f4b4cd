use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result, bail};
use canvas_engine::Home;
use canvas_export::Options;
use canvas_gateway::Client;
use canvas_model::{CANVAS_ENDING, Command, Component, Event, PlacedBoard, Reply, SaveCanvas, Sight, Theme};
use canvas_widgets::cards::Card;
use clap::error::ErrorKind;

use crate::app::capture::Shot;

#[derive(clap::Args)]
pub struct Export {
    /// A board's canvas_id, or its whole id: AGENT/CANVAS_ID. Leave it out for a .canvas file
    canvas_id: Option<String>,
    /// Its ending gives the format: .pdf, .html, .svg, .png, .md, .json, .csv for a chart's data, or .canvas for the
    /// whole canvas
    #[arg(short, long, value_name = "OUT", value_parser = output)]
    output: (PathBuf, Format),
    /// For .csv: the id of the chart, if the board has several
    #[arg(long, value_name = "ID")]
    component: Option<String>,
    /// Look among this agent's boards first [default: the current folder's]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Draw a .png or .svg in the light theme
    #[arg(long)]
    light: bool,
    /// Keep what models are asked: a refresh's prompt, and the assignments of buttons
    #[arg(long)]
    with_prompts: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Drawn(canvas_export::Format),
    Markdown,
    Json,
    Png,
    Csv,
    Canvas,
}

fn output(text: &str) -> Result<(PathBuf, Format)> {
    let format = match Path::new(text).extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "pdf" => Format::Drawn(canvas_export::Format::Pdf),
        "svg" => Format::Drawn(canvas_export::Format::Svg),
        "html" | "htm" => Format::Drawn(canvas_export::Format::Html),
        "md" | "markdown" => Format::Markdown,
        "json" => Format::Json,
        "png" => Format::Png,
        "csv" => Format::Csv,
        CANVAS_ENDING => Format::Canvas,
        _ => bail!("the name must end in .pdf, .html, .svg, .png, .md, .json, .csv or .{CANVAS_ENDING}"),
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
    let shown = placed.shown();
    let cards = shown.iter().map(|shown| &shown.component).filter(|card| id.is_none_or(|id| card.id == id));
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

/// With the canvas's worlds and a line to the engine, if any of the board's cards follows a world or a trace.
fn with_sources(placed: &PlacedBoard, options: Options) -> Result<Options> {
    let stands_alone = |card: &Component| card.layers.is_empty() && !card.kind.trim().eq_ignore_ascii_case("trace");
    if placed.shown().iter().all(|shown| stands_alone(&shown.component)) {
        return Ok(options);
    }
    let (home, program) = (Home::locate()?, std::env::current_exe()?);
    let Event::Snapshot(snapshot) = Client::connect(&home, &program)?.event()? else {
        bail!("the engine gave no snapshot")
    };
    let client = Mutex::new(Client::for_calls(&home, &program)?);
    let call = move |command| {
        client.lock().unwrap_or_else(PoisonError::into_inner).call(command).map_err(|error| error.to_string())
    };
    Ok(Options { worlds: snapshot.worlds, prices: snapshot.activity.prices, engine: Some(Arc::new(call)), ..options })
}

fn save_canvas(path: &Path, with_prompts: bool) -> Result<()> {
    let path = std::path::absolute(path).with_context(|| path.display().to_string())?;
    let save = Command::SaveCanvas(SaveCanvas { path, with_prompts });
    Client::for_calls(&Home::locate()?, &std::env::current_exe()?)?.call(save).map(drop)
}

fn wrong_usage(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

impl Export {
    pub fn run(self) -> Result<()> {
        let ((path, format), with_prompts) = (self.output, self.with_prompts);
        let placed = match (self.canvas_id, format) {
            (None, Format::Canvas) => return save_canvas(&path, with_prompts),
            (Some(_), Format::Canvas) => wrong_usage("a .canvas file holds the whole canvas, so name no board"),
            (None, _) => wrong_usage("name the board to export; only a .canvas file holds the whole canvas"),
            (Some(name), _) => find_board(&name, self.agent)?,
        };
        let theme = if self.light { Theme::Light } else { Theme::Dark };
        let options = || with_sources(&placed, Options { theme, with_prompts, ..Options::default() });
        let text = match format {
            Format::Drawn(format) => return canvas_export::save(&placed, format, &options()?, &path),
            Format::Png => {
                let sight = Some(Sight::Board { id: placed.board.id, component: None });
                return super::render::draw_home(
                    &Shot { sight, theme, draws_what_it_can: true, as_exported: !with_prompts, ..Shot::default() },
                    &path,
                );
            }
            Format::Markdown => canvas_export::markdown(&placed, &options()?),
            // The data is the agent's own, with no card added to it.
            Format::Json if with_prompts => format!("{:#}\n", canvas_tools::board_json(placed)),
            Format::Json => format!("{:#}\n", canvas_tools::board_json(canvas_export::for_export(&placed, false))),
            Format::Csv | Format::Canvas => chart_data(&placed, self.component.as_deref())?,
        };
        canvas_files::write(&path, &text)
    }
}
