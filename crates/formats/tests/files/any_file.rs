use canvas_formats::{EXTENSIONS, is_recording};

use crate::{assert_refused, gltf, pcd, ply, read, tum};

#[test]
fn content_decides_before_the_extension() {
    assert_eq!(read("scan.ply", pcd::ASCII).summary["kind"], "points");
    assert_eq!(read("model.txt", ply::ASCII_MESH).summary["kind"], "mesh");
    assert_eq!(read("model.bin", gltf::textured()).summary["kind"], "mesh");
    assert_eq!(read("path", trajectory::PLAIN).summary["kind"], "trajectory");
    assert_refused("SCAN.PCD", "hello", "line 1: \"hello\" does not belong in a PCD header");
}

#[test]
fn what_is_not_a_known_file_is_refused_with_its_cause() {
    assert_refused("a.pcd", "", "the file is empty");
    for extension in EXTENSIONS {
        assert_refused("a.doc", "hello", &format!(".{extension}"));
    }
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path: &std::path::Path| canvas_formats::read(path, &mut |_| {}).unwrap_err().to_string();
    assert!(refusal(folder.path()).ends_with("this is a folder, not a file"));
    assert!(refusal(&folder.path().join("two\nlines.ply")).ends_with("two lines.ply: no such file"));
}

#[test]
fn recordings_are_known_by_magic_or_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let cases: [(&str, &[u8], bool); 3] =
        [("a.bin", b"\x89MCAP0\r\n", true), ("b.MCAP", b"", true), ("c.ply", b"ply\nformat", false)];
    for (name, bytes, expected) in cases {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(is_recording(&folder.path().join(name)), expected, "{name}");
    }
}
