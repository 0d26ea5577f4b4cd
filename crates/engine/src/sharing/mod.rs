use anyhow::{Result, bail};
use canvas_model::*;

use crate::canvas::Canvas;

#[derive(Default)]
pub(crate) struct Sharing;

impl Canvas {
    pub(crate) fn order_sharing(&mut self, _: SharingOrder) -> Result<Reply> {
        bail!("not built")
    }

    /// Call it within the transaction that makes the change.
    pub(crate) fn audit(&self, _: &Actor, _: Audited, _board: &str) -> canvas_store::Result<()> {
        Ok(())
    }
}
