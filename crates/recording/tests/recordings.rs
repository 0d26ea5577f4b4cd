use std::path::{Path, PathBuf};

use canvas_model::*;
use canvas_recording::*;

fn at(step: u32) -> Time {
    Time { step, nanos: u64::from(step) * 100_000_000 }
}

fn depth(step: u32) -> LayerData {
    LayerData::Depth(Depth { width: 4, height: 2, metres: vec![1.234_567 + step as f32; 8].into() })
}

fn create(path: &Path, options: &WriterOptions) -> Writer {
    Writer::create(path, &WorldInfo { name: "test".into(), ..Default::default() }, options).unwrap()
}

/// Returns the file, and its length after each step.
fn write_steps(folder: &Path, steps: &[u32]) -> (PathBuf, Vec<u64>) {
    let path = folder.join("test.mcap");
    let mut writer = create(&path, &WriterOptions::default());
    let lengths = steps.iter().map(|&step| {
        let reward = Entry::row("reward", at(step), LayerData::Scalar(step.into()));
        writer.append(&[reward, Entry::row("camera/depth", at(step), depth(step))]).unwrap();
        writer.flush().unwrap()
    });
    let lengths = lengths.collect();
    writer.finish().unwrap();
    (path, lengths)
}

#[test]
fn rows_come_back_exactly_and_in_time_order() {
    let folder = tempfile::tempdir().unwrap();
    let recording = Recording::open(&write_steps(folder.path(), &[0, 3, 1, 2]).0).unwrap();
    assert!(recording.finished);
    assert_eq!((recording.messages(), recording.duration_nanos()), (8, 300_000_000));
    let track = &recording.tracks[&LayerKey::new("camera/depth", LayerKind::Depth)];
    let rows: Vec<_> = track.rows(at(1).nanos, at(2).nanos).map(|row| row.unwrap()).map(|r| (r.time, r.data)).collect();
    assert_eq!(rows, [(at(1), depth(1)), (at(2), depth(2))]);
    assert_eq!(track.shown(at(2).nanos + 1).iter().map(|one| one.nanos).collect::<Vec<_>>(), [at(2).nanos]);
}

#[test]
fn a_scanner_follows_a_growing_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = write_steps(folder.path(), &[0, 1, 2]);
    let mut scanner = Scanner::open(&path).unwrap();
    for (step, length) in (0..).zip(lengths) {
        let growth = scanner.advance(length).unwrap();
        let times: Vec<_> = growth.values().flat_map(|(_, samples)| samples).map(|one| one.nanos).collect();
        assert_eq!(times, [at(step).nanos; 2]);
    }
}

#[test]
fn a_file_cut_at_any_byte_keeps_all_that_was_flushed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = write_steps(folder.path(), &[0, 1, 2]);
    let whole = std::fs::read(&path).unwrap();
    for length in lengths[0]..whole.len() as u64 {
        std::fs::write(&path, &whole[..length as usize]).unwrap();
        let recording = Recording::open(&path).unwrap();
        recording.verify().unwrap();
        let flushed = lengths.iter().filter(|&&flushed| flushed <= length).count();
        assert!(recording.messages() >= 2 * flushed, "cut at {length}");
    }
}

#[test]
fn damage_gives_one_line_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = write_steps(folder.path(), &[0, 1, 2]);
    let whole = std::fs::read(&path).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..1000 {
        let mut bytes = whole.clone();
        bytes[random.usize(..whole.len())] = random.u8(..);
        std::fs::write(&path, bytes).unwrap();
        if let Err(error) = Recording::open(&path).and_then(|recording| recording.verify()) {
            let message = error.to_string();
            assert!(message.contains("test.mcap: ") && message.lines().count() == 1, "{message}");
            refused += 1;
        }
    }
    assert!(refused > 200, "only {refused} changes were noticed");
}

#[test]
fn writing_replaces_nothing_and_leaves_the_reserve() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = write_steps(folder.path(), &[0]);
    let refusal = |path: &Path, options| Writer::create(path, &WorldInfo::default(), &options).err().unwrap().cause;
    assert!(refusal(&path, WriterOptions::default()).contains("exists"));
    assert_eq!(Recording::open(&path).unwrap().messages(), 2);
    let other = folder.path().join("other.mcap");
    assert!(refusal(&other, WriterOptions { disk_reserve: u64::MAX, shared: None }).contains("nearly full"));
    assert!(!other.exists());
}

#[test]
fn shared_layers_are_read_from_beside_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, _) = write_steps(folder.path(), &[0]);
    let path = folder.path().join("episode.mcap");
    create(&path, &WriterOptions { shared: Some("test.mcap".into()), ..Default::default() }).finish().unwrap();
    assert_eq!(Recording::open(&path).unwrap().messages(), 2);
    std::fs::remove_file(scene).unwrap();
    assert!(Recording::open(&path).unwrap().warnings[0].contains("test.mcap"));
}

#[test]
fn a_recording_goes_on_from_any_flush() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = write_steps(folder.path(), &[0, 1, 2]);
    let resume = |length| Writer::resume(&path, length, &WriterOptions::default());
    assert!(resume(lengths[1] + 1).is_err() && resume(u64::MAX).is_err());
    let mut writer = resume(lengths[0]).unwrap();
    writer.append_scalars("reward", [(at(7), 7.0)]).unwrap();
    writer.append(&[Entry::row("new", at(8), depth(8))]).unwrap();
    writer.finish().unwrap();
    let recording = Recording::open(&path).unwrap();
    let rows = recording.tracks.values().flat_map(|track| track.rows(0, u64::MAX)).map(|row| row.unwrap().data);
    assert_eq!(rows.collect::<Vec<_>>(), [depth(0), depth(8), LayerData::Scalar(0.0), LayerData::Scalar(7.0)]);
}

#[test]
fn another_reader_finds_each_row_by_the_index_and_noise_is_stored_plain() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = write_steps(folder.path(), &[1, 2]);
    let mut writer = Writer::resume(&path, lengths[1], &WriterOptions::default()).unwrap();
    for (step, byte) in [(3, (|| fastrand::u8(..)) as fn() -> u8), (4, || 9)] {
        let data = std::iter::repeat_with(byte).take(256 * 256 * 3).collect();
        let image = Image { width: 256, height: 256, encoding: ImageEncoding::Rgb8, data };
        writer.append(&[Entry::row("rgb", at(step), LayerData::Image(image))]).unwrap();
    }
    writer.finish().unwrap();

    let bytes = std::fs::read(&path).unwrap();
    assert_eq!(mcap::MessageStream::new(&bytes).unwrap().map(|message| message.unwrap().sequence).sum::<u32>(), 13);
    let summary = mcap::Summary::read(&bytes).unwrap().unwrap();
    let totals = summary.stats.as_ref().unwrap();
    assert_eq!(
        (totals.message_count, totals.message_start_time, totals.message_end_time),
        (6, at(1).nanos, at(4).nanos)
    );
    assert_eq!(mcap::read::metadata(&bytes, &summary.metadata_indexes[0]).unwrap().name, "agent_canvas");
    let found = summary.chunk_indexes.iter().map(|chunk| {
        let entries = summary.read_message_indexes(&bytes, chunk).unwrap().into_values().next().unwrap();
        (summary.seek_message(&bytes, chunk, &entries[0]).unwrap().sequence, chunk.compression.as_str())
    });
    assert_eq!(found.collect::<Vec<_>>(), [(1, "zstd"), (1, "zstd"), (2, "zstd"), (2, "zstd"), (3, ""), (4, "zstd")]);
}
