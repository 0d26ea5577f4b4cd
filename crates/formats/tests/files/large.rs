//! Clouds that are not held: sketches of them, and rows that wait on disk.

use std::path::Path;

use canvas_formats::{Contents, Overflow, read_bounded, sketch};

use crate::{clouds, las::line_of};

/// Reads a cloud again, holding only its first row. Every cloud in these tests goes through this.
pub fn assert_same_unheld(path: &Path, part: Option<&str>, held: &Contents) {
    let overflow = Overflow { held_bytes: 0, ..Overflow::new(path.parent().map(Into::into), 0) };
    let Contents { mut entries, frames, summary, warnings, info, .. } =
        read_bounded(path, part, &overflow, &mut |_| {}).unwrap();
    assert_eq!((entries.len(), &info.name, &warnings), (2, &held.info.name, &held.warnings));
    entries.extend(frames.iter().flat_map(|rows| (0..rows.count).flat_map(|row| (rows.read)(row).unwrap())));
    let has_nan = held.entries != held.entries.clone();
    assert!(entries.len() == held.entries.len() && (has_nan || entries == held.entries));
    let counted = read_bounded(path, part, &Overflow { folder: None, ..overflow }, &mut |_| {}).unwrap();
    // Sums of colours round by the order in which they are taken.
    let rounded = |summary: &serde_json::Map<_, _>| {
        let mean = summary.get("mean_rgb").map(|mean| [0, 1, 2].map(|at| mean[at].as_f64().map(|one| one as f32)));
        (mean, Vec::from_iter(summary.clone().into_iter().filter(|(key, _)| key != "mean_rgb")))
    };
    assert_eq!([&summary, &counted.summary].map(rounded), [&held.summary; 2].map(rounded));
}

#[test]
fn a_full_disk_refuses_the_rows_that_would_wait() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.xyz");
    // Points that lie far apart get rows of their own.
    std::fs::write(&path, "x y z\n0.001 0 0\n1 1 1\n900000.001 0 0\n").unwrap();
    let overflow = Overflow { held_bytes: 0, ..Overflow::new(Some(folder.path().into()), u64::MAX / 2) };
    let refusal = read_bounded(&path, None, &overflow, &mut |_| {}).unwrap_err().to_string();
    assert!(refusal.contains("wide.xyz: the disk is nearly full"), "{refusal}");
}

#[test]
fn a_sketch_has_some_points_from_all_over_the_file() {
    const COUNT: usize = 1_100_000;
    let records: Vec<u8> = (0..COUNT).flat_map(|x| [x as f32 / 1e3, 1.0, 2.0]).flat_map(f32::to_le_bytes).collect();
    let lines = String::from_iter((0..COUNT).map(|x| format!("{}.{:03} 1.000 2.000\r\n", x / 1000, x % 1000)));
    let ply = |encoding| {
        let properties = "property float x\nproperty float y\nproperty float z";
        format!("ply\nformat {encoding} 1.0\nelement vertex {COUNT}\n{properties}\nend_header\n")
    };
    let pcd = |encoding| format!("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {COUNT}\nDATA {encoding}\n");
    let files = [
        ("binary.ply", [ply("binary_little_endian").as_bytes(), &records].concat()),
        ("text.ply", (ply("ascii") + &lines).into()),
        ("binary.pcd", [pcd("binary").as_bytes(), &records].concat()),
        ("text.pcd", (pcd("ascii") + &lines).into()),
        ("text.xyz", lines.into()),
        ("plain.las", line_of(COUNT).las()),
        ("packed.laz", line_of(COUNT).laz_in_chunks_of(Some(5000))),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let sketch = sketch(&folder.path().join(name), None).expect(name);
        let count: usize = clouds(&sketch).iter().map(|row| row.positions.len()).sum();
        let size = sketch.info.bounds.unwrap().size();
        assert!((200_000..600_000).contains(&count) && (1090.0..1100.0).contains(&size.x), "{name}: {count}, {size}");
        assert_eq!((size.y, size.z), (0.0, 0.0), "{name}");
    }
}
