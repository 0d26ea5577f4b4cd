//! A user's profile, with its data and temporary folders, is private already, so there are no permissions to set.

pub use std::fs::hard_link as link;
use std::{
    fs::{File, Metadata, OpenOptions},
    io::{self, Seek, SeekFrom},
    os::windows::{fs::FileExt as _, io::AsHandle},
    path::{Component, Path, Prefix},
    time::SystemTime,
};

use tempfile::TempDir;

pub trait FileExt {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()>;
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

impl FileExt for File {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        in_place(self, bytes.len(), |done| self.seek_read(&mut bytes[done..], offset + done as u64))
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        in_place(self, bytes.len(), |done| self.seek_write(&bytes[done..], offset + done as u64))
    }
}

/// Puts the cursor back, which these calls move.
fn in_place(mut file: &File, length: usize, mut go_on: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let (cursor, mut done) = (file.stream_position()?, 0);
    while done < length {
        match go_on(done)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            more => done += more,
        }
    }
    file.seek(SeekFrom::Start(cursor)).map(drop)
}

pub fn identity(file: &File) -> io::Result<(u64, u64)> {
    winapi_util::file::information(file).map(|about| (about.volume_serial_number(), about.file_index()))
}

pub fn identity_at(path: &Path) -> io::Result<(u64, u64)> {
    identity(winapi_util::Handle::from_path_any(path)?.as_file())
}

/// A copy keeps the time of its content, and has a new one of its making.
pub fn changed(about: &Metadata) -> SystemTime {
    [about.modified(), about.created()].into_iter().flatten().max().unwrap_or(SystemTime::UNIX_EPOCH)
}

pub fn mode(_: &Metadata) -> u32 {
    0o666
}

pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn options(_: u32) -> OpenOptions {
    File::options()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private_scratch(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir_in(parent)
}

/// The connection's own check stands in for this.
pub fn have_one_owner(_: &Path, _: &Path) -> bool {
    true
}

pub fn standard_error() -> io::Result<File> {
    Ok(io::stderr().as_handle().try_clone_to_owned()?.into())
}

/// No folder can be renamed while a file in it is open, so the path is looked at again then.
pub fn open_without_links(root: &Path, inside: &Path) -> Option<File> {
    let path = root.join(inside);
    let file = File::open(&path).ok()?;
    (path.canonicalize().ok()? == path && identity_at(&path).ok()? == identity(&file).ok()?).then_some(file)
}

/// A mapped drive resolves to its server's name.
pub fn is_local(path: &Path) -> bool {
    let is_disk =
        |part: Component| matches!(part, Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::VerbatimDisk(_)));
    path.canonicalize().is_ok_and(|real| real.components().next().is_some_and(is_disk))
}
