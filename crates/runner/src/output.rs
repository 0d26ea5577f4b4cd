//! Where a run's recording goes.

use std::path::PathBuf;

use anyhow::{Context, Result};
use canvas_model::{Board, Entry, LayerData, Row, WorldInfo};
use canvas_recording::{Writer, WriterOptions};

/// The calls come in this order, and may wait. An error ends the run.
pub trait Output: Send {
    /// It comes once the environment has said what its world is like.
    fn open(&mut self, info: WorldInfo) -> Result<()>;

    /// They are safe when it returns.
    fn log(&mut self, entries: Vec<Entry>) -> Result<()>;

    /// The board of the environment and the viewers has changed. It is among the entries too.
    fn show(&mut self, _board: Board) {}

    fn finish(&mut self) -> Result<()>;
}

/// A new file.
pub struct FileOutput {
    path: PathBuf,
    options: WriterOptions,
    writer: Option<Writer>,
}

impl FileOutput {
    pub fn new(path: PathBuf, options: WriterOptions) -> Self {
        Self { path, options, writer: None }
    }
}

impl Output for FileOutput {
    fn open(&mut self, info: WorldInfo) -> Result<()> {
        self.writer = Some(Writer::create(&self.path, &info, &self.options)?);
        Ok(())
    }

    fn log(&mut self, entries: Vec<Entry>) -> Result<()> {
        let writer = self.writer.as_mut().context("the recording is not open")?;
        writer.append(&entries)?;
        // No engine sees these spans, to export them.
        for entry in &entries {
            if let Entry::Row(Row { data: LayerData::Span(span), .. }) = entry {
                canvas_otlp::export::offer(span);
            }
        }
        Ok(writer.flush().map(drop)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.writer.take().map(Writer::finish).transpose().map(drop)?)
    }
}
