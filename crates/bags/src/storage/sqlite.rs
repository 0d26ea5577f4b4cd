//! rosbag2's SQLite files.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rusqlite::{Connection, OpenFlags, Row};

use super::{Catalog, HEAD_BYTES, Message, Part, Spot, Want, Wants};
use crate::{Result, schema::Schema, topic::Topic};

const BLOCK_BYTES: u64 = 1 << 20;

pub(crate) struct Database(Mutex<Connection>);

fn failed(error: rusqlite::Error) -> String {
    format!("the database cannot be read: {error}")
}

/// Text or a blob, whichever the writer chose.
fn bytes<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}

fn text(row: &Row, column: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(bytes(row, column)?).into_owned())
}

impl Database {
    fn open(path: &Path) -> rusqlite::Result<Self> {
        // Immutable, it needs no files beside it. But what a killed recorder left in a write-ahead log counts too.
        let has_log = path.with_file_name(format!("{}-wal", path.file_name().unwrap_or_default().display())).metadata();
        let is_immutable = !has_log.is_ok_and(|log| log.len() > 0);
        let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection =
            Connection::open_with_flags(format!("file:{escaped}?immutable={}", u8::from(is_immutable)), flags)?;
        // With a writable schema, SQLite reads a file that is shorter than its header says.
        connection
            .execute_batch("PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON")?;
        Ok(Self(Mutex::new(connection)))
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all<T>(&self, query: &str, each: impl FnMut(&Row) -> rusqlite::Result<T>) -> rusqlite::Result<Vec<T>> {
        self.lock().prepare(query)?.query_map([], each)?.collect()
    }

    fn number(&self, query: &str) -> Option<i64> {
        self.lock().query_row(query, [], |row| row.get(0)).ok()
    }

    /// A view or a computed column could run any query, for any time.
    fn has_plain_table(&self, name: &str) -> bool {
        let stored = format!("SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name = '{name}'");
        let computed = format!("SELECT 1 FROM pragma_table_xinfo('{name}') WHERE hidden");
        self.number(&stored).is_some() && self.number(&computed).is_none()
    }

    pub fn message(&self, id: i64) -> Result<Vec<u8>> {
        let data = |row: &Row| bytes(row, 0).map(Vec::from);
        self.lock().query_row("SELECT data FROM messages WHERE rowid = ?", [id], data).map_err(failed)
    }

    /// The last row that can be reached in a file that is cut short.
    fn last_readable(&self, first: i64) -> i64 {
        let (mut good, mut bad) = (first, i64::MAX);
        while good.abs_diff(bad) > 1 {
            let middle = good.midpoint(bad);
            let found = self.number(&format!("SELECT rowid FROM messages WHERE rowid >= {middle} LIMIT 1"));
            *(if found.is_some() { &mut good } else { &mut bad }) = middle;
        }
        good
    }
}

pub(super) struct SqliteFile {
    database: Arc<Database>,
    topics: HashMap<i64, Arc<Topic>>,
    /// The first and last row id. Blocks are equal shares of them.
    ids: (i64, i64),
    blocks: usize,
    times: Option<(u64, u64)>,
}

impl SqliteFile {
    pub fn open(path: &Path, label: &str, catalog: &mut Catalog) -> Result<Self> {
        let database = Database::open(path).map_err(failed)?;
        database.all("SELECT count(*) FROM sqlite_master", |_| Ok(())).map_err(failed)?;
        if !database.has_plain_table("topics") || !database.has_plain_table("messages") {
            return Err("this SQLite file is not a ROS 2 bag: it lacks the tables `topics` and `messages`".into());
        }
        let mut schemas = HashMap::new();
        if database.has_plain_table("message_definitions") {
            let query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions";
            let found = database.all(query, |row| Ok(Schema::new(&text(row, 0)?, &text(row, 1)?, bytes(row, 2)?)));
            schemas.extend(found.into_iter().flatten().map(|schema| (schema.name.clone(), Arc::new(schema))));
        }
        let topics = database.all("SELECT id, name, type, serialization_format FROM topics", |row| {
            let schema = schemas.entry(text(row, 2)?).or_insert_with_key(|name| Arc::new(Schema::new(name, "", &[])));
            Ok((row.get(0)?, catalog.topics.add(text(row, 1)?, text(row, 3)?, schema.clone())))
        });
        let topics = topics.map_err(failed)?.into_iter().collect();

        let length = path.metadata().map_err(|error| error.to_string())?.len();
        let end = |order: &str| {
            database.all(&format!("SELECT rowid FROM messages ORDER BY rowid {order} LIMIT 1"), |row| row.get(0))
        };
        let (first, last): (Option<i64>, _) =
            (end("ASC").map_err(failed)?.pop(), end("DESC").map(|mut last| last.pop()));
        if last.is_err() || is_cut(path, length) {
            catalog
                .lacks(label, format!("byte {length}: the file is cut short or damaged; it opens as far as it goes"));
        }
        let ids =
            first.map(|first| (first, last.ok().flatten().unwrap_or_else(|| database.last_readable(first)).max(first)));
        // Without the index this would read the whole table.
        let time = |end| database.number(&format!("SELECT {end}(timestamp) FROM messages INDEXED BY timestamp_idx"));
        let times = time("min").zip(time("max")).map(|(first, last)| (first.max(0) as u64, last.max(0) as u64));
        let size = database.number("PRAGMA page_count").zip(database.number("PRAGMA page_size"));
        let size =
            size.map_or(length, |(pages, each)| (pages as u64).saturating_mul(each as u64).min(length + (1 << 30)));
        Ok(Self {
            topics,
            blocks: ids.map_or(0, |(first, last)| (size / BLOCK_BYTES).min(first.abs_diff(last)) as usize + 1),
            times: if ids.is_some() { times } else { Some((u64::MAX, 0)) },
            ids: ids.unwrap_or_default(),
            database: Arc::new(database),
        })
    }
}

/// Whether the file is shorter than the pages that its header counts.
fn is_cut(path: &Path, length: u64) -> bool {
    let mut header = [0; 32];
    let read = std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut header));
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
    let page = Some(number(&header[16..18])).filter(|page| *page != 1).unwrap_or(1 << 16);
    read.is_ok() && page * number(&header[28..]) > length
}

impl Part for SqliteFile {
    fn blocks(&self) -> usize {
        self.blocks
    }

    fn read(&mut self, block: usize, wants: Wants, catalog: &mut Catalog, found: &mut Vec<Message>) -> Result<()> {
        let (first, count) = (i128::from(self.ids.0), i128::from(self.ids.0.abs_diff(self.ids.1)) + 1);
        let start = |block: usize| first + count * block as i128 / self.blocks as i128;
        let ids = [start(block) as i64, (start(block + 1) - 1) as i64];
        // The data of a topic that is not wanted is never loaded.
        let wanted = self.topics.iter().filter(|(_, topic)| wants(topic) != Want::Nothing);
        let wanted: Vec<_> = wanted.map(|(id, _)| id.to_string()).collect();
        let query = format!(
            "SELECT rowid, topic_id, timestamp, data FROM messages NOT INDEXED \
             WHERE rowid BETWEEN ? AND ? AND topic_id IN ({}) ORDER BY rowid",
            wanted.join(",")
        );
        catalog.work += BLOCK_BYTES / 16;
        let mut attempt = || {
            let connection = self.database.lock();
            let mut statement = connection.prepare(&query)?;
            let (mut rows, mut last) = (statement.query(ids)?, None);
            while let Some(row) = rows.next()? {
                let (id, log, data) = (row.get(0)?, row.get::<_, i64>(2)?.max(0) as u64, bytes(row, 3)?);
                // A damaged tree can give the same rows again and again.
                if last.replace(id).is_some_and(|last| last >= id) {
                    return Err(rusqlite::Error::IntegralValueOutOfRange(0, id));
                }
                let Some(topic) = self.topics.get(&row.get(1)?) else { continue };
                if topic.is_packed(data) && !catalog.compressions.contains("zstd") {
                    catalog.compressions.insert("zstd".into());
                }
                let kept = if wants(topic) == Want::Whole { data } else { &data[..data.len().min(HEAD_BYTES)] };
                let spot = Spot::Row { database: self.database.clone(), id };
                catalog.work += data.len() as u64;
                found.push(Message::new(topic.clone(), log, spot, data.len(), kept.to_vec().into()));
            }
            Ok(())
        };
        attempt().map_err(|error| format!("rows {} to {}: {}", ids[0], ids[1], failed(error)))
    }

    fn times(&self) -> Option<(u64, u64)> {
        self.times
    }

    fn counts(&self) -> Option<Vec<(Arc<Topic>, u64)>> {
        let query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id";
        let counts = self.database.all(query, |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64))).ok()?;
        counts.into_iter().map(|(id, count): (i64, _)| Some((self.topics.get(&id)?.clone(), count))).collect()
    }
}
