//! Boards as SVG, PDF and HTML. The function that draws a card in the window draws it here too: its shapes become
//! SVG, and the PDF's pages and the web page are made of that. Nothing here needs a GPU or a browser.

mod arrangement;
mod fonts;
mod html;
mod inspections;
mod pages;
mod pdf;
mod pictures;
mod press;
mod prompts;
mod sheet;
mod svg;
mod vector;
mod worlds;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

use anyhow::{Result, anyhow};
use canvas_model::{Command, Outcome, PlacedBoard, Prices, Theme, World};
use canvas_widgets::cards::board_markdown_by;

pub use self::{
    html::web_style,
    prompts::for_export,
    sheet::{Sheet, Words},
    vector::markup::{self, escaped},
};
use crate::{
    arrangement::{Limits, Subject},
    inspections::Inspections,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pdf,
    Svg,
    Html,
}

#[derive(Default, Clone)]
pub struct Options {
    /// Of an SVG and of [`web_body`]. A PDF is always light, and an HTML file follows its reader's setting.
    pub theme: Theme,
    pub with_prompts: bool,
    /// Those that the board's cards follow. Their recordings are local files.
    pub worlds: Vec<World>,
    /// Asks the engine for the traces that cards show. Without it they show only what their worlds' recordings hold.
    pub engine: Option<Arc<dyn Fn(Command) -> Outcome + Send + Sync>>,
    pub prices: Arc<Prices>,
}

const IN_A_FILE: Limits = Limits { rows: 5000, height: 1_000_000.0 };
/// A shared page is drawn and sent again at each update.
const ON_A_SHARED_PAGE: Limits = Limits { rows: 500, height: 50_000.0 };

pub fn export(placed: &PlacedBoard, format: Format, options: &Options) -> Result<Vec<u8>> {
    drawn(placed, options, IN_A_FILE, |subject| match format {
        Format::Pdf => pdf::document(subject),
        Format::Svg => Ok(svg::document(subject, options.theme).into()),
        Format::Html => Ok(html::document(subject).into()),
    })
}

/// The file is written whole or not at all.
pub fn save(placed: &PlacedBoard, format: Format, options: &Options, path: &Path) -> Result<()> {
    let bytes = export(placed, format, options)?;
    canvas_files::write(path, &bytes)
}

/// The cards as HTML, for a page that has [`web_style`]. It holds no script, no style and no address to load.
pub fn web_body(placed: &PlacedBoard, options: &Options) -> Result<String> {
    drawn(placed, options, ON_A_SHARED_PAGE, |subject| Ok(html::fragment(subject, options.theme)))
}

pub fn markdown(placed: &PlacedBoard, options: &Options) -> String {
    let mut inspections = Inspections::new(options);
    board_markdown_by(&for_export(placed, options.with_prompts), |card, world| match card.inspects() {
        Some(own) => inspections.read(own, world).with(|inspected| own.section.markdown(&inspected)),
        None => card.markdown(),
    })
}

fn drawn<T>(
    placed: &PlacedBoard,
    options: &Options,
    limits: Limits,
    draw: impl FnOnce(&Subject) -> Result<T>,
) -> Result<T> {
    let placed = for_export(placed, options.with_prompts);
    // A library's panic on one board must not end a server or a window.
    catch_unwind(AssertUnwindSafe(|| draw(&Subject::read(&placed, options, limits))))
        .unwrap_or_else(|_| Err(anyhow!("the board {:?} could not be drawn", placed.title())))
}
