use canvas_model::{Form, Item, Spot, VersionSummary};

use super::*;

fn listed(bench: &Bench, order: LibraryOrder) -> Vec<VersionSummary> {
    let Some(LibraryReply::Versions(versions)) = bench.library(order).unwrap() else { panic!() };
    versions
}

/// The first card's value in each version, newest first.
fn history(bench: &Bench, board: &str) -> Value {
    let value = |VersionSummary { board, number, .. }| match bench.library(LibraryOrder::Version { board, number }) {
        Ok(Some(LibraryReply::Version(placed))) => placed.board.components[0].data["value"].clone(),
        other => panic!("{other:?}"),
    };
    listed(bench, LibraryOrder::Versions(board.into())).into_iter().map(value).collect()
}

#[test]
fn replaced_versions_are_kept_up_to_the_count_and_any_can_be_restored() {
    let mut bench = Bench::with_settings("[limits]\nversions_per_board = 3");
    let agent = bench.agent("a");
    (1..=6).for_each(|value| drop(agent.ok("set_canvas", json!({"blocks": [metric("m", value)]}))));
    agent.ok("canvas_update", json!({"component_id": "m", "value": 7}));
    bench.stop();
    bench.start();
    assert_eq!(history(&bench, "a/main"), json!([5, 4, 3]));

    let oldest = listed(&bench, LibraryOrder::Versions("a/main".into()))[2].number;
    bench.step(Step::Restore { board: "a/main".into(), number: oldest });
    assert_eq!((agent.blocks("main"), history(&bench, "a/main")), (json!([metric("m", 3)]), json!([7, 5, 4])));
    assert!(bench.library(LibraryOrder::Version { board: "a/main".into(), number: oldest }).is_err());
}

#[test]
fn a_patched_board_has_a_history_that_does_not_crowd_out_the_agents_restore() {
    let bench = Bench::with_settings("[limits]\nversions_per_board = 3\nversion_minutes = 0");
    let agent = bench.agent("a");
    (1..=2).for_each(|value| drop(agent.ok("set_canvas", json!({"blocks": [metric("m", value)]}))));
    (3..=7).for_each(|value| drop(agent.ok("canvas_update", json!({"component_id": "m", "value": value}))));
    assert_eq!(history(&bench, "a/main"), json!([6, 5, 1]));
    for value in [1, 7] {
        agent.ok("restore_canvas", json!({}));
        assert_eq!(agent.blocks("main"), json!([metric("m", value)]));
    }
}

#[test]
fn a_full_budget_gives_up_older_versions_before_deleted_boards() {
    let bench = Bench::with_settings("[limits]\nversions_mb = 1");
    let agent = bench.agent("a");
    let set = |canvas: &str, value: i64| {
        let block = json!({"type": "json", "data": {"value": value, "bulk": "x".repeat(300_000)}});
        agent.ok("set_canvas", json!({"canvas_id": canvas, "blocks": [block]}));
    };
    let delete = |canvas: &str| (set(canvas, 0), agent.ok("clear_canvas", json!({"canvas_id": canvas})));
    let deleted = || listed(&bench, LibraryOrder::Deleted).into_iter().map(|last| last.board).collect::<Vec<_>>();
    delete("first");
    (1..=6).for_each(|value| set("main", value));
    assert_eq!((history(&bench, "a/main"), deleted()), (json!([5, 4]), vec!["a/first".into()]));
    for canvas in ["second", "third"] {
        delete(canvas);
    }
    assert_eq!((history(&bench, "a/main"), deleted()), (json!([5]), vec!["a/third".into(), "a/second".into()]));
}

#[test]
fn a_persons_deleted_note_is_kept_and_a_workers_board_is_not() {
    let bench = Bench::new();
    let text = canvas_model::Component { id: "text".into(), kind: "markdown".into(), ..Default::default() };
    let (id, name, placement) = ("note".into(), "Mine".into(), Default::default());
    bench.step(Step::NewBoard { id, name, form: Form::Note, columns: 3, placement });
    bench.step(Step::AddCard { component: text.clone(), world: None, to: Spot::end_of("note") });
    let board = canvas_model::Board { id: "worker".into(), columns: 6, components: vec![text], ..Default::default() };
    bench.client().call(Command::PutBoard { board, world: None }).unwrap();
    for id in ["note", "worker"] {
        bench.step(Step::Delete(Item::Board(id.into())));
    }
    let [last] = &listed(&bench, LibraryOrder::Deleted)[..] else { panic!() };
    assert_eq!((&*last.board, &*last.title, last.components), ("note", "Mine", 1));
    bench.step(Step::Restore { board: "note".into(), number: last.number });
    assert_eq!((bench.board("note").guests.len(), listed(&bench, LibraryOrder::Deleted)), (1, vec![]));
}

#[test]
fn thousands_of_boards_are_deleted_at_once_and_each_is_kept() {
    let bench = Bench::with_settings("[limits]\nboards_per_agent = 2000");
    let (agent, names) = (bench.agent("a"), (0..2000).map(|number| format!("b{number}")));
    names.clone().for_each(|name| drop(agent.ok("set_canvas", json!({"canvas_id": name, "blocks": [metric("m", 1)]}))));
    let steps = names.map(|name| Step::Delete(Item::Board(format!("a/{name}")))).collect();
    bench.client().call(Command::Arrange { steps, by: Default::default() }).unwrap();
    assert_eq!(listed(&bench, LibraryOrder::Deleted).len(), 2000);
}
