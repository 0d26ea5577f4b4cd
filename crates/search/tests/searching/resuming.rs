use std::sync::atomic::Ordering::Relaxed;

use canvas_search::folder::is_under_way;

use super::*;

#[test]
fn a_search_that_is_stopped_again_and_again_ends_as_one_that_is_not() {
    let lab = Lab::new();
    let mut starts = 0;
    let record = loop {
        let (mut search, stop, mut played) = (lab.prepare("broken", true).unwrap(), AtomicBool::new(false), 0);
        let mut hear = |_: &Record, latest: Option<&canvas_runs::Episode>| {
            played += usize::from(latest.is_some());
            stop.store(played >= 5, Relaxed);
        };
        search.run(&stop, &mut hear).unwrap();
        starts += 1;
        if !stop.load(Relaxed) {
            break search.record().clone();
        }
    };
    assert!(starts > 3);
    assert_eq!(outcome(&record), outcome(&lab.search("whole")));
    assert_eq!(lab.read("broken/winner.json"), lab.read("whole/winner.json"));
}

#[test]
fn a_folder_that_holds_anything_else_is_refused_untouched() {
    let lab = Lab::new();
    let first = lab.prepare("out", true).unwrap();
    assert!(is_under_way(first.folder()));
    mentions(lab.refusal("out"), "under way");
    drop(first);
    let record = lab.read("out/search.json");
    let changes = [
        ("space.toml", "first_round = 2", "first_round = 3", "`first_round`"),
        ("space.toml", "6, 7", "6, 8", "`choice`"),
        ("walker.json", "\"width\": 8", "\"width\": 9", "variant 0's graph"),
        ("episodes.json", "\"11\"", "\"12\"", "`episodes`"),
        ("out/search.json", "\"search_version\":1", "\"search_version\":2", "update Agent Canvas"),
        ("out/search.json", "\"keeps\":3", "\"keeps\":0", "do not fit"),
    ];
    for (file, old, new, cause) in changes {
        let text = lab.read(file);
        lab.write(file, text.replace(old, new));
        mentions(lab.refusal("out"), cause);
        lab.write(file, text);
        assert_eq!(lab.read("out/search.json"), record);
    }
    mentions(lab.refusal("."), "holds something else");
    mentions(lab.refusal("../elsewhere"), "in the workspace");
    assert!(!lab.path("search.lock").exists());
}

#[test]
fn a_released_record_opens() {
    let record = Record::read(&repository().join("crates/search/tests/released/version-1")).unwrap();
    assert_eq!(winner(&record), "walks.to = 4");
    mentions(record.conclusion(record.contest().winner().unwrap()), "on 4 held-out episodes");
}
