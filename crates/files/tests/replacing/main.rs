use std::{
    fs::{self, Permissions},
    io::Error,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use canvas_files::{begin, write, write_private, write_whole};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/a.txt");
    write(&path, "old").unwrap();
    let failure = write_whole(&path, |file| file.write_all(&[0; 1 << 20]).and(Err(Error::other("no room"))));
    assert_eq!(format!("{:#}", failure.unwrap_err()), format!("{}: no room", path.display()));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().join("new").read_dir().unwrap().count(), 1);
}

#[test]
fn a_reader_never_sees_half_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    write(&path, [0; 100_000]).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (1..20).for_each(|byte| write(&path, [byte; 100_000]).unwrap()));
        while !writer.is_finished() {
            let seen = fs::read(&path).unwrap();
            assert!(seen == [seen[0]; 100_000]);
        }
    });
}

#[test]
fn permissions_are_kept_or_private() {
    let folder = tempfile::tempdir().unwrap();
    let (path, plain) = (folder.path().join("a"), folder.path().join("b"));
    write(&path, "1").unwrap();
    fs::write(&plain, "1").unwrap();
    assert_eq!(mode(&path), mode(&plain));
    fs::set_permissions(&path, Permissions::from_mode(0o766)).unwrap();
    write(&path, "2").unwrap();
    assert_eq!(mode(&path), 0o766);
    write_private(&path, "3").unwrap();
    assert_eq!(mode(&path), 0o600);
}

#[test]
fn only_a_writable_file_or_a_link_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [kept, link, socket] = ["kept", "link", "socket"].map(|name| folder.path().join(name));
    fs::write(&kept, "kept").unwrap();
    symlink(&kept, &link).unwrap();
    write(&link, "new").unwrap();
    fs::set_permissions(&kept, Permissions::from_mode(0o444)).unwrap();
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    for (path, why) in [(&*kept, "read-only"), (folder.path(), "a folder"), (&socket, "not a file")] {
        assert!(format!("{:#}", write(path, "new").unwrap_err()).contains(why));
    }
    assert_eq!(fs::read(&kept).unwrap(), b"kept");
}

#[test]
fn a_file_that_is_begun_replaces_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    std::io::Write::write_all(&mut begin(&path, b"start").unwrap(), b", more").unwrap();
    assert_eq!(begin(&path, b"other").unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);
    assert_eq!(fs::read(&path).unwrap(), b"start, more");
}
