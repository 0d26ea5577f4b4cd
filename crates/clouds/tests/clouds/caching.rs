//! The folder of trees.

use std::{
    fs::File,
    os::unix::fs::{FileExt, MetadataExt},
};

use super::*;

fn identity(bench: &Bench) -> Vec<u64> {
    bench.files().iter().map(|file| file.metadata().unwrap().ino()).collect()
}

#[test]
fn the_same_rows_are_built_once_wherever_they_lie_and_changed_ones_anew() {
    let (bench, mut rows) = (Bench::new(), ground(100_000, 30_000, 1));
    let samples = bench.record(&rows);
    let trees: Vec<_> = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| bench.tree(&samples))).map(|viewer| viewer.join().unwrap()).into()
    });
    trees.iter().for_each(|tree| assert_holds([tree], &rows));
    let first = identity(&bench);
    assert_holds([&bench.tree(&bench.record(&rows))], &rows);
    assert!(first.len() == 1 && identity(&bench) == first);

    rows[1].positions[5].y += 1.0;
    assert_holds([&bench.tree(&bench.record(&rows))], &rows);
    assert_eq!(bench.files().len(), 2);
}

#[test]
fn a_damaged_tree_is_built_again() {
    let (bench, rows) = (Bench::new(), ground(60_000, 30_000, 1));
    let samples = bench.record(&rows);
    bench.tree(&samples);
    let path = &bench.files()[0];
    let whole = std::fs::read(path).unwrap();
    let (length, open) = (whole.len() as u64, || File::options().write(true).open(path).unwrap());
    // In a leaf, in the list of nodes, and in each field of the trailer.
    let flips = [1000, length - 900, length - 30, length - 18, length - 14, length - 10, length - 1];
    let damages = flips.map(|at| (at, true)).into_iter().chain([0, length / 2].map(|at| (at, false)));
    for (at, flips) in damages {
        if flips { open().write_all_at(&[!whole[at as usize]], at) } else { open().set_len(at) }.unwrap();
        let mut grove = bench.grove(None);
        finish(&mut grove, &samples, false).unwrap();
        let tree = only_tree(&grove);
        let is_read = tree.leaves(|_| true).into_iter().all(|leaf| tree.read(leaf, true).is_some());
        assert_eq!((is_read, tree.is_damaged()), (at != 1000, at == 1000));
        finish(&mut grove, &samples, false).unwrap();
        assert_holds([&only_tree(&grove)], &rows);
        assert!(std::fs::read(path).unwrap() == whole, "damage at {at} stays");
    }
}

#[test]
fn the_cache_keeps_to_its_size_and_clears_what_a_killed_viewer_left() {
    let mut bench = Bench::new();
    bench.cache.most_bytes = 2_500_000;
    let clouds = [1, 2, 3].map(|seed| bench.record(&ground(50_000, 30_000, seed)));
    bench.tree(&clouds[0]);
    let oldest = bench.files().remove(0);
    bench.tree(&clouds[1]);
    let unused = bench.files().into_iter().find(|file| *file != oldest).unwrap();
    File::open(&unused).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let [abandoned, other] = ["killed.cloud-draft", "notes.txt"].map(|name| bench.cache.folder.join(name));
    [&abandoned, &other].iter().for_each(|file| std::fs::write(file, "half").unwrap());
    bench.tree(&clouds[2]);
    assert_eq!([&oldest, &unused, &abandoned, &other].map(|file| file.exists()), [true, false, false, true]);

    let (before, large) = (bench.files(), ground(150_000, 30_000, 4));
    assert_holds([&bench.tree(&bench.record(&large))], &large);
    assert_eq!(bench.files(), before, "what is larger than the cache is shown, and pushes nothing out");
}

#[test]
fn a_full_disk_is_reported_once_and_leaves_a_sample_on_show() {
    let mut bench = Bench::new();
    bench.tree(&bench.record(&ground(1000, 1000, 2)));
    bench.cache.disk_reserve = u64::MAX / 2;
    let (samples, mut grove) = (bench.record(&ground(50_000, 30_000, 1)), bench.grove(None));
    let failure = finish(&mut grove, &samples, false).unwrap_err().to_string();
    assert!(failure.contains("cache: the disk is nearly full"), "{failure}");
    finish(&mut grove, &samples, false).unwrap();
    assert!(grove.preview().is_some_and(|sample| sample.len() > 1000) && bench.files().len() == 1);
}
