use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};
use rusqlite_migration::{M, Migrations};

use crate::Attempt;

pub(crate) fn open(path: &Path, migrations: &[M]) -> Attempt<Connection> {
    // A write-ahead log's index is usually a file that is mapped into memory, which no network keeps coherent.
    // `unix-excl` keeps it in this process, and locks all others out. So does the exclusive mode.
    let is_local = path.parent().is_some_and(canvas_system::files::is_local);
    let mut connection = if is_local || cfg!(windows) {
        Connection::open(path)?
    } else {
        Connection::open_with_flags_and_vfs(path, OpenFlags::default(), "unix-excl")?
    };
    if !is_local && cfg!(windows) {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    require_known_version(&connection, path, migrations.len())?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    // With a write-ahead log, this survives a killed process and stays whole through a power cut.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    Migrations::from_slice(migrations).to_latest(&mut connection)?;
    Ok(connection)
}

/// Writes nothing. Closing would otherwise fold in a log that a newer engine left when it was killed.
fn require_known_version(connection: &Connection, path: &Path, latest: usize) -> Attempt<()> {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, PathBuf::from(log).exists())?;
    if connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? > latest as i64 {
        return Err("a newer Agent Canvas wrote this store; upgrade, or set AGENT_CANVAS_HOME".into());
    }
    Ok(connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop)?)
}
