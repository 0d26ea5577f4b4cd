use anyhow::{Result, bail};
use canvas_model::*;

use crate::canvas::Canvas;

#[derive(Default)]
pub(crate) struct Refreshes;

impl Canvas {
    pub fn order_refresh(&mut self, _: RefreshOrder) -> Result<Reply> {
        bail!("not built")
    }

    /// Starts a run of a board with this prompt in place of its own.
    pub fn refresh_with(&mut self, _board: &str, _prompt: String, _cause: &str) -> Result<()> {
        bail!("not built")
    }

    /// Runs after every command, and five times a second.
    pub fn tend_refreshes(&mut self) {}

    /// The board has been put, deleted, or had its `keeping` or `updated` changed.
    pub fn refresh_may_change(&mut self, _board: &str) {}

    /// A schedule or a run keeps the engine from leaving when idle.
    pub fn has_refreshes(&self) -> bool {
        false
    }

    /// The engine is stopping.
    pub fn end_refreshes(&mut self) {}
}
