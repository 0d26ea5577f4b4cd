pub use std::os::unix::fs::{FileExt, symlink as link};
use std::{
    fs::{DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::{
        fd::AsFd,
        unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    },
    path::Path,
    time::{Duration, SystemTime},
};

use rustix::fs::{CWD, Mode, OFlags, openat};
use tempfile::TempDir;

/// The device, and the file's number on it.
pub fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|about| (about.dev(), about.ino()))
}

pub fn identity_at(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata().map(|about| (about.dev(), about.ino()))
}

/// When its content or its name last changed. No program can set this back.
pub fn changed(about: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32)
}

pub fn mode(about: &Metadata) -> u32 {
    about.permissions().mode() & 0o777
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// For a file that is made with these permissions.
pub fn options(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.mode(mode);
    options
}

/// With its parents.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn private_scratch(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

pub fn have_one_owner(a: &Path, b: &Path) -> bool {
    matches!((a.symlink_metadata(), b.metadata()), (Ok(a), Ok(b)) if a.uid() == b.uid())
}

pub fn standard_error() -> io::Result<File> {
    Ok(io::stderr().as_fd().try_clone_to_owned()?.into())
}

/// For a path that has been resolved, so that any link met here was swapped in after the check.
pub fn open_without_links(root: &Path, inside: &Path) -> Option<File> {
    // Without NONBLOCK, opening a FIFO waits for a writer.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut opened = openat(CWD, root, flags, Mode::empty()).ok()?;
    for name in inside {
        opened = openat(&opened, name, flags, Mode::empty()).ok()?;
    }
    Some(opened.into())
}

/// Whether this is known to be on a disk of this machine, whose locks and mapped memory all its users share.
pub fn is_local(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|about| is_local_kind(&about))
}

#[cfg(target_os = "linux")]
fn is_local_kind(about: &rustix::fs::StatFs) -> bool {
    const KINDS: [u32; 10] = [
        0xef53,      // ext2 to ext4
        0x5846_5342, // XFS
        0x9123_683e, // Btrfs
        0x2fc1_2fc1, // ZFS
        0xf2f5_2010, // F2FS
        0xca45_1a4e, // bcachefs
        0x0102_1994, // tmpfs
        0x794c_7630, // overlayfs
        0xf15f,      // eCryptfs
        0x2011_bab0, // exFAT
    ];
    KINDS.contains(&(about.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local_kind(about: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    about.f_flags & MNT_LOCAL != 0
}
