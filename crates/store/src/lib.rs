//! What stands on the canvas, and the view, in SQLite. Only the engine opens it.

mod boards;
pub mod chat;
mod events;
mod json;
mod opening;
pub mod sharing;
mod templates;
pub mod traces;
mod versions;

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use canvas_model::{Item, View, World, WorldId};
use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Params, ToSql, params};
use rusqlite_migration::M;
use serde::{Serialize, de::DeserializeOwned};

/// Released steps never change: add one. SQLite's `user_version` counts how many a store has had.
const MIGRATIONS: &[M] = &[
    M::up(
        "CREATE TABLE worlds (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE boards (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE views (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
     INSERT INTO counters VALUES ('world', 0);",
    ),
    M::up(
        "CREATE TABLE changes (number INTEGER PRIMARY KEY, board TEXT NOT NULL, list TEXT NOT NULL) STRICT;
     CREATE INDEX changes_by_board ON changes (board);
     CREATE TABLE previous_boards (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE events (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
     INSERT INTO counters VALUES ('event', 0);",
    ),
    M::up(concat!(
        "CREATE TABLE documents (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;",
        include_str!("migrations/3-library.sql"),
        include_str!("migrations/3-sharing.sql"),
    )),
];

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct StoreError {
    path: PathBuf,
    cause: String,
}

pub type Result<T> = std::result::Result<T, StoreError>;
type Attempt<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Store {
    path: PathBuf,
    connection: Connection,
    board_bytes: RefCell<HashMap<String, boards::Bytes>>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, MIGRATIONS)
    }

    fn open_with(path: &Path, migrations: &[M]) -> Result<Self> {
        let connection = attempt(path, || opening::open(path, migrations))?;
        Ok(Self { path: path.into(), connection, board_bytes: RefCell::default() })
    }

    /// An id that no world in this store has had.
    pub fn next_world_id(&self) -> Result<WorldId> {
        Ok(WorldId(self.count("world")? as u32))
    }

    pub fn worlds(&self) -> Result<Vec<World>> {
        self.all("worlds")
    }

    pub fn view(&self) -> Result<Option<View>> {
        Ok(self.all("views")?.pop())
    }

    pub fn put_world(&self, world: &World) -> Result<()> {
        self.put("worlds", world.id.0, world).map(drop)
    }

    pub fn put_view(&self, view: &View) -> Result<()> {
        self.put("views", "main", view).map(drop)
    }

    /// A value that there is one of, such as the tabs.
    pub fn document<T: DeserializeOwned + Default>(&self, id: &str) -> Result<T> {
        attempt(&self.path, || {
            let sql = "SELECT state FROM documents WHERE id = ?1";
            let state: Option<String> = self.connection.query_row(sql, [id], |row| row.get(0)).optional()?;
            Ok(state.map(|state| serde_json::from_str(&state)).transpose()?.unwrap_or_default())
        })
    }

    pub fn put_document(&self, id: &str, document: &impl Serialize) -> Result<()> {
        self.put("documents", id, document).map(drop)
    }

    /// Removes all of `items`, or none.
    pub fn remove(&self, items: &[Item]) -> Result<()> {
        self.atomically(|| {
            items.iter().try_for_each(|item| match item {
                Item::World(id) => self.execute("DELETE FROM worlds WHERE id = ?1", [id.0]),
                Item::Board(id) => self.remove_board(id),
            })
        })
    }

    /// Stores all that `work` writes, or none of it.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        let transaction = attempt(&self.path, || Ok(self.connection.unchecked_transaction()?))?;
        let result = work()?;
        attempt(&self.path, || Ok(transaction.commit()?))?;
        Ok(result)
    }

    fn count(&self, counter: &str) -> Result<i64> {
        let sql = "UPDATE counters SET value = value + 1 WHERE name = ?1 RETURNING value";
        attempt(&self.path, || Ok(self.connection.query_row(sql, [counter], |row| row.get(0))?))
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        attempt(&self.path, || Ok(self.connection.prepare_cached(sql)?.execute(values).map(drop)?))
    }

    fn all<T: DeserializeOwned + Send>(&self, table: &'static str) -> Result<Vec<T>> {
        attempt(&self.path, || {
            let mut statement = self.connection.prepare(&format!("SELECT state FROM {table} ORDER BY rowid"))?;
            let states: Vec<String> = statement.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            // With thousands of boards, this is most of the engine's start.
            let read = states.into_par_iter().map(|state| serde_json::from_str(&state));
            Ok(read.collect::<serde_json::Result<_>>().map_err(|e| format!("table {table}: {e}"))?)
        })
    }

    /// Returns the bytes written.
    fn put(&self, table: &'static str, id: impl ToSql, state: &impl Serialize) -> Result<usize> {
        attempt(&self.path, || {
            let sql = format!("INSERT INTO {table} VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET state = ?2");
            let state = json::to_text(state)?;
            self.connection.prepare_cached(&sql)?.execute(params![id, state])?;
            Ok(state.len())
        })
    }
}

fn attempt<T>(path: &Path, work: impl FnOnce() -> Attempt<T>) -> Result<T> {
    work().map_err(|cause| StoreError { path: path.into(), cause: cause.to_string() })
}

#[cfg(test)]
mod tests {
    use canvas_model::{Board, PlacedBoard, Placement, Theme};

    use super::*;

    #[test]
    fn state_and_ids_outlast_reopening() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let board = Board { id: "it's; DROP".into(), title: "T".into(), columns: 2, ..Default::default() };
        let board = PlacedBoard {
            board,
            placement: Placement { scale: 0.1 + 0.2, ..Default::default() },
            ..Default::default()
        };
        let view = View { theme: Theme::Light, playheads: [(3, 1 << 60)].into(), ..Default::default() };
        let store = Store::open(&path).unwrap();
        store.put_board(&board).unwrap();
        store.put_view(&view).unwrap();
        let first = store.next_world_id().unwrap();
        drop(store);

        let store = Store::open(&path).unwrap();
        assert_eq!((store.boards().unwrap(), store.view().unwrap()), (vec![board.clone()], Some(view)));
        assert!(store.next_world_id().unwrap() > first);
        store.remove(&[Item::Board(board.board.id)]).unwrap();
        assert_eq!(store.boards().unwrap(), []);
    }

    #[test]
    fn a_store_from_the_future_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
        assert!(Store::open(&path).err().unwrap().to_string().contains("newer Agent Canvas"));
    }
}
