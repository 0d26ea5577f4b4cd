//! What stands on the canvas, and the view, in SQLite. Only the engine opens it.

use std::path::{Path, PathBuf};

use canvas_model::{Item, PlacedBoard, View, World, WorldId};
use rusqlite::{Connection, ToSql, params};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use serde::{Serialize, de::DeserializeOwned};

/// Released steps never change: add one. SQLite's `user_version` counts how many a store has had.
const MIGRATIONS: &[M] = &[M::up(
    "CREATE TABLE worlds (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE boards (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE views (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
     INSERT INTO counters VALUES ('world', 0);",
)];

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
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = attempt(path, || {
            let mut connection = Connection::open(path)?;
            connection.pragma_update(None, "journal_mode", "WAL")?;
            // With a write-ahead log, this survives a killed process and stays whole through a power cut.
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            match Migrations::from_slice(MIGRATIONS).to_latest(&mut connection) {
                Err(rusqlite_migration::Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead)) => {
                    Err("a newer Agent Canvas wrote this store; upgrade, or set AGENT_CANVAS_HOME".into())
                }
                other => Ok(other.map(|()| connection)?),
            }
        })?;
        Ok(Self { path: path.into(), connection })
    }

    /// An id that no world in this store has had.
    pub fn next_world_id(&self) -> Result<WorldId> {
        let sql = "UPDATE counters SET value = value + 1 WHERE name = 'world' RETURNING value";
        attempt(&self.path, || Ok(WorldId(self.connection.query_row(sql, [], |row| row.get(0))?)))
    }

    pub fn worlds(&self) -> Result<Vec<World>> {
        self.all("worlds")
    }

    pub fn boards(&self) -> Result<Vec<PlacedBoard>> {
        self.all("boards")
    }

    pub fn view(&self) -> Result<Option<View>> {
        Ok(self.all("views")?.pop())
    }

    pub fn put_world(&self, world: &World) -> Result<()> {
        self.put("worlds", world.id.0, world)
    }

    pub fn put_board(&self, board: &PlacedBoard) -> Result<()> {
        self.put("boards", &board.board.id, board)
    }

    pub fn put_view(&self, view: &View) -> Result<()> {
        self.put("views", "main", view)
    }

    /// Removes all of `items`, or none.
    pub fn remove(&mut self, items: &[Item]) -> Result<()> {
        attempt(&self.path, || {
            let transaction = self.connection.transaction()?;
            for item in items {
                match item {
                    Item::World(id) => transaction.execute("DELETE FROM worlds WHERE id = ?1", [id.0])?,
                    Item::Board(id) => transaction.execute("DELETE FROM boards WHERE id = ?1", [id])?,
                };
            }
            Ok(transaction.commit()?)
        })
    }

    fn all<T: DeserializeOwned>(&self, table: &'static str) -> Result<Vec<T>> {
        attempt(&self.path, || {
            let mut statement = self.connection.prepare(&format!("SELECT state FROM {table} ORDER BY rowid"))?;
            let states = statement.query_map([], |row| row.get::<_, String>(0))?;
            states.map(|state| Ok(serde_json::from_str(&state?).map_err(|e| format!("table {table}: {e}"))?)).collect()
        })
    }

    fn put(&self, table: &'static str, id: impl ToSql, state: &impl Serialize) -> Result<()> {
        attempt(&self.path, || {
            let sql = format!("INSERT INTO {table} VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET state = ?2");
            self.connection.prepare_cached(&sql)?.execute(params![id, serde_json::to_string(state)?])?;
            Ok(())
        })
    }
}

fn attempt<T>(path: &Path, work: impl FnOnce() -> Attempt<T>) -> Result<T> {
    work().map_err(|cause| StoreError { path: path.into(), cause: cause.to_string() })
}

#[cfg(test)]
mod tests {
    use canvas_model::{Board, Placement, Theme};

    use super::*;

    #[test]
    fn state_and_ids_outlast_reopening() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let board = Board { id: "it's; DROP".into(), title: "T".into(), columns: 2, components: vec![] };
        let board = PlacedBoard { board, placement: Placement { scale: 0.1 + 0.2, ..Default::default() }, world: None };
        let view = View { theme: Theme::Light, playheads: [(3, 1 << 60)].into(), ..Default::default() };
        let store = Store::open(&path).unwrap();
        store.put_board(&board).unwrap();
        store.put_view(&view).unwrap();
        let first = store.next_world_id().unwrap();
        drop(store);

        let mut store = Store::open(&path).unwrap();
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
