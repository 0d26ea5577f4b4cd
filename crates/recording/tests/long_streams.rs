//! Memory stays bounded however long a recording is, and exact readers stay exact.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, mpsc},
};

use canvas_model::*;
use canvas_recording::*;

const STEP_NANOS: u64 = 33_333_333;

fn at(step: u32) -> Time {
    Time { step, nanos: u64::from(step) * STEP_NANOS }
}

fn write(path: &Path, steps: u32, rows: impl Fn(u32) -> Vec<(&'static str, LayerData)>) {
    let info = WorldInfo { name: "long".into(), ..Default::default() };
    let mut writer = Writer::create(path, &info, &WriterOptions::default()).unwrap();
    for step in 0..steps {
        let entries: Vec<_> = rows(step).into_iter().map(|(path, data)| Entry::row(path, at(step), data)).collect();
        writer.append(&entries).unwrap();
        if step % 500 == 0 {
            writer.flush().unwrap();
        }
    }
    writer.finish().unwrap();
}

fn sample(nanos: u64, data: LayerData) -> Sample {
    Sample { nanos, content: Content::Loaded { step: 0, data: data.into() } }
}

/// Follows these layers as a viewer does, and checks the budget all along.
fn view(steps: u32, budget: usize, rows: impl Fn(u32) -> Vec<Sample>) -> BTreeMap<LayerKind, Track> {
    let mut tracks = BTreeMap::new();
    for sample in (0..steps).flat_map(rows) {
        let kind = sample.loaded().unwrap().kind();
        let spec = || LayerSpec::new("layer", kind, Mode::Latest, Style::default());
        tracks.entry(kind).or_insert_with(|| Track::new(spec())).extend(vec![sample]);
        if let Some(kind) = next_to_thin(tracks.iter().map(|(kind, track)| (*kind, track)), budget) {
            assert!(!thin(tracks.get_mut(&kind).unwrap()).is_empty());
        }
        let counted = tracks.values().filter(|track| track.samples().len() >= 8);
        assert!(counted.map(Track::bytes).sum::<usize>() <= budget);
    }
    tracks
}

#[test]
fn an_hour_of_fifty_layers_fits_the_budget() {
    let odds = Probabilities { names: vec!["move_forward".into(); 6], values: vec![0.1; 6], chosen: None };
    let line = Text { text: "x".repeat(80), ..Default::default() };
    let mix = [(42, LayerData::Scalar(0.0)), (6, LayerData::Text(line)), (2, LayerData::Probabilities(odds))];
    let step: usize = mix.into_iter().map(|(layers, data)| layers * sample(0, data).bytes()).sum();
    assert!(step * 30 * 3600 < WORLD_BUDGET, "a step takes {step} bytes");
}

#[test]
fn a_thinned_scalar_keeps_its_extremes_its_newest_rows_and_an_even_past() {
    let value = |step| match step {
        1234 => 9.0,
        1235 => f64::NAN,
        5678 => -9.0,
        _ => f64::from(step).sin(),
    };
    let tracks = view(50_000, 200_000, |step| vec![sample(at(step).nanos, LayerData::Scalar(value(step)))]);
    let track = &tracks[&LayerKind::Scalar];
    let steps: Vec<_> = track.samples().iter().map(|row| row.nanos / STEP_NANOS).collect();
    assert!([0, 1234, 1235, 5678].iter().all(|step| steps.contains(step)));
    assert!(steps.ends_with(&Vec::from_iter(49_800..50_000)));
    assert!(steps.windows(2).all(|pair| pair[1] - pair[0] < 1500), "{steps:?}");
    assert!(track.reorderings() > 0);
    assert_eq!(steps.len() + track.thinned(), 50_000);
}

#[test]
fn errors_outlast_warnings_which_outlast_other_lines() {
    let level = |step| match (step % 500, step % 10) {
        (0..2, _) => Level::Error,
        (_, 0) => Level::Warning,
        _ => Level::Info,
    };
    let count = |steps, wanted| {
        let line = |step| LayerData::Text(Text { text: "line".into(), level: level(step), position: None });
        let tracks = view(steps, 200_000, |step| vec![sample(at(step).nanos, line(step))]);
        let rows = tracks[&LayerKind::Text].samples().iter();
        rows.filter(|row| matches!(row.loaded(), Some(LayerData::Text(text)) if text.level == wanted)).count()
    };
    assert_eq!(count(3000, Level::Warning), 294);
    assert!(count(3000, Level::Info) < 1000);
    assert_eq!(count(30_000, Level::Error), 120);
}

#[test]
fn a_slow_layer_is_left_whole_and_a_stopped_clock_is_thinned_gently() {
    let tracks = view(20_000, 200_000, |step| {
        let slow = (step % 200 == 0).then(|| sample(at(step).nanos, LayerData::Scalar(1.0)));
        slow.into_iter().chain([sample(7, LayerData::Pose(Pose::at(glam::DVec3::ZERO)))]).collect()
    });
    assert_eq!(tracks[&LayerKind::Scalar].samples().len(), 100);
    assert!(tracks[&LayerKind::Pose].samples().len() > 250);
}

#[test]
fn a_long_file_comes_in_pieces_and_exact_readers_miss_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.mcap");
    write(&path, 40_000, |step| vec![("a", LayerData::Scalar(step.into())), ("b", LayerData::Scalar(0.0))]);
    let (mut scanner, mut pieces) = (Scanner::open(&path).unwrap(), Vec::new());
    while pieces.last().is_none_or(|(_, is_more)| *is_more) {
        let (growth, is_more) = scanner.advance_a_piece(u64::MAX).unwrap();
        pieces.push((growth.values().map(|(_, rows)| rows.len()).sum::<usize>(), is_more));
    }
    assert!(pieces.iter().all(|(rows, _)| *rows < 35_000), "{pieces:?}");
    assert_eq!(pieces.iter().map(|(rows, _)| rows).sum::<usize>(), 80_000);

    let (overview, key) = (Overview::read(&path, true).unwrap(), LayerKey::new("a", LayerKind::Scalar));
    assert_eq!((overview.messages(), overview.duration_nanos()), (80_000, at(39_999).nanos));
    assert_eq!(overview.layers[&key].latest.loaded(), Some(&LayerData::Scalar(39_999.0)));
    let range = |key, most| read_range(&path, key, at(100).nanos, at(39_000).nanos, most).unwrap();
    assert_eq!(range(&key, usize::MAX).unwrap().time_range(), Some((at(100).nanos, at(39_000).nanos)));
    assert_eq!(range(&key, 5).unwrap().samples().len(), 5);
    assert!(range(&LayerKey::new("c", LayerKind::Scalar), 5).is_none());
}

#[test]
fn another_reader_finds_every_row_through_the_index() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.mcap");
    let side = |step| if step == 7 { 1024 } else { 1 };
    let depth = |n: u32| LayerData::Depth(Depth { width: n, height: n, metres: vec![1.0; (n * n) as usize].into() });
    write(&path, 400, |step| vec![("depth", depth(side(step))), ("reward", LayerData::Scalar(1.0))]);
    let bytes = std::fs::read(&path).unwrap();
    assert_eq!(mcap::MessageStream::new(&bytes).unwrap().collect::<mcap::McapResult<Vec<_>>>().unwrap().len(), 800);
    let summary = mcap::Summary::read(&bytes).unwrap().unwrap();
    let statistics = summary.stats.as_ref().unwrap();
    assert_eq!((statistics.message_count, statistics.message_end_time), (800, at(399).nanos));
    assert_eq!((statistics.chunk_count as usize, summary.channels.len()), (summary.chunk_indexes.len(), 2));
    assert_eq!(mcap::read::metadata(&bytes, &summary.metadata_indexes[0]).unwrap().name, "agent_canvas");
    let mut found = 0;
    for chunk in summary.chunk_indexes.iter().filter(|chunk| !chunk.message_index_offsets.is_empty()) {
        for entries in summary.read_message_indexes(&bytes, chunk).unwrap().into_values() {
            let last = entries.last().unwrap();
            assert_eq!(summary.seek_message(&bytes, chunk, last).unwrap().log_time, last.log_time);
            found += entries.len();
        }
    }
    assert_eq!(found, 800);
}

#[test]
fn a_scanner_notices_that_its_recording_was_rewritten() {
    let folder = tempfile::tempdir().unwrap();
    let [path, other] = ["a.mcap", "b.mcap"].map(|name| folder.path().join(name));
    let follow = || {
        let mut scanner = Scanner::open(&path).unwrap();
        scanner.advance(u64::MAX).unwrap();
        assert!(!scanner.is_outdated(u64::MAX));
        scanner
    };
    write(&path, 3, |_| vec![("a", LayerData::Scalar(0.0))]);
    write(&other, 900, |step| vec![("a", LayerData::Scalar(step.into()))]);
    let scanner = follow();
    std::fs::copy(&other, &path).unwrap();
    assert!(scanner.is_outdated(u64::MAX));
    let scanner = follow();
    std::fs::rename(&other, &path).unwrap();
    assert!(scanner.is_outdated(u64::MAX));
}

#[test]
fn frames_that_a_playhead_has_left_do_not_fill_the_cache() {
    struct Frame;
    impl Weigh for Frame {
        fn bytes(&self) -> usize {
            1 << 20
        }
    }
    let (woken, wakes) = mpsc::channel();
    let (mut cache, mut newest) = (Cache::new(usize::MAX, Arc::new(move || _ = woken.send(()))), Newest::default());
    let mut frames = Vec::new();
    for number in 0..500 {
        newest.follow(&mut cache, number, || || Ok(Frame));
        wakes.recv().unwrap();
        cache.collect();
        frames.push(Arc::downgrade(&newest.follow(&mut cache, number, || || Ok(Frame)).unwrap()));
    }
    let is_kept = Vec::from_iter(frames.iter().map(|frame| frame.strong_count() > 0));
    assert!(!is_kept[..400].contains(&true) && !is_kept[450..].contains(&false));
}
