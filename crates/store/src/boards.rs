//! A board is its last whole state and the changes since, so a write costs what it changes.

use std::collections::HashMap;

use canvas_model::{Change, PlacedBoard};
use rusqlite::params;

use crate::{Result, Store, attempt, json};

/// Changes are folded into the whole state once they outweigh it and this.
const SMALLEST_FOLD: usize = 256 << 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct Bytes {
    state: usize,
    changes: usize,
}

impl Store {
    pub fn boards(&self) -> Result<Vec<PlacedBoard>> {
        let mut boards: Vec<PlacedBoard> = self.all("boards")?;
        attempt(&self.path, || {
            let mut sizes = HashMap::new();
            let mut state = self.connection.prepare("SELECT octet_length(state) FROM boards WHERE id = ?1")?;
            let mut since = self.connection.prepare("SELECT list FROM changes WHERE board = ?1 ORDER BY number")?;
            for board in &mut boards {
                let id = board.board.id.clone();
                let mut bytes =
                    Bytes { state: state.query_row([&id], |row| row.get::<_, u32>(0))? as usize, changes: 0 };
                for list in since.query_map([&id], |row| row.get::<_, String>(0))? {
                    let list = list?;
                    let changes: Vec<Change> =
                        serde_json::from_str(&list).map_err(|e| format!("table changes: {e}"))?;
                    changes.into_iter().for_each(|change| board.apply(change));
                    bytes.changes += list.len();
                }
                sizes.insert(id, bytes);
            }
            self.board_bytes.replace(sizes);
            Ok(boards)
        })
    }

    pub fn put_board(&self, board: &PlacedBoard) -> Result<()> {
        let id = &board.board.id;
        let state = self.atomically(|| {
            self.execute("DELETE FROM changes WHERE board = ?1", [id])?;
            self.put("boards", id, board)
        })?;
        self.board_bytes.borrow_mut().insert(id.clone(), Bytes { state, changes: 0 });
        Ok(())
    }

    pub fn change_board(&self, id: &str, changes: &[Change]) -> Result<()> {
        let list = attempt(&self.path, || json::to_text(changes))?;
        self.execute("INSERT INTO changes (board, list) VALUES (?1, ?2)", params![id, list])?;
        self.board_bytes.borrow_mut().entry(id.into()).or_default().changes += list.len();
        Ok(())
    }

    /// Whether it is time to put the whole board again.
    pub fn has_many_changes(&self, id: &str) -> bool {
        self.board_bytes.borrow().get(id).is_some_and(|bytes| bytes.changes > bytes.state.max(SMALLEST_FOLD))
    }

    /// What all boards take as JSON.
    pub fn bytes_of_boards(&self) -> usize {
        self.board_bytes.borrow().values().map(|bytes| bytes.state + bytes.changes).sum()
    }

    pub(crate) fn remove_board(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM boards WHERE id = ?1", [id])?;
        self.execute("DELETE FROM changes WHERE board = ?1", [id])?;
        self.board_bytes.borrow_mut().remove(id);
        Ok(())
    }
}
