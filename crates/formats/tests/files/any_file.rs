use std::io::Write;

use canvas_formats::{EXTENSIONS, is_recording};

use crate::{assert_refused, gltf, pcd, ply, read, trajectory};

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
    for extension in EXTENSIONS.iter() {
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

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_told_by_content_and_may_have_several_members() {
    let (plain, (first, second)) = (read("a.pcd", pcd::ASCII), pcd::ASCII.split_at(40));
    assert_eq!(read("a.pcd.gz", gzip(pcd::ASCII)).entries, plain.entries);
    assert_eq!(read("a", [gzip(first), gzip(""), gzip(second), vec![0; 9]].concat()).entries, plain.entries);
    assert_refused("a.PCD.GZ", gzip("hello"), "does not belong in a PCD header");
}

#[test]
fn gzip_that_is_cut_damaged_or_vast_is_refused() {
    let mut packed = gzip(pcd::ASCII);
    for length in 4..packed.len() {
        assert_refused("a.pcd.gz", &packed[..length], "the gzip stream is");
    }
    assert_refused("a.pcd.gz", [&packed[..], b"not a second member"].concat(), "the gzip stream is damaged");
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert_refused("a.pcd.gz", packed, "the gzip stream is damaged");
    assert_refused("a.pcd.gz", gzip(vec![0; 1 << 20]).repeat(257), "more than 256 MiB");
}

#[test]
fn text_with_a_byte_order_mark_reads_as_plain_text_does() {
    for (name, text) in [("a.pcd", pcd::ASCII), ("a.ply", ply::ASCII_MESH)] {
        let marked = format!("\u{feff}{text}");
        let wide = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
        for bytes in [marked.clone().into(), wide(u16::to_le_bytes), gzip(wide(u16::to_be_bytes))] {
            assert_eq!(read(name, bytes).entries, read(name, text).entries);
        }
    }
}
