use canvas_model::PlacedBoard;

use crate::{Result, Store};

impl Store {
    /// With no number, the latest.
    pub fn version(&self, board: &str, _number: Option<u64>) -> Result<Option<PlacedBoard>> {
        self.previous_board(board)
    }
}
