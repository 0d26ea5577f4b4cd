use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use canvas_media::{MOST_IMAGE_BYTES, image};
use tempfile::TempDir;

use crate::{PNG, PNG_ADDRESS};

/// `work/plots/a b.png`, and beside the workspace `work-private/secret.png`.
fn workspace() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    for file in ["work/plots/a b.png", "work-private/secret.png"] {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, PNG).unwrap();
    }
    let workspace = folder.path().join("work");
    (folder, workspace)
}

#[test]
fn a_file_in_the_workspace_is_read_however_it_is_named() {
    let (folder, work) = workspace();
    symlink("plots/a b.png", work.join("run:7.png")).unwrap();
    let alias = folder.path().join("alias");
    symlink(&work, &alias).unwrap();
    for source in [
        "plots/a b.png",
        "./plots/../plots/a b.png",
        "run:7.png",
        &format!("{}/plots/a b.png", alias.display()),
        &format!("file://{}/plots/a%20b.png", work.display()),
    ] {
        assert_eq!(image(source, &work).as_deref(), Ok(PNG_ADDRESS));
        assert_eq!(image(source, &alias).as_deref(), Ok(PNG_ADDRESS));
    }
}

#[test]
fn a_file_outside_is_refused_alike_whether_or_not_it_exists() {
    let (folder, work) = workspace();
    let private = folder.path().join("work-private");
    symlink(&private, work.join("out")).unwrap();
    symlink(private.join("secret.png"), work.join("link.png")).unwrap();
    let sources = [
        "../work-private/secret.png".into(),
        "out/secret.png".into(),
        "link.png".into(),
        format!("{}/secret.png", private.display()),
        format!("file://{}/secret.png", private.display()),
    ];
    let refusals = || sources.each_ref().map(|s| image(s, &work).unwrap_err());
    let detour = || image("../work-private/../work/plots/a b.png", &work);
    let before = (refusals(), detour());
    fs::remove_dir_all(private).unwrap();
    assert_eq!((refusals(), detour()), before);
    for refusal in before.0 {
        assert!(refusal.contains("--workspace") && refusal.contains(work.to_str().unwrap()));
    }
}

#[test]
fn the_format_is_judged_by_the_bytes() {
    let (_folder, work) = workspace();
    let read = |bytes: &[u8]| {
        fs::write(work.join("a.png"), bytes).unwrap();
        image("a.png", &work)
    };
    for (bytes, format) in [
        (&b"\xff\xd8\xff\xe0"[..], "data:image/jpeg;"),
        (b"GIF89a", "data:image/gif;"),
        (b"RIFF\0\0\0\0WEBPVP8 ", "data:image/webp;"),
    ] {
        assert!(read(bytes).unwrap().starts_with(format));
    }
    for bytes in [&b""[..], b"TOKEN=1", b"BM is a bitmap", b"<svg/>"] {
        assert!(read(bytes).unwrap_err().contains("not a PNG"));
    }
}

#[test]
fn only_regular_files_of_a_bounded_size_are_read() {
    let (_folder, work) = workspace();
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(work.join("fifo")).status().unwrap().success());
    let huge = fs::File::create(work.join("huge")).unwrap();
    huge.set_len(MOST_IMAGE_BYTES + 1).unwrap();
    for (source, reason) in [
        ("fifo", "not a regular file"),
        ("plots", "not a regular file"),
        ("", "not a regular file"),
        ("fifo/a.png", "not a readable file"),
        ("nul\0.png", "not a readable file"),
        ("huge", "larger than 32 MB"),
    ] {
        let refusal = image(source, &work).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}
