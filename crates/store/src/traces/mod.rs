//! Spans and what they cost, in a file of their own, so that a flood of them never holds up the canvas.

mod usage;

use std::{cell::RefCell, path::Path};

use canvas_model::{Span, TraceId, TraceSummary};
use rusqlite::{Params, Row, params};
use rusqlite_migration::M;
pub use usage::{CallRow, ModelSum, Sum, ToolRow, ToolSum};

use crate::{Result, Store, attempt};

/// Released steps never change: add one.
const MIGRATIONS: &[M] = &[M::up(include_str!("../migrations/traces-1.sql"))];
const SUMMARY: &str = "SELECT key, id, name, service, start, finish, spans, is_running AND changed > ?1, errors, world,
    conversation, file, revision FROM traces";

pub struct TraceStore {
    store: Store,
    packer: RefCell<zstd::bulk::Compressor<'static>>,
}

/// A trace's row.
#[derive(Clone, Debug)]
pub struct Kept {
    pub key: i64,
    pub revision: u64,
    /// Of its spans on disk. It is 0 if they have been let go.
    pub bytes: u64,
    pub file: Option<String>,
}

/// Which traces to list.
pub struct Listing<'a> {
    pub order: Order<'a>,
    pub count: u32,
    /// A trace that has not changed since this time no longer counts as running.
    pub stale: u64,
}

pub enum Order<'a> {
    LastChanged,
    /// Of those that began before the time, and whose name, service or id holds the text.
    Newest(u64, &'a str),
    Only(i64),
}

/// Appends a span to a batch, in the form that is stored.
pub fn encode(span: &Span, batch: &mut Vec<u8>) {
    rmp_serde::encode::write_named(batch, span).expect("a span can be written to memory");
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|count| count as u64)
}

impl TraceStore {
    pub fn open(path: &Path) -> Result<Self> {
        let store = Store::open_with(path, MIGRATIONS)?;
        store.connection.set_prepared_statement_cache_capacity(32);
        Ok(Self { store, packer: attempt(path, || Ok(zstd::bulk::Compressor::new(1)?))?.into() })
    }

    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.store.atomically(work)
    }

    pub fn find(&self, id: TraceId) -> Result<Option<Kept>> {
        let sql = "SELECT key, revision, bytes, file FROM traces WHERE id = ?1";
        let kept = |row: &Row| {
            Ok(Kept { key: row.get(0)?, revision: count(row, 1)?, bytes: count(row, 2)?, file: row.get(3)? })
        };
        Ok(self.rows(sql, [id.0.to_be_bytes()], kept)?.pop())
    }

    pub fn begin(&self, id: TraceId, file: Option<String>) -> Result<Kept> {
        self.store.execute("INSERT INTO traces (id) VALUES (?1)", [id.0.to_be_bytes()])?;
        Ok(Kept { key: self.store.connection.last_insert_rowid(), revision: 0, bytes: 0, file })
    }

    /// Adds so many spans that [`encode`] wrote, at the time `now`.
    pub fn append(&self, trace: &mut Kept, batch: &[u8], spans: u64, now: u64) -> Result<()> {
        let packed = attempt(&self.store.path, || Ok(self.packer.borrow_mut().compress(batch)?))?;
        (trace.revision, trace.bytes) = (trace.revision + spans, trace.bytes + packed.len() as u64);
        let (key, revision) = (trace.key, trace.revision as i64);
        self.store.execute("INSERT INTO batches VALUES (?1, ?2, ?3)", params![key, revision, packed])?;
        self.store.execute(
            "UPDATE traces SET revision = ?2, bytes = ?3, file = ?4, changed = ?5, is_reckoned = 0 WHERE key = ?1",
            params![key, revision, trace.bytes as i64, trace.file, now as i64],
        )
    }

    /// The spans after a revision, as they came, until they are over `most_bytes`. Gives the revision that they reach.
    pub fn spans(&self, key: i64, after: u64, most_bytes: usize) -> Result<(Vec<Span>, u64)> {
        attempt(&self.store.path, || {
            let sql = "SELECT revision, spans FROM batches WHERE trace = ?1 AND revision > ?2 ORDER BY revision";
            let mut statement = self.store.connection.prepare_cached(sql)?;
            let mut batches = statement.query([key, after.try_into().unwrap_or(i64::MAX)])?;
            let (mut spans, mut revision, mut bytes) = (Vec::new(), after, 0);
            while bytes < most_bytes
                && let Some(row) = batches.next()?
            {
                let batch = zstd::decode_all(row.get_ref(1)?.as_blob()?)?;
                let mut rest = &*batch;
                while !rest.is_empty() {
                    spans.push(rmp_serde::from_read(&mut rest)?);
                }
                (revision, bytes) = (count(row, 0)?, bytes + batch.len());
            }
            Ok((spans, revision))
        })
    }

    /// Stores what follows from its spans. Its spending is the sum of its calls.
    pub fn describe(&self, key: i64, trace: &TraceSummary) -> Result<()> {
        let [start, end, spans, errors] = [trace.start, trace.end, trace.spans, trace.errors].map(|count| count as i64);
        self.store.execute(
            "UPDATE traces SET is_reckoned = 1, name = ?2, service = ?3, start = ?4, finish = ?5, spans = ?6,
             is_running = ?7, errors = ?8, world = ?9, conversation = ?10, file = ?11 WHERE key = ?1",
            params![
                key,
                trace.name,
                trace.service,
                start,
                end,
                spans,
                trace.is_running,
                errors,
                trace.world,
                trace.conversation,
                trace.file
            ],
        )
    }

    /// Those that have had spans since they were last described.
    pub fn unreckoned(&self) -> Result<Vec<TraceId>> {
        self.rows("SELECT id FROM traces WHERE NOT is_reckoned", [], |row| id(row, 0))
    }

    pub fn list(&self, Listing { order, count: most, stale }: Listing) -> Result<Vec<TraceSummary>> {
        let stale = stale as i64;
        let found = match order {
            Order::LastChanged => self.rows(
                &format!("{SUMMARY} WHERE bytes > 0 ORDER BY changed DESC LIMIT ?2"),
                params![stale, most],
                summary,
            ),
            Order::Newest(before, search) => {
                let sql = format!(
                    "{SUMMARY} WHERE bytes > 0 AND start < ?3 AND (?4 = '' OR instr(lower(name), lower(?4))
                     OR instr(lower(service), lower(?4)) OR instr(lower(world), lower(?4))
                     OR instr(hex(id), upper(?4))) ORDER BY start DESC LIMIT ?2"
                );
                self.rows(&sql, params![stale, most, before.try_into().unwrap_or(i64::MAX), search], summary)
            }
            Order::Only(key) => self.rows(&format!("{SUMMARY} WHERE key = ?2"), [stale, key], summary),
        };
        found?
            .into_iter()
            .map(|(key, trace)| Ok(TraceSummary { spending: self.sum_of(key)?.spending, ..trace }))
            .collect()
    }

    /// Of all the spans on disk.
    pub fn bytes(&self) -> Result<u64> {
        let sql = "SELECT ifnull(sum(bytes), 0) FROM traces WHERE bytes > 0";
        Ok(self.rows(sql, [], |row| count(row, 0))?.pop().unwrap_or(0))
    }

    /// Of those that still have spans, the one that has been unchanged for longest.
    pub fn stalest(&self) -> Result<Option<TraceId>> {
        Ok(self.rows("SELECT id FROM traces WHERE bytes > 0 ORDER BY changed LIMIT 1", [], |row| id(row, 0))?.pop())
    }

    /// Deletes its spans. Its calls and tools stay, so that usage does, and so that they count once if they come again.
    pub fn let_go(&self, key: i64) -> Result<()> {
        self.atomically(|| {
            self.store.execute("DELETE FROM batches WHERE trace = ?1", [key])?;
            let sql = "UPDATE traces SET bytes = 0, is_reckoned = 1, name = '', is_running = 0 WHERE key = ?1";
            self.store.execute(sql, [key])
        })
    }

    fn rows<T>(&self, sql: &str, values: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        attempt(&self.store.path, || {
            Ok(self.store.connection.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
        })
    }
}

fn id(row: &Row, column: usize) -> rusqlite::Result<TraceId> {
    row.get(column).map(u128::from_be_bytes).map(TraceId)
}

fn summary(row: &Row) -> rusqlite::Result<(i64, TraceSummary)> {
    let trace = TraceSummary {
        id: id(row, 1)?,
        name: row.get(2)?,
        service: row.get(3)?,
        start: count(row, 4)?,
        end: count(row, 5)?,
        spans: count(row, 6)?,
        is_running: row.get(7)?,
        errors: count(row, 8)?,
        spending: Default::default(),
        world: row.get(9)?,
        conversation: row.get(10)?,
        file: row.get(11)?,
        revision: count(row, 12)?,
    };
    Ok((row.get(0)?, trace))
}
