//! What can be made of the canvas: a picture, a video or a paper's figure. The program's own commands make them.

use std::ffi::OsString;

use crate::{Shell, saving::Destination};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Picture,
    WorldVideo,
    TourVideo,
    Figure,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Order {
    pub product: Product,
    /// As [`Product::formats`] has it.
    pub format: (&'static str, &'static str),
    pub size: [u32; 2],
    pub is_transparent: bool,
    /// For a world's video: as `--view` takes it.
    pub view: &'static str,
    /// For a figure.
    pub inches: f64,
}

/// A command of this program, but for its output.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub subcommand: &'static str,
    pub words: Vec<OsString>,
    pub to: Destination,
}

impl Product {
    /// Each one's name and ending.
    pub fn formats(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Picture => &[("PNG", "png")],
            Self::WorldVideo | Self::TourVideo => &[("MP4", "mp4"), ("WebM", "webm"), ("GIF", "gif")],
            Self::Figure => &[("PDF", "pdf"), ("SVG", "svg")],
        }
    }
}

impl Order {
    /// The job and what it is of, or what is missing for it.
    pub fn job(&self, shell: &Shell) -> Result<(Job, String), &'static str> {
        let selected = shell.selection.all().into_iter().filter_map(|entity| shell.worlds.get(entity));
        let mut worlds: Vec<_> = selected.chain(shell.active().filter(|_| shell.selection.count() < 2)).collect();
        worlds.dedup_by_key(|world| world.entity);
        let mut words: Vec<OsString> = Vec::new();
        let mut say = |more: &[&str]| words.extend(more.iter().map(Into::into));
        let name = match self.product {
            Product::Picture => {
                say(&["--view", "window"]);
                self.is_transparent.then(|| say(&["--transparent"]));
                "View".into()
            }
            Product::WorldVideo => {
                let world =
                    worlds.first().filter(|world| world.layers.time_range.is_some()).ok_or("Open an episode first.")?;
                say(&["--world", &format!("#{}", world.state.id.0), "--view", self.view]);
                world.state.info.name.clone()
            }
            Product::TourVideo => {
                let tour = shell.strip.tour_id(&shell.marks).and_then(|id| shell.marks.tours.get_key_value(&id));
                let (id, tour) = tour.ok_or("There is no tour yet. Press K to add a stop.")?;
                say(&["--tour", id]);
                tour.name.clone()
            }
            Product::Figure => {
                say(&["--width", &self.inches.to_string()]);
                words.extend(worlds.iter().map(|world| world.state.recording.clone().into()));
                let names: Vec<_> = worlds.iter().map(|world| world.state.info.name.as_str()).collect();
                Some(names.join(" and "))
                    .filter(|names| !names.is_empty())
                    .ok_or("Open an episode first, or select several.")?
            }
        };
        let is_figure = self.product == Product::Figure;
        if !is_figure {
            words.extend(["--report-progress".into(), format!("--size={}x{}", self.size[0], self.size[1]).into()]);
            words.extend(shell.preferences.thoughts_shown.then(|| "--thoughts".into()));
            words.extend((shell.preferences.theme == canvas_model::Theme::Light).then(|| "--light".into()));
        }
        let to = Destination { name: name.clone(), format: self.format.0, ending: self.format.1 };
        Ok((Job { subcommand: if is_figure { "figure" } else { "render" }, words, to }, name))
    }
}
