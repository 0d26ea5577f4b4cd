//! The one model that Markdown, HTML and layouts are read into, and its drawing.
//!
//! Markdown and HTML both become balanced HTML of bounded depth (`tidy`), which is sanitised (`sanitise`) and
//! then read into blocks (`build`).

mod build;
mod draw;
mod export;
mod frame;
mod from_markdown;
mod kit;
mod model;
mod paragraph;
mod sanitise;
mod table;
mod tidy;

use egui::Ui;

use self::tidy::Tidy;
pub(super) use self::{
    export::address,
    model::{Block, Frame, Shape},
};
use crate::cards::{Content, Reader, Stage};

/// Reading takes linear time, but on a thread that all boards share.
const MOST_BYTES: usize = 4 << 20;

pub(super) struct Document {
    root: Block,
    /// Markdown that is safe to hand on as it was written.
    source: Option<String>,
}

impl Document {
    pub fn of(root: Block) -> Self {
        Self { root, source: None }
    }

    /// Shows it with the frames of its grid stretched to the foot of the card.
    pub fn fill(&self, ui: &mut Ui, stage: &mut Stage) {
        draw::show(ui, &self.root, Some(ui.max_rect().bottom()), stage);
    }

    pub fn from_html(html: &str, reader: &mut Reader) -> Result<Self, String> {
        check_length("html", html)?;
        let mut tidy = Tidy::new(html, false);
        tidy.markup(html);
        Ok(Self::of(build::blocks(&tidy.finish(reader), reader)))
    }

    pub fn from_markdown(markdown: &str, reader: &mut Reader) -> Result<Self, String> {
        check_length("markdown", markdown)?;
        let mut tidy = Tidy::new(markdown, true);
        let is_plain = from_markdown::write(markdown, &mut tidy);
        Ok(Self { root: build::blocks(&tidy.finish(reader), reader), source: is_plain.then(|| markdown.into()) })
    }
}

fn check_length(field: &str, source: &str) -> Result<(), String> {
    if source.len() > MOST_BYTES { Err(format!("{field:?} is longer than {} MB", MOST_BYTES >> 20)) } else { Ok(()) }
}

impl Content for Document {
    fn columns(&self) -> u32 {
        let for_prose = match self.root.letters as usize {
            0..120 => 3,
            120..400 => 4,
            _ => 6,
        };
        ((self.root.wants / 80.0).ceil() as u32).clamp(for_prose, 12)
    }

    fn tallest(&self) -> f32 {
        640.0
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        draw::show(ui, &self.root, None, stage);
    }

    fn markdown(&self) -> String {
        self.source.clone().unwrap_or_else(|| export::markdown(&self.root))
    }
}
