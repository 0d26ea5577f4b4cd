//! Boards as they were. A version's number is never used again, by any board.

use canvas_model::{PlacedBoard, VersionSummary};
use rusqlite::{OptionalExtension, Params, Row, params, types::FromSql};

use crate::{Result, Store, attempt};

// In a query, `+is_last` keeps SQLite on the index by board.
const SUMMARY: &str = "SELECT board, number, title, updated, components, kept FROM versions";

impl Store {
    /// Keeps a board that is about to be replaced or deleted. `by_its_agent` says that its agent deletes it.
    pub fn keep_last_version(&self, placed: &PlacedBoard, now: i64, by_its_agent: bool) -> Result<()> {
        self.execute("UPDATE versions SET is_last = 0 WHERE board = ?1 AND +is_last", [&placed.board.id])?;
        self.add_version(placed, now, if by_its_agent { "cleared" } else { "replaced" }, true)
    }

    /// Keeps a board that is about to be patched.
    pub fn keep_passing_version(&self, placed: &PlacedBoard, now: i64) -> Result<()> {
        self.add_version(placed, now, "patched", false)
    }

    fn add_version(&self, placed: &PlacedBoard, now: i64, cause: &str, is_last: bool) -> Result<()> {
        let state = attempt(&self.path, || Ok(serde_json::to_string(placed)?))?;
        let cards = (placed.board.components.len() + placed.guests.len()) as i64;
        self.execute(
            "INSERT INTO versions (board, cause, is_last, kept, title, updated, components, state)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            params![placed.board.id, cause, is_last, now, placed.title(), placed.updated, cards, state],
        )
    }

    /// Drops the oldest versions until `board` has at most `count`, and all boards' take at most `bytes`.
    /// A board's last version goes only when no other kind is left, and that of `board` never does.
    pub fn trim_versions(&self, board: &str, count: u32, bytes: u64) -> Result<()> {
        let surplus = "DELETE FROM versions WHERE number IN
            (SELECT number FROM versions WHERE board = ?1 ORDER BY is_last DESC, number DESC LIMIT -1 OFFSET ?2)";
        self.execute(surplus, params![board, count.max(1)])?;
        while self.bytes_of_versions()? > bytes {
            let least =
                "SELECT number FROM versions WHERE NOT (is_last AND board = ?1) ORDER BY is_last, number LIMIT 1";
            let Some(number) = self.value::<i64>(least, [board])? else { break };
            self.execute("DELETE FROM versions WHERE number = ?1", [number])?;
        }
        Ok(())
    }

    pub fn bytes_of_versions(&self) -> Result<u64> {
        let bytes = self.value::<i64>("SELECT value FROM counters WHERE name = 'version_bytes'", [])?;
        Ok(bytes.unwrap_or(0) as u64)
    }

    /// When a version of the board was last kept.
    pub fn last_kept(&self, board: &str) -> Result<Option<i64>> {
        self.value("SELECT kept FROM versions WHERE board = ?1 ORDER BY number DESC LIMIT 1", [board])
    }

    /// With no number, the latest.
    pub fn version(&self, board: &str, number: Option<u64>) -> Result<Option<PlacedBoard>> {
        let sql = "SELECT state FROM versions WHERE board = ?1 AND number = coalesce(?2, number)
                   ORDER BY number DESC LIMIT 1";
        let state = self.value::<String>(sql, params![board, number.map(|number| number as i64)])?;
        attempt(&self.path, || Ok(state.map(|state| serde_json::from_str(&state)).transpose()?))
    }

    /// What the board's latest replacement or deletion took away, and whether it was its agent that deleted it.
    pub fn last_version(&self, board: &str) -> Result<Option<(PlacedBoard, bool)>> {
        let sql = "SELECT number, cause = 'cleared' FROM versions WHERE board = ?1 AND +is_last";
        let last = self.rows(sql, [board], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)))?.pop();
        let Some((number, by_its_agent)) = last else { return Ok(None) };
        Ok(self.version(board, Some(number as u64))?.map(|placed| (placed, by_its_agent)))
    }

    /// Newest first.
    pub fn versions(&self, board: &str) -> Result<Vec<VersionSummary>> {
        self.rows(&format!("{SUMMARY} WHERE board = ?1 ORDER BY number DESC"), [board], summary)
    }

    /// The latest version of each board that is gone, newest first.
    pub fn deleted_boards(&self) -> Result<Vec<VersionSummary>> {
        let latest = "SELECT max(number) FROM versions WHERE board NOT IN (SELECT id FROM boards) GROUP BY board";
        self.rows(&format!("{SUMMARY} WHERE number IN ({latest}) ORDER BY number DESC"), [], summary)
    }

    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        attempt(&self.path, || {
            Ok(self.connection.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?)
        })
    }

    fn rows<T>(&self, sql: &str, values: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        attempt(&self.path, || {
            let mut statement = self.connection.prepare_cached(sql)?;
            let rows: rusqlite::Result<_> = statement.query_map(values, read)?.collect();
            Ok(rows?)
        })
    }
}

fn summary(row: &Row) -> rusqlite::Result<VersionSummary> {
    Ok(VersionSummary {
        board: row.get(0)?,
        number: row.get::<_, i64>(1)? as u64,
        title: row.get(2)?,
        updated: row.get(3)?,
        components: row.get::<_, u32>(4)? as usize,
        kept: row.get(5)?,
    })
}
