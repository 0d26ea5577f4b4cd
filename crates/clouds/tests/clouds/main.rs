//! Trees built from real recordings, with buckets so small that a few hundred thousand points take every path.

mod caching;
mod shapes;

use std::{path::PathBuf, sync::Arc, time::Duration};

use canvas_clouds::{DiskCache, Grove, Tree};
use canvas_model::{Entry, LayerData, LayerKind, Mode, Points, Style, Time, WorldInfo};
use canvas_recording::{Recording, Sample, Writer};
use glam::{DVec3, Vec3};

struct Bench {
    folder: tempfile::TempDir,
    cache: DiskCache,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { cache: DiskCache { bucket_points: 40_000, ..DiskCache::new(folder.path().join("cache"), 0) }, folder }
    }

    /// Each call writes a new recording.
    fn record(&self, rows: &[Points]) -> Vec<Sample> {
        let path = self.folder.path().join(format!("{}.mcap", self.folder.path().read_dir().unwrap().count()));
        let info = WorldInfo { name: "scan".into(), ..Default::default() };
        let mut writer = Writer::create(&path, &info, &Default::default()).unwrap();
        writer.append(&[Entry::declare("points", LayerKind::Points, Mode::Static, Style::default())]).unwrap();
        for row in rows {
            writer.append(&[Entry::row("points", Time::default(), LayerData::Points(row.clone()))]).unwrap();
        }
        writer.finish().unwrap();
        Recording::open(&path).unwrap().tracks.into_values().next().unwrap().samples().to_vec()
    }

    fn grove(&self, attribute: Option<&str>) -> Grove {
        Grove::new(Arc::new(self.cache.clone()), attribute.map(Into::into), Arc::new(|| {}))
    }

    fn tree(&self, rows: &[Sample]) -> Arc<Tree> {
        let mut grove = self.grove(None);
        finish(&mut grove, rows, false).unwrap();
        only_tree(&grove)
    }

    fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.cache.folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let patience = (0..60_000).any(|_| is_done() || (std::thread::sleep(Duration::from_millis(2)), false).1);
    assert!(patience, "gave up waiting");
}

fn finish(grove: &mut Grove, rows: &[Sample], is_live: bool) -> anyhow::Result<()> {
    let mut outcome = Ok(());
    wait_until(|| {
        outcome = grove.update(rows, is_live);
        grove.progress().is_none()
    });
    outcome
}

fn only_tree(grove: &Grove) -> Arc<Tree> {
    let [(0, tree)] = grove.trees().collect::<Vec<_>>()[..] else { panic!("there is not one tree") };
    tree.clone()
}

/// Each point's colour is its number.
fn numbered(count: u32, per_row: usize, origin: DVec3, mut place: impl FnMut(u32) -> Vec3) -> Vec<Points> {
    let row = |numbers: &[u32]| Points {
        origin,
        positions: numbers.iter().map(|number| place(*number)).collect(),
        colors: numbers.iter().map(|number| *number.to_le_bytes().first_chunk().unwrap()).collect(),
        ..Default::default()
    };
    Vec::from_iter(0..count).chunks(per_row).map(row).collect()
}

fn ground(count: u32, per_row: usize, seed: u64) -> Vec<Points> {
    let mut random = fastrand::Rng::with_seed(seed);
    let origin = DVec3::new(512_345.678, 120.0, 4_876_543.21);
    numbered(count, per_row, origin, |_| Vec3::new(random.f32() * 100.0, random.f32() * 0.1, random.f32() * 100.0))
}

/// The leaves of the trees hold each point once, where it was, and each node's bounds hold its children's.
fn assert_holds<'a>(trees: impl IntoIterator<Item = &'a Arc<Tree>>, rows: &[Points]) {
    let places = rows.iter().flat_map(|row| row.positions.iter().map(|offset| row.origin + offset.as_dvec3()));
    let mut places: Vec<_> = places.map(Some).collect();
    for tree in trees {
        for batch in tree.leaves(|_| true).into_iter().map(|leaf| tree.read(leaf, false).unwrap()) {
            for point in &batch.points {
                let [a, b, c] = point.color;
                let place = places[u32::from_le_bytes([a, b, c, 0]) as usize].take().expect("a point is held twice");
                assert!(place.distance(batch.bounds.center() + point.offset.as_dvec3()) < 1e-4, "{place} has moved");
            }
        }
        for (index, node) in (0..).zip(&tree.nodes) {
            let joined = |child: u32| tree.nodes[child as usize].bounds().union(node.bounds());
            assert!(tree.children(index).count() <= 8 && tree.children(index).all(|one| joined(one) == node.bounds()));
        }
    }
    assert_eq!(places.iter().flatten().count(), 0, "points are missing");
}
