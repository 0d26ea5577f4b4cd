//! A paper's figure of an episode, as SVG or PDF. Reading gives an [`Episode`] in metres with Y up, and drawing puts that
//! on a page in points. Only the scene's top view needs a renderer, so the caller draws that.

mod badges;
mod crop;
mod episode;
mod ground;
mod ink;
mod legend;
mod observations;
mod page;
mod plan;
mod source;
mod strip;
mod task;
mod walk;

use std::path::PathBuf;

use canvas_model::UpAxis;

pub use episode::Episode;
pub use ground::TopView;
pub use page::{Format, Page};

/// Each has a colour and a dash of its own.
pub const MOST_PATHS: usize = ink::PENS.len();
/// For each path.
pub const MOST_FRAMES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Map,
    Scene,
    Nothing,
}

#[derive(Clone, Debug, Default)]
pub enum Frames {
    /// As many as suit the page.
    #[default]
    Auto,
    Evenly(usize),
    Steps(Vec<u32>),
}

/// What is read from the files. Whatever is left out is found by its usual names.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub files: Vec<PathBuf>,
    /// Of a run or an episode set.
    pub episode: Option<String>,
    pub up: Option<UpAxis>,
    /// As [`canvas_reading::Shelf::open`] takes it.
    pub reading: Option<String>,
    pub labels: Vec<String>,
    pub paths: Vec<String>,
    /// A layer or a file.
    pub reference: Option<String>,
    pub goal: Option<String>,
    pub goal_radius: Option<f64>,
    pub instruction: Option<String>,
    pub map: Option<String>,
    pub camera: Option<String>,
    pub over: Option<Over>,
    /// The paths' height on the storey to show.
    pub level: Option<f64>,
}
